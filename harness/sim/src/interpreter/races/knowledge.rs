//! Which accesses are known to have happened.

use super::clock::{Clock, Time};
use crate::interpreter::action::Queue;
use crate::interpreter::fault::Thread;

/// Whose accesses an entry of a clock is about. It covers those made before its time.
#[derive(Clone, Copy, Debug)]
pub(super) enum Agent {
    /// A block and a position in it.
    Thread(u32, u32),
    /// Every lane of the warp with this number.
    Warp(u32, u32),
    /// Every thread of the block.
    Block(u32),
    /// The work that a thread has started.
    Queue(u32, u32, Queue),
    /// The one tensor load that started at this time.
    Load(Time),
    /// Every thread's ordered writes to one place.
    Place(Place),
}

/// A granule of an allocation's shadow, or of a block's shared memory's.
#[derive(Clone, Copy, Debug)]
pub(super) enum Place {
    Global { allocation: usize, granule: u64 },
    Shared { block: u32, granule: u64 },
}

impl Agent {
    /// A block's agents are neighbours, so that they share a branch of a clock.
    #[inline]
    const fn key(self) -> u64 {
        const fn in_block(block: u32, kind: u64, number: u32) -> u64 {
            (block as u64) << 16 | kind << 12 | number as u64
        }
        match self {
            Self::Block(block) => in_block(block, 0, 0),
            Self::Warp(block, warp) => in_block(block, 1, warp),
            Self::Thread(block, position) => in_block(block, 2, position),
            Self::Queue(block, position, queue) => in_block(block, 3 + queue as u64, position),
            Self::Load(time) => 1 << 60 | time,
            Self::Place(Place::Global { allocation, granule }) => {
                2 << 60 | (allocation as u64) << 44 | granule
            }
            Self::Place(Place::Shared { block, granule }) => {
                3 << 60 | (block as u64) << 24 | granule
            }
        }
    }
}

/// For each agent, the time before which its accesses are covered.
#[derive(Clone, Debug, Default)]
pub(super) struct Horizon(Clock);

impl Horizon {
    #[inline]
    pub(super) fn covers(&self, agent: Agent, time: Time) -> bool {
        time < self.0.get(agent.key())
    }

    pub(super) fn extend(&mut self, agent: Agent, until: Time) {
        self.0.raise(agent.key(), until);
    }

    #[inline]
    pub(super) const fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// What a thread has learnt by synchronising, or what it hands to others.
#[derive(Clone, Debug, Default)]
pub(in crate::interpreter) struct Knowledge {
    /// The accesses that happen before.
    pub(super) ordered: Horizon,
    /// Accesses that are over, but whose threads' own writes were not published.
    pub(super) over: Horizon,
    /// The accesses that happen before an `async_fence` which does.
    pub(super) fenced: Horizon,
}

impl Knowledge {
    /// The end of the work that `thread` put in `queue` up to the time `started`.
    pub(in crate::interpreter) fn of_completion(
        thread: Thread,
        queue: Queue,
        started: Time,
    ) -> Self {
        let mut news = Self::default();
        news.ordered.extend(Agent::Queue(thread.block, thread.position, queue), started + 1);
        news
    }

    #[inline]
    pub(in crate::interpreter) fn join(&mut self, other: &Self) {
        self.ordered.0.join(&other.ordered.0);
        self.over.0.join(&other.over.0);
        self.fenced.0.join(&other.fenced.0);
    }

    /// What is left of it in a signal that publishes no writes.
    pub(in crate::interpreter) fn without_writes(&self) -> Self {
        let mut over = self.over.clone();
        over.0.join(&self.ordered.0);
        Self { over, ..Self::default() }
    }

    /// Whether one is a copy of the other.
    #[inline]
    pub(super) fn is(&self, other: &Self) -> bool {
        self.ordered.0.is(&other.ordered.0)
            && self.over.0.is(&other.over.0)
            && self.fenced.0.is(&other.fenced.0)
    }

    pub(super) const fn is_empty(&self) -> bool {
        self.ordered.is_empty() && self.over.is_empty() && self.fenced.is_empty()
    }
}
