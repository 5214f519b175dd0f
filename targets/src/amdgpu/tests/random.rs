//! Random machine code on few registers, so that its instructions get in each other's way.

use super::*;
use crate::amdgpu::cdna::{TABLE, is_encodable};
use crate::amdgpu::machine::{Encoding, Flags, Traits, Type};
use fastrand::Rng;

pub(crate) struct Generator {
    pub(crate) rng: Rng,
    /// How many of each file to choose from.
    pub(crate) registers: u32,
}

/// Every operation that stands for itself, rather than for a jump.
pub(crate) fn operations() -> Vec<Op> {
    let is_plain = |op: &Op| {
        let row = op.row();
        row.encoding != Encoding::Pseudo
            && row.uses[0] != Type::Target
            && !matches!(*op, Op::S_ENDPGM | Op::S_SETPC_B64)
    };
    (0..TABLE.len() as u16).map(Op).filter(is_plain).collect()
}

impl Generator {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn first_register(&mut self, width: u8, limit: u32, alignment: u32) -> u32 {
        let last = self.registers.min(limit).saturating_sub(width.into());
        self.rng.u32(..=last) / alignment * alignment
    }

    fn vgpr(&mut self, width: u8) -> Operand {
        Operand::vgpr(self.first_register(width, registers::VGPRS, width.min(2).into()), width)
    }

    fn sgpr(&mut self, width: u8) -> Operand {
        match width {
            1 if self.one_in(8) => Operand::VCC.part(self.rng.u8(..2), 1),
            2 if self.one_in(3) => Operand::VCC,
            _ => {
                let alignment = width.min(4).into();
                Operand::sgpr(self.first_register(width, registers::SGPRS, alignment), width)
            }
        }
    }

