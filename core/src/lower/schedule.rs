//! Directions to the instruction scheduler and the wave, passed on with their operands as immediates.

use super::Lowerer;
use crate::ir::{Constant, Op, Operation};
use crate::ssa::{Opcode, Type, Value};

impl Lowerer<'_, '_> {
    pub(super) fn schedule(&mut self, operation: &Operation) {
        let [a, b, c] = [0, 1, 2].map(|position| {
            self.body.constant(operation.operand(position)).map_or(0, Constant::bits) as u32
        });
        let opcode = match operation.op() {
            Op::ScheduleBarrier => Opcode::ScheduleBarrier,
            Op::ScheduleGroupBarrier => Opcode::ScheduleGroupBarrier,
            Op::WaitVm => Opcode::WaitVm,
            Op::WaitLgkm => Opcode::WaitLgkm,
            _ => Opcode::SetPriority,
        };
        self.e.push(opcode, Type::None, [Value::NONE; 3], [a | b << 16, c]);
    }
}
