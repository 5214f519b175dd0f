//! An upper bound on what the optimiser takes.

use super::copier::Copier;
use super::{Passes, arrays, loops, outline, ranges, unroll};
use crate::ir::{Kernel, Op};
use crate::lower::Bound;
use crate::ssa::Emitter;

/// What lowering and `passes` take together, given what lowering takes. Its `nodes` are the weight
/// of the function afterwards, where what unrolling copies of a long operation counts as several.
pub fn bound(kernel: &Kernel<'_>, passes: Passes, lowered: Bound) -> Bound {
    if passes == Passes::NONE {
        return lowered;
    }
    let has = |ops: &[Op]| kernel.body().operations().any(|it| ops.contains(&it.op()));
    let unrolled = if has(&[Op::For, Op::Loop, Op::IndexOffset, Op::Rem, Op::RemFloor]) {
        unroll::BUDGET as usize
    } else {
        0
    };
    let tries = if has(&[Op::LocalArray]) { arrays::BUDGET as usize } else { 0 };
    // Lowering's own bound has room for the few nodes that a stage puts in place of one.
    let nodes = lowered.nodes.saturating_add(unrolled + tries);
    let per_old_node = Copier::BYTES_PER_OLD_NODE
        + size_of::<outline::Construct>()
        + size_of::<loops::Row>().max(size_of::<arrays::Array>());
    let per_new_node = Copier::BYTES_PER_NEW_NODE + size_of::<ranges::Row>();
    // The copies of the two earlier stages stay.
    let tables = nodes
        .saturating_mul(per_old_node + per_new_node)
        .saturating_add(Emitter::workspace_size(nodes, nodes).saturating_mul(2));
    Bound { nodes, workspace: lowered.workspace.saturating_add(tables) }
}
