use crate::ir::{Elem, Item, Op, Operand, Scope, Variable};

/// Conversions. Each method returns a new local.
impl Scope<'_> {
    /// Converts each component to `elem`.
    #[must_use = "the result is a new local, and the operand stays as it is"]
    pub fn cast(&self, value: impl Into<Operand>, elem: Elem) -> Variable {
        self.retype(Op::Cast, value.into(), elem, |source| source.with_elem(elem))
    }

    /// Reads the value's bits as components of `elem`, as many as fill it. So a `u32` gives a `u8x4`, and
    /// a `u8x4` gives a `u32`.
    #[must_use = "the result is a new local, and the operand stays as it is"]
    pub fn bitcast(&self, value: impl Into<Operand>, elem: Elem) -> Variable {
        // The verifier reports a size that no type of `elem` has.
        let result = |source: Item| source.refilled(elem).unwrap_or(elem.into());
        self.retype(Op::Bitcast, value.into(), elem, result)
    }

    fn retype(
        &self,
        op: Op,
        value: Operand,
        elem: Elem,
        result: impl Fn(Item) -> Item,
    ) -> Variable {
        let source = match value {
            Operand::Variable(variable) => self.item(variable),
            Operand::Constant(constant) => Some(constant.elem().into()),
            Operand::Literal(_) => None,
        };
        self.register(self.operation(op, &[value], Some(source.map_or(elem.into(), result))))
    }
}
