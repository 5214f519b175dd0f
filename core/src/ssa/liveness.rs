//! Dead-code removal.

use super::{Function, Node, Opcode, Value};

/// Marks the nodes that an effect depends on as live; back ends skip the rest.
///
/// A live node keeps its arguments and its region alive. A slot's argument is the chain of its
/// writes, so values that only feed each other around a loop die together, and so does a branch with
/// nothing left in it.
pub fn remove_dead_code(function: &mut Function<'_>) {
    let nodes = &mut *function.nodes;
    nodes[0].live = 1;
    for position in (1..nodes.len()).rev() {
        let node = &mut nodes[position];
        if !node.is_live() && !node.opcode().has_effect() {
            continue;
        }
        node.live = 1;
        if node.opcode() == Opcode::Slot {
            keep_writes(nodes, position);
        } else {
            // Every other need points backwards, so the sweep gets to it.
            for needed in needs(node) {
                nodes[needed.0 as usize].live = 1;
            }
        }
    }
    // These two stand or fall with the node they belong to.
    for position in 1..nodes.len() {
        if matches!(nodes[position].opcode(), Opcode::End | Opcode::Part) {
            nodes[position].live = nodes[nodes[position].arguments[0].0 as usize].live;
        }
    }
}

#[inline]
const fn needs(node: &Node) -> [Value; 4] {
    let [a, b, c] = node.arguments;
    [a, b, c, node.region]
}

/// Marks what the slot at `position` needs. The sweep has passed its writes and some of what those
/// need in turn, so they wait on a stack that runs through `next`.
fn keep_writes(nodes: &mut [Node], position: usize) {
    let (mut visiting, mut stack) = (position, Value::NONE);
    loop {
        for needed in needs(&nodes[visiting]) {
            let node = &mut nodes[needed.0 as usize];
            if needed.0 as usize > position && !node.is_live() {
                (node.next, stack) = (stack.0, needed);
            }
            node.live = 1;
        }
        if stack == Value::NONE {
            return;
        }
        visiting = stack.0 as usize;
        stack = Value(nodes[visiting].next);
    }
}
