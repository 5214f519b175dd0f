//! Evaluates operations on constants. Values are bits, extended by zeros; callers trim the result.

use super::{Opcode, Type};
use crate::ir::Elem;
use crate::rounding::{float_from_f64, float_from_integer, float_to_f64};

fn elem(ty: Type) -> Elem {
    match ty {
        Type::F16 => Elem::F16,
        Type::BF16 => Elem::BF16,
        Type::F32 => Elem::F32,
        _ => Elem::F64,
    }
}

pub(super) fn signed(ty: Type, bits: u64) -> i64 {
    let unused = 64 - ty.bits();
    (bits << unused) as i64 >> unused
}

pub(super) fn float(ty: Type, bits: u64) -> f64 {
    float_to_f64(bits, elem(ty))
}

/// f64 has over twice the digits of the other types, so for + − × ÷ and √ rounding twice is harmless.
pub(super) fn round(ty: Type, value: f64) -> u64 {
    float_from_f64(value, elem(ty))
}

pub(super) fn unary(opcode: Opcode, from: Type, to: Type, a: u64) -> u64 {
    let sign = 1 << (from.bits() - 1);
    let x = float(from, a);
    match opcode {
        Opcode::Not => !a,
        Opcode::ReverseBits => a.reverse_bits() >> (64 - from.bits()),
        Opcode::CountOnes => a.count_ones().into(),
        Opcode::LeadingZeros => (a.leading_zeros() - (64 - from.bits())).into(),
        Opcode::FNeg => a ^ sign,
        Opcode::FAbs => a & !sign,
        Opcode::Recip => round(to, 1.0 / x),
        Opcode::Sqrt => round(to, libm::sqrt(x)),
        Opcode::Floor => round(to, libm::floor(x)),
        Opcode::Ceil => round(to, libm::ceil(x)),
        Opcode::Trunc => round(to, libm::trunc(x)),
        Opcode::RoundEven => round(to, libm::rint(x)),
        Opcode::Exp2Approx => approximate(a, libm::exp2f),
        Opcode::Log2Approx => approximate(a, libm::log2f),
        Opcode::RecipApprox => approximate(a, |x| 1.0 / x),
        Opcode::SqrtApprox => approximate(a, libm::sqrtf),
        Opcode::SinApprox => approximate(a, libm::sinf),
        Opcode::CosApprox => approximate(a, libm::cosf),
        Opcode::WidenS => signed(from, a) as u64,
        Opcode::FloatToFloat => round(to, x),
        Opcode::SignedToFloat => float_from_integer(signed(from, a).into(), elem(to)),
        Opcode::UnsignedToFloat => float_from_integer(a.into(), elem(to)),
        Opcode::FloatToSigned if to == Type::I32 => x as i32 as u64,
        Opcode::FloatToSigned => x as i64 as u64,
        Opcode::FloatToUnsigned => (x as u64).min(to.ones()),
        _ => a,
    }
}

/// One of the answers that the chip's approximation may give.
fn approximate(bits: u64, function: fn(f32) -> f32) -> u64 {
    let flush = |x: f32| if x.is_subnormal() { 0.0_f32.copysign(x) } else { x };
    round(Type::F32, flush(function(flush(f32::from_bits(bits as u32)))).into())
}

pub(crate) fn binary(opcode: Opcode, ty: Type, a: u64, b: u64) -> u64 {
    let (sa, sb) = (signed(ty, a), signed(ty, b));
    match opcode {
        Opcode::Add => a.wrapping_add(b),
        Opcode::Sub => a.wrapping_sub(b),
        Opcode::Mul => a.wrapping_mul(b),
        Opcode::MulHighS => ((i128::from(sa) * i128::from(sb)) >> ty.bits()) as u64,
        Opcode::MulHighU => ((u128::from(a) * u128::from(b)) >> ty.bits()) as u64,
        Opcode::DivS => sa.checked_div(sb).unwrap_or(sa) as u64,
        Opcode::DivU => a.checked_div(b).unwrap_or(a),
        Opcode::RemS => sa.checked_rem(sb).unwrap_or(0) as u64,
        Opcode::RemU => a.checked_rem(b).unwrap_or(0),
        Opcode::MinS => sa.min(sb) as u64,
        Opcode::MinU => a.min(b),
        Opcode::MaxS => sa.max(sb) as u64,
        Opcode::MaxU => a.max(b),
        Opcode::And => a & b,
        Opcode::Or => a | b,
        Opcode::Xor => a ^ b,
        Opcode::Shl => a.wrapping_shl(b as u32),
        Opcode::ShrS => sa.wrapping_shr(b as u32) as u64,
        Opcode::ShrU => a.wrapping_shr(b as u32),
        Opcode::Eq => (a == b).into(),
        Opcode::Ne => (a != b).into(),
        Opcode::LtS => (sa < sb).into(),
        Opcode::LeS => (sa <= sb).into(),
        Opcode::LtU => (a < b).into(),
        Opcode::LeU => (a <= b).into(),
        _ => float_binary(opcode, ty, float(ty, a), float(ty, b)),
    }
}

fn float_binary(opcode: Opcode, ty: Type, x: f64, y: f64) -> u64 {
    let choose = |first: bool| if y.is_nan() || first && !x.is_nan() { x } else { y };
    let value = match opcode {
        Opcode::FEq => return (x == y).into(),
        Opcode::FNe => return (x != y).into(),
        Opcode::FLt => return (x < y).into(),
        Opcode::FLe => return (x <= y).into(),
        Opcode::FAdd => x + y,
        Opcode::FSub => x - y,
        Opcode::FMul => x * y,
        Opcode::FDiv => x / y,
        Opcode::FMin => choose(x.total_cmp(&y).is_lt()),
        _ => choose(x.total_cmp(&y).is_gt()),
    };
    round(ty, value)
}

pub(super) fn multiply_add(opcode: Opcode, ty: Type, a: u64, b: u64, c: u64) -> u64 {
    let (x, y, z) = (float(ty, a), float(ty, b), float(ty, c));
    match (opcode, ty) {
        (Opcode::Fma, Type::F64) => round(ty, libm::fma(x, y, z)),
        (Opcode::Fma, _) => round(ty, sum_to_odd(x * y, z)),
        _ => a.wrapping_mul(b).wrapping_add(c),
    }
}

/// `x + y` rounded to odd, from the exact error of the rounded sum.
fn sum_to_odd(x: f64, y: f64) -> f64 {
    let sum = x + y;
    let y_rounded = sum - x;
    let error = (x - (sum - y_rounded)) + (y - y_rounded);
    if error == 0.0 || !sum.is_finite() {
        return sum;
    }
    let overshot = (error < 0.0) != (sum < 0.0);
    f64::from_bits((sum.to_bits() - u64::from(overshot)) | 1)
}
