//! Between an item's components and the registers that move it to and from memory.
//!
//! Components narrower than a word travel packed in words, so a back end needs no narrow vectors.

use super::convert::{half_as_word, wrap, zero_extend};
use super::variables::{Components, NO_COMPONENTS, register_type};
use crate::ir::{Elem, Item};
use crate::ssa::{Emitter, Opcode, Type, Value, Width};

/// The registers that hold an item as it is in memory.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub(super) ty: Type,
    pub(super) count: usize,
    pub(super) width: Width,
}

impl Registers {
    #[inline]
    pub(super) const fn of(item: Item) -> Self {
        if item.elem().size() >= 4 {
            return Self {
                ty: register_type(item.elem()),
                count: item.width() as usize,
                width: Width::Full,
            };
        }
        let width = match (item.size(), item.width() == 1 && item.elem().is_signed()) {
            (1, false) => Width::U8,
            (1, true) => Width::S8,
            (2, false) => Width::U16,
            (2, true) => Width::S16,
            _ => Width::Full,
        };
        Self { ty: Type::I32, count: item.size().div_ceil(4) as usize, width }
    }
}

#[inline]
pub(super) fn unpack(e: &mut Emitter<'_>, item: Item, registers: Components) -> Components {
    let elem = item.elem();
    if elem.size() >= 4 {
        return registers;
    }
    let mut components = NO_COMPONENTS;
    for (offset, component) in (0..item.size()).step_by(elem.size() as usize).zip(&mut components) {
        let word = registers[offset as usize / 4];
        if elem.is_float() {
            *component = e.half(register_type(elem), word, offset % 4 / 2);
            continue;
        }
        let lowered = e.with_constant(Opcode::ShrU, word, u64::from(offset % 4 * 8));
        let stored_as = if elem == Elem::Bool { Elem::U8 } else { elem };
        let number = if item.width() == 1 { word } else { wrap(e, stored_as, lowered) };
        *component =
            if elem == Elem::Bool { e.with_constant(Opcode::Ne, number, 0) } else { number };
    }
    components
}

#[inline]
pub(super) fn pack(e: &mut Emitter<'_>, item: Item, components: Components) -> Components {
    let elem = item.elem();
    if elem.size() >= 4 {
        return components;
    }
    let mut registers = NO_COMPONENTS;
    for (word, components) in
        registers.iter_mut().zip(components[..item.width().into()].chunks(4 / elem.size() as usize))
    {
        *word = match *components {
            [only] => as_word(e, only),
            [low, high] if elem.is_float() => e.pack_halves(low, high),
            _ => (0..).zip(components).fold(e.i32(0), |word, (position, component)| {
                let number = as_word(e, *component);
                let bits = zero_extend(e, elem, number);
                let placed = e.with_constant(Opcode::Shl, bits, u64::from(position * elem.bits()));
                e.or(word, placed)
            }),
        };
    }
    registers
}

/// A predicate or 16-bit float as a word; anything else as it is.
pub(super) fn as_word(e: &mut Emitter<'_>, value: Value) -> Value {
    if e.ty(value) != Type::Bool {
        return half_as_word(e, value);
    }
    let (one, zero) = (e.i32(1), e.i32(0));
    e.select(value, one, zero)
}
