//! Floats of every type, worked on as `f64`.
//!
//! An `f64` has more than twice the digits of the narrower types and two to spare. That is known to
//! make rounding its sum, difference, product, quotient or root again the same as rounding once.

use super::convert::{round, widen};
use scopegen::ir::{Elem, Op};

#[inline]
pub(super) fn evaluate(op: Op, elem: Elem, [a, b, c]: [u64; 3]) -> u64 {
    if op == Op::Copysign {
        let sign = 1 << (elem.bits() - 1);
        return a & !sign | b & sign;
    }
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
        Op::Round => a.round_ties_even(),
        Op::Trunc => a.trunc(),

        Op::IsNan => return a.is_nan().into(),
        Op::IsInf => return a.is_infinite().into(),
        Op::Eq => return (a == b).into(),
        Op::Ne => return (a != b).into(),
        Op::Lt => return (a < b).into(),
        Op::Le => return (a <= b).into(),
        Op::Gt => return (a > b).into(),
        Op::Ge => return (a >= b).into(),

        _ => match transcendental(op) {
            Some(function) if elem == Elem::F64 => function(&[a, b]),
            // The 16-bit types are defined to go through `f32`.
            Some(function) => (function(&[a, b]) as f32).into(),
            None => unreachable!("`{op}` is not defined on floats"),
        },
    };
    round(elem, result)
}

/// The real function that a transcendental operation approximates.
pub fn transcendental(op: Op) -> Option<fn(&[f64]) -> f64> {
    Some(match op {
        Op::Exp => |x| libm::exp(x[0]),
        Op::Log => |x| libm::log(x[0]),
        Op::Log1p => |x| libm::log1p(x[0]),
        Op::Sin => |x| libm::sin(x[0]),
        Op::Cos => |x| libm::cos(x[0]),
        Op::Tanh => |x| libm::tanh(x[0]),
        Op::Erf => |x| libm::erf(x[0]),
        Op::Pow => |x| power(x[0], x[1]),
        Op::Rsqrt => |x| x[0].sqrt().recip(),
        Op::Exp2 => |x| libm::exp2(x[0]),
        Op::Log2 => |x| libm::log2(x[0]),
        Op::Expm1 => |x| libm::expm1(x[0]),
        Op::Tan => |x| libm::tan(x[0]),
        Op::Asin => |x| libm::asin(x[0]),
        Op::Acos => |x| libm::acos(x[0]),
        Op::Atan => |x| libm::atan(x[0]),
        Op::Sinh => |x| libm::sinh(x[0]),
        Op::Cosh => |x| libm::cosh(x[0]),
        Op::Asinh => |x| libm::asinh(x[0]),
        Op::Atanh => |x| libm::atanh(x[0]),
        // libm gives a number for some large negative arguments.
        Op::Acosh => |x| if x[0] < 1.0 { f64::NAN } else { libm::acosh(x[0]) },
        Op::Atan2 => |x| libm::atan2(x[0], x[1]),
        Op::Hypot => |x| libm::hypot(x[0], x[1]),
        _ => return None,
    })
}

/// libm takes a short cut for huge exponents of a base near 1, and is then hundreds of ulp off.
fn power(base: f64, exponent: f64) -> f64 {
    let takes_short_cut = exponent.abs() > f64::from(i32::MAX) && base.is_finite();
    if takes_short_cut { base.powf(exponent) } else { libm::pow(base, exponent) }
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
