//! Moves what is the same on every trip to before the outermost loop that it is the same in.
//!
//! A node's *level* is the number of loops that its value may change in: for arithmetic, the highest
//! of its operands'. Arithmetic cannot fault, so it moves even out of a branch. A load moves out of
//! one loop, and only if the loop would have made it anyway, and neither writes what it reads nor orders memory.

use super::Passes;
use super::loops::{Fate, Plan};
use super::outline::weight;
use crate::ssa::{Access, Class, Node, Opcode, Type, Value};

/// Says whether the node leaves its loop.
#[inline]
pub(super) fn plan(plan: &mut Plan<'_>, value: Value, node: &Node) -> bool {
    let (opcode, depth) = (node.opcode(), plan.depth());
    if opcode == Opcode::Part {
        plan.row_mut(value).level = plan.row(node.arguments[0]).level;
        return plan.is_invariant(value);
    }
    if !(node.class().is_pure() || opcode == Opcode::Load) {
        return false;
    }
    let [a, b, c] = node.arguments.map(|argument| plan.row(argument).level);
    let mut level = a.max(b).max(c);
    if level == depth {
        return false;
    }
    if let Class::Read | Class::InvariantRead = node.class() {
        let (access, innermost) =
            (Access::from_bits(node.immediates[0]), plan.open[usize::from(depth - 1)]);
        let is_unchanged = access.read_only
            || !plan.outline[innermost.opener].changes.intersects(access.touches());
        let would_happen = innermost.is_certain && node.region == innermost.opener;
        if !access.is_always_valid {
            level = depth - 1;
        }
        if !(is_unchanged && (access.is_always_valid || would_happen)) {
            return false;
        }
    }
    let is_cheap = !matches!(node.class(), Class::Read | Class::InvariantRead) && weight(node) == 1;
    if is_cheap && plan.passes.includes(Passes::FRUGAL) && !affords(plan, value, node, level) {
        return false;
    }
    let is_hoisted = plan.schedule(value, Fate::HOISTED, level);
    if is_hoisted {
        plan.row_mut(value).level = level;
    }
    is_hoisted
}

/// Whether the loop can spare a register for what takes one instruction to make again. The node is taken to
/// inherit that of an operand which was hoisted too, so a chain costs one.
fn affords(plan: &mut Plan<'_>, value: Value, node: &Node, level: u8) -> bool {
    let is_predicate = |it: &Node| it.ty() == Type::Bool;
    let is_alike = |it: &Value| {
        plan.row(*it).has_register == 1 && is_predicate(&plan.old[*it]) == is_predicate(node)
    };
    if let Some(operand) = node.arguments.into_iter().find(is_alike) {
        plan.row_mut(operand).has_register = 0;
    } else {
        let left = &mut plan.open[usize::from(level)].cheap_left[usize::from(is_predicate(node))];
        let Some(fewer) = left.checked_sub(1) else { return false };
        *left = fewer;
    }
    plan.row_mut(value).has_register = 1;
    true
}
