//! The flags of a test run, which `scopegen test` and the `suite` target share.

use super::RunError;
use super::libtest::Libtest;
use super::worker::Terms;
use crate::definitions::Definitions;
use crate::source::Format;
use crate::spare::Output;
use crate::{device, file, report};
use clap::Args;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_TIMEOUT: &str = "120";

/// What to test, on what, and where the results go.
#[derive(Clone, Debug, Args)]
#[command(
    mut_arg("nocapture", |it| it.help("Pass on what workers print, as they print it")),
    mut_arg("color", |it| it.ignore_case(true)),
    mut_arg("format", |it| it.ignore_case(true)),
    mut_arg("show_output", |it| it.help("Print the output of the tests that passed")),
    mut_arg("test_threads", |it| it.help("Workers at once [default: 1 on a GPU, else one a core]"))
)]
pub struct Settings {
    #[command(flatten)]
    device: device::Choice,
    /// Run the .sg, .launch.json and .litmus files at PATH, not the built-in suite. May be repeated
    #[arg(long, value_name = "PATH")]
    pub(super) from: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) definitions: Definitions,
    /// Decides every random choice that a test makes
    #[arg(long, default_value_t = 0)]
    pub(super) seed: u64,
    /// Fail a test that takes longer, and stop its worker
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = seconds)]
    pub(super) timeout: Duration,
    #[command(flatten)]
    reports: report::Flags,
    /// Save the IR and generated code of each failed test under FOLDER
    #[arg(long, value_name = "FOLDER")]
    pub(super) save_failures: Option<PathBuf>,
    /// On a simulator, print the instructions that each launch ran on standard error, as JSON
    #[arg(long)]
    pub(super) stats: bool,
    #[command(flatten)]
    pub(super) libtest: Libtest,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Settings {
    pub(super) fn terms(&self) -> Terms {
        let (device, echoes) = (self.device.name(), self.libtest.flags.nocapture);
        Terms { device, timeout: self.timeout, echoes, environment: &[] }
    }

    /// Whether it runs no test, and writes no report.
    pub const fn only_lists(&self) -> bool {
        self.libtest.flags.list
    }

    /// Clears the places of the reports, which a listing leaves alone, and of the log.
    pub(super) fn clear_outputs(&self) -> Result<report::Files, RunError> {
        let log = self.libtest.flags.logfile.as_deref().map(Path::new);
        let reports = if self.only_lists() { &report::Flags::default() } else { &self.reports };
        let files = reports.clear("test", &[("--logfile", log)]);
        if !matches!(files, Err(report::Error::SameFile(..))) {
            log.map_or(Ok(()), empty_log)?;
        }
        Ok(files?)
    }

    pub(super) fn check(&self) -> Result<(), RunError> {
        // libtest-mimic would run nothing and pass.
        if self.libtest.flags.test_threads == Some(0) {
            return Err(RunError::BadUsage("--test-threads must be at least 1".into()));
        }
        Ok(())
    }

    /// Refuses a filter that was meant as a path, as is each file but the first in `--from *.sg`.
    pub(super) fn check_filters(&self, names: &[String]) -> Result<(), RunError> {
        let is_path = |filter: &&String| {
            let is_word = filter.chars().all(|it| it.is_alphanumeric() || it == '_');
            let may_be_meant = (is_word || !self.from.is_empty())
                && names.iter().any(|name| self.libtest.matches(name, filter));
            let path = Path::new(filter);
            !may_be_meant && (path.exists() || Format::of(path).is_some())
        };
        self.libtest.filters().find(is_path).map_or(Ok(()), |path| {
            let path = file::printable(path);
            Err(RunError::BadInput(format!(
                "`{path}` is taken for a filter on the tests' names: to run it, use --from {path}"
            )))
        })
    }

    /// The shell command that runs one test again as it ran here.
    pub(super) fn reproduce(&self, program: &OsStr, device: &str, test: &str) -> String {
        let mut words = vec![program.to_string_lossy().into_owned(), "test".into()];
        let mut flag = |name: &str, value: String| words.extend([format!("--{name}"), value]);
        flag("device", device.into());
        flag("seed", self.seed.to_string());
        if seconds(DEFAULT_TIMEOUT) != Ok(self.timeout) {
            flag("timeout", self.timeout.as_secs_f64().to_string());
        }
        // A test from a file is named after it, starting with the path as it was given.
        // A definition may be for another's constant, which would be refused without that file.
        let has_definitions = self.definitions.texts().next().is_some();
        for path in
            self.from.iter().filter(|it| has_definitions || test.starts_with(&file::printable(it)))
        {
            flag("from", path.display().to_string());
        }
        self.definitions.texts().for_each(|it| flag("define", it.into()));
        flag("exact", format!("{device}::{test}"));
        words.iter().map(|word| file::shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}

/// A log is written as the run goes, so an earlier one is emptied.
fn empty_log(log: &Path) -> Result<(), RunError> {
    Output::Other.check(log).map_err(|why| RunError::in_file(log, why))?;
    let emptied = if log.is_file() { file::write(log, &[]) } else { file::check_writable(log) };
    emptied.map_err(RunError::unwritable(log))
}
