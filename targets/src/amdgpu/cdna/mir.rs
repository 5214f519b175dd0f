//! An instruction as LLVM 22's machine IR has it. Its operands follow from the types in its row.

use super::assembly::{constant_size, form_suffix, special_register};
use crate::amdgpu::machine::{Encoding, Flags, Inst, Kind, Op, Operand, Traits, Type};
use crate::output::Output;

/// Of one line, with the heading of a block.
pub(crate) const MOST_BYTES: usize = 320;

/// The LDS accesses that came after `m0` stopped limiting them, and so have one name in LLVM.
const NEVER_READ_M0: [Op; 2] = [Op::DS_ADD_F64, Op::DS_ADD_RTN_F64];

pub(crate) fn print(out: &mut Output<'_>, inst: &Inst) {
    let mut line = Line { out, inst, separator: "    " };
    let is_implied = |ty: Type| ty == Type::Mask && inst.flags.contains(Flags::SHORT);
    let row = inst.row();
    for (result, ty) in inst.defs.into_iter().zip(row.defs) {
        if !result.is_none() && !is_implied(ty) {
            line.operand(result, ty);
        }
    }
    line.out.text(if line.separator == ", " { " = " } else { "    " });
    line.name();
    line.separator = " ";
    match row.encoding {
        Encoding::Sopp | Encoding::Sopk => line.immediate(),
        Encoding::Smem | Encoding::Ds | Encoding::Global | Encoding::Scratch => line.access(),
        Encoding::Cache => line.cache_policy(),
        _ if row.is_valu() && !inst.flags.contains(Flags::SHORT) => line.long_sources(),
        _ => {
            let sources = inst.uses.into_iter().zip(row.uses);
            for (source, ty) in sources.filter(|(_, ty)| *ty != Type::Absent && !is_implied(*ty)) {
                line.operand(source, ty);
            }
        }
    }
    let is_float = row.defs.iter().chain(&row.uses).any(|ty| ty.is_float());
    let is_vector = row.encoding >= Encoding::Vop1 && row.uses[1] != Type::Lane;
    let implicit = [
        (row.defs.into_iter().any(is_implied), "implicit-def $vcc"),
        (row.has(Traits::SETS_EXEC), "implicit-def $exec"),
        (row.has(Traits::SETS_SCC), "implicit-def $scc"),
        (is_float || matches!(row.encoding, Encoding::Vop3p | Encoding::Mfma), "implicit $mode"),
        (row.has(Traits::READS_SCC), "implicit $scc"),
        (row.has(Traits::READS_VCC) || is_implied(row.uses[2]), "implicit $vcc"),
        (
            is_vector || row.traits.intersects(Traits::READS_EXEC | Traits::SETS_EXEC),
            "implicit $exec",
        ),
        (row.encoding == Encoding::Scratch, "implicit $flat_scr"),
    ];
    for (_, operand) in implicit.into_iter().filter(|(applies, _)| *applies) {
        line.next().text(operand);
    }
    out.text("\n");
}

struct Line<'a, 'output> {
    out: &'a mut Output<'output>,
    inst: &'a Inst,
    /// What goes before the next operand.
    separator: &'static str,
}

