//! What an operation on values makes of their spans.

use super::span::{Beyond, Span};
use scopegen::ir::{Elem, Op};

/// `None` if the result may be anything. `from` is the first operand's type, and `to` the result's.
pub(super) fn apply(
    op: Op,
    operands: &[Span],
    [from, to]: [Elem; 2],
    beyond: Beyond,
) -> Option<Span> {
    match (op, operands) {
        (Op::Copy | Op::ReadScalar, &[a])
        | (Op::Shuffle | Op::ShuffleXor | Op::ShuffleUp | Op::ShuffleDown, &[a, _])
        | (Op::WarpMin | Op::WarpMax | Op::WarpAll | Op::WarpAny, &[a]) => Some(a),
        (Op::Select, &[condition, a, b]) => Some(match condition.value() {
            Some(0) => b,
            Some(_) => a,
            None => beyond.join(a, b, to),
        }),
        (Op::Insert, &[a, _, b]) => Some(beyond.join(a, b, to)),
        _ if from.is_float() || to.is_float() => gives_zero(op, operands).then_some(Span::ZERO),
        _ => integer(op, operands, [from, to], beyond)
            .or(gives_zero(op, operands).then_some(Span::ZERO)),
    }
}

/// This is what lets a sum ignore the zeros that are read past the end of its input.
fn gives_zero(op: Op, operands: &[Span]) -> bool {
    let is_zero = |span: &Span| *span == Span::ZERO;
    match (op, operands) {
        (Op::Mul, _) => operands.iter().any(is_zero),
        (Op::Fma, [a, b, c]) => (is_zero(a) || is_zero(b)) && is_zero(c),
        (Op::Extract, [a, _]) => is_zero(a),
        (Op::Add | Op::Sub | Op::Neg | Op::Abs | Op::Min | Op::Max | Op::Cast | Op::WarpSum, _) => {
            operands.iter().all(is_zero)
        }
        _ => false,
    }
}

fn integer(op: Op, operands: &[Span], [from, to]: [Elem; 2], beyond: Beyond) -> Option<Span> {
    let flat = |span| beyond.wrapped(span, from);
    let natural = |span| Some(flat(span)).filter(|it| it.low >= 0);
    let less = |a, b| beyond.less(a, b, from);
    let not = |truth: Span| Span::between(1 - truth.high, 1 - truth.low);
    let pairwise = |a, b, pick: fn(i128, i128) -> i128| {
        let (a, b) = (flat(a), flat(b));
        Span::between(pick(a.low, b.low), pick(a.high, b.high))
    };
    let differ = |a, b| pairwise(less(a, b), less(b, a), i128::max);
    let power = |count: Span| Some(1 << count.value()?.rem_euclid(from.bits().into()));
    let product = |a: Span, b: Span| match (a.value(), b.value()) {
        (_, Some(factor)) => Some(a.times(factor)),
        (Some(factor), _) => Some(b.times(factor)),
        _ => natural(a).and(natural(b)).map(|_| pairwise(a, b, i128::saturating_mul)),
    };
    let quotient = |a: Span, divisor: i128| {
        let whole = natural(a).filter(|_| divisor > 0)?;
        let keeps_slope = a.slope % divisor == 0 && beyond.bounds(a, from).is_some();
        let Span { slope, low, high } = if keeps_slope { a } else { whole };
        let [slope, low, high] = [slope, low, high].map(|it| it.div_euclid(divisor));
        Some(Span { slope, low, high })
    };
    Some(match (op, operands) {
        (Op::Add, &[a, b]) => a.plus(b),
        (Op::Sub, &[a, b]) => a.plus(b.times(-1)),
        (Op::Mul, &[a, b]) => product(a, b)?,
        (Op::Fma, &[a, b, c]) => product(a, b)?.plus(c),
        (Op::Shl, &[a, count]) => a.times(power(count)?),
        (Op::Shr, &[a, count]) => quotient(a, power(count)?)?,
        (Op::Div, &[a, b]) => quotient(a, flat(b).value()?)?,
        (Op::Rem | Op::RemFloor, &[a, b]) => {
            Span::between(0, natural(a)?.high.min((natural(b)?.high - 1).max(0)))
        }
        (Op::Min, &[a, b]) => pairwise(a, b, i128::min),
        (Op::Max, &[a, b]) => pairwise(a, b, i128::max),
        (Op::And, &[a, b]) if to == Elem::Bool => pairwise(a, b, i128::min),
        (Op::Or, &[a, b]) if to == Elem::Bool => pairwise(a, b, i128::max),
        (Op::Not, &[a]) if to == Elem::Bool => not(a),
        (Op::And, &[a, b]) => Span::between(0, natural(a)?.high.min(natural(b)?.high)),
        (Op::Lt, &[a, b]) => less(a, b),
        (Op::Gt, &[a, b]) => less(b, a),
        (Op::Le, &[a, b]) => not(less(b, a)),
        (Op::Ge, &[a, b]) => not(less(a, b)),
        (Op::Ne, &[a, b]) => differ(a, b),
        (Op::Eq, &[a, b]) => not(differ(a, b)),
        (Op::Cast, &[a]) if to == Elem::Bool => differ(a, Span::ZERO),
        // A narrow type is meant to wrap, however far away.
        (Op::Cast, &[a]) if to.bits() < u32::BITS => {
            Some(flat(a)).filter(|it| it.hull(Span::any(to)) == Some(Span::any(to)))?
        }
        (Op::Cast, &[a]) => beyond.bounds(a, from).map_or(flat(a), |_| a),
        _ => return None,
    })
}
