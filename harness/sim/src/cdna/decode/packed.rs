//! VOP3P: packed and mixed-precision arithmetic, accumulation registers and matrix products.

use super::Decoder;
use super::operands::FIRST_VECTOR;
use super::vector::Fields;
use crate::cdna::inst::Factor::{self, Bf8, Bf16, F16, Fp8, I8, Xf32};
use crate::cdna::inst::{Action, Bits, Inst, Modifiers, Operand, Placement};
use crate::cdna::operations::Type;
use crate::cdna::value::{field, flag};
use std::array;

/// Where its opcodes start among VOP3's.
const VOP3P: u32 = 896;

/// Each packed opcode, with the VOP3 opcode of what it does to each half.
const PACKED: [(u32, &str, u32); 22] = [
    (0, "v_pk_mad_i16", 517),
    (1, "v_pk_mul_lo_u16", 297),
    (2, "v_pk_add_i16", 670),
    (3, "v_pk_sub_i16", 671),
    (4, "v_pk_lshlrev_b16", 298),
    (5, "v_pk_lshrrev_b16", 299),
    (6, "v_pk_ashrrev_i16", 300),
    (7, "v_pk_max_i16", 304),
    (8, "v_pk_min_i16", 306),
    (9, "v_pk_mad_u16", 516),
    (10, "v_pk_add_u16", 294),
    (11, "v_pk_sub_u16", 295),
    (12, "v_pk_max_u16", 303),
    (13, "v_pk_min_u16", 305),
    (14, "v_pk_fma_f16", 518),
    (15, "v_pk_add_f16", 287),
    (16, "v_pk_mul_f16", 290),
    (17, "v_pk_min_f16", 302),
    (18, "v_pk_max_f16", 301),
    (48, "v_pk_fma_f32", 459),
    (49, "v_pk_mul_f32", 261),
    (50, "v_pk_add_f32", 257),
];

/// The modifiers, each with a bit for each source.
struct Selects {
    op_sel: u32,
    op_sel_hi: u32,
    neg: u32,
    neg_hi: u32,
}

