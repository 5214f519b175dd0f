//! Selections that ptxas may make a second time, from a predicate register that it has reused since.

use scopegen_core::ssa::{Class, Function, Node, Opcode, Type, Value};

/// Whether `node`, at `position`, chooses a value that is cheap to make again, by a condition from an
/// earlier basic block. A write in an arm of an `if` counts, since ptxas turns those into selections.
#[inline]
pub(super) fn may_be_remade(function: &Function<'_>, position: Value, node: &Node) -> bool {
    let [a, b, c] = node.arguments;
    match node.opcode() {
        Opcode::Select => {
            is_cheap(function, b) && is_cheap(function, c) && is_stale(function, a, position)
        }
        Opcode::Write => {
            let branch = match function[node.region].opcode() {
                Opcode::If => node.region,
                Opcode::Else => function[node.region].arguments[0],
                _ => return false,
            };
            let outlives_branch = a.index() < branch.index();
            outlives_branch
                && function[a].ty() != Type::Bool
                && is_cheap(function, b)
                && is_stale(function, function[branch].arguments[0], branch)
        }
        _ => false,
    }
}

/// Known on entry, or one instruction away from that. ptxas was never seen to go further.
#[inline]
fn is_cheap(function: &Function<'_>, value: Value) -> bool {
    let node = &function[value];
    let is_known = |it: &Value| *it == Value::NONE || function[*it].opcode().is_leaf();
    node.class() < Class::InvariantRead && node.arguments.iter().all(is_known)
}

/// Whether a basic block of ptxas's may start between `condition` and `user`.
fn is_stale(function: &Function<'_>, condition: Value, user: Value) -> bool {
    use Opcode::*;
    /// Looking no further back than this many nodes keeps the time linear.
    const NEAR: usize = 64;
    let may_branch = |node: &Node| match node.opcode() {
        _ if !node.is_live() => false,
        // These have slow paths.
        FDiv | Recip | Sqrt => true,
        Load | LoadInvariant => node.arguments[1] != Value::NONE,
        Entry => false,
        // Control flow, the other accesses, and what a warp runs together.
        _ => node.class() == Class::Division || node.class() > Class::Phi,
    };
    // A negation is no instruction of its own.
    let node = &function[condition];
    let source = if node.opcode() == Not { node.arguments[0] } else { condition };
    let since = &function.nodes[source.index() as usize..user.index() as usize];
    function[source].opcode() == Read || since.len() > NEAR || since.iter().any(may_branch)
}
