//! How much the optimiser may add to a function.

use super::Passes;
use crate::ir::Kernel;
use crate::lower::Bound;
use crate::ssa::Function;

/// It follows from the kernel alone, so the code does not depend on the size of the workspace.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    /// A stage whose copy would have more nodes is given up.
    pub(super) most_nodes: usize,
    /// The [weight](super::outline::weight) that unrolling may add.
    pub(super) unrolling: u32,
    /// The nodes that trying the cells of local arrays may add.
    pub(super) tries: u32,
}

/// The nodes that any kernel may gain. Unrolling is worth most where it frees an array from memory.
const fn fixed_allowance(has_local_array: bool) -> u32 {
    if has_local_array { 4096 } else { 256 }
}

impl Budget {
    pub(super) fn of(kernel: &Kernel<'_>, lowered: &Function<'_>) -> Self {
        // More would push the code out of the instruction cache.
        const MOST_UNROLLING: u32 = 8192;
        const PER_OPERATION: u32 = 6;
        let allowance =
            fixed_allowance(lowered.private_bytes > 0) + PER_OPERATION * kernel.body().len();
        let unrolling = MOST_UNROLLING.min(allowance / 4 * 3);
        Self {
            most_nodes: lowered.nodes.len() + allowance as usize,
            unrolling,
            tries: unrolling / 3,
        }
    }
}

/// The nodes that `passes` may add to a kernel however small it is. What they add in proportion to its
/// size is less than the slack in its bound.
pub fn growth(passes: Passes, lowered: Bound) -> usize {
    let grows = passes != Passes::NONE && (lowered.has_loops || lowered.has_local_arrays);
    if grows { fixed_allowance(lowered.has_local_arrays) as usize } else { 0 }
}
