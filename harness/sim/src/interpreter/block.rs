//! A resident block: the state of its warps, and the barrier between them.

use super::action::{Action, Reach};
use super::code::Code;
use super::cohort::{Cohorts, State};
use super::execute::{Executor, Machine, Pending};
use super::fault::{Cause, Fault, Thread};
use super::lanes::Lanes;
use super::mbarrier::Mbarriers;
use super::named_barrier::NamedBarriers;
use super::races::BlockRaces;
use super::reallocation::Reallocations;
use super::value::{BLANK, Value};
use std::hash::{Hash, Hasher};

#[derive(Debug)]
pub(super) struct Block {
    /// Its linear position in the grid.
    pub(super) position: u32,
    warps: Vec<Warp>,
    /// The cells of the shared arrays, then of each thread's local arrays.
    cells: Vec<Value>,
    units: Units,
    /// How many cluster barriers it has passed.
    cluster_barriers: u64,
}

/// What a block's warps share beside memory.
#[derive(Debug, Default)]
pub(super) struct Units {
    pub(super) mbarriers: Mbarriers,
    pub(super) named_barriers: NamedBarriers,
    pub(super) reallocations: Reallocations,
    pub(super) races: BlockRaces,
}

#[derive(Debug, Hash)]
pub(super) struct Warp {
    pub(super) first_thread: u32,
    pub(super) cohorts: Cohorts,
    /// Each register's value in each lane.
    pub(super) registers: Vec<Value>,
    pub(super) fragments: Vec<Value>,
    pub(super) pending: Vec<Pending>,
}

/// How a block's turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Turn {
    Finished,
    Paused,
}

/// The bytes that a [`Block`] takes.
pub(super) fn state_size(code: &Code, threads: u32, warp_size: u32) -> u64 {
    let warp = u64::from(code.registers) * u64::from(warp_size) + code.fragment_elements as u64;
    (cell_count(code, threads) + warp * u64::from(threads.div_ceil(warp_size)))
        * size_of::<Value>() as u64
}

fn cell_count(code: &Code, threads: u32) -> u64 {
    code.shared.cells + code.local.cells * u64::from(threads)
}

impl Block {
    /// Room for a block, to [start](Self::start) one in.
    pub(super) fn new(machine: &Machine<'_>) -> Self {
        let (code, geometry) = (machine.code, machine.geometry);
        let first_threads = (0..geometry.threads).step_by(geometry.warp_size as usize);
        let warps = first_threads.map(|first_thread| Warp {
            first_thread,
            cohorts: Cohorts::default(),
            registers: vec![BLANK; code.registers as usize * geometry.warp_size as usize],
            fragments: vec![BLANK; code.fragment_elements],
            pending: Vec::new(),
        });
        let cells = vec![BLANK; cell_count(code, geometry.threads) as usize];
        Self {
            position: 0,
            warps: warps.collect(),
            cells,
            units: Units::default(),
            cluster_barriers: 0,
        }
    }

    /// Registers, fragments and local arrays are set by the instructions that declare them.
    pub(super) fn start(&mut self, position: u32, machine: &mut Machine<'_>) {
        (self.position, self.cluster_barriers) = (position, 0);
        self.units = Units {
            mbarriers: Mbarriers::default(),
            named_barriers: NamedBarriers::default(),
            reallocations: Reallocations::new(machine.geometry.threads, self.warps.len()),
            races: machine.detector.start(position),
        };
        self.cells[..machine.code.shared.cells as usize].fill(BLANK);
        for warp in &mut self.warps {
            warp.pending.clear();
            let remaining = machine.geometry.threads - warp.first_thread;
            warp.cohorts.start(Lanes::below(remaining.min(machine.geometry.warp_size)));
        }
    }

