//! Structured control flow, and the slots that carry values across it.

use super::{Emitter, Opcode, Type, Value};

const NONE: Value = Value::NONE;

impl Emitter<'_> {
    /// Opens a `Block`, a `Loop`, or an `If` on `condition`.
    pub(crate) fn open(&mut self, opcode: Opcode, condition: Value) -> Value {
        self.region = self.push(opcode, Type::None, [condition, NONE, NONE], [0; 2]);
        self.region
    }

    /// Moves on to the other arm of `branch`.
    pub(crate) fn open_else(&mut self, branch: Value) {
        self.leave_region();
        let arm = self.open(Opcode::Else, branch);
        self.node_mut(branch).immediates[0] = arm.0;
    }

    /// Ends the construct that `opener` began.
    pub(crate) fn close(&mut self, opener: Value) {
        self.leave_region();
        self.push(Opcode::End, Type::None, [opener, NONE, NONE], [0; 2]);
    }

    fn leave_region(&mut self) {
        let region = self.node_mut(self.region);
        region.closed = 1;
        self.region = region.region;
    }

    /// A `Break` from or a `Continue` of `target`, or a `Return`.
    pub(crate) fn jump(&mut self, opcode: Opcode, target: Value) {
        self.push(opcode, Type::None, [target, NONE, NONE], [0; 2]);
    }

    /// Jumps if `condition` holds.
    pub(crate) fn jump_if(&mut self, condition: Value, opcode: Opcode, target: Value) {
        if self.bits(condition) != Some(0) {
            let branch = self.open(Opcode::If, condition);
            self.jump(opcode, target);
            self.close(branch);
        }
    }

    pub(crate) fn slot(&mut self, ty: Type) -> Value {
        self.push(Opcode::Slot, ty, [NONE; 3], [0; 2])
    }

    pub(crate) fn write(&mut self, slot: Value, value: Value) {
        let previous = self.node(slot).arguments[0];
        self.node_mut(slot).arguments[0] =
            self.push(Opcode::Write, Type::None, [slot, value, previous], [0; 2]);
    }

    pub(crate) fn read(&mut self, slot: Value) -> Value {
        self.push(Opcode::Read, self.ty(slot), [slot, NONE, NONE], [0; 2])
    }

    /// A slot that holds `value`.
    pub(crate) fn slot_with(&mut self, value: Value) -> Value {
        let slot = self.slot(self.ty(value));
        self.write(slot, value);
        slot
    }

    /// What `replace` computes where `condition` holds, and `values` elsewhere. Only the threads
    /// that need it run `replace`'s code.
    pub(crate) fn replace_if<const N: usize>(
        &mut self,
        condition: Value,
        values: [Value; N],
        replace: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        match self.bits(condition) {
            Some(0) => return values,
            Some(_) => return replace(self),
            None => {}
        }
        let slots = values.map(|value| self.slot_with(value));
        let branch = self.open(Opcode::If, condition);
        for (slot, value) in slots.into_iter().zip(replace(self)) {
            self.write(slot, value);
        }
        self.close(branch);
        slots.map(|slot| self.read(slot))
    }

    /// Runs `step` on `state` for as long as `proceed` says, and leaves the final state there.
    pub(crate) fn repeat_while(
        &mut self,
        state: &mut [Value],
        proceed: impl FnOnce(&mut Self, &[Value]) -> Value,
        step: impl FnOnce(&mut Self, &mut [Value]),
    ) {
        let first = self.next_value();
        state.iter().for_each(|value| _ = self.slot(self.ty(*value)));
        if self.check().is_err() {
            return;
        }
        let slots = || (0..).map(|position| first.offset(position));
        slots().zip(&*state).for_each(|(slot, value)| self.write(slot, *value));
        let repeat = self.open(Opcode::Loop, NONE);
        slots().zip(&mut *state).for_each(|(slot, value)| *value = self.read(slot));
        let proceed = proceed(self, state);
        let done = self.not(proceed);
        self.jump_if(done, Opcode::Break, repeat);
        step(self, state);
        slots().zip(&*state).for_each(|(slot, value)| self.write(slot, *value));
        self.jump(Opcode::Continue, repeat);
        self.close(repeat);
        slots().zip(state).for_each(|(slot, value)| *value = self.read(slot));
    }
}
