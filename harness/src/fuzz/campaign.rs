//! Tries a range of seeds side by side, and shrinks those that fail.

use super::Abilities;
use super::ledger::{Event, Finding, Halt, Ledger, Tally};
use super::recipe::{Family, Recipe};
use super::shrink::shrink;
use super::trial::Trouble;
use super::workers::Workers;
use crate::runner::{RunError, interrupt};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// What to try, and how.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// Which kernels.
    pub family: Family,
    /// One for each kernel.
    pub seeds: Range<u64>,
    /// How many kernels are tried at a time.
    pub workers: usize,
    /// How long one may take.
    pub timeout: Duration,
    /// How long after a failing kernel began a smaller one may still be tried.
    pub shrink_time: Duration,
    /// The failures after which no more seeds are started.
    pub most_failures: u64,
}

/// Runs kernels on a device.
pub(super) trait Subject: Sync {
    fn name(&self) -> &str;
    fn abilities(&self) -> Abilities;
    fn trial(&self, recipe: &Recipe) -> Result<Option<Trouble>, Halt>;
}

impl Campaign {
    /// Runs it on the device with this name. An interrupt ends the process, after the last event.
    ///
    /// The program must have called [`serve_if_worker`](super::serve_if_worker) first.
    pub fn run(
        &self,
        device: &str,
        mut report: impl FnMut(Event<'_>) + Send,
    ) -> Result<Tally, RunError> {
        let workers = Workers::open(device, self.timeout)?;
        interrupt::hold();
        report(Event::Began(&workers.environment));
        let result = self.run_on(&workers, report);
        drop(workers);
        interrupt::deliver();
        result
    }

    pub(super) fn run_on(
        &self,
        subject: &impl Subject,
        report: impl FnMut(Event<'_>) + Send,
    ) -> Result<Tally, RunError> {
        let ledger = Mutex::new(Ledger::new(self.seeds.clone(), report));
        let ledger = || ledger.lock().unwrap_or_else(PoisonError::into_inner);
        let next_seed = || ledger().next_seed(self.most_failures);
        thread::scope(|scope| {
            for _ in 0..self.workers {
                scope.spawn(|| {
                    while let Some(seed) = next_seed() {
                        let start = Instant::now();
                        let outcome = self.try_seed(seed, subject);
                        ledger().enter(seed, start.elapsed(), outcome);
                    }
                });
            }
        });
        ledger().close()
    }

    fn try_seed(&self, seed: u64, subject: &impl Subject) -> Result<Option<Finding>, Halt> {
        let Abilities { warp_size, extensions } = subject.abilities();
        let (whole, start) = (Recipe::whole(self.family, seed, &extensions), Instant::now());
        let Some(mut trouble) = subject.trial(&whole)? else { return Ok(None) };
        let has_time = || start.elapsed() < self.shrink_time;
        let examine = || {
            let recipe = match has_time().then(|| subject.trial(&whole)) {
                Some(Ok(None)) => {
                    trouble.message += "\nIt passed when it was tried again.";
                    whole.clone()
                }
                _ => shrink(whole.clone(), |smaller| {
                    let found = has_time().then(|| subject.trial(smaller).ok())??;
                    let same = found.filter(|it| it.symptom == trouble.symptom);
                    Some(same.map(|it| trouble = it).is_some())
                }),
            };
            recipe.generate().file(warp_size)
        };
        // If it was the generator or the interpreter that panicked, it does so here again.
        let kernel = panic::catch_unwind(AssertUnwindSafe(examine)).unwrap_or_default();
        let Trouble { symptom, message } = trouble;
        let heading = format!("Seed {seed} on {}: {message}", subject.name());
        let comment: String = heading.lines().map(|line| format!("// {line}\n")).collect();
        Ok(Some(Finding { seed, symptom, message, file: comment + &kernel }))
    }
}
