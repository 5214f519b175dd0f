//! What a register or an element of an array holds.

/// A number's memory image extended with zeros, or why there is none. `?` spreads poison.
pub(super) type Value = Result<u64, Poison>;

/// An undefined value. It is an error only once it reaches global memory, an address or a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Poison {
    pub(super) origin: Origin,
    /// The instruction that gave it.
    pub(super) pc: u32,
    /// The item, lane or word that was read.
    pub(super) index: u64,
}

/// What was read to get [`Poison`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    /// An element that nothing has written and, so far, nothing has read.
    Blank,
    /// The same, once an instruction has read it.
    Unwritten,
    PastArray,
    InactiveLane,
    /// A word that CubeCL's `info` lacks.
    PastInfo,
    /// A scalar that CubeCL's array of scalars lacks. The index is the parameter's position.
    PastScalars,
}

/// What shared and local arrays start with.
pub(super) const BLANK: Value = Err(Poison::of_launch(Origin::Blank, 0));

/// The bits in which two values differ. Poison differs in all from anything else.
#[inline]
pub(super) fn difference(a: Value, b: Value) -> u64 {
    match (a, b) {
        (Ok(a), Ok(b)) => a ^ b,
        _ if a == b => 0,
        _ => u64::MAX,
    }
}

impl Poison {
    /// Poison that no one instruction is to blame for.
    pub(super) const fn of_launch(origin: Origin, index: u64) -> Self {
        Self { origin, pc: 0, index }
    }
}
