//! `scopegen litmus`.

use super::error::FAILED;
use super::{Error, count, reports};
use clap::{Args, ValueEnum, value_parser};
use scopegen_harness::device::{self, Device};
use scopegen_harness::file::printable;
use scopegen_harness::litmus::{self, Choice, Stress, Test, Tuner, Verdict};
use scopegen_harness::report::{self, Environment, Outcome, Record, Report};
use scopegen_harness::source::{self, Format};
use serde_json::json;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

#[derive(Debug, Args)]
pub(super) struct Litmus {
    /// .litmus files, or folders of them. With none, the built-in family and its controls
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    device: device::Choice,
    /// Only the tests whose name contains TEXT
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// The instances of each test to complete, such as 5000 or 1e9 [default: 1e7 or more on a GPU,
    /// 1e5 or more if the test spins; elsewhere 1000 and 100]
    #[arg(long, short = 'n', value_name = "N", value_parser = count)]
    instances: Option<u64>,
    /// The stresses to try, for the one that best exposes each test's controls [default: 64 on a GPU, elsewhere 0]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=100_000))]
    search: Option<u32>,
    /// Search for no stress, but use this one: plain, or settings as a run prints them
    #[arg(long, value_name = "SETTINGS", conflicts_with = "search")]
    stress: Option<Stress>,
    /// Decides the stresses to try, and placement and delays
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print a line for each test, without its histogram
    #[arg(long)]
    summary: bool,
    /// Print each test in this form, and run nothing
    #[arg(long, value_name = "FORM", ignore_case = true)]
    #[arg(conflicts_with_all = ["instances", "search", "seed", "summary", "junit", "json"])]
    emit: Option<Form>,
    #[command(flatten)]
    reports: report::Flags,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Form {
    /// Its .litmus text
    Litmus,
    /// The kernel that runs it on the device, as .sg text
    Ir,
}

#[derive(Default)]
struct Totals {
    passed: u32,
    failed: u32,
    skipped: u32,
    unreadable: u32,
    controls: u32,
    exposed: u32,
}

impl Litmus {
    pub(super) fn run(&self) -> Result<ExitCode, Error> {
        let files = self.reports.clear("litmus", &[])?;
        let (device, tests) = (self.device.open()?, self.tests()?);
        let mut report = Report::new(Environment::of(&*device), Some(self.seed));
        // Bad input alone is no result, and does not take the place of an earlier one.
        let has_a_test = tests.iter().any(Result::is_ok);
        let status = self.run_all(tests, &*device, &mut report);
        if has_a_test { reports::conclude(files, report, status) } else { status }
    }

    fn run_all(
        &self,
        tests: Vec<Result<Test, litmus::Error>>,
        device: &dyn Device,
        report: &mut Report,
    ) -> Result<ExitCode, Error> {
        if self.emit.is_none() {
            writeln!(io::stdout(), "on {}: {}\n", device.name(), device.description())?;
        }
        let choice = self.stress.map_or(Choice::Search(self.search), Choice::Fixed);
        let mut tuner = Tuner::new(device, choice, self.instances, self.seed);
        let (mut totals, mut last_error) = (Totals::default(), None);
        for test in tests {
            match (test, self.emit) {
                (Ok(test), None) => {
                    report.tests.push(self.run_one(&test, device, &mut tuner, &mut totals)?)
                }
                (Ok(test), Some(Form::Litmus)) => write!(io::stdout(), "{}", test.source())?,
                (Ok(test), Some(Form::Ir)) => {
                    let kernel = test.kernel_under(self.stress.unwrap_or_default(), device)?;
                    write!(io::stdout(), "{}", kernel.kernel())?;
                }
                (Err(error), _) => {
                    // A bad table is the error of every test in its folder.
                    if last_error.replace(error.clone()).as_ref() != Some(&error) {
                        let (name, why) = (printable(error.path()), printable(error.to_string()));
                        writeln!(io::stderr(), "error: {why}")?;
                        let record = Record::new(device.name(), &name, Duration::ZERO);
                        report.tests.push(record.failed(why));
                    }
                    totals.unreadable += 1;
                }
            }
        }
        if self.emit.is_none() {
            report.details = json!({ "controls": totals.controls, "exposed": totals.exposed });
            totals.print(device, self.summary)?;
            if totals.passed + totals.failed + totals.controls + totals.unreadable == 0 {
                return Err(Error::input("no test ran: every one was skipped"));
            }
        }
        Ok(ExitCode::from(if totals.failed > 0 { FAILED } else { u8::from(totals.unreadable > 0) }))
    }

