//! How many registers the code leaves unused, which the scheduler may spend.

use super::lives::{Cell, NEVER};
use super::{Analysis, Budget};
use crate::amdgpu::machine::{Code, Inst, Op};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// For the gaps that alignment leaves, and the last result that the scheduler lets through.
const MARGIN: u32 = 12;

/// The registers of `budget` that are free throughout the code, counted up to `enough`.
pub(crate) fn spare_registers(
    code: &mut Code<'_>,
    registers: u32,
    budget: Budget,
    enough: Budget,
) -> Result<Budget, Error> {
    let spare = |[sgprs, vgprs]: [u32; 2]| Budget {
        sgprs: budget.sgprs.saturating_sub(sgprs.saturating_add(MARGIN)).min(enough.sgprs),
        vgprs: budget.vgprs.saturating_sub(vgprs.saturating_add(MARGIN)).min(enough.vgprs),
    };
    // Most kernels would have enough if no register were ever reused.
    if spare(written(code.insts())) == enough {
        return Ok(enough);
    }
    let Analysis { insts, lives, rest, .. } = Analysis::of(code, registers)?;
    let changes = Arena::new(bytemuck::cast_slice_mut(rest)).take(2 * insts.len() + 1)?;
    Ok(spare(peak(lives.cells, changes)))
}

fn written(insts: &[Inst]) -> [u32; 2] {
    let mut totals = [0_u32; 2];
    for inst in insts.iter().filter(|inst| inst.op != Op::UNDEFINED) {
        let [result, carry] = inst.defs;
        totals[usize::from(result.is_vgpr())] += u32::from(result.width);
        totals[0] += u32::from(carry.width);
    }
    totals
}

/// The most scalar and vector roots that live at once. `changes` has a row for each point.
fn peak(cells: &[Cell], changes: &mut [[i32; 2]]) -> [u32; 2] {
    changes.fill([0; 2]);
    for (_, cell) in (0..).zip(cells).filter(|(index, it)| it.parent == *index && it.start != NEVER)
    {
        let file = usize::from(cell.is_vector());
        changes[cell.start as usize][file] += 1;
        changes[cell.end as usize][file] -= 1;
    }
    let (mut live, mut peak) = ([0; 2], [0; 2]);
    for change in changes {
        live = [live[0] + change[0], live[1] + change[1]];
        peak = [peak[0].max(live[0]), peak[1].max(live[1])];
    }
    peak.map(i32::cast_unsigned)
}
