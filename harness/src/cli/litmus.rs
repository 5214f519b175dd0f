//! `scopegen litmus`.

use super::error::FAILED;
use super::{Error, count};
use clap::{Args, ValueEnum};
use scopegen_harness::device::{self, Device};
use scopegen_harness::file::printable;
use scopegen_harness::litmus::{self, Test, Verdict};
use scopegen_harness::source::{self, Format};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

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
    /// Decides placement and delays
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print a line for each test, without its histogram
    #[arg(long)]
    summary: bool,
    /// Print each test in this form, and run nothing
    #[arg(long, value_name = "FORM", ignore_case = true)]
    #[arg(conflicts_with_all = ["instances", "seed", "summary"])]
    emit: Option<Form>,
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
        let device = self.device.open()?;
        let (tests, mut totals) = (self.tests()?, Totals::default());
        if self.emit.is_none() {
            writeln!(io::stdout(), "on {}: {}\n", device.name(), device.description())?;
        }
        let mut last_error = None;
        for test in tests {
            match (test, self.emit) {
                (Ok(test), None) => self.run_one(&test, &*device, &mut totals)?,
                (Ok(test), Some(Form::Litmus)) => write!(io::stdout(), "{}", test.source())?,
                (Ok(test), Some(Form::Ir)) => {
                    write!(io::stdout(), "{}", test.kernel(&*device)?.kernel())?;
                }
                (Err(error), _) => {
                    // A bad table is the error of every test in its folder.
                    if last_error.replace(error.clone()).as_ref() != Some(&error) {
                        writeln!(io::stderr(), "error: {}", printable(error.to_string()))?;
                    }
                    totals.unreadable += 1;
                }
            }
        }
        if self.emit.is_none() {
            totals.print(&*device, self.summary)?;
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
            return Err(Error::input(format!("no test's name contains `{}`", self.filter)));
        }
        Ok(tests)
    }

    fn run_one(&self, test: &Test, device: &dyn Device, totals: &mut Totals) -> io::Result<()> {
        let mut table = String::new();
        let (status, detail, total) = match test.reason_to_skip(device) {
            Some(reason) => ("skipped", reason, &mut totals.skipped),
            None => match test.observe(device, self.instances, self.seed) {
                Err(error) => ("FAILED", error.to_string(), &mut totals.failed),
                Ok(histogram) => {
                    table = format!("  {}\n{histogram}", test.question());
                    let (summary, is_seen) = (histogram.summary(), histogram.in_question() > 0);
                    if let Some(failure) = histogram.failure() {
                        ("FAILED", format!("{failure}: {summary}"), &mut totals.failed)
                    } else if test.verdict == Verdict::Control {
                        totals.exposed += u32::from(is_seen);
                        (if is_seen { "exposed" } else { "unseen" }, summary, &mut totals.controls)
                    } else {
                        ("ok", summary, &mut totals.passed)
                    }
                }
            },
        };
        *total += 1;
        writeln!(io::stdout(), "{status:<7} {}: {detail}", test.name)?;
        if self.summary { Ok(()) } else { writeln!(io::stdout(), "{table}") }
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
