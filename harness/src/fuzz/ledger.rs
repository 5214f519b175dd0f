//! Hands out a campaign's seeds, and counts and reports what becomes of them.

use super::trial::Symptom;
use crate::report::Environment;
use crate::runner::RunError;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// What a campaign has to say.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The device is open.
    Began(&'a Environment),
    /// A seed has been tried.
    Tried {
        /// Which.
        seed: u64,
        /// With any shrinking.
        time: Duration,
        /// What is wrong, if anything.
        finding: Option<&'a Finding>,
        /// With this seed counted.
        tally: &'a Tally,
    },
    /// No more will be.
    Ended {
        /// Of all the seeds.
        tally: &'a Tally,
        /// Why it stopped early, unless that was for its failures.
        halt: Option<&'a Halt>,
    },
}

/// A kernel that a device got wrong.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The seed that it was shrunk from.
    pub seed: u64,
    /// The kind of failure.
    pub symptom: Symptom,
    /// What went wrong.
    pub message: String,
    /// A `.sg` file with the kernel, its launch and the results to expect.
    pub file: String,
}

/// What became of the seeds. Each is counted once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Compared with the interpreter, and the same.
    pub passed: u64,
    /// By how they failed.
    pub failures: BTreeMap<Symptom, u64>,
    /// Not started, or cut short by an interrupt.
    pub not_run: u64,
}

/// Why no kernel can be tried any more.
#[derive(Debug)]
pub enum Halt {
    /// A signal came, which ends the process after the last event.
    Interrupted,
    /// No worker could open the device again.
    NoDevice(RunError),
}

/// What the threads of a campaign share.
pub(super) struct Ledger<Report> {
    seeds: Range<u64>,
    tally: Tally,
    halt: Option<Halt>,
    report: Report,
}

impl<Report: FnMut(Event<'_>)> Ledger<Report> {
    pub(super) fn new(seeds: Range<u64>, report: Report) -> Self {
        let tally = Tally { not_run: seeds.end.saturating_sub(seeds.start), ..Tally::default() };
        Self { seeds, tally, halt: None, report }
    }

    pub(super) fn next_seed(&mut self, most_failures: u64) -> Option<u64> {
        self.seeds.next().filter(|_| self.halt.is_none() && self.tally.failed() < most_failures)
    }

    pub(super) fn enter(
        &mut self,
        seed: u64,
        time: Duration,
        outcome: Result<Option<Finding>, Halt>,
    ) {
        match &outcome {
            Ok(None) => self.tally.passed += 1,
            Ok(Some(finding)) => *self.tally.failures.entry(finding.symptom).or_default() += 1,
            Err(_) => return self.halt = outcome.err(),
        }
        self.tally.not_run -= 1;
        let finding = outcome.ok().flatten();
        (self.report)(Event::Tried { seed, time, finding: finding.as_ref(), tally: &self.tally });
    }

    pub(super) fn close(&mut self) -> Result<Tally, RunError> {
        (self.report)(Event::Ended { tally: &self.tally, halt: self.halt.as_ref() });
        match self.halt.take() {
            Some(Halt::NoDevice(error)) => Err(error),
            _ => Ok(self.tally.clone()),
        }
    }
}

impl Tally {
    /// In any way.
    pub fn failed(&self) -> u64 {
        self.failures.values().sum()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed())?;
        let kinds = self.failures.iter().map(|(kind, count)| format!("{count} {}", kind.label()));
        if self.failed() > 0 {
            write!(f, " ({})", kinds.collect::<Vec<_>>().join(", "))?;
        }
        write!(f, ", {} not run", self.not_run)
    }
}
