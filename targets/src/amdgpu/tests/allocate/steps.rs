//! Decodes AMD's instructions, with virtual or physical registers, for the allocation checker.

use crate::amdgpu::machine::{Encoding, Inst, Op, Operand, Type};
use crate::machine::tests::checker::{At, Lanes, Step, Word};
use std::collections::HashSet;
use std::format;
use std::vec::Vec;

const LANES: u32 = 64;

/// The kinds of home: a lane's own scratch memory, and a word of a register or of scratch memory that
/// holds a scalar in each lane.
const SCRATCH: u32 = 0;
const ROW: u32 = 1;
const PAGED_ROW: u32 = 2;

/// `private_bytes` is given for allocated code, whose spills lie past them.
pub(super) fn steps(insts: &[Inst], private_bytes: Option<u32>) -> Vec<Step> {
    // A test's own lane moves have names, and selection writes no lanes.
    let writes_row =
        |it: &&Inst| it.op == Op::V_WRITELANE_B32 && it.immediate == 0 && private_bytes.is_some();
    let rows = insts.iter().filter(writes_row).map(|it| it.defs[0].value).collect();
    let mut decoder = Decoder { steps: Vec::new(), private_bytes, rows, awake: None, saved: None };
    let mut previous = Inst::new(Op::NOTHING, [], []);
    for inst in insts {
        if decoder.spill_code(inst, &previous).is_none() {
            decoder.instruction(inst, &previous);
        }
        previous = *inst;
    }
    decoder.steps
}

struct Decoder {
    steps: Vec<Step>,
    private_bytes: Option<u32>,
    /// The vector registers that hold scalars.
    rows: HashSet<u32>,
    /// Where `exec` is while spill code has all lanes on.
    awake: Option<Operand>,
    /// What holds the lanes from before the last change.
    saved: Option<Operand>,
}

fn home(kind: u32, index: u32, is_masked: bool) -> Word {
    Word { at: At::Home(kind, index), is_masked }
}

fn saves_exec(inst: &Inst) -> bool {
    inst.op == Op::S_MOV_B64 && inst.uses[0] == Operand::EXEC
}

impl Decoder {
    fn words(&self, operand: Operand, ignores_exec: bool) -> Vec<Word> {
        let words = Word::of(operand, operand.is_vgpr() && !ignores_exec && self.awake.is_none());
        let is_row = |part| self.rows.contains(&(operand.value + u32::from(part)));
        assert!(!operand.is_vgpr() || !(0..operand.width).any(is_row), "{operand:?} holds scalars");
        words.collect()
    }

    fn moves(&mut self, to: Vec<Word>, from: Vec<Word>) {
        self.steps.push(Step::Move(to.into_iter().zip(from.iter().map(|it| it.at)).collect()));
    }

