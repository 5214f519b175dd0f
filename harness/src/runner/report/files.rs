//! Where the reports go. An earlier run's are removed first, so that none stands in for this run's.

use super::{Report, junit};
use crate::file::{self, Vacancy};
use crate::runner::{RunError, Settings};
use crate::spare::Output;
use std::{ffi::OsString, io, path::Path};

#[derive(Debug)]
pub(in crate::runner) struct Files {
    json: Option<Vacancy>,
    junit: Option<Vacancy>,
}

impl Files {
    /// Refuses now what would lose the results at the end. One bad path does not keep another's file.
    pub(in crate::runner) fn clear(settings: &Settings) -> Result<Self, RunError> {
        let log = settings.libtest.flags.logfile.as_deref().map(Path::new);
        let paths = [settings.json.as_deref(), settings.junit.as_deref(), log];
        let given: Vec<_> = paths.into_iter().flatten().collect();
        for (position, path) in given.iter().enumerate() {
            if given[..position].iter().any(|it| it == path || file::is_same(it, path)) {
                given.iter().for_each(|path| withdraw(path));
                let rule = "--junit, --json and --logfile must name different files";
                return Err(RunError::BadUsage(rule.into()));
            }
        }
        let vacate = |path| spare(path, Vacancy::make);
        let [json, junit] = [paths[0], paths[1]]
            .map(|path| path.filter(|_| !settings.only_lists()).map(vacate).transpose());
        log.map_or(Ok(()), |log| spare(log, empty))?;
        Ok(Self { json: json?, junit: junit? })
    }

    /// Writes each file that was asked for, even if the other cannot be.
    pub(in crate::runner) fn write(&self, report: &Report<'_>) -> Result<(), RunError> {
        let write = |file: &Vacancy, text: String| {
            file.fill((text + "\n").as_bytes()).map_err(RunError::unwritable(&file.path))
        };
        let json = || serde_json::to_string_pretty(report).expect("a report is plain data");
        let json = self.json.as_ref().map_or(Ok(()), |file| write(file, json()));
        let junit = self.junit.as_ref().map_or(Ok(()), |file| write(file, junit::xml(report)));
        json.and(junit)
    }
}

/// Removes the earlier reports that a command line names, although it could not be parsed.
pub fn withdraw_reports(arguments: &[OsString]) {
    let arguments: Vec<_> = arguments.iter().map(|it| it.to_string_lossy()).collect();
    for flag in ["--json", "--junit"] {
        let apart = arguments.windows(2).filter(|pair| pair[0] == flag).map(|pair| &*pair[1]);
        let joined = arguments.iter().filter_map(|it| it.strip_prefix(flag)?.strip_prefix('='));
        apart.chain(joined).for_each(|path| withdraw(Path::new(path)));
    }
}

/// After bad usage the path may be a slip too, so only a report of ours is removed.
fn withdraw(path: &Path) {
    let is_report = |text: String| {
        text.contains(r#"<testsuites name="scopegen""#)
            || text.parse().is_ok_and(|json: serde_json::Value| json.get("scopegen").is_some())
    };
    if path.is_file() && file::read_text(path).is_ok_and(is_report) {
        // The bad usage is the error to report.
        let _ = Vacancy::make(path);
    }
}

/// Does `clear`, unless what is at `path` must be kept.
fn spare<T>(path: &Path, clear: fn(&Path) -> io::Result<T>) -> Result<T, RunError> {
    Output::Other.check(path).map_err(|why| RunError::in_file(path, why))?;
    clear(path).map_err(RunError::unwritable(path))
}

/// A log is written as the run goes, so an earlier one is emptied.
fn empty(log: &Path) -> io::Result<()> {
    if log.is_file() { file::write(log, &[]) } else { file::check_writable(log) }
}
