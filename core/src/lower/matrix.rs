//! Cooperative matrices. A fragment is a variable whose lanes are opaque 32-bit registers.

use super::Lowerer;
use super::variables::{Lanes, NO_LANES};
use crate::ErrorKind;
use crate::ir::{Elem, Matrix, Op, Operation, Variable};
use crate::ssa::{Fragment, Opcode, Type, Value};

const NONE: Value = Value::NONE;

/// Two 16-bit elements share a register.
const fn register_type(matrix: Matrix) -> Type {
    if matches!(matrix.elem, Elem::F32) { Type::F32 } else { Type::I32 }
}

impl Lowerer<'_, '_> {
    pub(super) fn declare_matrix(&mut self, operation: &Operation) -> Result<(), ErrorKind> {
        let elem = operation.item().elem();
        if elem == Elem::BF16 && !self.capabilities.bf16 {
            return Err(ErrorKind::Unsupported {
                feature: "bf16 matrices",
                target: self.capabilities.target,
            });
        }
        let zero = self.e.constant(if elem == Elem::F32 { Type::F32 } else { Type::I32 }, 0);
        self.result_lanes(operation).fill(zero);
        Ok(())
    }

    pub(super) fn matrix(&mut self, operation: &Operation) {
        let subject = operation.result().unwrap_or(operation.operand(2));
        let Some(matrix) = self.body.matrix(subject) else { return };
        match operation.op() {
            Op::MatrixFill => {
                let value = self.scalar(operation.operand(0));
                let register =
                    if matrix.elem == Elem::F32 { value } else { self.e.pack_halves(value, value) };
                self.result_lanes(operation).fill(register);
            }
            Op::MatrixMulAdd => self.multiply_add(operation, matrix),
            _ => self.transfer(operation, matrix),
        }
    }

    /// A load or store. Lanes touch each other's elements, so the warp meets before and after.
    fn transfer(&mut self, operation: &Operation, matrix: Matrix) {
        let (array, stride) = (self.array(operation.operand(0)), self.scalar(operation.operand(1)));
        let immediates = |matrix| [Fragment::new(matrix).0.into(), array.space.value().into()];
        self.e.push(Opcode::WarpBarrier, Type::None, [NONE; 3], [0; 2]);
        if operation.op() == Op::MatrixLoad {
            let whole = self.e.push(
                Opcode::MatrixLoad,
                Type::None,
                [array.address, stride, NONE],
                immediates(matrix),
            );
            let registers = self.registers_of(whole, matrix);
            self.set_result(operation, &registers);
        } else {
            let registers = self.fragment_list(operation.operand(2));
            let stored = Matrix { layout: operation.matrix_layout(), ..matrix };
            self.e.push(
                Opcode::MatrixStore,
                Type::None,
                [array.address, stride, registers],
                immediates(stored),
            );
        }
        self.e.push(Opcode::WarpBarrier, Type::None, [NONE; 3], [0; 2]);
    }

    fn multiply_add(&mut self, operation: &Operation, d: Matrix) {
        let variables = [0, 1, 2].map(|position| operation.operand(position));
        let [Some(a), Some(b), Some(c)] = variables.map(|variable| self.body.matrix(variable))
        else {
            return;
        };
        let lists = variables.map(|variable| self.fragment_list(variable));
        let registers = if c.elem == Elem::F32 || d.elem == Elem::F32 {
            self.product(lists, [a, b, c, d])
        } else {
            // From f16 to f16 the hardware may sum in f16. So sum to f32, and round in a second product.
            let wide = Matrix { elem: Elem::F32, ..d };
            let sums = self.product(lists, [a, b, c, wide]);
            let zeros = [self.e.i32(0); NO_LANES.len()];
            let lists = [(&zeros, a), (&zeros, b), (&sums, wide)]
                .map(|(lanes, matrix)| self.list_of(lanes, matrix));
            self.product(lists, [a, b, wide, d])
        };
        self.set_result(operation, &registers);
    }

    fn product(&mut self, lists: [Value; 3], [a, b, c, d]: [Matrix; 4]) -> Lanes {
        let pair =
            |low, high| u32::from(Fragment::new(low).0) | u32::from(Fragment::new(high).0) << 16;
        let whole = self.e.push(Opcode::MatrixMulAdd, Type::None, lists, [pair(a, b), pair(c, d)]);
        self.registers_of(whole, d)
    }

    fn register_count(&self, matrix: Matrix) -> usize {
        (self.capabilities.fragment_registers)(matrix).into()
    }

    fn registers_of(&mut self, whole: Value, matrix: Matrix) -> Lanes {
        let (mut registers, count) = (NO_LANES, self.register_count(matrix));
        self.e.split(whole, register_type(matrix), &mut registers[..count]);
        registers
    }

    fn list_of(&mut self, registers: &Lanes, matrix: Matrix) -> Value {
        let count = self.register_count(matrix);
        self.e.list(&registers[..count])
    }

    fn fragment_list(&mut self, variable: Variable) -> Value {
        let (registers, count) = (self.vector(variable), self.stored(variable).len());
        self.e.list(&registers[..count])
    }
}