impl<'output> Line<'_, 'output> {
    fn name(&mut self) {
        let (inst, row) = (self.inst, self.inst.row());
        let name = match inst.op {
            Op::V_ADDC_CO_U32 => "V_ADDC_U32",
            Op::V_SUBB_CO_U32 => "V_SUBB_U32",
            Op::V_SUBBREV_CO_U32 => "V_SUBBREV_U32",
            Op::V_FMA_F16 => "V_FMA_F16_gfx9",
            Op::V_MFMA_F32_16X16X16_F16 => "V_MFMA_F32_16X16X16F16",
            Op::V_MFMA_F32_16X16X16_BF16 => "V_MFMA_F32_16X16X16BF16_1K",
            Op::V_MFMA_F32_16X16X8_XF32 => "V_MFMA_F32_16X16X8XF32",
            Op::V_MFMA_I32_16X16X32_I8 => "V_MFMA_I32_16X16X32I8",
            _ => row.name,
        };
        let [has_first, has_second, has_third] = inst.uses.map(|source| !source.is_none());
        let suffix = match row.encoding {
            Encoding::Vop3 if row.uses[1] != Type::Lane => "_e64",
            Encoding::Mfma => "_vgprcd_e64",
            Encoding::Smem if !has_second => "_IMM",
            Encoding::Smem => "_SGPR_IMM",
            Encoding::Ds if NEVER_READ_M0.contains(&inst.op) => "",
            Encoding::Ds if row.traits.intersects(Traits::ATOMIC) => "_gfx9",
            Encoding::Scratch if has_first && has_third => "_SVS",
            Encoding::Scratch if !has_first && !has_third => "_ST",
            Encoding::Global | Encoding::Scratch if has_third => "_SADDR",
            _ => form_suffix(inst),
        };
        let returns = row.is_vmem() && row.has(Traits::ATOMIC) && !inst.defs[0].is_none();
        self.out.text(name).text(suffix).text(if returns { "_RTN" } else { "" });
    }

    fn next(&mut self) -> &mut Output<'output> {
        self.out.text(core::mem::replace(&mut self.separator, ", "))
    }

    fn number(&mut self, number: impl Into<i64>) {
        self.next().signed(number.into());
    }

    fn zeros(&mut self, count: usize) {
        (0..count).for_each(|_| self.number(0));
    }

    fn operand(&mut self, operand: Operand, ty: Type) {
        match (operand.kind, special_register(operand)) {
            (Kind::NONE, _) => {}
            (Kind::LABEL, _) => self.number(self.inst.immediate),
            (Kind::INLINE | Kind::LITERAL, _) => {
                self.number(operand.constant_bits(constant_size(ty)));
            }
            (_, Some(name)) => _ = self.next().text("$").text(name),
            (_, None) => {
                let file = if operand.is_vgpr() { "vgpr" } else { "sgpr" };
                self.next().text("$").text(file).decimal(operand.value);
                for part in 1..u32::from(operand.width) {
                    self.out.text("_").text(file).decimal(operand.value + part);
                }
            }
        }
    }

    fn immediate(&mut self) {
        match self.inst.target() {
            Some(target) => _ = self.next().text("%bb.").decimal(target.0),
            None if self.inst.op == Op::S_BARRIER => {}
            None => self.number(self.inst.immediate),
        }
    }

    fn access(&mut self) {
        let (inst, row) = (self.inst, self.inst.row());
        let [address, value, base] = inst.uses;
        let operands = match row.encoding {
            Encoding::Global if value.is_none() => [base, address, value],
            Encoding::Scratch => [value, address, base],
            _ => inst.uses,
        };
        operands.into_iter().for_each(|operand| self.operand(operand, Type::Absent));
        self.number(inst.immediate);
        // For LDS, the place of the `gds` bit.
        if inst.op != Op::DS_BPERMUTE_B32 {
            self.cache_policy();
        }
    }

    fn cache_policy(&mut self) {
        let policy = self.inst.cache_policy();
        let has = |flag| u8::from(policy.contains(flag));
        self.number(has(Flags::SC0) | has(Flags::NT) << 1 | has(Flags::SC1) << 4);
    }

    fn long_sources(&mut self) {
        let (inst, row) = (self.inst, self.inst.row());
        let is_packed = row.encoding == Encoding::Vop3p;
        let tests_class = row.encoding == Encoding::Vopc && row.uses[0] != row.uses[1];
        for (source, ty) in inst.uses.into_iter().zip(row.uses) {
            if ty == Type::Absent {
                break;
            }
            if is_packed {
                self.number(source.modifiers ^ Operand::LOW_FOR_HIGH);
            } else if ty.is_float() || (row.uses[0].is_float() && ty == Type::B32 && !tests_class) {
                self.number(source.modifiers);
            }
            self.operand(source, ty);
        }
        let is_float = row.uses[0].is_float() || row.defs[0].is_float();
        let has_output_modifiers = is_float && !tests_class && inst.op != Op::V_CNDMASK_B32;
        // The clamp.
        self.zeros(usize::from(has_output_modifiers || is_packed || row.has(Traits::CLAMPS)));
        // The output multiplier and the selections that the sources' modifiers repeat.
        self.zeros(match row.encoding {
            Encoding::Vop3p if row.has(Traits::DOT) => 2,
            Encoding::Vop3p => 4,
            Encoding::Mfma => 3,
            Encoding::Vopc => 0,
            _ => usize::from(has_output_modifiers) + usize::from(row.has(Traits::SELECTS_HALVES)),
        });
    }
}
