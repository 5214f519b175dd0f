//! What every back end that writes machine code shares: the list of instructions, the scheduler, the
//! register allocator and the records of an ELF file.
//!
//! A back end has its own type of instruction, made of [`Operand`]s, and describes it by a
//! [`Machine`]. A [`Frame`] writes its spill code. Nothing here knows any one machine.
//! `docs/machine-layer.md` explains the algorithms.

pub(crate) mod allocate;
mod code;
mod description;
pub(crate) mod dwarf;
pub(crate) mod elf;
pub(crate) mod neighbours;
mod operand;
pub(crate) mod schedule;
mod set;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use allocate::{Frame, Rewriter, Way};
pub(crate) use code::Code;
pub(crate) use description::{
    Access, Constraints, Directive, FlagUse, Instruction, Machine, Pipes, Space, pipes,
};
pub(crate) use operand::{Class, Kind, Label, Operand, PerClass};
pub(crate) use set::RegisterSet;

use allocate::{Outcome, Refuse};
use schedule::Allowance;
use scopegen_core::Error;

/// Orders the code and gives it physical registers within `budget`. Its virtual registers are
/// numbered below `registers`. Returns one more than the highest register in use in each class,
/// apart from those that `frame` keeps.
///
/// Few kernels are short of registers, so only one that is pays to learn how many it can spare for
/// scheduling, and starts again.
pub(crate) fn schedule_and_allocate<M: Machine>(
    machine: M,
    code: &mut Code<'_, M::Inst>,
    registers: u32,
    budget: PerClass,
    frame: &mut impl Frame<M::Inst>,
) -> Result<PerClass, Error> {
    let moves = code.take_table(code.len, 0)?;
    let mut attempt = |code: &mut Code<'_, M::Inst>, allowance, refuse| {
        schedule::schedule(machine, code, registers, allowance, moves)?;
        let outcome = allocate::allocate(machine, code, registers, budget, refuse, frame)?;
        if outcome.used().is_none() {
            schedule::undo(code.insts_mut(), moves);
        }
        Ok::<_, Error>(outcome)
    };
    let mut outcome = attempt(code, budget.into(), Refuse::SpillsAndWaste)?;
    if let Outcome::WouldWaste(excess) = outcome {
        // The scheduler lets one result through beyond its limit.
        let withheld = excess.map(|it| if it > 0 { it + 2 } else { 0 });
        outcome = attempt(code, Allowance { spare: budget, withheld }, Refuse::Spills)?;
    }
    if outcome == Outcome::WouldSpill {
        let [hoped, sure] = allocate::spare_registers(machine, code, registers, budget)?;
        if hoped != sure {
            outcome = attempt(code, hoped.into(), Refuse::Spills)?;
        }
        if outcome == Outcome::WouldSpill {
            outcome = attempt(code, sure.into(), Refuse::Nothing)?;
        }
    }
    Ok(outcome.used().unwrap_or(budget))
}
