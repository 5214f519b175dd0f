//! `asin`, `acos`, `atan` and `atan2`. Each is a count of right angles plus a small angle.

use super::term::{Fit, Term, power_of_two};
use super::trigonometric::DOUBLE_PI_PARTS;
use crate::ssa::Opcode;

/// `asin s ≈ s + s³ × P(s²)` on [0, ½], with relative errors of 2⁻²⁷·⁶ and 2⁻⁵⁵·⁸.
const ARCSINE: Fit = Fit {
    single: &[0.16666752, 0.074953094, 0.045469146, 0.024184814, 0.042158227],
    double: &[
        0.16666666666665408,
        0.07500000000337159,
        0.0446428568281846,
        0.03038195914381272,
        0.022371757867136213,
        0.01735970777544559,
        0.013885203598410138,
        0.012169433075141714,
        0.006526970304186111,
        0.01953113355094001,
        -0.01622892545696765,
        0.03191558295681321,
    ],
};

/// `atan t ≈ t + t³ × P(t²)` on [0, 1], with relative errors of 2⁻²⁵·⁸ and 2⁻⁵⁷·⁵.
const ARCTANGENT: Fit = Fit {
    single: &[
        -0.33333153,
        0.19993767,
        -0.14211,
        0.10665756,
        -0.07551615,
        0.043204,
        -0.016362622,
        0.0029192513,
    ],
    double: &[
        -0.3333333333333307,
        0.19999999999951756,
        -0.14285714282588605,
        0.11111111007357764,
        -0.09090907008064891,
        0.0769227989176819,
        -0.06666404444302322,
        0.058805299188929024,
        -0.052535272172239064,
        0.04722349669186134,
        -0.04219246606092879,
        0.0366432146080197,
        -0.029905824121892532,
        0.021987160841749887,
        -0.013902645426016269,
        0.007197925047044659,
        -0.0028856255597991716,
        0.0008315637745606203,
        -0.00015221175803914222,
        1.3230036309825594e-5,
    ],
};

impl Term<'_, '_> {
    /// Within 2.5 ulp.
    pub(super) fn asin(self) -> Self {
        let (is_steep, angle) = self.small_arcsine();
        let from_the_top = (angle * -2.0).plus_right_angles(self.constant(1.0));
        is_steep.select(from_the_top, angle).with_sign_of(self)
    }

    /// Within 2 ulp.
    pub(super) fn acos(self) -> Self {
        let (is_steep, angle) = self.small_arcsine();
        let right_angles = is_steep.select(self.below(0.0).select(2.0, 0.0), 1.0);
        (angle.with_sign_of(self) * is_steep.select(2.0, -1.0)).plus_right_angles(right_angles)
    }

    /// Within 2.5 ulp.
    pub(super) fn atan(self) -> Self {
        let (a, one) = (self.abs(), self.constant(1.0));
        let inverse = match self.is_double {
            true => one.quotient(a.min(power_of_two(128))),
            false => a.recip_approx(),
        };
        let is_steep = a.above(1.0);
        let angle = is_steep.select(inverse, a).small_arctangent();
        is_steep.select((-angle).plus_right_angles(one), angle).with_sign_of(self)
    }

    /// The angle of the point `(x, self)`, within 2.5 ulp.
    pub(super) fn atan2(self, x: Self) -> Self {
        let (height, width) = (self.abs(), x.abs());
        let is_steep = height.above(width);
        let (less, more) = (is_steep.select(width, height), is_steep.select(height, width));
        // Two zeros lie on the axis, and two infinities on the diagonal.
        let if_equal = more.equals(0.0).select(0.0, 1.0);
        let angle = less.equals(more).select(if_equal, less.binary(Opcode::FDiv, more));
        let angle = angle.small_arctangent().with_sign_of(x);
        let level = 1.0 - self.constant(1.0).with_sign_of(x);
        let right_angles = is_steep.select(1.0, level);
        is_steep.select(-angle, angle).plus_right_angles(right_angles).with_sign_of(self)
    }

    /// Whether the size of `self` is above ½. If so, half of its arccosine, and if not, its arcsine.
    fn small_arcsine(self) -> (Self, Self) {
        let a = self.abs();
        let (is_steep, half_gap) = (a.above(0.5), a.fma(-0.5, 0.5));
        let sine = is_steep.select(half_gap.root(), a);
        (is_steep, sine.odd_series(is_steep.select(half_gap, self * self), &ARCSINE))
    }

    fn small_arctangent(self) -> Self {
        self.odd_series(self * self, &ARCTANGENT)
    }

    fn plus_right_angles(self, count: Self) -> Self {
        let [high, low] = self.parts([DOUBLE_PI_PARTS[0] / 2.0, DOUBLE_PI_PARTS[1] / 2.0]);
        count.fma(high, count.fma(low, self))
    }
}
