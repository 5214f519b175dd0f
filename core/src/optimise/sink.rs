//! Moves work that only one arm of a branch needs into that arm, and work that only a guarded store needs
//! behind its guard. A warp in which the condition holds for no lane then skips it. That is every warp
//! past the edge of a tile or the end of a buffer.

use super::budget::Budget;
use super::copier::{Copier, NONE, live, rewrite};
use super::outline::weight;
use crate::Error;
use crate::ssa::{Class, Function, Node, Opcode, Value};
use bytemuck::{Pod, Zeroable};

/// The least [weight] that is worth a branch, or a stage.
const LIGHTEST: u32 = 10;
/// The most values that what moves to one place may read from outside, since they then live until there.
const MOST_INPUTS: u32 = 24;
/// How many regions out from a use its arm is looked for.
const DEEPEST: usize = 8;
/// In place of an anchor: more than one thing needs the node.
const SHARED: Value = Value(u32::MAX);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// The one store or arm of its region that needs it.
    anchor: Value,
    /// The next node that only that anchor needs. Of an anchor, the first.
    next: Value,
    /// Of an anchor: the weight that only it needs.
    weight: u32,
    /// The last anchor that has it among its inputs.
    input_of: Value,
}

#[inline]
fn is_guarded_store(node: &Node) -> bool {
    node.is(Opcode::Store) && node.arguments[1] != NONE
}

#[inline]
fn can_move(node: &Node) -> bool {
    by_opcode!(node, |opcode| -> bool {
        let class = opcode.class();
        class.is_pure() && !matches!(class, Class::Leaf | Class::InvariantRead)
            || matches!(opcode, Opcode::List)
    })
}

/// The arm that is directly in the region `outer` and holds `inner`. Nothing moves into a loop.
fn arm_around(function: &Function<'_>, inner: Value, outer: Value) -> Value {
    let regions = core::iter::successors(Some(inner), |it| Some(function[*it].region));
    let child = regions.take(DEEPEST).find(|it| function[*it].region == outer);
    child.filter(|it| matches!(function[*it].opcode(), Opcode::If | Opcode::Else)).unwrap_or(SHARED)
}

/// Walks backwards, so that a node's users come before it. Says whether anything is worth moving.
fn survey(function: &Function<'_>, rows: &mut [Row]) -> bool {
    let mut pays = false;
    // Only one anchor at a time takes nodes, so no more than its inputs ever live longer.
    let (mut taker, mut last_taken, mut inputs) = (NONE, SHARED, 0);
    rows.fill(Row::zeroed());
    rows[0].anchor = SHARED;
    for (position, node) in function
        .nodes
        .iter()
        .enumerate()
        .rev()
        .filter(|(_, node)| node.is_live() & (node.class() != Class::Leaf))
    {
        let (value, mut anchor) = (Value(position as u32), rows[position].anchor);
        if is_guarded_store(node) {
            rows[node.arguments[1].index() as usize].anchor = SHARED;
            anchor = value;
        } else if can_move(node) & (anchor != SHARED)
            && (anchor == taker && inputs < MOST_INPUTS || anchor < last_taken)
        {
            inputs = if anchor == taker { inputs.saturating_sub(1) } else { 0 };
            (taker, last_taken) = (anchor, value);
            for argument in node
                .arguments
                .into_iter()
                .filter(|it| function[*it].class() != Class::Leaf && *it != NONE)
            {
                inputs += u32::from(
                    core::mem::replace(&mut rows[argument.index() as usize].input_of, anchor)
                        != anchor,
                );
            }
            let is_free = matches!(node.opcode(), Opcode::List | Opcode::Half | Opcode::Bitcast);
            let head = &mut rows[anchor.index() as usize];
            head.weight = head.weight.saturating_add(if is_free { 0 } else { weight(node) });
            pays |= head.weight >= LIGHTEST;
            rows[position].next = core::mem::replace(&mut head.next, value);
        } else {
            anchor = SHARED;
        }
        rows[position].anchor = anchor;
        for argument in node.arguments {
            let (source, other) =
                (&function[argument], &mut rows[argument.index() as usize].anchor);
            if *other != SHARED {
                let is_further_out = source.region != node.region && can_move(source);
                let wanted = if is_further_out {
                    arm_around(function, node.region, source.region)
                } else {
                    anchor
                };
                *other = if *other == NONE || *other == wanted { wanted } else { SHARED };
            }
        }
    }
    pays
}

pub(super) fn run(function: &mut Function<'_>, budget: Budget) -> Result<(), Error> {
    rewrite(function, budget, |old, mut room| {
        let rows: &mut [Row] = room.take(old.nodes.len())?;
        if !survey(old, rows) {
            return Ok(None);
        }
        let (mut c, _) = room.into_copier::<()>(old, old.nodes.len())?;
        let row = |value: Value| &rows[value.index() as usize];
        let copy_moved = |c: &mut Copier<'_>, anchor: Value| {
            let moved = core::iter::successors(Some(row(anchor).next), |it| Some(row(*it).next));
            moved.take_while(|it| *it != NONE).for_each(|it| c.keep(it, &old[it]));
        };
        for (value, node) in live(old) {
            let anchor = if can_move(node) { row(value).anchor } else { value };
            if anchor == SHARED || row(anchor).weight < LIGHTEST {
                c.keep(value, node);
            } else if node.is(Opcode::Store) {
                c.follow(node);
                let branch = c.open(Opcode::If, c.get(node.arguments[1]));
                copy_moved(&mut c, value);
                let [address, _, data] = c.arguments(node);
                c.follow(node);
                c.push_like(value, [address, NONE, data], node.immediates);
                c.close(branch);
            } else if anchor == value {
                c.copy(value);
                copy_moved(&mut c, value);
            }
            c.e.check()?;
        }
        Ok(Some(c))
    })
    .map(drop)
}
