//! Reuses registers whose values are dead, so that a long kernel does not take a block's worth of
//! memory for every result it ever had.

use crate::interpreter::action::Action;
use crate::interpreter::code::{Code, Instruction, Register, Source};

/// Renumbers the registers. It relies on each being written where it is first mentioned.
pub(super) fn reuse(code: &mut Code) {
    let mut by_last_use: Vec<_> = last_uses(code).into_iter().zip(0..).collect();
    by_last_use.sort_unstable();
    let mut dying = by_last_use.into_iter().peekable();
    let mut renamed: Vec<Option<Register>> = vec![None; code.registers as usize];
    let (mut free, mut count) = (Vec::new(), 0);
    for (pc, instruction) in code.instructions.iter_mut().enumerate() {
        for register in registers(instruction) {
            *register = *renamed[register.index()].get_or_insert_with(|| {
                free.pop().unwrap_or_else(|| {
                    count += 1;
                    Register(count - 1)
                })
            });
        }
        while let Some((_, dead)) = dying.next_if(|&(last_use, _)| last_use <= pc) {
            free.extend(renamed[dead]);
        }
    }
    code.registers = count;
}

/// The last instruction at which each register matters. One that a loop inherits and mentions
/// matters until that loop ends.
fn last_uses(code: &Code) -> Vec<usize> {
    let mut loop_ends = vec![None; code.instructions.len()];
    for (pc, instruction) in code.instructions.iter().enumerate() {
        if let Action::Repeat { head } = instruction.action {
            loop_ends[code.target(head) as usize] = Some(pc);
        }
    }
    let mut first_uses = vec![None; code.registers as usize];
    let mut last_uses = vec![0; code.registers as usize];
    let mut loops = Vec::new();
    for (pc, mut instruction) in code.instructions.iter().copied().enumerate() {
        loops.extend(loop_ends[pc].map(|end| (pc, end)));
        for register in registers(&mut instruction) {
            let first_use = *first_uses[register.index()].get_or_insert(pc);
            let inheriting = loops.iter().find(|&&(head, _)| head > first_use);
            last_uses[register.index()] = inheriting.map_or(pc, |&(_, end)| end);
        }
        loops.pop_if(|&mut (_, end)| end == pc);
    }
    last_uses
}

fn registers(instruction: &mut Instruction) -> impl Iterator<Item = &mut Register> {
    let operands = instruction.operands.iter_mut().filter_map(|source| match source {
        Source::Register(register) => Some(register),
        Source::Uniform(_) => None,
    });
    operands.chain(&mut instruction.result)
}
