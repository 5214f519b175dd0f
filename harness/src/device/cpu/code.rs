//! A decoded kernel: instructions on single numbers, with every name and type looked up.

use scopegen::Site;
use scopegen::ir::{Builtin, Elem, Item, Matrix, MatrixLayout, Op, TensorMap};

#[derive(Debug, Default)]
pub(super) struct Code {
    pub(super) instructions: Vec<Instruction>,
    /// The instruction that each [`Label`] stands before.
    pub(super) labels: Vec<u32>,
    /// How many a thread needs.
    pub(super) registers: u32,
    pub(super) uniforms: Vec<Uniform>,
    /// The buffers in order of position, then the shared and local arrays.
    pub(super) arrays: Vec<Array>,
    pub(super) fragments: Vec<Fragment>,
    /// The shared arrays of a block.
    pub(super) shared: Extent,
    /// The local arrays of a thread.
    pub(super) local: Extent,
    /// The elements of a warp's fragments.
    pub(super) fragment_elements: usize,
}

impl Code {
    pub(super) fn target(&self, label: Label) -> u32 {
        self.labels[label.index()]
    }

    /// The instructions that may run next after the one at `pc`.
    pub(super) fn successors(&self, pc: u32) -> impl Iterator<Item = u32> {
        let Instruction { action, operands: [condition, ..], .. } = self.instructions[pc as usize];
        let (jump, falls_through) = match action {
            Action::Branch { otherwise } => (Some(otherwise), true),
            Action::Leave { to, .. } => (Some(to), condition != Source::TRUE),
            Action::Repeat { head } => (Some(head), false),
            Action::Halt => (None, false),
            _ => (None, true),
        };
        jump.map(|label| self.target(label)).into_iter().chain(falls_through.then_some(pc + 1))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub(super) elements: u64,
    pub(super) bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub(super) action: Action,
    pub(super) result: Option<Register>,
    /// Padded with [`Source::ZERO`].
    pub(super) operands: [Source; 5],
    /// The operation it is part of.
    pub(super) site: Site,
}

/// What an [`Instruction`] does. Each variant lists its operands.
///
/// An *address* is three of them: an index, the item of the array that the index counts from, and
/// the index from which a read gives zero and a write is dropped.
#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Builtin(Builtin),
    /// `value`.
    Copy,
    /// `condition, a, b`.
    Select,
    /// Those of the operation.
    Compute(Op, Elem),
    /// `value`.
    Cast {
        from: Elem,
        to: Elem,
    },

    /// `dimension`.
    Shape(ArrayId),
    /// `dimension`.
    Stride(ArrayId),
    /// `position, first dimension, end of the dimensions`.
    IndexOffset {
        tensor: ArrayId,
        layout: ArrayId,
    },

    /// Makes a local array undefined.
    Forget(ArrayId),
    /// `address`.
    Load(Access),
    /// `address, value`.
    Store(Access),
    /// `address`, then the values of the operation.
    Atomic(Op, Access),
    Fence,

    /// Those of the operation.
    Warp(Op, Elem),
    /// Zeroes a fragment. Unlike [`Action::Matrix`] it needs no full warp.
    Clear(FragmentId),
    Matrix(MatrixAction),
    Async(AsyncAction),

