//! Dead-code removal.

use super::{Class, Function, Node, Opcode, Value};

/// Marks the nodes that an effect depends on as live; back ends skip the rest.
///
/// A live node keeps its arguments and its region alive. A phi's argument is the chain of its
/// writes, so values that only feed each other around a loop die together, and so does a branch with
/// nothing left in it.
pub fn remove_dead_code(function: &mut Function<'_>) {
    let nodes = &mut *function.nodes;
    nodes[0].live = 1;
    // The ends and parts, which stand or fall with the node that they belong to.
    let mut follower = 0;
    // Leaves need nothing, and a copy starts with most of its own.
    let leaves = nodes.iter().skip(1).take_while(|it| it.class() == Class::Leaf).count();
    for position in (1 + leaves..nodes.len()).rev() {
        let node = &mut nodes[position];
        let [has_effect, follows] = by_opcode!(node, |opcode| -> [bool; 2] {
            [opcode.class().has_effect(), matches!(opcode, Opcode::End | Opcode::Part)]
        });
        node.last_user = follower;
        follower = core::hint::select_unpredictable(follows, position as u32, follower);
        node.live |= u8::from(has_effect);
        if !node.is_live() {
        } else if node.is(Opcode::Phi) {
            keep_writes(nodes, position);
        } else {
            // Every other need points backwards, so the sweep gets to it.
            for needed in needs(node) {
                nodes[needed.0 as usize].live = 1;
            }
        }
    }
    while follower != 0 {
        let Node { arguments: [owner, ..], last_user: next, .. } = nodes[follower as usize];
        nodes[follower as usize].live = nodes[owner.0 as usize].live;
        follower = next;
    }
}

#[inline]
const fn needs(node: &Node) -> [Value; 4] {
    let [a, b, c] = node.arguments;
    [a, b, c, node.region]
}

/// Marks what the phi at `position` needs. The sweep has passed its writes and some of what those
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
