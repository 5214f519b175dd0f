//! The lanes of a warp, grouped by where they are in the structured program.
//!
//! A cohort knows the arms and loop trips it is in, which orders cohorts as a run in lock step would
//! reach them. The earliest runs first, so lanes that part at a branch normally meet again at its
//! end. A cohort that is held up, in a long loop or at a barrier, is overtaken instead, since it may
//! be waiting for the others. Only a warp or matrix operation waits, for the lanes that may yet
//! reach it.

use super::code::Code;
use super::lanes::Lanes;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};

/// Lanes that run together.
#[derive(Clone, Debug)]
pub(super) struct Cohort {
    pub(super) lanes: Lanes,
    /// The next instruction.
    pub(super) pc: u32,
    /// The arms and loops it is in, outermost first.
    pub(super) frames: Vec<Frame>,
    pub(super) state: State,
    /// Whether it has made an ordered access on this trip, and so may be waiting for another thread.
    pub(super) has_polled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Frame {
    /// The instruction that entered it.
    pub(super) opener: u32,
    pub(super) part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// About to run the opener.
    Outside,
    Then,
    Else,
    Trip(u64),
}

/// Cohorts that meet take the later of their states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum State {
    Ready,
    /// Until the warp's next turn.
    Paused,
    AtBarrier,
    AtNamedBarrier,
}

impl Cohort {
    /// Parts from `lanes`, which carry on as the cohort returned.
    pub(super) fn split_off(&mut self, lanes: Lanes) -> Self {
        self.lanes.0 &= !lanes.0;
        Self { lanes, ..self.clone() }
    }

    /// Where the two stand in the innermost arm or trip that they share.
    fn parting(&self, other: &Self) -> [Frame; 2] {
        let shared = self.frames.iter().zip(&other.frames).take_while(|(a, b)| a == b).count();
        [self, other].map(|cohort| {
            let outside = Frame { opener: cohort.pc, part: Part::Outside };
            cohort.frames.get(shared).copied().unwrap_or(outside)
        })
    }

    fn progress_against(&self, other: &Self) -> Ordering {
        let [ours, theirs] = self.parting(other);
        ours.cmp(&theirs)
    }

    /// Whether it is, or may yet come, where `other` is on the same trips.
    fn may_join(&self, other: &Self, code: &Code) -> bool {
        let [ours, theirs] = self.parting(other);
        let is_trips_behind = ours.opener == theirs.opener && matches!(ours.part, Part::Trip(_));
        ours <= theirs && has_path(code, self.pc, other.pc, is_trips_behind)
    }

    /// Whether it waits at a barrier that `other` has gone round, on its way to what may be a warp operation.
    /// Compiled code works out the lanes for one wherever paths join, so there `other` would wait for these.
    fn holds_up(&self, other: &Self, code: &Code) -> bool {
        let [ours, theirs] = self.parting(other);
        let is_in_other_arm = ours.opener == theirs.opener && ours.part == Part::Then;
        let mut collectives =
            (0..).zip(&code.instructions).filter(|(_, it)| it.action.is_collective());
        self.state == State::AtBarrier
            && !is_in_other_arm
            && collectives.any(|(pc, _)| has_path(code, other.pc, pc, true))
    }
}

/// Whether some way leads `from` one instruction `to` another. Unless `on_a_later_trip`, it must not
/// repeat a loop around the second.
fn has_path(code: &Code, from: u32, to: u32, on_a_later_trip: bool) -> bool {
    let (mut unvisited, mut seen) = (vec![from], HashSet::new());
    while let Some(pc) = unvisited.pop() {
        if pc == to {
            return true;
        }
        if (pc < to || on_a_later_trip) && seen.insert(pc) {
            unvisited.extend(code.successors(pc));
        }
    }
    false
}

/// The cohorts of a warp that are not running at the moment, earliest first.
#[derive(Debug, Default)]
pub(super) struct Cohorts(Vec<Cohort>);

impl Cohorts {
    /// Sets `lanes` at the kernel's start.
    pub(super) fn start(&mut self, lanes: Lanes) {
        self.add(Cohort {
            lanes,
            pc: 0,
            frames: Vec::new(),
            state: State::Ready,
            has_polled: false,
        });
    }

    /// Adds a cohort, or merges it with the one in the same place.
    pub(super) fn add(&mut self, cohort: Cohort) {
        match self.0.binary_search_by(|other| other.progress_against(&cohort)) {
            Ok(index) => {
                let met = &mut self.0[index];
                met.lanes.0 |= cohort.lanes.0;
                met.state = met.state.max(cohort.state);
                met.has_polled |= cohort.has_polled;
            }
            Err(index) => self.0.insert(index, cohort),
        }
    }

    /// Removes the earliest cohort that can run.
    pub(super) fn take_runnable(&mut self, code: &Code) -> Option<Cohort> {
        let can_run = |(index, cohort): (usize, &Cohort)| {
            let is_collective = code.instructions[cohort.pc as usize].action.is_collective();
            let awaits_others = || self.0[..index].iter().any(|other| other.may_join(cohort, code));
            let is_held_up = || self.0[..index].iter().any(|other| other.holds_up(cohort, code));
            cohort.state == State::Ready && !(is_collective && awaits_others()) && !is_held_up()
        };
        let index = self.0.iter().enumerate().position(can_run)?;
        Some(self.0.remove(index))
    }

    /// Whether a running cohort has to wait for any of these before a collective instruction.
    pub(super) fn may_join(&self, running: &Cohort, code: &Code) -> bool {
        self.0.iter().any(|other| other.may_join(running, code))
    }

    /// Makes the cohorts in `state` ready. Those at a barrier step past it.
    pub(super) fn wake(&mut self, state: State) {
        if self.0.iter().all(|cohort| cohort.state != state) {
            return;
        }
        for mut cohort in std::mem::take(&mut self.0) {
            if cohort.state == state {
                cohort.pc += u32::from(state != State::Paused);
                cohort.state = State::Ready;
            }
            self.add(cohort);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Cohort> {
        self.0.iter()
    }
}

/// Hashes what decides the future. Of trips, that is only how far apart the cohorts are.
impl Hash for Cohorts {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        for cohort in &self.0 {
            (cohort.lanes, cohort.pc, cohort.state, cohort.has_polled).hash(hasher);
        }
        for [behind, ahead] in self.0.array_windows().map(|[a, b]| a.parting(b)) {
            if let (Part::Trip(a), Part::Trip(b)) = (behind.part, ahead.part)
                && behind.opener == ahead.opener
            {
                (b - a).hash(hasher);
            }
        }
    }
}
