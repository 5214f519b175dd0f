//! A warp, as the hardware starts it.

use super::cohorts::Cohorts;
use super::mbarrier::Piece;
use super::queue::Queue;
use super::registers::Registers;
use super::shared::Shared;
use super::{Function, LANES};
use crate::block::{self, State};
use crate::memory::Cells;
use crate::spin::{Cycle, Spin};
use crate::value::{Word, ones};

pub(super) struct Warp {
    pub(super) state: State,
    /// Its number among the warps of the launch.
    pub(super) serial: u32,
    /// The number in its block of its first thread.
    pub(super) first_thread: u32,
    /// The instruction that runs next, or the barrier that holds it.
    pub(super) at: usize,
    pub(super) own: Own,
    /// Each lane's stack in turn.
    pub(super) private: Cells,
    /// Words that asynchronous copies have read, with the places in shared memory that they go to.
    pub(super) copies: Queue<(u64, Word)>,
    pub(super) stores: Queue<Store>,
    pub(super) products: Queue<Multiplication>,
    pub(super) delay: Option<Delay>,
    /// Those that each of its threads now has.
    pub(super) registers: u32,
    pub(super) spin: Spin<Own>,
    /// Whether it has read global memory on this loop trip as one that waits for a change would.
    pub(super) has_polled: bool,
    /// Whether it has been found parted by a `BRA.DIV` or a `BRA.CONV`. ptxas gives that case its own copy
    /// of the code, barriers included.
    pub(super) is_on_a_copy: bool,
    /// The latest instruction that read poison from memory or from another lane.
    pub(super) poison_source: Option<usize>,
    /// Whether that read where a copy had not been waited for.
    pub(super) has_read_early: bool,
}

/// With memory and its place in the code, this decides all that a warp does.
#[derive(Clone, PartialEq)]
pub(super) struct Own {
    /// The lanes that run.
    pub(super) active: u32,
    pub(super) cohorts: Cohorts,
    pub(super) registers: Registers,
}

/// A tensor store in flight.
pub(super) struct Store {
    pub(super) pieces: Vec<Piece>,
    /// The words of shared memory that it holds.
    pub(super) sources: Vec<u32>,
}

/// A warp's share of a product in flight.
pub(super) struct Multiplication {
    /// Among the instructions that the group runs together, from 1.
    pub(super) position: usize,
    /// The words of shared memory that it holds.
    pub(super) sources: Vec<u32>,
}

/// An instruction's latest try, which found that others have yet to do something.
#[derive(Clone, Copy)]
pub(super) struct Delay {
    pub(super) at: usize,
    /// What it waits for, as a report of an endless wait says it.
    pub(super) awaiting: &'static str,
    /// If the warp stays at it, the count of changes to memory at that time.
    pub(super) held_since: Option<u64>,
}

impl Warp {
    pub(super) fn start(function: &Function, serial: u32, first_thread: u32, threads: u32) -> Self {
        let active = ones((threads - first_thread).min(LANES as u32)) as u32;
        let registers = Registers::new(function.most_registers);
        Self {
            state: State::Running,
            serial,
            first_thread,
            at: 0,
            own: Own { active, cohorts: Cohorts::new(active), registers },
            private: Cells::undefined(LANES * function.stack_bytes as usize),
            copies: Queue::default(),
            stores: Queue::default(),
            products: Queue::default(),
            delay: None,
            registers: function.registers,
            spin: Spin::default(),
            has_polled: false,
            is_on_a_copy: false,
            poison_source: None,
            has_read_early: false,
        }
    }

    /// In its block.
    pub(super) fn number(&self) -> usize {
        self.first_thread as usize / LANES
    }
}

impl block::Warp for Warp {
    type Shared = Shared;

    fn state(&self) -> State {
        self.state
    }

    fn leave_barrier(&mut self) {
        (self.state, self.at) = (State::Running, self.at + 1);
        self.spin.pass_barrier();
    }

    fn cycle(&self, changes: u64) -> Option<Cycle> {
        let is_held = self.delay.is_some_and(|delay| delay.held_since == Some(changes));
        if is_held { Some(Cycle::WithoutBarrier) } else { self.spin.cycle(changes) }
    }
}
