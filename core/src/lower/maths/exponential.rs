//! `exp`, and the power of two that it shares with `pow`.

use super::term::{EXPONENT_SHIFT, Operand, ROUNDER, Term};
use crate::ssa::Opcode;
use core::f32::consts::LOG2_E;

/// What rounding to f32 takes from log₂ e. It is positive, so an infinite argument stays infinite.
const LOG2_E_LOW: f32 = (core::f64::consts::LOG2_E - LOG2_E as f64) as f32;

/// Leaves a rounded number in the sum's low bits as a biased exponent.
const BIASED_ROUNDER: f32 = ROUNDER + 127.0;

impl Term<'_, '_> {
    /// Within 3 ulp, of which 2.5 are the approximation's.
    pub(super) fn exp(self) -> Self {
        let (scale, rest) = self.split_exponent(LOG2_E);
        self.fma(LOG2_E_LOW, rest).exp2_approx() * scale
    }

    /// Within 3 + 1.2 × |x| ulp, where the result is normal.
    pub(super) fn fast_exp(self) -> Self {
        (self * LOG2_E).exp2_approx()
    }

    /// `2ⁿ` and `self × factor − n`, for the nearest whole `n` that makes `2ⁿ` normal.
    ///
    /// Whatever lies beyond that range stays in the second result, as does a NaN, so
    /// `2^rest × 2ⁿ` overflows, and underflows gradually, where it should.
    pub(super) fn split_exponent(self, factor: impl Operand) -> (Self, Self) {
        let rounded = self.fma(factor, BIASED_ROUNDER);
        let rounded = rounded.max(BIASED_ROUNDER - 126.0).min(BIASED_ROUNDER + 127.0);
        let scale = rounded.bits().binary(Opcode::Shl, EXPONENT_SHIFT).float();
        (scale, self.fma(factor, BIASED_ROUNDER - rounded))
    }
}
