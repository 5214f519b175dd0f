//! Pads the code with `s_nop` where the hardware does not interlock.
//!
//! Each instruction that starts a hazard looks ahead, along every way the code may go, for as many
//! wait states as the hazard lasts. What it finds too close gets padding in front.

mod clauses;
mod rules;

use crate::Target;
use crate::amdgpu::machine::{Code, Inst, Op};
use rules::{LONGEST, Rules};
use scopegen_core::Error;

#[inline(never)]
pub(crate) fn pad_hazards(code: &mut Code<'_>, target: Target) -> Result<(), Error> {
    let padding = code.take_table(code.len, 0_u8)?;
    let labels = code.take_table(code.labels as usize, 0_u32)?;
    let insts = code.insts();
    let mut rules = Rules::new(target);
    for (position, inst) in (0..).zip(insts) {
        rules.notice(inst);
        if let Some(label) = inst.marks() {
            labels[label.index()] = position;
        }
    }
    for (position, inst) in insts.iter().enumerate() {
        let reach = rules.reach(inst, &insts[position + 1..]);
        if reach > 0 {
            let needs = |then: &Inst, past_label| rules.between(inst, then, past_label);
            look_ahead(insts, labels, padding, position, reach, needs);
        }
    }
    clauses::break_unrepeatable(insts, padding);
    let padded = padding.iter().enumerate().filter(|(_, states)| **states > 0);
    let count = padding.iter().filter(|states| **states > 0).count();
    code.insert(count, padded.map(|(position, states)| (position, nop(*states))))
}

/// The padding after which anything at all may follow `inst`.
pub(super) fn padding_after(inst: &Inst, target: Target) -> Option<Inst> {
    Some(Rules::for_any_code(target).reach(inst, &[])).filter(|states| *states > 0).map(nop)
}

fn nop(states: u8) -> Inst {
    Inst::new(Op::S_NOP, [], []).with_immediate(i32::from(states) - 1)
}

/// Pads what lies within `reach` wait states after `first`, so that each is as far off as it `needs`.
#[inline]
fn look_ahead(
    insts: &[Inst],
    labels: &[u32],
    padding: &mut [u8],
    first: usize,
    reach: u8,
    needs: impl Fn(&Inst, bool) -> u8,
) {
    // Each branch takes a wait state, so no more ways than this are ever open.
    let mut ways = heapless::Vec::<(usize, u8), { LONGEST as usize }>::new();
    let mut way = Some((first + 1, 0));
    while let Some((start, mut passed)) = way {
        let mut past_label = false;
        for (inst, padding) in insts[start..].iter().zip(&mut padding[start..]) {
            if inst.op == Op::LABEL {
                past_label = true;
                continue;
            }
            *padding = (*padding).max(needs(inst, past_label).saturating_sub(passed));
            passed += *padding + 1;
            if passed >= reach {
                break;
            }
            if let Some(target) = inst.target() {
                _ = ways.push((labels[target.index()] as usize, passed));
            }
            if !inst.falls_through() {
                break;
            }
        }
        way = ways.pop();
    }
}
