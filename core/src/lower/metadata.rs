//! Scalars, lengths, shapes and strides, wherever the calling convention puts them.
//!
//! Argument numbers follow the order of [`Kernel::arguments`](crate::ir::Kernel::arguments).

use super::Lowerer;
use super::indices::resize;
use super::packing::{Registers, unpack};
use crate::ir::{Convention, Op, Operation, Variable};
use crate::ssa::{Access, Opcode, Space, Type, Value, Width};

/// One of a tensor's two numbers per dimension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Shape,
    Stride,
}

impl Lowerer<'_, '_> {
    pub(super) fn metadata(&mut self, operation: &Operation) {
        let array = operation.operand(0);
        let value = if operation.op() == Op::Len {
            let length = self.length(array);
            resize(&mut self.e, length, self.index_type)
        } else {
            let extent = if operation.op() == Op::Shape { Extent::Shape } else { Extent::Stride };
            let dimension = self.small_index(operation.operand(1));
            self.extent(extent, array, dimension)
        };
        self.set_result(operation, &[value]);
    }

    pub(super) fn is_plain(&self) -> bool {
        self.options.convention == Convention::Plain
    }

    #[inline]
    pub(super) fn pointer(&mut self, argument: u32) -> Value {
        self.e.leaf(Opcode::Pointer, Type::I64, [argument, 0])
    }

    pub(super) fn log_address(&mut self) -> Value {
        let counts = self.survey.counts;
        self.pointer(if self.is_plain() {
            counts.parameters + counts.buffers + 2 * counts.dimensions
        } else {
            counts.buffers + 1 + u32::from(counts.scalar_arrays)
        })
    }

    fn argument(&mut self, argument: u32, ty: Type, width: Width) -> Value {
        self.e.leaf(Opcode::Argument, ty, [argument, width.value().into()])
    }

    #[inline(never)]
    pub(super) fn scalar_parameter(&mut self, variable: Variable) -> Value {
        let Some(scalar) = self.body.nameless_parameter(variable) else { return Value::NONE };
        let Registers { ty, width, .. } = Registers::of(scalar.item);
        let register = if self.is_plain() {
            self.argument(scalar.position.into(), ty, width)
        } else {
            let counts = &self.survey.counts;
            let array = self.pointer(
                counts.buffers + 1 + u32::from(counts.scalar_array[scalar.item.elem() as usize]),
            );
            self.load_invariant(ty, width, array, u32::from(scalar.index) * scalar.item.size())
        };
        let mut value = [Value::NONE];
        unpack(&mut self.e, scalar.item, &[register], &mut value);
        value[0]
    }

    /// An array's length in items.
    #[inline]
    pub(super) fn length(&mut self, array: Variable) -> Value {
        let Some(buffer) = self.body.nameless_parameter(array) else {
            return self.stored(array).get(1).copied().unwrap_or(Value::NONE);
        };
        let known = self.survey.parameters[usize::from(buffer.position)].length;
        if known != Value::NONE && self.e.is_available(known) {
            return known;
        }
        let (counts, position) = (self.survey.counts, u32::from(buffer.position));
        let length = if self.is_plain() {
            self.argument(counts.parameters + position, self.index_type, Width::Full)
        } else {
            let lengths = self.info_row(2 * counts.buffers);
            let elements = self.load_invariant(
                self.index_type,
                Width::Full,
                lengths,
                self.index_size() * (1 + position),
            );
            self.e.with_constant(Opcode::DivU, elements, buffer.item.width().into())
        };
        self.survey.parameters[usize::from(buffer.position)].length = length;
        length
    }

    pub(super) fn extent(&mut self, extent: Extent, tensor: Variable, dimension: Value) -> Value {
        let Some(tensor) = self.body.nameless_parameter(tensor) else { return Value::NONE };
        if self.is_plain() {
            let counts = self.survey.counts;
            let skipped = if extent == Extent::Stride { counts.dimensions } else { 0 };
            let before = self.survey.parameters[usize::from(tensor.position)].first_dimension;
            let first = counts.parameters + counts.buffers + skipped + u32::from(before);
            let argument = |this: &mut Self, dimension| {
                this.argument(first + u32::from(dimension), this.index_type, Width::Full)
            };
            return self.choose(dimension, tensor.rank, argument);
        }
        let number = 2 * u32::from(tensor.position) + u32::from(extent == Extent::Shape);
        let (row, dimension) = (self.info_row(number), self.within_info(number, dimension));
        let (address, offset) = self.address_of(row, dimension, self.index_size());
        self.load_invariant(self.index_type, Width::Full, address, offset + self.index_size())
    }

    /// Keeps a dimension past the rank from reading past `info`. Each later row has at least one
    /// number, and a length for each buffer follows the last.
    fn within_info(&mut self, row: u32, dimension: Value) -> Value {
        let buffers = u64::from(self.survey.counts.buffers);
        let (last_length, known_room) = (buffers - 1, 3 * buffers - u64::from(row));
        if !self.options.checked || self.e.bits(dimension).is_some_and(|it| it < known_room) {
            return dimension;
        }
        let rank = self.builtin(crate::ir::Builtin::Rank);
        let last = self.e.with_constant(Opcode::Add, rank, last_length);
        self.e.binary(Opcode::MinU, dimension, last)
    }

    pub(super) fn rank(&mut self) -> Value {
        if self.is_plain() {
            return self.e.i32(self.survey.counts.highest_rank.into());
        }
        let info = self.pointer(self.survey.counts.buffers);
        self.load_invariant(Type::I32, Width::Full, info, 0)
    }

    /// The bytes of a number in `info`.
    const fn index_size(&self) -> u32 {
        self.index_type.bits() / 8
    }

    /// One number before row number `row` of `info`, whose rows are a rank long.
    fn info_row(&mut self, row: u32) -> Value {
        let (info, rank) =
            (self.pointer(self.survey.counts.buffers), self.builtin(crate::ir::Builtin::Rank));
        self.advance(info, rank, self.index_size() * row)
    }

    fn load_invariant(&mut self, ty: Type, width: Width, address: Value, offset: u32) -> Value {
        // Only a dimension can take one past its array, and then only in an unchecked kernel.
        let is_always_valid =
            self.options.checked || self.e.node(address).opcode() == Opcode::Pointer;
        let access =
            Access { width, read_only: true, is_always_valid, ..Access::plain(Space::Global, 0) };
        self.e.number(
            Opcode::LoadInvariant,
            ty,
            [address, Value::NONE, Value::NONE],
            [access.to_bits(), offset],
        )
    }
}
