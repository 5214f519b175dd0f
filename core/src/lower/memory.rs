//! Arrays, addresses, bounds checks and accesses.

use super::Lowerer;
use super::indices::{Index, resize};
use super::packing::{Registers, pack, unpack};
use super::survey::Uses;
use super::variables::{Components, NO_COMPONENTS, register_type};
use crate::ir::{Bounds, Class, Item, Op, Operation, Variable};
use crate::memory::{Consistency, Ordering};
use crate::ssa::{Access, Opcode, Space, Type, Value};

const NONE: Value = Value::NONE;
/// The bytes of the widest access.
pub(super) const WIDEST: u32 = 16;

/// The start of an array.
#[derive(Clone, Copy)]
pub(super) struct Array {
    /// A plain access to it.
    pub(super) access: Access,
    pub(super) address: Value,
    item: Item,
    read_only: bool,
}

/// One item of an array.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub(super) address: Value,
    pub(super) offset: u32,
    /// Whether the index is in range, or `NONE` if the access happens regardless.
    pub(super) guard: Value,
    pub(super) access: Access,
    pub(super) item: Item,
}

impl Location {
    /// An item at `address` plus `offset`, neither checked nor ordered.
    pub(super) const fn plain(access: Access, address: Value, offset: u32, item: Item) -> Self {
        let access = Access { width: Registers::of(item).width, ..access };
        Self { address, offset, guard: NONE, access, item }
    }

    pub(super) const fn guarded(self, guard: Value) -> Self {
        Self { guard, ..self }
    }

