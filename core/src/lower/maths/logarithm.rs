//! `log`, `log2` and `log1p`, from `n × ln 2 + log(1 + f)` with `1 + f` between √½ and √2.
//!
//! In f32, `n` is the chip's rough logarithm, rounded. That is shorter than taking the exponent field
//! apart, and makes `n` the very infinity or NaN that a special case calls for.

use super::exponential::LN_2_PARTS;
use super::term::{EXPONENT_SHIFT, ROUNDER, Term, power_of_two};
use crate::ssa::{Opcode, Type};
use core::f32::consts::LN_2;
use core::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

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

/// `log((1 + s) ÷ (1 − s)) ≈ 2s + s³ × P(s²)` for |s| ≤ 3 − √8, with a relative error of 2⁻⁵⁹·⁴.
const LOG_RATIO: [f64; 7] = [
    0.6666666666666734,
    0.39999999999416536,
    0.28571428742097277,
    0.2222219859281274,
    0.18183563744269277,
    0.15314055928134734,
    0.14795978341227925,
];

/// The doublings that make any subnormal normal.
const SUBNORMAL_SHIFT: u32 = 23;
const DOUBLE_SUBNORMAL_SHIFT: i32 = 52;

impl Term<'_, '_> {
    /// Within 1.5 ulp.
    pub(super) fn log(self) -> Self {
        let (n, mantissa) = self.split_logarithm();
        (mantissa - 1.0).log1p_near_zero().plus_doublings(n)
    }

    /// Within 2.5 ulp. It is exact on powers of two.
    pub(super) fn log2(self) -> Self {
        let (n, mantissa) = self.split_logarithm();
        (mantissa - 1.0).log1p_near_zero().fma(LOG2_E, n)
    }

    /// Within 2 ulp.
    pub(super) fn log1p(self) -> Self {
        if self.is_double {
            return self.double_log1p();
        }
        let rounded = (self + 1.0).log2_approx() + ROUNDER;
        // f = x × 2⁻ⁿ − (1 − 2⁻ⁿ) has none of the rounding of 1 + x. The 4 keeps 2⁻ⁿ normal.
        let offset = self.constant(4.0).scale_down(rounded).fma(-0.25, 1.0);
        let f = self.scale_down(rounded) - offset;
        // Negating both factors makes a zero product −0, which keeps the sign of a zero `f`.
        (ROUNDER - rounded).fma(-LN_2, f.log1p_near_zero())
    }

    fn double_log1p(self) -> Self {
        let sum = self + 1.0;
        let (n, mantissa) = sum.split_logarithm();
        let exponent = mantissa.bits().binary(Opcode::Sub, sum.bits());
        let scale = exponent.binary(Opcode::Add, 1_f64.to_bits()).float();
        // As in f32, unless the 1 is too small to count, or `n` is a special case.
        let f = n.abs().below(64.0).select(self.fma(scale, scale - 1.0), mantissa - 1.0);
        f.log1p_near_zero().plus_doublings(n).with_sign_of(self)
    }

    /// Within 2⁻²² on (½, 2), and 5 ulp elsewhere.
    pub(super) fn fast_log(self) -> Self {
        self.log2_approx() * LN_2
    }

    /// Within 2⁻²¹ on (−½, 1), and 7 ulp elsewhere.
    pub(super) fn fast_log1p(self) -> Self {
        (self + 1.0).fast_log()
    }

    /// The whole `n` and the `m` between √½ and √2 of `self = 2ⁿ × m`. Where the logarithm is
    /// not finite, it is `n`. In f32, `m` is then zero for zero and +∞ for +∞.
    pub(super) fn split_logarithm(self) -> (Self, Self) {
        if self.is_double {
            return self.split_double();
        }
        let is_tiny = self.below(f32::MIN_POSITIVE);
        let normal = is_tiny.select(self * (1 << SUBNORMAL_SHIFT) as f32, self);
        let rounded = normal.log2_approx() + ROUNDER;
        let n = rounded - is_tiny.select(ROUNDER + SUBNORMAL_SHIFT as f32, ROUNDER);
        (n, normal.scale_down(rounded))
    }

    fn split_double(self) -> (Self, Self) {
        const LEAST: u64 = f64::MIN_POSITIVE.to_bits();
        const EXPONENT_AND_SIGN: u64 = u64::MAX << 52;
        let rank = self.bits().binary(Opcode::Sub, LEAST);
        let is_odd = self.constant(f64::INFINITY.to_bits() - LEAST).binary(Opcode::LeU, rank);
        let [normal, offset] = is_odd.rarely([self, self.constant(0.0)], [self], |[x]| {
            let special = x.equals(0.0).select(f32::NEG_INFINITY, x.below(0.0).select(f32::NAN, x));
            let is_subnormal = x.above(0.0) & x.below(1.0);
            let shift = f64::from(-DOUBLE_SUBNORMAL_SHIFT);
            [x * power_of_two(DOUBLE_SUBNORMAL_SHIFT), is_subnormal.select(shift, special)]
        });
        // Without its low word, so that the sums are in the high one alone.
        let start = FRAC_1_SQRT_2.to_bits() >> 32 << 32;
        let exponent = normal.bits().binary(Opcode::Sub, start) & EXPONENT_AND_SIGN;
        let n = exponent.binary(Opcode::ShrS, 52_u32).convert(Opcode::Narrow, Type::I32);
        let mantissa = normal.bits().binary(Opcode::Sub, exponent).float();
        (n.convert(Opcode::SignedToFloat, Type::F64) + offset, mantissa)
    }

    /// `self + n × ln 2`.
    fn plus_doublings(self, n: Self) -> Self {
        let [high, low] = LN_2_PARTS;
        n.fma(high, if self.is_double { n.fma(low, self) } else { self })
    }

    /// `self × 2⁻ⁿ` by way of the exponent field, given `n + ROUNDER`. An infinite `n` counts as 0.
    fn scale_down(self, rounded: Self) -> Self {
        rounded.bits().wrapping_mul_add(u32::MAX << EXPONENT_SHIFT, self.bits()).float()
    }

    fn log1p_near_zero(self) -> Self {
        if !self.is_double {
            return (self * self.polynomial(&LOG1P)).fma(self, self);
        }
        // 2s is f − s × f, so the error of `s` is only in the smaller term.
        let s = self.quotient(self + 2.0);
        let square = s * s;
        square.fma(square.polynomial(&LOG_RATIO), -self).fma(s, self)
    }
}
