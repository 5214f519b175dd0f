//! Moves work that only a guarded store needs behind its guard, so that a warp in which the guard
//! holds for no lane skips it. That is every warp past the edge of a tile or the end of a buffer.

use super::budget::Budget;
use super::copier::{NONE, live, rewrite};
use crate::Error;
use crate::ssa::{Class, Function, Node, Opcode, Value};
use bytemuck::{Pod, Zeroable};

/// The fewest operations that are worth a branch.
const LIGHTEST: u32 = 10;
/// In place of a store: more than one thing needs the node.
const SHARED: Value = Value(u32::MAX);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// The one store that needs it.
    store: Value,
    /// The next node that only that store needs. Of a store, the first.
    next: Value,
    /// Of a store: how many operations only it needs.
    weight: u32,
}

fn is_guarded_store(node: &Node) -> bool {
    node.opcode() == Opcode::Store && node.arguments[1] != NONE
}

/// Walks backwards, so that a node's users come before it. Says whether anything is worth moving.
fn survey(function: &Function<'_>, rows: &mut [Row]) -> bool {
    let mut pays = false;
    rows.fill(Row::zeroed());
    for (position, node) in
        function.nodes.iter().enumerate().rev().filter(|(_, node)| node.is_live())
    {
        let (value, store) = (Value(position as u32), rows[position].store);
        let can_move = node.class().is_pure()
            && !matches!(node.class(), Class::Leaf | Class::InvariantRead)
            || node.opcode() == Opcode::List;
        let needed_by = if is_guarded_store(node) {
            rows[node.arguments[1].index() as usize].store = SHARED;
            value
        } else if can_move && store != SHARED && function[store].region == node.region {
            let head = &mut rows[store.index() as usize];
            head.weight +=
                u32::from(!matches!(node.opcode(), Opcode::List | Opcode::Half | Opcode::Bitcast));
            pays |= head.weight >= LIGHTEST;
            rows[position].next = core::mem::replace(&mut head.next, value);
            store
        } else {
            SHARED
        };
        rows[position].store = needed_by;
        for argument in node.arguments.into_iter().filter(|it| *it < value) {
            let other = &mut rows[argument.index() as usize].store;
            *other = if *other == NONE || *other == needed_by { needed_by } else { SHARED };
        }
    }
    pays
}

pub(super) fn run(function: &mut Function<'_>, budget: Budget) -> Result<(), Error> {
    if !live(function).any(|(_, node)| is_guarded_store(node)) {
        return Ok(());
    }
    rewrite(function, budget, |old, mut room| {
        let rows: &mut [Row] = room.take(old.nodes.len())?;
        if !survey(old, rows) {
            return Ok(None);
        }
        let (mut c, _) = room.into_copier::<()>(old, old.nodes.len())?;
        let row = |value: Value| &rows[value.index() as usize];
        for (value, node) in live(old) {
            let store = row(value).store;
            if store == SHARED || row(store).weight < LIGHTEST {
                c.copy(value);
            } else if store == value {
                let guard = c.get(node.arguments[1]);
                let branch = c.open(Opcode::If, guard);
                let moved = core::iter::successors(Some(row(value).next), |it| Some(row(*it).next));
                moved.take_while(|it| *it != NONE).for_each(|it| c.copy(it));
                let [address, _, data] = c.arguments(node);
                c.push_like(value, [address, NONE, data], node.immediates);
                c.close(branch);
            }
            c.e.check()?;
        }
        Ok(Some(c))
    })
    .map(drop)
}
