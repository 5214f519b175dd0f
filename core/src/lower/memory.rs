//! Arrays, addresses, bounds checks and accesses.

use super::Lowerer;
use super::arithmetic::negate;
use super::packing::{Registers, pack, unpack};
use super::survey::Uses;
use super::variables::{Components, NO_COMPONENTS, register_type};
use crate::ir::{Bounds, Class, Elem, Item, Op, Operation, Variable};
use crate::memory::{Consistency, Ordering, Scope};
use crate::ssa::{Access, AtomicOp, Opcode, Space, Type, Value};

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
    item: Item,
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
    fn operands(&self, piece: u32, data: Value) -> ([Value; 3], [u32; 2]) {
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
        let (start, mut end) =
            (self.scalar(operation.operand(1)), self.scalar(operation.operand(2)));
        // Whatever the kernel's options, since an access through it may be checked by its own setting.
        if operation.bounds() != Bounds::Unchecked {
            let length = self.length(operation.operand(0));
            end = self.e.binary(Opcode::MinU, end, length);
            end = self.e.binary(Opcode::MaxU, end, start);
        }
        let slice = [self.advance(array.address, start, array.item.size()), self.e.sub(end, start)];
        self.set_result(operation, &slice);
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
            return self.e.with_constant(Opcode::Add, address, count * u64::from(size));
        }
        if self.e.ty(address) == Type::I64 {
            let size = self.e.i32(size);
            return self.e.ternary(Opcode::MulAddWide, count, size, address);
        }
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
        match self.e.bits(index).map(|index| index * u64::from(size)) {
            Some(offset @ ..LARGEST_OFFSET) => (start, offset as u32),
            _ => (self.advance(start, index, size), 0),
        }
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
        index: Value,
        bounds: Bounds,
        ordering: Ordering,
    ) -> Option<Location> {
        let mut guard = NONE;
        let length = self.is_checked(bounds).then(|| self.length(array));
        if let Some(length) = length.filter(|it| !self.is_known_below(index, *it)) {
            let in_range = self.e.lt_u(index, length);
            match self.e.bits(in_range) {
                Some(0) => return None,
                Some(_) => {}
                None => guard = in_range,
            }
        }
        let Array { access, address, item, read_only } = self.array(array);
        let (address, offset) = self.address_of(address, index, item.size());
        let read_only = read_only && ordering.consistency == Consistency::Weak;
        let access = Access { width: Registers::of(item).width, ordering, read_only, ..access };
        Some(Location { address, offset, guard, access, item })
    }

    #[inline]
    pub(super) fn memory(&mut self, operation: &Operation) {
        let (op, ordering) = (operation.op(), operation.ordering());
        if let Op::Fence | Op::Barrier = op {
            let opcode = if op == Op::Fence { Opcode::Fence } else { Opcode::Barrier };
            self.e.push(
                opcode,
                Type::None,
                [NONE; 3],
                [Access { ordering, ..Access::plain(Space::Global, 0) }.to_bits(), 0],
            );
            return;
        }
        let (array, index) = (operation.operand(0), self.scalar(operation.operand(1)));
        let Some(location) = self.locate(array, index, operation.bounds(), ordering) else {
            let zero = self.e.constant(register_type(self.item(array).elem()), 0);
            return self.result_components(operation).fill(zero);
        };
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

    fn store_registers(&mut self, location: &Location, registers: &Components) {
        let Registers { ty, count, .. } = Registers::of(location.item);
        let is_ordered = location.access.ordering.consistency != Consistency::Weak;
        let opcode = if is_ordered { Opcode::StoreOrdered } else { Opcode::Store };
        for (piece, registers) in (0..).zip(registers[..count].chunks(registers_per_access(ty))) {
            let (arguments, immediates) = location.operands(piece, self.e.list(registers));
            self.e.push(opcode, Type::None, arguments, immediates);
        }
    }

    fn atomic(&mut self, mut location: Location, operation: &Operation) -> Value {
        let elem = location.item.elem();
        let by_sign = |signed, unsigned| if elem.is_signed() { signed } else { unsigned };
        location.access.atomic = match operation.op() {
            Op::AtomicSwap => AtomicOp::Swap,
            Op::AtomicMin => by_sign(AtomicOp::MinS, AtomicOp::MinU),
            Op::AtomicMax => by_sign(AtomicOp::MaxS, AtomicOp::MaxU),
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            Op::AtomicCas => AtomicOp::CompareAndSwap,
            _ => AtomicOp::Add,
        };
        let mut values = [self.scalar(operation.operand(2)), self.scalar(operation.operand(3))];
        if operation.op() == Op::AtomicSub {
            values[0] = if elem.is_float() {
                self.e.fneg(values[0])
            } else {
                negate(&mut self.e, values[0])
            };
        }
        let (Access { space, ordering, atomic, .. }, ty) = (location.access, register_type(elem));
        let may_leave_device = space == Space::Global && ordering.scope == Scope::System;
        match beyond_pcie(atomic, elem) {
            Some(opcode) if may_leave_device && self.capabilities.pcie_atomics_only => {
                self.retry_until_unchanged(location, opcode, values[0])
            }
            _ => self.push_atomic(&location, ty, &values),
        }
    }

    fn push_atomic(&mut self, location: &Location, ty: Type, values: &[Value]) -> Value {
        let (arguments, immediates) = location.operands(0, self.e.list(values));
        self.e.push(Opcode::Atomic, ty, arguments, immediates)
    }

    /// An atomic `opcode` as a loop of compare-and-swap. A lane that fails its bounds check reads
    /// zero both times, and so leaves at once.
    fn retry_until_unchanged(
        &mut self,
        mut location: Location,
        opcode: Opcode,
        operand: Value,
    ) -> Value {
        let ty = self.e.ty(operand);
        let bits = if ty.bits() == 64 { Type::I64 } else { Type::I32 };
        let mut peek = location;
        peek.access.ordering.consistency = Consistency::Relaxed;
        let (arguments, immediates) = peek.operands(0, NONE);
        let guess = self.e.push(Opcode::LoadOrdered, bits, arguments, immediates);
        location.access.atomic = AtomicOp::CompareAndSwap;

        let phi = self.e.phi_with(guess);
        let repeat = self.e.open(Opcode::Loop, NONE);
        let expected = self.e.read(phi);
        let old = self.e.bitcast(ty, expected);
        let new = self.e.binary(opcode, old, operand);
        let new = self.e.bitcast(bits, new);
        let found = self.push_atomic(&location, bits, &[expected, new]);
        let is_done = self.e.eq(found, expected);
        self.e.write(phi, found);
        self.e.jump_if(is_done, Opcode::Break, repeat);
        self.e.jump(Opcode::Continue, repeat);
        self.e.close(repeat);
        let old = self.e.read(phi);
        self.e.bitcast(ty, old)
    }
}

/// What an atomic computes, unless it is one of the three that PCIe has: integer add, swap and
/// compare-and-swap.
const fn beyond_pcie(atomic: AtomicOp, elem: Elem) -> Option<Opcode> {
    Some(match atomic {
        AtomicOp::Add if elem.is_float() => Opcode::FAdd,
        AtomicOp::Add | AtomicOp::Swap | AtomicOp::CompareAndSwap => return None,
        AtomicOp::MinS => Opcode::MinS,
        AtomicOp::MinU => Opcode::MinU,
        AtomicOp::MaxS => Opcode::MaxS,
        AtomicOp::MaxU => Opcode::MaxU,
        AtomicOp::And => Opcode::And,
        AtomicOp::Or => Opcode::Or,
        AtomicOp::Xor => Opcode::Xor,
    })
}

const fn registers_per_access(ty: Type) -> usize {
    (WIDEST * 8 / ty.bits()) as usize
}
