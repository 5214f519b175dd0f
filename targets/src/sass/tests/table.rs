//! nvdisasm must read every row, with random operands, as the listing has it.

use super::{disassemble, spaced};
use crate::machine::Operand;
use crate::output::Output;
use crate::sass::hazards::Control;
use crate::sass::isa::choices::{CACHED, FOUR_WORDS, SPECIALS};
use crate::sass::isa::*;
use crate::sass::write::encode::encode;
use crate::sass::write::{Placed, listing};
use fastrand::Rng;
use std::string::String;
use std::vec::Vec;
use std::{format, vec};

const TRIES_PER_ROW: usize = 300;

struct Random<'a> {
    rng: &'a mut Rng,
    op: Op,
    /// Whether a source is a literal or uniform already.
    has_form: bool,
}

impl Random<'_> {
    fn register(&mut self, is_uniform: bool) -> Operand {
        match is_uniform {
            true => Operand::physical(UNIFORM, 4 * self.rng.u32(..15), 1),
            false => Operand::physical(GENERAL, 4 * self.rng.u32(..62), 1),
        }
    }

    fn own_register(&mut self) -> Operand {
        self.register(self.op.row().unit.is_uniform() || self.op == Op::S2UR)
    }

    fn flag(&mut self) -> Operand {
        Operand::physical(PREDICATE, self.rng.u32(..7), 1)
    }

    fn predicate(&mut self) -> Operand {
        let flag = if self.rng.u8(..8) == 0 { TRUE } else { self.flag() };
        flag.with_modifiers(self.rng.u8(..=NEGATED))
    }

    /// Small numbers, powers of two and the special floats are each likely.
    fn bits(&mut self) -> u32 {
        match self.rng.u8(..5) {
            0 => self.rng.u32(1..4),
            1 => 1 << self.rng.u32(..32),
            2 => self.rng.u32(1..1 << 12) << 20,
            3 => self.rng.choice([0x7f80_0000, 0xfff0_0000, 0x7c00_fc00, 0x7f81_7fc0]).unwrap(),
            _ => self.rng.u32(1..),
        }
    }

    fn source(&mut self, [takes_literal, takes_uniform]: [Traits; 2]) -> Operand {
        let row = self.op.row();
        let may_be_foreign = !self.has_form;
        let register = match self.rng.u8(self.forms()) {
            0 if may_be_foreign && row.has(takes_literal) => {
                self.has_form = true;
                return literal(self.bits());
            }
            1 if may_be_foreign && row.has(takes_uniform) && !row.unit.is_uniform() => {
                self.has_form = true;
                self.register(true)
            }
            2 => ZERO,
            _ => self.own_register(),
        };
        let modifiers: &[u8] = match row.number {
            _ if self.op == Op::HADD2_F32 => &[LOW_HALF, HIGH_HALF],
            _ if self.op == Op::HFMA2_MMA => &[0],
            Number::F32 | Number::F64 => &[0, NEGATED, ABSOLUTE, NEGATED | ABSOLUTE],
            Number::F16 | Number::BF16 => &[0, LOW_HALF, HIGH_HALF, NEGATED | LOW_HALF],
            _ => &[0],
        };
        register.with_modifiers(*self.rng.choice(modifiers).unwrap())
    }

    fn forms(&self) -> core::ops::Range<u8> {
        0..if self.op == Op::VIADD { 2 } else { 6 }
    }

    fn inst(&mut self) -> Inst {
        let (row, mut inst) = (self.op.row(), Inst::bare(self.op));
        for (choice, suffix) in inst.choices.iter_mut().zip(row.suffixes) {
            *choice = self.rng.choice(suffix.names).unwrap().0;
        }
        if self.op == Op::LDGSTS && inst.choices[1] != FOUR_WORDS {
            inst.choices[0] = CACHED;
        }
        // The guard of these would be a uniform predicate.
        let is_of_the_warp = row.unit.is_uniform()
            || row.stem.starts_with('U')
            || [Op::S2UR, Op::VOTEU, Op::SYNCS_EXCH].contains(&self.op);
        if !is_of_the_warp && self.rng.bool() {
            inst.uses[3] = self.predicate();
        }
        row.fields.iter().for_each(|field| self.fill(&mut inst, *field));
        if row.unit == Unit::Matrix && self.rng.bool() {
            inst.uses[0].modifiers = REUSED;
        }
        if [Op::IADD3, Op::IADD3_X, Op::UIADD3].contains(&self.op) {
            let term = &mut inst.uses[self.rng.usize(..3)];
            term.modifiers = if term.is_literal() { 0 } else { NEGATED };
        }
        inst
    }

    fn fill(&mut self, inst: &mut Inst, field: Field) {
        let offset = |rng: &mut Rng, bits: u8| if rng.bool() { 0 } else { rng.u32(..1 << bits) };
        match field {
            Field::Result if self.op == Op::R2UR => inst.defs[0] = self.register(true),
            Field::Result => inst.defs[0] = self.own_register(),
            Field::Uniform(index, ..) => inst.uses[usize::from(index)] = self.register(true),
            Field::Descriptors(_) => {
                inst.uses[1] = self.register(true);
                inst.immediate = match self.op {
                    Op::HGMMA => self.rng.u32(..4),
                    Op::HGMMA_HELD => 2 * self.rng.u32(..2),
                    _ => 0,
                };
            }
            Field::Accumulates => {
                inst.uses[3] = self.rng.choice([TRUE, negated(TRUE), UNIFORM_FLAG]).unwrap()
            }
            Field::GroupEnd => inst.immediate |= ENDS_GROUP * self.rng.u32(..2),
            Field::Flag(index) => inst.defs[usize::from(index)] = self.flag(),
            Field::Carry if self.rng.bool() && self.op != Op::UIADD3 => inst.defs[1] = self.flag(),
            Field::A => inst.uses[0] = self.source([Traits::empty(); 2]),
            Field::B | Field::Addend | Field::Far => {
                inst.uses[1] = self.source([Traits::B_LITERAL, Traits::B_UNIFORM]);
            }
            Field::C => inst.uses[2] = self.source([Traits::C_LITERAL, Traits::C_UNIFORM]),
            Field::Register(index, _) | Field::Laid(index, ..) => {
                inst.uses[usize::from(index)] = self.own_register()
            }
            Field::Predicate(index, _) => inst.uses[usize::from(index)] = self.predicate(),
            Field::Presence => inst.uses[2] = self.predicate(),
            Field::Lane(_) => inst.uses[1] = literal(self.rng.u32(..32)),
            Field::Exchange => {
                inst.uses[1] = Operand { width: 2 + inst.choices[0], ..self.own_register() };
            }
            Field::NamedBarrier => {
                inst.immediate =
                    Inst::at_barrier(self.op, [self.rng.u32(1..16), 32 * self.rng.u32(1..=32)])
                        .immediate
            }
            Field::Immediate(_, bits) => inst.immediate = self.rng.u32(..1 << bits),
            Field::Truths => inst.immediate = self.rng.u32(..256),
            Field::Address | Field::UniformAddress | Field::Global(_) => {
                let is_absolute = self.op.row().unit == Unit::Shared && self.rng.u8(..4) == 0;
                inst.uses[0] = if is_absolute { ZERO } else { self.own_register() };
                inst.immediate = offset(self.rng, 23);
            }
            Field::CopyAddresses => {
                (inst.uses[0], inst.uses[1]) = (self.own_register(), self.own_register());
                inst.immediate = offset(self.rng, 19);
            }
            Field::Constant => inst.immediate = 8 * self.rng.u32(1..0x1100),
            Field::Special => inst.immediate = self.rng.choice(SPECIALS).unwrap().0,
            Field::Barrier => inst.immediate = self.rng.u32(..16),
            Field::Return => inst.uses[0] = self.own_register(),
            Field::Carry | Field::Target | Field::Join | Field::Location | Field::Text(_) => {}
        }
    }
}