    /// `condition`. Enters an arm of an `if`.
    Branch {
        otherwise: Label,
    },
    EnterLoop,
    /// `condition`. Where it holds, leaves all but the outermost `depth` arms and loops.
    Leave {
        depth: u8,
        to: Label,
    },
    /// Starts the innermost loop's next trip.
    Repeat {
        head: Label,
    },
    Barrier(Reach),
    /// Ends the thread. It is the last instruction.
    Halt,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum MatrixAction {
    /// `value`.
    Fill(FragmentId),
    /// `first item, stride`.
    Load(FragmentId, ArrayId),
    /// `first item, stride`.
    Store(FragmentId, ArrayId, MatrixLayout),
    /// `D`, `A`, `B` and `C`.
    MulAdd([FragmentId; 4]),
    /// Does nothing but take a full warp.
    Meet,
    /// `value`. Puts one number of each lane's four tiles in its place in a fragment.
    Gather(FragmentId, u8),
    /// Takes one out.
    Scatter(FragmentId, u8),
    /// `row, first item`.
    LoadTiles(Access, MatrixLayout),
    /// `row, first item, value`.
    StoreTiles(Access, MatrixLayout),
    /// `first item of A, of B, whether to accumulate`. Each 16 columns of sums are a fragment.
    GroupMulAdd { sums: FragmentId, columns: u32, factors: [ArrayId; 2] },
    /// Faults if a product into the accumulator that starts with this fragment is under way.
    RequireSettled(FragmentId),
}

/// What starts or awaits work that goes on beside a thread. An mbarrier's operand is its item.
#[derive(Clone, Copy, Debug)]
pub(super) enum AsyncAction {
    /// `address, value`. A store that arrives when it is waited for.
    Copy(Access),
    Commit(Queue),
    /// `groups left`.
    Await(Queue),
    /// `mbarrier, arrivals`.
    Init(ArrayId),
    /// `mbarrier, bytes`.
    Arrive(ArrayId),
    /// `mbarrier, block`.
    ArriveAt(ArrayId),
    /// `mbarrier, phase`. Gives whether that phase is over.
    Test(ArrayId),
    /// `first item, row, column, mbarrier`.
    TensorLoad {
        array: ArrayId,
        map: TensorMap,
        mbarriers: ArrayId,
        reach: Reach,
    },
    /// `first item, row, column`.
    TensorStore {
        array: ArrayId,
        map: TensorMap,
    },
    /// `count`. Gives whether the warp now has that many.
    SetRegisters {
        grows: bool,
    },
}

/// Work that a thread waits for in groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Queue {
    Copies,
    Stores,
    Products,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    Block,
    Cluster,
}

impl Action {
    /// Whether the lanes that reach it must run it together.
    pub(super) const fn is_collective(self) -> bool {
        matches!(
            self,
            Self::Warp(..) | Self::Matrix(_) | Self::Async(AsyncAction::SetRegisters { .. })
        )
    }

    /// Whether other threads may rely on its order.
    pub(super) const fn is_ordered(self) -> bool {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => access.is_ordered,
            other => matches!(
                other,
                Self::Fence | Self::Async(AsyncAction::Test(_) | AsyncAction::SetRegisters { .. })
            ),
        }
    }

    /// The array it reads or writes.
    pub(super) const fn array(self) -> Option<ArrayId> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => {
                Some(access.array)
            }
            Self::Matrix(MatrixAction::Load(_, array) | MatrixAction::Store(_, array, _)) => {
                Some(array)
            }
            Self::Matrix(
                MatrixAction::LoadTiles(access, _) | MatrixAction::StoreTiles(access, _),
            )
            | Self::Async(AsyncAction::Copy(access)) => Some(access.array),
            Self::Matrix(MatrixAction::GroupMulAdd { factors: [array, _], .. })
            | Self::Async(
                AsyncAction::TensorLoad { array, .. } | AsyncAction::TensorStore { array, .. },
            ) => Some(array),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) array: ArrayId,
    /// Which number of the item.
    pub(super) component: u8,
    pub(super) is_ordered: bool,
}

/// Where an operand comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Register(Register),
    /// An index into [`Code::uniforms`].
    Uniform(u32),
}

impl Source {
    // The decoder makes these the first two uniforms.
    pub(super) const ZERO: Self = Self::Uniform(0);
    pub(super) const TRUE: Self = Self::Uniform(1);
}

/// A value that is the same throughout a launch. Parameters go by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Uniform {
    Constant(u64),
    Scalar(u16),
    Length(u16),
    Rank,
}

#[derive(Debug)]
pub(super) struct Array {
    /// What reports call it.
    pub(super) name: String,
    pub(super) item: Item,
    pub(super) space: Space,
}

/// Where an array lies. Offsets and lengths count elements.
#[derive(Clone, Copy, Debug)]
pub(super) enum Space {
    Global,
    Shared { offset: u64, length: u64 },
    Local { offset: u64, length: u64 },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Fragment {
    pub(super) matrix: Matrix,
    /// Where its elements start among the warp's. They lie row by row.
    pub(super) offset: usize,
}

impl Fragment {
    pub(super) fn elements(&self) -> std::ops::Range<usize> {
        let [rows, columns] = self.matrix.dimensions();
        self.offset..self.offset + (rows * columns) as usize
    }
}

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) struct $name(pub(super) u32);

        impl $name {
            #[inline]
            pub(super) const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// Holds one number per thread.
    Register;
    /// An index into [`Code::labels`].
    Label;
    /// An index into [`Code::arrays`]. That of a buffer is also its position.
    ArrayId;
    /// An index into [`Code::fragments`].
    FragmentId;
}
