//! What one component of an arithmetic operation costs, apart from making its operands.

use super::cost::{Cost, FREE, Family, cost};
use crate::ir::{Elem, Op};
use crate::lower::{maths, remainder};

/// For operands of type `elem`. Nothing, for an operation that is not arithmetic.
#[inline]
pub(super) fn of(op: Op, elem: Elem) -> Cost {
    const COSTS: &[[[u16; 2]; Elem::ALL.len()]; Op::ALL.len()] = &table!(|op| table!(|elem| {
        let Cost { nodes, weight } = work_out(Op::ALL[op], Elem::ALL[elem]);
        [nodes as u16, weight as u16]
    }));
    let [nodes, weight] = COSTS[op as usize][elem as usize];
    cost(nodes.into(), weight.into())
}

const fn work_out(op: Op, elem: Elem) -> Cost {
    const EXTENDING: Cost = cost(4, 3);
    let family = Family::of(elem);
    match (op, family) {
        (Op::Clamp, _) => work_out(Op::Min, elem).times(2),
        (Op::Select, _) => select(family),
        (Op::Copysign, _) => cost(12, 16),
        (Op::Bitcast, Family::Narrow | Family::F16 | Family::BF16) => cost(6, 6),
        (Op::Bitcast, _) => cost(1, 1).plus(family.placing()),
        (_, Family::Flag) => integer(op, false).plus(cost(1, 1)),
        (_, Family::Word) => integer(op, elem.is_signed()),
        (_, Family::Narrow) => integer(op, elem.is_signed()).plus(EXTENDING),
        (_, Family::Wide) => wide_integer(op, elem.is_signed()),
        (_, Family::F32) => float(op),
        (Op::Rsqrt, Family::F64) => work_out(Op::Sqrt, elem).plus(cost(2, 0)),
        (_, Family::F64) if maths::node_bound(op, true) > 0 => {
            // A constant takes two moves, and there may be a square root or a division.
            let nodes = maths::node_bound(op, true) as u64;
            cost(
                nodes,
                3 * nodes + if matches!(op, Op::Sin | Op::Cos | Op::Tan) { 192 } else { 64 },
            )
        }
        (_, Family::F64) => cost(float(op).nodes, 3 * float(op).weight + 2),
        // A pair's operands may have to be put together, and its halves are taken apart.
        (Op::Add | Op::Sub | Op::Mul | Op::Fma, Family::F16) => float(op).plus(cost(2, 2)),
        (Op::Fma, Family::BF16) => cost(72, 112),
        _ => {
            let operands = op.signature().operands.len() as u64;
            float(op).plus(widening(family).times(operands)).plus(narrowing(family))
        }
    }
}

/// In 32 bits. An operation with a constant may make another by merging it with an earlier one.
const fn integer(op: Op, is_signed: bool) -> Cost {
    match op {
        Op::Add | Op::And | Op::Or | Op::Xor | Op::Not | Op::Min | Op::Max => cost(2, 2),
        Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => cost(1, 2),
        Op::Sub | Op::Neg | Op::Abs => cost(3, 2),
        Op::Mul | Op::MulHigh => cost(2, 3),
        Op::Fma => cost(4, 5),
        Op::Shl | Op::Shr => cost(5, 3),
        Op::CountOnes | Op::LeadingZeros | Op::TrailingZeros | Op::ReverseBits => cost(5, 5),
        Op::SaturatingAdd | Op::SaturatingSub => cost(14, 12),
        Op::DotPacked => cost(3, 4),
        Op::Div | Op::Rem | Op::RemFloor if !is_signed => cost(4, 26),
        Op::Div | Op::Rem => cost(12, 48),
        Op::RemFloor => cost(20, 60),
        _ => FREE,
    }
}

const fn wide_integer(op: Op, is_signed: bool) -> Cost {
    let Cost { nodes, weight } = integer(op, is_signed);
    match op {
        Op::Div | Op::Rem | Op::RemFloor => cost(nodes, 256),
        Op::MulHigh => cost(nodes, 64),
        _ => cost(nodes + 1, 4 * weight + 8),
    }
}

const fn float(op: Op) -> Cost {
    const fn expanded(nodes: u32) -> Cost {
        // A node that is a constant pays for moving it to a register.
        cost(nodes as u64, nodes as u64 * 3 / 2)
    }
    match op {
        Op::Neg | Op::Abs | Op::Floor | Op::Ceil | Op::Round | Op::Trunc => cost(1, 1),
        Op::IsNan | Op::IsInf => cost(3, 3),
        Op::Mul | Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge => cost(1, 2),
        // It may take over a product.
        Op::Add | Op::Sub | Op::Fma => cost(2, 3),
        Op::Min | Op::Max => cost(1, 4),
        Op::Div | Op::Recip => cost(2, 18),
        Op::Sqrt => cost(1, 24),
        Op::Rem | Op::RemFloor => expanded(remainder::NODE_BOUND + 32),
        // Reducing a large angle takes arithmetic in 64 bits.
        Op::Sin | Op::Cos | Op::Tan => expanded(maths::node_bound(op, false)).plus(cost(0, 64)),
        // These have a division or a square root.
        Op::Atan2 | Op::Hypot => expanded(maths::node_bound(op, false)).plus(cost(0, 24)),
        _ => expanded(maths::node_bound(op, false)),
    }
}

/// To f32.
const fn widening(family: Family) -> Cost {
    if matches!(family, Family::BF16) { cost(3, 2) } else { cost(1, 2) }
}

/// From f32.
const fn narrowing(family: Family) -> Cost {
    if matches!(family, Family::BF16) { cost(13, 10) } else { cost(1, 1) }
}

pub(super) const fn select(family: Family) -> Cost {
    match family {
        Family::Flag => cost(5, 5),
        Family::Wide | Family::F64 => cost(1, 6).plus(family.placing().times(2)),
        _ => cost(1, 2).plus(family.placing().times(2)),
    }
}

#[inline]
pub(super) fn cast(from: Elem, to: Elem) -> Cost {
    if from == to {
        return FREE;
    }
    if from.is_fp8() || to.is_fp8() {
        return cast_fp8(from, to);
    }
    let (from, to) = (Family::of(from), Family::of(to));
    let leaving = match from {
        Family::Narrow | Family::Word | Family::F32 => cost(0, 1),
        Family::F16 | Family::BF16 => widening(from),
        Family::Flag => cost(2, 0) + select(to),
        Family::Wide | Family::F64 => cost(28, 64),
    };
    let arriving = match to {
        Family::Word | Family::F32 | Family::F64 => cost(1, 1),
        Family::Flag | Family::F16 => cost(2, 2),
        Family::Narrow => cost(5, 4),
        // A word is first rounded to odd.
        Family::BF16 if from == Family::Word => cost(16, 12) + narrowing(to),
        Family::BF16 => cost(1, 1) + narrowing(to),
        Family::Wide => cost(4, 20),
    };
    leaving + arriving
}

/// It goes through f16 from an 8-bit float, and through f32 to one.
#[cold]
fn cast_fp8(from: Elem, to: Elem) -> Cost {
    match from.is_fp8() {
        true => cost(20, 14) + cast(Elem::F16, to),
        false => cast(from, Elem::F32) + cost(40, 32),
    }
}

/// Of `sum` or `dot` on `width` components, with the two that a scalar counts as.
pub(super) fn sum(op: Op, elem: Elem, width: u8) -> Cost {
    let each = if op == Op::Dot { of(Op::Fma, elem).at_least(of(Op::Mul, elem)) } else { FREE };
    each.at_least(of(Op::Add, elem)).times(u64::from(width) + 1)
}
