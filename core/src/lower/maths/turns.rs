//! Payne and Hanek's reduction of huge angles: a product with 1/2π in integers, whose whole turns are
//! lost to wrapping.

use super::term::{Term, power_of_two};
use super::trigonometric::DOUBLE_PI_PARTS;
use crate::ssa::{Opcode, Type};

/// The first 256 bits of 1/2π.
const TURNS_PER_RADIAN: [u128; 2] =
    [0x28be60db_9391054a_7f09d5f4_7d4d3770, 0x36d8a566_4f10e410_7f9458ea_f7aef158];

/// In the units of [`Term::turns`].
pub(super) const QUARTER_TURN: u64 = 1 << 62;

/// Together they cover everything from 2⁸ up.
const WINDOWS: [Window; 3] = [Window::new(-15), Window::new(25), Window::new(65)];

/// The 40 binades in which every f32 is a signed 64-bit multiple of one power of two, the unit.
struct Window {
    start: f64,
    units_per_radian: f64,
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

/// The least power of two that [`Term::double_turns`] takes.
pub(super) const HUGE_DOUBLE_EXPONENT: i32 = 40;

/// The fraction of a turn in the last place of that number, from its highest word down.
const DOUBLE_TURNS: [u64; 19] = [
    0x00028be60db93910,
    0x54a7f09d5f47d4d3,
    0x77036d8a5664f10e,
    0x4107f9458eaf7aef,
    0x1586dc91b8e90937,
    0x4b801924bba82746,
    0x4873f877ac72c4a6,
    0x9cfba208d7d4baed,
    0x1213a671c09ad17d,
    0xf904e64758e60d4c,
    0xe7d272117e2ef7e4,
    0xa0ec7fe25fff7816,
    0x603fbcbc462d6829,
    0xb47db4d9fb3c9f2c,
    0x26dd3d18fd9a797f,
    0xa8b5d49eeb1faf97,
    0xc5ecf41ce7de294a,
    0x4ba9afed7ec47e35,
    0x7421580cc11bf1ed,
];

impl Term<'_, '_> {
    /// The angle in [−π/2, π/2] whose sine is the cosine of `self` less `phase` turns.
    pub(super) fn reduce_huge(self, phase: u64) -> Self {
        // cos θ = sin(π/2 − |θ|) for θ in [−π, π].
        let theta = self.turns().binary(Opcode::Sub, phase);
        let distance = theta.binary(Opcode::MaxS, self.constant(0_u64).binary(Opcode::Sub, theta));
        let turns = self.constant(QUARTER_TURN).binary(Opcode::Sub, distance);
        // An infinity gives NaN.
        self.fma(0.0, turns.in_radians())
    }

    /// The angle in 2⁻⁶⁴ turns. No f32 is within 2⁻³² turns of a zero of the sine or cosine,
    /// so 30 bits are always right.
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

    /// Divides `self`, which is not negative, plus `phase` turns by a `2^fineness`-th of a turn. Gives the
    /// angle that is left, and a float whose lowest bit is that of the nearest count.
    pub(super) fn divide_huge(self, fineness: u32, phase: u64) -> [Self; 2] {
        let [high, low] = if self.is_double { self.double_turns() } else { [self.turns(); 2] };
        let high = high.binary(Opcode::Add, phase);
        let count = high.binary(Opcode::Add, 1_u64 << (63 - fineness));
        let count = count.binary(Opcode::ShrU, 64 - fineness);
        let rest = high.binary(Opcode::Shl, fineness).binary(Opcode::ShrS, fineness);
        let [angle, count] = match self.is_double {
            true => [rest.double_in_radians(low), count],
            false => [rest.in_radians(), count.convert(Opcode::Narrow, Type::I32)],
        };
        // An infinity gives NaN.
        [self.fma(0.0, angle), count.float()]
    }

    /// The f32 angle of so many 2⁻⁶⁴ turns. It is found in f64, so that it is rounded to f32 only once.
    fn in_radians(self) -> Self {
        let unit = core::f64::consts::FRAC_PI_2 / QUARTER_TURN as f64;
        let unit = self.emit(|e| e.constant(Type::F64, unit.to_bits()));
        let angle = self.convert(Opcode::SignedToFloat, Type::F64) * unit;
        angle.convert(Opcode::FloatToFloat, Type::F32)
    }

    /// The f64 angle of so many 2⁻⁶⁴ turns, and `low` 2⁻¹²⁸ turns.
    fn double_in_radians(self, low: Self) -> Self {
        /// Those of `self` that an f64 has no room for.
        const SPARE_BITS: u32 = 11;
        // The first part is rounded to nearest, so that the two never cancel.
        let whole =
            self.binary(Opcode::Add, 1_u64 << (SPARE_BITS - 1)).binary(Opcode::ShrS, SPARE_BITS);
        let rest = self.binary(Opcode::Shl, 64 - SPARE_BITS) | low.binary(Opcode::ShrU, SPARE_BITS);
        let [whole, rest] = [whole, rest].map(|it| it.convert(Opcode::SignedToFloat, Type::F64));
        let [unit, unit_low, _] =
            DOUBLE_PI_PARTS.map(|it| it * power_of_two(SPARE_BITS as i32 - 63));
        whole.fma(unit, whole.fma(unit_low, rest * (unit * power_of_two(-64))))
    }

    /// The angle of a huge f64 in 2⁻¹²⁸ turns, high word first. No f64 is within 2⁻⁶⁴ turns of a zero of
    /// the sine or cosine, so over 60 bits are always right.
    fn double_turns(self) -> [Self; 2] {
        const LEADING_ONE: u64 = 1 << 52;
        const KEPT_WORDS: usize = 4;
        let significand = self.bits() & (LEADING_ONE - 1) | LEADING_ONE;
        let exponent = self.bits().binary(Opcode::ShrU, 52_u32).convert(Opcode::Narrow, Type::I32);
        let skipped = exponent.binary(Opcode::Sub, (1023 + HUGE_DOUBLE_EXPONENT) as u32);
        // Selections move the table by whole words, so that it needs no memory.
        let mut words = DOUBLE_TURNS.map(|word| self.constant(word));
        for distance in [8, 4, 2, 1] {
            let moves = (skipped & (64 * distance as u32)).binary(Opcode::Ne, 0_u32);
            for place in 0..KEPT_WORDS + distance - 1 {
                words[place] = moves.select(words[place + distance], words[place]);
            }
        }
        let (left, right) = (skipped & 63_u32, skipped & 63_u32 ^ 63_u32);
        let [first, second, third] = [0, 1, 2].map(|place| {
            let following =
                words[place + 1].binary(Opcode::ShrU, 1_u32).binary(Opcode::ShrU, right);
            words[place].binary(Opcode::Shl, left) | following
        });
        let carried = significand.binary(Opcode::MulHighU, third);
        let low = significand.wrapping_mul_add(second, carried);
        let carry = low.binary(Opcode::LtU, carried).select(1_u64, 0_u64);
        let carried = significand.binary(Opcode::MulHighU, second).binary(Opcode::Add, carry);
        [significand.wrapping_mul_add(first, carried), low]
    }
}
