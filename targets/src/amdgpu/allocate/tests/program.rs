//! Code on virtual registers, and the passes over it.

use crate::amdgpu::allocate::{self, Budget};
use crate::amdgpu::machine::{Code, File, Inputs, Inst, Label, Op, Operand, Resources};
use crate::amdgpu::schedule;
use bytemuck::Zeroable;
use scopegen_core::Error;
use std::vec::Vec;

/// The scratch memory that every program has for itself.
pub(crate) const PRIVATE_BYTES: u32 = 20;
pub(crate) const FULL: Budget = Budget { sgprs: Resources::MAX_SGPRS, vgprs: Resources::MAX_VGPRS };

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub(crate) insts: Vec<Inst>,
    registers: u32,
    labels: u32,
}

impl Program {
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

    /// The rows that the passes promise are enough past the code.
    pub(crate) fn rows_bound(&self) -> usize {
        let (insts, registers) = (self.insts.len(), self.registers as usize);
        allocate::workspace_bound(insts, registers, self.labels as usize)
            .max(schedule::workspace_bound(insts, registers))
            / size_of::<Inst>()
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

    pub(crate) fn try_schedule(&self, budget: Budget, rows: usize) -> Result<Self, Error> {
        self.after(rows, |code| schedule::schedule(code, self.registers, budget))
    }

    pub(crate) fn scheduled(&self, budget: Budget) -> Self {
        self.try_schedule(budget, self.rows_bound()).unwrap()
    }

    pub(crate) fn try_allocate(
        &self,
        budget: Budget,
        rows: usize,
    ) -> Result<(Self, Resources), Error> {
        let inputs = Inputs::ARGUMENTS | Inputs::BLOCK_X;
        let mut resources =
            Resources { sgprs: 0, vgprs: 0, lds_bytes: 0, scratch_bytes: PRIVATE_BYTES, inputs };
        let target = "gfx942".parse().unwrap();
        let program = self.after(rows, |code| {
            allocate::allocate(code, self.registers, budget, &mut resources, target)
        })?;
        Ok((program, resources))
    }

    pub(crate) fn allocated(&self, budget: Budget) -> (Self, Resources) {
        self.try_allocate(budget, self.rows_bound()).unwrap()
    }

    pub(crate) fn count(&self, op: Op) -> usize {
        self.insts.iter().filter(|inst| inst.op == op).count()
    }
}
