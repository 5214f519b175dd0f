//! Floats of every type, worked on as `f64`.
//!
//! An `f64` has more than twice the digits of the narrower types and two to spare. That is known to
//! make rounding its sum, difference, product, quotient or root again the same as rounding once.

use super::convert::{round, widen};
use scopegen::ir::{Elem, Op};

#[inline]
pub(super) fn evaluate(op: Op, elem: Elem, [a, b, c]: [u64; 3]) -> u64 {
    let (a, b) = (widen(elem, a), widen(elem, b));
    let result = match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::Div => a / b,
        Op::Rem => libm::fmod(a, b),
        Op::RemFloor => floored_remainder(a, b),
        Op::Fma if elem == Elem::F64 => libm::fma(a, b, widen(elem, c)),
        // The product of two narrower floats is exact.
        Op::Fma => sum_rounded_to_odd(a * b, widen(elem, c)),
        Op::Neg => -a,
        Op::Abs => a.abs(),
        Op::Min => min(a, b),
        Op::Max => max(a, b),
        Op::Clamp => max(b, min(widen(elem, c), a)),
        Op::Recip => 1.0 / a,
        Op::Sqrt => a.sqrt(),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),

        Op::Eq => return (a == b).into(),
        Op::Ne => return (a != b).into(),
        Op::Lt => return (a < b).into(),
        Op::Le => return (a <= b).into(),
        Op::Gt => return (a > b).into(),
        Op::Ge => return (a >= b).into(),

        // The 16-bit types are defined to go through `f32`.
        _ => match transcendental(op) {
            Some(function) => (function(&[a, b]) as f32).into(),
            None => unreachable!("`{op}` is not defined on floats"),
        },
    };
    round(elem, result)
}

/// The real function that a transcendental operation approximates.
pub(crate) fn transcendental(op: Op) -> Option<fn(&[f64]) -> f64> {
    Some(match op {
        Op::Exp => |x| libm::exp(x[0]),
        Op::Log => |x| libm::log(x[0]),
        Op::Log1p => |x| libm::log1p(x[0]),
        Op::Sin => |x| libm::sin(x[0]),
        Op::Cos => |x| libm::cos(x[0]),
        Op::Tanh => |x| libm::tanh(x[0]),
        Op::Erf => |x| libm::erf(x[0]),
        Op::Pow => |x| libm::pow(x[0], x[1]),
        _ => return None,
    })
}

fn floored_remainder(a: f64, b: f64) -> f64 {
    match libm::fmod(a, b) {
        0.0 => 0_f64.copysign(b),
        rest if (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    }
}

fn min(a: f64, b: f64) -> f64 {
    if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
}

fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

/// `a + b`, or its odd neighbour if it is inexact, so that a later rounding sees no false tie.
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    let lost = small - (sum - large);
    if !sum.is_finite() || lost == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if lost > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}
