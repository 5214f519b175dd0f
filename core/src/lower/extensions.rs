//! The operations that only some chips have. Each is little more than one instruction.

use super::Lowerer;
use super::memory::WIDEST;
use super::packing::{pack, unpack};
use super::variables::{NO_COMPONENTS, register_type};
use crate::ir::{Bounds, Extension, MatrixLayout, Op, Operation};
use crate::memory::Ordering;
use crate::ssa::{Opcode, Queue, Type, Value};

const NONE: Value = Value::NONE;
/// The registers of four tiles of 16-bit numbers.
const TILE_WORDS: usize = 4;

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
        if self.options.checked {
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
                (Opcode::TensorLoad, [a, e, self.e.list(&[b, d, c])], [blocks, 0])
            }
            Op::TensorStore => (Opcode::TensorStore, [a, NONE, self.e.list(&[b, d, c])], [0; 2]),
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
                    Op::TensorMap => self.declare_tensor_map(index, operation),
                    Op::Accumulator => self.declare_accumulator(operation, number),
                    Op::GroupMma => self.group_mma(operation, a, [b, c], d),
                    Op::ReadAccumulator => self.read_accumulator(operation, a, b),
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
        let components = if is_load { NO_COMPONENTS } else { self.vector(operation.operand(2)) };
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
                let packed = pack(&mut this.e, item, |at| components[at]);
                let arguments = [row.address, NONE, this.e.list(&packed[..TILE_WORDS])];
                this.e.push(Opcode::StoreTiles, Type::None, arguments, immediates);
            }
            words
        };
        let partial = |this: &mut Self| {
            let (elements, mut words) =
                (this.tile_elements(&row, in_range, layout, item.elem()), NO_COMPONENTS);
            this.warp_barrier();
            if is_load {
                let loaded = elements.map(|element| this.load(&element)[0]);
                words = pack(&mut this.e, item, |at| loaded[at]);
            } else {
                elements
                    .iter()
                    .zip(components)
                    .for_each(|(element, it)| this.store(element, &[it]));
            }
            this.warp_barrier();
            words
        };
        let results = (Type::I32, if is_load { TILE_WORDS } else { 0 });
        let words = self.whole_or_partial(all_are, results, whole, partial);
        if is_load {
            let result = self.result_range(operation);
            unpack(&mut self.e, item, &words, &mut self.components[result]);
        }
    }

    /// The hardware multiplies eight columns at a time.
    fn mma(&mut self, operation: &Operation) {
        let item = self.item(operation.operand(0));
        let [a, b, mut sums] = [0, 1, 2].map(|position| self.vector(operation.operand(position)));
        let (a, b) = (pack(&mut self.e, item, |at| a[at]), pack(&mut self.e, item, |at| b[at]));
        let (a, ty) = (self.e.list(&a[..TILE_WORDS]), register_type(item.elem()).value());
        for (b, sums) in b.chunks(2).zip(sums.chunks_mut(4)) {
            let lists = [a, self.e.list(b), self.e.list(sums)];
            let whole = self.e.push(Opcode::Mma, Type::None, lists, [ty.into(), 0]);
            self.e.split(whole, Type::F32, sums);
        }
        self.set_result(operation, &sums);
    }

    fn declare_tensor_map(&mut self, index: u32, operation: &Operation) {
        let number = self.survey.operations[index as usize].detail;
        let map = self.e.leaf(Opcode::TensorMap, Type::I64, [number, 0]);
        self.set_result(operation, &[map]);
    }

    fn declare_accumulator(&mut self, operation: &Operation, columns: u32) {
        let registers = self.e.push(Opcode::Accumulator, Type::None, [NONE; 3], [columns / 2, 0]);
        self.set_result(operation, &[registers]);
    }

    fn group_mma(&mut self, operation: &Operation, sums: Value, factors: [Value; 2], keep: Value) {
        let [a, b] = factors.map(|address| self.descriptor(address));
        if !self.follows_a_product() {
            self.e.push(Opcode::ProductFence, Type::None, [NONE; 3], [0; 2]);
        }
        let ty = register_type(self.item(operation.operand(1)).elem()).value();
        let arguments = [sums, NONE, self.e.list(&[a, b, keep])];
        self.e.push(Opcode::GroupMma, Type::None, arguments, [ty.into(), 0]);
    }

    /// Whether only arithmetic has come since the last product, so that its fence serves.
    fn follows_a_product(&self) -> bool {
        let earlier = (0..self.e.next_value().index()).rev();
        let mut opcodes = earlier.map(|index| self.e.node(Value(index)).opcode());
        opcodes.find(|opcode| !opcode.class().is_pure() && *opcode != Opcode::List)
            == Some(Opcode::GroupMma)
    }

    /// Describes swizzled rows of 128 bytes, in packs of eight, to the tensor cores.
    fn descriptor(&mut self, address: Value) -> Value {
        const UNIT_BITS: u64 = 4;
        const ADDRESS_MASK: u64 = (1 << 18) - 1;
        const PACK_STRIDE: u64 = (1024 >> UNIT_BITS) << 32;
        const SWIZZLE_128: u64 = 1 << 62;
        let within_block = self.e.with_constant(Opcode::And, address, ADDRESS_MASK);
        let start = self.e.with_constant(Opcode::ShrU, within_block, UNIT_BITS);
        let start = self.e.convert(Opcode::WidenU, Type::I64, start);
        self.e.with_constant(Opcode::Or, start, SWIZZLE_128 | PACK_STRIDE)
    }

    fn read_accumulator(&mut self, operation: &Operation, sums: Value, column: Value) {
        let mut register = self.e.bits(column).unwrap_or(0) as u32 / 2;
        let components = NO_COMPONENTS.map(|_| {
            register += 1;
            self.e.push(Opcode::ReadAccumulator, Type::F32, [sums, NONE, NONE], [register - 1, 0])
        });
        self.set_result(operation, &components);
    }
}
