//! The operations that only some chips have. Each is little more than one instruction.

use super::Lowerer;
use super::memory::WIDEST;
use super::packing::{pack_word, repack};
use super::products::TILE_WORDS;
use super::variables::{NO_COMPONENTS, View, register_type};
use crate::ir::{Bounds, Elem, Extension, MatrixLayout, Op, Operation, Variable};
use crate::memory::Ordering;
use crate::ssa::{Opcode, Queue, Type, Value};

const NONE: Value = Value::NONE;

/// A set of [`Extension`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extensions(u16);

impl Extensions {
    /// The empty set.
    pub const NONE: Self = Self(0);

    /// The set with `more` in it.
    #[must_use]
    pub const fn with(self, more: &[Extension]) -> Self {
        match more {
            [] => self,
            [first, rest @ ..] => Self(self.0 | 1 << first.value()).with(rest),
        }
    }

    /// Whether `extension` is in the set.
    #[inline]
    pub const fn contains(self, extension: Extension) -> bool {
        self.0 >> extension.value() & 1 != 0
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn extension(&mut self, index: u32, operation: &Operation) {
        if operation.op() == Op::GroupMma {
            self.note_factor_bounds(operation);
        } else if self.options.checked {
            self.require_room(operation);
        }
        // An array gives its address.
        let [a, b, c, d, e] = core::array::from_fn(|position| {
            let operand = operation.operands().nth(position);
            operand.map_or(NONE, |operand| self.scalar(operand))
        });
        let number = self.e.bits(a).unwrap_or(0) as u32;
        let commit = |queue: Queue| (Opcode::Commit, [NONE; 3], [queue.value().into(), 0]);
        let wait = |queue: Queue| (Opcode::Await, [NONE; 3], [queue.value().into(), number]);
        let (opcode, arguments, immediates) = match operation.op() {
            Op::CommitCopies => commit(Queue::Copies),
            Op::CommitStores => commit(Queue::Stores),
            Op::CommitProducts => commit(Queue::Products),
            Op::WaitCopies => wait(Queue::Copies),
            Op::WaitStores => wait(Queue::Stores),
            Op::WaitProducts => wait(Queue::Products),
            Op::ClusterBarrier => (Opcode::ClusterBarrier, [NONE; 3], [0; 2]),
            Op::MbarrierInit => (Opcode::MbarrierInit, [a, b, NONE], [0; 2]),
            Op::MbarrierArrive | Op::MbarrierExpect => {
                (Opcode::MbarrierArrive, [a, b, NONE], [0; 2])
            }
            Op::MbarrierWait => {
                (Opcode::MbarrierWait, [a, self.e.with_constant(Opcode::And, b, 1), NONE], [0; 2])
            }
            Op::MbarrierArriveAt => (Opcode::MbarrierArrive, [a, NONE, b], [0; 2]),
            Op::TensorLoad | Op::TensorMulticast => {
                let is_shared = operation.op() == Op::TensorMulticast && self.cluster_blocks > 1;
                let blocks = if is_shared { (1 << self.cluster_blocks.min(16)) - 1 } else { 0 };
                (Opcode::TensorLoad, [a, e, self.corner(operation.operand(1), [c, d])], [blocks, 0])
            }
            Op::TensorStore => {
                (Opcode::TensorStore, [a, NONE, self.corner(operation.operand(1), [c, d])], [0; 2])
            }
            Op::AsyncFence => {
                (Opcode::AsyncFence, [NONE; 3], [self.fences_global_memory.into(), 0])
            }
            op @ (Op::ShrinkRegisters | Op::GrowRegisters) => {
                (Opcode::SetRegisters, [NONE; 3], [number, (op == Op::GrowRegisters).into()])
            }
            op => {
                match op {
                    Op::CopyAsync => self.copy_async(operation),
                    Op::Mma => self.mma(operation),
                    Op::TensorExtent => {}
                    Op::TensorIndex => self.set_result(operation, &[b]),
                    Op::GroupFactor => self.set_result(operation, &[a]),
                    Op::TensorMap => self.declare_tensor_map(index, operation),
                    Op::Accumulator => self.declare_accumulator(operation, number),
                    Op::GroupMma => self.group_mma(operation, a, [b, c], d),
                    Op::ReadAccumulator | Op::WriteAccumulator => {
                        self.access_accumulator(operation, a, b)
                    }
                    _ => self.move_tiles(operation),
                }
                return;
            }
        };
        self.e.push(opcode, Type::None, arguments, immediates);
    }

    fn copy_async(&mut self, operation: &Operation) {
        let [to, from] = [1, 3].map(|position| self.index(operation.operand(position)));
        let (shared, global) = (operation.operand(0), operation.operand(2));
        let Some(target) = self.locate(shared, to, Bounds::Default, Ordering::PLAIN) else {
            return;
        };
        let size = self.item(shared).size();
        let (piece, nothing) = (size.min(WIDEST), self.e.i32(0));
        let (source, offset, bytes_read) =
            match self.locate(global, from, operation.bounds(), Ordering::PLAIN) {
                None => (self.array(global).address, 0, nothing),
                Some(source) if source.guard == NONE => (source.address, source.offset, NONE),
                Some(source) => {
                    let all = self.e.i32(piece);
                    (source.address, source.offset, self.e.select(source.guard, all, nothing))
                }
            };
        for start in (0..size).step_by(piece as usize) {
            let source = self.e.with_constant(Opcode::Add, source, (offset + start).into());
            let arguments = [target.address, target.guard, self.e.list(&[source, bytes_read])];
            self.e.push(Opcode::CopyAsync, Type::None, arguments, [piece, target.offset + start]);
        }
    }

    fn move_tiles(&mut self, operation: &Operation) {
        let index = self.index(operation.operand(1));
        let (array, layout) = (operation.operand(0), operation.matrix_layout());
        let (item, is_load) = (self.item(array), operation.op() == Op::LoadTiles);
        let stored = if is_load { View::NONE } else { self.view(operation.operand(2)) };
        let Some(row) = self.locate(array, index, operation.bounds(), Ordering::PLAIN) else {
            let zero = self.e.constant(register_type(item.elem()), 0);
            return self.result_components(operation).fill(zero);
        };
        let [in_range, all_are] = self.rows_in_range(&row);
        let immediates = [(layout == MatrixLayout::ColMajor).into(), row.offset];
        let whole = |this: &mut Self| {
            let mut words = NO_COMPONENTS;
            if is_load {
                let arguments = [row.address, NONE, NONE];
                let whole = this.e.push(Opcode::LoadTiles, Type::None, arguments, immediates);
                this.e.split(whole, Type::I32, &mut words[..TILE_WORDS]);
            } else {
                let packed = this.packed_view(item, stored);
                let arguments = [row.address, NONE, this.e.list(&packed[..TILE_WORDS])];
                this.e.push(Opcode::StoreTiles, Type::None, arguments, immediates);
            }
            words
        };
        // Whatever the type, a lane moves eight halves of words.
        let half = if item.width() == 8 { item.elem() } else { Elem::U16 };
        let partial = |this: &mut Self| {
            let (elements, mut words) =
                (this.tile_elements(&row, in_range, layout, half), NO_COMPONENTS);
            let mut halves = NO_COMPONENTS;
            this.warp_barrier();
            if is_load {
                halves = elements.map(|element| this.load(&element)[0]);
                for (word, pair) in words.iter_mut().zip(halves.chunks(2)) {
                    *word = pack_word(&mut this.e, half, pair);
                }
            } else {
                if half == Elem::U16 {
                    let packed = this.packed_view(item, stored);
                    repack(&mut this.e, [item, half.x8()], &packed, &mut halves);
                } else {
                    halves = core::array::from_fn(|at| stored.at(this.components, at));
                }
                elements.iter().zip(halves).for_each(|(element, it)| this.store(element, &[it]));
            }
            this.warp_barrier();
            words
        };
        let results = (Type::I32, if is_load { TILE_WORDS } else { 0 });
        let words = self.whole_or_partial(all_are, results, whole, partial);
        if is_load {
            let result = self.result_range(operation);
            repack(&mut self.e, [Elem::U32.x4(), item], &words, &mut self.components[result]);
        }
    }

    /// The map of a tensor copy, and the coordinates of its corner from the innermost out.
    fn corner(&mut self, map: Variable, [row, column]: [Value; 2]) -> Value {
        let (body, mut list) = (self.body, [NONE, column, row, NONE, NONE, NONE]);
        let rank = body.map_behind(map).map_or(2, |it| usize::from(it.rank));
        // Each holds its coordinate, but for the last, which holds the address.
        for (place, indexed) in (3..).zip(body.indexed_maps(map)) {
            list[if place <= rank { place } else { 0 }] = self.scalar(indexed);
        }
        self.e.list(&list[..=rank])
    }

    fn declare_tensor_map(&mut self, index: u32, operation: &Operation) {
        let number = self.survey.operations[index as usize].detail;
        let map = self.e.leaf(Opcode::TensorMap, Type::I64, [number, 0]);
        self.set_result(operation, &[map]);
    }
}
