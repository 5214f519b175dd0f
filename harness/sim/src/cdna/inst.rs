//! A decoded instruction.

use super::operations::{Context, Row};
use std::borrow::Cow;
use std::ops::Range;

pub(super) const VCC: Operand = Operand::Scalar { first: 106, count: 2 };
pub(super) const M0: Operand = Operand::Scalar { first: 124, count: 1 };
pub(super) const EXEC: Operand = Operand::Scalar { first: 126, count: 2 };
/// It has no number of its own, so it takes the first after the real ones.
pub(super) const SCC: Operand = Operand::Scalar { first: 128, count: 1 };
pub(super) const SCALAR_REGISTERS: usize = 129;

#[derive(Clone)]
pub(super) struct Inst {
    pub(super) name: Cow<'static, str>,
    /// In bytes.
    pub(super) size: u64,
    /// The result, and the flag or lane mask that goes with it.
    pub(super) defs: [Operand; 2],
    pub(super) uses: [Operand; 4],
    pub(super) action: Action,
}

impl Inst {
    pub(super) fn new(name: impl Into<Cow<'static, str>>, action: Action) -> Self {
        let none = Operand::None;
        Self { name: name.into(), size: 4, defs: [none; 2], uses: [none; 4], action }
    }

    pub(super) fn with(mut self, defs: &[Operand], uses: &[Operand]) -> Self {
        self.defs[..defs.len()].copy_from_slice(defs);
        self.uses[..uses.len()].copy_from_slice(uses);
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    /// Reads as zero.
    None,
    Constant(u64),
    Poison,
    Scalar {
        first: u16,
        count: u8,
    },
    /// Accumulation registers follow the others, as in the hardware.
    Vector {
        first: u16,
        count: u8,
    },
}

impl Operand {
    /// Its registers in one numbering, with the vector registers after the scalar ones.
    #[inline]
    pub(super) fn registers(self) -> Range<usize> {
        let (first, count) = match self {
            Self::Scalar { first, count } => (usize::from(first), count),
            Self::Vector { first, count } => (SCALAR_REGISTERS + usize::from(first), count),
            _ => (0, 0),
        };
        first..first + usize::from(count)
    }

    /// `count` of its registers, from the one at `skip`. A constant stands for each.
    pub(super) fn part(self, skip: u32, count: u32) -> Self {
        let (skip, count) = (skip as u16, count as u8);
        match self {
            Self::Scalar { first, .. } => Self::Scalar { first: first + skip, count },
            Self::Vector { first, .. } => Self::Vector { first: first + skip, count },
            other => other,
        }
    }
}

#[derive(Clone)]
pub(super) enum Action {
    /// It cannot be run, for this reason.
    Invalid(String),
    Nothing,
    End,
    Barrier,
    Wait {
        vmcnt: u32,
        lgkmcnt: u32,
    },
    /// Jumps if whether `uses[0]` is other than zero equals `when`.
    Branch {
        target: u64,
        when: bool,
    },
    /// Saves the next instruction's address in `defs[0]`, and jumps to `uses[0]` if there is one.
    Link,
    Scalar(&'static Row),
    /// Saves `exec` in `defs[0]`, and sets it to the row's result.
    SaveExec(&'static Row),
    /// Moves between scalar registers, adding `m0` to the number of the source or of the result.
    MoveRelative {
        source: bool,
    },
    /// Adds `uses[0]` to the numbers of some vector operands from now on: a bit for each source,
    /// then one for the result. `None` keeps the choice.
    SetIndexing(Option<u32>),
    Vector(Box<Vector>),
    /// Reads the lane `uses[1]`, or else the first active one.
    ReadLane,
    WriteLane,
    /// Exchanges two registers.
    Swap,
    /// Each lane reads `uses[1]` from the lane at byte address `uses[0]` + `offset`.
    Gather {
        offset: u32,
    },
    /// Each lane reads `uses[0]` from a lane given by the pattern.
    Swizzle {
        pattern: u32,
    },
    /// A 16 × 16 matrix product, of factors in `bf16` or else `f16`.
    Matrix([Factor; 2]),
    ScalarLoad {
        offset: i64,
    },
    Memory(Access),
}

/// An operation of the vector ALU.
#[derive(Clone)]
pub(super) struct Vector {
    pub(super) row: &'static Row,
    pub(super) context: Context,
    pub(super) sources: [Modifiers; 3],
    /// The sources of a packed operation's upper half.
    pub(super) upper: Option<[Modifiers; 3]>,
    pub(super) placement: Option<Placement>,
    pub(super) dpp: Option<Dpp>,
    /// Whether a comparison also writes `exec`.
    pub(super) sets_exec: bool,
}

/// What is done to a source before the operation, in this order.
#[derive(Clone, Copy, Default)]
pub(super) struct Modifiers {
    pub(super) select: Option<Bits>,
    /// Converts from `f16` to `f32`.
    pub(super) widen: bool,
    pub(super) abs: bool,
    pub(super) neg: bool,
}

/// A run of bits in a register.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    pub(super) first: u32,
    pub(super) width: u32,
    /// Whether the bits above copy its sign.
    pub(super) signed: bool,
}

impl Bits {
    /// The upper or lower of two runs of `width` bits.
    pub(super) fn half(upper: bool, width: u32) -> Self {
        Self { first: u32::from(upper) * width, width, signed: false }
    }
}

/// Where in its register a narrow result goes.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub(super) bits: Bits,
    /// Whether the other bits keep their values.
    pub(super) preserves: bool,
}

/// Takes the first source from other lanes.
#[derive(Clone)]
pub(super) struct Dpp {
    /// For each lane, the one it reads.
    pub(super) from: [Option<u8>; 64],
    /// The lanes that the row and bank masks let through.
    pub(super) enabled: u64,
    /// Whether a lane without an active source reads zero. If not, it is disabled.
    pub(super) zero_fills: bool,
}

/// A vector memory access. Its uses are the address, two values and the scalar base.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) space: Space,
    pub(super) kind: Kind,
    pub(super) bytes: u32,
    pub(super) offset: i64,
    /// The offset of a second access, for LDS instructions that make two.
    pub(super) second: Option<i64>,
    /// Whether it may see another wave's write without a barrier, as a spinning wave needs.
    pub(super) polls: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Lds,
    Scratch,
    /// Any of the others, by address.
    Flat,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Load {
        signed: bool,
    },
    /// From the register's upper half, or from its start.
    Store {
        upper: bool,
    },
    /// The row takes the old value and the instruction's two.
    Atomic(&'static Row),
}

/// The type of a factor of a matrix product. The 8-bit floats are the Open Compute Project's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Factor {
    I8,
    Fp8,
    Bf8,
    F16,
    Bf16,
    Xf32,
}
