//! How much the optimiser may add to a function, and so the most workspace that it takes.

use super::copier::Copier;
use super::{Passes, arrays, loops, outline, pairs, ranges, sink};
use crate::ir::{Kernel, Op};
use crate::lower::Bound;
use crate::ssa::{Emitter, Function, Node};

/// It follows from the kernel alone, so the code does not depend on the size of the workspace.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// A stage whose copy would have more nodes is given up.
    pub(super) most_nodes: usize,
    /// The [weight](outline::weight) that unrolling may add.
    pub(super) unrolling: u32,
    /// The nodes that trying the cells of local arrays may add.
    pub(super) tries: u32,
}

/// The nodes that a kernel may gain. Unrolling is worth most where it frees an array from memory.
fn allowance(kernel: &Kernel<'_>, has_local_array: bool) -> u32 {
    const PER_OPERATION: u32 = 8;
    let fixed = if has_local_array { 4096 } else { 256 };
    fixed + PER_OPERATION * kernel.body().len()
}

impl Budget {
    pub(super) fn of(kernel: &Kernel<'_>, lowered: &Function<'_>) -> Self {
        // More would push the code out of the instruction cache.
        const MOST_UNROLLING: u32 = 8192;
        let allowance = allowance(kernel, lowered.private_bytes > 0);
        let unrolling = MOST_UNROLLING.min(allowance / 4 * 3);
        Self {
            most_nodes: lowered.nodes.len() + allowance as usize,
            unrolling,
            tries: unrolling / 3,
        }
    }
}

/// What lowering and `passes` take together, given what lowering takes. Its `nodes` are the weight
/// of the function afterwards, where what unrolling copies of a long operation counts as several.
pub fn bound(kernel: &Kernel<'_>, passes: Passes, lowered: Bound) -> Bound {
    const STAGES: usize = 5;
    const ROWS: [usize; 4] = [
        size_of::<outline::Construct>() + size_of::<loops::Row>(),
        size_of::<arrays::Array>(),
        size_of::<pairs::Row>(),
        size_of::<sink::Row>(),
    ];
    if passes == Passes::NONE {
        return lowered;
    }
    let has_local_array = kernel.body().operations().any(|it| it.op() == Op::LocalArray);
    let nodes = lowered.nodes.saturating_add(allowance(kernel, has_local_array) as usize);
    let per_old_node = Copier::BYTES_PER_OLD_NODE + ROWS.into_iter().fold(0, usize::max);
    let per_new_node = Copier::BYTES_PER_NEW_NODE + size_of::<ranges::Row>();
    // The copies of the earlier stages stay.
    let per_node = per_old_node + per_new_node + (STAGES - 1) * size_of::<Node>();
    let tables = nodes.saturating_mul(per_node).saturating_add(Emitter::workspace_size(nodes, 0));
    Bound { nodes, workspace: lowered.workspace.saturating_add(tables) }
}
