//! Which operands an ALU instruction can take, and the shortest form that takes them.

use crate::amdgpu::machine::{Encoding, Flags, Inst, Op, Operand, Traits, Type};

/// Whether an ALU instruction has an encoding for these constants and register files, whichever
/// registers allocation picks. Its sources may be in either order: shrinking exchanges them.
///
/// A scalar instruction takes one literal. A vector one takes one scalar register or literal, a mask
/// included, and a literal only where it has a short form. Inline constants are free.
#[inline]
pub(crate) fn is_encodable(inst: &Inst) -> bool {
    let row = inst.row();
    if !row.is_valu() {
        return distinct(inst, Operand::is_literal) <= 1 && distinct(inst, Operand::is_vgpr) == 0;
    }
    let [a, b, _] = inst.uses;
    if row.encoding == Encoding::Mfma {
        return a.is_vgpr() && b.is_vgpr() && distinct(inst, is_on_bus) == 0;
    }
    if row.defs[0] == Type::Lane && !a.is_vgpr() {
        return false;
    }
    distinct(inst, is_on_bus) + usize::from(row.has(Traits::READS_VCC)) <= 1
        && (distinct(inst, Operand::is_literal) == 0 || shortened(inst).is_some())
}

fn is_on_bus(operand: Operand) -> bool {
    operand.is_sgpr() || operand.is_literal()
}

/// How many different sources pass `test`.
#[inline]
fn distinct(inst: &Inst, test: impl Fn(Operand) -> bool) -> usize {
    let [a, b, c] = inst.uses.map(|operand| operand.with_modifiers(0));
    usize::from(test(a)) + usize::from(test(b) && b != a) + usize::from(test(c) && c != a && c != b)
}

/// The 32-bit form of a vector instruction, if its operands fit one.
#[inline]
pub(super) fn shortened(inst: &Inst) -> Option<Inst> {
    let [a, b, c] = inst.uses;
    if a.modifiers | b.modifiers | c.modifiers != 0 || inst.flags.contains(Flags::CLAMP) {
        return None;
    }
    let row = inst.row();
    let short = match row.encoding {
        Encoding::Vop1 => *inst,
        Encoding::Vop2 | Encoding::Vopc => {
            let masks =
                [(row.defs[0], inst.defs[0]), (row.defs[1], inst.defs[1]), (row.uses[2], c)];
            if masks.iter().any(|&(kind, mask)| kind == Type::Mask && mask != Operand::VCC) {
                return None;
            }
            with_vector_second(inst)?
        }
        _ if inst.op == Op::V_FMA_F32 => shortened_fma(inst)?,
        _ => return None,
    };
    // A literal has only 32 of the bits.
    (!short.uses[0].is_literal() || row.uses[0].width() == 1)
        .then(|| short.with_flags(Flags::SHORT))
}

#[inline]
fn with_vector_second(inst: &Inst) -> Option<Inst> {
    if inst.uses[1].is_vgpr() {
        Some(*inst)
    } else {
        inst.swapped().filter(|it| it.uses[1].is_vgpr())
    }
}

fn shortened_fma(inst: &Inst) -> Option<Inst> {
    let mut short = with_vector_second(inst).unwrap_or(*inst);
    let [a, b, c] = short.uses;
    (short.op, short.uses) = match () {
        () if b.is_vgpr() && c == inst.defs[0] => (Op::V_FMAC_F32, [a, b, c]),
        () if b.is_vgpr() && c.is_literal() && !a.is_literal() => (Op::V_FMAAK_F32, [a, b, c]),
        () if c.is_vgpr() && a.is_literal() && !b.is_literal() => (Op::V_FMAMK_F32, [b, a, c]),
        () if c.is_vgpr() && b.is_literal() && !a.is_literal() => (Op::V_FMAMK_F32, [a, b, c]),
        () => return None,
    };
    Some(short)
}
