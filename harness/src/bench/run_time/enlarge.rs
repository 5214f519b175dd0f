//! A large launch from a small recorded one, knowing nothing of what the kernel computes.
//!
//! The tensors are repeated and the grid grows with them. That counts as more of the same work only
//! if, for a few copies, the interpreter gives the recorded results in every one.

use super::tensors::Tensors;
use crate::case::Case;
use crate::device::Device;
use crate::device::Host;
use crate::launch::Launch;
use scopegen::ir::Kernel;

/// Over twice a large L2 cache.
const LEAST_BYTES: u64 = 128 << 20;
const MOST_BYTES: u64 = 1 << 30;
/// About as many as an H100 holds at once.
const LEAST_THREADS: u64 = 1 << 18;
/// On every NVIDIA chip.
const MOST_BLOCKS: [u64; 3] = [i32::MAX as u64, 65535, 65535];
/// The fewest copies for the interpreter, and the fewest blocks along the axis that grows.
const TRIAL: u64 = 3;
/// More would keep it busy for seconds.
const MOST_TRIAL_THREADS: u64 = 1 << 16;

/// A launch that does a recorded one's work many times over.
#[derive(Debug)]
pub(in crate::bench) struct Enlarged<'a> {
    tensors: Tensors<'a>,
    growth: Growth,
    copies: u32,
}

/// A grid that has `blocks` along `axis` for every `copies`.
#[derive(Clone, Copy, Debug)]
struct Growth {
    grid: [u32; 3],
    axis: usize,
    blocks: u64,
    copies: u64,
}

impl Growth {
    /// A thread for each item of the result, a block for each, or the recorded grid along each axis:
    /// the fewest blocks first.
    fn candidates(tensors: &Tensors<'_>, threads: u64) -> Vec<Self> {
        let (blocks, grid) = (tensors.result_items, tensors.case.grid);
        let flat = [threads, 1].map(|copies| Self { grid: [1; 3], axis: 0, blocks, copies });
        let along = |axis: usize| Self { grid, axis, blocks: grid[axis].into(), copies: 1 };
        let mut all: Vec<_> = flat.into_iter().chain((0..3).map(along)).collect();
        all.retain(|it| !it.grid.contains(&0));
        all.sort_by_key(|it| it.across().saturating_mul(it.along(threads)));
        all
    }

    fn along(self, copies: u64) -> u64 {
        (copies * self.blocks).div_ceil(self.copies)
    }

    /// The blocks of the other two axes.
    fn across(self) -> u64 {
        (0..3).filter(|axis| *axis != self.axis).map(|axis| u64::from(self.grid[axis])).product()
    }

    fn copies_for(self, blocks_along: u64) -> u64 {
        (blocks_along * self.copies).div_ceil(self.blocks)
    }
}

impl<'a> Enlarged<'a> {
    /// The error says why there is no such launch.
    pub(super) fn to_fill_a_gpu(case: &'a Case) -> Result<Self, &'static str> {
        let (tensors, cpu) = (Tensors::of(case)?, Host::cpu(32));
        let program = cpu.load(&case.kernel.kernel()).map_err(|_| "the interpreter refuses it")?;
        let threads: u64 = case.kernel.kernel().block_size().map(u64::from).iter().product();
        let repeats_the_results = |growth: &Growth| {
            let copies = growth.copies_for(TRIAL).max(TRIAL);
            let is_brief = growth.along(copies).saturating_mul(growth.across())
                <= MOST_TRIAL_THREADS / threads;
            Self::new(&tensors, *growth, copies).filter(|_| is_brief).is_some_and(|trial| {
                let mut launch = trial.launch();
                program.run(&mut launch).is_ok()
                    && trial.one_copy(&launch).is_ok_and(|one| case.check(&one).is_ok())
            })
        };
        let growth = Growth::candidates(&tensors, threads).into_iter().find(repeats_the_results);
        let growth = growth.ok_or("repeating its tensors does not repeat its results")?;
        let for_bytes = LEAST_BYTES.div_ceil(tensors.bytes(1) - tensors.bytes(0));
        let for_threads = growth.copies_for(LEAST_THREADS.div_ceil(threads * growth.across()));
        Self::new(&tensors, growth, for_bytes.max(for_threads))
            .ok_or("filling a GPU would take too much memory or too large a grid")
    }

    fn new(tensors: &Tensors<'a>, growth: Growth, copies: u64) -> Option<Self> {
        let fits_the_grid = growth.along(copies) <= MOST_BLOCKS[growth.axis];
        let large = Self { tensors: tensors.clone(), growth, copies: copies.try_into().ok()? };
        (fits_the_grid && large.bytes() <= MOST_BYTES).then_some(large)
    }

    pub(super) const fn copies(&self) -> u32 {
        self.copies
    }

    pub(super) fn grid(&self) -> [u32; 3] {
        let mut grid = self.growth.grid;
        grid[self.growth.axis] = self.growth.along(self.copies.into()) as u32;
        grid
    }

    pub(super) fn bytes(&self) -> u64 {
        self.tensors.bytes(self.copies)
    }

    /// With fresh allocations.
    pub(in crate::bench) fn launch(&self) -> Launch {
        self.tensors.launch(self.copies, self.grid())
    }

    /// What `launch` left, at the recorded size. Copies that differ from each other are an error.
    pub(in crate::bench) fn one_copy(&self, launch: &Launch) -> Result<Launch, String> {
        self.tensors.one_copy(self.copies, launch)
    }
}

impl Enlarged<'_> {
    pub(in crate::bench) fn kernel(&self) -> Kernel<'_> {
        self.tensors.case.kernel.kernel()
    }

    /// Puts `launch` back as it started.
    pub(in crate::bench) fn refill(&self, launch: &mut Launch) {
        self.tensors.fill(self.copies, launch);
    }
}
