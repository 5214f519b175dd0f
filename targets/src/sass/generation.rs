//! What a generation of chips gives a kernel: its constant bank, its registers and its memory.

use crate::Target;
use crate::target::Features;

pub(super) const LANES: u32 = 32;
pub(super) const PREDICATES: u32 = 7;
pub(super) const CONVERGENCE_BARRIERS: u8 = 16;
pub(super) const INSTRUCTION_BYTES: u32 = 16;
/// A kernel declares this many more registers than it names.
pub(super) const HIDDEN_REGISTERS: u32 = 2;
/// ptxas gives group products no register below this.
pub(super) const FIRST_FOR_PRODUCTS: u8 = 24;

/// One row for each generation whose machine code we write.
pub(super) struct Generation {
    /// Ten times the compute capability of its first chip.
    capability: u32,
    /// Offsets in the constant bank.
    pub(super) grid_size: u32,
    pub(super) stack_top: u32,
    pub(super) descriptor: u32,
    /// Of the arguments' own address.
    pub(super) arguments: u32,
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
    arguments: 0x198,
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

/// What decides how many of a kernel's blocks a multiprocessor holds, beside their registers.
#[derive(Clone, Copy)]
pub(super) struct Occupancy {
    /// In a block.
    warps: u32,
    most_blocks: u8,
    /// The most registers that a thread gets by reallocation, or 0.
    granted: u16,
    /// The lowest register of a group product.
    pub(super) first_pinned: u8,
}

/// Each quarter of a multiprocessor has so many registers for a lane, and hands them out in eights.
const IN_A_QUARTER: u32 = 512;
const MOST_REGISTERS: u32 = 255;

impl Occupancy {
    pub(super) fn new(target: Target, [x, y, z]: [u32; 3], shared_bytes: u32) -> Self {
        const MOST_BLOCKS: u32 = 32;
        const MOST_WARPS: u32 = 64;
        let (warps, kept) =
            ((x * y * z).div_ceil(LANES).max(1), Generation::of(target).shared_start);
        let by_memory = (target.limits().shared_bytes + kept) / (shared_bytes + kept);
        let most_blocks = by_memory.min(MOST_WARPS / warps).clamp(1, MOST_BLOCKS) as u8;
        Self { warps, most_blocks, granted: 0, first_pinned: FIRST_FOR_PRODUCTS }
    }

    /// For a kernel in which threads may have up to `granted` registers.
    pub(super) fn reallocating(self, granted: u32, first_pinned: u8) -> Self {
        Self { granted: granted.max(self.first_share()) as u16, first_pinned, ..self }
    }

    /// What each thread starts with, if the kernel reallocates.
    pub(super) fn first_share(self) -> u32 {
        self.share(1).min(MOST_REGISTERS) / 8 * 8
    }

    fn share(self, blocks: u32) -> u32 {
        IN_A_QUARTER / (blocks * self.warps).div_ceil(4) / 8 * 8
    }

    /// The general registers that a thread may name, if so many blocks are to fit.
    pub(super) fn registers_for(self, blocks: u32) -> u32 {
        self.share(blocks).max(self.granted.into()).min(MOST_REGISTERS) - HIDDEN_REGISTERS
    }

    /// The most with which as many blocks fit as with `needed`, and no fewer than that.
    pub(super) fn registers_as_dear_as(self, needed: u32) -> u32 {
        let warps = 4 * (IN_A_QUARTER / (needed + HIDDEN_REGISTERS).next_multiple_of(8));
        self.registers_for((warps / self.warps).clamp(1, self.most_blocks.into())).max(needed)
    }
}
