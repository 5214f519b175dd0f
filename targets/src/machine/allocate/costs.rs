//! What spilling each strand would cost, and which strands need no home because they hold a constant.

use super::labels::Labels;
use super::lives::{Lives, Strand};
use crate::machine::{Instruction, Machine, Operand};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// A loop is taken to run this often, in nests up to this deep.
const ASSUMED_TRIPS: u32 = 8;
const DEEPEST: u32 = 5;

/// The cost of a transfer, with the wait for it, where making a constant again costs 1.
const TRANSFER: u32 = 16;

/// How to make the value of a root again.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Recipe {
    /// All that is ever written to it, and `NONE` if nothing is.
    pub(super) constant: Operand,
    varies: u32,
}

/// Whether a whole tuple can be made again wherever it is needed.
pub(super) fn is_remade(tuple: &[Recipe]) -> bool {
    tuple.iter().all(|recipe| recipe.varies == 0)
}

/// Sets the cost of each root, and returns a recipe for each.
pub(super) fn weigh<'w, M: Machine>(
    machine: M,
    insts: &[M::Inst],
    labels: &Labels<'_>,
    lives: &mut Lives<'_>,
    arena: &mut Arena<'w>,
) -> Result<&'w [Recipe], Error> {
    let recipes = arena.take::<Recipe>(lives.strands.len())?;
    recipes.fill(Recipe::zeroed());
    let mut depth = 0;
    for (end, inst) in (1..).zip(insts) {
        if inst.is_undefined() || lives.is_coalesced(inst) {
            continue;
        }
        let cost = TRANSFER * ASSUMED_TRIPS.pow(DEEPEST.min(depth));
        inst.for_each_virtual(|operand| {
            let strands = lives.roots(operand);
            for strand in &mut lives.strands[strands] {
                strand.cost = strand.cost.saturating_add(cost);
            }
        });
        let constant = Some(inst.uses()[0]).filter(|it| inst.is_copy() && it.is_constant());
        for result in inst.defs().iter().filter(|it| it.is_virtual()) {
            for (part, recipe) in (0..).zip(&mut recipes[lives.roots(*result)]) {
                match constant.map(|it| machine.constant_part(it, result.width, part)) {
                    Some(it) if recipe.constant.is_none() || recipe.constant == it => {
                        recipe.constant = it
                    }
                    _ => recipe.varies = 1,
                }
            }
        }
        if let Some(target) = inst.named_label().map(|label| labels.of(label)) {
            depth += u32::from(inst.is_label() && target.loop_end != 0);
            depth -= u32::from(target.loop_end == end);
        }
    }
    for strand in 0..lives.strands.len() {
        if is_remade(&recipes[Strand::tuple(lives.strands, strand)]) {
            lives.strands[strand].cost /= TRANSFER;
        }
    }
    Ok(recipes)
}
