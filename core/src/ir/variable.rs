use super::{Constant, Factor, Matrix, Parameter, TensorMap};
use crate::Limit;
use core::fmt;

/// A handle to something an operation reads or writes. It means nothing outside its own kernel.
/// Equal constants may have different handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(pub(crate) u32);

/// Where a [`Variable`] is defined.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Origin {
    Absent,
    Builtin(Builtin),
    /// Declared by the operation at this index.
    Operation(u32),
    /// A constant, parameter or text at this index of the side table.
    Table(u32),
}

const OPERATION: u32 = 1 << 30;
const TABLE: u32 = 2 << 30;

const _: () = assert!(Limit::Operations.max() <= Variable::SPARE_BITS[0] as usize);
const _: () = assert!(Builtin::ALL.len() < u8::MAX as usize);

impl Variable {
    /// Fills unused operand fields, and is what a builder returns once it has failed.
    pub(crate) const ABSENT: Self = Self(0);
    /// Set in no handle, so that an operation can keep flags there.
    pub(super) const SPARE_BITS: [u32; 2] = [1 << 28, 1 << 29];

    #[inline]
    pub(crate) const fn declared_at(index: u32) -> Self {
        Self(OPERATION | index)
    }

    pub(super) const fn in_table(index: u32) -> Self {
        Self(TABLE | index)
    }

    #[inline]
    pub(crate) const fn origin(self) -> Origin {
        match self.0 {
            TABLE.. => Origin::Table(self.0 - TABLE),
            OPERATION.. => Origin::Operation(self.0 - OPERATION),
            raw => match Builtin::from_value((raw as u8).wrapping_sub(1)) {
                Some(builtin) => Origin::Builtin(builtin),
                None => Origin::Absent,
            },
        }
    }

    /// The number that stands for it in the C ABI.
    #[doc(hidden)]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of `to_bits`. A number that was never handed out may be valid nowhere.
    #[doc(hidden)]
    pub const fn from_bits(bits: u32) -> Self {
        let spare = bits & (Self::SPARE_BITS[0] | Self::SPARE_BITS[1]);
        if bits as usize <= Builtin::ALL.len() || bits >= OPERATION && spare == 0 {
            Self(bits)
        } else {
            Self::ABSENT
        }
    }

    /// The index of the operation that declares it. Constants, parameters and built-ins have none.
    #[inline]
    pub const fn declaration(self) -> Option<u32> {
        let index = self.0.wrapping_sub(OPERATION);
        if index < TABLE - OPERATION { Some(index) } else { None }
    }
}

impl From<Builtin> for Variable {
    fn from(builtin: Builtin) -> Self {
        Self(u32::from(builtin.value()) + 1)
    }
}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Variable::{:?}", self.origin())
    }
}

/// What a [`Variable`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum VariableKind<'a> {
    /// A fixed value.
    Constant(Constant),
    /// A position or size that the launch supplies.
    Builtin(Builtin),
    /// A buffer or scalar that the launch supplies.
    Parameter(Parameter<'a>),
    /// A mutable value per thread. It starts at zero.
    Local,
    /// An array per block. It starts undefined.
    #[non_exhaustive]
    Shared {
        /// Its length in items.
        length: u32,
    },
    /// An array per thread. It starts undefined.
    #[non_exhaustive]
    LocalArray {
        /// Its length in items.
        length: u32,
    },
    /// A part of an array, or a [view](super::Op::View) of one as another type.
    #[non_exhaustive]
    Slice {
        /// The buffer, shared array or local array that is viewed in the end.
        root: Variable,
    },
    /// A matrix fragment. It starts at zero.
    Matrix(Matrix),
    /// How a tensor is copied in boxes.
    TensorMap(TensorMap),
    /// 64 rows of sums per warp group. They start at zero.
    #[non_exhaustive]
    Accumulator {
        /// The length of a row.
        columns: u32,
    },
    /// An array per block that is sized at launch. It starts undefined.
    #[non_exhaustive]
    LaunchShared {
        /// The [position](Parameter::position) of the scalar that is its length in items.
        parameter: u16,
    },
    /// The text of a `print` or an `assert`.
    Text(&'a str),
    /// How a factor of a warp group's product lies in shared memory.
    Factor(Factor),
}

named_enum! {
    /// A number that the launch supplies, in the kernel's [index type](super::Body::index_type). Linear
    /// positions count x fastest, then y, then z.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum Builtin as "built-in" {
        /// The thread's linear position in its block.
        ThreadPos = "thread_pos",
        /// The thread's x in its block.
        ThreadPosX = "thread_pos_x",
        /// The thread's y in its block.
        ThreadPosY = "thread_pos_y",
        /// The thread's z in its block.
        ThreadPosZ = "thread_pos_z",
        /// The block's linear position in the grid.
        BlockPos = "block_pos",
        /// The block's x in the grid.
        BlockPosX = "block_pos_x",
        /// The block's y in the grid.
        BlockPosY = "block_pos_y",
        /// The block's z in the grid.
        BlockPosZ = "block_pos_z",
        /// Threads in a block.
        BlockSize = "block_size",
        /// Threads along a block's x.
        BlockSizeX = "block_size_x",
        /// Threads along a block's y.
        BlockSizeY = "block_size_y",
        /// Threads along a block's z.
        BlockSizeZ = "block_size_z",
        /// Blocks in the grid.
        GridSize = "grid_size",
        /// Blocks along the grid's x.
        GridSizeX = "grid_size_x",
        /// Blocks along the grid's y.
        GridSizeY = "grid_size_y",
        /// Blocks along the grid's z.
        GridSizeZ = "grid_size_z",
        /// The thread's absolute x, y and z, linearised over the whole grid.
        AbsolutePos = "absolute_pos",
        /// The thread's x among all threads.
        AbsolutePosX = "absolute_pos_x",
        /// The thread's y among all threads.
        AbsolutePosY = "absolute_pos_y",
        /// The thread's z among all threads.
        AbsolutePosZ = "absolute_pos_z",
        /// Lanes in a full warp: 32 or 64.
        WarpSize = "warp_size",
        /// The thread's lane: `thread_pos` modulo `warp_size`.
        LanePos = "lane_pos",
        /// The highest rank among the kernel's tensors.
        Rank = "rank",
    }
}
