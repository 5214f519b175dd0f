//! Drops what takes no room or does nothing, and gives the rest its shortest form.
//!
//! Afterwards the only pseudo instructions are labels that a branch names, and no wait follows another.

use super::Wait;
use super::forms;
use crate::amdgpu::machine::{Code, Encoding, Inst, Op};
use scopegen_core::Error;

#[inline(never)]
pub(crate) fn shrink(code: &mut Code<'_>) -> Result<(), Error> {
    let branches_to = code.take_table(code.labels as usize, 0_u32)?;
    let insts = code.insts_mut();
    for target in insts.iter().filter_map(Inst::target) {
        branches_to[target.index()] += 1;
    }
    let (mut len, mut is_reachable) = (0_usize, true);
    for position in 0..insts.len() {
        let inst = insts[position];
        if let Some(label) = inst.marks() {
            while len > 0 && insts[len - 1].target() == Some(label) {
                (len, is_reachable) = (len - 1, true);
                branches_to[label.index()] -= 1;
            }
            if branches_to[label.index()] == 0 {
                continue;
            }
        } else if !is_reachable || inst.row().encoding == Encoding::Pseudo {
            debug_assert!(inst.op != Op::COPY, "allocation lowers copies");
            if let Some(target) = inst.target() {
                branches_to[target.index()] -= 1;
            }
            continue;
        } else if inst.op == Op::S_WAITCNT && len > 0 && insts[len - 1].op == Op::S_WAITCNT {
            let [first, second] = [insts[len - 1], inst].map(|it| Wait::from_bits(it.immediate));
            insts[len - 1] = Inst::wait(first.and(second));
            continue;
        }
        is_reachable = inst.falls_through();
        insts[len] = insts[position];
        shorten(&mut insts[len]);
        len += 1;
    }
    code.len = len;
    Ok(())
}

#[inline(always)]
pub(super) fn shorten(inst: &mut Inst) {
    debug_assert!(!inst.reads().chain(inst.writes()).any(|it| it.is_virtual()), "{inst:?}");
    let value = inst.uses[0].value as i32;
    if inst.row().is_valu() {
        debug_assert!(forms::is_encodable(inst), "{inst:?}");
        forms::shorten(inst);
    } else if inst.op == Op::S_MOV_B32 && inst.uses[0].is_literal() && i16::try_from(value).is_ok()
    {
        *inst = Inst::new(Op::S_MOVK_I32, [inst.defs[0]], []).with_immediate(value);
    }
}
