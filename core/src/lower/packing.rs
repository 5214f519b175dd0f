//! Between an item's components and the registers that move it to and from memory.
//!
//! Components narrower than a word travel packed in words, so a back end needs no narrow vectors.

use super::convert::{half_as_word, is_half, wrap, zero_extend};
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

/// Fills `components` from the registers that a load of `item` gives.
#[inline]
pub(super) fn unpack(
    e: &mut Emitter<'_>,
    item: Item,
    registers: &[Value],
    components: &mut [Value],
) {
    let elem = item.elem();
    if elem.size() >= 4 {
        return components.iter_mut().zip(registers).for_each(|(it, register)| *it = *register);
    }
    let stored_as = if elem == Elem::Bool { Elem::U8 } else { elem };
    for (offset, component) in (0..).step_by(elem.size() as usize).zip(components) {
        let word = registers[offset as usize / 4];
        // The load has extended a lone integer.
        let is_whole = item.width() == 1 && !is_half(elem);
        let number = if is_whole { word } else { field(e, stored_as, word, offset % 4) };
        *component =
            if elem == Elem::Bool { e.with_constant(Opcode::Ne, number, 0) } else { number };
    }
}

/// The number of 8 or 16 bits that starts at this byte of `word`.
pub(super) fn field(e: &mut Emitter<'_>, elem: Elem, word: Value, byte: u32) -> Value {
    if is_half(elem) {
        return e.half(register_type(elem), word, byte / 2);
    }
    let lowered = e.with_constant(Opcode::ShrU, word, u64::from(byte * 8));
    wrap(e, elem, lowered)
}

/// The registers that a store of `item` takes, given each component by its index.
#[inline]
pub(super) fn pack(
    e: &mut Emitter<'_>,
    item: Item,
    component: impl Fn(usize) -> Value,
) -> Components {
    let (elem, width, mut registers) = (item.elem(), usize::from(item.width()), NO_COMPONENTS);
    if elem.size() >= 4 {
        (0..width).zip(&mut registers).for_each(|(at, register)| *register = component(at));
        return registers;
    }
    let per_register = width.min(4 / elem.size() as usize);
    for (first, register) in (0..width).step_by(per_register).zip(&mut registers) {
        let at = |offset| component(first + offset);
        *register = match per_register {
            1 => as_word(e, at(0)),
            2 => pack_word(e, elem, &[at(0), at(1)]),
            _ => pack_word(e, elem, &[at(0), at(1), at(2), at(3)]),
        };
    }
    registers
}

/// The word that starts with these components. Anything may follow them.
pub(super) fn pack_word(e: &mut Emitter<'_>, elem: Elem, components: &[Value]) -> Value {
    if let (true, &[low, high]) = (is_half(elem), components) {
        return e.pack_halves(low, high);
    }
    if let Some(word) = rejoined(e, elem, components) {
        return word;
    }
    if let [a, b, c, d] = *components
        && let Some(low) = rejoined(e, elem, &[a, b])
        && let Some(high) = rejoined(e, elem, &[c, d])
    {
        let (low, high) = (wrap(e, Elem::U16, low), e.with_constant(Opcode::Shl, high, 16));
        return e.or(low, high);
    }
    (0..).zip(components).fold(e.i32(0), |word, (position, component)| {
        let number = as_word(e, *component);
        let bits = zero_extend(e, elem, number);
        let placed = e.with_constant(Opcode::Shl, bits, u64::from(position * elem.bits()));
        e.or(word, placed)
    })
}

/// A word that starts with these integers, if they are [fields](field) that follow each other in one.
fn rejoined(e: &Emitter<'_>, elem: Elem, components: &[Value]) -> Option<Value> {
    let operands = |value, opcode| {
        let node = Some(e.node(value)).filter(|it| it.is(opcode) && it.ty() == Type::I32)?;
        Some((node.arguments[0], e.bits(node.arguments[1])?))
    };
    let before =
        |value, opcode, constant| Some(operands(value, opcode).filter(|it| it.1 == constant)?.0);
    let padding = u64::from(32 - elem.bits());
    let unwrapped = |value| match elem.is_signed() {
        true => before(before(value, Opcode::ShrS, padding)?, Opcode::Shl, padding),
        false => before(value, Opcode::And, (1 << elem.bits()) - 1),
    };
    let first = unwrapped(*components.first()?)?;
    // The first may be the start of a word, or lie further up in it.
    let origins = [Some((first, 0)), operands(first, Opcode::ShrU)];
    let follows = |(word, start): (Value, u64)| {
        (0..).zip(components).skip(1).all(|(position, component)| {
            let shift = start + position * u64::from(elem.bits());
            unwrapped(*component).and_then(|it| before(it, Opcode::ShrU, shift)) == Some(word)
        })
    };
    origins.into_iter().flatten().any(follows).then_some(first)
}

/// Fills `components` of the type `to` with the bits of the `registers` of `from`, whose elements are
/// of another size.
pub(super) fn repack(
    e: &mut Emitter<'_>,
    [from, to]: [Item; 2],
    registers: &Components,
    components: &mut [Value],
) {
    let word = |e: &mut Emitter<'_>, index: usize| {
        if from.elem().size() < 8 {
            return e.bitcast(Type::I32, registers[index]);
        }
        let bits = e.bitcast(Type::I64, registers[index / 2]);
        let lowered = e.with_constant(Opcode::ShrU, bits, index as u64 % 2 * 32);
        e.convert(Opcode::Narrow, Type::I32, lowered)
    };
    let (size, ty) = (to.elem().size(), register_type(to.elem()));
    for (offset, component) in (0..).step_by(size as usize).zip(components) {
        let (index, low) = (offset as usize / 4, word(e, offset as usize / 4));
        *component = match size {
            ..4 => field(e, to.elem(), low, offset % 4),
            4 => e.bitcast(ty, low),
            _ => {
                let [low, high] =
                    [low, word(e, index + 1)].map(|it| e.convert(Opcode::WidenU, Type::I64, it));
                let raised = e.with_constant(Opcode::Shl, high, 32);
                let bits = e.or(low, raised);
                e.bitcast(ty, bits)
            }
        };
    }
}

/// A predicate or 16-bit float as a word; anything else as it is.
pub(super) fn as_word(e: &mut Emitter<'_>, value: Value) -> Value {
    if e.ty(value) != Type::Bool {
        return half_as_word(e, value);
    }
    let (one, zero) = (e.i32(1), e.i32(0));
    e.select(value, one, zero)
}
