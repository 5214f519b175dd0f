//! An instruction in the assembler's syntax.

use super::Wait;
use super::encode::sources_with;
use crate::amdgpu::machine::{Encoding, Flags, Inst, Kind, Op, Operand, Traits, Type};
use crate::output::Output;

/// Of one line.
pub(crate) const MOST_BYTES: usize = 160;

/// Prints a line. The labels of each `kernel` of a module have names of their own.
pub(crate) fn print(out: &mut Output<'_>, inst: &Inst, kernel: u32) {
    let mut line = Line { out, inst, kernel, separator: " " };
    if inst.op == Op::LABEL {
        line.label(inst.uses[0]).text(":\n");
        return;
    }
    line.mnemonic();
    for result in inst.defs.into_iter().filter(|result| !result.is_none()) {
        line.operand(result, Type::Absent);
    }
    match inst.row().encoding {
        Encoding::Sopp | Encoding::Sopk if inst.target().is_none() => line.immediate(),
        Encoding::Smem => line.scalar_address(),
        Encoding::Global | Encoding::Scratch => line.vector_address(),
        Encoding::Ds => line.lds_address(),
        _ => line.sources(),
    }
    for (flag, name) in [(Flags::SC0, " sc0"), (Flags::NT, " nt"), (Flags::SC1, " sc1")] {
        if inst.cache_policy().contains(flag) {
            out.text(name);
        }
    }
    out.text("\n");
}

/// The names of the registers that have no number.
pub(super) fn special_register(operand: Operand) -> Option<&'static str> {
    match (operand.kind, operand.value, operand.width) {
        (Kind::SGPR, 106, 2) => Some("vcc"),
        (Kind::SGPR, 106, _) => Some("vcc_lo"),
        (Kind::SGPR, 107, _) => Some("vcc_hi"),
        (Kind::SGPR, 126, 2) => Some("exec"),
        (Kind::SGPR, 126, _) => Some("exec_lo"),
        (Kind::SGPR, 127, _) => Some("exec_hi"),
        _ => None,
    }
}

/// The bytes of a constant for a source of this type. A matrix product repeats its own.
pub(super) fn constant_size(ty: Type) -> u32 {
    match ty {
        Type::F16 => 2,
        Type::Mask | Type::F64 | Type::B64 => 8,
        _ => 4,
    }
}

/// `_e32` or `_e64`, for the operations that have both forms.
pub(super) fn form_suffix(inst: &Inst) -> &'static str {
    let has_both = matches!(inst.row().encoding, Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc)
        && !matches!(inst.op, Op::V_READFIRSTLANE_B32 | Op::V_FMAAK_F32 | Op::V_FMAMK_F32);
    match (has_both, inst.flags.contains(Flags::SHORT)) {
        (false, _) => "",
        (true, true) => "_e32",
        (true, false) => "_e64",
    }
}

struct Line<'a, 'output> {
    out: &'a mut Output<'output>,
    inst: &'a Inst,
    kernel: u32,
    /// What goes before the next operand.
    separator: &'static str,
}

