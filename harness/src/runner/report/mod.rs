//! The results of a run. `docs/ci.md` describes the files that they are written to.

mod files;
mod junit;

pub(super) use files::Files;
pub use files::withdraw_reports;

use super::worker::Identity;
use serde::Serialize;

/// Rises when a field of the JSON report is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Serialize)]
pub(super) struct Report<'a> {
    version: u32,
    scopegen: &'static str,
    device: &'a Identity,
    seed: u64,
    interrupted: bool,
    /// Why the run failed, if no test is to blame.
    error: Option<String>,
    seconds: f64,
    summary: Summary,
    tests: &'a [Record],
}

/// What has become of one test.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) outcome: Outcome,
    pub(super) seconds: f64,
    /// The route that its kernels took.
    pub(super) route: Option<String>,
    /// Why it failed or was ignored.
    pub(super) message: Option<String>,
    /// What its worker printed, and what it saw.
    pub(super) output: String,
    /// The process id of its worker, by which the system's log names a GPU fault.
    pub(super) worker: Option<u32>,
    pub(super) reproduce: Option<String>,
    /// The folder that holds its kernels.
    pub(super) saved: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    #[default]
    NotRun,
    Started,
    Passed,
    Failed,
    Ignored,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Summary {
    pub(super) passed: usize,
    pub(super) failed: usize,
    pub(super) ignored: usize,
    pub(super) unfinished: usize,
}

impl Summary {
    pub(super) fn of(tests: &[Record]) -> Self {
        let mut summary = Self::default();
        for test in tests {
            *match test.outcome {
                Outcome::Passed => &mut summary.passed,
                Outcome::Failed => &mut summary.failed,
                Outcome::Ignored => &mut summary.ignored,
                Outcome::NotRun | Outcome::Started => &mut summary.unfinished,
            } += 1;
        }
        summary
    }
}

impl Record {
    /// All that a reader of a failure needs.
    pub(super) fn account(&self) -> String {
        let parts = [
            self.message.clone(),
            Some(self.output.trim_end().to_owned()).filter(|output| !output.is_empty()),
            self.saved.as_ref().map(|folder| format!("kernels saved in: {folder}")),
            self.reproduce.as_ref().map(|command| format!("to reproduce: {command}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}

impl<'a> Report<'a> {
    pub(super) fn new(
        device: &'a Identity,
        seed: u64,
        tests: &'a [Record],
        seconds: f64,
        interrupted: bool,
        error: Option<String>,
    ) -> Self {
        let (version, scopegen) = (FORMAT_VERSION, env!("CARGO_PKG_VERSION"));
        let summary = Summary::of(tests);
        Self { version, scopegen, device, seed, interrupted, error, seconds, summary, tests }
    }
}
