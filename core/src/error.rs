//! The one error type of building, verifying and compiling.

use crate::Consistency;
use crate::ir::{Elem, Item, Op};
use crate::memory::Access;
use core::fmt;

/// What went wrong, and at which operation.
///
/// ```
/// # use scopegen_core as scopegen;
/// use scopegen::ErrorKind;
/// use scopegen::ir::{Elem, KernelBuilder, Op};
///
/// let mut storage = [0; 1024];
/// let s = KernelBuilder::new("wrong", &mut storage);
/// s.set_tag(Some(42));
/// let _ = s.sqrt(s.scalar("n", Elem::U32));
///
/// let error = s.finish().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::NotDefinedOn(Elem::U32));
/// assert_eq!(error.site().map(|it| (it.op, it.tag)), Some((Op::Sqrt, Some(42))));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    kind: ErrorKind,
    site: Option<Site>,
    kernel: Option<u32>,
}

impl Error {
    /// The cause.
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The operation at fault, unless the error concerns the kernel as a whole.
    pub const fn site(&self) -> Option<Site> {
        self.site
    }

    /// The position of the kernel at fault, if several were compiled together.
    pub const fn kernel(&self) -> Option<u32> {
        self.kernel
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn in_kernel(self, position: u32) -> Self {
        Self { kernel: Some(position), ..self }
    }

    /// The buffer that was too small, if that is the cause.
    pub const fn full_buffer(&self) -> Option<Buffer> {
        match self.kind {
            ErrorKind::Full(buffer) => Some(buffer),
            _ => None,
        }
    }
}

/// The operation an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Site {
    /// Its position among the operations as recorded, from 0.
    pub index: u32,
    /// What it does.
    pub op: Op,
    /// The caller's tag for it.
    pub tag: Option<u32>,
}

impl Site {
    /// The operation `op` at `index`, with the caller's `tag`.
    #[doc(hidden)]
    pub const fn new(index: u32, op: Op, tag: Option<u32>) -> Self {
        Self { index, op, tag }
    }
}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A buffer is too small. The same call succeeds with a larger one.
    Full(Buffer),
    /// The kernel is past a fixed limit.
    TooMany(Limit),
    /// The operation has too few or too many operands.
    #[non_exhaustive]
    OperandCount {
        /// How many it takes.
        expected: u8,
    },
    /// The variable was never created here, or its scope has ended.
    NotInScope(Place),
    /// The variable is of the wrong kind, such as an array where a number belongs.
    #[non_exhaustive]
    WrongKind {
        /// Which variable.
        place: Place,
        /// What belongs there.
        expected: &'static str,
    },
    /// The variable is of the wrong type.
    #[non_exhaustive]
    WrongType {
        /// Which variable.
        place: Place,
        /// The type that belongs there.
        expected: Item,
        /// The type it has.
        found: Item,
    },
    /// The operation does not exist for this element type.
    NotDefinedOn(Elem),
    /// A literal has no value in the type it must take.
    LiteralOutOfRange(Elem),
    /// The consistency means nothing on this kind of access.
    ConsistencyNotAllowed(Consistency, Access),
    /// Another rule of the IR is broken; the text says which.
    Invalid(&'static str),
    /// The kernel is valid, but the target cannot do it.
    #[non_exhaustive]
    Unsupported {
        /// What the kernel needs.
        feature: &'static str,
        /// The chip that lacks it.
        target: &'static str,
    },
    /// The kernel needs more of something than the target has.
    #[non_exhaustive]
    ExceedsTarget {
        /// What is counted.
        resource: &'static str,
        /// How much the kernel needs.
        needed: u64,
        /// How much the target has.
        available: u32,
        /// The chip.
        target: &'static str,
    },
}

impl ErrorKind {
    /// [`Self::Unsupported`], for the back ends.
    #[doc(hidden)]
    pub const fn unsupported(feature: &'static str, target: &'static str) -> Self {
        Self::Unsupported { feature, target }
    }

    /// Refuses with [`Self::ExceedsTarget`] if more is `needed` than is `available`.
    #[doc(hidden)]
    pub const fn check_fits(
        resource: &'static str,
        needed: u64,
        available: u32,
        target: &'static str,
    ) -> Result<(), Self> {
        if needed > available as u64 {
            return Err(Self::ExceedsTarget { resource, needed, available, target });
        }
        Ok(())
    }