    /// The arguments and immediates of an access to the `piece`-th 16 bytes.
    pub(super) fn operands(&self, piece: u32, data: Value) -> ([Value; 3], [u32; 2]) {
        ([self.address, self.guard, data], [self.access.to_bits(), self.offset + piece * WIDEST])
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn declare_array(&mut self, index: u32, operation: &Operation) {
        let opcode = if operation.op() == Op::Shared {
            Opcode::SharedAddress
        } else {
            Opcode::PrivateAddress
        };
        let length = self.scalar(operation.operand(0));
        let bytes =
            (self.e.bits(length).unwrap_or(0) as u32).saturating_mul(operation.item().size());
        let address =
            self.e.leaf(opcode, Type::I32, [self.survey.operations[index as usize].detail, bytes]);
        self.set_result(operation, &[address, length]);
    }

    pub(super) fn declare_slice(&mut self, operation: &Operation) {
        let array = self.array(operation.operand(0));
        let (start, end) = (self.index(operation.operand(1)), self.index(operation.operand(2)));
        // Whatever the kernel's options, since an access through it may be checked by its own setting.
        let [first, end] = if operation.bounds() == Bounds::Unchecked {
            [start, end].map(|it| it.wrapped(&mut self.e, self.index_type))
        } else {
            let (length, end) = (self.length(operation.operand(0)), end.at_least_zero(&mut self.e));
            let ty = self.e.ty(length);
            let [first, end] = [start, end].map(|it| it.saturated(&mut self.e, ty));
            let end = self.e.binary(Opcode::MinU, end, length);
            [first, self.e.binary(Opcode::MaxU, end, first)]
        };
        let address_type = self.e.ty(array.address);
        let step = start.step(&mut self.e, address_type);
        let slice = [self.advance(array.address, step, array.item.size()), self.e.sub(end, first)];
        self.set_result(operation, &slice);
    }

    pub(super) fn declare_view(&mut self, operation: &Operation) {
        let (array, length) = (self.array(operation.operand(0)), self.length(operation.operand(0)));
        let (from, to) = (array.item.size().ilog2(), operation.item().size().ilog2());
        let scale = if from > to { Opcode::Shl } else { Opcode::ShrU };
        let length = self.e.with_constant(scale, length, from.abs_diff(to).into());
        self.set_result(operation, &[array.address, length]);
    }

    #[inline]
    pub(super) fn array(&mut self, variable: Variable) -> Array {
        let root = self.body.root_array(variable);
        let item = self.item(variable);
        let own_address = self.stored(variable).first().copied();
        let Some(buffer) = self.body.nameless_parameter(root) else {
            let is_shared = matches!(self.body.classify(root), Some((Class::Shared, _)));
            let space = if is_shared { Space::Shared } else { Space::Private };
            let access = Access::plain(space, root.declaration().unwrap_or(0));
            return Array { access, address: own_address.unwrap_or(NONE), item, read_only: false };
        };
        let address = own_address.unwrap_or_else(|| self.pointer(buffer.position.into()));
        let read_only = self.options.no_alias
            && !self.survey.hands_over
            && !self.survey.parameters[usize::from(buffer.position)]
                .uses
                .intersects(Uses::WRITTEN | Uses::COPIED_TO);
        let number = if self.options.no_alias { buffer.position.into() } else { 0 };
        Array { access: Access::plain(Space::Global, number), address, item, read_only }
    }

    /// `address + count × size`, in the address's own width.
    pub(super) fn advance(&mut self, address: Value, count: Value, size: u32) -> Value {
        if let Some(count) = self.e.bits(count).or((size == 0).then_some(0)) {
            return self.e.with_constant(Opcode::Add, address, count.wrapping_mul(size.into()));
        }
        if self.e.ty(address) == Type::I64 {
            if self.e.ty(count) == Type::I64 {
                let size = self.e.like(count, size.into());
                return self.e.mul_add(count, size, address);
            }
            let size = self.e.i32(size);
            return self.e.ternary(Opcode::MulAddWide, count, size, address);
        }
        let count = resize(&mut self.e, count, Type::I32);
        let (address, count, size) =
            self.split_off_rows(address, count, size).unwrap_or((address, count, size));
        let size = self.e.i32(size);
        self.e.ternary(Opcode::MulAdd, count, size, address)
    }

    /// In 32 bits, `(x + row × n) ÷ components × size` is `x ÷ components × size + row × (n ÷ components × size)` if
    /// `components` divides both `n` and `size`, even where the sum wraps. That is how a tile of vectors is
    /// indexed, and a loop over its rows is then left with one step. Gives that step's operands.
    fn split_off_rows(
        &mut self,
        address: Value,
        count: Value,
        size: u32,
    ) -> Option<(Value, Value, u32)> {
        let operands = |value, opcode| {
            Some(self.e.node(value)).filter(|it| it.opcode() == opcode).map(|it| it.arguments)
        };
        let [sum, shift, _] = operands(count, Opcode::ShrU)?;
        let ([a, b, _], components) = (operands(sum, Opcode::Add)?, 1 << self.e.bits(shift)?);
        let (x, row, n) = [(a, b), (b, a)].into_iter().find_map(|(x, rows)| {
            let [row, n, _] = operands(rows, Opcode::Mul)?;
            let n = self.e.bits(n)? as u32;
            (n | size).is_multiple_of(components).then_some((x, row, n))
        })?;
        let (x, item_size) = (self.e.binary(Opcode::ShrU, x, shift), self.e.i32(size));
        Some((self.e.mul_add(x, item_size, address), row, (n / components).wrapping_mul(size)))
    }

    /// Like [`advance`](Self::advance), but leaves a small constant for the access to add.
    pub(super) fn address_of(&mut self, start: Value, index: Value, size: u32) -> (Value, u32) {
        const LARGEST_OFFSET: u64 = 1 << 30;
        match self.e.bits(index).map(|index| index.saturating_mul(size.into())) {
            Some(offset @ ..LARGEST_OFFSET) => (start, offset as u32),
            // A sum in 64 bits wraps just as the address does.
            _ if let Some((rest, step)) = self.wide_sum(index)
                && let offset @ ..LARGEST_OFFSET = step.saturating_mul(size.into()) =>
            {
                (self.advance(start, rest, size), offset as u32)
            }
            _ => (self.advance(start, index, size), 0),
        }
    }

    #[inline]
    fn wide_sum(&self, index: Value) -> Option<(Value, u64)> {
        let sum =
            Some(self.e.node(index)).filter(|it| it.ty() == Type::I64 && it.is(Opcode::Add))?;
        Some((sum.arguments[0], self.e.bits(sum.arguments[1])?))
    }

    #[inline]
    pub(super) fn is_checked(&self, bounds: Bounds) -> bool {
        bounds == Bounds::Checked || bounds == Bounds::Default && self.options.checked
    }

    /// Where `array[index]` is, or `None` if a bounds check is known to fail.
    #[inline]
    pub(super) fn locate(
        &mut self,
        array: Variable,
        index: Index,
        bounds: Bounds,
        ordering: Ordering,
    ) -> Option<Location> {
        let (mut guard, mut count) = (NONE, index.value);
        if self.is_checked(bounds) {
            let length = self.length(array);
            let [position, limit] = index.against(&mut self.e, length);
            if !self.is_known_below(position, limit) {
                let in_range = self.e.lt_u(position, limit);
                match self.e.bits(in_range) {
                    Some(0) => return None,
                    Some(_) => {}
                    None => guard = in_range,
                }
            }
            if self.e.ty(length) == Type::I32 {
                count = resize(&mut self.e, count, Type::I32);
            }
        }
        let Array { access, address, item, read_only } = self.array(array);
        let (address, offset) = self.address_of(address, count, item.size());
        let read_only = read_only && ordering.consistency == Consistency::Weak;
        let access = Access { width: Registers::of(item).width, ordering, read_only, ..access };
        Some(Location { address, offset, guard, access, item })
    }

    #[inline]
    pub(super) fn memory(&mut self, operation: &Operation) {
        let (op, ordering) = (operation.op(), operation.ordering());
        match op {
            Op::Fence => return self.fence(ordering),
            Op::Barrier => return self.block_barrier(),
            _ => {}
        }
        let (array, index) = (operation.operand(0), self.index(operation.operand(1)));
        let Some(mut location) = self.locate(array, index, operation.bounds(), ordering) else {
            let zero = self.e.constant(register_type(self.item(array).elem()), 0);
            return self.result_components(operation).fill(zero);
        };
        if location.access.space == Space::Global {
            location.access.hint = operation.cache_hint();
        }
        match op {
            Op::Load => {
                self.load_result(&location, operation);
            }
            Op::Store => {
                let value = self.view(operation.operand(2));
                let registers =
                    pack(&mut self.e, location.item, |at| value.at(self.components, at));
                self.store_registers(&location, &registers);
            }
            _ => {
                let old = self.atomic(location, operation);
                self.set_result(operation, &[old]);
            }
        }
    }

    pub(super) fn fence(&mut self, ordering: Ordering) {
        let access = Access { ordering, ..Access::plain(Space::Global, 0) };
        self.e.push(Opcode::Fence, Type::None, [NONE; 3], [access.to_bits(), 0]);
    }

    pub(super) fn block_barrier(&mut self) {
        self.e.push(Opcode::Barrier, Type::None, [NONE; 3], [0; 2]);
    }

    #[inline]
    pub(super) fn load_result(&mut self, location: &Location, operation: &Operation) {
        let (registers, result) = (self.load_registers(location), self.result_range(operation));
        unpack(&mut self.e, location.item, &registers, &mut self.components[result]);
    }

    /// Of an item that is no wider than a tile.
    pub(super) fn load(&mut self, location: &Location) -> Components {
        let (registers, mut components) = (self.load_registers(location), NO_COMPONENTS);
        unpack(
            &mut self.e,
            location.item,
            &registers,
            &mut components[..location.item.width().into()],
        );
        components
    }

    fn load_registers(&mut self, location: &Location) -> Components {
        let is_ordered = location.access.ordering.consistency != Consistency::Weak;
        let opcode = if is_ordered { Opcode::LoadOrdered } else { Opcode::Load };
        let Registers { ty, count, .. } = Registers::of(location.item);
        let mut registers = NO_COMPONENTS;
        for (piece, registers) in (0..).zip(registers[..count].chunks_mut(registers_per_access(ty)))
        {
            let (arguments, immediates) = location.operands(piece, NONE);
            if let [only] = registers {
                *only = self.e.push(opcode, ty, arguments, immediates);
            } else {
                let whole = self.e.push(opcode, Type::None, arguments, immediates);
                self.e.split(whole, ty, registers);
            }
        }
        registers
    }

    pub(super) fn store(&mut self, location: &Location, components: &[Value]) {
        let registers = pack(&mut self.e, location.item, |at| components[at]);
        self.store_registers(location, &registers);
    }

    pub(super) fn store_registers(&mut self, location: &Location, registers: &Components) {
        let Registers { ty, count, .. } = Registers::of(location.item);
        let is_ordered = location.access.ordering.consistency != Consistency::Weak;
        let opcode = if is_ordered { Opcode::StoreOrdered } else { Opcode::Store };
        for (piece, registers) in (0..).zip(registers[..count].chunks(registers_per_access(ty))) {
            let (arguments, immediates) = location.operands(piece, self.e.list(registers));
            self.e.push(opcode, Type::None, arguments, immediates);
        }
    }
}

const fn registers_per_access(ty: Type) -> usize {
    (WIDEST * 8 / ty.bits()) as usize
}
