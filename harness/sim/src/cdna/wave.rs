//! A wave, as the hardware starts it.

use super::descriptor::Input;
use super::execute::Machine;
use super::inst::{EXEC, Operand};
use super::memory::{ARGUMENTS, PACKET};
use super::registers::Registers;
use super::value::{LANES, Word, ones};
use super::waits::Waits;
use crate::block::{State, Warp};
use crate::memory::Cells;
use crate::spin::{Cycle, Spin};

pub(super) struct Wave {
    pub(super) state: State,
    /// Of the next instruction, or of the barrier that holds it.
    pub(super) address: u64,
    pub(super) registers: Registers,
    pub(super) waits: Waits,
    /// For each lane. Empty if the kernel declares none.
    pub(super) scratch: Vec<Cells>,
    /// The vector operands that `m0` is added to: a bit for each source, then one for the result.
    pub(super) indexing: u32,
    /// The vector registers that `v_writelane` has written, whose lanes hold scalars.
    pub(super) spill_rows: Vec<Operand>,
    pub(super) spin: Spin<Registers>,
    /// Whether it has made an access that [polls](super::inst::Access::polls) on this loop trip.
    pub(super) has_polled: bool,
    /// The address of the latest instruction that read poison from memory or from another lane.
    pub(super) poison_source: Option<u64>,
}

impl Warp for Wave {
    type Shared = Cells;

    fn state(&self) -> State {
        self.state
    }

    fn leave_barrier(&mut self) {
        (self.state, self.address) = (State::Running, self.address + 4);
        self.spin.pass_barrier();
    }

    fn cycle(&self, changes: u64) -> Option<Cycle> {
        self.spin.cycle(changes)
    }
}

impl Wave {
    pub(super) fn start(machine: &mut Machine<'_, '_>, block: [u32; 3], first_thread: u32) -> Self {
        let descriptor = &machine.function.descriptor;
        let mut registers = Registers::new(descriptor.vector_registers);
        for &(first, input) in &descriptor.inputs {
            let (count, word) = match input {
                Input::Packet => (2, Word::new(PACKET)),
                Input::Arguments => (2, Word::new(ARGUMENTS)),
                Input::Preloaded(offset) => {
                    let word = machine.global.read(ARGUMENTS + u64::from(offset), 4);
                    (1, word.unwrap_or(Word::poison(32)))
                }
                Input::ScratchBytes => (1, Word::new(descriptor.scratch_bytes.into())),
                Input::BlockPosition(axis) => (1, Word::new(block[axis].into())),
            };
            registers.set_scalar(Operand::Scalar { first, count }, word);
        }
        let lanes = (machine.dispatch.threads() - first_thread).min(LANES as u32);
        registers.set_scalar(EXEC, Word::new(ones(lanes)));
        for (lane, thread) in (first_thread..first_thread + lanes).enumerate() {
            let [x, y, z] = machine.dispatch.thread_position(thread);
            let position = u64::from(x | y << 10 | z << 20) & ones(10 * descriptor.thread_axes);
            registers.set_lane(Operand::Vector { first: 0, count: 1 }, lane, Word::new(position));
        }
        let scratch_bytes = descriptor.scratch_bytes as usize;
        let scratch_lanes = if scratch_bytes == 0 { 0 } else { LANES };
        Self {
            state: State::Running,
            address: machine.function.entry,
            registers,
            waits: Waits::new(descriptor.vector_registers),
            scratch: (0..scratch_lanes).map(|_| Cells::undefined(scratch_bytes)).collect(),
            indexing: 0,
            spill_rows: Vec::new(),
            spin: Spin::default(),
            has_polled: false,
            poison_source: None,
        }
    }
}
