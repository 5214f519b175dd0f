//! What a test supplies for each parameter, which the runtime spells out in a calling convention.

use super::{BadLaunch, Value};
use scopegen::ir::{Constant, Kernel};
use scopegen_runtime::raw::{self, Given};

/// What a launch supplies for one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// A buffer or tensor.
    Buffer {
        /// The index of its allocation. Parameters that alias share one.
        allocation: usize,
        /// Its length in items.
        length: u64,
        /// Its size along each dimension, in elements. Empty for a flat buffer.
        shape: Vec<u64>,
        /// Its step along each dimension, in elements.
        strides: Vec<u64>,
    },
    /// A scalar.
    Scalar(Constant),
}

impl Binding {
    /// A buffer without a shape.
    pub const fn flat(allocation: usize, length: u64) -> Self {
        Self::Buffer { allocation, length, shape: Vec::new(), strides: Vec::new() }
    }

    /// The index of an allocation stands for its address.
    fn given(&self) -> Given<'_> {
        match self {
            Self::Buffer { allocation, length, shape, strides } => Given::Array {
                address: *allocation as u64,
                items: *length,
                shape,
                strides: Some(strides),
            },
            Self::Scalar(number) => Given::Scalar(*number),
        }
    }
}

/// The arguments for a launch, and the contents of the further allocations that they point to.
#[derive(Clone, Debug)]
pub(crate) struct Marshalled {
    /// One for each of [`Kernel::arguments`].
    pub(crate) arguments: Vec<Value>,
    /// CubeCL's `info` and scalar arrays, and the log.
    pub(crate) tables: Vec<raw::Table>,
}

/// Spells out one binding per parameter. The tables that this needs are numbered from `first_table`.
pub(crate) fn marshal(
    kernel: &Kernel<'_>,
    bindings: &[Binding],
    first_table: usize,
) -> Result<Marshalled, BadLaunch> {
    let given: Vec<_> = bindings.iter().map(Binding::given).collect();
    let raw::Marshalled { values, tables } =
        raw::marshal(kernel, &given, |table| (first_table + table) as u64)?;
    let by_allocation = |value| match value {
        raw::Value::Address(allocation) => Value::Pointer(allocation as usize),
        raw::Value::Number(number) => Value::Number(number),
        raw::Value::Matrix(matrix) => Value::Matrix(matrix),
    };
    Ok(Marshalled { arguments: values.into_iter().map(by_allocation).collect(), tables })
}
