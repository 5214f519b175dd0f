//! `log` and `log1p`, as `n × ln 2 + log(1 + f)` with `1 + f` between √½ and √2.
//!
//! `n` is the chip's rough logarithm, rounded. That is shorter than taking the exponent field apart,
//! and makes `n` the very infinity or NaN that a special case calls for.

use super::term::{EXPONENT_SHIFT, ROUNDER, Term};
use core::f32::consts::LN_2;

/// `log(1 + f) ≈ f + f² × P(f)` on [√½ − 1, √2 − 1], with a relative error of 2⁻²⁴·⁹. The degree is
/// odd, so +∞ gives +∞.
const LOG1P: [f32; 8] = [
    -0.4999999,
    0.33333948,
    -0.25001782,
    0.19962133,
    -0.16570064,
    0.14917175,
    -0.1431007,
    0.08739609,
];

/// The doublings that make any subnormal normal.
const SUBNORMAL_SHIFT: u32 = 23;

impl Term<'_, '_> {
    /// Within 1.5 ulp.
    pub(super) fn log(self) -> Self {
        let (n, mantissa) = self.split_logarithm();
        n.fma(LN_2, (mantissa - 1.0).log1p_near_zero())
    }

    /// Within 2 ulp.
    pub(super) fn log1p(self) -> Self {
        let rounded = (self + 1.0).log2_approx() + ROUNDER;
        // f = x × 2⁻ⁿ − (1 − 2⁻ⁿ) has none of the rounding of 1 + x. The 4 keeps 2⁻ⁿ normal.
        let offset = self.constant(4.0).scale_down(rounded).fma(-0.25, 1.0);
        let f = self.scale_down(rounded) - offset;
        // Negating both factors makes a zero product −0, which keeps the sign of a zero `f`.
        (ROUNDER - rounded).fma(-LN_2, f.log1p_near_zero())
    }

    /// Within 2⁻²² on (½, 2), and 5 ulp elsewhere.
    pub(super) fn fast_log(self) -> Self {
        self.log2_approx() * LN_2
    }

    /// Within 2⁻²¹ on (−½, 1), and 7 ulp elsewhere.
    pub(super) fn fast_log1p(self) -> Self {
        (self + 1.0).fast_log()
    }

    /// The whole `n` and the `m` between √½ and √2 of `self = 2ⁿ × m`. For zero they are −∞ and
    /// zero, for +∞ both are +∞, and `n` is NaN where the logarithm is.
    pub(super) fn split_logarithm(self) -> (Self, Self) {
        let is_tiny = self.below(f32::MIN_POSITIVE);
        let normal = is_tiny.select(self * (1 << SUBNORMAL_SHIFT) as f32, self);
        let rounded = normal.log2_approx() + ROUNDER;
        let n = rounded - is_tiny.select(ROUNDER + SUBNORMAL_SHIFT as f32, ROUNDER);
        (n, normal.scale_down(rounded))
    }

    /// `self × 2⁻ⁿ` by way of the exponent field, given `n + ROUNDER`. An infinite `n` counts as 0.
    fn scale_down(self, rounded: Self) -> Self {
        rounded.bits().wrapping_mul_add(u32::MAX << EXPONENT_SHIFT, self.bits()).float()
    }

    fn log1p_near_zero(self) -> Self {
        (self * self.polynomial(&LOG1P)).fma(self, self)
    }
}
