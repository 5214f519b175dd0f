//! The rules of tensor maps and their copies.

use super::Verifier;
use super::rules::require;
use crate::ErrorKind;
use crate::ir::{Op, Operation, TensorMap, Variable};

const LONGEST_SIDE: u32 = 256;
const SIDE_RULE: &str = "a box has at most 256 elements along each dimension";
/// An mbarrier counts no further.
const MOST_BOX_BYTES: u32 = (1 << 20) - 1;

impl Verifier<'_> {
    pub(super) fn check_tensor_map(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let rank = self.rank(operation.operand(0));
        require(
            rank <= TensorMap::MAX_RANK && (rank > 0 || !self.ranks_are_declared),
            "the tensor has a rank from 1 to 5",
        )?;
        let (rows, columns) = (self.immediate(operation, 1)?, self.immediate(operation, 2)?);
        let swizzle = self.immediate(operation, 3)?;
        require(rows.max(columns) <= LONGEST_SIDE, SIDE_RULE)?;
        require(rank != 1 || rows == 1, "a box of a tensor of rank 1 has one row")?;
        let row_bytes = columns * operation.item().size();
        require(row_bytes.is_multiple_of(16), "a box's row is a multiple of 16 bytes")?;
        require(
            swizzle == 0 || matches!(swizzle, 32 | 64 | 128) && swizzle == row_bytes,
            "the swizzle is 0, or else the 32, 64 or 128 bytes of a box's row",
        )
    }

    pub(super) fn check_extent(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (map, dimension) = (operation.operand(0), self.immediate(operation, 1)?);
        let previous = self.body.opener(self.index.wrapping_sub(1));
        let is_in_place = match previous.op() {
            Op::TensorMap => previous.result() == Some(map),
            Op::TensorExtent => {
                previous.operand(0) == map && self.immediate(&previous, 1)? < dimension
            }
            _ => false,
        };
        require(
            is_in_place,
            "it directly follows its `tensor_map`, or the extent of an earlier dimension",
        )?;
        require(
            (dimension as usize) < self.coordinates_lacking(map),
            "the dimension is one of those before the rows",
        )?;
        require(self.immediate(operation, 2)? <= LONGEST_SIDE, SIDE_RULE)?;
        let fits = self.body.map_behind(map).is_some_and(|it| it.box_bytes() <= MOST_BOX_BYTES);
        require(fits, "a box has fewer than 2^20 bytes")
    }

    /// The dimensions before the rows that have no `tensor_index` yet.
    pub(super) fn coordinates_lacking(&self, map: Variable) -> usize {
        let wanted = self.body.map_behind(map).map_or(0, |it| it.outer_rank());
        (wanted + 1).saturating_sub(self.body.indexed_maps(map).count())
    }

    pub(super) fn check_corner(&self, copy: &Operation) -> Result<(), ErrorKind> {
        require(
            self.coordinates_lacking(copy.operand(1)) == 0,
            "the map needs a `tensor_index` for each dimension before its rows",
        )?;
        let has_rows = self.body.map_behind(copy.operand(1)).is_some_and(|it| it.rank > 1);
        require(
            has_rows || self.body.number(copy, 2) == Some(0),
            "the row in a tensor of rank 1 is the constant 0",
        )
    }
}
