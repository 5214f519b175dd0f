//! Dead-code removal.

use super::{Function, Opcode, Value};

/// Marks the nodes that an effect depends on as live; back ends skip the rest.
///
/// A live node keeps its arguments and its region alive. A slot's argument is the chain of its
/// writes, so values that only feed each other around a loop die together, and so does a branch with
/// nothing left in it.
pub fn remove_dead_code(function: &mut Function<'_>) {
    let nodes = &mut *function.nodes;
    nodes[0].live = 1;
    // Most needs point backwards, and the sweep gets to them. The others, a loop's later writes and
    // whatever those need, wait on a stack that runs through `scratch`.
    for position in (1..nodes.len()).rev() {
        if !nodes[position].is_live() && !nodes[position].opcode().has_effect() {
            continue;
        }
        nodes[position].live = 1;
        let (mut visiting, mut stack) = (position, Value::NONE);
        loop {
            let ([a, b, c], region) = (nodes[visiting].arguments, nodes[visiting].region);
            for needed in [a, b, c, region] {
                let node = &mut nodes[needed.0 as usize];
                if needed.0 as usize > position && !node.is_live() {
                    (node.scratch, stack) = (stack.0, needed);
                }
                node.live = 1;
            }
            if stack == Value::NONE {
                break;
            }
            visiting = stack.0 as usize;
            stack = Value(nodes[visiting].scratch);
        }
    }
    // These two stand or fall with the node they belong to.
    for position in 1..nodes.len() {
        if matches!(nodes[position].opcode(), Opcode::End | Opcode::Part) {
            nodes[position].live = nodes[nodes[position].arguments[0].0 as usize].live;
        }
    }
}