    fn constant(&mut self, ty: Type) -> Operand {
        let floats = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.159_154_94_f32];
        match self.rng.u32(..4) {
            0 if ty == Type::F16 => Operand::constant16(self.rng.u16(..)),
            0 if ty.width() == 1 => {
                Operand::constant((self.rng.i32(..) >> self.rng.u32(..24)) as u32)
            }
            1 => Operand::constant(floats[self.rng.usize(..floats.len())].to_bits()),
            _ => Operand::constant(self.rng.i32(-16..=64) as u32),
        }
    }

    /// An instruction that the upper half might hand over.
    pub(crate) fn instruction(&mut self, op: Op) -> Inst {
        let mut inst = Inst::new(op, [], []);
        match op.row().encoding {
            Encoding::Sopp if op == Op::S_WAITCNT => {
                Inst::wait(Wait::vm(self.rng.u32(..80)).and(Wait::lgkm(self.rng.u32(..20))))
            }
            Encoding::Sopp if op == Op::S_BARRIER => inst,
            Encoding::Sopp => inst.with_immediate(self.rng.i32(0..4)),
            Encoding::Cache => inst.with_flags(self.policy()),
            Encoding::Smem | Encoding::Ds | Encoding::Global | Encoding::Scratch => {
                self.access(inst)
            }
            _ => loop {
                self.choose_arithmetic(&mut inst);
                if is_encodable(&inst) {
                    break inst;
                }
            },
        }
    }

    fn policy(&mut self) -> Flags {
        Flags::from_bits_retain(self.rng.u16(..4))
    }

    fn access(&mut self, mut inst: Inst) -> Inst {
        let row = inst.row();
        let mut vgpr =
            |ty: Type| if ty == Type::Absent { Operand::NONE } else { self.vgpr(ty.width()) };
        (inst.defs, inst.uses) = (row.defs.map(&mut vgpr), row.uses.map(&mut vgpr));
        let offsets = match row.encoding {
            Encoding::Smem => {
                let offset = if self.rng.bool() { self.sgpr(1) } else { Operand::NONE };
                inst.defs[0] = self.sgpr(row.defs[0].width());
                inst.uses = [self.sgpr(2), offset, Operand::NONE];
                0..1 << 20
            }
            Encoding::Ds => 0..1 << 16,
            Encoding::Global => {
                (inst.uses[0], inst.uses[2]) = match self.rng.bool() {
                    true => (self.vgpr(1), self.sgpr(2)),
                    false => (self.vgpr(2), Operand::NONE),
                };
                -4096..4096
            }
            _ => {
                inst.uses[0] = if self.rng.bool() { self.vgpr(1) } else { Operand::NONE };
                inst.uses[2] = if self.rng.bool() { self.sgpr(1) } else { Operand::NONE };
                0..4096
            }
        };
        if row.is_vmem() {
            inst.flags = self.policy();
            if row.has(Traits::ATOMIC) {
                inst.flags -= Flags::SC0;
                inst.defs[0] = if self.rng.bool() { inst.defs[0] } else { Operand::NONE };
            }
        }
        inst.with_immediate(if self.one_in(4) { 0 } else { self.rng.i32(offsets) })
    }

    fn choose_arithmetic(&mut self, inst: &mut Inst) {
        let row = inst.row();
        inst.defs = row.defs.map(|ty| match ty {
            Type::Absent => Operand::NONE,
            _ if row.is_valu() && !matches!(ty, Type::Mask | Type::Lane) => self.vgpr(ty.width()),
            _ => self.sgpr(ty.width()),
        });
        let has_modifiers = self.one_in(3);
        inst.uses = row.uses.map(|ty| {
            let source = self.source(inst, ty);
            let modifiers = match () {
                () if !has_modifiers || ty == Type::Absent => 0,
                () if row.has(Traits::DOT) => 0,
                () if row.encoding == Encoding::Vop3p => self.rng.u8(..16),
                () if !ty.is_float() => 0,
                () if row.defs[1] == Type::Mask => self.rng.u8(..2),
                () if row.has(Traits::SELECTS_HALVES) => self.rng.u8(..8),
                () => self.rng.u8(..4),
            };
            source.with_modifiers(modifiers)
        });
        match inst.op {
            Op::S_MOVK_I32 => inst.immediate = self.rng.i16(..).into(),
            Op::V_DIV_SCALE_F32 | Op::V_DIV_SCALE_F64 => inst.uses[0] = inst.uses[1],
            Op::V_FMAAK_F32 | Op::V_FMAMK_F32 => {
                // Shrinking is what makes these.
                let (vector, literal) = (self.vgpr(1), Operand::literal(self.rng.u32(99..1 << 29)));
                let [b, c] =
                    if inst.op == Op::V_FMAAK_F32 { [vector, literal] } else { [literal, vector] };
                *inst = Inst::new(Op::V_FMA_F32, [inst.defs[0]], [self.vgpr(1), b, c]);
            }
            _ if row.has(Traits::TIED) => inst.uses[2] = inst.defs[0],
            _ if row.encoding == Encoding::Mfma && self.rng.bool() => inst.uses[2] = inst.defs[0],
            _ => {}
        }
    }

    fn source(&mut self, inst: &Inst, ty: Type) -> Operand {
        match (ty, self.rng.u32(..8)) {
            (Type::Absent, _) => Operand::NONE,
            (Type::Mask, _) => self.sgpr(2),
            (Type::Lane, ..4) => Operand::constant(self.rng.u32(..64)),
            (Type::Lane, _) => self.sgpr(1),
            (_, ..5) if inst.row().is_valu() => self.vgpr(ty.width()),
            (Type::B64, 4) => Operand::EXEC,
            (_, ..6) => self.sgpr(ty.width()),
            _ => self.constant(ty),
        }
    }

    /// Nested branches and loops around about `length` of the `operations`.
    pub(crate) fn program(&mut self, operations: &[Op], length: usize) -> Vec<Inst> {
        enum Open {
            If { end: Label },
            Loop { head: Label, end: Label },
        }
        let mut labels = (0..).map(Label);
        let mut label = || labels.next().unwrap();
        let (mut insts, mut open) = (Vec::new(), Vec::new());
        while insts.len() < length || !open.is_empty() {
            let conditions =
                [Op::S_CBRANCH_SCC0, Op::S_CBRANCH_SCC1, Op::S_CBRANCH_EXECZ, Op::S_CBRANCH_EXECNZ];
            let condition = conditions[self.rng.usize(..conditions.len())];
            match (self.rng.u32(..32), open.last()) {
                (0, _) if insts.len() < length => {
                    let end = label();
                    insts.push(Inst::branch(condition, end));
                    open.push(Open::If { end });
                }
                (1, _) if insts.len() < length => {
                    let (head, end) = (label(), label());
                    insts.push(Inst::label(head));
                    open.push(Open::Loop { head, end });
                }
                (2, Some(&Open::If { end: otherwise })) => {
                    let end = label();
                    insts.extend([Inst::branch(Op::S_BRANCH, end), Inst::label(otherwise)]);
                    *open.last_mut().unwrap() = Open::If { end };
                }
                (2, Some(&Open::Loop { head, end })) => {
                    insts.push(Inst::branch(condition, if self.rng.bool() { head } else { end }));
                }
                (3..6, Some(&(Open::If { end } | Open::Loop { end, .. }))) => {
                    if let Some(Open::Loop { head, .. }) = open.pop() {
                        insts.push(Inst::branch(condition, head));
                    }
                    insts.push(Inst::label(end));
                }
                _ => {
                    let op = operations[self.rng.usize(..operations.len())];
                    insts.push(self.instruction(op));
                }
            }
        }
        insts
    }
}
