//! Decides which warp runs when, and when a launch can never finish.
//!
//! Clusters start in order of position, a few at a time. In each round every resident warp gets a
//! turn; the seed decides their order, and after how many memory instructions each turn ends. More
//! blocks are admitted while warps seem to be waiting for one that has not started.

use crate::block::{Block, State, Warp};
use crate::fault::Cause;
use crate::{Dispatch, Error};
use std::array::from_fn;
use std::iter::repeat_n;

const USUAL_RESIDENT_BLOCKS: usize = 8;
/// More than a large GPU holds of all but the smallest blocks.
const MOST_RESIDENT_BLOCKS: u64 = 2048;
const MOST_RESIDENT_BYTES: u64 = 1 << 30;

/// The usual count of instructions after which a launch is taken as endless, if no warp has ended.
pub const WORK_LIMIT: u64 = 1 << 28;
/// The loop trips that make a turn, if nothing ends it sooner.
pub const TRIPS_PER_TURN: u32 = 1024;

/// A chip that runs one launch.
pub trait Machine {
    /// The state of one warp.
    type Warp: Warp;

    /// Roughly the host's memory that a block takes.
    fn footprint(&self) -> u64;

    /// The blocks along x, y and z that start together, and can reach each other.
    fn cluster(&self) -> [u32; 3] {
        [1; 3]
    }

    /// Starts the block at this position.
    fn start(&mut self, position: [u32; 3]) -> Block<Self::Warp>;

    /// Runs one warp of one block of a cluster for at most this many memory instructions.
    fn take_turn(
        &mut self,
        cluster: &mut [Block<Self::Warp>],
        block_and_warp: [usize; 2],
        accesses: u32,
    ) -> Result<(), Cause>;

    /// What its warps have done so far.
    fn progress(&mut self) -> &mut Progress;

    /// Says what the instruction that a warp is at did wrong.
    fn report(&self, block: &Block<Self::Warp>, warp: usize, cause: &Cause) -> String;
}

/// What the warps of a launch have done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// How often any memory has changed.
    pub changes: u64,
    /// The instructions that all warps have run.
    pub executed: u64,
    /// Those run since a warp last ended.
    pub work: u64,
    /// Whether a loop has read global memory as one that waits for another block would.
    pub has_polled: bool,
}

/// Runs the launch to its end, or to the report of a fault. Gives the instructions that it ran.
pub fn run(machine: impl Machine, dispatch: &Dispatch<'_>, work_limit: u64) -> Result<u64, Error> {
    let capacity = (MOST_RESIDENT_BYTES / machine.footprint()).clamp(2, MOST_RESIDENT_BLOCKS);
    let mut scheduler = Scheduler {
        machine,
        dispatch: *dispatch,
        random: fastrand::Rng::with_seed(dispatch.seed),
        resident: Vec::new(),
        capacity: capacity as usize,
        unstarted: dispatch.blocks(),
    };
    scheduler.run(work_limit).map_err(Error::Fault)?;
    Ok(scheduler.machine.progress().executed)
}

/// That of the one with this number in a grid, where x changes fastest.
fn position(number: u64, grid: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = grid.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|it| it as u32)
}

struct Scheduler<'a, M: Machine> {
    machine: M,
    dispatch: Dispatch<'a>,
    random: fastrand::Rng,
    /// Whole clusters, each of which stays until all its blocks have ended.
    resident: Vec<Block<M::Warp>>,
    /// How many blocks may be resident.
    capacity: usize,
    unstarted: u64,
}

impl<M: Machine> Scheduler<'_, M> {
    fn run(&mut self, work_limit: u64) -> Result<(), String> {
        loop {
            while self.resident.len() < USUAL_RESIDENT_BLOCKS && self.admit() {}
            let before = self.resident.len();
            if before == 0 {
                return Ok(());
            }
            self.round()?;
            let size = self.cluster_blocks();
            let ended = self.resident.chunks(size).map(|it| it.iter().all(Block::has_ended));
            let mut ended = Vec::from_iter(ended).into_iter().flat_map(|it| repeat_n(it, size));
            self.resident.retain(|_| ended.next() == Some(false));
            let Progress { changes, work, has_polled, .. } = *self.machine.progress();
            self.machine.progress().has_polled = false;
            if self.resident.len() < before {
                continue;
            }
            let is_stuck = self.resident.iter().all(|block| block.is_stuck(changes));
            let admitted = (has_polled || is_stuck) && self.admit();
            if is_stuck && !admitted {
                return Err(self.report(Cause::Endless { unstarted: self.unstarted }));
            }
            if work > work_limit {
                return Err(self.report(Cause::OverLimit(work_limit)));
            }
        }
    }

    fn cluster_blocks(&self) -> usize {
        self.machine.cluster().iter().product::<u32>() as usize
    }

    fn round(&mut self) -> Result<(), String> {
        let blocks = self.resident.iter().enumerate();
        let mut turns: Vec<_> =
            blocks.flat_map(|(at, block)| (0..block.warps.len()).map(move |it| (at, it))).collect();
        self.random.shuffle(&mut turns);
        let size = self.cluster_blocks();
        for (block, warp) in turns {
            let (cluster, rank) =
                (&mut self.resident[block - block % size..][..size], block % size);
            if cluster[rank].warps[warp].state() == State::Running {
                let most = 1 << self.random.u32(0..8);
                let turn = self.machine.take_turn(cluster, [rank, warp], self.random.u32(1..=most));
                turn.map_err(|cause| self.machine.report(&cluster[rank], warp, &cause))?;
                cluster[rank].open_barrier();
            }
        }
        Ok(())
    }

    /// Starts the next cluster, if there is one and room for it.
    fn admit(&mut self) -> bool {
        if self.unstarted == 0 || self.resident.len() >= self.capacity {
            return false;
        }
        let (shape, blocks) = (self.machine.cluster(), self.cluster_blocks() as u64);
        let clusters = from_fn(|axis| self.dispatch.grid[axis] / shape[axis]);
        let cluster = position((self.dispatch.blocks() - self.unstarted) / blocks, clusters);
        for within in (0..blocks).map(|rank| position(rank, shape)) {
            let position = from_fn(|axis| cluster[axis] * shape[axis] + within[axis]);
            self.resident.push(self.machine.start(position));
        }
        self.unstarted -= blocks;
        true
    }

    /// Blames the first warp that is running.
    fn report(&self, cause: Cause) -> String {
        let block = self.resident.iter().find(|it| !it.has_ended()).unwrap_or(&self.resident[0]);
        let warp = block.warps.iter().position(|warp| warp.state() == State::Running);
        self.machine.report(block, warp.unwrap_or(0), &cause)
    }
}
