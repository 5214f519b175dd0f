//! Notices when a warp is back in an earlier state while no memory has changed. Left to itself, it
//! can then only come back again.

/// The loop trips without a change to memory before a warp is first looked at.
const FIRST_LOOK: u64 = 16;

/// A round of states that a warp repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cycle {
    /// The other warps of its block wait for it in vain.
    WithoutBarrier,
    /// The others can go on.
    ThroughBarrier,
}

/// Watches a warp whose state, beside its address, is an `S`.
#[derive(Debug)]
pub struct Spin<S> {
    /// The count of changes to memory that the rest holds for.
    changes: u64,
    trips: u64,
    /// Taken ever more seldom, so that a cycle of any length comes to fit between two.
    snapshot: Option<Box<(u64, S)>>,
    has_passed_barrier: bool,
    cycle: Option<Cycle>,
}

impl<S> Default for Spin<S> {
    fn default() -> Self {
        Self { changes: 0, trips: 0, snapshot: None, has_passed_barrier: false, cycle: None }
    }
}

impl<S: Clone + PartialEq> Spin<S> {
    /// Notes a jump back to `address`.
    pub fn observe(&mut self, changes: u64, address: u64, state: &S) {
        if self.changes != changes {
            *self = Self { changes, ..Self::default() };
        }
        self.trips += 1;
        if self.snapshot.as_ref().is_some_and(|it| it.0 == address && it.1 == *state) {
            let through = self.has_passed_barrier;
            self.cycle = Some(if through { Cycle::ThroughBarrier } else { Cycle::WithoutBarrier });
        } else if self.trips >= FIRST_LOOK && self.trips.is_power_of_two() {
            self.snapshot = Some(Box::new((address, state.clone())));
            self.has_passed_barrier = false;
        }
    }

    /// Notes that the warp has passed its block's barrier.
    pub fn pass_barrier(&mut self) {
        self.has_passed_barrier = true;
    }

    /// The cycle that the warp is in, now that memory has changed `changes` times.
    pub fn cycle(&self, changes: u64) -> Option<Cycle> {
        self.cycle.filter(|_| self.changes == changes)
    }
}
