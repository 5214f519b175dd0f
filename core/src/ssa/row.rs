//! The columns of the opcode table.

/// Everything that passes know of an [`Opcode`](super::Opcode).
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// What its arguments `a`, `b` and `c` are.
    pub operands: [Takes; 3],
    /// The type of its value.
    pub result: Takes,
    /// What it does besides giving that.
    pub class: Class,
    /// Whether `a` and `b` may change places.
    pub commutes: bool,
    /// When all lanes of a warp get the same from it.
    pub uniform: Uniform,
}

/// What may stand in one place of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// No argument, or no value.
    Nothing,
    /// A value of the node's own type.
    Same,
    /// A value of the type of `a`.
    First,
    /// A predicate.
    Flag,
    /// A 32-bit integer.
    Word,
    /// A 64-bit integer.
    Wide,
    /// Either integer.
    Int,
    /// Either integer, or a predicate.
    Bits,
    /// Any float.
    Float,
    /// Any value.
    Any,
    /// Any value; or none, and then parts follow.
    AnyOrParts,
    /// A predicate that an access happens under, or nothing.
    Guard,
    /// A 32-bit integer or nothing.
    MaybeWord,
    /// Any value or nothing.
    MaybeAny,
    /// A list.
    List,
    /// A list or nothing.
    MaybeList,
    /// A phi.
    Phi,
    /// A construct that is still open.
    Region,
    /// An earlier node that has no value of its own.
    Node,
    /// A write of the same phi, earlier or later, or nothing.
    Link,
}

impl Takes {
    pub(super) const fn padded(given: &[Self]) -> [Self; 3] {
        table!(|position| if position < given.len() { given[position] } else { Self::Nothing })
    }
}

/// What kind of thing an opcode does. Up to [`InvariantRead`](Self::InvariantRead) they are *pure*: the
/// value follows from the arguments and immediates, so equal nodes are interchangeable. From
/// [`Write`](Self::Write) on, a node is needed even if nothing uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Known on entry, and defined in the outermost region wherever it stands in the list.
    Leaf,
    /// Arithmetic on integers, and logic.
    Integer,
    /// Integer division, which no chip has an instruction for.
    Division,
    /// Arithmetic on floats.
    Float,
    /// Arithmetic on several numbers in one register, mostly two floats.
    Pair,
    /// Gives a predicate.
    Comparison,
    /// Picks one of two values.
    Choice,
    /// Changes a value's type.
    Conversion,
    /// Reads memory that nothing writes.
    InvariantRead,
    /// Gathers values for a node that takes many, or hands out those of one that gives many.
    Tuple,
    /// Carries a value to a join.
    Phi,
    /// Opens or closes a region.
    Region,
    /// Reads what may change.
    Read,
    /// Depends on the other lanes of the warp.
    Collective,
    /// Writes the array that its [`Access`](super::Access) names, and nothing else.
    Write,
    /// May order or touch any memory.
    Ordering,
    /// Changes when instructions issue, and never a result.
    Schedule,
    /// Leaves a region.
    Jump,
}

impl Class {
    /// Whether equal nodes are interchangeable.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self as u8 <= Self::InvariantRead as u8
    }

    /// Whether a node is needed even if nothing uses it.
    pub(crate) const fn has_effect(self) -> bool {
        self as u8 >= Self::Write as u8
    }

    /// What a row gets unless it says otherwise. Taking a value for divergent is always safe.
    pub(super) const fn usual_uniformity(self) -> Uniform {
        if self.is_pure() || matches!(self, Self::Tuple) {
            Uniform::WithOperands
        } else {
            Uniform::Never
        }
    }
}

/// When all active lanes of a warp get the same value from a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniform {
    /// Whatever its arguments.
    Always,
    /// If they agree on its arguments.
    WithOperands,
    /// As the [analysis](super::Uniformity) works out for this opcode.
    ByRule,
    /// Not that we know.
    Never,
}
