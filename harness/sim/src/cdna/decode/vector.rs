//! The vector ALU's encodings: VOP1, VOP2 and VOPC with their SDWA and DPP forms, and VOP3.

use super::Decoder;
use super::operands::{FIRST_VECTOR, LITERAL};
use crate::cdna::inst::{Action, Bits, Dpp, Inst, Operand, Placement, VCC, Vector};
use crate::cdna::operations::{self, Context, Row, Type};
use crate::cdna::value::{field, flag};
use std::array;

const B32: Type = Type::Unsigned(32);

/// Where the short encodings' opcodes start among VOP3's. Comparisons start at 0.
const VOP2: u32 = 256;
const VOP1: u32 = 320;
pub(super) const MOVE: u32 = VOP1 + 1;
/// The operations that take a literal as their second or their third source.
const FMAMK: u32 = VOP2 + 23;
const FMAAK: u32 = VOP2 + 24;

/// The first sources that stand for a second word with the real one.
const SDWA: u32 = 249;
const DPP: u32 = 250;
/// The source that stands for `vcc`.
const VCC_CODE: u32 = 106;

/// The operand fields that all the encodings come down to.
pub(super) struct Fields {
    pub(super) result: u32,
    /// Where the flags go.
    pub(super) mask: u32,
    pub(super) sources: [u32; 3],
}

