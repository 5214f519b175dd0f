//! Atomics. What a chip has no instruction for becomes a loop of compare-and-swap.
//!
//! No chip has them on less than a word, so a narrow item is updated within the aligned word around it. That
//! word is on the item's own page, and its other bytes are put back as they were found.

use super::Lowerer;
use super::arithmetic::negate;
use super::convert::{half_as_word, zero_extend};
use super::indices::resize;
use super::memory::Location;
use super::packing::field;
use super::variables::register_type;
use crate::ir::{Elem, Op, Operation};
use crate::memory::{Consistency, Ordering, Scope};
use crate::ssa::{AtomicOp, Opcode, Space, Type, Value};

const NONE: Value = Value::NONE;

/// An atomic operation with its operands, of which only compare-and-swap has the second.
#[derive(Clone, Copy)]
struct Update {
    op: Op,
    elem: Elem,
    values: [Value; 2],
}

impl Update {
    /// Whether PCIe has it: integer add, swap and compare-and-swap.
    fn crosses_pcie(self) -> bool {
        matches!(self.op, Op::AtomicSwap | Op::AtomicCas)
            || matches!(self.op, Op::AtomicAdd | Op::AtomicSub) && self.elem.is_integer()
    }
}

impl Lowerer<'_, '_> {
    /// Gives the old value.
    pub(super) fn atomic(&mut self, location: Location, operation: &Operation) -> Value {
        let values = [2, 3].map(|position| self.scalar(operation.operand(position)));
        let update = Update { op: operation.op(), elem: location.item.elem(), values };
        if update.elem.size() < 4 {
            self.update_within_word(location, update)
        } else {
            self.update_whole(location, update)
        }
    }

    fn update_whole(&mut self, location: Location, update: Update) -> Value {
        let (Update { op, elem, mut values }, ty) = (update, register_type(update.elem));
        let may_leave_device = location.access.space == Space::Global
            && location.access.ordering.scope == Scope::System;
        let is_float_extreme = elem.is_float() && matches!(op, Op::AtomicMin | Op::AtomicMax);
        if is_float_extreme
            || may_leave_device && self.capabilities.pcie_atomics_only && !update.crosses_pcie()
        {
            let bits = if ty.bits() == 64 { Type::I64 } else { Type::I32 };
            let old = self.retry_until_unchanged(location, bits, |this, found| {
                let old = this.e.bitcast(ty, found);
                let new = this.updated(old, update);
                this.e.bitcast(bits, new)
            });
            return self.e.bitcast(ty, old);
        }
        if op == Op::AtomicSub {
            values[0] = if elem.is_float() {
                self.e.fneg(values[0])
            } else {
                negate(&mut self.e, values[0])
            };
        }
        let by_sign = |signed, unsigned| if elem.is_signed() { signed } else { unsigned };
        let atomic = match op {
            Op::AtomicSwap => AtomicOp::Swap,
            Op::AtomicMin => by_sign(AtomicOp::MinS, AtomicOp::MinU),
            Op::AtomicMax => by_sign(AtomicOp::MaxS, AtomicOp::MaxU),
            Op::AtomicAnd => AtomicOp::And,
            Op::AtomicOr => AtomicOp::Or,
            Op::AtomicXor => AtomicOp::Xor,
            Op::AtomicCas => AtomicOp::CompareAndSwap,
            _ => AtomicOp::Add,
        };
        self.push_atomic(location, atomic, &values)
    }

    fn update_within_word(&mut self, item: Location, update: Update) -> Value {
        let Update { op, elem, values } = update;
        let address = self.e.with_constant(Opcode::Add, item.address, item.offset.into());
        let low_bits = resize(&mut self.e, address, Type::I32);
        let byte = self.e.with_constant(Opcode::And, low_bits, (4 - elem.size()).into());
        let shift = self.e.with_constant(Opcode::Shl, byte, 3);
        let start = self.e.with_constant(Opcode::And, address, !3);
        let word = Location::plain(item.access, start, 0, Elem::U32.into()).guarded(item.guard);

        let take = |this: &mut Self, word| {
            let lowered = this.e.binary(Opcode::ShrU, word, shift);
            field(&mut this.e, elem, lowered, 0)
        };
        let place = |this: &mut Self, value| {
            let bits = half_as_word(&mut this.e, value);
            let bits = zero_extend(&mut this.e, elem, bits);
            this.e.binary(Opcode::Shl, bits, shift)
        };
        let ones = self.e.i32((1 << elem.bits()) - 1);
        let own_bits = self.e.binary(Opcode::Shl, ones, shift);
        let other_bits = self.e.not(own_bits);
        let old = if matches!(op, Op::AtomicAnd | Op::AtomicOr | Op::AtomicXor) {
            let mut operand = place(self, values[0]);
            if op == Op::AtomicAnd {
                operand = self.e.or(operand, other_bits);
            }
            self.update_whole(word, Update { op, elem: Elem::U32, values: [operand, NONE] })
        } else {
            self.retry_until_unchanged(word, Type::I32, |this, found| {
                let old = take(this, found);
                let new = this.updated(old, update);
                let (others, own) = (this.e.and(found, other_bits), place(this, new));
                this.e.or(others, own)
            })
        };
        take(self, old)
    }

    /// What the atomic leaves where it finds `old`.
    fn updated(
        &mut self,
        old: Value,
        Update { op, elem, values: [first, second] }: Update,
    ) -> Value {
        let op = match op {
            Op::AtomicSwap => return first,
            Op::AtomicCas => {
                let is_expected = self.e.eq(old, first);
                return self.e.select(is_expected, second, old);
            }
            Op::AtomicSub => Op::Sub,
            Op::AtomicMin => Op::Min,
            Op::AtomicMax => Op::Max,
            Op::AtomicAnd => Op::And,
            Op::AtomicOr => Op::Or,
            Op::AtomicXor => Op::Xor,
            _ => Op::Add,
        };
        self.arithmetic.unfused().apply(&mut self.e, op, elem, [old, first, NONE])
    }

    pub(super) fn push_atomic(
        &mut self,
        mut location: Location,
        atomic: AtomicOp,
        values: &[Value],
    ) -> Value {
        location.access.atomic = atomic;
        let (arguments, immediates) = location.operands(0, self.e.list(values));
        self.e.push(Opcode::Atomic, self.e.ty(values[0]), arguments, immediates)
    }

    /// A relaxed load of the `bits` that an atomic works on.
    pub(super) fn peek(&mut self, mut location: Location, bits: Type) -> Value {
        location.access.ordering =
            Ordering { consistency: Consistency::Relaxed, ..location.access.ordering };
        let (arguments, immediates) = location.operands(0, NONE);
        self.e.push(Opcode::LoadOrdered, bits, arguments, immediates)
    }

    /// Replaces the `bits` at `location` with what `change` makes of them, and gives what they were. A lane that
    /// fails its bounds check reads zero both times, and so leaves at once.
    fn retry_until_unchanged(
        &mut self,
        location: Location,
        bits: Type,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let guess = self.peek(location, bits);
        let phi = self.e.phi_with(guess);
        let repeat = self.e.open(Opcode::Loop, NONE);
        let expected = self.e.read(phi);
        let new = change(self, expected);
        let found = self.push_atomic(location, AtomicOp::CompareAndSwap, &[expected, new]);
        let is_done = self.e.eq(found, expected);
        self.e.write(phi, found);
        self.e.jump_if(is_done, Opcode::Break, repeat);
        self.e.jump(Opcode::Continue, repeat);
        self.e.close(repeat);
        self.e.read(phi)
    }
}
