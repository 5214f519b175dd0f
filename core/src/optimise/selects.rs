//! If-conversion: a branch around a little arithmetic costs more than the arithmetic. So both arms
//! are computed, and each phi that they write gets a selection between the two.

use super::copier::{Copier, NONE, live_between};
use super::outline::{Construct, Holds};
use crate::ssa::{Function, Node, Opcode, Value};

/// The most operations and selections that are cheaper than a branch, with the `End` that is weighed too.
const HEAVIEST: u32 = 8;

pub(super) fn pays(function: &Function<'_>, branch: Value, row: &Construct) -> bool {
    // A selection of predicates takes three operations, and one of 64 bits two.
    let is_dear = |node: &Node| {
        node.opcode() == Opcode::Write && function[node.arguments[0]].ty().bits() != 32
    };
    row.weight <= HEAVIEST
        && !row.holds.contains(Holds::MORE_THAN_ARITHMETIC)
        && live_between(function, branch, row.end).filter(|(_, node)| is_dear(node)).count() <= 1
}

/// Copies the nodes between an `If` and its `End`, without either.
pub(super) fn convert<'a>(
    c: &mut Copier<'_>,
    condition: Value,
    nodes: impl Iterator<Item = (Value, &'a Node)>,
) {
    // Each phi, with what either arm writes there.
    let mut written = heapless::Vec::<(Value, [Value; 2]), { HEAVIEST as usize }>::new();
    let mut arm = 0;
    for (value, node) in nodes {
        match node.opcode() {
            Opcode::Else => arm = 1,
            Opcode::Write => {
                let [phi, new] = [0, 1].map(|position| c.get(node.arguments[position]));
                if !written.iter().any(|(other, _)| *other == phi) {
                    _ = written.push((phi, [NONE; 2]));
                }
                written
                    .iter_mut()
                    .filter(|(other, _)| *other == phi)
                    .for_each(|(_, arms)| arms[arm] = new);
            }
            _ => c.copy(value),
        }
    }
    for (phi, arms) in written {
        let [then, otherwise] = arms.map(|new| if new == NONE { c.read(phi) } else { new });
        let chosen = c.e.select(condition, then, otherwise);
        c.write(phi, chosen);
    }
}
