//! Code on virtual registers, and the passes over it.

use crate::amdgpu::cdna::{Cautious, offsets, registers};
use crate::amdgpu::machine::{
    Amd, Budget, Code, File, Frame, Inputs, Inst, Label, Op, Operand, Resources,
};
use crate::amdgpu::schedule_and_allocate;
use crate::amdgpu::tests::{Finished, RESOURCES, chips};
use crate::amdgpu::write::Finished as _;
use crate::machine::allocate::{self, Refuse, allocate_folded, folded_workspace};
use crate::machine::{Instruction, schedule};
use bytemuck::Zeroable;
use scopegen_core::Error;
use std::vec::Vec;

/// The scratch memory that every program has for itself.
pub(crate) const PRIVATE_BYTES: u32 = 20;
pub(crate) const FULL: Budget = Budget { sgprs: registers::SGPRS, vgprs: registers::VGPRS };

#[derive(Clone, Copy)]
pub(crate) enum Pass {
    Allocate,
    /// Allocates without growing, and then unfolds.
    Fold,
    ScheduleAndAllocate,
}

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(crate) insts: Vec<Inst>,
    /// Whether its own scratch memory is so large that no spill is within reach of an immediate.
    pub(super) far_homes: bool,
    pub(super) registers: u32,
    pub(super) labels: u32,
}

impl Program {
    pub(crate) fn of(code: &Code<'_>, registers: u32) -> Self {
        Self { insts: code.insts().into(), registers, labels: code.labels, far_homes: false }
    }

    pub(crate) fn register(&mut self, file: File, width: u8) -> Operand {
        self.registers += 1;
        Operand::virtual_register(file, self.registers - 1, width)
    }

    pub(crate) fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Adds an instruction, named by its position in its immediate.
    pub(crate) fn add<const D: usize, const U: usize>(
        &mut self,
        op: Op,
        defs: [Operand; D],
        uses: [Operand; U],
    ) -> &mut Inst {
        let position = self.insts.len();
        self.insts.push(Inst::new(op, defs, uses).with_immediate(position as i32));
        &mut self.insts[position]
    }

    /// Adds an instruction with a new register for its result.
    pub(crate) fn value<const U: usize>(&mut self, op: Op, uses: [Operand; U]) -> Operand {
        use crate::amdgpu::machine::{Encoding, Type};
        let row = op.row();
        let is_scalar =
            row.encoding < Encoding::Vop1 || [Type::Mask, Type::Lane].contains(&row.defs[0]);
        let result =
            self.register(if is_scalar { File::Scalar } else { File::Vector }, row.defs[0].width());
        self.add(op, [result], uses);
        result
    }

    pub(crate) fn copy(&mut self, file: File, source: Operand) -> Operand {
        let result = self.register(file, source.width.max(1));
        self.add(Op::COPY, [result], [source]);
        result
    }

    pub(crate) fn undefined(&mut self, file: File, width: u8) -> Operand {
        let result = self.register(file, width);
        self.add(Op::UNDEFINED, [result], []);
        result
    }

    /// Runs `body` in the lanes of `mask`, without a branch.
    pub(crate) fn guarded(&mut self, mask: Operand, body: impl FnOnce(&mut Self)) {
        let entered = self.value(Op::S_AND_SAVEEXEC_B64, [mask]);
        body(self);
        self.add(Op::S_MOV_B64, [Operand::EXEC], [entered]);
    }

    /// Rows past the code that are enough for any pass.
    fn ample_rows(&self) -> usize {
        48 * self.insts.len() + 64
    }

    /// Runs a pass in a buffer with `rows` to spare, which hold junk.
    fn after(
        &self,
        rows: usize,
        pass: impl FnOnce(&mut Code<'_>) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut junk = Inst::zeroed();
        bytemuck::bytes_of_mut(&mut junk).fill(rows as u8);
        let mut insts = self.insts.clone();
        insts.resize(insts.len() + rows, junk);
        let mut code = Code { buffer: &mut insts, len: self.insts.len(), labels: self.labels };
        pass(&mut code)?;
        Ok(Self { insts: code.insts().into(), ..*self })
    }

    pub(crate) fn scheduled(&self) -> Self {
        let moves = &mut std::vec![0; self.insts.len()];
        self.after(self.ample_rows(), |code| {
            schedule::schedule(Amd, code, self.registers, FULL.per_class().into(), moves)
        })
        .unwrap()
    }

    /// Runs a pass that allocates.
    pub(crate) fn try_pass(
        &self,
        pass: Pass,
        budget: Budget,
        rows: usize,
    ) -> Result<(Self, Resources), Error> {
        let inputs = Inputs::ARGUMENTS | Inputs::BLOCK_X;
        let scratch_bytes = if self.far_homes { 2 * offsets::SCRATCH } else { PRIVATE_BYTES };
        let mut resources = Resources { sgprs: 0, vgprs: 0, lds_bytes: 0, scratch_bytes, inputs };
        let (registers, target) = (self.registers, "gfx942".parse().unwrap());
        let program = self.after(rows, |code| match pass {
            Pass::Fold => {
                let mut frame = Frame::new(budget, scratch_bytes, target);
                let folding =
                    allocate_folded(Amd, code, registers, budget.per_class(), &mut frame)?;
                let folded = code.insts().to_vec();
                code.len = 0;
                folding.unfold(Amd, &frame, &folded, |inst| {
                    code.buffer[code.len] = inst;
                    code.len += 1;
                })?;
                frame.count(folding.used, &mut resources)
            }
            Pass::Allocate => {
                let mut frame = Frame::new(budget, scratch_bytes, target);
                let used = allocate::allocate(
                    Amd,
                    code,
                    registers,
                    budget.per_class(),
                    Refuse::Nothing,
                    &mut frame,
                )?;
                frame.count(used.used().unwrap(), &mut resources)
            }
            Pass::ScheduleAndAllocate => {
                schedule_and_allocate(code, registers, budget, &mut resources, target)
            }
        })?;
        Ok((program, resources))
    }

    pub(crate) fn pass(&self, pass: Pass, budget: Budget) -> (Self, Resources) {
        self.try_pass(pass, budget, self.ample_rows()).unwrap()
    }

    /// What the plain effort makes of it, in no more workspace than its weight is promised.
    pub(crate) fn plain(&self, budget: Budget) -> Finished {
        let scratch_bytes = if self.far_homes { 2 * offsets::SCRATCH } else { 0 };
        let mut resources = Resources { sgprs: 0, vgprs: 0, scratch_bytes, ..RESOURCES };
        let (target, mut finished) = (chips()[1], None);
        let bytes = folded_workspace::<Amd>(self.weight(), self.labels as usize);
        let finish = |code: &mut Code<'_>| {
            let mut frame = Frame::new(budget, scratch_bytes, target);
            let folding =
                allocate_folded(Amd, code, self.registers, budget.per_class(), &mut frame)?;
            frame.count(folding.used, &mut resources)?;
            let (code, mut insts) =
                (Cautious::new(code, folding, &frame, &mut resources, target)?, Vec::new());
            code.each_run(&mut |run| insts.extend(run));
            finished =
                Some(Finished { name: "plain".into(), insts, labels: code.labels(), resources });
            Ok(())
        };
        self.after(bytes / size_of::<Inst>() - self.insts.len(), finish).unwrap();
        finished.unwrap()
    }

    pub(crate) fn weight(&self) -> usize {
        self.insts.iter().map(Instruction::weight).sum()
    }

    pub(crate) fn count(&self, op: Op) -> usize {
        self.insts.iter().filter(|inst| inst.op == op).count()
    }
}
