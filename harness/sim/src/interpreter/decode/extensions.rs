//! Decodes the operations that only some chips have.

use super::Decoder;
use crate::interpreter::action::{Action, AsyncAction, MatrixAction, Queue, Reach};
use crate::interpreter::code::{ArrayId, Source};
use scopegen::ir::{Bounds, Elem, Op, Operation, TensorMap, Variable, VariableKind};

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
            (Op::ReadAccumulator | Op::WriteAccumulator, _) => {
                self.access_accumulator(operation, operands)?;
            }
            (Op::GroupMma, &[sums, a, b, keep]) => self.group_mma(sums, [a, b], keep)?,
            (Op::ClusterBarrier, _) => self.emit(Action::Barrier(Reach::Cluster), None, &[]),
            (Op::TensorMap | Op::TensorExtent | Op::GroupFactor, _) => {}
            (Op::TensorIndex, &[_, coordinate]) => {
                let coordinate = self.source(coordinate, 0);
                self.assign(operation.result()?, 0, Action::Copy, &[coordinate]);
            }
            (Op::TensorLoad | Op::TensorMulticast | Op::TensorStore, _) => {
                self.tensor_copy(op, operands)?;
            }
            _ => {
                let action = Action::Async(self.async_action(op, operands)?);
                let sources = self.starts_and_values(operands);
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
        let map = || self.map(*operands.get(1)?);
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

    fn map(&self, variable: Variable) -> Option<TensorMap> {
        let VariableKind::TensorMap(map) = self.body.kind(variable)? else { return None };
        Some(map)
    }

    fn tensor_copy(&mut self, op: Op, operands: &[Variable]) -> Option<()> {
        let &[shared, map, row, column, ref mbarrier @ ..] = operands else { return None };
        let (described, mut corner) = (self.map(map)?, vec![column, row]);
        corner.extend(self.body.indexed_maps(map).take(described.outer_rank()));
        let mut corner = self.sources(&corner, 0);
        corner.resize(6, Source::ZERO);
        let (mut sources, half) =
            (vec![self.start_of(shared, described.box_bytes())], self.constant(32));
        for pair in corner.chunks(2) {
            let upper = self.compute(Op::Shl, Elem::U64, &[pair[1], half]);
            sources.push(self.compute(Op::Or, Elem::U64, &[pair[0], upper]));
        }
        sources.extend(self.starts_and_values(mbarrier));
        self.emit(Action::Async(self.async_action(op, operands)?), None, &sources);
        Some(())
    }

    /// The first byte of each mbarrier and the value of each scalar.
    fn starts_and_values(&mut self, operands: &[Variable]) -> Vec<Source> {
        let source = |&operand: &Variable| match self.views.contains_key(&operand) {
            true => self.start_of(operand, 1),
            false => self.source(operand, 0),
        };
        operands.iter().map(source).collect()
    }

    /// Where `array` starts; or, if it is shorter than `bytes`, a place past the end of every array.
    pub(super) fn start_of(&mut self, array: Variable, bytes: u32) -> Source {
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
        for component in 0..self.item(operands[0]).width() {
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
}
