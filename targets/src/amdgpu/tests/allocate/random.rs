//! Random programs that keep the allocator's rules and read nothing undefined.

use super::program::Program;
use crate::amdgpu::machine::{File, Flags, Inst, Op, Operand};
use scopegen_core::AmdScheduleBarrierMask;
use std::vec::Vec;

/// A program of about `statements`, of whose values about one in `keep` is still needed at the end.
pub(crate) fn random(seed: u32, statements: u32, keep: u32) -> Program {
    let state = u64::from(seed).wrapping_mul(0x2545_f491_4f6c_dd1d) | 1;
    let mut writer = Writer { state, left: statements, ..Writer::default() };
    let inputs = [Operand::sgpr(0, 2), Operand::sgpr(2, 1), Operand::vgpr(0, 1)];
    for input in inputs {
        let value = writer.code.copy(file_of(input), input);
        writer.values.push(value);
    }
    while writer.left > 0 {
        writer.whole = writer.values.len();
        writer.statement();
    }
    for value in writer.values.clone() {
        if writer.below(keep) == 0 {
            writer.observe(value);
        }
    }
    writer.code
}

fn file_of(operand: Operand) -> File {
    if operand.is_vgpr() { File::Vector } else { File::Scalar }
}

#[derive(Default)]
struct Writer {
    code: Program,
    state: u64,
    left: u32,
    /// What may be read here, and what may be written too.
    values: Vec<Operand>,
    variables: Vec<Operand>,
    /// How many of the values every lane has.
    whole: usize,
    depth: u32,
    divergent_depth: u32,
}

