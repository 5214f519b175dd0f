//! Scope IR: typed, mutable variables and a flat list of operations on them.
//!
//! Write a kernel with a [`KernelBuilder`], whose [`Scope`] has a method for each operation:
//!
//! ```
//! # use scopegen_core as scopegen;
//! use scopegen::ir::{Builtin, Elem, KernelBuilder};
//!
//! let mut storage = [0; 1024];
//! let s = KernelBuilder::new("saxpy", &mut storage);
//! let (x, y) = (s.input("x", Elem::F32), s.output("y", Elem::F32));
//! let a = s.scalar("a", Elem::F32);
//! let i = Builtin::AbsolutePos;
//! s.store(y, i, s.fma(a, s.load(x, i), s.load(y, i)));
//! let kernel = s.finish()?;
//! # Ok::<(), scopegen::Error>(())
//! ```
//!
//! Read one through its [`Body`]. Nesting is marked by opening and [`End`](Op::End) operations, so
//! no reader needs to recurse.

mod arguments;
mod body;
mod builder;
mod constant;
mod extension;
mod factor;
mod footprint;
mod format;
mod kernel;
mod kernel_builder;
mod matrix;
mod op;
mod operation;
mod order;
mod owned;
mod parameter;
mod recorder;
#[cfg(feature = "serde")]
mod restore;
mod scope;
mod signature;
mod source;
mod tensor_map;
mod types;
mod variable;

#[cfg(feature = "serde")]
pub use crate::serialize::{KernelSeed, ScopeSeed};
pub use arguments::{Argument, ArgumentKind};
pub use body::Body;
pub use builder::Operand;
pub use constant::{Constant, Literal};
pub use extension::Extension;
pub use factor::Factor;
pub use footprint::LaunchShared;
pub use kernel::{Convention, Kernel, Options};
pub use kernel_builder::KernelBuilder;
pub use matrix::{Matrix, MatrixLayout, MatrixRole};
pub use op::Op;
pub use operation::{Bounds, CacheHint, Operation, ReadingStrategy};
pub use order::RunOrder;
pub use owned::{FixedScope, KernelBuf};
pub use parameter::{Parameter, ParameterKind};
pub use scope::{Child, Processed, Scope};
pub use signature::{Effect, Modifier, Role, Signature, Types};
pub use source::{Position, Source};
pub use tensor_map::TensorMap;
pub use types::{Elem, Item};
pub use variable::{Builtin, Variable, VariableKind};

pub(crate) use body::{Class, ROOT};
pub(crate) use builder::{literal_elem, operation_elem, source_elem};
pub(crate) use footprint::{NAMED_BARRIERS, SharedLayout, allocate};
pub(crate) use format::{Piece, Style, next_piece};
pub(crate) use kernel::Detached;
pub(crate) use operation::Link;
pub(crate) use variable::Origin;
