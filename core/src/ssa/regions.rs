//! Structured control flow, and the phis that carry values across it.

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

    pub(crate) fn phi(&mut self, ty: Type) -> Value {
        self.push(Opcode::Phi, ty, [NONE; 3], [0; 2])
    }

    pub(crate) fn write(&mut self, phi: Value, value: Value) {
        let previous = self.node(phi).arguments[0];
        self.node_mut(phi).arguments[0] =
            self.push(Opcode::Write, Type::None, [phi, value, previous], [0; 2]);
    }

    pub(crate) fn read(&mut self, phi: Value) -> Value {
        self.push(Opcode::Read, self.ty(phi), [phi, NONE, NONE], [0; 2])
    }

    /// A phi that holds `value`.
    pub(crate) fn phi_with(&mut self, value: Value) -> Value {
        let phi = self.phi(self.ty(value));
        self.write(phi, value);
        phi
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
        let phis = values.map(|value| self.phi_with(value));
        let branch = self.open(Opcode::If, condition);
        for (phi, value) in phis.into_iter().zip(replace(self)) {
            self.write(phi, value);
        }
        self.close(branch);
        phis.map(|phi| self.read(phi))
    }

    /// Runs `step` on `state` for as long as `proceed` says, and leaves the final state there.
    pub(crate) fn repeat_while(
        &mut self,
        state: &mut [Value],
        proceed: impl FnOnce(&mut Self, &[Value]) -> Value,
        step: impl FnOnce(&mut Self, &mut [Value]),
    ) {
        let first = self.next_value();
        state.iter().for_each(|value| _ = self.phi(self.ty(*value)));
        if self.check().is_err() {
            return;
        }
        let phis = || (0..).map(|position| first.offset(position));
        phis().zip(&*state).for_each(|(phi, value)| self.write(phi, *value));
        let repeat = self.open(Opcode::Loop, NONE);
        phis().zip(&mut *state).for_each(|(phi, value)| *value = self.read(phi));
        let proceed = proceed(self, state);
        let done = self.not(proceed);
        self.jump_if(done, Opcode::Break, repeat);
        step(self, state);
        phis().zip(&*state).for_each(|(phi, value)| self.write(phi, *value));
        self.jump(Opcode::Continue, repeat);
        self.close(repeat);
        phis().zip(state).for_each(|(phi, value)| *value = self.read(phi));
    }
}
