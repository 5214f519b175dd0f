//! The approximations in `f64`, which promise only their highest bits.

use super::Float;
use crate::approximate::noise;

/// Their stated error is 2²⁹ ulp.
const COARSE_BITS: u32 = 29;

/// With noise in the bits that the hardware does not promise. As in `f32`, there is none if the
/// significand is all ones.
pub(super) fn coarse(seed: u64, a: f64, function: fn(f64) -> f64) -> f64 {
    let nearest = function(a);
    if !nearest.is_normal() || a.to_bits().trailing_ones() >= f64::FRACTION_BITS {
        return nearest;
    }
    f64::from_bits(nearest.to_bits() ^ noise(seed, a.to_bits()) >> (64 - COARSE_BITS))
}
