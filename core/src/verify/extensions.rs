//! The rules of the operations that only some chips have.

use super::Verifier;
use super::rules::require;
use crate::ir::{Class, Op, Operation, Role, Variable};
use crate::{ErrorKind, Place};

const GROUP_SIZE: u32 = 128;
const MOST_GROUPS_LEFT: u32 = 63;

impl Verifier<'_> {
    pub(super) fn check_extension(&self, operation: &Operation) -> Result<(), ErrorKind> {
        self.check_spaces(operation)?;
        if let Op::Accumulator | Op::ShrinkRegisters | Op::GrowRegisters = operation.op() {
            let is_whole = self.threads.is_none_or(|threads| threads.is_multiple_of(GROUP_SIZE));
            require(is_whole, "needs blocks of whole warp groups, which have 128 threads each")?;
        }
        let first = self.body.item(operation.operand(0));
        match operation.op() {
            Op::CopyAsync => {
                require(first.is_some_and(|item| item.size() >= 4), "an item has at least 4 bytes")
            }
            Op::WaitCopies | Op::WaitStores | Op::WaitProducts => require(
                self.immediate(operation, 0)? <= MOST_GROUPS_LEFT,
                "at most 63 groups are left",
            ),
            Op::LoadTiles | Op::StoreTiles => {
                require(
                    first.is_some_and(|item| item.size() == 16),
                    "an item is a row of 16 bytes",
                )?;
                self.check_transposition(operation)
            }
            Op::Mma => self.check_tile_product(operation),
            Op::MbarrierInit | Op::MbarrierExpect => {
                let least = (operation.op() == Op::MbarrierInit).into();
                let count = self.immediate(operation, 1).unwrap_or(least);
                require(
                    (least..1 << 20).contains(&count),
                    "an mbarrier counts below 2^20, and at least 1 arrival",
                )
            }
            Op::TensorMap => self.check_tensor_map(operation),
            Op::TensorExtent => self.check_extent(operation),
            Op::TensorIndex => require(
                self.coordinates_lacking(operation.operand(0)) > 0,
                "the map has a coordinate for each dimension before its rows already",
            ),
            Op::TensorLoad | Op::TensorMulticast | Op::TensorStore => self.check_corner(operation),
            Op::Accumulator => self.check_accumulator(operation),
            Op::GroupFactor => self.check_group_factor(operation),
            Op::GroupMma => self.check_group_product(operation),
            Op::ReadAccumulator | Op::WriteAccumulator => self.check_accumulator_access(operation),
            Op::ShrinkRegisters | Op::GrowRegisters => {
                let count = self.immediate(operation, 0)?;
                let fits = count.is_multiple_of(8) && (24..=256).contains(&count);
                require(fits, "the count is a multiple of 8, from 24 to 256")
            }
            _ => Ok(()),
        }
    }

    fn is_array(&self, factor: Variable) -> bool {
        matches!(self.body.classify(factor), Some((Class::Shared | Class::Slice, _)))
    }

    /// Every array is shared, except the source of a copy.
    fn check_spaces(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let operands = operation.operands().zip(operation.op().signature().operands);
        for (position, (array, role)) in (0..).zip(operands) {
            let (wanted, expected) = match (role, operation.op(), position) {
                (_, Op::CopyAsync, 2) => (Class::Buffer, "in global memory"),
                (Role::Array | Role::Mbarrier, ..) => (Class::Shared, "in shared memory"),
                (Role::Factor, Op::GroupMma, _) if self.is_array(array) => {
                    (Class::Shared, "in shared memory")
                }
                _ => continue,
            };
            let (root, place) = (self.body.root_array(array), Place::Operand(position));
            if self.body.classify(root).is_none_or(|(class, _)| class != wanted) {
                return Err(ErrorKind::WrongKind { place, expected });
            }
            let is_aligned = root.declaration().is_some_and(|it| self.body.opener(it).is_aligned());
            if *role != Role::Mbarrier && !is_aligned && is_swizzled(operation.op()) {
                return Err(ErrorKind::WrongKind { place, expected: "in an `aligned` array" });
            }
        }
        Ok(())
    }
}

const fn is_swizzled(op: Op) -> bool {
    matches!(
        op,
        Op::TensorLoad | Op::TensorMulticast | Op::TensorStore | Op::GroupFactor | Op::GroupMma
    )
}
