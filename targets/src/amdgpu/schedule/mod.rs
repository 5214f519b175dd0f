//! The instruction scheduler, which runs before allocation and takes the same code.
//!
//! It reorders each region: a run of instructions without a label, branch, write to `exec` or change
//! of priority. [`graph`] finds what must stay in order, [`groups`] adds the order that group
//! barriers ask for, and [`list`] issues loads early and fills the time until their results come.

mod graph;
mod groups;
mod list;
mod set;
#[cfg(test)]
mod tests;

use super::allocate::{self, Budget};
use super::machine::{Code, Encoding, Inst, Op, Operand, Traits};
use graph::Graph;
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// A longer region is cut, which bounds the work for each instruction.
const LONGEST_REGION: usize = 4096;

/// The most registers that reordering may add to those of the code as written. More would cost more
/// in resident waves than it hides.
const MOST_ADDED: Budget = Budget { sgprs: 24, vgprs: 48 };

/// The bytes of the code's buffer that scheduling needs past its `insts` instructions, unless
/// allocation needs more.
pub(crate) fn workspace_bound(insts: usize, registers: usize) -> usize {
    let region = insts.min(LONGEST_REGION);
    Graph::workspace_bound(region, registers)
        .saturating_add(Arena::OVERHEAD + region * size_of::<Inst>())
}

/// Reorders code whose virtual registers are numbered below `registers`.
pub(crate) fn schedule(code: &mut Code<'_>, registers: u32, budget: Budget) -> Result<(), Error> {
    let room = allocate::spare_registers(code, registers, budget, MOST_ADDED)?;
    let (insts, spare) = code.buffer.split_at_mut(code.len);
    let mut arena = Arena::new(bytemuck::cast_slice_mut(spare));
    let original = arena.take::<Inst>(insts.len().min(LONGEST_REGION))?;
    let mut graph = Graph::new(original.len(), registers, &mut arena)?;
    let mut queue = list::Queue::new();

    let regions = insts.split_mut(ends_region).flat_map(|run| run.chunks_mut(LONGEST_REGION));
    for region in regions.filter(|region| may_gain(region)) {
        let original = &mut original[..region.len()];
        original.copy_from_slice(region);
        graph.build(original);
        if graph.has_groups {
            groups::order(&mut graph, original);
        }
        graph.check_room()?;
        queue.issue_all(&mut graph, room, |position, node| region[position] = original[node]);
    }
    Ok(())
}

#[inline]
fn ends_region(inst: &Inst) -> bool {
    let row = inst.row();
    match row.encoding {
        Encoding::Sopp => !matches!(inst.op, Op::S_WAITCNT | Op::S_BARRIER | Op::S_SLEEP),
        _ => {
            inst.op == Op::LABEL
                || row.has(Traits::SETS_EXEC)
                || inst.defs.iter().any(|def| def.overlaps(Operand::EXEC))
        }
    }
}

/// Whether anything but the last instruction takes time, or an order is asked for.
fn may_gain(region: &[Inst]) -> bool {
    let [earlier @ .., last] = region else { return false };
    let is_group = |inst: &Inst| inst.op == Op::SCHEDULE_GROUP_BARRIER;
    is_group(last) || earlier.iter().any(|inst| graph::latency(inst) > 1 || is_group(inst))
}