#[test]
#[ignore = "needs nvdisasm"]
fn nvdisasm_reads_every_row_as_the_listing_has_it() {
    let (mut rng, mut code, mut ours) = (Rng::with_seed(90), Vec::new(), Vec::new());
    let ops: Vec<_> = Op::ALL.iter().filter(|it| it.row().unit != Unit::Pseudo).collect();
    let end = (ops.len() * TRIES_PER_ROW) as u32;
    for (&op, position) in ops.iter().flat_map(|op| [*op; TRIES_PER_ROW]).zip(0..) {
        let inst = Random { rng: &mut rng, op, has_form: false }.inst();
        let target = rng.u32(if op == Op::BSSY { position + 1 } else { 0 }..end);
        let control = Control::stalling(op.row().stall);
        let placed = Placed { inst: &inst, control, address: 16 * position, target: 16 * target };
        code.extend(encode(&placed));
        let mut buffer = vec![0; 256];
        let mut out = Output::new(&mut buffer);
        listing::instruction(&placed, &mut out);
        ours.push((op, spaced(str::from_utf8(out.finish().unwrap()).unwrap())));
    }
    let theirs = disassemble(&code, &["--binary", "SM90a"]);
    assert_eq!(theirs.len(), ours.len());
    let mut differences: Vec<_> = ours.iter().zip(theirs).filter(|(a, b)| a.1 != *b).collect();
    differences.dedup_by_key(|((op, _), _)| *op);
    let report: String = differences.iter().map(|((_, a), b)| format!("{a}\n{b}\n\n")).collect();
    assert!(report.is_empty(), "ours, and then nvdisasm's:\n{report}");
}
