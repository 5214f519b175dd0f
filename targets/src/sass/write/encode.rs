//! An instruction's 128 bits, from its row's [`Layout`].

use super::Placed;
use super::layout::*;
use crate::machine::Operand;
use crate::sass::generation::INSTRUCTION_BYTES;
use crate::sass::isa::*;

const ALWAYS: u32 = 7;
const GENERAL_ZERO: u32 = 255;
const UNIFORM_ZERO: u32 = 63;

/// Which source is not a register of the instruction's own class, and what it is instead.
#[derive(Clone, Copy)]
enum Form {
    Registers = 1,
    LiteralC = 2,
    LiteralB = 4,
    UniformB = 6,
    UniformC = 7,
}

/// No field but a branch's distance spans the two words.
struct Bits {
    words: [u64; 2],
    /// Whether the instruction's own registers are the uniform ones.
    is_uniform: bool,
}

impl Bits {
    #[inline(always)]
    fn set(&mut self, position: u8, value: u32) {
        let shifted = u64::from(value) << (position % 64);
        let upper = if position < 64 { 0 } else { shifted };
        self.words = [self.words[0] | (shifted ^ upper), self.words[1] | upper];
    }

    #[inline(always)]
    fn number(&self, operand: Operand) -> u32 {
        let zero = if self.is_uniform { UNIFORM_ZERO } else { GENERAL_ZERO };
        if operand.is_register() { operand.value } else { zero }
    }

    #[inline(always)]
    fn register(&mut self, position: u8, operand: Operand) {
        self.set(position, self.number(operand));
    }

    #[inline(always)]
    fn predicate(&mut self, position: u8, operand: Operand) {
        let number = if operand.is_register() { operand.value & ALWAYS } else { ALWAYS };
        self.set(position, number | u32::from(operand.modifiers & NEGATED) << 3);
    }

    #[inline(always)]
    fn is_foreign(&self, operand: Operand) -> bool {
        operand.is_literal() | operand.is_in(UNIFORM) & !self.is_uniform
    }

    /// The one source that may be anything, and the form that says what it is.
    #[inline(always)]
    fn near(&mut self, operand: Operand, is_c: bool) {
        const FORMS: [[Form; 2]; 2] =
            [[Form::UniformB, Form::LiteralB], [Form::UniformC, Form::LiteralC]];
        let (is_foreign, is_literal) = (self.is_foreign(operand), operand.is_literal());
        let foreign = FORMS[usize::from(is_c)][usize::from(is_literal)];
        self.set(NEAR, if is_literal { operand.value } else { self.number(operand) });
        self.set(FORM, if is_foreign { foreign } else { Form::Registers } as u32);
        self.set(NEAR_IS_UNIFORM, (is_foreign & !is_literal).into());
    }

    /// The negation, the absolute value and the choice of half of the first, near and far sources.
    #[inline(never)]
    fn modifiers(&mut self, row: &Row, layout: &Layout, [first, near, far]: [Operand; 3]) {
        let sources = match layout.sources {
            Sources::None => return,
            Sources::SecondFar if !self.is_foreign(near) => [first, NONE, near],
            Sources::Two | Sources::SecondFar => [first, near, NONE],
            Sources::Three => [first, near, far],
        };
        let is_half = matches!(row.number, Number::F16 | Number::BF16);
        let places =
            [[72, 73, 74], [63, 62, 60], if is_half { [84, 83, 81] } else { [75, 74, 81] }];
        for (source, [negated, absolute, half]) in sources.into_iter().zip(places) {
            let modifiers = if source.is_literal() { 0 } else { source.modifiers };
            self.set(negated, (modifiers & NEGATED).into());
            self.set(absolute, (modifiers & ABSOLUTE != 0).into());
            self.set(half, (modifiers >> 2).into());
        }
    }

    /// From the next instruction, in words of four bytes.
    fn distance(&mut self, placed: &Placed<'_>, target: u32) {
        let words = (i64::from(target) - i64::from(placed.address + INSTRUCTION_BYTES)) >> 2;
        self.set(16, words as u8 as u32);
        self.words[0] |= ((words >> 8) as u64) << 34;
        self.set(64, (words >> 38) as u32 & 0x3_ffff);
    }

