//! The rules of the operations that only some chips have.

use super::Verifier;
use super::rules::require;
use crate::ir::{Class, Op, Operation, Role, Variable, VariableKind};
use crate::{ErrorKind, Place};

const GROUP_SIZE: u32 = 128;
const MOST_GROUPS_LEFT: u32 = 63;
const LONGEST_SIDE: u32 = 256;

impl Verifier<'_> {
    pub(super) fn check_extension(&self, operation: &Operation) -> Result<(), ErrorKind> {
        self.check_spaces(operation)?;
        if let Op::Accumulator | Op::ShrinkRegisters | Op::GrowRegisters = operation.op() {
            let is_whole = self.threads.is_none_or(|threads| threads.is_multiple_of(GROUP_SIZE));
            require(is_whole, "needs blocks of whole warp groups, which have 128 threads each")?;
        }
        let first = self.body.item(operation.operand(0));
        let has_eight_components = |it| self.body.item(it).is_some_and(|item| item.width() == 8);
        match operation.op() {
            Op::CopyAsync => {
                require(first.is_some_and(|item| item.size() >= 4), "an item has at least 4 bytes")
            }
            Op::WaitCopies | Op::WaitStores | Op::WaitProducts => require(
                self.immediate(operation, 0)? <= MOST_GROUPS_LEFT,
                "at most 63 groups are left",
            ),
            Op::LoadTiles | Op::StoreTiles => require(
                has_eight_components(operation.operand(0)),
                "an item is a row of 8 elements",
            ),
            Op::Mma => require(
                [0, 1].into_iter().all(|factor| has_eight_components(operation.operand(factor))),
                "each factor is a vector of 8",
            ),
            Op::MbarrierInit | Op::MbarrierExpect => {
                let least = (operation.op() == Op::MbarrierInit).into();
                let count = self.immediate(operation, 1).unwrap_or(least);
                require(
                    (least..1 << 20).contains(&count),
                    "an mbarrier counts below 2^20, and at least 1 arrival",
                )
            }
            Op::TensorMap => self.check_tensor_map(operation),
            Op::Accumulator => {
                let columns = self.immediate(operation, 0)?;
                let fits = columns.is_multiple_of(16) && columns <= LONGEST_SIDE;
                require(fits, "the columns are a multiple of 16, up to 256")
            }
            Op::ReadAccumulator => {
                require(
                    operation.result().is_some_and(has_eight_components),
                    "the result is f32x8",
                )?;
                self.check_column(operation.operand(0), self.immediate(operation, 1)?)
            }
            Op::ShrinkRegisters | Op::GrowRegisters => {
                let count = self.immediate(operation, 0)?;
                let fits = count.is_multiple_of(8) && (24..=256).contains(&count);
                require(fits, "the count is a multiple of 8, from 24 to 256")
            }
            _ => Ok(()),
        }
    }

    /// Every array is shared, except the source of a copy.
    fn check_spaces(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let operands = operation.operands().zip(operation.op().signature().operands);
        for (position, (array, role)) in (0..).zip(operands) {
            let (wanted, expected) = match (role, operation.op(), position) {
                (_, Op::CopyAsync, 2) => (Class::Buffer, "in global memory"),
                (Role::Array | Role::Mbarrier, ..) => (Class::Shared, "in shared memory"),
                _ => continue,
            };
            let (root, place) = (self.body.root_array(array), Place::Operand(position));
            if self.body.classify(root).is_none_or(|(class, _)| class != wanted) {
                return Err(ErrorKind::WrongKind { place, expected });
            }
            let is_aligned = root.declaration().is_some_and(|it| self.body.opener(it).is_aligned());
            if *role == Role::Array && !is_aligned && is_swizzled(operation.op()) {
                return Err(ErrorKind::WrongKind { place, expected: "in an `aligned` array" });
            }
        }
        Ok(())
    }

    fn check_tensor_map(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let is_matrix = !self.ranks_are_declared || self.rank(operation.operand(0)) == 2;
        require(is_matrix, "the tensor has rank 2")?;
        let [rows, columns, swizzle] =
            [1, 2, 3].map(|position| self.immediate(operation, position));
        let (rows, columns, swizzle) = (rows?, columns?, swizzle?);
        require(rows.max(columns) <= LONGEST_SIDE, "a box has at most 256 rows and columns")?;
        let row_bytes = columns * operation.item().size();
        require(row_bytes.is_multiple_of(16), "a box's row is a multiple of 16 bytes")?;
        require(
            swizzle == 0 || matches!(swizzle, 32 | 64 | 128) && swizzle == row_bytes,
            "the swizzle is 0, or else the 32, 64 or 128 bytes of a box's row",
        )
    }

    fn check_column(&self, accumulator: Variable, column: u32) -> Result<(), ErrorKind> {
        let kind = self.body.kind(accumulator);
        let exists =
            matches!(kind, Some(VariableKind::Accumulator { columns }) if column < columns);
        require(
            exists && column.is_multiple_of(16),
            "the column is a multiple of 16 within the accumulator",
        )
    }
}

const fn is_swizzled(op: Op) -> bool {
    matches!(op, Op::TensorLoad | Op::TensorMulticast | Op::TensorStore | Op::GroupMma)
}
