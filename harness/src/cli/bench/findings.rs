//! What every kind of `bench` ends with.

use super::Error;
use scopegen_harness::file;
use scopegen_harness::report::{Environment, Outcome, Record, Report};
use serde_json::Value;
use std::path::Path;
use std::time::Duration;

/// What a run has measured so far.
#[derive(Debug)]
pub(super) struct Findings {
    /// A test for each thing that was measured, skipped or compared. Its details are what `--format json` prints.
    pub(super) report: Report,
    /// How many of the failures are of files that cannot be read.
    pub(super) unreadable: usize,
    pub(super) chart: String,
}

impl Findings {
    pub(super) fn new(environment: Environment) -> Self {
        Self { report: Report::new(environment, None), unreadable: 0, chart: String::new() }
    }

    /// Adds the fields of a JSON object to the details.
    pub(super) fn describe(&mut self, fields: Value) {
        if let Value::Object(fields) = fields {
            fields.into_iter().for_each(|(key, value)| self.report.details[key] = value);
        }
    }

    /// Adds one that has passed, unless `finish` says otherwise.
    pub(super) fn add(
        &mut self,
        name: &str,
        time: Duration,
        finish: impl FnOnce(Record) -> Record,
    ) {
        self.report.tests.push(finish(Record::new(
            &self.report.environment.device.name,
            name,
            time,
        )));
    }

    pub(super) fn add_unreadable(&mut self, path: &Path, error: String) {
        self.unreadable += 1;
        self.add(&file::printable(path), Duration::ZERO, |it| it.failed(error));
    }

    pub(super) fn failures(&self) -> Vec<String> {
        let failed = self.report.tests.iter().filter(|it| it.outcome == Outcome::Failed);
        failed.filter_map(|it| it.message.clone()).collect()
    }

    pub(super) fn verdict(&self) -> Result<(), Error> {
        /// A sweep may have hundreds with one cause.
        const MOST_SHOWN: usize = 20;
        let mut failures = self.failures();
        let error = match failures.len() {
            0 => return Ok(()),
            count if count > self.unreadable => Error::failed,
            _ => Error::input,
        };
        if let Some(more) = failures.len().checked_sub(MOST_SHOWN).filter(|it| *it > 0) {
            failures
                .splice(MOST_SHOWN.., [format!("and {more} more, which --json and --junit list")]);
        }
        Err(error(failures.join("\n")))
    }
}
