//! What has become of each test.

use serde::Serialize;
use serde_json::Value;
use std::time::Duration;

/// One test, or whatever else a command passes or fails.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Record {
    /// It starts with the device.
    pub name: String,
    /// How far it got.
    pub outcome: Outcome,
    /// How long it took.
    pub seconds: f64,
    /// The route that its kernels took.
    pub route: Option<String>,
    /// Why it failed or was ignored.
    pub message: Option<String>,
    /// What its worker printed, and what it saw.
    pub output: String,
    /// The process id of its worker, by which the system's log names a GPU fault.
    pub worker: Option<u32>,
    /// The command that shows its failure again.
    pub reproduce: Option<String>,
    /// The folder or file that holds its kernels.
    pub saved: Option<String>,
    /// Its figures, which differ from one command to another.
    pub details: Value,
}

/// How far a test got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The run ended before it.
    #[default]
    NotRun,
    /// The run ended during it.
    Started,
    /// It ran, and nothing was wrong.
    Passed,
    /// Its message says what was wrong.
    Failed,
    /// Its message says why it shows nothing here.
    Ignored,
}

/// The tests of each outcome.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub(crate) ignored: usize,
    pub(crate) unfinished: usize,
}

impl Summary {
    pub(crate) fn of(tests: &[Record]) -> Self {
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
    /// One that has passed on `device`, unless it is then [failed](Self::failed) or [ignored](Self::ignored).
    pub fn new(device: &str, name: &str, time: Duration) -> Self {
        let (name, seconds) = (format!("{device}::{name}"), time.as_secs_f64());
        Self { name, seconds, outcome: Outcome::Passed, ..Self::default() }
    }

    /// The same, as a failure.
    pub fn failed(self, why: impl Into<String>) -> Self {
        Self { outcome: Outcome::Failed, message: Some(why.into()), ..self }
    }

    /// The same, as neither a pass nor a failure.
    pub fn ignored(self, why: impl Into<String>) -> Self {
        Self { outcome: Outcome::Ignored, message: Some(why.into()), ..self }
    }

    /// All that a reader of a failure needs.
    pub(crate) fn account(&self) -> String {
        let parts = [
            self.message.clone(),
            Some(self.output.trim_end().to_owned()).filter(|output| !output.is_empty()),
            self.saved.as_ref().map(|folder| format!("kernels saved in: {folder}")),
            self.reproduce.as_ref().map(|command| format!("to reproduce: {command}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }
}
