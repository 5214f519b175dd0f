//! What a generation of chips gives a kernel: its constant bank, its registers and its memory.

use crate::Target;
use crate::target::Features;

pub(super) const LANES: u32 = 32;
pub(super) const PREDICATES: u32 = 7;
pub(super) const CONVERGENCE_BARRIERS: u8 = 16;
pub(super) const INSTRUCTION_BYTES: u32 = 16;
/// A kernel declares this many more registers than it names.
pub(super) const HIDDEN_REGISTERS: u32 = 2;

/// One row for each generation whose machine code we write.
pub(super) struct Generation {
    /// Ten times the compute capability of its first chip.
    capability: u32,
    /// Offsets in the constant bank.
    pub(super) grid_size: u32,
    pub(super) stack_top: u32,
    pub(super) descriptor: u32,
    /// The address of a block's first byte of shared memory. The system keeps what lies below.
    pub(super) shared_start: u32,
    /// The cubin's `e_flags`.
    elf_flags: u32,
}

/// From the oldest.
const GENERATIONS: &[Generation] = &[Generation {
    capability: 90,
    grid_size: 0xc,
    stack_top: 0x28,
    descriptor: 0x208,
    shared_start: 0x400,
    elf_flags: 0x5a_055a,
}];

impl Generation {
    pub(super) fn of(target: Target) -> &'static Self {
        let newest = GENERATIONS.iter().rfind(|it| it.capability <= target.0.capability);
        newest.unwrap_or(&GENERATIONS[0])
    }

    pub(super) const fn elf_flags(&self, target: Target) -> u32 {
        const THIS_CHIP_ALONE: u32 = 0x800;
        self.elf_flags | if target.has(Features::CHIP_SPECIFIC) { THIS_CHIP_ALONE } else { 0 }
    }
}

/// The general registers that a thread may name, if a block of this size is to fit. Each quarter of a
/// multiprocessor has its own registers, which it hands out in eights.
pub(super) fn general_registers([x, y, z]: [u32; 3]) -> u32 {
    const IN_A_QUARTER: u32 = 512;
    const MOST: u32 = 255;
    let warps = (x * y * z).div_ceil(LANES).div_ceil(4).max(1);
    (IN_A_QUARTER / warps / 8 * 8).min(MOST) - HIDDEN_REGISTERS
}