    fn tests(&self) -> Result<Vec<Result<Test, litmus::Error>>, Error> {
        let mut tests = Vec::new();
        if self.paths.is_empty() {
            let family = litmus::family().into_iter();
            tests.extend(family.filter(|test| test.name.contains(&self.filter)).map(Ok));
        }
        for path in &self.paths {
            let files = source::find_of(path, &[Format::Litmus]).map_err(Error::input)?;
            if files.is_empty() {
                return Err(Error::in_file(path, "there is no .litmus file in it"));
            }
            let chosen = files.iter().filter(|file| file.to_string_lossy().contains(&self.filter));
            let mut reader = litmus::Files::at(path);
            tests.extend(chosen.map(|file| reader.read(file)));
        }
        if tests.is_empty() {
            return Err(Error::input(format!(
                "no test's name contains `{}`",
                printable(&self.filter)
            )));
        }
        Ok(tests)
    }

    fn run_one(
        &self,
        test: &Test,
        device: &dyn Device,
        tuner: &mut Tuner<'_>,
        totals: &mut Totals,
    ) -> io::Result<Record> {
        let start = Instant::now();
        let record = || Record::new(device.name(), &test.name, start.elapsed());
        let (status, record, total) = match test.reason_to_skip(device) {
            Some(reason) => ("skipped", record().ignored(reason), &mut totals.skipped),
            None => match tuner.observe(test) {
                Err(error) => ("FAILED", record().failed(error.to_string()), &mut totals.failed),
                Ok(histogram) => {
                    let record = Record {
                        route: device.take_route().map(|route| route.to_string()),
                        message: Some(histogram.summary()),
                        output: format!("  {}\n{histogram}", test.question()),
                        details: histogram.to_json(),
                        ..record()
                    };
                    if let Some(failure) = histogram.failure() {
                        let why = format!("{failure}: {}", histogram.summary());
                        ("FAILED", record.failed(why), &mut totals.failed)
                    } else if test.verdict != Verdict::Control {
                        ("ok", record, &mut totals.passed)
                    } else if histogram.in_question() > 0 {
                        totals.exposed += 1;
                        ("exposed", record, &mut totals.controls)
                    } else {
                        ("unseen", record.ignored(histogram.summary()), &mut totals.controls)
                    }
                }
            },
        };
        *total += 1;
        let message = record.message.as_deref().unwrap_or_default();
        writeln!(io::stdout(), "{status:<7} {}: {message}", test.name)?;
        if !self.summary {
            writeln!(io::stdout(), "{}", record.output)?;
        }
        // A report has a message only to say why a test did not pass.
        let has_passed = record.outcome == Outcome::Passed;
        Ok(Record { message: record.message.filter(|_| !has_passed), ..record })
    }
}

impl Totals {
    fn print(&self, device: &dyn Device, after_gap: bool) -> io::Result<()> {
        let Self { passed, failed, skipped, unreadable, controls, exposed } = self;
        let (mut out, name) = (io::stdout(), device.name());
        let gap = if after_gap { "\n" } else { "" };
        write!(out, "{gap}{name}: {passed} passed, {failed} failed, {skipped} skipped")?;
        if *unreadable > 0 {
            write!(out, ", {unreadable} unreadable")?;
        }
        if *controls > 0 {
            write!(out, "; {exposed} of {controls} controls exposed")?;
        }
        if !device.is_hardware() {
            write!(out, "\n{name} only interleaves threads, so it shows no weak behaviour")?;
        }
        writeln!(out)
    }
}
