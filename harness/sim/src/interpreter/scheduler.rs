//! Decides which block runs when, and when a launch can never finish.
//!
//! Blocks start in order of position, and the resident ones take turns in rounds. Most run to their
//! end in one turn, so that one resident block is enough. More are admitted while threads seem to be
//! waiting for one that has not started.

use super::block::{self, Block, Turn};
use super::cohort::{Cohort, State};
use super::execute::Machine;
use super::fault::{Cause, Fault, Thread};
use std::hash::{DefaultHasher, Hash, Hasher};

/// The trips of a loop that make a turn, if it has no ordered access.
const TRIPS_PER_TURN: u64 = 1024;
/// More than a large GPU holds of all but the smallest blocks.
const MAX_RESIDENT_BLOCKS: u64 = 2048;
const MAX_RESIDENT_BYTES: u64 = 1 << 30;

/// The order in which blocks start and warps run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    /// By position. This gives the launch's result.
    Forward,
    /// The opposite, only to look for races. Its limit on work is for the whole launch.
    Backward,
}

impl Pass {
    /// The position of the one that has this `turn`, among `count`.
    pub(super) const fn nth(self, turn: u32, count: u32) -> u32 {
        match self {
            Self::Forward => turn,
            Self::Backward => count - 1 - turn,
        }
    }
}

/// Whether `cohort` ends its turn before it starts loop trip number `trip`.
///
/// Every cohort of a warp pauses at the same trips, which lets those behind catch up.
pub(super) fn pauses(cohort: &Cohort, trip: u64) -> bool {
    cohort.has_polled || trip.is_multiple_of(TRIPS_PER_TURN)
}

/// Runs the launch to its end and gives the work that it took, or to the report of a fault.
pub(super) fn run(machine: Machine<'_>) -> Result<u64, String> {
    let geometry = machine.geometry;
    let block_size = block::state_size(machine.code, geometry.threads, geometry.warp_size);
    let mut scheduler = Scheduler {
        machine,
        resident: Vec::new(),
        spare: Vec::new(),
        capacity: (MAX_RESIDENT_BYTES / block_size.max(1)).clamp(2, MAX_RESIDENT_BLOCKS) as usize,
        started: 0,
        watchdog: Watchdog::default(),
    };
    let (outcome, machine) = (scheduler.run(), &scheduler.machine);
    match (outcome, &machine.held_fault) {
        (Ok(()), None) => Ok(machine.work_done),
        (Err(fault), None) => Err(fault.report(machine)),
        (Err(race), Some(held)) if race.is_race() => {
            Err(format!("{}. Before that, {}", race.report(machine), held.report(machine)))
        }
        (_, Some(held)) => Err(held.report(machine)),
    }
}

struct Scheduler<'a> {
    machine: Machine<'a>,
    resident: Vec<Block>,
    /// Finished blocks, whose memory the next ones reuse.
    spare: Vec<Block>,
    /// How many blocks may be resident.
    capacity: usize,
    started: u32,
    watchdog: Watchdog,
}

impl Scheduler<'_> {
    fn run(&mut self) -> Result<(), Fault> {
        while !self.resident.is_empty() || self.admit() {
            self.round()?;
            let held = self.machine.held_fault.as_ref().map(|fault| fault.thread().block);
            if held.is_some_and(|held| self.resident.iter().all(|it| it.position != held)) {
                break;
            }
            let has_polled = std::mem::take(&mut self.machine.has_polled);
            let is_stuck = self.watchdog.sees_repeat(&(self.machine.changes, &self.resident));
            let admitted = (has_polled || is_stuck) && self.admit();
            if is_stuck && !admitted {
                return Err(self.endless());
            }
        }
        Ok(())
    }

    fn round(&mut self) -> Result<(), Fault> {
        for mut block in std::mem::take(&mut self.resident) {
            match block.take_turn(&mut self.machine)? {
                Turn::Paused => self.resident.push(block),
                Turn::Finished => {
                    self.spare.push(block);
                    self.watchdog = Watchdog::default();
                }
            }
        }
        Ok(())
    }

    /// Starts the next block, if there is one and room for it.
    fn admit(&mut self) -> bool {
        if self.started == self.machine.geometry.blocks || self.resident.len() == self.capacity {
            return false;
        }
        let mut block = self.spare.pop().unwrap_or_else(|| Block::new(&self.machine));
        let position = self.machine.pass.nth(self.started, self.machine.geometry.blocks);
        block.start(position, &mut self.machine);
        self.resident.push(block);
        self.started += 1;
        self.watchdog = Watchdog::default();
        true
    }

    fn endless(&self) -> Fault {
        let first = |state| self.resident.iter().flat_map(|block| block.threads_in(state)).next();
        // It paused at the head of its loop, just after the instruction that entered it.
        let looping = first(State::Paused).map(|thread| Thread { pc: thread.pc - 1, ..thread });
        let stuck = looping.or_else(|| first(State::AtBarrier));
        let stuck = stuck.expect("a block that stays resident loops, or waits for its cluster");
        stuck.fault(Cause::Endless { unstarted: self.machine.geometry.blocks - self.started })
    }
}

/// Notices when the launch is back in an earlier state, from which it can only come back again.
#[derive(Default)]
struct Watchdog {
    rounds: u64,
    fingerprint: Option<u64>,
}

impl Watchdog {
    /// Looks ever more seldom, so that a long launch spends next to nothing on it.
    fn sees_repeat(&mut self, state: &impl Hash) -> bool {
        self.rounds += 1;
        if self.rounds < 16 || !self.rounds.is_power_of_two() {
            return false;
        }
        let mut hasher = DefaultHasher::new();
        state.hash(&mut hasher);
        self.fingerprint.replace(hasher.finish()) == self.fingerprint
    }
}
