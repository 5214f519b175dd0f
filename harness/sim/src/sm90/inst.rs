//! A decoded instruction.

use super::elements::Arithmetic;
use super::hopper::{Fence, Hopper};
use super::lanewise::Operation;
use std::fmt;

/// An instruction, with all that the checker and the simulator ask of it.
pub(super) struct Inst {
    pub(super) name: &'static str,
    pub(super) unit: Unit,
    /// The lanes in which it is false do nothing.
    pub(super) guard: Predicate,
    pub(super) control: Control,
    /// Each register and predicate that it reads or writes.
    pub(super) touches: Vec<Touch>,
    /// One more than the number of the highest vector register among those.
    pub(super) registers: u32,
    pub(super) action: Action,
}

/// The fields that time an instruction. Sets of scoreboards are masks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Control {
    /// The cycles until the warp's next instruction.
    pub(super) stall: u8,
    pub(super) yields: bool,
    /// Held until its results are written.
    pub(super) until_written: u8,
    /// Held until its sources are read.
    pub(super) until_read: u8,
    /// Waited for before it starts.
    pub(super) waits: u8,
    /// The ports A, B and C that keep their register for a later instruction.
    pub(super) reuse: u8,
}

/// Instructions that are timed alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unit {
    // These take a fixed time.
    Alu,
    Fma,
    /// `IMAD.WIDE` and `IMAD.HI`.
    Wide,
    Half,
    /// `HADD2.F32`.
    Widen,
    /// `HSETP2` and `HMNMX2`.
    HalfCompare,
    /// `HFMA2.MMA`.
    HalfOnTensor,
    Double,
    Tensor,
    /// `CS2R`.
    Clear,
    /// `VOTE`, which reads its predicate early.
    Vote,
    Uniform,
    /// `UMOV`.
    UniformMove,
    /// `ULDC`.
    UniformLoad,
    /// `VOTEU`.
    UniformVote,
    /// `R2UR`.
    ToUniform,
    /// Branches, and others that steer the warp.
    Branch,
    /// A group's product. That time is for its uniform registers: the others have rules of their own.
    GroupProduct,
    // These need scoreboards.
    /// `MUFU`, conversions and counts of bits.
    Slow,
    /// Conversions from and to 64 bits.
    SlowDouble,
    /// `LDC`.
    Constant,
    /// `S2R`.
    Special,
    /// `S2UR`.
    UniformSpecial,
    /// `REDUX`.
    Reduce,
    /// `MATCH`.
    Match,
    /// `BMOV` and `BAR`.
    BarrierMove,
    /// `MEMBAR`.
    Fence,
    /// Shared memory, and exchanges between lanes.
    Shared,
    /// Loads of global and private memory.
    Global,
    /// Stores and atomics there.
    GlobalWrite,
    /// `SYNCS.ARRIVE` and `SYNCS.PHASECHK`.
    Mbarrier,
    /// `SYNCS.EXCH`.
    MbarrierInit,
    /// `UTMALDG`, `UTMASTG` and `UTMACMDFLUSH`.
    TensorCopy,
    /// `FENCE`.
    ProxyFence,
    /// `USETMAXREG`.
    Reallocation,
}

impl Unit {
    pub(super) fn needs_scoreboard(self) -> bool {
        self >= Self::Slow
    }
}

/// A register of any file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Register(pub(super) u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum File {
    Uniform,
    Vector,
    Predicate,
    UniformPredicate,
}

impl File {
    /// Its first register. Those of the first two files are also rows of a warp's registers.
    pub(super) const fn first(self) -> u16 {
        match self {
            Self::Uniform => 0,
            Self::Vector => 64,
            Self::Predicate => 320,
            Self::UniformPredicate => 328,
        }
    }
}

impl Register {
    pub(super) fn file(self) -> File {
        let later = [File::UniformPredicate, File::Predicate, File::Vector];
        later.into_iter().find(|file| self.0 >= file.first()).unwrap_or(File::Uniform)
    }

    pub(super) fn number(self) -> u16 {
        self.0 - self.file().first()
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", ["UR", "R", "P", "UP"][self.file() as usize], self.number())
    }
}

/// One read or write of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Touch {
    pub(super) register: Register,
    pub(super) port: Port,
    /// Whether it is any but the lowest word of a number or a tuple.
    pub(super) is_high: bool,
}

