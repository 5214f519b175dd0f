//! Integers and booleans. Each result is worked out exactly and then wrapped to its type.

use scopegen::ir::{Elem, Op};

#[inline]
pub(super) fn evaluate(op: Op, elem: Elem, [a, b, c]: [u64; 3]) -> u64 {
    let number = |bits| exact(elem, bits);
    let count = || b % u64::from(elem.bits());
    let result = match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => (number(a).wrapping_mul(number(b)) >> elem.bits()) as u64,
        Op::Div => number(a).checked_div(number(b)).map_or(a, |quotient| quotient as u64),
        Op::Rem => number(a).checked_rem(number(b)).unwrap_or(0) as u64,
        Op::RemFloor => floored_remainder(number(a), number(b)) as u64,
        Op::Fma => a.wrapping_mul(b).wrapping_add(c),
        Op::Neg => a.wrapping_neg(),
        Op::Abs => number(a).unsigned_abs() as u64,
        Op::Min => number(a).min(number(b)) as u64,
        Op::Max => number(a).max(number(b)) as u64,
        Op::Clamp => number(a).min(number(c)).max(number(b)) as u64,

        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (number(a) < number(b)).into(),
        Op::Le => (number(a) <= number(b)).into(),
        Op::Gt => (number(a) > number(b)).into(),
        Op::Ge => (number(a) >= number(b)).into(),

        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not if elem == Elem::Bool => a ^ 1,
        Op::Not => !a,
        Op::Shl => a << count(),
        Op::Shr => (number(a) >> count()) as u64,
        Op::CountOnes => a.count_ones().into(),
        Op::LeadingZeros => (a.leading_zeros() - unused_bits(elem)).into(),
        Op::TrailingZeros => a.trailing_zeros().min(elem.bits()).into(),
        Op::ReverseBits => a.reverse_bits() >> unused_bits(elem),
        Op::SaturatingAdd => saturate(elem, number(a) + number(b)),
        Op::SaturatingSub => saturate(elem, number(a) - number(b)),
        Op::DotPacked => {
            let byte_type = if elem.is_signed() { Elem::I8 } else { Elem::U8 };
            let byte = |word: u64, shift: u32| exact(byte_type, word >> shift & 0xff);
            c.wrapping_add(
                [0, 8, 16, 24].map(|it| byte(a, it) * byte(b, it)).iter().sum::<i128>() as u64
            )
        }
        _ => unreachable!("`{op}` is not defined on {elem}"),
    };
    wrap(elem, result)
}

fn floored_remainder(a: i128, b: i128) -> i128 {
    match a.checked_rem(b).unwrap_or(0) {
        remainder if remainder != 0 && (remainder < 0) != (b < 0) => remainder + b,
        remainder => remainder,
    }
}

/// The number that `bits` stand for.
#[inline]
pub(super) fn exact(elem: Elem, bits: u64) -> i128 {
    let unused = unused_bits(elem);
    if elem.is_signed() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
}

/// The type's nearest number.
pub(super) fn saturate(elem: Elem, number: i128) -> u64 {
    let end = 1 << (elem.bits() - u32::from(elem.is_signed()));
    wrap(elem, number.clamp(if elem.is_signed() { -end } else { 0 }, end - 1) as u64)
}

/// The low bits that fit the type.
#[inline]
pub(super) fn wrap(elem: Elem, bits: u64) -> u64 {
    bits & u64::MAX >> unused_bits(elem)
}

#[inline]
fn unused_bits(elem: Elem) -> u32 {
    u64::BITS - elem.bits()
}
