//! `pow`, as `2^(y × log₂ |x|)` with C's signs and special cases put on afterwards.
//!
//! The product reaches 150 in f32 and 1,075 in f64, and its absolute error becomes the result's relative
//! one. So the logarithm is carried in two floats, to about 30 bits and 63.

use super::term::{SIGN_BIT, Term};
use crate::ssa::Opcode;

/// The slope of `log₂((1 + s) ÷ (1 − s))` at zero, rounded.
const SLOPE: f32 = 2.0 * core::f32::consts::LOG2_E;

/// `log₂((1 + s) ÷ (1 − s)) ≈ s × SLOPE + s × P(s²)` for |s| ≤ 3 − √8, with a relative error of 2⁻³⁶.
const LOG2_TAIL: [f32; 5] = [3.853147e-8, 0.9617967, 0.5770784, 0.41195878, 0.33587915];

/// The first two coefficients of that function's series, each with what rounding has taken from it.
const LINEAR: [f64; 2] = [2.0 * core::f64::consts::LOG2_E, 4.0710547481862066e-17];
const CUBIC: [f64; 2] = [0.9617966939259756, 5.0577616648125907e-17];

/// The rest of the series is about `s⁵ × P(s²)`, with an error of 2⁻⁶⁶·² of the whole.
const DOUBLE_TAIL: [f64; 7] = [
    0.577078016355618,
    0.41219858309193497,
    0.3205989022753453,
    0.2623077008958736,
    0.22198401152767908,
    0.1912547705417778,
    0.19038965961736745,
];

impl Term<'_, '_> {
    /// Within 5.5 ulp in f32, and about 3 unless the result is near the ends of the range. Within 2.5 in f64.
    pub(super) fn pow(self, y: Self) -> Self {
        self.simple_power(y).unwrap_or_else(|| {
            if self.is_double {
                return self.finish_power(y, self.abs().double_power(y));
            }
            let (high, low) = self.abs().precise_log2();
            let (scale, rough) = y.split_exponent(high);
            let rest = y.fma(low, rough);
            // With an infinite factor the correction can be NaN, and is not needed.
            let rest = rest.differs(rest).select(rough, rest);
            self.finish_power(y, rest.exp2_approx() * scale)
        })
    }

    /// Within a relative 2⁻²¹ × (1 + |y| × max(1, |log₂ |x||)), where the result is normal.
    pub(super) fn fast_pow(self, y: Self) -> Self {
        self.simple_power(y)
            .unwrap_or_else(|| self.finish_power(y, (y * self.abs().log2_approx()).exp2_approx()))
    }

    /// The power, if `y` is a constant for which plain arithmetic is shorter and no less accurate.
    fn simple_power(self, y: Self) -> Option<Self> {
        let square = |x: Self| x * x;
        // Unlike the square root, this power of −∞ is +∞ and of −0 is +0.
        let root = || self.equals(f32::NEG_INFINITY).select(self, self.unary(Opcode::Sqrt)).abs();
        Some(match y.known()? {
            -2.0 => square(self.unary(Opcode::Recip)),
            -1.0 => self.unary(Opcode::Recip),
            -0.5 => root().unary(Opcode::Recip),
            0.0 => self.constant(1.0),
            0.5 => root(),
            1.0 => self,
            2.0 => square(self),
            3.0 => square(self) * self,
            4.0 => square(square(self)),
            _ => return None,
        })
    }

    /// `log₂ self` as a sum of two floats, the second about a hundredth of the first at most.
    fn precise_log2(self) -> (Self, Self) {
        let (n, m) = self.split_logarithm();
        // For +∞, so that `s` is finite and `high` is `n`.
        let m = m.min(2.0);
        // m = (1 + s) ÷ (1 − s) for s = f ÷ (f + 2), whose error comes from the remainder.
        let (f, reciprocal) = (m - 1.0, (m + 1.0).recip_approx());
        let s = f * reciprocal;
        let s_error = (-s).fma(f, s.fma(-2.0, f)) * reciprocal;
        let square = s * s;

        let high = s.fma(SLOPE, n);
        let high_error = s.fma(SLOPE, n - high);
        let low = s_error.fma(square.fma(SLOPE, SLOPE), high_error);
        (high, s.fma(square.polynomial(&LOG2_TAIL), low))
    }

    /// `2^(y × log₂ self)` in f64.
    fn double_power(self, y: Self) -> Self {
        let (n, m) = self.split_logarithm();
        let (f, divisor) = (m - 1.0, m + 1.0);
        let s = f.quotient(divisor);
        let s_error = (-s).fma(f, s.fma(-2.0, f)) * divisor.rough_inverse();
        let square = s * s;
        let cube = s * square;
        let cube_error = s.fma(s.fma(s, -square), s.fma(square, -cube));

        let ([linear, linear_low], [cubic, cubic_low]) = (LINEAR, CUBIC);
        let first = s.fma(linear, n);
        let second = cube.fma(cubic, first);
        let lost = s.fma(linear, n - first) + cube.fma(cubic, first - second);
        let slope = square.polynomial(&[linear; 3]);
        let small = s_error.fma(slope, cube_error.fma(cubic, s.fma(linear_low, lost)));
        let rest = cube.fma(square.fma(square.polynomial(&DOUBLE_TAIL), cubic_low), small);

        // An infinite `n` has made all of these NaN.
        let high = n.abs().below(f32::INFINITY).select(second + rest, n);
        let low = second - high + rest;
        let rounded = y.fma(high, self.rounder());
        let fraction = y.fma(low, y.fma(high, self.constant(self.rounder()) - rounded));
        fraction.exp2_near_zero().scale_by_any_power(rounded)
    }

    /// `selfʸ`, given `2^(y × log₂ |self|)`.
    fn finish_power(self, y: Self, magnitude: Self) -> Self {
        // These are 1 even where the product is 0 × ∞ or has a NaN in it.
        let magnitude = (self.abs().equals(1.0) | y.equals(0.0)).select(1.0, magnitude);
        let is_odd = (y * 0.5).unary(Opcode::RoundEven).fma(-2.0, y).abs().equals(1.0);
        let signed = magnitude.with_sign_of(is_odd.select(self, 0.0));
        let is_fractional = y.unary(Opcode::Trunc).differs(y);
        (self.is_negative_and_finite() & is_fractional).select(f32::NAN, signed)
    }

    /// Strictly between −∞ and −0, whose bits enclose those of all such numbers.
    fn is_negative_and_finite(self) -> Self {
        if self.is_double {
            return self.below(0.0) & self.above(f32::NEG_INFINITY);
        }
        let first = SIGN_BIT + 1;
        let count = f32::NEG_INFINITY.to_bits() - first;
        self.bits().binary(Opcode::Sub, first).binary(Opcode::LtU, count)
    }
}
