//! `tanh` and `erf`: odd functions that rise to 1.
//!
//! Below 1 each is a polynomial. From there on it is 1 less a small tail, in which the errors of the
//! chip's approximations count for little.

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

impl Term<'_, '_> {
    /// Within 2.5 ulp.
    pub(super) fn tanh(self) -> Self {
        let (a, square) = (self.abs(), self * self);
        let near_zero = (square * square.polynomial(&TANH)).fma(a, a);
        a.below(1.0).select(near_zero, a.fast_tanh()).with_sign_of(self)
    }

    /// Within 2 ulp.
    pub(super) fn erf(self) -> Self {
        let a = self.abs();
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
