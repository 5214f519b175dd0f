//! Loop rotation: `loop { if done { break } body }` becomes `if !done { loop { body; if done { break } } }`.
//!
//! A trip then takes one branch instead of two. And the place before the loop is reached only if the
//! body will run, so the body's loads may be moved there.

use super::copier::{Copier, NONE, live_between};
use super::loops::Plan;
use super::outline::Construct;
use crate::ssa::{Class, Function, Opcode, Value};

/// The most operations before a test that are worth copying twice more.
pub(super) const LONGEST_HEAD: usize = 4;

/// The loop's test, if nothing but reads and a little arithmetic comes before it.
pub(super) fn test_at_head(
    function: &Function<'_>,
    opener: Value,
    row: &Construct,
) -> Option<Value> {
    row.lone_continue(function, opener)?;
    let test = row.test(function, opener)?;
    let mut operations = 0;
    for (_, node) in live_between(function, opener.offset(1), test) {
        match node.class() {
            Class::Leaf => {}
            Class::Phi if node.opcode() == Opcode::Read => {}
            Class::Integer | Class::Comparison | Class::InvariantRead
                if operations < LONGEST_HEAD =>
            {
                operations += 1
            }
            _ => return None,
        }
    }
    let only_breaks = live_between(function, test.offset(1), row.exit)
        .all(|(_, node)| node.class() == Class::Leaf);
    only_breaks.then_some(test)
}

/// Whether the loop ends, going by what its phis hold now.
fn is_done(c: &mut Copier<'_>, opener: Value, test: Value) -> Value {
    live_between(c.old, opener.offset(1), test).for_each(|(value, _)| c.copy(value));
    c.get(c.old[test].arguments[0])
}

/// The reads at the head of the phis that were declared for this loop.
pub(super) fn carried<'a>(
    old: &'a Function<'_>,
    opener: Value,
    test: Value,
) -> impl Iterator<Item = (Value, Value)> + 'a {
    let reads =
        live_between(old, opener.offset(1), test).filter(|(_, node)| node.opcode() == Opcode::Read);
    reads
        .map(|(read, node)| (read, node.arguments[0]))
        .filter(move |(_, phi)| old[*phi].region == old[opener].region)
}

/// Opens the branch around a rotated loop, if it may have no trips. The loop gets phis of its own
/// in there, since one that only some lanes write would not be the same in all.
pub(super) fn enter(plan: &mut Plan<'_>, c: &mut Copier<'_>, opener: Value) {
    let test = plan.row(opener).made[0];
    if test == NONE {
        return;
    }
    let is_done = is_done(c, opener, test);
    let runs = c.e.not(is_done);
    if c.e.bits(runs) == Some(1) {
        return;
    }
    plan.row_mut(opener).made[1] = c.open(Opcode::If, runs);
    for (read, phi) in carried(c.old, opener, test) {
        let outer = c.get(phi);
        let start = c.read(outer);
        let inner = c.phi_with(start);
        c.set(phi, inner);
        plan.row_mut(read).made[0] = outer;
    }
}

pub(super) fn test_at_end(c: &mut Copier<'_>, opener: Value, test: Value) {
    let is_done = is_done(c, opener, test);
    let (branch, repeat) = (c.open(Opcode::If, is_done), c.get(opener));
    c.jump(Opcode::Break, repeat);
    c.close(branch);
}

/// Follows the end of any loop.
pub(super) fn leave(plan: &Plan<'_>, c: &mut Copier<'_>, opener: Value) {
    let [test, branch] = plan.row(opener).made;
    if branch == NONE {
        return;
    }
    // Backwards, in case the head reads a phi twice.
    let reads = (opener.index()..test.index()).rev().map(Value);
    for read in
        reads.filter(|it| plan.old[*it].opcode() == Opcode::Read && plan.row(*it).made[0] != NONE)
    {
        let (phi, outer) = (plan.old[read].arguments[0], plan.row(read).made[0]);
        let inner = c.get(phi);
        let last = c.read(inner);
        c.write(outer, last);
        c.set(phi, outer);
    }
    c.close(branch);
}
