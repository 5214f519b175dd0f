//! `sin` and `cos`. Both find an angle in [−π/2, π/2] whose sine is the answer, so one polynomial
//! serves and nothing is selected by quadrant.

use super::term::{EXPONENT_SHIFT, ROUNDER, SIGN_BIT, Term};
use crate::ssa::{Opcode, Type};
use core::f32::consts::{FRAC_1_PI, PI};

/// `sin r ≈ r + r³ × P(r²)` for |r| ≤ π/2 + 0.012, with a relative error of 2⁻²⁶·⁷. The last bits are
/// chosen so that in f32 it gives 1 at π/2 and never more.
const SINE: [f32; 4] = [-0.1666666, 0.008333067, -0.00019809371, 2.6045568e-6];

/// π to 72 bits. Each part is rounded down, so that subtracting none of them from −0 leaves −0.
const PI_PARTS: [f32; 3] = [PI.next_down(), 1.5099579e-7, 1.0780605e-14];

/// Up to here, rounding errors in the count of half turns keep the angle in the range of [`SINE`].
const HUGE: f32 = power_of_two(17);

/// The first 256 bits of 1/2π.
const TURNS_PER_RADIAN: [u128; 2] =
    [0x28be60db_9391054a_7f09d5f4_7d4d3770, 0x36d8a566_4f10e410_7f9458ea_f7aef158];

/// In the units of [`Term::turns`].
const QUARTER_TURN: u64 = 1 << 62;

/// Together they cover everything from 2⁸ up.
const WINDOWS: [Window; 3] = [Window::new(-15), Window::new(25), Window::new(65)];

/// The 40 binades in which every f32 is a signed 64-bit multiple of one power of two, the unit.
struct Window {
    start: f32,
    units_per_radian: f32,
    /// The fraction of a turn in one unit, as `high × 2⁻⁶⁴ + low × 2⁻¹²⁸` with `low` signed.
    high: u64,
    low: u64,
}

impl Window {
    const fn new(unit_exponent: i32) -> Self {
        let [first, second] = TURNS_PER_RADIAN;
        let fraction = if unit_exponent > 0 {
            first << unit_exponent | second >> (128 - unit_exponent)
        } else {
            first >> -unit_exponent
        };
        let low = fraction as u64;
        Self {
            start: power_of_two(unit_exponent + 23),
            units_per_radian: power_of_two(-unit_exponent),
            high: (fraction >> 64) as u64 + (low >> 63),
            low,
        }
    }
}

const fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << EXPONENT_SHIFT)
}

impl Term<'_, '_> {
    /// Within 2.5 ulp.
    pub(super) fn sin(self) -> Self {
        let rounded = self.fma(FRAC_1_PI, ROUNDER);
        let angle = self.less_half_turns(rounded - ROUNDER).negate_if_odd(rounded);
        angle.replace_if(self.is_huge(), self, |x| x.reduce_huge(QUARTER_TURN)).sine_near_zero()
    }

    /// Within 2.5 ulp.
    pub(super) fn cos(self) -> Self {
        // cos a = (−1)ⁿ × sin(a − (n − ½) × π)
        let a = self.abs();
        let rounded = a.fma(FRAC_1_PI, 0.5) + ROUNDER;
        let angle = a.less_half_turns(rounded - ROUNDER - 0.5).negate_if_odd(rounded);
        angle.replace_if(self.is_huge(), a, |a| a.reduce_huge(0)).sine_near_zero()
    }

    /// Within 2⁻²⁰·⁵ up to ±2π and 2⁻¹⁴·⁷ up to ±100π, with no promise beyond.
    pub(super) fn fast_sin(self) -> Self {
        self.unary(Opcode::SinApprox)
    }

    /// As accurate as [`fast_sin`](Self::fast_sin).
    pub(super) fn fast_cos(self) -> Self {
        self.unary(Opcode::CosApprox)
    }

    fn is_huge(self) -> Self {
        self.constant(HUGE).below(self.abs())
    }

    /// Cody and Waite's reduction: `self − count × π`.
    fn less_half_turns(self, count: Self) -> Self {
        PI_PARTS.iter().fold(self, |rest, part| count.fma(-part, rest))
    }

    /// `(−1)ⁿ × self`, given `n + ROUNDER`.
    fn negate_if_odd(self, rounded: Self) -> Self {
        rounded.bits().wrapping_mul_add(SIGN_BIT, self.bits()).float()
    }

    fn sine_near_zero(self) -> Self {
        let square = self * self;
        // Adding +0 makes a zero cube positive. `P(0)` is negative, so −0 then stays −0.
        square.polynomial(&SINE).fma(square.fma(self, 0.0), self)
    }

    /// The angle in [−π/2, π/2] whose sine is the cosine of `self` less `phase` turns.
    fn reduce_huge(self, phase: u64) -> Self {
        // cos θ = sin(π/2 − |θ|) for θ in [−π, π].
        let theta = self.turns().binary(Opcode::Sub, phase);
        let distance = theta.binary(Opcode::MaxS, self.constant(0_u64).binary(Opcode::Sub, theta));
        let turns = self.constant(QUARTER_TURN).binary(Opcode::Sub, distance);
        // In f64, so that the angle is rounded to f32 only once.
        let unit = core::f64::consts::FRAC_PI_2 / QUARTER_TURN as f64;
        let unit = self.emit(|e| e.constant(Type::F64, unit.to_bits()));
        let angle = turns.convert(Opcode::SignedToFloat, Type::F64) * unit;
        // An infinity gives NaN.
        self.fma(0.0, angle.convert(Opcode::FloatToFloat, Type::F32))
    }

    /// Payne and Hanek's reduction: the angle in 2⁻⁶⁴ turns, with whole turns lost to wrapping. No
    /// f32 is within 2⁻³² turns of a zero of the sine or cosine, so 30 bits are always right.
    fn turns(self) -> Self {
        let [first, middle, last] = &WINDOWS;
        let (in_first, before_last) =
            (self.abs().below(middle.start), self.abs().below(last.start));
        let choose = |field: &dyn Fn(&Window) -> Self| {
            in_first.select(field(first), before_last.select(field(middle), field(last)))
        };
        let units = self * choose(&|window| self.constant(window.units_per_radian));
        let units = units.convert(Opcode::FloatToSigned, Type::I64);
        let carry = units.binary(Opcode::MulHighS, choose(&|window| self.constant(window.low)));
        units.wrapping_mul_add(choose(&|window| self.constant(window.high)), carry)
    }
}
