//! The columns of the opcode table.

use super::Op;
use super::choices::Suffix;

/// All that is known of an operation: how it is encoded, listed and timed.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub(crate) stem: &'static str,
    /// What follows the stem, in order. An instruction chooses the first three.
    pub(crate) suffixes: &'static [Suffix],
    /// The operands, in the order of the listing.
    pub(crate) fields: &'static [Field],
    /// The bits that never vary. An operation whose sources have forms leaves out the form.
    pub(crate) bits: u128,
    pub(crate) unit: Unit,
    pub(crate) number: Number,
    pub(crate) traits: Traits,
    /// The fewest cycles until the next instruction.
    pub(crate) stall: u8,
    /// The same operation on uniform registers.
    pub(crate) uniform: Option<Op>,
}

/// An operand's place in the encoding and in the listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    /// The first result.
    Result,
    /// The result with this index, a predicate.
    Flag(u8),
    /// The second result, a predicate that is listed only if there is one.
    Carry,
    /// The sources. One of B and C may be a literal or uniform, which decides the *form*.
    A,
    B,
    C,
    /// The second source: as B if it is a general register, and else as C.
    Addend,
    /// The second source, as C.
    Far,
    /// The source with this index, and its first bit.
    Register(u8, u8),
    Predicate(u8, u8),
    /// A register likewise, with the layout of its matrix.
    Laid(u8, u8, &'static str),
    /// The third source, a predicate that is listed only if there is one.
    Presence,
    /// The second source, a literal, from this bit.
    Lane(u8),
    /// The two halves of the second source: what is expected, and what replaces it.
    Exchange,
    /// The immediate, with its first bit and its length.
    Immediate(u8, u8),
    /// The immediate, as a truth table of predicates.
    Truths,
    /// The first source plus the immediate.
    Address,
    /// The same plus a uniform register, which is always the one that holds zero.
    UniformAddress,
    /// The same in global memory, with the first bit of the descriptor.
    Global(u8),
    /// An asynchronous copy's shared address, which has the immediate, and its global one.
    CopyAddresses,
    /// The immediate, as an offset in the constant bank.
    Constant,
    /// The immediate, as a special register or a convergence barrier.
    Special,
    Barrier,
    /// The immediate, as a block's barrier and the threads that it waits for.
    NamedBarrier,
    /// Where a branch or a call goes, and where lanes meet again.
    Target,
    Join,
    /// The address of the label in the first source, as a literal.
    Location,
    /// The pair that holds an offset from the kernel's start.
    Return,
    /// The uniform source with this index, its first bit, and the bracket that opens it, if any.
    Uniform(u8, u8, &'static str),
    /// The second source, a group product's descriptors, from this bit. The immediate says which factors are transposed.
    Descriptors(u8),
    /// The last source, whether a group product adds to its sums. It is listed unless it always does.
    Accumulates,
    /// Whether the immediate has [`ENDS_GROUP`](super::ENDS_GROUP). It is listed only if so.
    GroupEnd,
    /// What never varies.
    Text(&'static str),
}

macro_rules! units {
    ($($(#[$doc:meta])* $unit:ident,)*) => {
        /// What executes an operation, which decides its timing.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Unit {
            $($(#[$doc])* $unit,)*
        }

        impl Unit {
            pub(crate) const ALL: &[Self] = &[$(Self::$unit),*];
        }
    };
}

units! {
    /// It is not in the finished code.
    Pseudo,
    Logic,
    Vote,
    Multiplier,
    /// Products of 64 bits.
    WideMultiplier,
    Half,
    /// From f16 to f32. Minima and maxima of 16-bit floats keep the same distances.
    Widener,
    Double,
    Matrix,
    /// Zeroes a pair.
    Clearer,
    Uniform,
    UniformLoad,
    /// From a lane's register or predicate to a uniform one.
    Crossing,
    Branch,
    /// These take a time that varies, and so need scoreboards.
    Slow,
    Shared,
    Global,
}

impl Unit {
    #[inline]
    pub(crate) const fn is_variable(self) -> bool {
        self as u8 >= Self::Slow as u8
    }

    #[inline]
    pub(crate) const fn is_uniform(self) -> bool {
        matches!(self, Self::Uniform | Self::UniformLoad)
    }
}

/// What the sources are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Bits,
    Signed,
    /// Signed, and negation inverts.
    Inverted,
    F16,
    BF16,
    F32,
    F64,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        /// The forms that it has, beside the one of general registers.
        const B_LITERAL = 1;
        const B_UNIFORM = 1 << 1;
        const C_LITERAL = 1 << 2;
        const C_UNIFORM = 1 << 3;
        const B_ANY = Self::B_LITERAL.bits() | Self::B_UNIFORM.bits();
        const C_ANY = Self::C_LITERAL.bits() | Self::C_UNIFORM.bits();
        /// A and B may change places.
        const COMMUTES = 1 << 4;
        /// Its last source is an operand, so it has no guard.
        const READS_PREDICATE = 1 << 5;
        /// No access may pass it.
        const ORDERS = 1 << 6;
        /// Nothing may pass it.
        const PARTS = 1 << 7;
        /// It waits for every result that is on its way.
        const DRAINS = 1 << 8;
        const LOADS = 1 << 9;
        const STORES = 1 << 10;
        const PRIVATE = 1 << 11;
        /// It has no result, but is done only when a scoreboard for its sources says so, or one for a result.
        const HOLDS_AS_READER = 1 << 12;
        const HOLDS_AS_WRITER = 1 << 13;
        /// It comes after every result of a fixed latency is there.
        const SETTLES = 1 << 14;
        /// Its registers [stay in place](crate::machine::Constraints::pins).
        const PINS = 1 << 15;
    }
}

impl Row {
    pub(super) const fn new(
        stem: &'static str,
        opcode: u16,
        unit: Unit,
        fields: &'static [Field],
    ) -> Self {
        let (mut traits, mut index) = (Traits::empty(), 0);
        while index < fields.len() {
            if let Field::Predicate(3, _) | Field::Accumulates = fields[index] {
                traits = Traits::READS_PREDICATE;
            }
            index += 1;
        }
        let stall = if matches!(unit, Unit::Branch) { 5 } else { 1 };
        let (bits, number) = (opcode as u128, Number::Bits);
        Self { stem, suffixes: &[], fields, bits, unit, number, traits, stall, uniform: None }
    }

    pub(super) const fn suffixes(self, suffixes: &'static [Suffix]) -> Self {
        Self { suffixes, ..self }
    }

    /// With `value` from the bit at `position` on.
    pub(super) const fn set(self, position: u8, value: u32) -> Self {
        Self { bits: self.bits | (value as u128) << position, ..self }
    }

    pub(super) const fn of(self, number: Number) -> Self {
        Self { number, ..self }
    }

    pub(super) const fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits.union(traits), ..self }
    }

    pub(super) const fn stalling(self, stall: u8) -> Self {
        Self { stall, ..self }
    }

    pub(super) const fn or_uniform(self, op: Op) -> Self {
        Self { uniform: Some(op), ..self }
    }

    /// The same operation on uniform registers.
    pub(super) const fn on_uniforms(self, stem: &'static str) -> Self {
        Self { stem, unit: Unit::Uniform, uniform: None, ..self }.set(7, 1).set(91, 1)
    }

    #[inline(always)]
    pub(crate) const fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }
}
