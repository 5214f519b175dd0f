//! Decodes the operations that only some chips have.

use super::Decoder;
use crate::interpreter::action::{Action, AsyncAction, MatrixAction, Queue, Reach};
use crate::interpreter::code::{ArrayId, FragmentId, Source};
use scopegen::ir::{
    Bounds, Elem, Matrix, MatrixLayout, MatrixRole, Op, Operation, Variable, VariableKind,
};

/// The numbers that a lane holds of four tiles.
const COMPONENTS: std::ops::Range<u8> = 0..8;

const GROUP_ROWS: u32 = 64;

/// From the start of a group's factor to its end: it is 32 bytes of each row of 128.
const fn factor_bytes(rows: u32) -> u32 {
    (rows - 1) * 128 + 32
}

const fn square(role: MatrixRole, elem: Elem) -> Matrix {
    Matrix::new(role, [16; 3], elem, MatrixLayout::RowMajor)
}

impl Decoder<'_> {
    pub(super) fn extension(&mut self, operation: &Operation, operands: &[Variable]) -> Option<()> {
        let op = operation.op();
        match (op, operands) {
            (Op::CopyAsync, &[shared, to, global, from]) => {
                self.copy_async(operation, [shared, to], [global, from]);
            }
            (Op::LoadTiles | Op::StoreTiles, _) => self.move_tiles(operation, operands),
            (Op::Mma, &[a, b, c]) => self.mma(operation.result()?, [a, b, c]),
            (Op::Accumulator, _) => self.declare_accumulator(operation.result()?)?,
            (Op::ReadAccumulator, &[sums, column]) => {
                self.read_accumulator(operation.result()?, sums, column)?;
            }
            (Op::GroupMma, &[sums, a, b, keep]) => {
                let (columns, factors) =
                    (self.columns(sums)?, [a, b].map(|it| self.views[&it].array));
                let product =
                    MatrixAction::GroupMulAdd { sums: self.fragments[&sums], columns, factors };
                let sources =
                    self.starts_and_values(&[a, b, keep], [GROUP_ROWS, columns].map(factor_bytes));
                self.emit(Action::Matrix(product), None, &sources);
            }
            (Op::ClusterBarrier, _) => self.emit(Action::Barrier(Reach::Cluster), None, &[]),
            (Op::TensorMap, _) => {}
            _ => {
                let action = Action::Async(self.async_action(op, operands)?);
                let boxed = operands.iter().find_map(|it| match self.body.kind(*it)? {
                    VariableKind::TensorMap(map) => Some(map.rows * map.columns * map.elem.size()),
                    _ => None,
                });
                let sources = self.starts_and_values(operands, [boxed.unwrap_or(1), 1]);
                match op {
                    Op::MbarrierWait | Op::GrowRegisters => self.poll(action, &sources)?,
                    _ => self.emit(action, None, &sources),
                }
            }
        }
        Some(())
    }

    fn async_action(&self, op: Op, operands: &[Variable]) -> Option<AsyncAction> {
        let array = |position: usize| -> Option<ArrayId> {
            Some(self.views.get(operands.get(position)?)?.array)
        };
        let map = || match self.body.kind(*operands.get(1)?)? {
            VariableKind::TensorMap(map) => Some(map),
            _ => None,
        };
        Some(match op {
            Op::AsyncFence => AsyncAction::Fence,
            Op::CommitCopies => AsyncAction::Commit(Queue::Copies),
            Op::CommitStores => AsyncAction::Commit(Queue::Stores),
            Op::CommitProducts => AsyncAction::Commit(Queue::Products),
            Op::WaitCopies => AsyncAction::Await(Queue::Copies),
            Op::WaitStores => AsyncAction::Await(Queue::Stores),
            Op::WaitProducts => AsyncAction::Await(Queue::Products),
            Op::MbarrierInit => AsyncAction::Init(array(0)?),
            Op::MbarrierArrive | Op::MbarrierExpect => AsyncAction::Arrive(array(0)?),
            Op::MbarrierArriveAt => AsyncAction::ArriveAt(array(0)?),
            Op::MbarrierWait => AsyncAction::Test(array(0)?),
            Op::TensorLoad | Op::TensorMulticast => AsyncAction::TensorLoad {
                array: array(0)?,
                map: map()?,
                mbarriers: array(4)?,
                reach: if op == Op::TensorLoad { Reach::Block } else { Reach::Cluster },
            },
            Op::TensorStore => AsyncAction::TensorStore { array: array(0)?, map: map()? },
            Op::ShrinkRegisters => AsyncAction::SetRegisters { grows: false },
            Op::GrowRegisters => AsyncAction::SetRegisters { grows: true },
            _ => return None,
        })
    }

    /// The first byte of each array and the value of each scalar. A tensor map has neither. The
    /// operation touches so many `bytes` of its first and second array.
    fn starts_and_values(&mut self, operands: &[Variable], bytes: [u32; 2]) -> Vec<Source> {
        let mut bytes = bytes.into_iter();
        let source = |&operand: &Variable| match self.body.kind(operand)? {
            VariableKind::TensorMap(_) => None,
            _ if self.views.contains_key(&operand) => Some(self.start_of(operand, bytes.next()?)),
            _ => Some(self.source(operand, 0)),
        };
        operands.iter().filter_map(source).collect()
    }

    /// Where `array` starts; or, if it is shorter than `bytes`, a place past the end of every array.
    fn start_of(&mut self, array: Variable, bytes: u32) -> Source {
        let (view, items) = (self.accessed(array, true), bytes.div_ceil(self.item(array).size()));
        let [needed, nowhere] = [items.into(), 1 << 40].map(|it| self.constant(it));
        let fits = self.compute(Op::Le, Elem::U64, &[needed, view.length]);
        self.temporary(Action::Select, &[fits, view.start, nowhere])
    }

    fn copy_async(&mut self, copy: &Operation, [shared, to]: [Variable; 2], source: [Variable; 2]) {
        let (to, from) = (self.index(to), self.index(source[1]));
        for component in 0..self.item(shared).width() {
            let (read, address) = self.address(copy, source[0], from, component);
            let value = self.temporary(Action::Async(AsyncAction::Fetch(read)), &address);
            let (write, mut sources) =
                self.address(&copy.with_bounds(Bounds::Default), shared, to, component);
            sources.push(value);
            self.emit(Action::Async(AsyncAction::Copy(write)), None, &sources);
        }
    }

    fn move_tiles(&mut self, operation: &Operation, operands: &[Variable]) {
        let (row, layout) = (self.index(operands[1]), operation.matrix_layout());
        for component in COMPONENTS {
            let (access, mut sources) = self.address(operation, operands[0], row, component);
            sources.extend(self.sources(&operands[2..], component));
            match operation.result() {
                Some(result) => {
                    let load = Action::Matrix(MatrixAction::LoadTiles(access, layout));
                    self.assign(result, component, load, &sources);
                }
                None => self.emit(
                    Action::Matrix(MatrixAction::StoreTiles(access, layout)),
                    None,
                    &sources,
                ),
            }
        }
    }

    fn mma(&mut self, result: Variable, operands: [Variable; 3]) {
        let [a, b, c] = [0, 1, 2].map(|position| {
            let matrix = square(MatrixRole::ALL[position], self.item(operands[position]).elem());
            let known = self.workbenches.get(&matrix).copied();
            let fragment = known.unwrap_or_else(|| self.cleared_fragment(matrix));
            self.workbenches.insert(matrix, fragment);
            for component in COMPONENTS {
                let value = self.source(operands[position], component);
                self.emit(
                    Action::Matrix(MatrixAction::Gather(fragment, component)),
                    None,
                    &[value],
                );
            }
            fragment
        });
        self.emit(Action::Matrix(MatrixAction::MulAdd([c, a, b, c])), None, &[]);
        self.scatter(result, c);
    }

    fn scatter(&mut self, result: Variable, fragment: FragmentId) {
        for component in COMPONENTS {
            let action = Action::Matrix(MatrixAction::Scatter(fragment, component));
            self.assign(result, component, action, &[]);
        }
    }

    fn columns(&self, accumulator: Variable) -> Option<u32> {
        match self.body.kind(accumulator)? {
            VariableKind::Accumulator { columns, .. } => Some(columns),
            _ => None,
        }
    }

    fn declare_accumulator(&mut self, accumulator: Variable) -> Option<()> {
        self.fragments.insert(accumulator, FragmentId(self.code.fragments.len() as u32));
        for _ in 0..self.columns(accumulator)? / 16 {
            self.cleared_fragment(square(MatrixRole::Accumulator, Elem::F32));
        }
        Some(())
    }

    fn read_accumulator(
        &mut self,
        result: Variable,
        sums: Variable,
        column: Variable,
    ) -> Option<()> {
        let column = self.fixed(column)?;
        let first = self.fragments[&sums];
        self.emit(Action::Matrix(MatrixAction::RequireSettled(first)), None, &[]);
        self.scatter(result, FragmentId(first.0 + column as u32 / 16));
        Some(())
    }
}
