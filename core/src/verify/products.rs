//! The rules of the products of tiles and of warp groups.

use super::Verifier;
use super::rules::require;
use crate::ir::{Class, Elem, Item, MatrixLayout, Op, Operation, Variable};
use crate::{ErrorKind, Place};

const GROUP_ROWS: u32 = 64;
const MOST_COLUMNS: u32 = 256;
/// A descriptor has no room for more.
const MOST_PANEL_BYTES: u32 = (1 << 18) - 1;

pub(super) fn check_factor_types(a: Elem, b: Elem) -> Result<(), ErrorKind> {
    let are_akin = a.size() == 1 && b.size() == 1 && b != Elem::Bool && a.is_fp8() == b.is_fp8();
    require(a == b || are_akin, "the factors have one type, or are both int8 or both fp8")
}

impl Verifier<'_> {
    fn item(&self, variable: Variable) -> Item {
        self.body.item(variable).unwrap_or(Elem::Bool.into())
    }

    /// Of an operation whose first operand is an array, and that has a layout.
    pub(super) fn check_transposition(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let is_half = self.item(operation.operand(0)).elem().size() == 2;
        require(
            is_half || operation.matrix_layout() == MatrixLayout::RowMajor,
            "only f16 and bf16 may be `col_major`",
        )
    }

    fn is_in_registers(&self, factor: Variable) -> bool {
        matches!(self.body.classify(factor), Some((Class::Local, item)) if item.size() == 16)
    }

    /// Checks that the variable at `place` has eight of `elem`, or is an operand with one.
    fn check_sums(&self, operation: &Operation, place: Place, elem: Elem) -> Result<(), ErrorKind> {
        let (found, expected) = match place {
            Place::Operand(position) => {
                let found = self.item(operation.operand(position.into()));
                (found, found.with_elem(elem))
            }
            _ => (self.item(operation.result().unwrap_or(Variable::ABSENT)), elem.x8()),
        };
        if found == expected {
            Ok(())
        } else {
            Err(ErrorKind::WrongType { place, expected, found })
        }
    }

    pub(super) fn check_tile_product(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (a, b) = (operation.operand(0), operation.operand(1));
        require(
            self.is_in_registers(a) && self.is_in_registers(b),
            "each factor is a vector of 16 bytes",
        )?;
        let elem = self.item(a).elem();
        check_factor_types(elem, self.item(b).elem())?;
        self.check_sums(operation, Place::Operand(2), elem.sums())?;
        self.check_sums(operation, Place::Result, elem.sums())
    }

    pub(super) fn check_accumulator(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (columns, elem) = (self.immediate(operation, 0)?, operation.item().elem());
        require(elem == elem.sums(), "an accumulator is f32 or i32")?;
        require(
            columns.is_multiple_of(8) && columns <= MOST_COLUMNS,
            "the columns are a multiple of 8, up to 256",
        )?;
        require(
            elem == Elem::F32 || columns < 32 || columns.is_multiple_of(16),
            "the columns of i32 are 8, 24 or a multiple of 16",
        )
    }

    pub(super) fn check_accumulator_access(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (sums, column) = (operation.operand(0), self.immediate(operation, 1)?);
        let is_read = operation.op() == Op::ReadAccumulator;
        let place = if is_read { Place::Result } else { Place::Operand(2) };
        self.check_sums(operation, place, self.item(sums).elem())?;
        require(
            column < self.body.columns(sums) && column.is_multiple_of(16),
            "the column is a multiple of 16 within the accumulator",
        )
    }

    pub(super) fn check_group_factor(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (swizzle, panel_bytes) = (self.immediate(operation, 1)?, self.immediate(operation, 2)?);
        require(matches!(swizzle, 32 | 64 | 128), "the swizzle is 32, 64 or 128 bytes")?;
        self.check_transposition(operation)?;
        require(
            panel_bytes == 0 || operation.matrix_layout() == MatrixLayout::ColMajor,
            "a row-major factor has no panels: give 0",
        )?;
        require(
            panel_bytes.is_multiple_of(8 * swizzle) && panel_bytes <= MOST_PANEL_BYTES,
            "panels are a multiple of 8 swizzled lines apart, and less than 256 KiB",
        )
    }

    pub(super) fn check_group_product(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let [sums, a, b] = [operation.operand(0), operation.operand(1), operation.operand(2)];
        let elem = self.item(a).elem();
        check_factor_types(elem, self.item(b).elem())?;
        self.check_sums(operation, Place::Operand(0), elem.sums())?;
        for (position, operand, rows) in [(1, a, GROUP_ROWS), (2, b, self.body.columns(sums))] {
            let place = Place::Operand(position);
            match self.body.factor(operand) {
                Some(factor) => require(
                    factor.layout == MatrixLayout::RowMajor
                        || (2 * rows).is_multiple_of(factor.swizzle),
                    "a column-major factor is a whole number of panels: take a narrower swizzle",
                )?,
                None if position == 2 => {
                    return Err(ErrorKind::WrongKind { place, expected: "in shared memory" });
                }
                None => require(
                    self.is_in_registers(operand),
                    "a factor in registers is a vector of 16 bytes",
                )?,
            }
        }
        Ok(())
    }
}
