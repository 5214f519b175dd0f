//! Systems of `start[to] ≥ start[from] + gap`, solved by longest paths.

use super::slots::Slots;
use super::tasks::Tasks;
use super::{MAX_STEPS, Set, contains, dependences, members};

/// The cycle at which each task of trip 0 starts. Each later trip is an interval later.
pub(super) type Starts = [i32; MAX_STEPS];

/// The least gaps between the starts of tasks, at one initiation interval.
pub(super) struct Constraints {
    successors: [Set; MAX_STEPS],
    /// Meaningful only for the pairs in `successors`.
    gaps: [[i32; MAX_STEPS]; MAX_STEPS],
    all: Set,
    /// The latest start that the stages allow.
    last: i32,
}

impl Constraints {
    pub(super) fn new(tasks: &Tasks) -> Self {
        let gaps = [[0; MAX_STEPS]; MAX_STEPS];
        Self { successors: [0; MAX_STEPS], gaps, all: tasks.all(), last: 0 }
    }

    /// Starts again from the dependences alone.
    pub(super) fn reset(&mut self, tasks: &Tasks, slots: &Slots, stages: u32, interval: i32) {
        self.successors = [0; MAX_STEPS];
        self.last = stages as i32 * interval - 1;
        self.add_dependences(tasks, slots, interval);
    }

    pub(super) fn add_dependences(&mut self, tasks: &Tasks, slots: &Slots, interval: i32) {
        dependences::for_each(tasks, |it| {
            self.add(it.from, it.to, it.delay - it.distance(slots) * interval);
        });
    }

    /// Adds a constraint, and returns the gap that [`restore`](Self::restore) undoes it with.
    pub(super) fn add(&mut self, from: usize, to: usize, gap: i32) -> Option<i32> {
        let old = contains(self.successors[from], to).then_some(self.gaps[from][to]);
        self.successors[from] |= 1 << to;
        self.gaps[from][to] = old.map_or(gap, |old| old.max(gap));
        old
    }

    pub(super) fn restore(&mut self, from: usize, to: usize, old: Option<i32>) {
        match old {
            Some(gap) => self.gaps[from][to] = gap,
            None => self.successors[from] &= !(1 << to),
        }
    }

    /// The earliest solution, if there is one.
    pub(super) fn earliest(&self) -> Option<Starts> {
        self.push_later([0; MAX_STEPS], self.all)
    }

    /// The earliest solution from `starts` on, which only constraints from the `moved` tasks break.
    pub(super) fn push_later(&self, mut starts: Starts, mut moved: Set) -> Option<Starts> {
        // No path is longer than there are tasks, unless it goes round a cycle that never settles.
        for _ in 0..=self.all.count_ones() {
            let mut ahead = Set::MAX;
            while let Some(from) = members(moved & ahead).next() {
                moved &= !(1 << from);
                ahead = Set::MAX << from << 1;
                for to in members(self.successors[from]) {
                    let start = starts[from] + self.gaps[from][to];
                    if start > self.last {
                        return None;
                    }
                    moved |= Set::from(start > starts[to]) << to;
                    starts[to] = starts[to].max(start);
                }
            }
            if moved == 0 {
                return Some(starts);
            }
        }
        None
    }

    /// The latest solution of a system that has one.
    pub(super) fn latest(&self) -> Starts {
        let mut starts = [self.last; MAX_STEPS];
        for _ in members(self.all) {
            let before = starts;
            for from in (0..self.all.count_ones() as usize).rev() {
                for to in members(self.successors[from]) {
                    starts[from] = starts[from].min(starts[to] - self.gaps[from][to]);
                }
            }
            if starts == before {
                break;
            }
        }
        starts
    }

    /// The solution `starts`, with the `movable` tasks as early as the others let them be.
    pub(super) fn pull_earlier(&self, starts: Starts, movable: Set) -> Starts {
        let mut early = starts;
        members(movable).for_each(|task| early[task] = 0);
        self.push_later(early, self.all).unwrap_or(starts)
    }
}

/// The least interval from `low` to `high` at which `solve` succeeds, given that it does at `high`
/// and, once it does, at every longer one.
pub(super) fn least_interval(
    mut low: i32,
    mut high: i32,
    mut solve: impl FnMut(i32) -> bool,
) -> i32 {
    // The lower bound is usually the answer.
    let mut probe = low;
    while low < high {
        if solve(probe) {
            high = probe;
        } else {
            low = probe + 1;
        }
        probe = low.midpoint(high);
    }
    high
}
