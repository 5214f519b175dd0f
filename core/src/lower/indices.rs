//! Indices of any integer type, brought to the width of what they index without being cut short.
//!
//! A buffer's length has the kernel's index type. That of a shared or local array has 32 bits, as
//! has that of any part of one, unless it is an unchecked slice's.

use super::Lowerer;
use crate::ir::{Elem, Variable};
use crate::ssa::{Emitter, Opcode, Type, Value};

/// An index in 32 bits if it is known to fit, and else in 64.
#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) value: Value,
    may_be_negative: bool,
}

impl Index {
    pub(super) const fn unsigned(value: Value) -> Self {
        Self { value, may_be_negative: false }
    }

    /// Two unsigned numbers of one type, of which the first is the smaller just if the index is in range.
    #[inline]
    pub(super) fn against(self, e: &mut Emitter<'_>, length: Value) -> [Value; 2] {
        if e.ty(self.value) == e.ty(length) && !self.may_be_negative {
            return [self.value, length];
        }
        self.against_other_type(e, length)
    }

    #[cold]
    fn against_other_type(self, e: &mut Emitter<'_>, length: Value) -> [Value; 2] {
        if self.may_be_negative && e.ty(self.value) == Type::I32 {
            // Read as unsigned, the negative numbers start there.
            let reachable = e.with_constant(Opcode::MinU, length, 1 << 31);
            return [self.value, resize(e, reachable, Type::I32)];
        }
        [self.value, length].map(|it| resize(e, it, Type::I64))
    }

    /// Whether an unsigned `ty` holds it, unless that is certain.
    pub(super) fn fits(self, e: &mut Emitter<'_>, ty: Type) -> Option<Value> {
        if e.ty(self.value).bits() > ty.bits() {
            return Some(e.with_constant(Opcode::LeU, self.value, ty.ones()));
        }
        self.may_be_negative.then(|| {
            let zero = e.like(self.value, 0);
            e.binary(Opcode::LeS, zero, self.value)
        })
    }

    /// As an unsigned `ty`, or the largest of those if it does not fit.
    #[inline]
    pub(super) fn saturated(self, e: &mut Emitter<'_>, ty: Type) -> Value {
        let (fits, resized) = (self.fits(e, ty), resize(e, self.value, ty));
        or_largest(e, fits, resized)
    }

    /// Its low bits, as a `ty`.
    pub(super) fn wrapped(self, e: &mut Emitter<'_>, ty: Type) -> Value {
        let extends_sign = self.may_be_negative && e.ty(self.value).bits() < ty.bits();
        if extends_sign {
            e.convert(Opcode::WidenS, ty, self.value)
        } else {
            resize(e, self.value, ty)
        }
    }

    /// As a step from an address of type `ty`, which is backward if it is negative.
    pub(super) fn step(self, e: &mut Emitter<'_>, ty: Type) -> Value {
        if self.may_be_negative { self.wrapped(e, ty) } else { self.value }
    }

    /// The index, or zero if it is negative.
    pub(super) fn at_least_zero(self, e: &mut Emitter<'_>) -> Self {
        if self.may_be_negative {
            Self::unsigned(e.with_constant(Opcode::MaxS, self.value, 0))
        } else {
            self
        }
    }
}

/// `value`, unless `fits` is given and fails.
#[inline]
pub(super) fn or_largest(e: &mut Emitter<'_>, fits: Option<Value>, value: Value) -> Value {
    fits.map_or(value, |fits| {
        let largest = e.like(value, u64::MAX);
        e.select(fits, value, largest)
    })
}

/// An integer with zeros added, or its upper word dropped.
#[inline]
pub(super) fn resize(e: &mut Emitter<'_>, value: Value, ty: Type) -> Value {
    match ty {
        _ if e.ty(value) == ty => value,
        Type::I64 => e.convert(Opcode::WidenU, ty, value),
        _ => e.convert(Opcode::Narrow, ty, value),
    }
}

/// The word that the unsigned `value` was widened from, or else `value`.
pub(super) fn shortest(e: &mut Emitter<'_>, value: Value) -> Value {
    let is_word =
        e.node(value).is(Opcode::WidenU) || e.bits(value).is_some_and(|it| it <= u32::MAX.into());
    if is_word { resize(e, value, Type::I32) } else { value }
}

impl Lowerer<'_, '_> {
    #[inline]
    pub(super) fn index(&mut self, variable: Variable) -> Index {
        let (value, elem) = (self.scalar(variable), self.item(variable).elem());
        if elem == Elem::U32 { Index::unsigned(value) } else { self.index_of_type(value, elem) }
    }

    #[cold]
    fn index_of_type(&mut self, value: Value, elem: Elem) -> Index {
        let node = *self.e.node(value);
        let is_natural = node.is(Opcode::WidenU)
            || node.constant().is_some_and(|it| it >> (node.ty().bits() - 1) == 0);
        if !elem.is_signed() || is_natural {
            return Index::unsigned(shortest(&mut self.e, value));
        }
        Index {
            value: if node.is(Opcode::WidenS) { node.arguments[0] } else { value },
            may_be_negative: true,
        }
    }

    /// An index among few things, such as a vector's components, as a word.
    #[inline]
    pub(super) fn small_index(&mut self, variable: Variable) -> Value {
        self.index(variable).saturated(&mut self.e, Type::I32)
    }
}
