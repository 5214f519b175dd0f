//! An instruction's 128 bits, from its row's fields.

use super::Placed;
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
struct Bits<'a> {
    words: [u64; 2],
    row: &'static Row,
    placed: &'a Placed<'a>,
}

impl Bits<'_> {
    #[inline(always)]
    fn set(&mut self, position: u8, value: u32) {
        self.words[usize::from(position / 64) % 2] |= u64::from(value) << (position % 64);
    }

    #[inline(always)]
    fn register(&mut self, position: u8, operand: Operand) {
        let zero = if self.row.unit.is_uniform() { UNIFORM_ZERO } else { GENERAL_ZERO };
        self.set(position, if operand.is_register() { operand.value } else { zero });
    }

    #[inline(always)]
    fn predicate(&mut self, position: u8, operand: Operand) {
        let number = if operand.is_register() { operand.value } else { ALWAYS };
        self.set(position, number | u32::from(operand.modifiers & NEGATED) << 3);
    }

    /// A source, with the positions of its negation, its absolute value and its choice of half.
    #[inline(always)]
    fn source(&mut self, position: u8, operand: Operand, [negated, absolute, half]: [u8; 3]) {
        self.register(position, operand);
        if operand.modifiers != 0 {
            self.set(negated, (operand.modifiers & NEGATED).into());
            self.set(absolute, (operand.modifiers & ABSOLUTE != 0).into());
            self.set(half, (operand.modifiers >> 2).into());
        }
    }

    /// The one source that may be anything.
    #[inline(always)]
    fn near(&mut self, operand: Operand) {
        if operand.is_literal() {
            return self.set(32, operand.value);
        }
        self.source(32, operand, [63, 62, 60]);
    }

    #[inline(always)]
    fn far(&mut self, operand: Operand) {
        let is_half = matches!(self.row.number, Number::F16 | Number::BF16);
        self.source(64, operand, if is_half { [84, 83, 81] } else { [75, 74, 81] });
    }

    #[inline(always)]
    fn is_foreign(&self, operand: Operand) -> bool {
        operand.is_literal() || operand.is_in(UNIFORM) && !self.row.unit.is_uniform()
    }

    /// Puts B in its place, and notes the form.
    #[inline(always)]
    fn b(&mut self, b: Operand) {
        self.near(b);
        match self.is_foreign(b) {
            true => self.foreign(b, Form::LiteralB, Form::UniformB),
            false => self.set(9, Form::Registers as u32),
        }
    }

    #[inline(always)]
    fn foreign_c(&mut self, c: Operand) {
        self.near(c);
        self.foreign(c, Form::LiteralC, Form::UniformC);
    }

    #[inline(always)]
    fn foreign(&mut self, operand: Operand, literal: Form, uniform: Form) {
        self.set(9, if operand.is_literal() { literal } else { uniform } as u32);
        self.set(91, (!operand.is_literal()).into());
    }

    /// From the next instruction, in words of four bytes.
    fn distance(&mut self, target: u32) {
        let words = (i64::from(target) - i64::from(self.placed.address + INSTRUCTION_BYTES)) >> 2;
        self.set(16, words as u8 as u32);
        self.words[0] |= ((words >> 8) as u64) << 34;
        self.set(64, (words >> 38) as u32 & 0x3_ffff);
    }

    // Only an optimised build folds away all the arms but one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field(&mut self, field: Option<&Field>) {
        let (Some(&field), placed @ Placed { inst, .. }) = (field, self.placed) else { return };
        let ([a, b, c, _], immediate) = (inst.uses, inst.immediate);
        match field {
            Field::Result => self.register(16, inst.defs[0]),
            Field::Flag(index) => self.predicate(81, inst.defs[usize::from(index) % 2]),
            Field::Carry => self.predicate(81, inst.defs[1]),
            Field::A => self.source(24, a, [72, 73, 74]),
            Field::B if self.is_foreign(c) => self.far(b),
            Field::B => self.b(b),
            Field::C if self.is_foreign(c) => self.foreign_c(c),
            Field::C => self.far(c),
            Field::Addend | Field::Far if self.is_foreign(b) => self.foreign_c(b),
            Field::Addend => self.b(b),
            Field::Far => {
                self.far(b);
                self.set(9, Form::Registers as u32);
            }
            Field::Register(index, at)
            | Field::Laid(index, at, _)
            | Field::Uniform(index, at, _) => self.register(at, inst.uses[usize::from(index) % 4]),
            Field::Predicate(index, at) => self.predicate(at, inst.uses[usize::from(index) % 4]),
            Field::Presence => self.predicate(87, c),
            Field::Lane(at) => self.set(at, b.value),
            Field::Exchange => {
                self.set(32, b.value);
                self.set(64, b.value + u32::from(b.width / 2));
            }
            Field::Immediate(at, _) => self.set(at, immediate),
            Field::Truths => self.set(64, immediate & 7 | immediate >> 3 << 8),
            Field::Address | Field::UniformAddress | Field::Global(_) => {
                self.register(24, a);
                self.set(40, immediate & 0xff_ffff);
                if let Field::Global(at) = field {
                    self.register(at, DESCRIPTOR);
                }
            }
            Field::CopyAddresses => {
                self.register(16, a);
                self.register(24, b);
                self.set(44, immediate);
                self.register(64, DESCRIPTOR);
            }
            Field::Constant => self.set(38, immediate),
            Field::Special => self.set(72, immediate),
            Field::Barrier => self.set(16, immediate),
            Field::NamedBarrier => self.set(42, immediate),
            Field::Target => self.distance(placed.target),
            Field::Join => self.set(32, placed.target - placed.address - INSTRUCTION_BYTES),
            Field::Location => self.set(32, placed.target),
            Field::Return => {
                self.register(24, a);
                self.distance(0);
            }
            Field::Descriptors(at) => {
                self.register(at, b);
                self.set(61, immediate % ENDS_GROUP);
            }
            // These two count down from 7.
            Field::Accumulates if inst.uses[3].is_register() => self.set(87, 7),
            Field::Accumulates => self.set(90, (inst.uses[3].modifiers & NEGATED).into()),
            Field::GroupEnd => self.set(84, if immediate & ENDS_GROUP == 0 { 7 } else { 0 }),
            Field::Text(_) => {}
        }
    }
}

