use crate::ir::{Literal, Op, Operand, Scope, Variable};

/// Control flow. Each closure records the body of a scope a level deeper.
impl Scope<'_> {
    /// Runs `body` if `condition` holds.
    pub fn if_then(&self, condition: impl Into<Operand>, body: impl FnOnce()) {
        self.scoped(Op::If, &[condition.into()], body);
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

    /// Runs the one of `cases` that is for the integer `selector`. It records nothing but
    /// [`case`](Self::case)s, and perhaps a [`default_case`](Self::default_case) after them.
    ///
    /// ```
    /// # use scopegen_core as scopegen;
    /// use scopegen::ir::{Builtin::ThreadPos, Elem::F32, KernelBuilder};
    ///
    /// let mut storage = [0; 1024];
    /// let s = KernelBuilder::new("choose", &mut storage);
    /// let y = s.output("y", F32);
    /// s.switch(ThreadPos, || {
    ///     s.case(0, || s.store(y, 0, 1.5));
    ///     s.case(7, || s.store(y, 1, 2.5));
    ///     s.default_case(|| s.exit());
    /// });
    /// assert!(s.finish()?.to_string().contains("case 7 {"));
    /// # Ok::<(), scopegen::Error>(())
    /// ```
    pub fn switch(&self, selector: impl Into<Operand>, cases: impl FnOnce()) {
        self.scoped(Op::Switch, &[selector.into()], cases);
    }

    /// In a [`switch`](Self::switch), runs `body` if the selector is `label`.
    pub fn case(&self, label: impl Into<Literal>, body: impl FnOnce()) {
        self.scoped(Op::Case, &[Operand::Literal(label.into())], body);
    }

    /// Last in a [`switch`](Self::switch), runs `body` if no case has run.
    pub fn default_case(&self, body: impl FnOnce()) {
        self.scoped(Op::Default, &[], body);
    }

    /// Runs `body` with a counter going from `start` up to `end`, which is read on each trip. The counter has
    /// their type, which may be any integer.
    pub fn for_range(
        &self,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
        body: impl FnOnce(Variable),
    ) {
        self.for_step(start, end, 1, body);
    }

    /// Like [`for_range`](Self::for_range), adding `step` to the counter after each trip. A negative
    /// step counts down.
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
        self.scoped(Op::Loop, &[], body);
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

    fn scoped(&self, op: Op, operands: &[Operand], body: impl FnOnce()) {
        self.apply(op, operands);
        body();
        self.apply(Op::End, &[]);
    }
}