    /// Runs the warps one after another from barrier to barrier, until one of them pauses.
    pub(super) fn take_turn(&mut self, machine: &mut Machine<'_>) -> Result<Turn, Fault> {
        for message in machine.clusters.collect(self.position) {
            message.deliver(machine, self.position, &mut self.units, &mut self.cells)?;
        }
        loop {
            let warps = self.warps.len() as u32;
            for turn in 0..warps {
                let number = machine.pass.nth(turn, warps);
                let warp = &mut self.warps[number as usize];
                if self.units.named_barriers.take_release(number) {
                    warp.cohorts.wake(State::AtNamedBarrier);
                }
                let (cells, units) = (&mut self.cells, &mut self.units);
                Executor { machine, block: self.position, cells, units, warp }.take_turn()?;
            }
            let at_barrier = self.sole_barrier()?;
            if self.threads_in(State::Paused).next().is_some() {
                return Ok(Turn::Paused);
            }
            if self.units.named_barriers.has_released() {
                continue;
            }
            self.check_named_barriers(machine)?;
            let Some(at_barrier) = at_barrier else { return self.end(machine) };
            // What is ready and yet did not run waits for lanes that are at the barrier.
            if let Some(waiting) = self.threads_in(State::Ready).next() {
                return Err(waiting.fault(Cause::AwaitsLanesAtBarrier(at_barrier)));
            }
            let action = machine.code.instructions[at_barrier.pc as usize].action;
            let is_for_cluster = matches!(action, Action::Barrier(Reach::Cluster));
            if !(is_for_cluster && machine.geometry.has_clusters()) {
                machine.detector.order.barrier(&mut self.units.races.order);
            } else if !self.meets_cluster(machine) {
                machine.has_polled = true;
                return Ok(Turn::Paused);
            }
            self.warps.iter_mut().for_each(|warp| warp.cohorts.wake(State::AtBarrier));
        }
    }

    /// Now that no warp can run, one that is at a named barrier stays there.
    fn check_named_barriers(&self, machine: &Machine<'_>) -> Result<(), Fault> {
        let Some(waiting) = self.threads_in(State::AtNamedBarrier).next() else { return Ok(()) };
        let Action::NamedBarrier(arrival) = machine.code.instructions[waiting.pc as usize].action
        else {
            unreachable!("a cohort stays at the instruction that holds it");
        };
        let arrived =
            self.units.named_barriers.arrived_at(arrival.number) * machine.geometry.warp_size;
        Err(waiting.fault(Cause::MissingArrivals { arrived, needed: arrival.threads }))
    }

    /// Whether the other blocks have come to the cluster barrier that this one is at.
    fn meets_cluster(&mut self, machine: &mut Machine<'_>) -> bool {
        let members = machine.geometry.cluster_of(self.position);
        let own = &mut self.units.races.order;
        let brings = || machine.detector.order.cluster_arrival(own);
        let count = self.cluster_barriers + 1;
        let Some(news) = machine.clusters.meet(self.position, count, &members, brings) else {
            return false;
        };
        own.learn_together(&news);
        self.cluster_barriers = count;
        true
    }

    fn end(&self, machine: &mut Machine<'_>) -> Result<Turn, Fault> {
        if let Some(thread) = self.units.reallocations.unmatched() {
            let rule = "another warp of the group ended without this reallocation of registers";
            return Err(thread.fault(Cause::Rule(rule)));
        }
        if machine.geometry.has_clusters() {
            machine.clusters.end(self.position, &machine.geometry.cluster_of(self.position));
        }
        machine.detector.order.end(&self.units.races.order);
        Ok(Turn::Finished)
    }

    /// A thread at the one barrier where threads wait, if any do.
    fn sole_barrier(&self) -> Result<Option<Thread>, Fault> {
        let mut waiting = self.threads_in(State::AtBarrier);
        let Some(first) = waiting.next() else { return Ok(None) };
        match waiting.find(|other| other.pc != first.pc) {
            Some(other) => Err(first.fault(Cause::DifferentBarriers(other))),
            None => Ok(Some(first)),
        }
    }

    /// The first thread of each cohort that is in `state`.
    pub(super) fn threads_in(&self, state: State) -> impl Iterator<Item = Thread> {
        self.warps.iter().flat_map(move |warp| {
            warp.cohorts.iter().filter(move |cohort| cohort.state == state).map(|cohort| Thread {
                block: self.position,
                position: warp.first_thread + cohort.lanes.lowest(),
                pc: cohort.pc,
            })
        })
    }
}

/// Leaves the arrays out: [`Machine::changes`] covers them.
impl Hash for Block {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.position, &self.warps, &self.units.named_barriers, self.cluster_barriers)
            .hash(hasher);
    }
}
