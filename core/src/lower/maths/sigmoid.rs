//! `tanh` and `erf`: odd functions that rise to 1.
//!
//! Near zero each is a polynomial. Further out it is 1 less a small tail, whose errors count for little.

use super::term::Term;
use core::f32::consts::LOG2_E;

/// `tanh x ≈ x + x³ × P(x²)` on [0, 1], with a relative error of 2⁻²⁴·¹.
const TANH: [f32; 6] =
    [-0.33332986, 0.1332639, -0.053497728, 0.020357566, -0.0062571364, 0.0010574491];

/// `erf x ≈ x + x × P(x²)` on [0, 1], with a relative error of 2⁻²⁴·⁵.
const ERF: [f32; 6] =
    [0.12837912, -0.3761232, 0.112801135, -0.026709218, 0.004914915, -0.0005619956];

/// `erf x ≈ 1 − 2^P(x)` on [1, 4], with an error of 2⁻²⁵·⁹. Beyond that `P` falls to −∞.
const ERF_TAIL: [f32; 6] =
    [-0.0038546121, -1.6121224, -0.94422865, -0.12787168, 0.021320216, -0.0016597004];

/// `erf x ≈ 1 − 2^(x × P(x))` on [0, 4], with an error of 2⁻²⁰·⁶. Beyond that `P` falls to −∞.
const FAST_ERF: [f32; 5] = [-1.627889, -0.91850924, -0.14866574, 0.029590046, -0.002944141];

/// As [`TANH`], on [0, ⅝], with a relative error of 2⁻⁵⁶·⁴.
const DOUBLE_TANH: [f64; 11] = [
    -0.33333333333332854,
    0.13333333333261937,
    -0.05396825393119738,
    0.021869487574499757,
    -0.008863220981875492,
    0.0035919890071617376,
    -0.001454958024942586,
    0.0005863137512505636,
    -0.0002285585744657837,
    7.713795353581701e-5,
    -1.6069429063408776e-5,
];

/// As [`ERF`], with a relative error of 2⁻⁵⁶.
const DOUBLE_ERF: [f64; 12] = [
    0.12837916709551256,
    -0.37612638903183404,
    0.11283791670941737,
    -0.026866170643015056,
    0.005223977607115634,
    -0.0008548326037884048,
    0.00012055298087065044,
    -1.4924815603618391e-5,
    1.644854540380886e-6,
    -1.621784919358242e-7,
    1.3762837996141434e-8,
    -7.878466748081737e-10,
];

/// `erf x ≈ 1 − 2^P(x − 1)` on [1, 6], with an error of 2⁻⁵⁶·⁷. At 6 that rounds to 1.
const DOUBLE_ERF_TAIL: [f64; 18] = [
    -2.6684166967815997,
    -3.8072253458535865,
    -1.2163466576872144,
    -0.05995999001461208,
    0.014475749823685541,
    -0.002853508238960196,
    0.0003423750417737845,
    3.7938258831803905e-5,
    -3.92413179683326e-5,
    1.3955100301774107e-5,
    -3.078114484149423e-6,
    2.9725109431181606e-7,
    8.276338077827948e-8,
    -4.783448190862472e-8,
    1.2207063388970038e-8,
    -1.890287514891382e-9,
    1.7106011836418475e-10,
    -6.9813060036492745e-12,
];

impl Term<'_, '_> {
    /// Within 2.5 ulp.
    pub(super) fn tanh(self) -> Self {
        let (a, square) = (self.abs(), self * self);
        if self.is_double {
            let near_zero = (square * square.polynomial(&DOUBLE_TANH)).fma(a, a);
            let tail = self.constant(0.5).quotient((a + a).quarter_exp() + 0.25);
            return a.below(0.625).select(near_zero, 1.0 - tail).with_sign_of(self);
        }
        let near_zero = (square * square.polynomial(&TANH)).fma(a, a);
        a.below(1.0).select(near_zero, a.fast_tanh()).with_sign_of(self)
    }

    /// Within 2 ulp.
    pub(super) fn erf(self) -> Self {
        let a = self.abs();
        if self.is_double {
            let near_zero = (self * self).polynomial(&DOUBLE_ERF).fma(a, a);
            let exponent = (a.min(6.0) - 1.0).polynomial(&DOUBLE_ERF_TAIL);
            let (rounded, power) = exponent.split_power_of_two();
            // `min` has dropped a NaN, so that must take the other side.
            return a
                .above(1.0)
                .select(1.0 - power.scale_up(rounded), near_zero)
                .with_sign_of(self);
        }
        let near_zero = (self * self).polynomial(&ERF).fma(a, a);
        let near_one = 1.0 - a.polynomial(&ERF_TAIL).exp2_approx();
        a.below(1.0).select(near_zero, near_one).with_sign_of(self)
    }

    /// `1 − 2 ÷ (e²ˣ + 1)`, within 2⁻²¹ everywhere.
    pub(super) fn fast_tanh(self) -> Self {
        ((self * (2.0 * LOG2_E)).exp2_approx() + 1.0).recip_approx().fma(-2.0, 1.0)
    }

    /// Within 2⁻²⁰ everywhere.
    pub(super) fn fast_erf(self) -> Self {
        let a = self.abs();
        (1.0 - (a * a.polynomial(&FAST_ERF)).exp2_approx()).with_sign_of(self)
    }
}
