//! Where the reports go. An earlier run's are set aside first, so that none stands in for this run's
//! and none is lost if this run writes no other.

use super::{Finished, Report, junit};
use crate::file::{self, Vacancy, printable};
use crate::spare::Output;
use clap::Args;
use serde_json::Value;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// `--junit` and `--json`.
#[derive(Clone, Debug, Default, Args)]
#[group(id = "reports")]
pub struct Flags {
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

/// Why there is no report.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Two flags name one file, which is bad usage.
    #[error("{0} and {1} must name different files")]
    SameFile(&'static str, &'static str),
    /// A file cannot be written, or must not be.
    #[error("{}: {why}", printable(path))]
    Refused {
        /// As it was given.
        path: PathBuf,
        /// The cause.
        why: String,
    },
}

/// The places of a run's reports, which are empty until it writes them.
#[derive(Debug)]
pub struct Files {
    command: &'static str,
    json: Option<Vacancy>,
    junit: Option<Vacancy>,
}

impl Flags {
    /// Sets the earlier reports aside, and refuses now what would lose the results at the end. `others`
    /// are the flags and files that the command also uses, such as `--baseline`, which no report may replace.
    pub fn clear(
        &self,
        command: &'static str,
        others: &[(&'static str, Option<&Path>)],
    ) -> Result<Files, Error> {
        let own = [("--json", self.json.as_deref()), ("--junit", self.junit.as_deref())];
        let given = own.iter().chain(others).filter_map(|&(flag, path)| Some((flag, path?)));
        let given: Vec<_> = given.collect();
        for (position, &(flag, path)) in given.iter().enumerate() {
            let is_same = |it: &&(_, &Path)| it.1 == path || file::is_same(it.1, path);
            if let Some((earlier, _)) = given[..position].iter().find(is_same) {
                own.iter().filter_map(|it| it.1).for_each(withdraw_one);
                return Err(Error::SameFile(earlier, flag));
            }
        }
        for path in own.iter().filter_map(|it| it.1) {
            if let Some((flag, other)) = given.iter().find(|it| Vacancy::would_replace(path, it.1))
            {
                let why = format!(
                    "an earlier report is set aside under this name, so give {flag} a copy with another"
                );
                return Err(Error::Refused { path: other.into(), why });
            }
        }
        let json_kind = if command == "bench" { Output::Baseline } else { Output::Other };
        // One bad path does not keep another's file.
        let json = self.json.as_deref().map(|path| vacate(path, json_kind)).transpose();
        let junit = self.junit.as_deref().map(|path| vacate(path, Output::Other)).transpose();
        Ok(Files { command, json: json?, junit: junit? })
    }
}

impl Files {
    /// Whether any report was asked for.
    pub const fn are_wanted(&self) -> bool {
        self.json.is_some() || self.junit.is_some()
    }

    /// Writes each file that was asked for, even if the other cannot be.
    pub fn write(mut self, report: Report) -> Result<(), Error> {
        if !self.are_wanted() {
            return Ok(());
        }
        let report = Finished::new(self.command, report);
        let write = |file: Vacancy, text: String| {
            file.fill((text + "\n").as_bytes()).map_err(unwritable(&file.path))
        };
        let json = || serde_json::to_string_pretty(&report).expect("a report is plain data");
        let json = self.json.take().map_or(Ok(()), |file| write(file, json()));
        let junit = self.junit.take().map_or(Ok(()), |file| write(file, junit::xml(&report)));
        json.and(junit)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        self.json.iter().chain(&self.junit).for_each(tell_of_earlier);
    }
}

fn tell_of_earlier(vacancy: &Vacancy) {
    if let Some(kept) = vacancy.earlier() {
        let _ = writeln!(io::stderr(), "note: the earlier report is kept as {}", printable(kept));
    }
}

/// Sets aside the earlier reports that a command line names, although it could not be parsed.
pub fn withdraw(arguments: &[OsString]) {
    let arguments: Vec<_> = arguments.iter().map(|it| it.to_string_lossy()).collect();
    for flag in ["--json", "--junit"] {
        let apart = arguments.windows(2).filter(|pair| pair[0] == flag).map(|pair| &*pair[1]);
        let joined = arguments.iter().filter_map(|it| it.strip_prefix(flag)?.strip_prefix('='));
        apart.chain(joined).for_each(|path| withdraw_one(Path::new(path)));
    }
}

/// After bad usage the path may be a slip too, so only a report of ours moves, and no baseline.
fn withdraw_one(path: &Path) {
    let is_report = |text: String| {
        text.contains(r#"<testsuites name="scopegen""#)
            || text.parse().is_ok_and(|json: Value| json.get("scopegen").is_some())
    };
    if path.is_file() && file::read_text(path).is_ok_and(is_report) {
        // The bad usage is the error to report.
        vacate(path, Output::Other).iter().for_each(tell_of_earlier);
    }
}

fn vacate(path: &Path, output: Output) -> Result<Vacancy, Error> {
    output.check(path).map_err(|why| Error::Refused { path: path.into(), why: why.into() })?;
    Vacancy::make(path).map_err(unwritable(path))
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Refused { path: path.into(), why: format!("cannot write: {error}") }
}
