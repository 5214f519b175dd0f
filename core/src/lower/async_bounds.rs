//! Bounds checks on what the asynchronous units and mbarriers touch of shared memory.
//!
//! These cannot read zeros or drop a part, and other threads wait for them to happen. So one that
//! would leave its shared array or slice ends the launch with a fault.
//!
//! Group products should issue back to back. So their checks are put off to the
//! end of the run: a product only reads, and nothing sees its sums before then.

use super::Lowerer;
use crate::ir::{Effect, MatrixLayout, Op, Operation, Role, Variable};
use crate::ssa::{Opcode, Type, Value};

const MBARRIER_BYTES: u32 = 8;
/// The depth of a product.
const FACTOR_BYTES: u32 = 32;
const GROUP_ROWS: u32 = 64;

impl Lowerer<'_, '_> {
    pub(super) fn require_room(&mut self, operation: &Operation) {
        for (operand, role) in operation.operands().zip(operation.op().signature().operands) {
            if *role == Role::Mbarrier {
                let fits = self.holds_bytes(operand, MBARRIER_BYTES, 1);
                self.require(fits);
            }
        }
        let (first, second) = (operation.operand(0), operation.operand(1));
        match operation.op() {
            Op::MbarrierArriveAt => {
                let (block, blocks) = (self.scalar(second), self.e.i32(self.cluster_blocks));
                let exists = self.e.lt_u(block, blocks);
                self.require(exists);
            }
            Op::TensorLoad | Op::TensorMulticast | Op::TensorStore => {
                let bytes = self.body.map_behind(second).map_or(0, |map| map.box_bytes());
                let fits = self.holds_bytes(first, bytes, 1);
                self.require(fits);
            }
            _ => {}
        }
    }

    pub(super) fn note_factor_bounds(&mut self, product: &Operation) {
        for (position, rows) in [(1, GROUP_ROWS), (2, self.body.columns(product.operand(0)))] {
            let factor = self.body.factor(product.operand(position));
            let Some(factor) = factor.filter(|it| self.is_checked(it.bounds)) else { continue };
            let line = factor.swizzle;
            let bytes = match factor.layout {
                MatrixLayout::RowMajor => (rows - 1) * line + FACTOR_BYTES,
                MatrixLayout::ColMajor => {
                    (2 * rows / line - 1) * factor.panel_bytes + FACTOR_BYTES / 2 * line
                }
            };
            let fits = self.holds_bytes(factor.array, bytes, line);
            self.factors_fit =
                Some(self.factors_fit.map_or(fits, |so_far| self.e.and(so_far, fits)));
        }
    }

    /// Makes the check that was put off, unless the run of products goes on with `next`.
    #[cold]
    pub(super) fn settle_factors(&mut self, next: Op) {
        let goes_on = matches!(next.signature().effect, Effect::Pure | Effect::Declares)
            || matches!(next, Op::GroupFactor | Op::GroupMma | Op::CommitProducts);
        if let Some(fit) = self.factors_fit.take_if(|_| !goes_on) {
            self.require(fit);
        }
    }

    /// Whether `array` has `bytes`, and they lie in whole `unit`s of the array that it views, within
    /// which a swizzle moves them.
    fn holds_bytes(&mut self, array: Variable, bytes: u32, unit: u32) -> Value {
        let (root, length) = (self.body.root_array(array), self.length(array));
        let needed = self.e.like(length, bytes.div_ceil(self.item(array).size()).into());
        let is_long_enough = self.e.le_u(needed, length);
        let (root_length, size) = (self.length(root), self.item(root).size());
        let room = self.e.with_constant(Opcode::Mul, root_length, size.into());
        if unit == 1 || self.e.bits(room).is_some_and(|it| it.is_multiple_of(unit.into())) {
            return is_long_enough;
        }
        let (start, root_start) = (self.scalar(array), self.scalar(root));
        let offset = self.e.sub(start, root_start);
        let end = self.e.with_constant(Opcode::Add, offset, bytes.into());
        let whole_units = self.e.with_constant(Opcode::And, room, (!(unit - 1)).into());
        let is_in_whole_units = self.e.le_u(end, whole_units);
        self.e.and(is_long_enough, is_in_whole_units)
    }

    fn require(&mut self, condition: Value) {
        if self.e.bits(condition) != Some(1) {
            self.e.push(Opcode::Require, Type::None, [condition, Value::NONE, Value::NONE], [0; 2]);
        }
    }
}
