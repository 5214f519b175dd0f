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
