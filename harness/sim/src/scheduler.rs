//! Decides which warp runs when, and when a launch can never finish.
//!
//! Blocks start in order of position, a few at a time. In each round every resident warp gets a
//! turn; the seed decides their order, and after how many memory instructions each turn ends. More
//! blocks are admitted while warps seem to be waiting for one that has not started.

use crate::block::{Block, State, Warp};
use crate::fault::Cause;
use crate::{Dispatch, Error};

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

    /// Starts the block at this position.
    fn start(&mut self, position: [u32; 3]) -> Block<Self::Warp>;

    /// Runs one warp for at most this many memory instructions.
    fn take_turn(
        &mut self,
        block: &mut Block<Self::Warp>,
        warp: usize,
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

struct Scheduler<'a, M: Machine> {
    machine: M,
    dispatch: Dispatch<'a>,
    random: fastrand::Rng,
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
            self.resident.retain(|block| !block.has_ended());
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

    fn round(&mut self) -> Result<(), String> {
        let blocks = self.resident.iter().enumerate();
        let mut turns: Vec<_> =
            blocks.flat_map(|(at, block)| (0..block.warps.len()).map(move |it| (at, it))).collect();
        self.random.shuffle(&mut turns);
        for (block, warp) in turns {
            let block = &mut self.resident[block];
            if block.warps[warp].state() == State::Running {
                let most = 1 << self.random.u32(0..8);
                let turn = self.machine.take_turn(block, warp, self.random.u32(1..=most));
                turn.map_err(|cause| self.machine.report(block, warp, &cause))?;
                block.open_barrier();
            }
        }
        Ok(())
    }

    /// Starts the next block, if there is one and room for it.
    fn admit(&mut self) -> bool {
        if self.unstarted == 0 || self.resident.len() == self.capacity {
            return false;
        }
        let number = self.dispatch.blocks() - self.unstarted;
        let [width, height, _] = self.dispatch.grid.map(u64::from);
        let position = [number % width, number / width % height, number / width / height];
        self.resident.push(self.machine.start(position.map(|it| it as u32)));
        self.unstarted -= 1;
        true
    }

    /// Blames the first warp that is running.
    fn report(&self, cause: Cause) -> String {
        let block = &self.resident[0];
        let warp = block.warps.iter().position(|warp| warp.state() == State::Running);
        self.machine.report(block, warp.unwrap_or(0), &cause)
    }
}
