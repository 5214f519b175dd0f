//! Binary floating point of any width, rounded once in any direction. Values are given as their bits.

use crate::value::ones;

/// An IEEE 754 format of at most 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// All its bits.
    pub width: u32,
    /// Those of the fraction.
    fraction: u32,
}

/// Where an inexact result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearest, ties to even.
    Nearest,
    /// Toward negative infinity.
    Down,
    /// Toward positive infinity.
    Up,
    /// Toward zero.
    Zero,
}

impl Rounding {
    /// Rounds to a whole number.
    pub fn whole(self, value: f64) -> f64 {
        match self {
            Self::Nearest => value.round_ties_even(),
            Self::Down => value.floor(),
            Self::Up => value.ceil(),
            Self::Zero => value.trunc(),
        }
    }

    fn goes_outward(self, is_negative: bool) -> bool {
        self == if is_negative { Self::Down } else { Self::Up }
    }
}

/// A finite number: `significand` times two to the `exponent`.
#[derive(Clone, Copy)]
struct Exact {
    is_negative: bool,
    significand: u128,
    exponent: i32,
}

impl Exact {
    fn of(value: f64) -> Self {
        let (bits, fraction) = (value.abs().to_bits(), Format::F64.fraction);
        let biased = (bits >> fraction).max(1);
        Self {
            is_negative: value.is_sign_negative(),
            significand: (bits - ((biased - 1) << fraction)).into(),
            exponent: biased as i32 - 1 + Format::F64.least_exponent(),
        }
    }

    /// The exponent of the bit above its highest.
    fn top(self) -> i32 {
        self.exponent + (u128::BITS - self.significand.leading_zeros()) as i32
    }

    /// The significand that goes with another exponent. Its lowest bit stands for all that are lost.
    fn aligned(self, exponent: i32) -> u128 {
        match u32::try_from(self.exponent - exponent) {
            Ok(up) => self.significand.unbounded_shl(up),
            Err(_) => {
                let down = self.exponent.abs_diff(exponent);
                let kept = self.significand.unbounded_shr(down);
                kept | u128::from(kept.unbounded_shl(down) != self.significand)
            }
        }
    }

    /// Exact enough to round, for significands of at most 106 bits.
    fn plus(self, other: Self, rounding: Rounding) -> Self {
        let tops = [self, other].into_iter().filter(|it| it.significand != 0).map(Self::top);
        let exponent = tops.max().unwrap_or(0) - 125;
        let [a, b] = [self, other]
            .map(|it| it.aligned(exponent) as i128 * if it.is_negative { -1 } else { 1 });
        let is_negative = match a + b {
            0 if self.is_negative == other.is_negative => self.is_negative,
            0 => rounding == Rounding::Down,
            sum => sum < 0,
        };
        Self { is_negative, significand: (a + b).unsigned_abs(), exponent }
    }
}

impl Format {
    /// IEEE half precision.
    pub const F16: Self = Self { width: 16, fraction: 10 };
    /// The high half of an `f32`.
    pub const BF16: Self = Self { width: 16, fraction: 7 };
    /// Single precision.
    pub const F32: Self = Self { width: 32, fraction: 23 };
    /// Double precision.
    pub const F64: Self = Self { width: 64, fraction: 52 };

    /// The sign bit.
    pub const fn sign(self) -> u64 {
        1 << (self.width - 1)
    }

