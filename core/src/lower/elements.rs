//! A fragment's elements, one by one.
//!
//! To a kernel each element is one lane's, but a chip may hold copies. PTX repeats a lane's elements in its later
//! registers. A [tiled](super::tiles) unit may give the same ones to two lanes, the *twins*: then the first half is
//! the lower twin's own, and the second half the upper one's.

use super::matrix_bounds::by_layout;
use super::tiles::{Elements, twin_bit};
use super::warp::shuffle;
use super::{Lowerer, MatrixUnit};
use crate::ir::{Builtin, Matrix, Op, Operation};
use crate::ssa::{Opcode, ShuffleMode, Value};

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn element_access(&mut self, operation: &Operation) {
        let Some(matrix) = self.body.matrix(operation.operand(0)) else { return };
        let (op, registers) = (operation.op(), self.vector(operation.operand(0)));
        let held: Elements = match op {
            Op::MatrixLen => {
                let count = self.e.i32(self.own_count(matrix) as u32);
                return self.set_result(operation, &[count]);
            }
            Op::MatrixRow | Op::MatrixColumn => {
                let coordinate =
                    |place| by_layout(matrix, place)[usize::from(op == Op::MatrixColumn)];
                self.places(matrix).into_iter().map(coordinate).collect()
            }
            _ => self.unpack_elements(matrix, &registers),
        };
        match operation.result().and_then(|it| self.body.matrix(it)) {
            Some(result) if op == Op::MatrixCast => {
                let cast =
                    |it: &Value| self.arithmetic.cast(&mut self.e, matrix.elem, result.elem, *it);
                let elements: Elements = held.iter().map(cast).collect();
                self.set_elements(operation, result, &elements);
            }
            Some(result) => {
                let elements = self.inserted(operation, matrix, &held);
                self.set_elements(operation, result, &elements);
            }
            None => {
                let (own, chosen) =
                    (self.own_elements(matrix, &held), self.small_index(operation.operand(1)));
                let value = self.choose(chosen, own.len() as u8, |_, at| own[usize::from(at)]);
                self.set_result(operation, &[value]);
            }
        }
    }

    fn own_count(&self, matrix: Matrix) -> usize {
        let [rows, columns] = matrix.dimensions();
        (rows * columns / self.capabilities.warp_size) as usize
    }

    /// Whether the lane is the upper twin, if it is either.
    fn is_upper_twin(&mut self, matrix: Matrix, held: &[Value]) -> Option<Value> {
        let is_tiled = matches!(self.capabilities.matrix_unit, MatrixUnit::Tiled(_));
        (is_tiled && held.len() > self.own_count(matrix)).then(|| {
            let lane = self.builtin(Builtin::LanePos);
            let bit = self.e.with_constant(Opcode::And, lane, twin_bit(matrix).into());
            self.e.with_constant(Opcode::Ne, bit, 0)
        })
    }

    fn own_elements(&mut self, matrix: Matrix, held: &[Value]) -> Elements {
        let (count, is_upper) = (self.own_count(matrix), self.is_upper_twin(matrix, held));
        (0..count)
            .map(|at| is_upper.map_or(held[at], |it| self.e.select(it, held[count + at], held[at])))
            .collect()
    }

    fn inserted(&mut self, operation: &Operation, matrix: Matrix, held: &[Value]) -> Elements {
        let (chosen, value) =
            (self.small_index(operation.operand(1)), self.scalar(operation.operand(2)));
        let count = self.own_count(matrix);
        // Which element of each half is replaced, and by what.
        let mut changes = [[chosen, value]; 2];
        let is_upper = self.is_upper_twin(matrix, held);
        if let Some(is_upper) = is_upper {
            let (bit, everyone) = (self.e.i32(twin_bit(matrix)), self.full_warp());
            for (position, own) in [chosen, value].into_iter().enumerate() {
                let is_known = self.e.bits(own).is_some();
                let twins = if is_known {
                    own
                } else {
                    shuffle(&mut self.e, ShuffleMode::Xor, own, bit, everyone)
                };
                changes[0][position] = self.e.select(is_upper, twins, own);
                changes[1][position] = self.e.select(is_upper, own, twins);
            }
        }
        let distinct = if is_upper.is_some() { held } else { &held[..count] };
        let replace = |(at, old): (usize, &Value)| {
            let [chosen, value] = changes[at / count];
            let is_chosen = self.e.with_constant(Opcode::Eq, chosen, (at % count) as u64);
            self.e.select(is_chosen, value, *old)
        };
        distinct.iter().enumerate().map(replace).collect()
    }

    /// Fills the result's registers, with `elements` repeated or cut short as they need.
    fn set_elements(&mut self, operation: &Operation, result: Matrix, elements: &[Value]) {
        let count = self.register_count(result) * 4 / result.elem.size() as usize;
        let elements: Elements = elements.iter().copied().cycle().take(count).collect();
        let registers = self.pack_elements(result, &elements);
        self.set_result(operation, &registers);
    }
}