impl<'output> Line<'_, 'output> {
    fn mnemonic(&mut self) {
        self.out.text("\t");
        for letter in self.inst.row().name.bytes() {
            self.out.array([letter.to_ascii_lowercase()]);
        }
        self.out.text(form_suffix(self.inst));
    }

    fn next(&mut self) -> &mut Output<'output> {
        self.out.text(core::mem::replace(&mut self.separator, ", "))
    }

    fn label(&mut self, label: Operand) -> &mut Output<'output> {
        self.out.text(".L").decimal(self.kernel).text("_").decimal(label.value)
    }

    fn operand(&mut self, operand: Operand, ty: Type) {
        let modifiers =
            if self.inst.row().encoding == Encoding::Vop3p { 0 } else { operand.modifiers };
        let (negates, is_absolute) = (modifiers & Operand::NEG != 0, modifiers & Operand::ABS != 0);
        // A minus sign would become part of a number.
        let [minus, end] = if operand.is_constant() { ["neg(", ")"] } else { ["-", ""] };
        let bar = if is_absolute { "|" } else { "" };
        self.next().text(if negates { minus } else { "" }).text(bar);
        match operand.kind {
            Kind::NONE => _ = self.out.text("off"),
            Kind::LABEL if self.inst.target().is_some() => _ = self.label(operand),
            Kind::LABEL => _ = self.label(operand).text("-."),
            Kind::LITERAL => _ = self.out.text("0x").hex(operand.value),
            Kind::INLINE => self.inline_constant(operand, ty),
            _ => self.register(operand),
        }
        self.out.text(bar).text(if negates { end } else { "" });
    }

    fn inline_constant(&mut self, constant: Operand, ty: Type) {
        const FLOATS: [&str; 8] = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"];
        let size = constant_size(ty);
        let over_two_pi = if size == 8 { "0.15915494309189532" } else { "0.15915494" };
        match constant.inline_float() {
            Some(float) => self.out.text(FLOATS.get(float).unwrap_or(&over_two_pi)),
            None => self.out.signed(constant.constant_bits(size)),
        };
    }

    fn register(&mut self, register: Operand) {
        let (file, first) = (if register.is_vgpr() { "v" } else { "s" }, register.value);
        match (special_register(register), u32::from(register.width)) {
            (Some(name), _) => self.out.text(name),
            (None, 1) => self.out.text(file).decimal(first),
            (None, width) => {
                let last = first + width - 1;
                self.out.text(file).text("[").decimal(first).text(":").decimal(last).text("]")
            }
        };
    }

    fn sources(&mut self) {
        let (inst, row) = (self.inst, self.inst.row());
        let count = row.uses.iter().filter(|ty| **ty != Type::Absent).count();
        for position in 0..count - usize::from(row.has(Traits::TIED)) {
            self.operand(inst.uses[position], row.uses[position]);
        }
        let is_packed = row.encoding == Encoding::Vop3p;
        // Outside packed operations, one more bit is for the result.
        self.bits(" op_sel:[", Operand::HIGH, 0, count + usize::from(!is_packed));
        if is_packed {
            self.bits(" op_sel_hi:[", Operand::LOW_FOR_HIGH, 1, count);
            self.bits(" neg_lo:[", Operand::NEG, 0, count);
            self.bits(" neg_hi:[", Operand::ABS, 0, count);
        }
    }

    /// A list with a bit for each source, unless all are as `usual`. The modifier makes one differ.
    fn bits(&mut self, name: &str, modifier: u8, usual: u32, count: usize) {
        let unusual = sources_with(self.inst, modifier);
        if unusual != 0 {
            for position in 0..count {
                let before = if position == 0 { name } else { "," };
                self.out.text(before).decimal(unusual >> position & 1 ^ usual);
            }
            self.out.text("]");
        }
    }

    fn immediate(&mut self) {
        let immediate = self.inst.immediate;
        match self.inst.op {
            Op::S_BARRIER | Op::S_ENDPGM => {}
            Op::S_WAITCNT => {
                let Wait { vm, lgkm } = Wait::from_bits(immediate);
                if vm != Wait::NOTHING.vm || lgkm == Wait::NOTHING.lgkm {
                    self.out.text(" vmcnt(").decimal(vm.into()).text(")");
                }
                if lgkm != Wait::NOTHING.lgkm {
                    self.out.text(" lgkmcnt(").decimal(lgkm.into()).text(")");
                }
            }
            _ => _ = self.next().signed(immediate.into()),
        }
    }

    fn offset(&mut self) {
        if self.inst.immediate != 0 {
            self.out.text(" offset:").signed(self.inst.immediate.into());
        }
    }

    fn scalar_address(&mut self) {
        let [base, offset, _] = self.inst.uses;
        self.operand(base, Type::Absent);
        if offset.is_none() {
            self.immediate();
        } else {
            self.operand(offset, Type::Absent);
            self.out.text(" offset:").signed(self.inst.immediate.into());
        }
    }

    fn vector_address(&mut self) {
        let [address, value, base] = self.inst.uses;
        self.operand(address, Type::Absent);
        if !value.is_none() {
            self.operand(value, Type::Absent);
        }
        self.operand(base, Type::Absent);
        self.offset();
    }

    fn lds_address(&mut self) {
        self.sources();
        self.offset();
    }
}
