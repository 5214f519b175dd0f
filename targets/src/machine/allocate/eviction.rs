//! Chooses what to spill when a tuple finds no free registers.

use super::bank::Bank;
use super::lives::{NEVER, Point, Strand};
use crate::machine::RegisterSet;

const REGISTERS: usize = RegisterSet::CAPACITY;
const NOBODY: u32 = u32::MAX;

/// The last strand that was put in each register of a class. Every register is weighed for every spill,
/// so what that takes lies in columns, which the host's vector unit can read.
pub(super) struct Holders {
    strands: [u32; REGISTERS],
    starts: [Point; REGISTERS],
    cheapness: [f32; REGISTERS],
}

impl Holders {
    pub(super) const NONE: Self = Self {
        strands: [NOBODY; REGISTERS],
        starts: [NEVER; REGISTERS],
        cheapness: [0.0; REGISTERS],
    };

    pub(super) fn of(&self, register: usize) -> usize {
        self.strands[register] as usize
    }

    pub(super) fn set(&mut self, register: usize, index: usize, strand: &Strand) {
        self.strands[register] = index as u32;
        (self.starts[register], self.cheapness[register]) = (strand.start, cheapness(strand));
    }

    /// Empties `register` if the strand at `index` holds it, and tells whether it did.
    pub(super) fn release(&mut self, register: usize, index: usize) -> bool {
        let holds = self.strands.get(register) == Some(&(index as u32));
        if holds {
            (self.strands[register], self.starts[register]) = (NOBODY, NEVER);
        }
        holds
    }

    /// Where the holders are most worth spilling for `tuple`, if they are more so than it is.
    pub(super) fn choose(&self, bank: &Bank<'_>, tuple: &[Strand], alignment: u32) -> Option<u32> {
        let now = tuple.iter().map(|strand| strand.start).min()?;
        let mut worths = [0; REGISTERS];
        let columns = bank.free_from.iter().zip(&self.starts).zip(&self.cheapness);
        for (worth, ((end, start), cheapness)) in worths.iter_mut().zip(columns) {
            // What was there before a holder may have lived until it started.
            let held = if *start <= now { worth_spilling(*end, *cheapness, now) } else { 0 };
            *worth = if *end <= now { i32::MAX } else { held };
        }
        let worths = &worths[..bank.free_from.len()];
        let (best, first) = if let [_] = tuple {
            let best = worths.iter().fold(0, |best, worth| best.max(*worth));
            (best, worths.iter().rposition(|worth| *worth == best)? as u32)
        } else {
            let least = |first: u32| worths[first as usize..][..tuple.len()].iter().min().copied();
            bank.starts(tuple, alignment).filter_map(|first| Some((least(first)?, first))).max()?
        };
        let own = |strand: &Strand| worth_spilling(strand.end.max(now), cheapness(strand), now);
        tuple.iter().any(|strand| own(strand) < best).then_some(first)
    }
}

fn cheapness(strand: &Strand) -> f32 {
    1.0 / strand.cost.max(1) as f32
}

/// How much a spill frees for what it costs. Positive floats compare as their bits do.
#[inline(always)]
fn worth_spilling(end: Point, cheapness: f32, now: Point) -> i32 {
    (end.wrapping_sub(now).cast_signed() as f32 * cheapness).to_bits().cast_signed()
}
