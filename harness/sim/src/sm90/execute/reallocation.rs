//! Registers that a block's warps hand to each other.

use super::Turn;
use crate::fault::Cause;
use crate::sm90::cubin::RESERVED_REGISTERS;
use crate::sm90::inst::Predicate;
use crate::sm90::registers::ALL;
use crate::value::Word;

impl Turn<'_, '_, '_> {
    pub(super) fn shrink(&mut self, registers: u32, lanes: u32) -> Result<(), Cause> {
        let spare = self.warp.registers.checked_sub(registers);
        self.shared.groups.spare_registers += spare.ok_or_else(|| self.wrong_way(registers))?;
        self.run_with_group(lanes)?;
        self.warp.registers = registers;
        self.warp.own.registers.forget_from(registers - RESERVED_REGISTERS);
        Ok(())
    }

    pub(super) fn grow(
        &mut self,
        registers: u32,
        succeeds: Predicate,
        lanes: u32,
    ) -> Result<(), Cause> {
        let wanted = registers.checked_sub(self.warp.registers);
        let wanted = wanted.ok_or_else(|| self.wrong_way(registers))?;
        let spare = self.shared.groups.spare_registers.checked_sub(wanted);
        if let Some(spare) = spare {
            self.run_with_group(lanes)?;
            (self.shared.groups.spare_registers, self.warp.registers) = (spare, registers);
        } else {
            self.delay("registers that no warp gives up");
        }
        let outcome = Word::new(if spare.is_some() { ALL } else { 0 });
        self.warp.own.registers.set_predicate(succeeds, lanes, outcome);
        Ok(())
    }

    fn wrong_way(&self, registers: u32) -> Cause {
        let held = self.warp.registers;
        Cause::Invalid(format!("cannot take a thread from {held} registers to {registers}"))
    }
}