impl PerRow for Bits<'_> {
    #[inline]
    fn run<const OP: u8>(&mut self) {
        const { assert!(Op::row_of::<OP>().fields.len() <= 7) };
        let (row, Placed { inst, control, .. }) = (const { Op::row_of::<OP>() }, *self.placed);
        let mut bits = Bits { words: [row.bits as u64, (row.bits >> 64) as u64], row, ..*self };
        bits.predicate(12, if row.has(Traits::READS_PREDICATE) { NONE } else { inst.uses[3] });
        for (suffix, choice) in row.suffixes.iter().zip(inst.choices) {
            bits.set(suffix.position, if suffix.names.len() > 1 { choice.into() } else { 0 });
        }
        // The compiler would not unroll a loop over them.
        bits.field(row.fields.first());
        bits.field(row.fields.get(1));
        bits.field(row.fields.get(2));
        bits.field(row.fields.get(3));
        bits.field(row.fields.get(4));
        bits.field(row.fields.get(5));
        bits.field(row.fields.get(6));

        let is_reused = row.unit == Unit::Matrix && self.placed.reuses();
        bits.set(122, is_reused.into());
        // A warp that has long to wait offers its turn to the others. It must with no stall, or the longest.
        let keeps_turn = match row.unit {
            _ if inst.op == Op::DEPBAR => false,
            // Another warp's turn would cost it the factor.
            _ if is_reused => true,
            Unit::Branch | Unit::Slow | Unit::Shared | Unit::Global => {
                (1..12).contains(&control.stall)
            }
            _ => (1..3).contains(&control.stall),
        };
        bits.set(109, keeps_turn.into());
        self.words = bits.words;
    }
}

#[inline]
pub(in crate::sass) fn encode(placed: &Placed<'_>) -> [u8; 16] {
    let (mut bits, control) = (Bits { words: [0; 2], row: Op::NOP.row(), placed }, placed.control);
    placed.inst.op.specialise(&mut bits);
    bits.set(105, control.stall.into());
    bits.set(110, u32::from(control.until_written | control.until_read << 3));
    bits.set(116, control.waits.into());
    bytemuck::cast(bits.words.map(u64::to_le))
}
