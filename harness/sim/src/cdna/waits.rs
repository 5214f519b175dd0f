//! Which memory instructions a wave has not yet waited for.
//!
//! Each takes effect at once. But it counts as outstanding, and its result as unusable, until an
//! `s_waitcnt` proves that the slowest hardware would have finished it.

use super::inst::{Action, Inst, Operand, SCALAR_REGISTERS, Space};

/// Instructions that are counted together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Queue {
    /// `vmcnt`, in order.
    Vector,
    /// `lgkmcnt`, in order.
    Lds,
    /// `lgkmcnt`, in any order.
    Scalar,
    /// Both counters, in any order.
    Flat,
}

impl Queue {
    #[inline]
    fn of(action: &Action) -> Option<Self> {
        Some(match action {
            Action::ScalarLoad { .. } => Self::Scalar,
            Action::Gather { .. } | Action::Swizzle { .. } => Self::Lds,
            Action::Memory(access) => match access.space {
                Space::Global | Space::Scratch => Self::Vector,
                Space::Lds => Self::Lds,
                Space::Flat => Self::Flat,
            },
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
struct Ticket {
    queue: Queue,
    /// Its place in the queue, from 1.
    number: u64,
    /// The instruction's.
    address: u64,
}

pub(super) struct Waits {
    issued: [u64; 4],
    finished: [u64; 4],
    /// For each register, the latest load into it.
    loads: Vec<Option<Ticket>>,
    latest_lds_access: Option<Ticket>,
    /// The flat instructions that `vmcnt` has been seen to reach zero after, and `lgkmcnt`.
    flat_drained: [u64; 2],
}

impl Waits {
    pub(super) fn new(vector_registers: u32) -> Self {
        Self {
            issued: [0; 4],
            finished: [0; 4],
            loads: vec![None; SCALAR_REGISTERS + vector_registers as usize],
            latest_lds_access: None,
            flat_drained: [0; 2],
        }
    }

    /// Records the instruction at `address`. If it comes too early, gives the register that it may
    /// not touch yet and the address of the load into that.
    #[inline]
    pub(super) fn issue(&mut self, inst: &Inst, address: u64) -> Result<(), (usize, u64)> {
        let queue = Queue::of(&inst.action);
        if self.issued != self.finished {
            // A load may overwrite an earlier one that is sure to arrive first.
            let ordered = queue.filter(|queue| matches!(queue, Queue::Vector | Queue::Lds));
            inst.uses.iter().try_for_each(|operand| self.check(*operand, None))?;
            inst.defs.iter().try_for_each(|operand| self.check(*operand, ordered))?;
        }
        if let Some(queue) = queue {
            self.issued[queue as usize] += 1;
            let ticket = Some(Ticket { queue, number: self.issued[queue as usize], address });
            self.loads[inst.defs[0].registers()].fill(ticket);
            if matches!(inst.action, Action::Memory(_)) && queue == Queue::Lds {
                self.latest_lds_access = ticket;
            }
        }
        Ok(())
    }

    pub(super) fn wait(&mut self, vmcnt: u32, lgkmcnt: u32) {
        let flat = self.issued[Queue::Flat as usize];
        for (counter, (queue, left)) in
            [(Queue::Vector, vmcnt), (Queue::Lds, lgkmcnt)].into_iter().enumerate()
        {
            let finished = &mut self.finished[queue as usize];
            *finished = self.issued[queue as usize].saturating_sub(left.into()).max(*finished);
            if left == 0 {
                self.flat_drained[counter] = flat;
            }
        }
        if lgkmcnt == 0 {
            self.finished[Queue::Scalar as usize] = self.issued[Queue::Scalar as usize];
        }
        self.finished[Queue::Flat as usize] = self.flat_drained[0].min(self.flat_drained[1]);
    }

    /// The address of an instruction that may still be reading or writing LDS.
    pub(super) fn pending_lds_access(&self) -> Option<u64> {
        self.latest_lds_access.filter(|it| self.is_outstanding(*it)).map(|ticket| ticket.address)
    }

    #[inline]
    fn check(&self, operand: Operand, allowed: Option<Queue>) -> Result<(), (usize, u64)> {
        for register in operand.registers() {
            if let Some(load) = self.loads[register]
                && self.is_outstanding(load)
                && Some(load.queue) != allowed
            {
                return Err((register, load.address));
            }
        }
        Ok(())
    }

    #[inline]
    fn is_outstanding(&self, ticket: Ticket) -> bool {
        ticket.number > self.finished[ticket.queue as usize]
    }
}