    /// This cause, blamed on an operation.
    #[doc(hidden)]
    pub const fn at(self, site: Site) -> Error {
        Error { kind: self, site: Some(site), kernel: None }
    }
}

/// One of the buffers that the caller supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Buffer {
    /// Where the IR is recorded.
    Storage,
    /// The scratch memory of a compilation or a parse.
    Workspace,
    /// Where the generated code goes.
    Output,
}

/// A fixed limit on what a kernel may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Operations, and likewise constants.
    Operations,
    /// Levels of nested scopes.
    Depth,
    /// Inputs, outputs and scalars together.
    Parameters,
    /// Dimensions of a tensor.
    Rank,
    /// Bytes in a name.
    NameLength,
    /// Cases of one `switch`.
    Cases,
    /// Bytes in the text of a `print` or an `assert`.
    TextLength,
    /// Values of one `print` or `assert`.
    PrintedValues,
}

impl Limit {
    /// The most that is allowed.
    pub const fn max(self) -> usize {
        match self {
            Self::Operations => 1 << 24,
            Self::Depth => 128,
            Self::Parameters | Self::Cases => 1024,
            Self::Rank => 8,
            Self::NameLength | Self::TextLength => 255,
            Self::PrintedValues => 16,
        }
    }

    const fn noun(self) -> &'static str {
        match self {
            Self::Operations => "operations or constants",
            Self::Depth => "levels of nesting",
            Self::Parameters => "parameters",
            Self::Rank => "dimensions",
            Self::NameLength => "bytes in a name",
            Self::Cases => "cases in a `switch`",
            Self::TextLength => "bytes in a text",
            Self::PrintedValues => "values to print",
        }
    }
}

/// One of an operation's variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// The variable it writes.
    Result,
    /// An operand, counted from 0. Messages count from 1.
    Operand(u8),
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self { kind, site: None, kernel: None }
    }
}

impl From<Buffer> for Error {
    fn from(buffer: Buffer) -> Self {
        ErrorKind::Full(buffer).into()
    }
}

impl core::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(position) = self.kernel {
            write!(f, "kernel {position}: ")?;
        }
        match self.site {
            Some(site) => write!(f, "{site}: {}", self.kind),
            None => self.kind.fmt(f),
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` (operation {}", self.op, self.index)?;
        if let Some(tag) = self.tag {
            write!(f, ", tag {tag}")?;
        }
        f.write_str(")")
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Full(buffer) => write!(f, "the {buffer} is too small"),
            Self::TooMany(limit) => write!(f, "more than {} {}", limit.max(), limit.noun()),
            Self::OperandCount { expected: 1 } => f.write_str("takes 1 operand"),
            Self::OperandCount { expected } => write!(f, "takes {expected} operands"),
            Self::NotInScope(place) => write!(f, "{place} is not in scope here"),
            Self::WrongKind { place, expected } => write!(f, "{place} must be {expected}"),
            Self::WrongType { place, expected, found } => {
                write!(f, "{place} is {found}, but must be {expected}")
            }
            Self::NotDefinedOn(elem) => write!(f, "not defined on {elem}"),
            Self::LiteralOutOfRange(elem) => write!(f, "a literal is not a value of {elem}"),
            Self::ConsistencyNotAllowed(consistency, access) => {
                write!(f, "a {access} cannot be `{consistency}`")
            }
            Self::Invalid(rule) => f.write_str(rule),
            Self::Unsupported { feature, target } => write!(f, "{target} lacks {feature}"),
            Self::ExceedsTarget { resource, needed, available, target } => {
                write!(f, "the kernel needs {needed} {resource}, but {target} allows {available}")
            }
        }
    }
}

impl fmt::Display for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Storage => "IR storage",
            Self::Workspace => "workspace",
            Self::Output => "output buffer",
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Result => f.write_str("the result"),
            Self::Operand(index) => write!(f, "operand {}", u32::from(index) + 1),
        }
    }
}

/// A name or number that stands for no value of the type it was read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnknownValue(pub(crate) &'static str);

impl core::error::Error for UnknownValue {}

impl fmt::Display for UnknownValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown {}", self.0)
    }
}
