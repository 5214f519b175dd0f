//! `scopegen fuzz`.

use super::error::FAILED;
use super::{Error, count, output, warn_of_interpreter};
use clap::{Args, value_parser};
use scopegen_harness::device;
use scopegen_harness::file::{printable, shell_word};
use scopegen_harness::fuzz::{self, Campaign, Event, Family, Finding, Halt, Tally};
use scopegen_harness::report::{self, Environment, Files, Identity, Record, Report};
use serde_json::json;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, thread};

const PROGRESS_EVERY: Duration = Duration::from_secs(30);

#[derive(Debug, Args)]
pub(super) struct Fuzz {
    #[command(flatten)]
    device: device::Choice,
    /// The first kernel's seed. Each of the others takes the next number
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The kernels to try, such as 5000 or 1e5 [default: 1000, or with --idioms all that are left]
    #[arg(long, value_name = "N", value_parser = count)]
    count: Option<u64>,
    /// Try every short expression on edge values, a batch for each seed, instead of random kernels
    #[arg(long)]
    idioms: bool,
    /// The processes that try kernels side by side [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    workers: Option<u16>,
    /// The folder for the .sg file of each failure
    #[arg(long, value_name = "FOLDER", default_value = "fuzz-failures")]
    save_failures: PathBuf,
    /// Start no more kernels after this many have failed
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = count)]
    max_failures: u64,
    /// A kernel that takes longer fails, and its worker is replaced
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// Stop shrinking a failure when its seed has taken this long
    #[arg(long, value_name = "SECONDS", default_value_t = 100)]
    shrink_time: u32,
    /// Print the seed's kernel and launch as a .sg file, and run nothing on the device
    #[arg(long, conflicts_with_all = ["count", "junit", "json"])]
    print: bool,
    #[command(flatten)]
    reports: report::Flags,
}

impl Fuzz {
    pub(super) fn run(&self) -> Result<ExitCode, Error> {
        fuzz::serve_if_worker(&self.device.name());
        let files = self.reports.clear("fuzz", &[])?;
        let campaign = self.campaign()?;
        if self.print {
            write!(
                io::stdout(),
                "{}",
                fuzz::file(campaign.family, self.seed, &*self.device.open()?)
            )?;
            return Ok(ExitCode::SUCCESS);
        }
        let mut log = Log {
            flags: self,
            last_seed: campaign.seeds.end - 1,
            device: String::new(),
            start: Instant::now(),
            next_progress: PROGRESS_EVERY,
            files: Some(files),
            report: None,
            trouble: None,
        };
        let tally = campaign.run(&self.device.name(), |event| log.take(event))?;
        let all_passed = tally.passed == campaign.seeds.end - self.seed;
        log.trouble.map_or(Ok(ExitCode::from(if all_passed { 0 } else { FAILED })), Err)
    }

    fn campaign(&self) -> Result<Campaign, Error> {
        let family = if self.idioms { Family::Idioms } else { Family::Random };
        let left = family.size().map(|size| size.saturating_sub(self.seed));
        let count = self.count.or(left).unwrap_or(if self.print { 1 } else { 1000 });
        if let Some(size) = family.size().filter(|_| count == 0 || Some(count) > left) {
            return Err(Error::usage(format!("the idioms have the seeds 0 to {}", size - 1)));
        }
        let end = self.seed.checked_add(count);
        let end = end.ok_or_else(|| Error::usage("--seed plus --count must be below 2^64"))?;
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Campaign {
            family,
            seeds: self.seed..end,
            workers: self.workers.map_or_else(cores, usize::from),
            timeout: Duration::from_secs(self.timeout.into()),
            shrink_time: Duration::from_secs(self.shrink_time.into()),
            most_failures: self.max_failures,
        })
    }
}

