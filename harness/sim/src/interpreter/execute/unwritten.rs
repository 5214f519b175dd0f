//! Tells a read of shared memory that nothing writes from one that races with a write yet to come.
//!
//! Both give poison. When that becomes a fault, the fault is held back and the block runs on, as if
//! undefined values were zero. If it then races, that is reported as well, and first.

use super::Executor;
use crate::interpreter::code::Space;
use crate::interpreter::fault::Fault;
use crate::interpreter::value::{Origin, Poison};

/// The most steps that a thread gets from then on, since zeros may keep it in a loop.
const WORK_LIMIT: u64 = 1 << 26;

impl Executor<'_, '_> {
    /// Gives the fault back, or lets its instruction run again.
    #[cold]
    pub(super) fn hold_back(&mut self, fault: Fault) -> Result<(), Fault> {
        let Some(Poison { origin: Origin::Unwritten, pc, .. }) = fault.poison() else {
            return Err(fault);
        };
        let array = self.machine.code.instructions[pc as usize].action.array();
        if !array.is_some_and(|it| matches!(self.array(it).space, Space::Shared { .. })) {
            return Err(fault);
        }
        for values in [&mut *self.cells, &mut self.warp.registers, &mut self.warp.fragments] {
            values.iter_mut().for_each(|value| *value = value.or(Ok(0)));
        }
        self.machine.held_fault.get_or_insert(fault);
        self.machine.work_limit = self.machine.work_limit.min(WORK_LIMIT);
        self.machine.work_left = self.machine.work_left.min(WORK_LIMIT);
        Ok(())
    }
}
