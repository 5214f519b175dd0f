//! Register allocation: a linear scan over one interval for each register of each tuple.
//!
//! [`scan`] finds the intervals, [`coalesce`] joins those of copies, and [`assign`] places them. If all
//! fit, [`rewrite`] ends it. Otherwise [`costs`] weighs them, the cheapest get [`homes`] in memory, and
//! [`split`] gives pieces of their lives the registers that it can find. Where the workspace has no room
//! for spill code, the code is left [`folded`] instead.
//!
//! A resident is a value that is not spilled, and keeps one register for its whole life.
//!
//! The code it is given keeps these rules.
//!
//! - A virtual register has one class and one width. Its first mention writes all of it, or
//!   [names](super::Instruction::is_undefined) all of it. After that it may be written often, and in
//!   parts. A part is aligned within its register as a physical operand of that width must be.
//! - Loops nest, and run from a label to the last branch back to it. A value is kept from its first
//!   mention to its last, and through the whole of each loop that mentions it and begins after its
//!   register's first mention. So what is carried round a loop, or read after lanes have left one on
//!   different trips, is first mentioned before the label. Lanes that are switched off keep theirs.
//! - The only physical registers within the budget are inputs, which are among the first
//!   [`MOST_INPUTS`] of their class and are only read. The favourite is not live across a label.
//! - A tied or early-clobber result is not also a source, but for the one that it is tied to. It may
//!   be any register, and starts as a copy of that source.
//! - A copy is of any width and between any classes, without modifiers or a guard.

mod assign;
mod bank;
mod coalesce;
mod costs;
mod detour;
mod eviction;
mod folded;
mod frame;
mod homes;
mod labels;
mod lives;
mod loops;
mod pressure;
mod rewrite;
mod scan;
mod split;

pub(crate) use folded::{Folding, allocate_folded, folded_workspace};
pub(crate) use frame::{Frame, Way};
pub(crate) use pressure::spare_registers;
pub(crate) use rewrite::Rewriter;

use super::{Code, Machine, PerClass};
use assign::Spilling;
use bytemuck::Pod;
use labels::Labels;
use lives::{Extent, Lives};
use scopegen_core::arena::Arena;
use scopegen_core::{Buffer, Error};

const MOST_INPUTS: usize = 8;

/// In all classes together.
const MOST_REGISTERS: usize = 384;

/// The bytes of the tables that only spilling needs.
fn spill_workspace(insts: usize, strands: usize, labels: usize) -> usize {
    let tables = [
        (1, Arena::OVERHEAD + split::PER_INSTRUCTION),
        (insts, split::PER_INSTRUCTION),
        (strands, split::PER_STRAND + size_of::<costs::Recipe>()),
        (labels, Labels::PER_LABEL),
    ];
    tables.into_iter().fold(0, |sum, (rows, size)| sum.saturating_add(rows.saturating_mul(size)))
}

/// Which code to refuse, for another order of its instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refuse {
    Nothing,
    /// What would spill, unless most of a class that is per lane would be spilled in any order.
    Spills,
    /// That, and what takes a few registers too many for more warps to fit.
    SpillsAndWaste,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// One more than the highest register in use in each class.
    Used(PerClass),
    WouldSpill,
    /// By so many registers.
    WouldWaste(PerClass),
}

impl Outcome {
    pub(crate) const fn used(self) -> Option<PerClass> {
        if let Self::Used(used) = self { Some(used) } else { None }
    }
}

/// Replaces the virtual registers, whose numbers are below `registers`, and removes the pseudo
/// instructions that copy and name them. Code that is refused is left as it was.
pub(crate) fn allocate<M: Machine>(
    machine: M,
    code: &mut Code<'_, M::Inst>,
    registers: u32,
    budget: PerClass,
    refuse: Refuse,
    frame: &mut impl Frame<M::Inst>,
) -> Result<Outcome, Error> {
    let labels = code.labels as usize;
    let Analysis { buffer, len, mut lives } = Analysis::of(machine, code, registers)?;
    let (insts, spare) = buffer.split_at_mut(len);
    let mut fitted = assign::fit(machine, insts, &mut lives, budget, &mut []);
    if let Some(used) = fitted
        && let Some(fewer) = machine.worth_squeezing_to(used)
    {
        fitted = assign::fit_tightly(machine, insts, &mut lives, fewer);
        if fitted.is_none() && refuse == Refuse::SpillsAndWaste && machine.is_dear(used) {
            return Ok(Outcome::WouldWaste(core::array::from_fn(|it| used[it] - fewer[it])));
        }
    }
    if let Some(used) = fitted.or_else(|| assign::fit_tightly(machine, insts, &mut lives, budget)) {
        code.len = rewrite::rewrite(machine, buffer, len, &lives)?;
        return Ok(Outcome::Used(used));
    }
    if refuse != Refuse::Nothing && !pressure::is_hopeless(machine, &lives, len, spare, budget)? {
        return Ok(Outcome::WouldSpill);
    }

    let (buffer, mut arena) =
        split_off(buffer, len, spill_workspace(len, lives.strands.len(), labels))?;
    let (insts, spare) = buffer.split_at_mut(len);
    let labels = Labels::find(insts, labels, &mut arena)?;
    let recipes = costs::weigh(machine, insts, &labels, &mut lives, &mut arena)?;
    let lots = homes::lots_in(spare);
    let shelters = labels.has_loops() && !lives.has_pins;
    let spilling = Spilling { recipes: Some(recipes), shelters, lots };
    let plan = assign::fit_or_spill(machine, insts, &mut lives, frame, spilling)?;
    let splitter = split::Splitter { machine, frame, plan: &plan, labels: &labels, recipes };
    code.len = splitter.rewrite(buffer, len, &mut lives, &mut arena)?;
    Ok(Outcome::Used(plan.map(|class| class.used)))
}

/// Takes `bytes` for tables from the end of a buffer that holds `len` instructions.
fn split_off<Inst: Pod>(
    buffer: &mut [Inst],
    len: usize,
    bytes: usize,
) -> Result<(&mut [Inst], Arena<'_>), Buffer> {
    let kept = buffer.len().checked_sub(bytes.div_ceil(size_of::<Inst>()));
    let (buffer, tables) =
        buffer.split_at_mut(kept.filter(|kept| *kept >= len).ok_or(Buffer::Workspace)?);
    Ok((buffer, Arena::new(bytemuck::cast_slice_mut(tables))))
}

/// A code's buffer, with the coalesced lives of its `len` instructions split off the end.
struct Analysis<'w, M: Machine> {
    buffer: &'w mut [M::Inst],
    len: usize,
    lives: Lives<'w>,
}

impl<'w, M: Machine> Analysis<'w, M> {
    fn of(machine: M, code: &'w mut Code<'_, M::Inst>, registers: u32) -> Result<Self, Error> {
        let (len, extent) = (code.len, Extent::of(code.insts(), registers, code.labels));
        let (buffer, mut arena) = split_off(code.buffer, len, extent.workspace())?;
        let mut lives = scan::scan(machine, &buffer[..len], extent, &mut arena)?;
        coalesce::coalesce(machine, &mut lives);
        Ok(Self { buffer, len, lives })
    }
}