/// Prints, saves and reports what becomes of a campaign.
struct Log<'a> {
    flags: &'a Fuzz,
    last_seed: u64,
    device: String,
    start: Instant,
    next_progress: Duration,
    files: Option<Files>,
    /// It has a record of each seed, so it is kept only if it is wanted.
    report: Option<Report>,
    /// The first thing that could not be printed or written.
    trouble: Option<Error>,
}

impl Log<'_> {
    fn take(&mut self, event: Event<'_>) {
        let result = match event {
            Event::Began(environment) => self.begin(environment),
            Event::Tried { seed, time, finding, tally } => self.enter(seed, time, finding, tally),
            Event::Ended { tally, halt } => self.end(tally, halt),
        };
        self.trouble = self.trouble.take().or(result.err());
    }

    fn begin(&mut self, environment: &Environment) -> Result<(), Error> {
        let (first, last) = (self.flags.seed, self.last_seed);
        let Identity { name, description, .. } = &environment.device;
        let is_wanted = self.files.as_ref().is_some_and(Files::are_wanted);
        self.report = is_wanted.then(|| Report::new(environment.clone(), Some(first)));
        self.device.clone_from(name);
        writeln!(io::stdout(), "seeds {first} to {last} on {name}: {description}")?;
        Ok(warn_of_interpreter(name)?)
    }

    fn enter(
        &mut self,
        seed: u64,
        time: Duration,
        finding: Option<&Finding>,
        tally: &Tally,
    ) -> Result<(), Error> {
        let family = if self.flags.idioms { "idioms" } else { "random" };
        let mut record = Record::new(&self.device, &format!("fuzz::{family}::{seed}"), time);
        record.details = json!({ "seed": seed, "symptom": finding.map(|it| it.symptom.label()) });
        let mut saved = Ok(());
        if let Some(finding) = finding {
            record = record.failed(&finding.message);
            saved = self.save(finding, &mut record);
        }
        if let Some(report) = &mut self.report {
            report.tests.push(record);
        }
        if finding.is_none() && self.start.elapsed() >= self.next_progress {
            self.next_progress = self.start.elapsed() + PROGRESS_EVERY;
            writeln!(io::stderr(), "so far: {tally}")?;
        }
        saved
    }

    fn save(&self, finding: &Finding, record: &mut Record) -> Result<(), Error> {
        let (Finding { seed, message, file, .. }, device) = (finding, &self.device);
        writeln!(io::stdout(), "FAILED seed {seed}: {message}")?;
        let folder = &self.flags.save_failures;
        fs::create_dir_all(folder)
            .map_err(|why| Error::in_file(folder, format!("cannot create: {why}")))?;
        let prefix = device.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let family = if self.flags.idioms { "idioms-" } else { "" };
        let path = folder.join(format!("{prefix}-{family}{seed}.sg"));
        output::write(&path, file.as_bytes())?;
        let word = shell_word(&path.to_string_lossy());
        record.saved = Some(printable(&path));
        let command = format!("scopegen test --device {device} --from {word}");
        Ok(writeln!(io::stdout(), "  {}", record.reproduce.insert(command))?)
    }

    /// An interrupt ends the process after this, so the reports are written here.
    fn end(&mut self, tally: &Tally, halt: Option<&Halt>) -> Result<(), Error> {
        let seconds = self.start.elapsed().as_secs_f64();
        let printed = writeln!(io::stdout(), "{tally}, in {seconds:.1} s");
        if let Some((files, mut report)) = self.files.take().zip(self.report.take()) {
            report.tests.sort_by_key(|it| it.details["seed"].as_u64());
            report.details = json!({ "last_seed": self.last_seed, "not_run": tally.not_run });
            report.interrupted = matches!(halt, Some(Halt::Interrupted));
            report.error = match halt {
                Some(Halt::Interrupted) => Some("the run was interrupted".into()),
                Some(Halt::NoDevice(error)) => Some(error.to_string()),
                None => self.trouble.as_ref().map(Error::to_string),
            };
            files.write(report)?;
        }
        Ok(printed?)
    }
}