    const fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction)
    }

    /// That of the least subnormal.
    const fn least_exponent(self) -> i32 {
        2 - (1 << (self.width - self.fraction - 2)) - self.fraction as i32
    }

    /// The exact value of the lowest bits.
    #[inline]
    pub fn value(self, bits: u64) -> f64 {
        match self {
            Self::F64 => f64::from_bits(bits),
            Self::F16 if bits & self.infinity() == self.infinity() => {
                Self::F32.value((bits & self.sign()) << 16 | 0xff << 23 | (bits & 0x3ff) << 13)
            }
            // The same fields in an `f64`, whose bias is 1,008 more.
            Self::F16 => {
                let fields = (bits & self.sign()) << 48 | (bits & 0x7fff) << 42;
                f64::from_bits(fields) * f64::from_bits((1023 + 1008) << 52)
            }
            _ => f32::from_bits((bits << (32 - self.width)) as u32).into(),
        }
    }

    /// Zero in place of a subnormal.
    #[inline]
    pub fn flushed(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    /// Rounds `value` to this format. Every NaN becomes the one with all bits but the sign set.
    pub fn round(self, value: f64, rounding: Rounding) -> u64 {
        match value {
            _ if value.is_nan() => self.sign() - 1,
            f64::INFINITY => self.infinity(),
            f64::NEG_INFINITY => self.sign() | self.infinity(),
            _ => self.round_exact(Exact::of(value), rounding),
        }
    }

    /// Rounds an integer of at most 64 bits and a sign.
    pub fn round_integer(self, value: i128, rounding: Rounding) -> u64 {
        let significand = value.unsigned_abs();
        self.round_exact(Exact { is_negative: value < 0, significand, exponent: 0 }, rounding)
    }

    /// `a * b + c`, rounded once.
    pub fn multiply_add(self, a: f64, b: f64, c: f64, rounding: Rounding) -> u64 {
        if !(a.is_finite() && b.is_finite() && c.is_finite()) {
            return self.round(a.mul_add(b, c), rounding);
        }
        let [a, b, c] = [a, b, c].map(Exact::of);
        let product = Exact {
            is_negative: a.is_negative != b.is_negative,
            significand: a.significand * b.significand,
            exponent: a.exponent + b.exponent,
        };
        self.round_exact(product.plus(c, rounding), rounding)
    }

    /// `a * b`, rounded once.
    pub fn multiply(self, a: f64, b: f64, rounding: Rounding) -> u64 {
        // The zero that leaves the sign of a zero product alone.
        self.multiply_add(a, b, if rounding == Rounding::Down { 0.0 } else { -0.0 }, rounding)
    }

    fn round_exact(self, exact: Exact, rounding: Rounding) -> u64 {
        let sign = if exact.is_negative { self.sign() } else { 0 };
        if exact.significand == 0 {
            return sign;
        }
        let exponent = (exact.top() - 1 - self.fraction as i32).max(self.least_exponent());
        // With two more bits: the half, and whether anything lies below it.
        let quarters = exact.aligned(exponent - 2) as u64;
        let is_outward = rounding.goes_outward(exact.is_negative);
        let goes_up = match rounding {
            Rounding::Nearest => (quarters & 3) + (quarters >> 2 & 1) > 2,
            _ => is_outward && quarters & ones(2) != 0,
        };
        // A carry out of the significand raises the exponent, as it should.
        let above_least = ((exponent - self.least_exponent()) as u128) << self.fraction;
        let magnitude = above_least + u128::from((quarters >> 2) + u64::from(goes_up));
        let most = self.infinity() - u64::from(rounding != Rounding::Nearest && !is_outward);
        sign | magnitude.min(most.into()) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::Rounding::{Down, Nearest, Up, Zero};
    use super::*;

    /// Often with few bits set, so that ties, cancellations and subnormals come up.
    fn operands(format: Format) -> impl Iterator<Item = [f64; 3]> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut next = move || {
            let bits = (0..random.u32(..4)).fold(random.u64(..), |bits, _| bits & random.u64(..));
            let near_one = format.round(1.0, Nearest) ^ bits & ones(format.fraction + 2);
            format.value(if random.bool() { bits } else { near_one | bits & format.sign() })
        };
        std::iter::repeat_with(move || [next(), next(), next()]).take(200_000)
    }

    #[test]
    fn rounding_to_nearest_is_the_host_s() {
        let same = |ours: f64, host: f64| ours.to_bits() == host.to_bits() || host.is_nan();
        for [a, b, c] in operands(Format::F64) {
            let fused = Format::F64.multiply_add(a, b, c, Nearest);
            assert!(same(f64::from_bits(fused), a.mul_add(b, c)), "{a:e} {b:e} {c:e}");
            assert!(same(Format::F32.value(Format::F32.round(a, Nearest)), (a as f32).into()));
            let whole = a.to_bits() as i64;
            assert_eq!(Format::F64.round_integer(whole.into(), Nearest), (whole as f64).to_bits());
        }
        for [a, b, c] in operands(Format::F32) {
            let fused = Format::F32.value(Format::F32.multiply_add(a, b, c, Nearest));
            assert!(same(fused, (a as f32).mul_add(b as f32, c as f32).into()));
        }
    }

    #[test]
    fn directed_roundings_are_the_neighbours_of_the_exact_product() {
        for [a, b, _] in operands(Format::F32).filter(|[a, b, _]| (a * b).is_finite()) {
            let [down, up, zero] =
                [Down, Up, Zero].map(|it| f32::from_bits(Format::F32.multiply(a, b, it) as u32));
            let exact = a * b;
            assert!(f64::from(down) <= exact && exact < down.next_up().into(), "{a:e} {b:e}");
            assert!(f64::from(up) >= exact && exact > up.next_down().into(), "{a:e} {b:e}");
            assert_eq!(zero.to_bits(), if exact < 0.0 { up } else { down }.to_bits());
        }
    }

    #[test]
    fn every_half_survives_a_round_trip() {
        assert_eq!(Format::F16.value(0xfbff), -65504.0);
        assert_eq!(Format::F16.value(1), 2f64.powi(-24));
        for (format, bits) in (0..1 << 16).flat_map(|it| [(Format::F16, it), (Format::BF16, it)]) {
            let is_nan = bits & !format.sign() > format.infinity();
            assert_eq!(format.round(format.value(bits), Up), if is_nan { 0x7fff } else { bits });
        }
    }
}
