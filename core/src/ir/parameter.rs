use super::{Item, Variable};

named_enum! {
    /// What a launch supplies for a [`Parameter`]. A kernel lists its parameters in this order.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum ParameterKind as "kind of parameter" {
        /// A buffer that holds data at launch. The kernel may write it all the same.
        Input = "input",
        /// A buffer for results. The kernel may read it all the same.
        Output = "output",
        /// One number.
        Scalar = "scalar",
    }
}

/// A buffer or scalar that a kernel is launched with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parameter<'a> {
    /// Its name. Empty in a scope that no kernel has been finished around.
    pub name: &'a str,
    /// Input, output or scalar.
    pub kind: ParameterKind,
    /// Its number among the inputs, the outputs, or the scalars of its type.
    pub index: u16,
    /// Its number among all the parameters.
    pub position: u16,
    /// The type of a buffer's items, or of the scalar.
    pub item: Item,
    /// How many dimensions a tensor has; 0 for a flat buffer or a scalar.
    pub rank: u8,
    /// The handle that operations use for it.
    pub variable: Variable,
}

impl Parameter<'_> {
    /// Whether it is an input or an output.
    pub const fn is_buffer(&self) -> bool {
        !matches!(self.kind, ParameterKind::Scalar)
    }
}

/// Leaves the handle out, so that parameters of different kernels can be compared.
impl PartialEq for Parameter<'_> {
    fn eq(&self, other: &Self) -> bool {
        let facts = |it: &Self| (it.name, it.kind, it.index, it.position, it.item, it.rank);
        facts(self) == facts(other)
    }
}

impl Eq for Parameter<'_> {}
