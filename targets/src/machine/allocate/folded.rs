//! Allocation that never lengthens the code, for a kernel that has no room for more.
//!
//! The code is left *folded*: a copy stays a copy, and a spilled operand stays virtual, with its home
//! as its value. Whoever writes the code out [unfolds](Folding::unfold) one instruction at a time.

use super::assign::{self, Spilling};
use super::detour::detour;
use super::homes::{Lot, lots_in};
use super::lives::{Extent, Strand};
use super::{Analysis, Frame, Rewriter};
use crate::machine::{Code, Instruction, Machine, Operand, PerClass};
use bytemuck::Zeroable;
use scopegen_core::Error;

/// No instruction unfolds to more.
const LONGEST_UNFOLDED: usize = 128;

/// The bytes of the code's buffer that [`allocate_folded`] needs, the code included, for instructions
/// of that [weight](scopegen_core::lower::Bound::weight).
pub(crate) fn folded_workspace<M: Machine>(weight: usize, labels: usize) -> usize {
    let written = weight.saturating_mul(2);
    // A copy takes more room than any other instruction.
    let extent = Extent { registers: written, labels, written, copied: written, others: 0 };
    // The tables take whole instructions' room.
    let code = weight.saturating_add(2).saturating_mul(size_of::<M::Inst>());
    extent.workspace().saturating_add(written.saturating_mul(size_of::<Lot>())).saturating_add(code)
}

/// How folded code has been allocated.
#[derive(Clone, Copy)]
pub(crate) struct Folding {
    /// One more than the highest register in use in each class.
    pub(crate) used: PerClass,
    temporaries: PerClass,
}

/// Like [`allocate`](super::allocate), but leaves the code folded.
#[cold]
pub(crate) fn allocate_folded<M: Machine>(
    machine: M,
    code: &mut Code<'_, M::Inst>,
    registers: u32,
    budget: PerClass,
    frame: &mut impl Frame<M::Inst>,
) -> Result<Folding, Error> {
    let Analysis { buffer, len, mut lives } = Analysis::of(machine, code, registers)?;
    let (insts, spare) = buffer.split_at_mut(len);
    let folding = match assign::fit(machine, insts, &mut lives, budget, &mut []) {
        Some(used) => Folding { used, temporaries: budget },
        None => {
            let lots = lots_in(spare);
            let spilling = Spilling { recipes: None, shelters: false, lots };
            let plan = assign::fit_or_spill(machine, insts, &mut lives, frame, spilling)?;
            Folding { used: plan.map(|it| it.used), temporaries: plan.map(|it| it.temporaries) }
        }
    };
    let place = |operand: &mut Operand| {
        if operand.is_virtual() {
            match lives.strands[lives.roots(*operand).start].place {
                // Nothing writes it, so any registers will do.
                Strand::AWAITS_HOME => operand.assign(folding.temporaries[operand.class().index()]),
                home @ Strand::SPILLED.. => {
                    (operand.value, operand.first) = (home - Strand::SPILLED, 0)
                }
                register => operand.assign(register),
            }
        }
    };
    let mut kept = 0;
    for position in 0..len {
        let mut inst = insts[position];
        if !inst.is_undefined() && !lives.is_coalesced(&inst) {
            let (defs, uses) = inst.operands_mut();
            defs.iter_mut().chain(uses).for_each(place);
            (insts[kept], kept) = (inst, kept + 1);
        }
    }
    code.len = kept;
    Ok(folding)
}

impl Folding {
    /// Gives `each` the instructions that those of the folded code stand for, in order.
    pub(crate) fn unfold<M: Machine>(
        &self,
        machine: M,
        frame: &impl Frame<M::Inst>,
        folded: &[M::Inst],
        mut each: impl FnMut(M::Inst),
    ) -> Result<(), Error> {
        let mut buffer = [M::Inst::zeroed(); LONGEST_UNFOLDED];
        for inst in folded {
            let mut out = Rewriter::new(&mut buffer, 0);
            detour(
                machine,
                frame,
                inst,
                self.temporaries,
                &mut out,
                &|way, registers, home, out| {
                    frame.transfer(way, registers, home, out);
                },
            );
            let len = out.finish()?;
            buffer[..len].iter().copied().for_each(&mut each);
        }
        Ok(())
    }
}