impl Decoder<'_> {
    pub(super) fn short_vector(&self) -> Option<Inst> {
        let (first, second) = (field(self.first, 0, 9), FIRST_VECTOR + field(self.first, 9, 8));
        let code = match field(self.first, 25, 6) {
            63 => VOP1 + field(self.first, 9, 8),
            62 => field(self.first, 17, 8),
            code => VOP2 + code,
        };
        let sources = match code {
            FMAMK => [first, LITERAL, second],
            FMAAK => [first, second, LITERAL],
            _ => [first, second, VCC_CODE],
        };
        let mut fields = Fields { result: field(self.first, 17, 8), mask: VCC_CODE, sources };
        if let Some(inst) = self.across_lanes(code, &fields) {
            return Some(inst);
        }
        let (name, mut vector) = self.operation(code)?;
        match first {
            SDWA => self.sdwa(&mut vector, &mut fields),
            DPP => self.dpp(&mut vector, &mut fields),
            _ => {}
        }
        Some(self.vector_alu(name, vector, &fields))
    }

    pub(super) fn vop3(&self) -> Option<Inst> {
        let (code, second) = (field(self.first, 16, 10), self.second());
        let mut fields = self.long_fields();
        if let Some(inst) = self.across_lanes(code, &fields) {
            return Some(inst);
        }
        let (name, mut vector) = self.operation(code)?;
        let row = vector.row;
        let (mut abs, mut halves) = (field(self.first, 8, 3), field(self.first, 11, 4));
        let (mut neg, mut scale) = (field(second, 29, 3), field(second, 27, 2));
        if row.has_flag && row.result.is_some() {
            (fields.mask, abs, halves) = (field(self.first, 8, 7), 0, 0);
        }
        if row.is(Row::TABLE) {
            vector.context.table = scale << 6 | abs << 3 | neg;
            (scale, abs, neg) = (0, 0, 0);
        }
        self.refuse(halves != 0 && !row.is(Row::HALVES), "`op_sel`");
        for (position, modifiers) in (0..).zip(&mut vector.sources) {
            (modifiers.abs, modifiers.neg) = (flag(abs, position), flag(neg, position));
            modifiers.select = flag(halves, position).then(|| Bits::half(true, 16));
        }
        if row.is(Row::HALVES) && row.result.is_some_and(|of| of.width() == 16) {
            let bits = Bits::half(flag(halves, 3), 16);
            vector.placement = Some(Placement { bits, preserves: true });
        }
        self.output_modifiers(&mut vector, flag(self.first, 15), scale);
        Some(self.vector_alu(name, vector, &fields))
    }

    /// The fields of VOP3 and VOP3P.
    pub(super) fn long_fields(&self) -> Fields {
        let (result, second) = (field(self.first, 0, 8), self.second());
        Fields { result, mask: result, sources: [0, 9, 18].map(|first| field(second, first, 9)) }
    }

    /// The name of the operation with this VOP3 opcode, and the operation without modifiers.
    pub(super) fn operation(&self, code: u32) -> Option<(String, Vector)> {
        const FLOAT: &str = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";
        const INTEGER: &str = "f lt eq le gt ne ge t";
        let (row, table, sets_exec, relations) = match code {
            16..22 => (code & !1, 0, flag(code, 0), ""),
            32..128 => (code & !31, code & 15, flag(code, 4), FLOAT),
            160..VOP2 => (code & !23, code & 7, flag(code, 4), INTEGER),
            _ => (code, 0, false, ""),
        };
        let row = operations::vector(row).filter(|row| self.cdna4 || !row.is(Row::CDNA4))?;
        let compare = if sets_exec { "v_cmpx" } else { "v_cmp" };
        let name = match relations.split_whitespace().nth(table as usize) {
            Some(relation) => format!("{compare}_{relation}_{}", row.name),
            None if code < VOP2 => format!("{compare}_{}", row.name),
            None => row.name.into(),
        };
        let vector = Vector {
            row,
            context: Context { table, ieee: self.descriptor.ieee, ..Context::default() },
            sources: Default::default(),
            upper: None,
            placement: None,
            dpp: None,
            sets_exec,
        };
        Some((name, vector))
    }

    pub(super) fn vector_alu(&self, name: String, vector: Vector, fields: &Fields) -> Inst {
        let row = vector.row;
        let result =
            row.result.map_or(Operand::None, |of| self.vectors(fields.result, of.registers()));
        let mask = if row.has_flag { self.scalars(fields.mask, 2) } else { Operand::None };
        let uses: [_; 4] = array::from_fn(|position| match row.sources.get(position) {
            None => Operand::None,
            Some(_) if row.is(Row::TIED) && position == 2 => result,
            Some(&of) if row.is(Row::IMPLICIT) && position + 1 == row.sources.len() => {
                if of == Type::Flag { VCC } else { Operand::None }
            }
            Some(&of) => self.source(fields.sources[position], of),
        });
        self.check_modifiers(&vector);
        Inst::new(name, Action::Vector(Box::new(vector))).with(&[result, mask], &uses)
    }

    pub(super) fn check_modifiers(&self, vector: &Vector) {
        let is_float = |of: Option<Type>| matches!(of, Some(Type::Float(_)));
        let row = vector.row;
        for (position, modifiers) in vector.sources.iter().enumerate() {
            let is_signed = modifiers.abs || modifiers.neg;
            let takes_sign = is_float(row.sources.get(position).copied());
            self.refuse(is_signed && !takes_sign, "`abs` or `neg` on an integer");
        }
        let clamps = is_float(row.result) || row.is(Row::CLAMPS);
        self.refuse(vector.context.clamp && !clamps, "`clamp`");
    }

    /// The instructions that are more than a function of each lane.
    fn across_lanes(&self, code: u32, fields: &Fields) -> Option<Inst> {
        let source = |position: usize| self.source(fields.sources[position], B32);
        let (scalar, vector) =
            (|| self.scalars(fields.result, 1), || self.vectors(fields.result, 1));
        Some(match code {
            320 => Inst::new("v_nop", Action::Nothing),
            322 => {
                Inst::new("v_readfirstlane_b32", Action::ReadLane).with(&[scalar()], &[source(0)])
            }
            401 => Inst::new("v_swap_b32", Action::Swap).with(&[vector(), source(0)], &[]),
            402 => {
                let from = self.vectors_of(true, fields.sources[0] % FIRST_VECTOR, 1);
                self.copy("v_accvgpr_mov_b32", self.vectors_of(true, fields.result, 1), from)?
            }
            649 => Inst::new("v_readlane_b32", Action::ReadLane)
                .with(&[scalar()], &[source(0), source(1)]),
            650 => Inst::new("v_writelane_b32", Action::WriteLane)
                .with(&[vector()], &[source(0), source(1)]),
            _ => return None,
        })
    }

    pub(super) fn copy(&self, name: &'static str, to: Operand, from: Operand) -> Option<Inst> {
        let action = Action::Vector(Box::new(self.operation(MOVE)?.1));
        Some(Inst::new(name, action).with(&[to], &[from]))
    }

    fn sdwa(&self, vector: &mut Vector, fields: &mut Fields) {
        let word = self.second();
        let bits = |select, signed| match select {
            0..4 => Some(Bits { first: 8 * select, width: 8, signed }),
            4..6 => Some(Bits { first: 16 * (select - 4), width: 16, signed }),
            _ => None,
        };
        let numbers = [field(word, 0, 8), field(self.first, 9, 8)];
        for (position, number) in numbers.into_iter().enumerate().take(vector.row.sources.len()) {
            let (byte, modifiers) = (word >> (16 + 8 * position), &mut vector.sources[position]);
            modifiers.select = bits(field(byte, 0, 3), flag(byte, 3));
            (modifiers.neg, modifiers.abs) = (flag(byte, 4), flag(byte, 5));
            fields.sources[position] = if flag(byte, 7) { number } else { FIRST_VECTOR + number };
        }
        if vector.row.result.is_none() {
            fields.mask = if flag(word, 15) { field(word, 8, 7) } else { VCC_CODE };
            return;
        }
        let unused = field(word, 11, 2);
        vector.placement = bits(field(word, 8, 3), unused == 1)
            .map(|bits| Placement { bits, preserves: unused == 2 });
        self.output_modifiers(vector, flag(word, 13), field(word, 14, 2));
    }

    fn output_modifiers(&self, vector: &mut Vector, clamp: bool, scale: u32) {
        vector.context.clamp = clamp;
        // The hardware ignores it while subnormals are kept.
        self.refuse(scale != 0, "`omod`");
    }

    fn dpp(&self, vector: &mut Vector, fields: &mut Fields) {
        let word = self.second();
        fields.sources[0] = FIRST_VECTOR + field(word, 0, 8);
        for (modifiers, first) in vector.sources.iter_mut().zip([20, 22]) {
            (modifiers.neg, modifiers.abs) = (flag(word, first), flag(word, first + 1));
        }
        let from = array::from_fn(|lane| self.dpp_source(field(word, 8, 9), lane as u32));
        let is_enabled = |lane: &u32| flag(word, 28 + lane / 16) && flag(word, 24 + lane / 4 % 4);
        let enabled = (0..64).filter(is_enabled).fold(0, |mask, lane| mask | 1 << lane);
        vector.dpp = Some(Dpp { from, enabled, zero_fills: flag(word, 19) });
    }

    /// The lane that `lane` reads. A row has 16.
    fn dpp_source(&self, control: u32, lane: u32) -> Option<u8> {
        let (row, column, by) = (lane & !15, lane & 15, control & 15);
        let from = match control {
            0..=0xff => Some(lane & !3 | field(control, 2 * (lane & 3), 2)),
            0x101..=0x10f => (column + by < 16).then_some(lane + by),
            0x111..=0x11f => column.checked_sub(by).map(|column| row | column),
            0x121..=0x12f => Some(row | ((column + 16 - by) % 16)),
            0x130 => (lane < 63).then_some(lane + 1),
            0x134 => Some((lane + 1) % 64),
            0x138 => lane.checked_sub(1),
            0x13c => Some((lane + 63) % 64),
            0x140 => Some(lane ^ 15),
            0x141 => Some(lane ^ 7),
            0x142 => row.checked_sub(1),
            0x143 => (lane >= 32).then_some(31),
            0x150..=0x15f => Some(row | by),
            _ => {
                self.refuse(true, &format!("DPP control {control:#x}"));
                None
            }
        };
        from.map(|lane| lane as u8)
    }
}
