//! Named barriers. On a chip that has none, each is a word of shared memory.
//!
//! Its lower half counts the warps that have arrived, and its upper half the phases. The last warp to arrive
//! moves on to the next phase, and those that wait spin until they see that. A block's warps all keep running, so
//! the spin ends.

use super::Lowerer;
use super::memory::Location;
use crate::ErrorKind;
use crate::ir::{Builtin, Elem, NAMED_BARRIERS, Op, Operation};
use crate::memory::{Consistency, Scope};
use crate::ssa::{Access, AtomicOp, Opcode, Space, Type, Value};

const NONE: Value = Value::NONE;
const WORD: u32 = 4;
const PHASE: u32 = 1 << 16;

impl Lowerer<'_, '_> {
    pub(super) fn named_barrier(&mut self, operation: &Operation) -> Result<(), ErrorKind> {
        let [number, threads] = [0, 1]
            .map(|it| self.body.constant(operation.operand(it)).map_or(0, |it| it.bits() as u32));
        let (waits, warp_size) = (operation.op() == Op::BarrierWait, self.capabilities.warp_size);
        if !threads.is_multiple_of(warp_size) {
            let feature =
                "named barriers for a count of threads that is not a multiple of its 64 lanes";
            return Err(ErrorKind::Unsupported { feature, target: self.capabilities.target });
        }
        let Some(counters) = self.survey.counters else {
            let opcode = if waits { Opcode::BarrierWait } else { Opcode::BarrierArrive };
            self.e.push(opcode, Type::None, [NONE; 3], [number, threads]);
            return Ok(());
        };
        let mut counter = self.counters(counters);
        counter.offset = WORD * number;
        counter.access.ordering = Consistency::Relaxed.at(Scope::Block);

        self.warp_barrier();
        self.fence(Consistency::Release.at(Scope::Block));
        let lane = self.builtin(Builtin::LanePos);
        let is_first_lane = self.e.with_constant(Opcode::Eq, lane, 0);
        let branch = self.e.open(Opcode::If, is_first_lane);
        self.count_arrival(counter, threads / warp_size, waits);
        self.e.close(branch);
        if waits {
            self.fence(Consistency::Acquire.at(Scope::Block));
        }
        self.warp_barrier();
        Ok(())
    }

    fn count_arrival(&mut self, counter: Location, warps: u32, waits: bool) {
        let one = self.e.i32(1);
        let before = self.push_atomic(counter, AtomicOp::Add, &[one]);
        let arrived = self.e.with_constant(Opcode::And, before, (PHASE - 1).into());
        let is_last = self.e.with_constant(Opcode::Eq, arrived, (warps - 1).into());
        let to_next_phase = self.e.i32(PHASE - warps);
        self.push_atomic(counter.guarded(is_last), AtomicOp::Add, &[to_next_phase]);
        if waits {
            let repeat = self.e.open(Opcode::Loop, NONE);
            let now = self.peek(counter, Type::I32);
            let (changed, phase) = (self.e.xor(now, before), self.e.i32(PHASE));
            let has_moved_on = self.e.le_u(phase, changed);
            self.e.jump_if(has_moved_on, Opcode::Break, repeat);
            self.e.jump(Opcode::Continue, repeat);
            self.e.close(repeat);
        }
    }

    /// At the kernel's start. A block that has a named barrier has a thread for each counter.
    #[cold]
    pub(super) fn clear_counters(&mut self, counters: u32) {
        let (mut own, thread) = (self.counters(counters), self.builtin(Builtin::ThreadPos));
        own.address = self.advance(own.address, thread, WORD);
        own.guard = self.e.with_constant(Opcode::LtU, thread, NAMED_BARRIERS.into());
        let zero = self.e.i32(0);
        self.store(&own, &[zero]);
        self.block_barrier();
    }

    /// The first of them.
    fn counters(&mut self, offset: u32) -> Location {
        let address =
            self.e.leaf(Opcode::SharedAddress, Type::I32, [offset, WORD * NAMED_BARRIERS]);
        Location::plain(Access::plain(Space::Shared, 0), address, 0, Elem::U32.into())
    }
}