impl Decoder<'_> {
    pub(super) fn vop3p(&self) -> Option<Inst> {
        let (code, second, fields) = (field(self.first, 16, 7), self.second(), self.long_fields());
        let selects = Selects {
            op_sel: field(self.first, 11, 3),
            op_sel_hi: field(second, 27, 2) | field(self.first, 14, 1) << 2,
            neg: field(second, 29, 3),
            neg_hi: field(self.first, 8, 3),
        };
        match code {
            32..=34 => self.mixed(code, &fields, &selects),
            38..=41 => {
                let Selects { op_sel, op_sel_hi, neg, neg_hi } = selects;
                self.refuse(op_sel | neg | neg_hi != 0 || op_sel_hi != 7, "a source modifier");
                let (name, mut vector) = self.operation(VOP3P + code)?;
                vector.context.clamp = flag(self.first, 15);
                Some(self.vector_alu(name, vector, &fields))
            }
            51 => self.packed_move(&fields, &selects),
            53 if self.cdna4 => {
                Some(self.matrix("v_mfma_f32_16x16x32_bf16", [Bf16; 2], 4, &fields))
            }
            84 if self.cdna4 => Some(self.matrix("v_mfma_f32_16x16x32_f16", [F16; 2], 4, &fields)),
            77 => Some(self.matrix("v_mfma_f32_16x16x16_f16", [F16; 2], 2, &fields)),
            97 => Some(self.matrix("v_mfma_f32_16x16x16_bf16", [Bf16; 2], 2, &fields)),
            62 if !self.cdna4 => {
                Some(self.matrix("v_mfma_f32_16x16x8_xf32", [Xf32; 2], 2, &fields))
            }
            87 => Some(self.matrix("v_mfma_i32_16x16x32_i8", [I8; 2], 2, &fields)),
            // Before CDNA 4 these take other 8-bit floats, which nothing here makes.
            112 if self.cdna4 => {
                Some(self.matrix("v_mfma_f32_16x16x32_bf8_bf8", [Bf8; 2], 2, &fields))
            }
            113 if self.cdna4 => {
                Some(self.matrix("v_mfma_f32_16x16x32_bf8_fp8", [Bf8, Fp8], 2, &fields))
            }
            114 if self.cdna4 => {
                Some(self.matrix("v_mfma_f32_16x16x32_fp8_bf8", [Fp8, Bf8], 2, &fields))
            }
            115 if self.cdna4 => {
                Some(self.matrix("v_mfma_f32_16x16x32_fp8_fp8", [Fp8; 2], 2, &fields))
            }
            88 => {
                let from = self.vectors_of(true, fields.sources[0] % FIRST_VECTOR, 1);
                self.copy("v_accvgpr_read_b32", self.vectors(fields.result, 1), from)
            }
            89 => {
                let from = self.source(fields.sources[0], Type::Unsigned(32));
                self.copy("v_accvgpr_write_b32", self.vectors_of(true, fields.result, 1), from)
            }
            _ => self.packed(code, &fields, &selects),
        }
    }

    fn packed(&self, code: u32, fields: &Fields, selects: &Selects) -> Option<Inst> {
        let (_, name, half) = PACKED.into_iter().find(|(packed, ..)| *packed == code)?;
        let (_, mut vector) = self.operation(half)?;
        let (sources, width) = (vector.row.sources, vector.row.result?.width());
        let modifiers = |upper: u32, neg: u32| {
            array::from_fn(|position| Modifiers {
                select: Some(Bits::half(flag(upper, position as u32), width)),
                neg: flag(neg, position as u32),
                ..Modifiers::default()
            })
        };
        vector.sources = modifiers(selects.op_sel, selects.neg);
        vector.upper = Some(modifiers(selects.op_sel_hi, selects.neg_hi));
        vector.context.clamp = flag(self.first, 15);
        self.check_modifiers(&vector);
        let uses = sources.iter().zip(fields.sources).map(|(of, code)| self.pair(code, *of));
        let inst = Inst::new(name, Action::Vector(Box::new(vector)));
        Some(inst.with(&[self.vectors(fields.result, width / 16)], &uses.collect::<Vec<_>>()))
    }

    /// Takes one half of each source, which is to say a register of each.
    fn packed_move(&self, fields: &Fields, selects: &Selects) -> Option<Inst> {
        let uses = [0, 1].map(|position| {
            match (
                self.pair(fields.sources[position], Type::Float(32)),
                selects.op_sel >> position & 1,
            ) {
                (Operand::Constant(bits), half) => Operand::Constant(bits >> (32 * half)),
                (registers, half) => registers.part(half, 1),
            }
        });
        let (name, vector) = self.operation(VOP3P + 51)?;
        let inst = Inst::new(name, Action::Vector(Box::new(vector)));
        Some(inst.with(&[self.vectors(fields.result, 2)], &uses))
    }

    /// A source that holds two of `half`. A float constant is the lower.
    fn pair(&self, code: u32, half: Type) -> Operand {
        match self.source(code, half) {
            constant @ Operand::Constant(_) => constant,
            _ => self.source(code, Type::Unsigned(2 * half.width())),
        }
    }

    /// Here `op_sel_hi` says which sources are `f16`, and `neg_hi` is `abs`.
    fn mixed(&self, code: u32, fields: &Fields, selects: &Selects) -> Option<Inst> {
        let (name, mut vector) = self.operation(VOP3P + code)?;
        let mut uses = [Operand::None; 3];
        for (position, (modifiers, source)) in (0..).zip(vector.sources.iter_mut().zip(&mut uses)) {
            let widen = flag(selects.op_sel_hi, position);
            *modifiers = Modifiers {
                select: widen.then(|| Bits::half(flag(selects.op_sel, position), 16)),
                widen,
                abs: flag(selects.neg_hi, position),
                neg: flag(selects.neg, position),
            };
            let of = Type::Float(if widen { 16 } else { 32 });
            *source = self.source(fields.sources[position as usize], of);
        }
        vector.placement =
            (code != 32).then(|| Placement { bits: Bits::half(code == 34, 16), preserves: true });
        vector.context.clamp = flag(self.first, 15);
        let inst = Inst::new(name, Action::Vector(Box::new(vector)));
        Some(inst.with(&[self.vectors(fields.result, 1)], &uses))
    }

    /// `factor` is the registers of each of A and B.
    fn matrix(&self, name: &'static str, types: [Factor; 2], factor: u32, fields: &Fields) -> Inst {
        let (second, accumulates) = (self.second(), flag(self.first, 15));
        self.refuse(field(self.first, 8, 7) | field(second, 29, 3) != 0, "a broadcast or swizzle");
        self.refuse(fields.sources[..2].iter().any(|code| *code < FIRST_VECTOR), "a scalar factor");
        let source = |position: usize, accumulation, count| match fields.sources[position] {
            code @ FIRST_VECTOR.. => self.vectors_of(accumulation, code - FIRST_VECTOR, count),
            code => {
                self.refuse(code < 128, "a scalar register");
                self.source(code, Type::Float(32))
            }
        };
        let uses = [
            source(0, flag(second, 27), factor),
            source(1, flag(second, 28), factor),
            source(2, accumulates, 4),
        ];
        Inst::new(name, Action::Matrix(types))
            .with(&[self.vectors_of(accumulates, fields.result, 4)], &uses)
    }
}
