//! Takes operations on vectors apart into their components.

use super::Lowerer;
use super::variables::NO_COMPONENTS;
use crate::ir::{Op, Operation, Variable};
use crate::ssa::{Opcode, Value};

impl Lowerer<'_, '_> {
    #[inline]
    pub(super) fn componentwise(&mut self, operation: &Operation) {
        let (result, count) =
            (self.result_range(operation), operation.op().signature().operands.len());
        if result.len() == 1 {
            let mut operands = [Value::NONE; 3];
            for (position, operand) in operands.iter_mut().enumerate().take(count) {
                *operand = self.scalar(operation.operand(position));
            }
            self.components[result.start] = self.component(operation, operands);
            return;
        }
        let [a, b, c] = core::array::from_fn(|at| {
            if at < count { self.vector(operation.operand(at)) } else { NO_COMPONENTS }
        });
        for (component, place) in result.enumerate() {
            self.components[place] =
                self.component(operation, [a[component], b[component], c[component]]);
        }
    }

    /// One component of the result, from that component of each operand.
    #[inline(always)]
    fn component(&mut self, operation: &Operation, [a, b, c]: [Value; 3]) -> Value {
        let from = || self.item(operation.operand(0)).elem();
        let to = || self.item(operation.result().unwrap_or(Variable::ABSENT)).elem();
        match operation.op() {
            Op::Copy | Op::ReadScalar => a,
            Op::Select => self.e.select(a, b, c),
            Op::Cast => {
                let (from, to) = (from(), to());
                self.arithmetic.cast(&mut self.e, from, to, a)
            }
            Op::Bitcast => {
                let to = to();
                super::convert::bitcast(&mut self.e, to, a)
            }
            op => {
                let elem = from();
                self.arithmetic.apply(&mut self.e, op, elem, [a, b, c])
            }
        }
    }

    /// `extract` and `insert`. A component that is chosen at run time becomes a chain of selects.
    pub(super) fn component_access(&mut self, operation: &Operation) {
        let mut vector = self.vector(operation.operand(0));
        let chosen = self.scalar(operation.operand(1));
        if operation.op() == Op::Extract {
            let width = self.item(operation.operand(0)).width();
            let value = self.choose(chosen, width, |_, component| vector[usize::from(component)]);
            return self.set_result(operation, &[value]);
        }
        let value = self.scalar(operation.operand(2));
        for (component, old) in (0..).zip(&mut vector[..self.result_components(operation).len()]) {
            let is_chosen = self.e.with_constant(Opcode::Eq, chosen, component);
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
