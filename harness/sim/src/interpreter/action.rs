//! The interpreter's instruction set.

use super::code::{ArrayId, FragmentId, Label};
use scopegen::ir::{Builtin, Elem, MatrixLayout, Op, TensorMap};
use scopegen::{Consistency, memory::Ordering};

/// What an instruction does. Each variant lists its operands.
///
/// An *address* is three of them: an index, the byte of the array that the index counts from, and
/// the index from which a checked read gives zero and a checked write is dropped.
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
        index_type: Elem,
    },

    /// Makes a local array undefined.
    Forget(ArrayId),
    /// `first byte, items`. Faults unless a view may start there, or there are no items to touch.
    RequireAligned(ArrayId),
    /// `address`.
    Load(Access),
    /// `address, value`.
    Store(Access),
    /// `address`, then the values of the operation.
    Atomic(Op, Access),
    Fence(Ordering),

    /// Those of the operation.
    Warp(Op, Elem),
    /// Zeroes a fragment. Unlike [`Action::Matrix`] it needs no full warp.
    Clear(FragmentId),
    Matrix(MatrixAction),
    Async(AsyncAction),
    Log(LogAction),

    /// `condition`. Enters an arm of an `if`.
    Branch {
        otherwise: Label,
    },
    EnterLoop,
    /// `condition`. Where it holds, leaves all but the outermost `depth` arms and loops.
    Leave {
        depth: u32,
        to: Label,
    },
    /// Starts the innermost loop's next trip.
    Repeat {
        head: Label,
    },
    Barrier(Reach),
    NamedBarrier(Arrival),
    /// Ends the thread. It is the last instruction.
    Halt,
}

/// A step in writing an entry of the log. Sizes and offsets are in bytes.
#[derive(Clone, Copy, Debug)]
pub(super) enum LogAction {
    /// `condition`. Where it holds and there is room, gives an entry.
    Claim { size: u32 },
    /// `entry, value`.
    Fill { offset: u32, size: u32 },
    /// `entry`. Writes its heading, without which it is not read.
    Seal { size: u32 },
}

/// A warp's coming to a named barrier.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrival {
    pub(super) number: u8,
    /// How many complete a phase.
    pub(super) threads: u32,
    pub(super) waits: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum MatrixAction {
    /// `value`.
    Fill(FragmentId),
    /// `first byte, stride, items in range`.
    Load(FragmentId, ArrayId),
    /// `first byte, stride, items in range`.
    Store(FragmentId, ArrayId, MatrixLayout),
    /// `D`, `A`, `B` and `C`.
    MulAdd([FragmentId; 4]),
    /// The result and the operand. Between equal types it copies.
    Cast([FragmentId; 2]),
    /// `index` among the lane's elements, as have the three below.
    Row(FragmentId),
    Column(FragmentId),
    Extract(FragmentId),
    /// `index, value`.
    Insert(FragmentId),
    /// Orders the accesses of a full warp.
    Meet,
    /// `value`. Puts one number of each lane's four tiles in its place in a fragment.
    Gather(FragmentId, u8),
    /// Takes one out.
    Scatter(FragmentId, u8),
    /// `address` of a row.
    LoadTiles(Access, MatrixLayout),
    /// `address` of a row, `value`.
    StoreTiles(Access, MatrixLayout),
    /// `first byte of A, of B, whether to accumulate`. Each 16 columns of sums are a fragment.
    GroupMulAdd {
        sums: FragmentId,
        columns: u32,
        a: FirstFactor,
        b: SharedFactor,
    },
    /// Faults if a product into the accumulator that starts with this fragment is under way.
    RequireSettled(FragmentId),
}

/// How a factor of a group's product lies in shared memory.
#[derive(Clone, Copy, Debug)]
pub(super) struct SharedFactor {
    pub(super) array: ArrayId,
    pub(super) layout: MatrixLayout,
    pub(super) swizzle: u8,
    pub(super) panel_bytes: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum FirstFactor {
    Shared(SharedFactor),
    /// The warp's own rows.
    Gathered(FragmentId),
}

/// What starts or awaits work that goes on beside a thread. An mbarrier's operand is its first byte.
#[derive(Clone, Copy, Debug)]
pub(super) enum AsyncAction {
    /// `address`. The read of a copy.
    Fetch(Access),
    /// `address, value`. Its write.
    Copy(Access),
    Fence,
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
    /// `first byte, corner, mbarrier`. The corner is three operands, with two coordinates to each from the
    /// innermost out.
    TensorLoad {
        array: ArrayId,
        map: TensorMap,
        mbarriers: ArrayId,
        reach: Reach,
    },
    /// `first byte, corner`.
    TensorStore {
        array: ArrayId,
        map: TensorMap,
    },
    /// Ends a trip of a loop. Faults if a product from this instruction on may still read its registers.
    RequireFactorsRead {
        first: u32,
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
            Self::Warp(..)
                | Self::Matrix(_)
                | Self::NamedBarrier(_)
                | Self::Async(AsyncAction::SetRegisters { .. })
        )
    }

    /// Whether other threads may rely on its order.
    pub(super) const fn is_ordered(self) -> bool {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => {
                access.is_ordered()
            }
            other => matches!(
                other,
                Self::Fence(_)
                    | Self::Async(AsyncAction::Test(_) | AsyncAction::SetRegisters { .. })
            ),
        }
    }

    /// The array it reads or writes.
    pub(super) const fn array(self) -> Option<ArrayId> {
        match self {
            Self::Load(access) | Self::Store(access) | Self::Atomic(_, access) => {
                Some(access.array)
            }
            Self::RequireAligned(array)
            | Self::Matrix(MatrixAction::Load(_, array) | MatrixAction::Store(_, array, _)) => {
                Some(array)
            }
            Self::Matrix(
                MatrixAction::LoadTiles(access, _) | MatrixAction::StoreTiles(access, _),
            )
            | Self::Async(AsyncAction::Fetch(access) | AsyncAction::Copy(access)) => {
                Some(access.array)
            }
            Self::Matrix(MatrixAction::GroupMulAdd { b: SharedFactor { array, .. }, .. })
            | Self::Async(
                AsyncAction::TensorLoad { array, .. } | AsyncAction::TensorStore { array, .. },
            ) => Some(array),
            _ => None,
        }
    }

    /// The array that it writes, if that may be a buffer.
    pub(super) const fn written(self) -> Option<ArrayId> {
        match self {
            Self::Store(access) | Self::Atomic(_, access) => Some(access.array),
            Self::Matrix(MatrixAction::Store(_, array, _)) => Some(array),
            Self::Async(AsyncAction::TensorStore { map, .. }) => {
                Some(ArrayId(map.parameter as u32))
            }
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    pub(super) array: ArrayId,
    /// Which number of the item.
    pub(super) component: u8,
    pub(super) is_checked: bool,
    pub(super) ordering: Ordering,
}

impl Access {
    pub(super) const fn is_ordered(self) -> bool {
        !matches!(self.ordering.consistency, Consistency::Weak)
    }
}
