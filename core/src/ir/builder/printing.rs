use crate::ir::{Op, Operand, Scope, Variable};

/// Debugging. A kernel with either of these takes a [log](crate::log).
impl Scope<'_> {
    /// Prints a line from each thread that gets here. Each `{}` in `text` shows the next of `values`, as does `{:x}` in
    /// hexadecimal or `{:.3}` with so many decimals. Values that are left over follow, each after a space.
    ///
    /// ```
    /// # use scopegen_core as scopegen;
    /// use scopegen::ir::{Builtin::ThreadPos, Elem::F32, KernelBuilder};
    ///
    /// let mut storage = [0; 1024];
    /// let s = KernelBuilder::new("show", &mut storage);
    /// let x = s.load(s.input("x", F32), ThreadPos);
    /// s.print("x[{}] = {}", &[ThreadPos.into(), x.into()]);
    /// s.assert(s.ge(x, 0), "{} is negative", &[x.into()]);
    /// assert!(s.finish()?.body().has_log());
    /// # Ok::<(), scopegen::Error>(())
    /// ```
    pub fn print(&self, text: &str, values: &[Operand]) {
        self.print_values(values);
        self.apply(Op::Print, &[self.text(text).into()]);
    }

    /// Fails the launch unless `condition` holds, with a message like that of [`print`](Self::print), which may be
    /// empty. The thread goes on either way.
    pub fn assert(&self, condition: impl Into<Operand>, text: &str, values: &[Operand]) {
        self.print_values(values);
        self.apply(Op::Assert, &[condition.into(), self.text(text).into()]);
    }

    /// An operand for [`Op::Print`] or [`Op::Assert`]. It has at most 255 bytes, and no control character but tabs and
    /// line feeds.
    pub fn text(&self, text: &str) -> Variable {
        self.record(|recorder| Ok(recorder.text(text)?))
    }

    fn print_values(&self, values: &[Operand]) {
        for value in values {
            self.apply(Op::PrintValue, &[*value]);
        }
    }
}
