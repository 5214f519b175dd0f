//! The register files: their sizes, their special members, and what they hold when a wave starts.

use super::wave::{LANES, MASK_WIDTH};
use crate::amdgpu::machine::{Budget, File, Inputs, Operand};

/// The scalar registers that allocation may use. One more pair is kept for long branches.
pub(crate) const SGPRS: u32 = 100;
pub(crate) const VGPRS: u32 = 256;

/// The bits of each coordinate of a thread in `v0`, from x up.
pub(crate) const COORDINATE_BITS: u32 = 10;

impl Operand {
    pub(crate) const VCC: Self = Self::sgpr(106, MASK_WIDTH);
    pub(crate) const EXEC: Self = Self::sgpr(126, MASK_WIDTH);
    /// Only ever an implicit operand.
    pub(crate) const SCC: Self = Self::sgpr(253, 1);
}

/// What the first of `width` registers is a multiple of.
#[inline]
pub(crate) const fn alignment(file: File, width: u8) -> u32 {
    match (file, width) {
        (_, 1) => 1,
        (File::Scalar, 3..) => 4,
        _ => 2,
    }
}

/// All waves of a block are resident together, on four SIMDs that have 512 registers each. A size
/// bound is also asked for blocks that are too large to run.
pub(crate) fn budget(block_size: [u32; 3]) -> Budget {
    let waves_on_a_simd = block_size.into_iter().fold(1, u32::saturating_mul).div_ceil(4 * LANES);
    Budget { sgprs: SGPRS, vgprs: (512 / waves_on_a_simd.clamp(1, 64) / 8 * 8).min(VGPRS) }
}

/// The address of the arguments and the block's coordinates are packed from `s0`, in that order.
impl Inputs {
    /// Where a wave that asked for `self` finds `input`, which is `ARGUMENTS` or a `BLOCK_`.
    pub(crate) fn register(self, input: Self) -> Operand {
        let before = self & Self::from_bits_retain(input.bits() - 1);
        Operand::sgpr(before.sgprs(), input.sgprs() as u8)
    }

    /// How many scalar registers they fill.
    pub(crate) fn sgprs(self) -> u32 {
        let blocks = self & (Self::BLOCK_X | Self::BLOCK_Y | Self::BLOCK_Z);
        2 * u32::from(self.contains(Self::ARGUMENTS)) + blocks.bits().count_ones()
    }
}
