//! What a kernel needs from the hardware.

use crate::machine::PerClass;

/// What each wave of a kernel is given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resources {
    /// One more than the highest scalar register in use, special ones aside.
    pub(crate) sgprs: u32,
    /// One more than the highest vector register in use.
    pub(crate) vgprs: u32,
    /// For each block.
    pub(crate) lds_bytes: u32,
    /// For each lane, spills included. Scratch offsets start at 0, and need no set-up.
    pub(crate) scratch_bytes: u32,
    pub(crate) inputs: Inputs,
}

/// How many registers a wave may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget {
    pub(crate) sgprs: u32,
    pub(crate) vgprs: u32,
}

impl Budget {
    pub(crate) const fn per_class(self) -> PerClass {
        [self.sgprs, self.vgprs, 0, 0]
    }
}

bitflags::bitflags! {
    /// What a wave wants to find when it starts.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Inputs: u8 {
        /// The address of the arguments, a pair.
        const ARGUMENTS = 1;
        const BLOCK_X = 1 << 1;
        const BLOCK_Y = 1 << 2;
        const BLOCK_Z = 1 << 3;
        /// The thread's x is always there.
        const THREAD_Y = 1 << 4;
        /// It brings y along.
        const THREAD_Z = 1 << 5;
        /// The blocks along x, y and z, as three `u32` hidden arguments at the first multiple of 8
        /// bytes past the kernel's own.
        const GRID = 1 << 6;
    }
}
