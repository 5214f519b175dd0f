use crate::ir::{Elem, Item, Op, Operand, Scope, Variable};

/// Conversions. Each method returns a new local.
impl Scope<'_> {
    /// Converts each component to `elem`.
    #[must_use = "the result is a new local, and the operand stays as it is"]
    pub fn cast(&self, value: impl Into<Operand>, elem: Elem) -> Variable {
        self.retype(Op::Cast, value.into(), elem)
    }

    /// Reads each component's bits as `elem`, which has the same size.
    #[must_use = "the result is a new local, and the operand stays as it is"]
    pub fn bitcast(&self, value: impl Into<Operand>, elem: Elem) -> Variable {
        self.retype(Op::Bitcast, value.into(), elem)
    }

    fn retype(&self, op: Op, value: Operand, elem: Elem) -> Variable {
        let source =
            if let Operand::Variable(variable) = value { self.item(variable) } else { None };
        let item = source.map_or(Item::scalar(elem), |source| source.with_elem(elem));
        self.register(self.operation(op, &[value], Some(item)))
    }
}
