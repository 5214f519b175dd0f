//! Decides which wave runs when, and when a launch can never finish.
//!
//! Blocks start in order of position, a few at a time. In each round every resident wave gets a
//! turn; the seed decides their order, and after how many memory instructions each turn ends. More
//! blocks are admitted while waves seem to be waiting for one that has not started.

use super::block::{Block, State};
use super::execute::Machine;
use super::fault::Cause;

const USUAL_RESIDENT_BLOCKS: usize = 8;
/// More than a large GPU holds of all but the smallest blocks.
const MOST_RESIDENT_BLOCKS: u64 = 2048;
const MOST_RESIDENT_BYTES: u64 = 1 << 30;

/// Runs the launch to its end, or to the report of a fault. Gives the instructions that it ran.
pub(super) fn run(machine: Machine<'_, '_>) -> Result<u64, String> {
    let footprint = Block::footprint(&machine.function.descriptor, machine.dispatch.threads());
    let mut scheduler = Scheduler {
        random: fastrand::Rng::with_seed(machine.dispatch.seed),
        unstarted: machine.dispatch.blocks(),
        capacity: (MOST_RESIDENT_BYTES / footprint).clamp(2, MOST_RESIDENT_BLOCKS) as usize,
        resident: Vec::new(),
        machine,
    };
    scheduler.run().map(|()| scheduler.machine.executed)
}

struct Scheduler<'a, 'regions> {
    machine: Machine<'a, 'regions>,
    random: fastrand::Rng,
    resident: Vec<Block>,
    /// How many blocks may be resident.
    capacity: usize,
    unstarted: u64,
}

impl Scheduler<'_, '_> {
    fn run(&mut self) -> Result<(), String> {
        loop {
            while self.resident.len() < USUAL_RESIDENT_BLOCKS && self.admit() {}
            let before = self.resident.len();
            if before == 0 {
                return Ok(());
            }
            self.round()?;
            self.resident.retain(|block| !block.has_ended());
            let has_polled = std::mem::take(&mut self.machine.has_polled);
            if self.resident.len() < before {
                continue;
            }
            let is_stuck = self.resident.iter().all(|block| block.is_stuck(self.machine.changes));
            let admitted = (has_polled || is_stuck) && self.admit();
            if is_stuck && !admitted {
                return Err(self.report(Cause::Endless { unstarted: self.unstarted }));
            }
            let limit = self.machine.function.work_limit;
            if self.machine.work > limit {
                return Err(self.report(Cause::OverLimit(limit)));
            }
        }
    }

    fn round(&mut self) -> Result<(), String> {
        let blocks = self.resident.iter().enumerate();
        let mut turns: Vec<_> =
            blocks.flat_map(|(at, block)| (0..block.waves.len()).map(move |it| (at, it))).collect();
        self.random.shuffle(&mut turns);
        for (block, wave) in turns {
            let block = &mut self.resident[block];
            if block.waves[wave].state == State::Running {
                let most = 1 << self.random.u32(0..8);
                self.machine.take_turn(block, wave, self.random.u32(1..=most))?;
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
        let number = self.machine.dispatch.blocks() - self.unstarted;
        let [width, height, _] = self.machine.dispatch.grid.map(u64::from);
        let position = [number % width, number / width % height, number / width / height];
        self.resident.push(Block::start(&mut self.machine, position.map(|it| it as u32)));
        self.unstarted -= 1;
        true
    }

    /// Blames the first wave that is running.
    fn report(&self, cause: Cause) -> String {
        let block = &self.resident[0];
        let wave = block.waves.iter().position(|wave| wave.state == State::Running);
        self.machine.report(block, wave.unwrap_or(0), &cause)
    }
}