/// The part that a register plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Port {
    A,
    B,
    C,
    /// A predicate that is an operand.
    Flag,
    Guard,
    Result,
}

/// Consecutive registers. None stands for RZ, which reads as zero and ignores writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tuple {
    pub(super) first: u16,
    pub(super) count: u8,
}

impl Tuple {
    pub(super) fn holds(self, register: Register) -> bool {
        register.0.wrapping_sub(self.first) < self.count.into()
    }

    /// The row of the registers that holds its word at this place.
    #[inline]
    pub(super) fn row(self, word: usize) -> Option<usize> {
        (word < self.count.into()).then(|| usize::from(self.first) + word)
    }
}

/// P0 to P6 and PT, then UP0 to UP6 and UPT.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Predicate {
    pub(super) index: u8,
    pub(super) is_negated: bool,
}

impl Predicate {
    pub(super) const TRUE: Self = Self { index: 7, is_negated: false };
    pub(super) const FALSE: Self = Self::TRUE.negated();

    pub(super) const fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// None for the constant ones.
    pub(super) fn register(self) -> Option<Register> {
        (self.index & 7 != 7).then(|| Register(File::Predicate.first() + u16::from(self.index)))
    }
}

/// An operand of up to 64 bits. Its modifiers apply in the order of these fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Source {
    pub(super) tuple: Tuple,
    pub(super) shift: u8,
    /// If it is made of two halves, the shift that gives the high one.
    pub(super) high_shift: Option<u8>,
    pub(super) keep: u64,
    /// The bits to invert. An immediate is zero with its own bits inverted.
    pub(super) flip: u64,
}

impl Source {
    pub(super) const ZERO: Self = Self::immediate(0);

    pub(super) const fn immediate(flip: u64) -> Self {
        Self { flip, ..Self::of(Tuple { first: 0, count: 0 }) }
    }

    pub(super) const fn of(tuple: Tuple) -> Self {
        Self { tuple, shift: 0, high_shift: None, keep: u64::MAX, flip: 0 }
    }
}

/// What an instruction does.
pub(super) enum Action {
    Nothing,
    /// Memory is sequentially consistent, so it matters only to the asynchronous units.
    Fence(Fence),
    Compute(Compute),
    /// A truth table over three predicates for each result.
    Logic {
        tables: [u8; 2],
        sources: [Predicate; 3],
        results: [Predicate; 2],
    },
    /// Puts the predicates in `mask`, from `first`, into `base` at bit `shift`.
    PackFlags {
        result: Tuple,
        base: Source,
        first: u8,
        mask: u8,
        shift: u8,
    },
    UnpackFlags {
        source: Source,
        first: u8,
        mask: u8,
    },
    Special {
        result: Tuple,
        which: Special,
    },
    Constant {
        result: Tuple,
        bank: u32,
        index: Source,
        offset: i32,
        size: Size,
    },
    Access(Address, Access),
    /// Closes a group of asynchronous copies.
    Commit,
    /// Waits until at most `left` instructions hold the scoreboard `board`, and none those in `drained`.
    Await {
        board: u8,
        left: u8,
        drained: u8,
    },
    Exchange(Exchange),
    Flow(Flow),
    Hopper(Hopper),
}

/// Arithmetic in which each lane is on its own.
pub(super) struct Compute {
    pub(super) operation: Box<dyn Operation>,
    pub(super) sources: [Source; 3],
    pub(super) flags: [Predicate; 2],
    pub(super) result: Tuple,
    pub(super) flag_results: [Predicate; 2],
    /// The truth table that joins each resulting flag, as its first input, with this predicate.
    pub(super) join: Option<(u8, Predicate)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Special {
    Lane,
    Thread(usize),
    Block(usize),
    RankInCluster,
    /// The upper half of the time in nanoseconds.
    Time,
    /// The lanes whose number stands in one of these relations to the lane's own: less 1, equal 2, greater 4.
    Lanes(u8),
}

/// What a lane loads or stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Size {
    pub(super) bytes: u32,
    pub(super) is_signed: bool,
}

impl Size {
    pub(super) fn words(self) -> u8 {
        self.bytes.div_ceil(4) as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Shared,
    Private,
}

/// The sum of its parts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub(super) space: Space,
    pub(super) base: Tuple,
    pub(super) uniform: Tuple,
    pub(super) offset: i32,
    /// What must hold the launch's memory descriptor.
    pub(super) descriptor: Option<Tuple>,
}

