//! `sinh` and `cosh` from one exponential, and the inverse functions from `log1p`.

use super::term::{Fit, Term, power_of_two};
use core::f64::consts::LN_2;

/// `sinh x ≈ x + x³ × P(x²)` on [0, 1], with relative errors of 2⁻²⁵·³ and 2⁻⁶¹·⁷.
const SINH: Fit = Fit {
    single: &[0.16666716, 0.008330271, 0.00020373163],
    double: &[
        0.16666666666666669,
        0.008333333333332912,
        0.00019841269841593408,
        2.75573191067589e-6,
        2.5052130998063812e-8,
        1.6056659240199e-10,
        7.776597780663411e-13,
    ],
};

/// Above this a 1 is lost beside `x` in either precision, and up to it `x²` is finite.
const HUGE: f64 = power_of_two(60);

impl Term<'_, '_> {
    /// Within 2 ulp.
    pub(super) fn sinh(self) -> Self {
        let a = self.abs();
        let near_zero = a.odd_series(self * self, &SINH);
        a.below(1.0).select(near_zero, a.mean_of_exponentials(-1.0)).with_sign_of(self)
    }

    /// Within 2 ulp.
    pub(super) fn cosh(self) -> Self {
        self.abs().mean_of_exponentials(1.0)
    }

    /// `log1p(a + a² ÷ (1 + √(1 + a²)))`, within 3 ulp.
    pub(super) fn asinh(self) -> Self {
        let a = self.abs();
        let excess = a.fma(a.quotient(a.fma(a, 1.0).root() + 1.0), a);
        a.log_of_nearly_twice(excess).with_sign_of(self)
    }

    /// `log1p(t + √(t² + 2t))` with `t = x − 1`, within 3 ulp.
    pub(super) fn acosh(self) -> Self {
        let t = self - 1.0;
        self.below(1.0).select(f32::NAN, self.log_of_nearly_twice(t + t.fma(t, t + t).root()))
    }

    /// `½ log1p(2a + 2a² ÷ (1 − a))`, within 3 ulp.
    pub(super) fn atanh(self) -> Self {
        let (a, twice) = (self.abs(), self.abs() * 2.0);
        let beyond = a.equals(1.0).select(f32::INFINITY, f32::NAN);
        let excess = a.below(1.0).select(twice.fma(a.quotient(1.0 - a), twice), beyond);
        (excess.log1p() * 0.5).with_sign_of(self)
    }

    /// `(eˣ + sign × e⁻ˣ) ÷ 2`. An inverse that is flushed to zero would not have counted.
    fn mean_of_exponentials(self, sign: f64) -> Self {
        let quarter = self.quarter_exp();
        quarter.fma(2.0, self.constant(sign / 8.0).quotient(quarter))
    }

    /// `log1p(excess)`, given that this is `log(2 × self)` where `self` is huge.
    fn log_of_nearly_twice(self, excess: Self) -> Self {
        let is_huge = self.above(HUGE);
        is_huge.select(self, excess).log1p() + is_huge.select(LN_2, 0.0)
    }
}
