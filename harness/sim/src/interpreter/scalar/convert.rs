//! Conversions. Each rounds the exact value once.

use super::integer::{exact, saturate, wrap};
use scopegen::ir::Elem;

/// See [`Op::Cast`](scopegen::ir::Op::Cast).
#[inline]
pub(in crate::interpreter) fn cast(from: Elem, to: Elem, bits: u64) -> u64 {
    if from == to {
        bits
    } else if from.is_float() {
        from_float(to, widen(from, bits))
    } else {
        from_integer(to, exact(from, bits))
    }
}

fn from_float(to: Elem, value: f64) -> u64 {
    match to {
        Elem::Bool => (value != 0.0).into(),
        _ if to.is_float() => round(to, value),
        _ => saturate(to, value as i128),
    }
}

fn from_integer(to: Elem, value: i128) -> u64 {
    match to {
        Elem::Bool => (value != 0).into(),
        Elem::F16 => F16.nearest(value < 0, value.unsigned_abs() as u64, 0),
        Elem::BF16 => BF16.nearest(value < 0, value.unsigned_abs() as u64, 0),
        Elem::F8E4M3 | Elem::F8E5M2 => round(to, value as f64),
        Elem::F32 => (value as f32).to_bits().into(),
        Elem::F64 => (value as f64).to_bits(),
        _ => wrap(to, value as u64),
    }
}

/// The exact value of a float.
#[inline]
pub(in crate::interpreter) fn widen(elem: Elem, bits: u64) -> f64 {
    match elem {
        Elem::F16 => F16.value(bits),
        Elem::BF16 => BF16.value(bits),
        Elem::F8E4M3 => F8E4M3.value(bits),
        Elem::F8E5M2 => F8E5M2.value(bits),
        Elem::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The float nearest to `value`, ties to even. There is one NaN, so the host's choice never shows.
#[inline]
pub(in crate::interpreter) fn round(elem: Elem, value: f64) -> u64 {
    match elem {
        Elem::F16 => F16.round(value),
        Elem::BF16 => BF16.round(value),
        Elem::F8E4M3 => F8E4M3.round(value),
        Elem::F8E5M2 => F8E5M2.round(value),
        Elem::F32 if value.is_nan() => 0x7fc0_0000,
        Elem::F32 => (value as f32).to_bits().into(),
        _ if value.is_nan() => 0x7ff8 << 48,
        _ => value.to_bits(),
    }
}

/// A narrow float format: a sign, an exponent and a fraction.
#[derive(Clone, Copy)]
struct Format {
    bits: i32,
    fraction_bits: i32,
    /// Without one, the highest exponent has numbers too, and a single NaN.
    has_infinity: bool,
}

const F16: Format = Format { bits: 16, fraction_bits: 10, has_infinity: true };
const BF16: Format = Format { fraction_bits: 7, ..F16 };
const F8E4M3: Format = Format { bits: 8, fraction_bits: 3, has_infinity: false };
const F8E5M2: Format = Format { bits: 8, fraction_bits: 2, has_infinity: true };

impl Format {
    const fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    /// The bits that follow those of the greatest finite number.
    const fn end(self) -> u64 {
        self.sign() - if self.has_infinity { 1 << self.fraction_bits } else { 1 }
    }

    /// The smallest subnormal is two to this power.
    const fn least_exponent(self) -> i32 {
        2 - (1 << (self.bits - 2 - self.fraction_bits)) - self.fraction_bits
    }

    fn value(self, bits: u64) -> f64 {
        let magnitude = match bits & !self.sign() {
            bits if bits == self.end() && self.has_infinity => f64::INFINITY,
            bits if bits >= self.end() => f64::NAN,
            bits => {
                let (significand, binade) = unpack(bits, self.fraction_bits);
                libm::scalbn(significand as f64, self.least_exponent() + binade)
            }
        };
        if bits & self.sign() == 0 { magnitude } else { -magnitude }
    }

    fn round(self, value: f64) -> u64 {
        const LEAST_EXPONENT: i32 = f64::MIN_EXP - f64::MANTISSA_DIGITS as i32;
        if value.is_nan() {
            return self.end() | 1 << (self.fraction_bits - 1);
        }
        if value.is_infinite() && self.has_infinity {
            return self.end() | if value < 0.0 { self.sign() } else { 0 };
        }
        let (significand, binade) = unpack(value.abs().to_bits(), f64::MANTISSA_DIGITS as i32 - 1);
        self.nearest(value.is_sign_negative(), significand, LEAST_EXPONENT + binade)
    }

    /// The float nearest to ±`significand` × 2^`exponent`.
    fn nearest(self, is_negative: bool, significand: u64, exponent: i32) -> u64 {
        let sign = if is_negative { self.sign() } else { 0 };
        let Some(leading) = significand.checked_ilog2() else { return sign };
        let last_place =
            (exponent + leading as i32 - self.fraction_bits).max(self.least_exponent());
        let kept = match last_place - exponent {
            dropped @ ..=0 => significand << -dropped,
            dropped => shift_to_nearest_even(significand, dropped),
        };
        // The leading bit, and any carry out of it, add to the exponent.
        let binade = (last_place - self.least_exponent()) as u64;
        let saturates = self.bits == 8;
        sign | ((binade << self.fraction_bits) + kept).min(self.end() - u64::from(saturates))
    }
}

/// The significand of a positive float, and how often its last place is the subnormals' doubled.
fn unpack(bits: u64, fraction_bits: i32) -> (u64, i32) {
    let binade = (bits >> fraction_bits).saturating_sub(1);
    (bits - (binade << fraction_bits), binade as i32)
}

fn shift_to_nearest_even(value: u64, count: i32) -> u64 {
    let (value, count) = (u128::from(value), count.min(127));
    let (kept, half) = (value >> count, 1 << (count - 1));
    let rest = value - (kept << count);
    kept as u64 + u64::from(rest > half || rest == half && kept & 1 == 1)
}
