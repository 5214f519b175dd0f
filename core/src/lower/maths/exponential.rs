//! `exp`, `exp2` and `expm1`, as `2ⁿ` times a number near 1.
//!
//! In f32 the chip's approximation gives that number, unless a later step needs its last bits.

use super::term::{EXPONENT_SHIFT, Fit, Operand, ROUNDER, Term, power_of_two};
use crate::ssa::Opcode;
use core::f32::consts::LOG2_E;
use core::f64::consts::LN_2;

/// ln 2, and what rounding has taken from it.
pub(super) const LN_2_PARTS: [f64; 2] = [LN_2, 2.3190468138462996e-17];

/// `eʳ − 1 ≈ r + r² × P(r)` for |r| ≤ ½ ln 2, with relative errors of 2⁻²⁵·⁵ and 2⁻⁵⁹·³.
const EXPM1: Fit = Fit {
    single: &[0.49999997, 0.16666548, 0.04166736, 0.008366791, 0.0013875852],
    double: &[
        0.5,
        0.16666666666666677,
        0.04166666666666669,
        0.008333333333321832,
        0.0013888888888884678,
        0.00019841269884608145,
        2.4801587280940108e-5,
        2.7557246539232847e-6,
        2.7557348937507734e-7,
        2.5108048629030037e-8,
        2.0881904222616042e-9,
    ],
};

/// `2ʳ ≈ 1 + r × P(r)` for |r| ≤ ½, with a relative error of 2⁻⁵⁵·⁴.
const EXP2: [f64; 11] = [
    LN_2,
    0.2402265069591011,
    0.055504108664821826,
    0.009618129107600482,
    0.001333355814650638,
    0.00015403530450516656,
    1.5252733682965551e-5,
    1.3215437976244277e-6,
    1.0178132393386564e-7,
    7.073393284731949e-9,
    4.4441517662925626e-10,
];

/// What rounding to f32 takes from log₂ e. It is positive, so an infinite argument stays infinite.
const LOG2_E_LOW: f32 = (core::f64::consts::LOG2_E - LOG2_E as f64) as f32;

/// Leaves a rounded number in the sum's low bits as a biased exponent.
const BIASED_ROUNDER: f32 = ROUNDER + 127.0;

impl Term<'_, '_> {
    /// Within 3 ulp in f32, of which 2.5 are the approximation's, and 1.5 in f64.
    pub(super) fn exp(self) -> Self {
        if self.is_double {
            let (rounded, excess) = self.reduce_exponent();
            return (excess + 1.0).scale_by_any_power(rounded);
        }
        let (scale, rest) = self.split_exponent(LOG2_E);
        self.fma(LOG2_E_LOW, rest).exp2_approx() * scale
    }

    /// As accurate as [`exp`](Self::exp). It is exact on whole numbers.
    pub(super) fn exp2(self) -> Self {
        if self.is_double {
            let (rounded, power) = self.split_power_of_two();
            return power.scale_by_any_power(rounded);
        }
        let is_tiny = self.below(-126.0);
        let power = is_tiny.select(self + 64.0, self).exp2_approx();
        is_tiny.select(power * power_of_two(-64), power)
    }

    /// Within 2 ulp.
    pub(super) fn expm1(self) -> Self {
        // Past these limits the result is −1 or infinite, and within them 2ⁿ⁻¹ is normal.
        let bounded = self.below(-40.0).select(-40.0, self.at_most(self.either(89.0, 710.0)));
        let (rounded, excess) = bounded.reduce_exponent();
        let half = self.constant(0.5).scale_up(rounded);
        let result = half.fma(excess, half - 0.5) * 2.0;
        self.abs().below(power_of_two(-60)).select(self, result)
    }

    /// `eˣ ÷ 4` within 1.2 ulp, for an `x` that is not negative. Where twice that overflows, it stays finite.
    pub(super) fn quarter_exp(self) -> Self {
        let (rounded, excess) = self.at_most(self.either(89.5, 710.6)).reduce_exponent();
        let quarter = self.constant(0.25).scale_up(rounded);
        quarter.fma(excess, quarter)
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

    /// `n` plus the rounder, and the `p` of `eˣ = 2ⁿ × (1 + p)`.
    fn reduce_exponent(self) -> (Self, Self) {
        let rounded = self.fma(core::f64::consts::LOG2_E, self.rounder());
        let n = rounded - self.rounder();
        let r = self.parts(LN_2_PARTS).into_iter().fold(self, |rest, part| n.fma(-part, rest));
        (rounded, (r * r.fitted(&EXPM1)).fma(r, r))
    }

    /// In f64: `n` plus the rounder, and the `m` of `2ˣ = 2ⁿ × m`.
    pub(super) fn split_power_of_two(self) -> (Self, Self) {
        let rounded = self + self.rounder();
        (rounded, (self - (rounded - self.rounder())).exp2_near_zero())
    }

    pub(super) fn exp2_near_zero(self) -> Self {
        self.fma(self.polynomial(&EXP2), 1.0)
    }

    /// `self × 2ⁿ` for an f64 near 1, given `n` plus the rounder. Where `n` is huge, infinite or NaN,
    /// it decides the result alone.
    pub(super) fn scale_by_any_power(self, rounded: Self) -> Self {
        let n = rounded - self.rounder();
        let is_extreme = n.abs().below(1021.0).unary(Opcode::Not);
        let [scaled] = is_extreme.rarely([self.scale_up(rounded)], [self, n], |[m, n]| {
            let first = n.fma(0.5, n.rounder());
            let second = n - (first - n.rounder()) + n.rounder();
            let product = m.scale_up(first) * n.constant(1.0).scale_up(second);
            let beyond = n.below(0.0).select(0.0, n * f64::INFINITY);
            [n.abs().below(1100.0).select(product, beyond)]
        });
        scaled
    }
}
