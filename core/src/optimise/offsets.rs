//! Moves the constant part of an address to the offset that an access adds by itself. Accesses to
//! neighbouring items then share one address, and are seen to be neighbours.

use super::ranges::Ranges;
use crate::ssa::{Emitter, Opcode, Space, Type, Value};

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

fn constant_sum(e: &Emitter<'_>, value: Value) -> Option<(Value, u64)> {
    let [rest, step, _] = e.node(value).arguments;
    e.bits(step).filter(|_| e.node(value).opcode() == Opcode::Add).map(|step| (rest, step))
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
