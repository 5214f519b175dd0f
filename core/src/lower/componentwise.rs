//! Takes operations on vectors apart into their components.

use super::Lowerer;
use super::packing::{pack, repack};
use super::pairs::Pair;
use super::variables::View;
use crate::ir::{Elem, Op, Operation, Variable};
use crate::ssa::{Opcode, Value};
use core::ops::Range;

impl Lowerer<'_, '_> {
    #[inline(always)]
    pub(super) fn componentwise(&mut self, operation: &Operation) {
        let result = self.result_range(operation);
        if result.len() != 1 {
            return self.each_component(operation, result);
        }
        let (mut operands, count) = ([Value::NONE; 3], operation.op().signature().operands.len());
        for (position, operand) in operands.iter_mut().enumerate().take(count) {
            *operand = self.scalar(operation.operand(position));
        }
        self.components[result.start] = self.component(operation, operands);
    }

    #[inline(never)]
    fn each_component(&mut self, operation: &Operation, result: Range<usize>) {
        let count = operation.op().signature().operands.len();
        let operands: [View; 3] = core::array::from_fn(|at| {
            if at < count { self.view(operation.operand(at)) } else { View::NONE }
        });
        let (op, [from, to]) = (operation.op(), self.types(operation));
        let converts_fp8 =
            op == Op::Cast && from != to && from != Elem::Bool && (from.is_fp8() || to.is_fp8());
        if !converts_fp8 && !self.arithmetic.has_pairs(op, from) {
            for (at, place) in result.enumerate() {
                let operands = operands.map(|it| it.at(self.components, at));
                self.components[place] = self.component(operation, operands);
            }
            return;
        }
        for (at, place) in result.enumerate().step_by(2) {
            let operands = operands.map(|it| self.pair(it, at));
            let pair = match converts_fp8 {
                true => self.arithmetic.cast_fp8_pair(&mut self.e, from, to, operands[0]),
                false => self.arithmetic.apply_to_pair(&mut self.e, op, from, operands),
            };
            self.components[place..place + 2].copy_from_slice(&pair);
        }
    }

    fn pair(&self, operand: View, first: usize) -> Pair {
        [first, first + 1].map(|at| operand.at(self.components, at))
    }

    /// Of the first operand and of the result.
    #[inline]
    fn types(&self, operation: &Operation) -> [Elem; 2] {
        [operation.operand(0), operation.result().unwrap_or(Variable::ABSENT)]
            .map(|it| self.item(it).elem())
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

    #[inline(never)]
    pub(super) fn bitcast(&mut self, operation: &Operation) {
        let items = [operation.operand(0), operation.result().unwrap_or(Variable::ABSENT)]
            .map(|it| self.item(it));
        if items[0].elem().size() == items[1].elem().size() {
            return self.each_component(operation, self.result_range(operation));
        }
        let (source, result) = (self.view(operation.operand(0)), self.result_range(operation));
        let registers = pack(&mut self.e, items[0], |at| source.at(self.components, at));
        repack(&mut self.e, items, &registers, &mut self.components[result]);
    }

    /// `sum` and `dot`, whose order is that in which pairs can be added.
    #[inline(never)]
    pub(super) fn sum(&mut self, operation: &Operation) {
        const ABSENT: Pair = [Value::NONE; 2];
        let (is_dot, [elem, _]) = (operation.op() == Op::Dot, self.types(operation));
        let width = operation.operands().map(|it| self.item(it).width()).max().unwrap_or(1);
        let a = self.view(operation.operand(0));
        let b = if is_dot { self.view(operation.operand(1)) } else { View::NONE };
        let arithmetic = self.arithmetic.unfused();
        let mut sums = self.pair(a, 0);
        if is_dot {
            let operands = [sums, self.pair(b, 0), ABSENT];
            sums = arithmetic.apply_to_pair(&mut self.e, Op::Mul, elem, operands);
        }
        for at in (2..width.into()).step_by(2) {
            let (op, operands) = match is_dot {
                true => (Op::Fma, [self.pair(a, at), self.pair(b, at), sums]),
                false => (Op::Add, [sums, self.pair(a, at), ABSENT]),
            };
            sums = arithmetic.apply_to_pair(&mut self.e, op, elem, operands);
        }
        let [even, odd] = sums;
        let total = match width {
            1 => even,
            _ => arithmetic.apply(&mut self.e, Op::Add, elem, [even, odd, Value::NONE]),
        };
        self.set_result(operation, &[total]);
    }

    /// `extract` and `insert`. A component that is chosen at run time becomes a chain of selects.
    pub(super) fn component_access(&mut self, operation: &Operation) {
        let vector = self.view(operation.operand(0));
        let chosen = self.small_index(operation.operand(1));
        if operation.op() == Op::Extract {
            let width = self.item(operation.operand(0)).width();
            let value =
                self.choose(chosen, width, |this, at| vector.at(this.components, at.into()));
            return self.set_result(operation, &[value]);
        }
        let value = self.scalar(operation.operand(2));
        for (at, place) in self.result_range(operation).enumerate() {
            let is_chosen = self.e.with_constant(Opcode::Eq, chosen, at as u64);
            self.components[place] =
                self.e.select(is_chosen, value, vector.at(self.components, at));
        }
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
