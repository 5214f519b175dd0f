//! A block's named barriers, at which some of its warps meet.

use super::action::Arrival;
use super::fault::{Cause, Thread};
use super::races::{Knowledge, Time};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

#[derive(Debug, Default)]
pub(super) struct NamedBarriers {
    barriers: BTreeMap<u8, Barrier>,
    /// A bit for each warp whose wait is over, until its next turn.
    released: u64,
}

#[derive(Debug, Default)]
struct Barrier {
    /// Those of this phase, and of the one before.
    arrived: Vec<Arrived>,
    completed: Vec<Arrived>,
    /// What happens before this phase's arrivals.
    gathered: Knowledge,
}

/// A warp that has arrived.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arrived {
    pub(super) arrival: Arrival,
    /// The warp's first thread, at the instruction.
    pub(super) thread: Thread,
    pub(super) time: Time,
}

/// The end of a phase.
pub(super) struct Completion {
    /// The first thread of each warp that waited.
    pub(super) waiters: Vec<u32>,
    pub(super) news: Knowledge,
}

impl NamedBarriers {
    /// Counts a warp that knows `known`. `follows` says whether an earlier arrival happens before this one.
    pub(super) fn arrive(
        &mut self,
        new: Arrived,
        warp_size: u32,
        known: &Knowledge,
        follows: impl Fn(&Arrived) -> bool,
    ) -> Result<Option<Completion>, Cause> {
        let Arrival { number, threads, .. } = new.arrival;
        let barrier = self.barriers.entry(number).or_default();
        for other in &barrier.arrived {
            if other.thread.position == new.thread.position {
                return Err(Cause::ArrivesTwice(other.thread));
            }
            if other.arrival.threads != threads {
                return Err(Cause::DifferentCounts(other.thread));
            }
        }
        if let Some(other) = barrier.completed.iter().find(|it| !follows(it)) {
            return Err(Cause::EarlyArrival(other.thread));
        }
        barrier.arrived.push(new);
        barrier.gathered.join(known);
        if barrier.arrived.len() as u32 * warp_size < threads {
            return Ok(None);
        }
        barrier.completed = std::mem::take(&mut barrier.arrived);
        let waiting = barrier.completed.iter().filter(|it| it.arrival.waits);
        let waiters: Vec<_> = waiting.map(|it| it.thread.position).collect();
        waiters.iter().for_each(|first| self.released |= 1 << (first / warp_size));
        Ok(Some(Completion { waiters, news: std::mem::take(&mut barrier.gathered) }))
    }

    pub(super) const fn has_released(&self) -> bool {
        self.released != 0
    }

    /// Whether the warp with this number may go on from its wait. It says so once.
    pub(super) const fn take_release(&mut self, warp: u32) -> bool {
        let own = self.released & 1 << warp;
        self.released ^= own;
        own != 0
    }

    /// The warps that have come to a barrier in this phase.
    pub(super) fn arrived_at(&self, number: u8) -> u32 {
        self.barriers.get(&number).map_or(0, |it| it.arrived.len() as u32)
    }
}

/// Hashes what decides the future.
impl Hash for NamedBarriers {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.released.hash(hasher);
        for (number, barrier) in &self.barriers {
            barrier.arrived.iter().for_each(|it| (number, it.thread.position).hash(hasher));
        }
    }
}
