//! A kernel's instructions, and what they need from the hardware.

use super::{Inst, Operand};

/// Instructions at the start of a buffer. The late passes grow them, and keep their own tables, in
/// the rest of it.
#[derive(Debug)]
pub(crate) struct Code<'w> {
    pub(crate) buffer: &'w mut [Inst],
    pub(crate) len: usize,
    /// One more than the highest label.
    pub(crate) labels: u32,
}

impl Code<'_> {
    pub(crate) fn insts(&self) -> &[Inst] {
        &self.buffer[..self.len]
    }
}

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

impl Resources {
    /// The scalar registers that allocation may use. One more pair is kept for long branches.
    pub(crate) const MAX_SGPRS: u32 = 100;
    pub(crate) const MAX_VGPRS: u32 = 256;
}

bitflags::bitflags! {
    /// What a wave wants to find when it starts.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Inputs: u8 {
        /// The address of the arguments, a pair. It and the next three are packed from `s0`, in order.
        const ARGUMENTS = 1;
        const BLOCK_X = 1 << 1;
        const BLOCK_Y = 1 << 2;
        const BLOCK_Z = 1 << 3;
        /// Bits 10 to 19 of `v0`. The thread's x is always in bits 0 to 9.
        const THREAD_Y = 1 << 4;
        /// Bits 20 to 29 of `v0`. It brings y along.
        const THREAD_Z = 1 << 5;
        /// The blocks along x, y and z, as three `u32` hidden arguments at the first multiple of 8
        /// bytes past the kernel's own.
        const GRID = 1 << 6;
    }
}

impl Inputs {
    /// Where a wave that asked for `self` finds `input`, which is `ARGUMENTS` or a `BLOCK_`.
    pub(crate) fn register(self, input: Self) -> Operand {
        let before = self.bits() & (input.bits() - 1);
        let first = before.count_ones() + u32::from(before & Self::ARGUMENTS.bits());
        Operand::sgpr(first, if input == Self::ARGUMENTS { 2 } else { 1 })
    }
}
