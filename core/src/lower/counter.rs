//! The counter of a `for`: its test, and its step, which never wraps.

use super::Lowerer;
use crate::ir::{Constant, Elem, Operation, Variable};
use crate::ssa::{Emitter, Opcode, Special, Value};

impl Lowerer<'_, '_> {
    pub(super) fn counter(&mut self, counted_loop: &Operation) -> Value {
        self.scalar(counted_loop.result().unwrap_or(Variable::ABSENT))
    }

    /// Whether the counter has yet to reach `end`.
    pub(super) fn is_short_of(&mut self, counted_loop: &Operation, end: Value) -> Value {
        let (counter, elem) =
            (self.counter(counted_loop), self.item(counted_loop.operand(0)).elem());
        let less = if elem.is_signed() { Opcode::LtS } else { Opcode::LtU };
        self.by_direction(
            counted_loop,
            |e| e.binary(less, counter, end),
            |e| e.binary(less, end, counter),
        )
    }

    /// The counter of the next trip, given what it was compared with on this one.
    pub(super) fn stepped(&mut self, opener: u32, end: Value) -> Value {
        let counted_loop = self.body.opener(opener);
        let (mut counter, step) =
            (self.counter(&counted_loop), self.scalar(counted_loop.operand(2)));
        let elem = self.item(counted_loop.operand(0)).elem();
        if self.may_wrap(opener, elem, end, step) {
            let [least, greatest] = elem.range();
            let [min, max] = if elem.is_signed() {
                [Opcode::MinS, Opcode::MaxS]
            } else {
                [Opcode::MinU, Opcode::MaxU]
            };
            let cap = |e: &mut Emitter<'_>, opcode, limit: i128| {
                let limit = e.like(counter, limit as u64);
                let last_to_fit = e.sub(limit, step);
                e.binary(opcode, counter, last_to_fit)
            };
            counter =
                self.by_direction(&counted_loop, |e| cap(e, min, greatest), |e| cap(e, max, least));
        }
        self.e.add(counter, step)
    }

    /// Whether all lanes of a warp are sure to take the same trips, if none jumps out.
    pub(super) fn counts_alike(&mut self, opener: u32, counted_loop: &Operation) -> bool {
        const DEEPEST: u32 = 4;
        self.keeps_counter(opener, counted_loop)
            && counted_loop.operands().all(|operand| {
                self.is_settled(operand, opener) && {
                    let value = self.scalar(operand);
                    is_alike_in_a_block(&self.e, value, DEEPEST)
                }
            })
    }

    fn keeps_counter(&self, opener: u32, counted_loop: &Operation) -> bool {
        counted_loop
            .result_declaration()
            .is_some_and(|it| self.survey.is_last_written_by(it, opener))
    }

    /// Whether nothing assigns `operand` from the loop's head on.
    fn is_settled(&self, operand: Variable, opener: u32) -> bool {
        operand.declaration().is_none_or(|it| self.survey.is_last_written_before(it, opener))
    }

    /// What `down` gives if the step is negative, and else what `up` does.
    fn by_direction(
        &mut self,
        counted_loop: &Operation,
        up: impl FnOnce(&mut Emitter<'_>) -> Value,
        down: impl FnOnce(&mut Emitter<'_>) -> Value,
    ) -> Value {
        if !self.item(counted_loop.operand(2)).elem().is_signed() {
            return up(&mut self.e);
        }
        let step = self.scalar(counted_loop.operand(2));
        let descends = self.e.with_constant(Opcode::LtS, step, 0);
        let (down, up) = (down(&mut self.e), up(&mut self.e));
        self.e.select(descends, down, up)
    }

    /// Whether a step may take the counter out of its range. It is short of `end`, unless the body assigns
    /// it, or turns the step round.
    fn may_wrap(&self, opener: u32, elem: Elem, end: Value, step: Value) -> bool {
        let counted_loop = self.body.opener(opener);
        let step_type = self.item(counted_loop.operand(2)).elem();
        let known = |value, elem| Constant::from_bits(elem, self.e.bits(value)?).integer();
        let Some(step) = known(step, step_type) else { return true };
        let is_short = self.keeps_counter(opener, &counted_loop)
            && (!step_type.is_signed() || self.is_settled(counted_loop.operand(2), opener));
        let [least, greatest] = elem.range();
        let limit = if step < 0 { least } else { greatest };
        let farthest =
            if is_short { known(end, elem).unwrap_or(limit) - step.signum() } else { limit };
        !(least..=greatest).contains(&(farthest + step))
    }
}

/// As far as so many operations back show.
fn is_alike_in_a_block(e: &Emitter<'_>, value: Value, depth: u32) -> bool {
    let node = e.node(value);
    if node.is(Opcode::Special) {
        return (Special::BlockX..=Special::GridZ)
            .contains(&Special::from_value(node.immediates[0] as u8).unwrap_or(Special::Lane));
    }
    let mut arguments = node.arguments.into_iter().filter(|it| *it != Value::NONE);
    node.class().is_pure() && arguments.all(|it| depth > 0 && is_alike_in_a_block(e, it, depth - 1))
}
