//! Follows the lanes of a warp as they part and meet.
//!
//! A *cohort* is a set of lanes that run together. Only one runs at a time, and it goes on until it
//! must wait, ends or yields. Cohorts join only where an instruction makes them, so code that counts
//! on lanes meeting by luck, or on a fair turn that it does not ask for, fails.

use super::LANES;
use super::inst::Meeting;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cohort {
    pub(super) lanes: u32,
    /// Its next instruction, or the one that holds it.
    pub(super) at: usize,
    pub(super) wait: Wait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// It can run.
    Nothing,
    /// It can run, and convergence barriers do not wait for it.
    Yielded,
    /// For these lanes, at the convergence barrier with this number.
    Barrier(u32, usize),
    /// For these lanes, at a `WARPSYNC`.
    Lanes(u32, Meeting),
}

#[derive(Clone, PartialEq)]
pub(super) struct Cohorts {
    /// Those that do not run now. The latest to have parted is the last, and is the next to run.
    others: Vec<Cohort>,
    /// The lanes that have not ended.
    pub(super) live: u32,
    /// For each convergence barrier, the lanes that each lane waits for there.
    pub(super) barriers: Box<[[u32; LANES]; 16]>,
}

/// Why no cohort can run.
pub(super) enum Halt {
    Ended,
    /// The first cohort waits for some lanes of the second.
    Deadlock(Cohort, Cohort),
    /// Lanes that must run the same instructions have met at these two.
    Apart(usize, usize),
}

impl Cohorts {
    pub(super) fn new(live: u32) -> Self {
        Self { others: Vec::new(), live, barriers: Box::default() }
    }

    /// Sets lanes aside, if there are any.
    pub(super) fn park(&mut self, lanes: u32, at: usize, wait: Wait) {
        let cohort = Cohort { lanes, at, wait };
        match wait {
            _ if lanes == 0 => {}
            Wait::Yielded => self.others.insert(0, cohort),
            _ => self.others.push(cohort),
        }
    }

    /// Sets lanes aside until all others have had a turn. Convergence barriers still wait for them.
    pub(super) fn defer(&mut self, lanes: u32, at: usize) {
        self.others.insert(0, Cohort { lanes, at, wait: Wait::Nothing });
    }

    /// Takes `lanes` out of the `members` that wait for each other at a convergence barrier.
    pub(super) fn leave(&mut self, barrier: usize, members: u32, lanes: u32) {
        let own = self.barriers[barrier].iter_mut().enumerate();
        for (lane, awaited) in own.filter(|(_, awaited)| **awaited == members) {
            *awaited = if lanes >> lane & 1 == 1 { 0 } else { members & !lanes };
        }
        for cohort in self.others.iter_mut().filter(|it| it.wait == Wait::Barrier(members, barrier))
        {
            cohort.wait = Wait::Barrier(members & !lanes, barrier);
        }
    }

    /// Takes the cohort to run, once the one that ran has been set aside or has ended.
    ///
    /// When none can, convergence barriers stop waiting for the lanes that a `WARPSYNC` holds.
    pub(super) fn next(&mut self) -> Result<Cohort, Halt> {
        let yielded = self.lanes_with(|wait| wait == Wait::Yielded);
        for excused in [yielded, self.lanes_with(|wait| matches!(wait, Wait::Lanes(..)))] {
            self.release(excused)?;
            let can_run = |cohort: &Cohort| matches!(cohort.wait, Wait::Nothing | Wait::Yielded);
            if let Some(place) = self.others.iter().rposition(can_run) {
                return Ok(self.others.remove(place));
            }
        }
        let Some(&first) = self.others.last() else { return Err(Halt::Ended) };
        let missing = self.missing(first.wait, 0);
        let holder = self.others.iter().find(|it| it.lanes & missing != 0).unwrap_or(&first);
        Err(Halt::Deadlock(first, Cohort { lanes: holder.lanes & missing, ..*holder }))
    }

    fn lanes_with(&self, is_wanted: impl Fn(Wait) -> bool) -> u32 {
        self.others.iter().filter(|it| is_wanted(it.wait)).fold(0, |all, it| all | it.lanes)
    }

    /// The lanes that keep this wait from ending, if a convergence barrier does without `excused`.
    fn missing(&self, wait: Wait, excused: u32) -> u32 {
        let wanted = match wait {
            Wait::Barrier(lanes, _) => lanes & !excused,
            Wait::Lanes(lanes, _) => lanes,
            Wait::Nothing | Wait::Yielded => return u32::MAX,
        };
        wanted & self.live & !self.lanes_with(|it| it == wait)
    }

    /// Lets all go on that need wait no longer, joined with those that were at the same instruction.
    fn release(&mut self, excused: u32) -> Result<(), Halt> {
        let mut released: Vec<Cohort> = Vec::new();
        while let Some(&Cohort { wait, .. }) =
            self.others.iter().find(|it| self.missing(it.wait, excused) == 0)
        {
            let lanes = self.lanes_with(|it| it == wait);
            for cohort in self.others.extract_if(.., |it| it.wait == wait) {
                let is_plain = matches!(wait, Wait::Lanes(_, Meeting::Plain));
                let joins = |it: &&mut Cohort| it.at == cohort.at && (is_plain || it.wait == wait);
                if let Some(other) = released.iter_mut().find(joins) {
                    other.lanes |= cohort.lanes;
                    continue;
                }
                if let Some(other) = released.iter().find(|it| it.wait == wait)
                    && matches!(wait, Wait::Lanes(_, Meeting::Collective))
                {
                    return Err(Halt::Apart(cohort.at, other.at));
                }
                released.push(cohort);
            }
            if let Wait::Barrier(members, barrier) = wait {
                self.leave(barrier, members, lanes);
            }
        }
        released.iter().for_each(|cohort| self.park(cohort.lanes, cohort.at + 1, Wait::Nothing));
        Ok(())
    }
}
