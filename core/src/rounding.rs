//! Conversions to the float types that round exactly once.
//!
//! Each intermediate step rounds to odd, which keeps "there was more" in the last bit, so the final
//! round to nearest sees what a direct conversion would.

use crate::ir::Elem;
use half::{bf16, f16};

/// The bits of the `elem` nearest to `value`. Every NaN becomes the positive quiet one, since hosts
/// disagree on the NaN that arithmetic gives and the output must not depend on the host.
pub(crate) fn float_from_f64(value: f64, elem: Elem) -> u64 {
    match elem {
        Elem::F8E4M3 | Elem::F8E5M2 => Fp8::of(elem).nearest(value),
        Elem::F16 if value.is_nan() => 0x7e00,
        Elem::BF16 if value.is_nan() => 0x7fc0,
        Elem::F32 if value.is_nan() => 0x7fc0_0000,
        _ if value.is_nan() => 0x7ff8 << 48,
        Elem::F16 => f16::from_f32_const(narrow_to_odd(value)).to_bits().into(),
        Elem::BF16 => bf16::from_f32_const(narrow_to_odd(value)).to_bits().into(),
        Elem::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// The bits of the `elem` nearest to `value`.
pub(crate) fn float_from_integer(value: i128, elem: Elem) -> u64 {
    if elem == Elem::F64 {
        return (value as f64).to_bits();
    }
    let magnitude = value.unsigned_abs();
    let excess = (u128::BITS - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let inexact = magnitude & ((1 << excess) - 1) != 0;
    let odd = (((magnitude >> excess) | u128::from(inexact)) << excess) as f64;
    float_from_f64(if value < 0 { -odd } else { odd }, elem)
}

/// The exact value of a float's bits.
pub(crate) fn float_to_f64(bits: u64, elem: Elem) -> f64 {
    match elem {
        Elem::F16 => f16::from_bits(bits as u16).to_f32_const().into(),
        Elem::BF16 => f32::from_bits((bits as u32) << 16).into(),
        Elem::F32 => f32::from_bits(bits as u32).into(),
        Elem::F8E4M3 | Elem::F8E5M2 => Fp8::of(elem).value(bits),
        _ => f64::from_bits(bits),
    }
}

fn narrow_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value {
        return nearest;
    }
    let overshot = f64::from(nearest).abs() > value.abs();
    f32::from_bits((nearest.to_bits() - u32::from(overshot)) | 1)
}

/// The format of an 8-bit float.
#[derive(Clone, Copy)]
pub(crate) struct Fp8 {
    pub(crate) fraction_bits: u32,
    /// That of the least normal number.
    pub(crate) least_exponent: i32,
    /// The bits of the greatest finite number. Above them come any infinity, and then NaNs.
    pub(crate) greatest: u64,
    pub(crate) has_infinity: bool,
}

impl Fp8 {
    pub(crate) const SIGN: u64 = 0x80;

    pub(crate) const fn of(elem: Elem) -> Self {
        match elem {
            Elem::F8E4M3 => {
                Self { fraction_bits: 3, least_exponent: -6, greatest: 0x7e, has_infinity: false }
            }
            _ => Self { fraction_bits: 2, least_exponent: -14, greatest: 0x7b, has_infinity: true },
        }
    }

    /// Whether `elem` is an 8-bit float, and `value` a finite number that rounds to one past its range.
    #[inline]
    pub(crate) fn saturates(elem: Elem, value: f64) -> bool {
        elem.is_fp8()
            && value.is_finite()
            && Self::of(elem).unbounded(value) > Self::of(elem).greatest
    }

    pub(crate) const fn nan(self) -> u64 {
        self.greatest + if self.has_infinity { 3 } else { 1 }
    }

    pub(crate) fn value(self, bits: u64) -> f64 {
        let size = match bits & !Self::SIGN {
            size if size <= self.greatest => {
                let binade = (size >> self.fraction_bits).saturating_sub(1);
                let last_place = self.least_exponent + binade as i32 - self.fraction_bits as i32;
                libm::scalbn((size - (binade << self.fraction_bits)) as f64, last_place)
            }
            size if self.has_infinity && size == self.greatest + 1 => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits & Self::SIGN == 0 { size } else { -size }
    }

    #[cold]
    fn nearest(self, value: f64) -> u64 {
        let sign = if value.is_sign_negative() { Self::SIGN } else { 0 };
        match value {
            _ if value.is_nan() => self.nan(),
            _ if value.is_infinite() => sign | (self.greatest + u64::from(self.has_infinity)),
            _ => sign | self.unbounded(value).min(self.greatest),
        }
    }

    /// The bits nearest to the size of a finite `value`, if the exponent field had no end.
    fn unbounded(self, value: f64) -> u64 {
        let exponent = libm::ilogb(value).max(self.least_exponent);
        let steps = libm::rint(libm::scalbn(value.abs(), self.fraction_bits as i32 - exponent));
        (((exponent - self.least_exponent) as u64) << self.fraction_bits) + steps as u64
    }
}