impl Writer {
    fn below(&mut self, end: u32) -> u32 {
        self.state ^= self.state << 13;
        self.state ^= self.state >> 7;
        self.state ^= self.state << 17;
        (self.state >> 24) as u32 % end
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    fn part_of(&mut self, whole: Operand, width: u8) -> Operand {
        let alignment = if whole.is_sgpr() && width > 2 { 4 } else { width.min(2) };
        let choices = (whole.width - width) / alignment + 1;
        whole.part(self.below(choices.into()) as u8 * alignment, width)
    }

    /// Mostly a recent value, and a tuple built in parts if none is wide enough.
    fn pick(&mut self, file: File, width: u8) -> Operand {
        let suits = |it: &&Operand| file_of(**it) == file && it.width >= width;
        let mut choices: Vec<_> = self.values.iter().rev().filter(suits).copied().collect();
        choices.truncate(self.one_of(&[1, 1, 2, 4, 8, usize::MAX]));
        if width > 1 && (choices.is_empty() || self.below(3) == 0) {
            return self.tuple(file, width);
        }
        let whole = self.one_of(&choices);
        self.part_of(whole, width)
    }

    fn tuple(&mut self, file: File, width: u8) -> Operand {
        let tuple = self.code.undefined(file, width);
        for part in 0..width {
            let source = self.pick(file, 1);
            self.code.add(Op::COPY, [tuple.part(part, 1)], [source]);
        }
        tuple
    }

    fn vector(&mut self, width: u8) -> Operand {
        self.pick(File::Vector, width)
    }

    fn scalar(&mut self, width: u8) -> Operand {
        self.pick(File::Scalar, width)
    }

    fn observe(&mut self, value: Operand) {
        for part in 0..value.width {
            self.code.value(Op::V_NOT_B32, [value.part(part, 1)]);
        }
    }

    fn statement(&mut self) {
        self.left = self.left.saturating_sub(1);
        match self.below(20) {
            0 if self.depth < 4 => self.region(),
            0..5 => self.assignment(),
            5..7 => self.effect(),
            7..11 => {
                let copy = self.copy();
                self.values.push(copy);
            }
            _ => {
                let value = self.computation();
                self.values.push(value);
            }
        }
    }

    fn copy(&mut self) -> Operand {
        let files = [File::Vector, File::Scalar];
        let (file, width) = (self.one_of(&files), self.one_of(&[1, 1, 1, 2, 3, 4]));
        let source = match self.below(8) {
            0 => self.one_of(&[0, 7, u32::MAX, 1000].map(Operand::constant)),
            1 => self.pick(files[usize::from(file == File::Vector)], width),
            _ => self.pick(file, width),
        };
        let copy = self.code.register(file, width);
        self.code.add(Op::COPY, [copy], [source]);
        if self.below(3) == 0 {
            self.variables.push(copy);
        }
        copy
    }

    fn assignment(&mut self) {
        let Some(last) = self.variables.len().checked_sub(1) else { return };
        let reach = self.one_of(&[1, 3, last as u32 + 1]);
        let back = self.below(reach) as usize;
        let variable = self.variables[last.saturating_sub(back)];
        let width = self.one_of(&[1, variable.width]);
        let target = self.part_of(variable, width);
        self.assign(target);
    }

    fn assign(&mut self, target: Operand) {
        let source = self.pick(file_of(target), target.width);
        match (target.width, target.is_vgpr(), self.below(4)) {
            (1, true, 0) => self.code.add(Op::V_ADD_U32, [target], [source, source]),
            (2, false, 0) if !target.overlaps(source) => {
                self.code.add(Op::S_LOAD_DWORDX2, [target], [source])
            }
            _ => self.code.add(Op::COPY, [target], [source]),
        };
    }

    fn effect(&mut self) {
        let (address, value, base) = (self.vector(1), self.vector(2), self.scalar(2));
        let mask = AmdScheduleBarrierMask::from_bits_truncate(self.below(2048) & self.below(2048));
        let (size, id, flags) =
            (self.below(4), self.below(3), self.one_of(&[Flags::empty(), Flags::ORDERED]));
        match self.below(10) {
            0 => self.code.add(Op::GLOBAL_STORE_DWORDX2, [], [address, value, base]).flags = flags,
            1 => _ = self.code.add(Op::DS_WRITE_B64, [], [address, value]),
            2 => _ = self.code.add(Op::SCRATCH_STORE_DWORDX2, [], [address, value]),
            3 => _ = self.code.add(Op::S_BARRIER, [], []),
            4 => self.code.add(Op::NOTHING, [], []).flags = Flags::ORDERED,
            6 => {
                self.code.guarded(base, |code| _ = code.add(Op::DS_WRITE_B64, [], [address, value]))
            }
            5 => self.code.insts.push(Inst::schedule_barrier(mask)),
            _ => self.code.insts.push(Inst::schedule_group_barrier(mask, size, id)),
        }
    }

    fn computation(&mut self) -> Operand {
        let (a, b, s) = (self.vector(1), self.vector(1), self.scalar(1));
        let lane = Operand::constant(self.below(64));
        match self.below(20) {
            0 => self.code.value(Op::V_FMA_F32, [s, s, b]),
            1 => self.code.value(Op::V_FMAC_F32, [s, a, b]),
            2 => self.code.value(Op::V_CMP_LT_U32, [a, b]),
            3 => {
                let mask = self.scalar(2);
                self.code.value(Op::V_CNDMASK_B32, [a, b, mask])
            }
            4 => {
                let (sum, carry) =
                    (self.code.undefined(File::Vector, 2), self.code.register(File::Scalar, 2));
                let unused = self.code.register(File::Scalar, 2);
                self.code.add(Op::V_SUB_CO_U32, [sum.part(0, 1), carry], [s, a]);
                self.code.add(Op::V_ADDC_CO_U32, [sum.part(1, 1), unused], [a, b, carry]);
                sum
            }
            5 => {
                let mask = self.scalar(2);
                self.code.add(Op::COPY, [Operand::VCC], [mask]);
                let between = self.code.value(Op::V_CMP_LT_U32, [a, b]);
                let chosen = self.code.value(Op::V_CNDMASK_B32, [a, b, between]);
                self.code.value(Op::V_DIV_FMAS_F32, [a, b, chosen])
            }
            6 => {
                self.code.add(Op::S_CMP_LT_U32, [], [s, lane]);
                let (x, y) = (self.scalar(1), self.scalar(1));
                self.code.value(Op::S_CSELECT_B32, [x, y])
            }
            7 => {
                let (other, low) = (self.scalar(1), self.code.value(Op::S_ADD_U32, [s, lane]));
                let high = self.code.value(Op::S_ADDC_U32, [other, low]);
                self.code.value(Op::S_CSELECT_B32, [high, s])
            }
            8..10 => {
                let other = self.scalar(1);
                self.code.value(Op::S_ADD_U32, [s, other])
            }
            10 => {
                let (op, base) =
                    (self.one_of(&[Op::S_LOAD_DWORDX2, Op::S_LOAD_DWORDX8]), self.scalar(2));
                self.code.value(op, [base, s])
            }
            11 | 12 => {
                let ops = [Op::SCRATCH_LOAD_DWORDX3, Op::DS_READ_B128, Op::GLOBAL_LOAD_DWORD];
                let flags = [Flags::empty(), Flags::empty(), Flags::INVARIANT, Flags::ORDERED];
                let (op, flags) = (self.one_of(&ops), self.one_of(&flags));
                let result = self.code.register(File::Vector, op.row().defs[0].width());
                self.code.add(op, [result], [a]).flags = flags;
                result
            }
            13 if self.divergent_depth == 0 => {
                let sources = [2, 2, 4].map(|width| self.vector(width));
                self.code.value(Op::V_MFMA_F32_16X16X16_F16, sources)
            }
            14 => {
                let choices: Vec<_> =
                    self.values[..self.whole].iter().copied().filter(|it| it.is_vgpr()).collect();
                let source = self.one_of(&choices).part(0, 1);
                self.code.value(Op::V_READLANE_B32, [source, lane])
            }
            15 => self.code.value(Op::V_WRITELANE_B32, [s, lane, a]),
            16 => self.code.value(Op::V_EXP_F32, [a]),
            17 => {
                let (mask, result) = (self.scalar(2), self.code.copy(File::Vector, Operand::ZERO));
                self.code.guarded(mask, |code| _ = code.add(Op::DS_READ_B32, [result], [a]));
                result
            }
            _ => self.code.value(Op::V_ADD_U32, [a, b]),
        }
    }

    /// Statements in a scope of their own, which end by writing `results`.
    fn body(&mut self, is_divergent: bool, results: &[Operand]) {
        let (values, variables) = (self.values.len(), self.variables.len());
        self.depth += 1;
        self.divergent_depth += u32::from(is_divergent);
        (0..self.below(12)).for_each(|_| self.statement());
        results.iter().for_each(|result| self.assign(*result));
        self.depth -= 1;
        self.divergent_depth -= u32::from(is_divergent);
        self.values.truncate(values);
        self.variables.truncate(variables);
    }

    fn region(&mut self) {
        let (first, second) = (self.code.label(), self.code.label());
        let kind = self.below(4);
        let file = if kind.is_multiple_of(2) {
            self.one_of(&[File::Vector, File::Scalar])
        } else {
            File::Vector
        };
        let results: Vec<_> =
            (0..self.below(3)).map(|it| self.code.undefined(file, 1 + it as u8)).collect();
        let (a, s, exec) = (self.vector(1), self.scalar(1), Operand::EXEC);
        let jump = |op, label| Inst::branch(op, label);
        match kind {
            0 => {
                self.code.add(Op::S_CMP_LT_U32, [], [s, s]);
                self.code.insts.push(jump(Op::S_CBRANCH_SCC0, first));
                self.body(false, &results);
                self.code.insts.extend([jump(Op::S_BRANCH, second), Inst::label(first)]);
                self.body(false, &results);
                self.code.insts.push(Inst::label(second));
            }
            1 => {
                let condition = self.code.value(Op::V_CMP_LT_U32, [s, a]);
                let entered = self.code.value(Op::S_AND_SAVEEXEC_B64, [condition]);
                self.code.insts.push(jump(Op::S_CBRANCH_EXECZ, first));
                self.body(true, &results);
                self.code.insts.push(Inst::label(first));
                self.code.add(Op::S_ANDN2_B64, [exec], [entered, condition]);
                self.code.insts.push(jump(Op::S_CBRANCH_EXECZ, second));
                self.body(true, &results);
                self.code.insts.push(Inst::label(second));
                self.code.add(Op::S_MOV_B64, [exec], [entered]);
            }
            _ => {
                let entered = self.code.copy(File::Scalar, exec);
                let trips = self.code.copy(File::Scalar, Operand::constant(2));
                self.code.insts.push(Inst::label(first));
                self.body(kind == 3, &results);
                if kind == 3 {
                    let state = self.code.value(Op::V_ADD_U32, [trips, a]);
                    let leaves = self.code.value(Op::V_CMP_LT_U32, [s, state]);
                    self.code.add(Op::S_ANDN2_B64, [exec], [exec, leaves]);
                    self.code.insts.push(jump(Op::S_CBRANCH_EXECZ, second));
                }
                self.body(kind == 3, &[]);
                self.code.add(Op::S_SUB_U32, [trips], [trips, Operand::constant(1)]);
                self.code.insts.extend([jump(Op::S_CBRANCH_SCC0, first), Inst::label(second)]);
                self.code.add(Op::S_MOV_B64, [exec], [entered]);
            }
        }
        self.values.extend(&results);
        self.variables.extend(&results);
    }
}
