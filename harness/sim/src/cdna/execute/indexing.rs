//! Registers whose numbers are computed: how LLVM indexes an array that it keeps in them.

use super::Turn;
use crate::cdna::inst::{Action, Inst, M0, Operand};
use crate::cdna::value::flag;
use crate::fault::Cause;

impl Turn<'_, '_, '_> {
    /// The index is the low byte of `m0`.
    pub(super) fn set_indexing(&mut self, inst: &Inst, operands: Option<u32>) {
        let index = self.wave.registers.scalar(inst.uses[0]).moved(|bits| bits & 0xff);
        self.wave.registers.set_scalar(inst.defs[0], index);
        self.wave.indexing = operands.unwrap_or(self.wave.indexing);
    }

    /// The instruction with the registers that it comes to use. A source past them is poison.
    pub(super) fn indexed(&self, inst: &Inst) -> Result<Inst, Cause> {
        let (operands, is_scalar) = match inst.action {
            Action::MoveRelative { source } => (if source { 1 } else { 8 }, true),
            Action::Vector(_) => (self.wave.indexing, false),
            _ => return Ok(inst.clone()),
        };
        let index = self.wave.registers.scalar(M0).defined();
        let index = index.ok_or(Cause::PoisonUsed("a register's address"))?;
        let descriptor = &self.machine.function.descriptor;
        let moved = |operand: Operand| {
            let (first, count, declared) = match operand {
                Operand::Scalar { first, count } if is_scalar => {
                    (first, count, descriptor.scalar_registers)
                }
                Operand::Vector { first, count } => (first, count, descriptor.first_accumulator),
                other => return Some(other),
            };
            let fits = u64::from(first) + index + u64::from(count) <= declared.into();
            fits.then(|| operand.part(index as u32, count.into()))
        };
        let mut inst = inst.clone();
        for (_, source) in (0..3).zip(&mut inst.uses).filter(|(at, _)| flag(operands, *at)) {
            *source = moved(*source).unwrap_or(Operand::Poison);
        }
        if flag(operands, 3) {
            inst.defs[0] = moved(inst.defs[0]).ok_or(Cause::IndexPastRegisters)?;
        }
        Ok(inst)
    }
}
