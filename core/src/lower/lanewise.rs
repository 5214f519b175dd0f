//! Takes operations on vectors apart into their lanes.

use super::Lowerer;
use super::variables::NO_LANES;
use crate::ir::{Op, Operation, Variable};
use crate::ssa::{Opcode, Value};

impl Lowerer<'_, '_> {
    #[inline]
    pub(super) fn lanewise(&mut self, operation: &Operation) {
        let op = operation.op();
        let result = self.item(operation.result().unwrap_or(Variable::ABSENT));
        let elem = self.item(operation.operand(usize::from(op == Op::Select))).elem();
        let count = op.signature().operands.len();
        let compute = |this: &mut Self, operands: [Value; 3]| match op {
            Op::Copy | Op::ReadScalar => operands[0],
            Op::Select => this.e.select(operands[0], operands[1], operands[2]),
            Op::Cast => this.arithmetic.cast(&mut this.e, elem, result.elem(), operands[0]),
            Op::Bitcast => super::convert::bitcast(&mut this.e, result.elem(), operands[0]),
            _ => this.arithmetic.apply(&mut this.e, op, elem, operands),
        };

        if result.width() == 1 {
            let operands = core::array::from_fn(|at| {
                if at < count { self.scalar(operation.operand(at)) } else { Value::NONE }
            });
            let value = compute(self, operands);
            return self.set_result(operation, &[value]);
        }
        let [a, b, c] = core::array::from_fn(|at| {
            if at < count { self.vector(operation.operand(at)) } else { NO_LANES }
        });
        let mut values = NO_LANES;
        for lane in 0..usize::from(result.width()) {
            values[lane] = compute(self, [a[lane], b[lane], c[lane]]);
        }
        self.set_result(operation, &values);
    }

    /// `extract` and `insert`. A lane that is chosen at run time becomes a chain of selects.
    pub(super) fn lane_access(&mut self, operation: &Operation) {
        let mut vector = self.vector(operation.operand(0));
        let chosen = self.scalar(operation.operand(1));
        if operation.op() == Op::Extract {
            let width = self.item(operation.operand(0)).width();
            let value = self.choose(chosen, width, |_, lane| vector[usize::from(lane)]);
            return self.set_result(operation, &[value]);
        }
        let value = self.scalar(operation.operand(2));
        for (lane, old) in (0..).zip(&mut vector[..self.result_lanes(operation).len()]) {
            let is_chosen = self.e.with_constant(Opcode::Eq, chosen, lane);
            *old = self.e.select(is_chosen, value, *old);
        }
        self.set_result(operation, &vector);
    }

    /// Option number `chosen` of `count`, or zero past the last.
    pub(super) fn choose(
        &mut self,
        chosen: Value,
        count: u8,
        option: impl Fn(&mut Self, u8) -> Value,
    ) -> Value {
        if let Some(known) = self.e.bits(chosen).filter(|known| *known < count.into()) {
            return option(self, known as u8);
        }
        let first = option(self, 0);
        (0..count).fold(self.e.like(first, 0), |otherwise, position| {
            let (is_chosen, value) =
                (self.e.with_constant(Opcode::Eq, chosen, position.into()), option(self, position));
            self.e.select(is_chosen, value, otherwise)
        })
    }
}
