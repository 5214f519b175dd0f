//! The warps that share a barrier and a memory. AMD calls them waves.

use crate::spin::Cycle;

/// A block that has started.
#[derive(Debug)]
pub struct Block<W: Warp> {
    /// Its place in the grid.
    pub position: [u32; 3],
    /// In the order of their threads.
    pub warps: Vec<W>,
    /// Its shared memory.
    pub shared: W::Shared,
}

/// Whether a warp can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// It can.
    Running,
    /// It waits for the others of its block.
    AtBarrier,
    /// It waits for some of them, at a named barrier.
    AtNamedBarrier,
    /// All its threads have ended.
    Ended,
}

/// What a block asks of its warps.
pub trait Warp {
    /// The memory that they share.
    type Shared: std::fmt::Debug;

    /// Whether it can run.
    fn state(&self) -> State;

    /// Goes on from the barrier that holds it.
    fn leave_barrier(&mut self);

    /// See [`Spin::cycle`](crate::spin::Spin::cycle).
    fn cycle(&self, changes: u64) -> Option<Cycle>;
}

impl<W: Warp> Block<W> {
    pub(crate) fn has_ended(&self) -> bool {
        self.warps.iter().all(|warp| warp.state() == State::Ended)
    }

    /// Lets the warps at the barrier go on if all that have not ended are there.
    pub(crate) fn open_barrier(&mut self) {
        if self.warps.iter().all(|warp| warp.state() != State::Running) {
            let held = self.warps.iter_mut().filter(|warp| warp.state() == State::AtBarrier);
            held.for_each(W::leave_barrier);
        }
    }

    /// Whether nothing new can happen in it before memory has changed more than `changes` times.
    pub(crate) fn is_stuck(&self, changes: u64) -> bool {
        let cycle = |warp: &W| warp.cycle(changes);
        let is_shut = self.warps.iter().any(|warp| cycle(warp) == Some(Cycle::WithoutBarrier));
        self.warps.iter().all(|warp| match warp.state() {
            // An arrival counts as a change.
            State::Ended | State::AtNamedBarrier => true,
            State::AtBarrier if is_shut => true,
            _ => cycle(warp).is_some(),
        })
    }
}
