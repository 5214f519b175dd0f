//! The shape of a test's kernel on one device, or the reason why it has none.
//!
//! Every block has a group of whole warps for each of the test's threads and [rescuers](Meetings), so no
//! warp holds two of them. A lane of such a group is a *seat*, and a launch runs one instance for each seat of each
//! block.

use super::meetings::Meetings;
use super::program::{Observable, Program, Thread, index_in};
use super::stress::{MASKED_LOCATIONS, Stress};
use super::width;
use crate::device::Device;
use scopegen::ir::Elem;

const PREFERRED_THREADS: u32 = 256;
const MAX_THREADS: u32 = 1024;
const MOST_SPINS: u32 = 8192;
const MAX_CLUSTER_SIZE: u32 = 8;
/// Keeps a launch's memory within reason, and its indices within 32 bits.
const MAX_CELLS: usize = 256;

#[derive(Debug)]
pub(super) struct Layout<'p> {
    pub(super) program: &'p Program,
    pub(super) is_hardware: bool,
    /// The type of every location and register.
    pub(super) elem: Elem,
    /// A power of two.
    pub(super) seats: u32,
    /// The clusters that one instance spans.
    pub(super) clusters: u32,
    /// A power of two.
    pub(super) cluster_size: u32,
    /// For each thread.
    pub(super) places: Vec<Place>,
    pub(super) meetings: Meetings,
    /// What the threads leave behind for the tally.
    pub(super) results: Vec<ThreadResult>,
}

/// Where a thread runs, relative to the others of its instance.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) cluster: u32,
    /// Of its block in that cluster.
    pub(super) rank: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ThreadResult {
    Register { thread: usize, register: usize },
    TimedOut { thread: usize },
}

impl<'p> Layout<'p> {
    /// The error is the reason to skip the test.
    pub(super) fn new(program: &'p Program, device: &dyn Device) -> Result<Self, String> {
        if let Some(feature) = missing_feature(program) {
            return Err(format!("needs {feature}"));
        }
        let meetings = Meetings::of(program).map_err(|feature| format!("needs {feature}"))?;
        let (threads, warp_size) =
            (program.threads.len() + meetings.rescues.len(), device.warp_size());
        let places = places(&program.threads);
        let count = |of: fn(&Place) -> u32| places.iter().map(of).max().unwrap_or(0) + 1;
        let (clusters, blocks) = (count(|it| it.cluster), count(|it| it.rank));
        let limits = [
            ("threads", threads, (MAX_THREADS / warp_size) as usize),
            ("blocks in a cluster", blocks as usize, MAX_CLUSTER_SIZE as usize),
            ("locations", program.locations.len(), MAX_CELLS),
            ("values in an outcome", program.observed.len(), MAX_CELLS),
        ];
        if let Some((what, needed, most)) = limits.iter().find(|(_, needed, most)| needed > most) {
            return Err(format!("needs {needed} {what}, and there is room for {most}"));
        }
        let is_hardware = device.is_hardware();
        let share = if is_hardware { PREFERRED_THREADS / threads as u32 } else { 0 };
        Ok(Self {
            program,
            is_hardware,
            elem: width::elem(program, MOST_SPINS),
            seats: 1 << share.max(warp_size).ilog2(),
            clusters,
            cluster_size: blocks.next_power_of_two(),
            places,
            results: results(program, &meetings),
            meetings,
        })
    }

    pub(super) fn block_size(&self) -> u32 {
        self.seats * (self.program.threads.len() + self.meetings.rescues.len()) as u32
    }

    /// As many blocks as fit on the device at once, if that is known, since threads wait for each
    /// other. There are whole clusters, and enough of them to keep an instance's apart.
    pub(super) fn grid_size(&self, resident_blocks: Option<u32>, thinning: u32) -> u32 {
        let blocks = resident_blocks.unwrap_or(if self.is_hardware { 256 } else { 4 }) / thinning;
        (blocks / self.cluster_size).max(self.clusters) * self.cluster_size
    }

    /// As much of `stress` as applies. Locations lie in shared memory only if the test has one block, and
    /// no barriers of its own.
    pub(super) fn fit(&self, stress: Stress) -> Stress {
        let all = ((1_u32 << self.program.locations.len().min(MASKED_LOCATIONS)) - 1) as u8;
        let may_share =
            self.clusters * self.cluster_size == 1 && self.meetings.calls.iter().all(Vec::is_empty);
        let shared = if may_share { stress.shared & all } else { 0 };
        Stress { shared, warm: stress.warm & all, ..stress }
    }

    /// The backward jumps after which a thread gives up.
    pub(super) const fn spin_limit(&self) -> u32 {
        if self.is_hardware { MOST_SPINS } else { 128 }
    }

    /// Copies of the table of outcomes, so that blocks do not all count at one address.
    pub(super) const fn tables(&self) -> u32 {
        if self.is_hardware { 16 } else { 1 }
    }
}

fn missing_feature(program: &Program) -> Option<&'static str> {
    let spans_gpus = program.threads.iter().any(|thread| thread.gpu != program.threads[0].gpu);
    let gpus = spans_gpus.then_some("two GPUs, and a device is one");
    gpus.or(program.needs)
}

fn places(threads: &[Thread]) -> Vec<Place> {
    let (mut clusters, mut blocks) = (Vec::new(), vec![Vec::new(); threads.len()]);
    let place = |thread: &Thread| {
        let cluster = index_in(&mut clusters, thread.cluster.ok_or(thread.block));
        Place { cluster: cluster as u32, rank: index_in(&mut blocks[cluster], thread.block) as u32 }
    };
    threads.iter().map(place).collect()
}

fn results(program: &Program, meetings: &Meetings) -> Vec<ThreadResult> {
    let registers = program.observed.iter().filter_map(|observable| match *observable {
        Observable::Register { thread, register } => {
            Some(ThreadResult::Register { thread, register })
        }
        Observable::Location(_) => None,
    });
    let may_time_out = |thread: &usize| {
        if meetings.deadlock() {
            meetings.is_stuck[*thread]
        } else {
            program.threads[*thread].spins()
        }
    };
    let waiting = (0..program.threads.len()).filter(may_time_out);
    registers.chain(waiting.map(|thread| ThreadResult::TimedOut { thread })).collect()
}
