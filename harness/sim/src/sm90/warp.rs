//! A warp, as the hardware starts it.

use super::cohorts::Cohorts;
use super::named::NamedBarriers;
use super::registers::Registers;
use super::{Function, LANES};
use crate::block::{self, State};
use crate::memory::Cells;
use crate::spin::{Cycle, Spin};
use crate::value::{Word, ones};
use std::collections::VecDeque;

pub(super) struct Warp {
    pub(super) state: State,
    /// The number in its block of its first thread.
    pub(super) first_thread: u32,
    /// The instruction that runs next, or the barrier that holds it.
    pub(super) at: usize,
    pub(super) own: Own,
    /// Each lane's stack in turn.
    pub(super) private: Cells,
    pub(super) copies: Copies,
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

/// A block's shared memory and named barriers.
#[derive(Debug)]
pub(super) struct Shared {
    pub(super) cells: Cells,
    /// For each word, whether an asynchronous copy to it has not been waited for.
    pub(super) is_awaited: Vec<bool>,
    pub(super) barriers: NamedBarriers,
}

impl Shared {
    pub(super) fn undefined(bytes: usize) -> Self {
        Self {
            cells: Cells::undefined(bytes),
            is_awaited: vec![false; bytes.div_ceil(4)],
            barriers: NamedBarriers::default(),
        }
    }
}

/// Words that asynchronous copies have read, with the places in shared memory that they go to.
#[derive(Default)]
pub(super) struct Copies {
    pub(super) open: Vec<(u64, Word)>,
    /// Oldest first, each with the scoreboard that it holds.
    pub(super) groups: VecDeque<(u8, Vec<(u64, Word)>)>,
}

impl Warp {
    pub(super) fn start(function: &Function, first_thread: u32, threads: u32) -> Self {
        let active = ones((threads - first_thread).min(LANES as u32)) as u32;
        let registers = Registers::new(function.registers);
        Self {
            state: State::Running,
            first_thread,
            at: 0,
            own: Own { active, cohorts: Cohorts::new(active), registers },
            private: Cells::undefined(LANES * function.stack_bytes as usize),
            copies: Copies::default(),
            spin: Spin::default(),
            has_polled: false,
            is_on_a_copy: false,
            poison_source: None,
            has_read_early: false,
        }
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
        self.spin.cycle(changes)
    }
}
