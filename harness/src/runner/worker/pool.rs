//! Workers that are kept from one job to the next, and replaced when they are lost.

use super::process::Worker;
use super::{Loss, Terms};
use crate::report::Environment;
use crate::runner::{RunError, interrupt};
use serde::de::{DeserializeOwned, IgnoredAny};
use std::sync::{Mutex, OnceLock, RwLock};
use std::{iter, thread, time::Duration};

/// A driver may refuse a new context for a moment while it recovers from a fault.
const PAUSES_BEFORE_RETRYING: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(2)];

/// As many workers as there are threads that want one at once.
#[derive(Debug)]
pub(crate) struct Pool {
    terms: Terms,
    idle: Mutex<Vec<Worker>>,
    /// Held for reading by whoever has a worker.
    loans: RwLock<()>,
    /// Why no more can start, so that each remaining job fails without another wait.
    given_up: OnceLock<RunError>,
}

impl Pool {
    /// Starts the first worker, which tells what the device is and makes its offer.
    pub(crate) fn open<Offer: DeserializeOwned>(
        terms: Terms,
    ) -> Result<(Self, Environment, Offer), RunError> {
        let (worker, environment, offer) = Worker::start(&terms)?;
        let pool = Self {
            terms,
            idle: Mutex::new(vec![worker]),
            loans: RwLock::new(()),
            given_up: OnceLock::new(),
        };
        Ok((pool, environment, offer))
    }

    /// Lends `job` a worker.
    pub(crate) fn with<T>(
        &self,
        job: impl FnOnce(&mut Worker) -> Result<T, Loss>,
    ) -> Result<T, Loss> {
        let _loan = self.loans.read().unwrap();
        let idle = iter::from_fn(|| self.idle.lock().unwrap().pop());
        let fit = idle.filter_map(|mut worker| worker.is_fit().then_some(worker)).next();
        let mut worker = fit.map_or_else(|| self.start_another(), Ok)?;
        let result = job(&mut worker);
        if worker.is_fit() {
            self.idle.lock().unwrap().push(worker);
        }
        result
    }

    fn start_another(&self) -> Result<Worker, Loss> {
        let mut pauses = PAUSES_BEFORE_RETRYING.into_iter();
        while !interrupt::is_pending() {
            if let Some(error) = self.given_up.get() {
                return Err(Loss::NotStarted(error.clone()));
            }
            match (Worker::start::<IgnoredAny>(&self.terms), pauses.next()) {
                (Ok((worker, ..)), _) => return Ok(worker),
                (Err(_), _) if interrupt::is_pending() => break,
                (Err(_), Some(pause)) => thread::sleep(pause),
                (Err(error), None) => _ = self.given_up.set(error),
            }
        }
        Err(Loss::Interrupted)
    }

    /// Waits for every loan to end, as an interrupt soon makes it, and kills the workers.
    pub(crate) fn close(&self) {
        let _no_loans = self.loans.write().unwrap();
        self.idle.lock().unwrap().clear();
    }
}
