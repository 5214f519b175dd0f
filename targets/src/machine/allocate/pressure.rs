//! How many registers the code needs at once, and so how many the scheduler may spend.

use super::Analysis;
use super::lives::{Lives, NEVER};
use crate::machine::{Class, Code, Machine, PerClass};
use scopegen_core::Error;
use scopegen_core::arena::Arena;

/// For the gaps that alignment leaves, and the last result that the scheduler lets through.
const MARGIN: u32 = 12;

/// The registers of `budget` that are free throughout the code: if every hole in a life is filled, and if none is.
pub(crate) fn spare_registers<M: Machine>(
    machine: M,
    code: &mut Code<'_, M::Inst>,
    registers: u32,
    budget: PerClass,
) -> Result<[PerClass; 2], Error> {
    let Analysis { buffer, len, lives } = Analysis::of(machine, code, registers)?;
    let mut spare = |counts_holes| {
        let used = peak::<M>(&lives, len, counts_holes, &mut buffer[len..])?;
        Ok::<_, Error>(core::array::from_fn(|class| match budget[class].checked_sub(used[class]) {
            Some(free) => free.saturating_sub(MARGIN.min(budget[class] / 4)),
            None => M::ALWAYS_SPARE[class],
        }))
    };
    Ok([spare(false)?, spare(true)?])
}

/// Whether a class that is per lane needs twice its budget, which no order would mend.
pub(super) fn is_hopeless<M: Machine>(
    machine: M,
    lives: &Lives<'_>,
    len: usize,
    spare: &mut [M::Inst],
    budget: PerClass,
) -> Result<bool, Error> {
    let used = peak::<M>(lives, len, true, spare)?;
    let mut classes = Class::first(M::CLASSES).filter(|class| machine.is_per_lane(*class));
    Ok(classes.any(|class| used[class.index()] > 2 * budget[class.index()]))
}

/// The most roots that live at once in `len` instructions.
fn peak<M: Machine>(
    lives: &Lives<'_>,
    len: usize,
    counts_holes: bool,
    spare: &mut [M::Inst],
) -> Result<PerClass, Error> {
    let changes =
        Arena::new(bytemuck::cast_slice_mut(spare)).take::<i32>((2 * len + 1) * M::CLASSES)?;
    changes.fill(0);
    let strands = lives.strands.iter();
    for (_, strand) in
        (0..).zip(strands).filter(|(index, it)| it.parent == *index && it.start != NEVER)
    {
        let [from, until] =
            if !counts_holes && strand.hole[0] < strand.hole[1] { strand.hole } else { [0; 2] };
        for (point, change) in [(strand.start, 1), (from, -1), (until, 1), (strand.end, -1)] {
            changes[point as usize * M::CLASSES + strand.class().index()] += change;
        }
    }
    let (mut live, mut peak) = ([0; Class::MOST], [0; Class::MOST]);
    for changes in changes.chunks_exact(M::CLASSES) {
        for (class, change) in changes.iter().enumerate() {
            live[class] += change;
            peak[class] = peak[class].max(live[class]);
        }
    }
    Ok(peak.map(i32::cast_unsigned))
}
