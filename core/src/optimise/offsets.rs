//! Moves the constant part of an address to the offset that an access adds by itself. Accesses to
//! neighbouring items then share one address, and are seen to be neighbours.

use super::copier::NONE;
use super::ranges::Ranges;
use crate::ssa::{Emitter, Function, Node, Opcode, Space, Type, Value};

/// The offsets that are worth taking are below these.
const GLOBAL_LIMIT: u64 = 1 << 30;
const SHARED_LIMIT: u32 = 1 << 16;
/// How many operations deep a shared address is searched.
const DEEPEST: u32 = 5;

/// The address and offset that name the same place.
pub(super) fn take(
    e: &mut Emitter<'_>,
    ranges: &mut Ranges<'_>,
    space: Space,
    address: Value,
    offset: u32,
) -> (Value, u32) {
    let taken = match space {
        // Such an address wraps with its offset.
        Space::Shared => Some(split(e, ranges, address, DEEPEST))
            .filter(|(_, bytes)| *bytes < SHARED_LIMIT)
            .map(|(rest, bytes)| (rest, bytes.into())),
        Space::Private => constant_sum(e, address)
            .filter(|(base, _)| e.node(*base).opcode() == Opcode::PrivateAddress),
        Space::Global => constant_sum(e, address).or_else(|| split_index(e, ranges, address)),
    };
    let with_offset = |(rest, bytes): (Value, u64)| {
        Some((rest, bytes.checked_add(offset.into()).filter(|it| *it < GLOBAL_LIMIT)? as u32))
    };
    taken.and_then(with_offset).unwrap_or((address, offset))
}

/// Whether [`take`] may find something in a global address.
pub(super) fn has_constant_part(function: &Function<'_>, address: Value) -> bool {
    let is_constant_sum =
        |it: &Node| it.is(Opcode::Add) && function[it.arguments[1]].is(Opcode::Const);
    let node = &function[address];
    is_constant_sum(node)
        || node.is(Opcode::MulAddWide) && is_constant_sum(&function[node.arguments[0]])
}

/// The word that `opcode` makes of these arguments, as a step from one that is there already: if `i × 8 + j`
/// has been computed, `(i + 1) × 8 + j` is that plus 8. In a loop's later copies of its body, where the
/// step will be hoisted, it need not be a constant.
#[inline]
pub(super) fn from_neighbour(
    e: &mut Emitter<'_>,
    opcode: Opcode,
    arguments: [Value; 3],
    is_repeated: bool,
) -> Option<Value> {
    use Opcode::*;
    if !matches!(opcode, Add | Mul | MulAdd | Shl) {
        return None;
    }
    let (position, (rest, step)) =
        (0..3).find_map(|at| Some((at, constant_sum(e, arguments[at])?)))?;
    let mut plain = arguments;
    plain[position] = rest;
    let is_scaled = opcode != Add && position < 2;
    let factor = if is_scaled { arguments[1 - position] } else { NONE };
    if is_scaled && !(e.bits(factor).is_some() || is_repeated) || opcode == Shl && position == 1 {
        return None;
    }
    if opcode.row().commutes && e.bits(plain[1]).is_none() && plain[0] > plain[1] {
        plain.swap(0, 1);
    }
    let neighbour = e.find(opcode, Type::I32, plain)?;
    let mut distance = e.constant(Type::I32, step);
    if is_scaled {
        distance = e.binary(if opcode == Shl { Shl } else { Mul }, distance, factor);
    }
    Some(e.add(neighbour, distance))
}

#[inline]
fn constant_sum(e: &Emitter<'_>, value: Value) -> Option<(Value, u64)> {
    let node = e.node(value);
    let [rest, step, _] = node.is(Opcode::Add).then_some(node.arguments)?;
    Some((rest, e.bits(step)?))
}

/// An index wraps at 32 bits and a global address does not, so the sum must be known to stay below that.
fn split_index(
    e: &mut Emitter<'_>,
    ranges: &mut Ranges<'_>,
    address: Value,
) -> Option<(Value, u64)> {
    let [index, size, start] = e.node(address).arguments;
    let (rest, step) =
        constant_sum(e, index).filter(|_| e.node(address).opcode() == Opcode::MulAddWide)?;
    let bytes = step * e.bits(size)?;
    (u64::from(ranges.of(e, rest).high) + step <= Type::I32.ones())
        .then(|| (e.ternary(Opcode::MulAddWide, rest, size, start), bytes))
}

/// A word and a constant whose wrapping sum is `value`.
fn split(e: &mut Emitter<'_>, ranges: &mut Ranges<'_>, value: Value, depth: u32) -> (Value, u32) {
    use Opcode::*;
    let (opcode, [a, b, c]) = (e.node(value).opcode(), e.node(value).arguments);
    let factor = e.bits(b).map(|bits| bits as u32);
    if depth == 0
        || !(opcode == Add || matches!(opcode, Mul | MulAdd | Shl | ShrU) && factor.is_some())
    {
        return (value, 0);
    }
    let (first, step) = split(e, ranges, a, depth - 1);
    let (second, addend) = split(e, ranges, if opcode == Add { b } else { c }, depth - 1);
    match (opcode, factor) {
        (Add, Some(own)) => (first, step.wrapping_add(own)),
        _ if (first, step, addend) == (a, 0, 0) => (value, 0),
        (Mul, Some(factor)) => (e.mul(first, b), step.wrapping_mul(factor)),
        (MulAdd, Some(factor)) => {
            (e.mul_add(first, b, second), step.wrapping_mul(factor).wrapping_add(addend))
        }
        (Shl, Some(count)) => (e.binary(Shl, first, b), step.wrapping_shl(count)),
        (ShrU, Some(count))
            if step.trailing_zeros() >= count
                && ranges.of(e, first).high.checked_add(step).is_some() =>
        {
            (e.binary(ShrU, first, b), step.wrapping_shr(count))
        }
        (Add, None) => (e.add(first, second), step.wrapping_add(addend)),
        _ => (value, 0),
    }
}