    /// `None` if it is anything else.
    fn spill_code(&mut self, inst: &Inst, previous: &Inst) -> Option<()> {
        let (private_bytes, result, [a, b, c]) = (self.private_bytes?, inst.defs[0], inst.uses);
        let lane = |row: Operand| {
            std::vec![home(ROW, row.value * LANES + b.constant_bits(4) as u32, false)]
        };
        match inst.op {
            Op::S_MOV_B64 if result == Operand::EXEC && a == Operand::constant(u32::MAX) => {
                assert!(saves_exec(previous) && self.awake.replace(previous.defs[0]).is_none());
            }
            Op::S_MOV_B64 if result == Operand::EXEC => assert_eq!(self.awake.take()?, a),
            Op::V_READLANE_B32 if self.rows.contains(&a.value) => {
                self.moves(self.words(result, true), lane(a))
            }
            Op::V_WRITELANE_B32 if inst.immediate == 0 => {
                self.moves(lane(result), self.words(a, true))
            }
            _ if inst.row().encoding == Encoding::Scratch && a.is_none() => {
                let has_base = previous.op == Op::S_MOV_B32
                    && previous.defs[0] == c
                    && previous.uses[0].is_literal();
                let base =
                    if c.is_none() { 0 } else { has_base.then_some(previous.uses[0].value)? };
                let address =
                    Some(base + inst.immediate as u32).filter(|it| *it >= private_bytes)?;
                let registers = if result.is_none() { b } else { result };
                let (registers, homes) = if self.rows.contains(&registers.value) {
                    assert!(self.awake.is_some() && registers.width == 1);
                    let row = |kind, row| {
                        (0..LANES).map(|it| home(kind, row * LANES + it, false)).collect()
                    };
                    (row(ROW, registers.value), row(PAGED_ROW, address))
                } else {
                    let homes = (0..u32::from(registers.width))
                        .map(|it| home(SCRATCH, address + 4 * it, self.awake.is_none()));
                    (self.words(registers, false), homes.collect())
                };
                if result.is_none() {
                    self.moves(homes, registers)
                } else {
                    self.moves(registers, homes)
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn instruction(&mut self, inst: &Inst, previous: &Inst) {
        let (result, source) = (inst.defs[0], inst.uses[0]);
        let is_move = [Op::COPY, Op::S_MOV_B32, Op::S_MOV_B64, Op::V_MOV_B32, Op::V_MOV_B64]
            .contains(&inst.op);
        let reads_a_lane = inst.op == Op::COPY && result.is_sgpr() && source.is_vgpr();
        self.saved.take_if(|saved| {
            inst.uses[0].kind == crate::machine::Kind::LABEL
                || inst.writes().any(|it| it.overlaps(*saved))
        });
        if let Some(label) = inst.marks() {
            self.steps.push(Step::Label(label));
        } else if inst.op == Op::UNDEFINED {
            self.steps.push(Step::Forget(Word::of(result, false).map(|it| it.at).collect()));
        } else if reads_a_lane {
            for part in 0..result.width {
                let [to, from] = [result, source].map(|it| it.part(part, 1));
                self.compute(&Inst::new(Op::V_READFIRSTLANE_B32, [to], [from]), previous);
            }
        } else if is_move && result != Operand::EXEC {
            let bits = source.constant_bits(if result.width == 1 { 4 } else { 8 });
            let constant = |part: u8| Word {
                at: At::Constant((bits >> (32 * (part % 2))) as u32),
                is_masked: false,
            };
            let from = if source.is_register() {
                self.words(source, false)
            } else {
                (0..result.width).map(constant).collect()
            };
            self.moves(self.words(result, false), from);
        } else {
            self.compute(inst, previous);
        }
        if let Some(target) = inst.target() {
            self.steps.push(Step::Branch { target, falls_through: inst.falls_through() });
        }
    }

    fn compute(&mut self, inst: &Inst, previous: &Inst) {
        assert!(self.awake.is_none(), "all lanes are on for {inst:?}");
        let row = inst.row();
        let ignores_exec = row.encoding == Encoding::Mfma || row.defs[0] == Type::Lane;
        let reads = inst.reads().flat_map(|it| self.words(it, ignores_exec)).collect();
        let writes = inst.writes().flat_map(|it| self.words(it, ignores_exec)).collect();
        let mut lanes = if row.encoding == Encoding::Mfma { Lanes::Whole } else { Lanes::Stay };
        if inst.writes().any(|it| it.overlaps(Operand::EXEC)) {
            lanes = match inst.op {
                Op::S_MOV_B64 if self.saved == Some(inst.uses[0]) => Lanes::Return,
                Op::S_AND_SAVEEXEC_B64 => Lanes::Narrow,
                Op::S_AND_B64 | Op::S_ANDN2_B64 if inst.uses[0] == Operand::EXEC => Lanes::Narrow,
                _ => Lanes::Change,
            };
            self.saved = match inst.op {
                Op::S_AND_SAVEEXEC_B64 => Some(inst.defs[0]),
                _ => saves_exec(previous).then_some(previous.defs[0]),
            };
        }
        let rest = inst
            .uses
            .map(|it| if it.is_register() { (0, it.modifiers) } else { (it.value, it.modifiers) });
        let name = format!("{:?} {:?} {} {rest:?}", inst.op, inst.flags, inst.immediate);
        self.steps.push(Step::Compute { name, reads, writes, lanes });
    }
}
