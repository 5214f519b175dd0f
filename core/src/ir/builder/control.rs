use crate::ir::{Op, Operand, Scope, Variable};

/// Control flow. Each closure records the body of a scope a level deeper.
impl Scope<'_> {
    /// Runs `body` if `condition` holds.
    pub fn if_then(&self, condition: impl Into<Operand>, body: impl FnOnce()) {
        self.apply(Op::If, &[condition.into()]);
        body();
        self.apply(Op::End, &[]);
    }

    /// Runs `then` if `condition` holds, and `otherwise` if not.
    pub fn if_else(
        &self,
        condition: impl Into<Operand>,
        then: impl FnOnce(),
        otherwise: impl FnOnce(),
    ) {
        self.if_then(condition, || {
            then();
            self.apply(Op::Else, &[]);
            otherwise();
        });
    }

    /// Runs `body` with a `u32` counter going from `start` up to `end`, which is read on each trip.
    pub fn for_range(
        &self,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
        body: impl FnOnce(Variable),
    ) {
        self.for_step(start, end, 1, body);
    }

    /// Like [`for_range`](Self::for_range), adding `step` to the counter after each trip.
    pub fn for_step(
        &self,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
        step: impl Into<Operand>,
        body: impl FnOnce(Variable),
    ) {
        body(self.apply(Op::For, &[start.into(), end.into(), step.into()]));
        self.apply(Op::End, &[]);
    }

    /// Repeats `body` until it breaks or returns.
    pub fn repeat(&self, body: impl FnOnce()) {
        self.apply(Op::Loop, &[]);
        body();
        self.apply(Op::End, &[]);
    }

    /// Leaves the innermost loop.
    pub fn break_loop(&self) {
        self.apply(Op::Break, &[]);
    }

    /// Starts the innermost loop's next trip.
    pub fn continue_loop(&self) {
        self.apply(Op::Continue, &[]);
    }

    /// Ends the thread.
    pub fn exit(&self) {
        self.apply(Op::Return, &[]);
    }

    /// Leaves the innermost loop if `condition` holds.
    pub fn break_if(&self, condition: impl Into<Operand>) {
        self.if_then(condition, || self.break_loop());
    }

    /// Ends the thread if `condition` holds.
    pub fn exit_if(&self, condition: impl Into<Operand>) {
        self.if_then(condition, || self.exit());
    }

    /// Ends the thread if `position` is past the end of `array`.
    pub fn early_return(&self, array: Variable, position: impl Into<Operand>) {
        self.apply(Op::EarlyReturn, &[array.into(), position.into()]);
    }
}
