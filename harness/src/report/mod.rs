//! What a command found, as JSON and JUnit XML for CI. `docs/ci.md` describes the files.
//!
//! A command flattens [`Flags`] into its own, [clears](Flags::clear) their files before anything
//! else, fills a [`Report`] with a [`Record`] for each thing that it judged, and has [`Files`] write it.

mod environment;
mod files;
mod junit;
mod nvml;
mod record;

pub use environment::{Clocks, Environment, Gpu, Identity};
pub use files::{Error, Files, Flags, withdraw};
pub use record::{Outcome, Record, Summary};

use serde::Serialize;
use serde_json::Value;
use std::time::Instant;

/// Rises when a field of the JSON report is removed or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

/// The results of one run. Its time counts from when it is made until it is written.
#[derive(Debug, Serialize)]
pub struct Report {
    /// Where and when it ran.
    #[serde(flatten)]
    pub environment: Environment,
    /// What decided the random choices, if there were any.
    pub seed: Option<u64>,
    /// Whether a signal, or output that could not be printed, ended the run.
    pub interrupted: bool,
    /// Why the run failed, if no test is to blame.
    pub error: Option<String>,
    /// What only this command has to say of the whole run.
    pub details: Value,
    /// In the order of the command's output.
    pub tests: Vec<Record>,
    #[serde(skip)]
    started: Instant,
}

impl Report {
    /// One without tests so far.
    pub fn new(environment: Environment, seed: Option<u64>) -> Self {
        Self {
            environment,
            seed,
            interrupted: false,
            error: None,
            details: Value::Null,
            tests: Vec::new(),
            started: Instant::now(),
        }
    }
}

/// A report as it is written.
#[derive(Serialize)]
struct Finished {
    version: u32,
    command: &'static str,
    seconds: f64,
    summary: Summary,
    #[serde(flatten)]
    report: Report,
}

impl Finished {
    fn new(command: &'static str, mut report: Report) -> Self {
        let seconds = report.started.elapsed().as_secs_f64();
        report.environment.read_clocks();
        let summary = Summary::of(&report.tests);
        Self { version: FORMAT_VERSION, command, seconds, summary, report }
    }
}
