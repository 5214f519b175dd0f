//! Tells which stages may find work in a function, so that the others are skipped.

use super::copier::{NONE, live};
use super::offsets;
use crate::ssa::{Function, Kind, Opcode, Type, op};

bitflags::bitflags! {
    /// What a function has for the stages to work on.
    #[derive(Clone, Copy)]
    pub(super) struct Found: u8 {
        const LOOP = 1;
        /// A guarded store, or a branch that is more than a jump.
        const CONDITIONAL_WORK = 1 << 1;
    }
}

/// What there is for the later stages, if the first is not worth its copy. That is a function with no
/// control flow but one early exit, no array of its own, no access at a constant distance from another
/// or at the same address, and none of the operations that ranges make cheaper.
pub(super) fn without_simplifying(function: &Function<'_>) -> Option<Found> {
    if function.shared_bytes > 0 || function.is_sized_at_launch || function.private_bytes > 0 {
        return None;
    }
    // The sets have a bit for each address, modulo 64.
    let (mut found, mut has_exit, mut accessed, mut stored) = (Found::empty(), false, 0_u64, 0_u64);
    for (value, node) in live(function) {
        if !by_opcode!(node, |opcode| -> bool { is_of_interest(opcode) }) {
            continue;
        }
        let [a, b, _] = node.arguments;
        let is_plain = match node.kind() {
            Kind::Region(op::Region::If) => {
                !core::mem::replace(&mut has_exit, true)
                    && function[value.offset(1)].is(Opcode::Return)
            }
            Kind::Comparison(_) => {
                function[a].ty() == Type::I32
                    && !(function[a].is(Opcode::Const) || function[b].is(Opcode::Const))
            }
            Kind::Read(op::Read::Load) | Kind::Write(op::Write::Store) => {
                let (bit, is_store) = (
                    1 << (a.index().wrapping_add(node.immediates[1]) % u64::BITS),
                    node.is(Opcode::Store),
                );
                let is_new = bit & if is_store { stored } else { accessed } == 0;
                accessed |= bit;
                if is_store {
                    stored |= bit;
                    found.set(Found::CONDITIONAL_WORK, b != NONE || !found.is_empty());
                }
                is_new && !offsets::has_constant_part(function, a)
            }
            _ => false,
        };
        is_plain.then_some(())?;
    }
    Some(found)
}

const fn is_of_interest(opcode: Opcode) -> bool {
    use op::{Comparison::*, Integer::*};
    match opcode.kind() {
        Kind::Region(op::Region::End) => false,
        Kind::Region(_) | Kind::Division(_) | Kind::Read(op::Read::Load) | Kind::Write(_) => true,
        Kind::Comparison(op) => matches!(op, LtU | LeU | LtS | LeS),
        Kind::Integer(op) => matches!(op, MinU | MaxU),
        Kind::Conversion(op) => matches!(op, op::Conversion::WidenU),
        _ => false,
    }
}