    /// The fields that have a bit in `which`.
    #[inline(never)]
    fn unusual(&mut self, placed: &Placed<'_>, mut which: u8) {
        let (inst, [a, b, c, _]) = (placed.inst, placed.inst.uses);
        while let Some(field) = inst.row().fields.get(which.trailing_zeros() as usize) {
            which &= which - 1;
            match *field {
                Field::Far if self.is_foreign(b) => self.near(b, true),
                Field::Far => {
                    self.register(FAR, b);
                    self.set(FORM, Form::Registers as u32);
                }
                Field::Predicate(index, at) => {
                    self.predicate(at, inst.uses[usize::from(index) % 4])
                }
                Field::Presence => self.predicate(CONDITION, c),
                Field::Lane(at) => self.set(at, b.value),
                Field::Exchange => {
                    self.set(NEAR, b.value);
                    self.set(FAR, b.value + u32::from(b.width / 2));
                }
                Field::Truths => self.set(64, inst.immediate & 7 | inst.immediate >> 3 << 8),
                Field::CopyAddresses => {
                    self.register(RESULT, a);
                    self.register(FIRST, b);
                    self.set(44, inst.immediate);
                    self.register(FAR, DESCRIPTOR);
                }
                Field::Target => self.distance(placed, placed.target),
                Field::Join => self.set(NEAR, placed.target - placed.address - INSTRUCTION_BYTES),
                Field::Location => self.set(NEAR, placed.target),
                Field::Return => {
                    self.register(FIRST, a);
                    self.distance(placed, 0);
                }
                usual => debug_assert!(false, "the layout has left out {usual:?}"),
            }
        }
    }
}

#[inline]
pub(in crate::sass) fn encode(placed: &Placed<'_>) -> [u8; 16] {
    let Placed { inst, control, .. } = *placed;
    let (row, layout, [a, b, c, condition]) = (inst.row(), Layout::of(inst.op), inst.uses);
    let mut bits = Bits { words: [0; 2], is_uniform: row.unit.is_uniform() };
    let c_is_near = bits.is_foreign(c);
    let [near, far] = if c_is_near { [c, b] } else { [b, c] };
    bits.predicate(GUARD, inst.guard());
    bits.register(RESULT, inst.defs[0]);
    bits.register(FIRST, a);
    bits.near(near, c_is_near | layout.has_addend);
    bits.register(FAR, far);
    bits.predicate(FLAG, inst.defs[usize::from(layout.flag) % 2]);
    bits.predicate(CONDITION, condition);
    let [mask, fixed] = [layout.mask, layout.fixed].map(|it| [it as u64, (it >> 64) as u64]);
    bits.words = [0, 1].map(|word| bits.words[word] & mask[word] | fixed[word]);

    let numbers = layout.suffixes.iter().zip(inst.choices.map(u32::from));
    for (place, number) in numbers.chain([(&layout.immediate, inst.immediate)]) {
        bits.set(place.position, number & place.mask);
    }
    if a.modifiers | b.modifiers | c.modifiers != 0 {
        bits.modifiers(row, layout, [a, near, far]);
    }
    if layout.unusual != 0 {
        bits.unusual(placed, layout.unusual);
    }

    // A warp that has long to wait offers its turn to the others. It must with no stall, or the longest.
    let patience = match row.unit {
        _ if inst.op == Op::DEPBAR => 0,
        Unit::Branch | Unit::Slow | Unit::Shared | Unit::Global => 11,
        _ => 2,
    };
    let keeps_turn = control.stall.wrapping_sub(1) < patience;
    bits.set(105, u32::from(control.stall) | u32::from(keeps_turn) << 4);
    bits.set(110, u32::from(control.until_written | control.until_read << 3));
    bits.set(116, control.waits.into());
    bytemuck::cast(bits.words.map(u64::to_le))
}
