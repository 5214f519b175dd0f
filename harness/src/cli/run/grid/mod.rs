//! The grid of a `run` that was given none: the file's own, or one that is shown to be enough.
//!
//! Enough means that no further block could change a buffer. `walk` decides that by following the
//! kernel with the launch's sizes and scalars, and with a `span` of values in place of each position.

mod arithmetic;
mod axis;
mod memory;
mod recorded;
mod span;
mod strides;
mod subject;
#[cfg(test)]
mod tests;
mod walk;

pub(super) use recorded::recorded;

use axis::Axis;
use scopegen::ir::Kernel;
use scopegen_harness::launch::Binding;
use subject::Subject;

/// The smallest grid, of whole clusters, past which no block has anything to do.
pub(super) fn derive(
    kernel: &Kernel<'_>,
    bindings: &[Binding],
    warp_size: u32,
) -> Option<[u32; 3]> {
    let subject = Subject::new(kernel, bindings, warp_size);
    let (in_use, cluster) = (axis::axes_in_use(&subject)?, kernel.cluster_size());
    if in_use == [false; 3] && subject.draws_tickets() {
        return None;
    }
    let mut grid = cluster;
    for number in (0..3).filter(|number| in_use[*number]) {
        let positions = u64::MAX >> (u64::BITS - kernel.index_type().bits());
        let most_blocks = u32::try_from(positions / u64::from(kernel.block_size()[number]));
        let most_clusters = most_blocks.unwrap_or(u32::MAX) / cluster[number];
        let is_enough = |clusters: u32| {
            let mut axis = Axis { number, grid };
            axis.grid[number] *= clusters;
            walk::is_idle_beyond(&subject, &axis)
        };
        if subject.has_empty_buffer() && is_enough(0) {
            return Some([0, cluster[1], cluster[2]]);
        }
        grid[number] *= least(most_clusters, is_enough)?;
    }
    (grid == cluster || !strides::assumes_a_grid(&subject)).then_some(grid)
}

/// A number from 1 to `most` that is enough, and the least if all above it are too.
fn least(most: u32, is_enough: impl Fn(u32) -> bool) -> Option<u32> {
    let powers = (0..u32::BITS).map(|power| 1 << power);
    let mut enough = powers.take_while(|it| *it <= most).find(|it| is_enough(*it))?;
    let mut too_few = enough / 2;
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if is_enough(middle) { enough = middle } else { too_few = middle }
    }
    Some(enough)
}
