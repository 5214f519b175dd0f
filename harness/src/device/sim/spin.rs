//! Notices when a wave is back in an earlier state while no memory has changed. Left to itself, it
//! can then only come back again.

use super::registers::Registers;

/// The loop trips without a change to memory before a wave is first looked at.
const FIRST_LOOK: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cycle {
    /// The other waves of its block wait for it in vain.
    WithoutBarrier,
    ThroughBarrier,
}

#[derive(Default)]
pub(super) struct Spin {
    /// The count of changes to memory that the rest holds for.
    changes: u64,
    trips: u64,
    /// Taken ever more seldom, so that a cycle of any length comes to fit between two.
    snapshot: Option<Box<(u64, Registers)>>,
    has_passed_barrier: bool,
    cycle: Option<Cycle>,
}

impl Spin {
    /// Notes a jump back to `address`.
    pub(super) fn observe(&mut self, changes: u64, address: u64, registers: &Registers) {
        if self.changes != changes {
            *self = Self { changes, ..Self::default() };
        }
        self.trips += 1;
        if self.snapshot.as_ref().is_some_and(|it| it.0 == address && it.1 == *registers) {
            let through = self.has_passed_barrier;
            self.cycle = Some(if through { Cycle::ThroughBarrier } else { Cycle::WithoutBarrier });
        } else if self.trips >= FIRST_LOOK && self.trips.is_power_of_two() {
            self.snapshot = Some(Box::new((address, registers.clone())));
            self.has_passed_barrier = false;
        }
    }

    pub(super) fn pass_barrier(&mut self) {
        self.has_passed_barrier = true;
    }

    /// The cycle that the wave is in, now that memory has changed `changes` times.
    pub(super) fn cycle(&self, changes: u64) -> Option<Cycle> {
        self.cycle.filter(|_| self.changes == changes)
    }
}
