//! What each component-wise operation gives, by Rust's own arithmetic.

use super::Answer;
use super::number::{Number, float, highest, integer, lowest};
use scopegen::ir::{Constant, Elem, Op};
use std::cmp::Ordering;

pub(crate) use scopegen_sim::interpreter::transcendental;

/// How far a transcendental operation may be from that function. The error in an `f32` is at most
/// the last place of a narrower type.
pub(crate) fn allowed_ulps(op: Op, result: Elem) -> u32 {
    op.approximation_ulps().filter(|_| result.size() >= 4).unwrap_or(1)
}

/// Whether `op` has one answer even on the results of others, whose NaNs may have any sign.
pub(crate) fn composes(op: Op) -> bool {
    op != Op::Copysign && transcendental(op).is_none()
}

/// The allowed results of `op`, which are of type `result`.
pub(crate) fn answer(op: Op, operands: &[Constant], result: Elem) -> Answer {
    let Some(function) = transcendental(op) else { return Answer::Is(exact(op, operands, result)) };
    Answer::Near { exact: function(&padded(operands, float)), ulps: allowed_ulps(op, result) }
}

/// The result of an operation that has only one.
pub(crate) fn exact(op: Op, operands: &[Constant], result: Elem) -> Constant {
    let (first, elem) = (operands[0], operands[0].elem());
    let order = || match elem.is_float() {
        true => float(first).partial_cmp(&float(operands[1])),
        false => Some(integer(first).cmp(&integer(operands[1]))),
    };
    match op {
        Op::Copy | Op::Cast => first.to(result),
        Op::Bitcast => Constant::from_bits(result, first.bits()),
        Op::Select => operands[if first.bits() != 0 { 1 } else { 2 }],
        Op::Clamp => {
            let capped = exact(Op::Min, &[operands[2], first], elem);
            exact(Op::Max, &[operands[1], capped], elem)
        }
        Op::Eq => order().is_some_and(Ordering::is_eq).to(result),
        Op::Ne => order().is_none_or(Ordering::is_ne).to(result),
        Op::Lt => order().is_some_and(Ordering::is_lt).to(result),
        Op::Le => order().is_some_and(Ordering::is_le).to(result),
        Op::Gt => order().is_some_and(Ordering::is_gt).to(result),
        Op::Ge => order().is_some_and(Ordering::is_ge).to(result),
        Op::IsNan => float(first).is_nan().to(result),
        Op::IsInf => float(first).is_infinite().to(result),
        Op::Copysign => {
            let is_negative = operands[1].bits() >> (elem.bits() - 1) == 1;
            float(first).copysign(if is_negative { -1.0 } else { 1.0 }).to(result)
        }
        Op::Not if elem == Elem::Bool => (first.bits() == 0).to(result),
        _ if elem.is_float() => on_floats(op, elem, padded(operands, float)).to(result),
        _ => on_integers(op, elem, padded(operands, integer)).to(result),
    }
}

fn padded<T: Default>(operands: &[Constant], value: fn(Constant) -> T) -> [T; 3] {
    std::array::from_fn(|position| operands.get(position).copied().map(value).unwrap_or_default())
}

/// Exact, or for products right in its low 128 bits. The caller wraps it.
fn on_integers(op: Op, elem: Elem, [a, b, c]: [i128; 3]) -> i128 {
    let (width, image) = (elem.bits(), a.to(elem).bits());
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => a.wrapping_mul(b) >> width,
        Op::Fma => a.wrapping_mul(b).wrapping_add(c),
        Op::Div => a.checked_div(b).unwrap_or(a),
        Op::Rem => a.checked_rem(b).unwrap_or(0),
        Op::RemFloor if b < 0 => -(-a).rem_euclid(-b),
        Op::RemFloor => a.checked_rem_euclid(b).unwrap_or(0),
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Min => a.min(b),
        Op::Max => a.max(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Not => !a,
        Op::Shl => a << b.rem_euclid(width.into()),
        Op::Shr => a >> b.rem_euclid(width.into()),
        Op::CountOnes => image.count_ones().into(),
        Op::LeadingZeros => (image.leading_zeros() + width - 64).into(),
        Op::TrailingZeros => image.trailing_zeros().min(width).into(),
        Op::ReverseBits => (0..width).map(|bit| (a >> bit & 1) << (width - 1 - bit)).sum(),
        Op::SaturatingAdd => (a + b).clamp(lowest(elem), highest(elem)),
        Op::SaturatingSub => (a - b).clamp(lowest(elem), highest(elem)),
        Op::DotPacked => {
            let byte =
                |it: u8| if elem.is_signed() { it.cast_signed().into() } else { i128::from(it) };
            let [a, b] = [a, b].map(|word| (word as u32).to_le_bytes().map(byte));
            a.iter().zip(b).fold(c, |sum, (x, y)| sum + x * y)
        }
        _ => unreachable!("`{op}` is not an operation on integers"),
    }
}

/// A number that rounds to the result. An `f64` has over twice the bits of the narrower types, so
/// for + − × ÷ and √ its own rounding never shows.
fn on_floats(op: Op, elem: Elem, [a, b, c]: [f64; 3]) -> f64 {
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => a % b,
        Op::RemFloor => (a * b.signum()).rem_euclid(b).abs().copysign(b),
        Op::Fma if elem == Elem::F64 => a.mul_add(b, c),
        Op::Fma => sum_rounded_to_odd(a * b, c),
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Min | Op::Max if a.is_nan() => b,
        Op::Min | Op::Max if b.is_nan() => a,
        Op::Min => std::cmp::min_by(a, b, f64::total_cmp),
        Op::Max => std::cmp::max_by(a, b, f64::total_cmp),
        Op::Recip => a.recip(),
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Round => libm::rint(a),
        Op::Trunc => a.trunc(),
        _ => unreachable!("`{op}` has no single answer on floats"),
    }
}

/// An inexact sum gets an odd last bit, so that it never passes for a tie in a narrower type.
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_part = sum - a;
    let lost = (a - (sum - b_part)) + (b - b_part);
    match lost.partial_cmp(&0.0) {
        Some(Ordering::Greater) if sum.to_bits() & 1 == 0 => sum.next_up(),
        Some(Ordering::Less) if sum.to_bits() & 1 == 0 => sum.next_down(),
        _ => sum,
    }
}
