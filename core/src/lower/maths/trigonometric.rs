//! `sin`, `cos` and `tan`. The first two find an angle in [−π/2, π/2] whose sine is the answer, so one
//! polynomial serves and nothing is selected by quadrant.

use super::term::{Fit, SIGN_BIT, Term, power_of_two};
use super::turns::{HUGE_DOUBLE_EXPONENT, QUARTER_TURN};
use crate::ssa::Opcode;
use core::f64::consts::{FRAC_1_PI, FRAC_2_PI, PI};

/// `sin r ≈ r + r³ × P(r²)` for |r| ≤ π/2 + 0.012 in f32 and π/2 + 0.001 in f64, with relative errors of
/// 2⁻²⁶·⁷ and 2⁻⁶¹·⁵. In f32 the last bits are chosen so that it gives 1 at π/2 and never more.
const SINE: Fit = Fit {
    single: &[-0.1666666, 0.008333067, -0.00019809371, 2.6045568e-6],
    double: &[
        -0.16666666666666666,
        0.008333333333333207,
        -0.00019841269841212476,
        2.755731921156814e-6,
        -2.5052106904198422e-8,
        1.6058940985263818e-10,
        -7.643018766645689e-13,
        2.7214113906491386e-15,
    ],
};

/// `tan r ≈ r + r³ × P(r²)` up to as far past π/4, with relative errors of 2⁻²⁵·³ and 2⁻⁵⁶·¹.
const TANGENT: Fit = Fit {
    single: &[0.33333114, 0.13339923, 0.053317685, 0.02476564, 0.0025799938, 0.009705722],
    double: &[
        0.33333333333332754,
        0.1333333333341787,
        0.053968253925114375,
        0.02186948964627027,
        0.008863218638859091,
        0.0035922938224548576,
        0.0014547291226195223,
        0.0005951862510836425,
        0.0002220209833169739,
        0.00013726607444007185,
        -2.7432127574732077e-5,
        9.041571308997966e-5,
        -4.539778233975763e-5,
        2.098889305417512e-5,
    ],
};

/// π to 72 bits, and to 159. Each part is rounded down, so that subtracting none of them from −0 leaves −0.
const PI_PARTS: [f32; 3] = [core::f32::consts::PI.next_down(), 1.5099579e-7, 1.0780605e-14];
pub(super) const DOUBLE_PI_PARTS: [f64; 3] = [PI, 1.224646799147353e-16, 2.165713347843828e-32];

impl Term<'_, '_> {
    /// Within 2.5 ulp.
    pub(super) fn sin(self) -> Self {
        let rounded = self.fma(FRAC_1_PI, self.rounder());
        let angle = self.less_half_turns(rounded - self.rounder()).negate_if_odd(rounded);
        let [angle] = self.is_huge().rarely([angle], [self], |[x]| match x.is_double {
            true => [x.abs().reduce_huge_double(0).times_sign_of(x)],
            false => [x.reduce_huge(QUARTER_TURN)],
        });
        angle.sine_near_zero()
    }

    /// Within 2.5 ulp.
    pub(super) fn cos(self) -> Self {
        // cos a = (−1)ⁿ × sin(a − (n − ½) × π)
        let a = self.abs();
        let rounded = a.fma(FRAC_1_PI, 0.5) + self.rounder();
        let angle = a.less_half_turns(rounded - self.rounder() - 0.5).negate_if_odd(rounded);
        let [angle] = self.is_huge().rarely([angle], [a], |[a]| match a.is_double {
            true => [a.reduce_huge_double(QUARTER_TURN)],
            false => [a.reduce_huge(0)],
        });
        angle.sine_near_zero()
    }

    /// Within 3.5 ulp.
    pub(super) fn tan(self) -> Self {
        let a = self.abs();
        let rounded = a.fma(FRAC_2_PI, self.rounder());
        let angle = a.less_half_turns((rounded - self.rounder()) * 0.5);
        let [angle, count] =
            self.is_huge().rarely([angle, rounded], [a], |[a]| a.divide_huge(2, 0));
        let tangent = angle.odd_series(angle * angle, &TANGENT);
        // tan(r + π/2) = −1 ÷ tan r
        let is_odd = self.constant(1.0).negate_if_odd(count).below(0.0);
        is_odd.select(self.constant(-1.0).quotient(tangent), tangent).times_sign_of(self)
    }

    /// Within 2⁻²⁰·⁵ up to ±2π and 2⁻¹⁴·⁷ up to ±100π, with no promise beyond.
    pub(super) fn fast_sin(self) -> Self {
        self.unary(Opcode::SinApprox)
    }

    /// As accurate as [`fast_sin`](Self::fast_sin).
    pub(super) fn fast_cos(self) -> Self {
        self.unary(Opcode::CosApprox)
    }

    /// Short of this, rounding errors in the count of half turns keep the angle in the polynomials' range.
    fn is_huge(self) -> Self {
        let limit = self.constant(power_of_two(self.either(17, HUGE_DOUBLE_EXPONENT)));
        limit.below(self.abs())
    }

    /// Cody and Waite's reduction: `self − count × π`.
    fn less_half_turns(self, count: Self) -> Self {
        let parts = self.either(PI_PARTS.map(f64::from), DOUBLE_PI_PARTS);
        parts.iter().fold(self, |rest, part| count.fma(-part, rest))
    }

    /// The angle in [−π/2, π/2] that has the sine of `self` plus `phase` turns.
    fn reduce_huge_double(self, phase: u64) -> Self {
        let [angle, count] = self.divide_huge(1, phase);
        angle.negate_if_odd(count)
    }

    /// `(−1)ⁿ × self`, given a float with the lowest bit of `n`, such as `n` plus the rounder.
    fn negate_if_odd(self, rounded: Self) -> Self {
        match self.is_double {
            true => (rounded.bits().binary(Opcode::Shl, 63_u32) ^ self.bits()).float(),
            false => rounded.bits().wrapping_mul_add(SIGN_BIT, self.bits()).float(),
        }
    }

    fn times_sign_of(self, model: Self) -> Self {
        (self.bits() ^ model.sign_bit()).float()
    }

    fn sine_near_zero(self) -> Self {
        let square = self * self;
        // Adding +0 makes a zero cube positive. `P(0)` is negative, so −0 then stays −0.
        let sine = square.fitted(&SINE).fma(square.fma(self, 0.0), self);
        // Rounding errors could take an f64 just past 1.
        if self.is_double { sine.abs().at_most(1.0).with_sign_of(sine) } else { sine }
    }
}