/// The new value from the old one and the operands.
pub(super) type Update = Box<dyn Fn(u64, u64, u64) -> u64 + Send + Sync>;

pub(super) enum Access {
    Load {
        result: Tuple,
        size: Size,
        order: Order,
    },
    Store {
        data: Tuple,
        size: Size,
    },
    /// `gives_success` is set if the result is 1 where the old value is the first operand, and else 0.
    Atomic {
        result: Tuple,
        operands: [Tuple; 2],
        bytes: u32,
        update: Update,
        gives_success: bool,
    },
    /// Starts a copy to shared memory, of zeros where `is_read` is false. If `is_short`, the address's
    /// distance past its alignment is the count of zeros at the end.
    Copy {
        to: Address,
        bytes: u32,
        is_read: Predicate,
        is_short: bool,
    },
    /// Moves 8×8 matrices of halves. Each eight lanes give the addresses of one's rows.
    Tiles {
        data: Tuple,
        count: u8,
        is_transposed: bool,
        is_store: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    Weak,
    /// Through a cache that stores do not reach.
    ReadOnly,
    Strong,
}

/// Work in which lanes see each other's values.
pub(super) enum Exchange {
    Shuffle {
        result: Tuple,
        is_inside: Predicate,
        mode: Shuffle,
        sources: [Source; 3],
    },
    /// `verdict` is given the lanes that are true and all that vote.
    Vote {
        ballot: Tuple,
        result: Predicate,
        source: Predicate,
        verdict: fn(u32, u32) -> bool,
    },
    /// The lanes with the same value.
    Match {
        result: Tuple,
        source: Tuple,
    },
    Reduce {
        result: Tuple,
        source: Tuple,
        combine: fn(u32, u32) -> u32,
    },
    /// One lane's value, and whether each lane's differs from it or `has_differed`.
    ToUniform {
        result: Tuple,
        differs: Predicate,
        has_differed: Predicate,
        source: Tuple,
    },
    /// True in just one lane.
    Elect {
        result: Predicate,
    },
    Transpose {
        result: Tuple,
        source: Tuple,
    },
    Product(Product),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shuffle {
    Index,
    Up,
    Down,
    Butterfly,
}

/// 16 rows times 8 columns, each 32 bytes deep, plus a third matrix.
#[derive(Clone, Copy, Debug)]
pub(super) struct Product {
    pub(super) result: Tuple,
    pub(super) sources: [Tuple; 3],
    pub(super) arithmetic: Arithmetic,
}

/// Targets count instructions from the start of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    Branch {
        target: usize,
        condition: Predicate,
        takers: Takers,
    },
    /// All lanes branch or none, by whether those that pass the guard are just the lanes in `mask`.
    BranchOnMask {
        target: usize,
        mask: Tuple,
        if_together: bool,
    },
    Call {
        target: usize,
    },
    Return {
        offset: Tuple,
    },
    Exit {
        condition: Predicate,
    },
    Trap,
    /// Lets other lanes of the warp run.
    Yield,
    /// Makes the lanes wait for each other at this convergence barrier.
    Enter {
        barrier: usize,
    },
    Leave {
        barrier: usize,
        condition: Predicate,
    },
    Converge {
        barrier: usize,
    },
    SaveBarrier {
        barrier: usize,
        result: Tuple,
        clears: bool,
    },
    RestoreBarrier {
        barrier: usize,
        source: Tuple,
    },
    /// Waits for the lanes in each lane's `mask`.
    Meet {
        mask: Source,
        meeting: Meeting,
    },
    /// `operand` has a barrier's number in its lowest 4 bits. From bit 16 it has the threads that
    /// complete a phase, or 0 for the whole block.
    Barrier {
        operand: Source,
        waits: bool,
    },
}

/// The lanes that take a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Takers {
    /// Those that pass its conditions.
    Each,
    /// The same, which must be all or none.
    Uniform,
    /// All, if any passes.
    AllIfAny,
}

/// How lanes go on from a `WARPSYNC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meeting {
    Plain,
    /// Those with different masks go on apart.
    Exclusive,
    /// As that, and they run the same instructions together.
    Collective,
}
