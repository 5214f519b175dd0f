//! Decodes what a whole warp does together: the operations on fragments, and barriers.

use super::{Decoder, View};
use crate::interpreter::action::{Action, Arrival, MatrixAction};
use crate::interpreter::code::{Fragment, FragmentId};
use scopegen::ir::{Builtin, Elem, Matrix, Op, Operation, Variable, VariableKind};

impl Decoder<'_> {
    pub(super) fn declare_fragment(&mut self, variable: Variable, matrix: Matrix) {
        let id = self.cleared_fragment(matrix);
        self.fragments.insert(variable, id);
    }

    pub(super) fn cleared_fragment(&mut self, matrix: Matrix) -> FragmentId {
        let id = FragmentId(self.code.fragments.len() as u32);
        let fragment = Fragment { matrix, offset: self.code.fragment_elements };
        self.code.fragment_elements = fragment.elements().end;
        self.code.fragments.push(fragment);
        self.emit(Action::Clear(id), None, &[]);
        id
    }

    pub(super) fn whole_warp(
        &mut self,
        operation: &Operation,
        operands: &[Variable],
    ) -> Option<()> {
        match (operation.op(), operands) {
            (op @ (Op::BarrierArrive | Op::BarrierWait), &[number, threads]) => {
                let (number, threads) = (self.fixed(number)? as u8, self.fixed(threads)? as u32);
                let arrival = Arrival { number, threads, waits: op == Op::BarrierWait };
                self.emit(Action::NamedBarrier(arrival), None, &[]);
            }
            (op @ (Op::MatrixRow | Op::MatrixColumn | Op::MatrixExtract), &[matrix, index]) => {
                let action = match op {
                    Op::MatrixRow => MatrixAction::Row,
                    Op::MatrixColumn => MatrixAction::Column,
                    _ => MatrixAction::Extract,
                };
                let (action, index) =
                    (Action::Matrix(action(self.fragments[&matrix])), self.index(index));
                self.assign(operation.result()?, 0, action, &[index]);
            }
            _ => self.matrix(operation, operands)?,
        }
        Some(())
    }

    fn matrix(&mut self, operation: &Operation, operands: &[Variable]) -> Option<()> {
        let result = operation.result().map(|result| self.fragments[&result]);
        let (action, sources) = match (operation.op(), operands) {
            (Op::WarpBarrier, _) => (MatrixAction::Meet, Vec::new()),
            (Op::MatrixFill, _) => (MatrixAction::Fill(result?), self.sources(operands, 0)),
            (Op::MatrixCast, [from]) => {
                (MatrixAction::Cast([result?, self.fragments[from]]), Vec::new())
            }
            (Op::MatrixInsert, &[from, index, value]) => {
                let from = self.fragments[&from];
                if from != result? {
                    self.emit(Action::Matrix(MatrixAction::Cast([result?, from])), None, &[]);
                }
                (MatrixAction::Insert(result?), vec![self.index(index), self.source(value, 0)])
            }
            (Op::MatrixMulAdd, [a, b, c]) => {
                let [a, b, c] = [a, b, c].map(|operand| self.fragments[operand]);
                (MatrixAction::MulAdd([result?, a, b, c]), Vec::new())
            }
            (Op::MatrixLoad | Op::MatrixStore, [array, stride, stored @ ..]) => {
                let View { array, start, length } =
                    self.accessed(*array, self.is_checked(operation));
                let action = match stored {
                    [stored] => MatrixAction::Store(
                        self.fragments[stored],
                        array,
                        operation.matrix_layout(),
                    ),
                    _ => MatrixAction::Load(result?, array),
                };
                let limit =
                    if self.is_checked(operation) { length } else { self.constant(u64::MAX) };
                (action, vec![start, self.source(*stride, 0), limit])
            }
            _ => return None,
        };
        self.emit(Action::Matrix(action), None, &sources);
        Some(())
    }

    pub(super) fn matrix_len(&mut self, result: Variable, matrix: Variable) {
        let elements = self.code.fragments[self.fragments[&matrix].index()].elements().len();
        let sources = [
            self.constant(elements as u64),
            self.temporary(Action::Builtin(Builtin::WarpSize), &[]),
        ];
        self.assign(result, 0, Action::Compute(Op::Div, Elem::U32), &sources);
    }

    /// The bits of an operand that must be a constant.
    pub(super) fn fixed(&self, operand: Variable) -> Option<u64> {
        let VariableKind::Constant(constant) = self.body.kind(operand)? else { return None };
        Some(constant.bits())
    }
}
