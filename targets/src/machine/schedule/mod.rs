//! The instruction scheduler, which runs before allocation and takes the same code.
//!
//! It reorders each [`passage`]. [`graph`] finds what must stay in order, [`groups`] adds the order that
//! group barriers ask for, and [`list`] issues loads early and fills the time until their results come.

mod endings;
mod graph;
mod groups;
mod list;
mod passage;
mod set;
mod tally;

use super::{Code, Machine, PerClass};
use endings::Endings;
use graph::Graph;
use passage::{LONGEST_PASSAGE, Passage};
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use set::WORD;

/// What reordering may add to the registers that the code needs.
#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// At most so many, and those of one more result, but where group barriers demand it.
    pub(crate) spare: PerClass,
    /// So many fewer than the machine would allow.
    pub(crate) withheld: PerClass,
}

impl From<PerClass> for Allowance {
    fn from(spare: PerClass) -> Self {
        Self { spare, withheld: [0; _] }
    }
}

/// Reorders code whose virtual registers are numbered below `registers`.
/// `moves` has a zero for each instruction, and is left with how far on from it each one was.
#[inline(never)]
pub(crate) fn schedule<M: Machine>(
    machine: M,
    code: &mut Code<'_, M::Inst>,
    registers: u32,
    Allowance { spare, withheld }: Allowance,
    moves: &mut [i16],
) -> Result<(), Error> {
    let (mut rest, workspace) = code.buffer.split_at_mut(code.len);
    let mut arena = Arena::new(bytemuck::cast_slice_mut(workspace));
    let original = arena.take::<M::Inst>(rest.len().min(LONGEST_PASSAGE))?;
    let endings = Endings::of::<M>(rest, registers, &mut arena)?;
    let peak = endings.peak(0..rest.len());
    let mut graph = Graph::new(machine, original.len(), registers, endings, &mut arena)?;

    while !rest.is_empty() {
        let passage = Passage::first(machine, rest);
        let start = moves.len() - rest.len();
        let insts;
        (insts, rest) = rest.split_at_mut(passage.len.max(1));
        if !passage.stalls && !passage.has_groups {
            continue;
        }
        let original = &mut original[..passage.len];
        original.copy_from_slice(insts);
        graph.endings.passage_start = start as u32;
        graph.build(original, passage.has_barriers);
        if passage.has_groups {
            groups::order(&mut graph, original);
        }
        graph.check_room()?;
        let room = |in_use| {
            let most_added = machine.most_added(peak, in_use);
            core::array::from_fn(|class| {
                spare[class].min(most_added[class].saturating_sub(withheld[class]))
            })
        };
        if graph.len <= WORD {
            list::issue::<M, 1>(&mut graph, room, original, insts, &mut moves[start..]);
        } else {
            list::issue::<M, { LONGEST_PASSAGE / WORD }>(
                &mut graph,
                room,
                original,
                insts,
                &mut moves[start..],
            );
        }
    }
    Ok(())
}

/// Puts back the order that [`schedule`] found, and its zeros.
pub(crate) fn undo<Inst>(insts: &mut [Inst], moves: &mut [i16]) {
    for position in 0..insts.len() {
        while moves[position] != 0 {
            let origin = position.wrapping_add_signed(moves[position].into());
            insts.swap(position, origin);
            moves[position] += core::mem::take(&mut moves[origin]);
        }
    }
}
