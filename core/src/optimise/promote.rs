//! Keeps an item in a register through a loop that updates it, and stores it once afterwards.
//!
//! The loop must be innermost and rotated, have no other way out and order nothing. Every trip must
//! store to the item, and touch nothing else of the arrays that may overlap it.

use super::copier::{Copier, NONE, live_between};
use super::loops::{Fate, Plan};
use super::outline::Holds;
use crate::ssa::{Access, Class, Function, Node, Opcode, Type, Value, Width};

/// The type of the one whole register that `access` moves.
fn register(function: &Function<'_>, access: Value) -> Option<Type> {
    let node = &function[access];
    let mut registers = function.list(node.arguments[2]).chain(function.results(access));
    let is_whole = Access::from_bits(node.immediates[0]).width == Width::Full;
    registers.next().filter(|_| is_whole && registers.next().is_none()).map(|it| function[it].ty())
}

fn class_of(access: &Node) -> usize {
    Access::from_bits(access.immediates[0]).alias_class.into()
}

/// Comes at the end of each loop.
pub(super) fn plan(plan: &mut Plan<'_>, opener: Value) {
    let (old, row) = (plan.old, plan.outline[opener]);
    let has_one_way_out =
        plan.row(opener).made[0] != NONE && row.breaks == 1 && row.farthest_jump >= opener;
    if row.changes.0 == 0 || !has_one_way_out || row.holds.intersects(Holds::LOOP | Holds::ORDERING)
    {
        return;
    }
    let touches_memory = |node: &Node| matches!(node.class(), Class::Read | Class::Write);
    let accesses = live_between(old, opener, row.end).filter(|(_, node)| touches_memory(node));
    // The alias classes that are still in question, and the first access to each.
    let (mut candidates, mut firsts) = (row.changes.0, [NONE; 32]);
    for (value, node) in accesses.clone() {
        if !matches!(node.opcode(), Opcode::Load | Opcode::Store) {
            return;
        }
        let (class, [address, guard, _]) = (class_of(node), node.arguments);
        if firsts[class] == NONE {
            firsts[class] = value;
        }
        let first = &old[firsts[class]];
        let is_same_item =
            first.arguments[..2] == [address, guard] && first.immediates == node.immediates;
        let is_plain =
            register(old, value).is_some_and(|ty| Some(ty) == register(old, firsts[class]));
        if !(is_same_item
            && is_plain
            && node.region == opener
            && plan.is_invariant(address)
            && plan.is_invariant(guard))
        {
            candidates &= !(1 << class);
        }
    }
    for (value, node) in accesses {
        let (class, first) = (class_of(node), firsts[class_of(node)]);
        let is_candidate = candidates >> class & 1 != 0;
        if is_candidate
            && (value != first || plan.schedule(value, Fate::PROMOTED, plan.depth() - 1))
        {
            let row = plan.row_mut(value);
            (row.fate, row.made[0]) = (Fate::PROMOTED, first);
        } else {
            candidates &= !(1 << class);
        }
    }
}

/// Makes the phi for the item that the loop first touches with `first`.
pub(super) fn start(c: &mut Copier<'_>, first: Value) -> Value {
    let ty = register(c.old, first).unwrap_or(Type::I32);
    let start = if c.old[first].opcode() == Opcode::Load {
        c.copy(first);
        c.get(first)
    } else {
        c.e.constant(ty, 0)
    };
    c.phi_with(start)
}

pub(super) fn access(plan: &Plan<'_>, c: &mut Copier<'_>, value: Value) {
    let (node, phi) = (&plan.old[value], plan.row(plan.row(value).made[0]).made[1]);
    if node.opcode() == Opcode::Load {
        let held = c.read(phi);
        return c.set(value, held);
    }
    let (guard, mut stored) =
        (c.get(node.arguments[1]), c.get(plan.old[node.arguments[2]].arguments[0]));
    // An item that is out of range stays zero.
    if guard != NONE {
        let zero = c.e.like(stored, 0);
        stored = c.e.select(guard, stored, zero);
    }
    c.write(phi, stored);
}

pub(super) fn write_back(plan: &Plan<'_>, c: &mut Copier<'_>, first: Value) {
    let node = &plan.old[first];
    // It belongs to the line of the loop's first store there.
    let mut accesses = plan.old.nodes.iter().skip(first.index() as usize).filter(|it| it.is_live());
    c.follow(
        accesses.find(|it| it.is(Opcode::Store) && class_of(it) == class_of(node)).unwrap_or(node),
    );
    let (address, guard) = (c.get(node.arguments[0]), c.get(node.arguments[1]));
    let last = c.read(plan.row(first).made[1]);
    let data = c.e.list(&[last]);
    c.e.push(Opcode::Store, Type::None, [address, guard, data], node.immediates);
}
