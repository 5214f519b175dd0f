//! `scopegen fuzz`.

use super::{Error, output};
use clap::{Args, value_parser};
use scopegen_harness::amd::Via;
use scopegen_harness::device;
use scopegen_harness::fuzz::{self, Campaign, Event, Finding};
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, thread};

const PROGRESS_EVERY: Duration = Duration::from_secs(30);

#[derive(Debug, Args)]
pub(super) struct Fuzz {
    /// As `scopegen devices` lists it
    #[arg(long)]
    device: String,
    /// The route to an AMD device's machine code
    #[arg(long, default_value = "native")]
    via: Via,
    /// The first kernel's seed. Each of the others takes the next number
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The kernels to try
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = value_parser!(u64).range(1..))]
    count: u64,
    /// The kernels to try at a time [default: one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The folder for the .sg file of each failure
    #[arg(long, value_name = "FOLDER", default_value = "fuzz-failures")]
    save_failures: PathBuf,
    /// Start no more kernels after this many have failed
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = value_parser!(u64).range(1..))]
    max_failures: u64,
    /// A kernel that takes longer fails, and ends the run
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// Print the seed's kernel and launch as a .sg file, and run nothing on the device
    #[arg(long, conflicts_with = "count")]
    print: bool,
}

impl Fuzz {
    pub(super) fn run(&self) -> Result<ExitCode, Error> {
        let device = device::open(&self.via.name(&self.device))?;
        if self.print {
            write!(io::stdout(), "{}", fuzz::file(self.seed, device.warp_size()))?;
            return Ok(ExitCode::SUCCESS);
        }
        let campaign = self.campaign()?;
        let (first, last) = (campaign.seeds.start, campaign.seeds.end - 1);
        writeln!(
            io::stdout(),
            "seeds {first} to {last} on {}: {}",
            device.name(),
            device.description()
        )?;

        let (start, mut next_progress) = (Instant::now(), PROGRESS_EVERY);
        let (mut passed, mut failed, mut trouble) = (0, 0, None);
        campaign.run(&device, |event| {
            match event {
                Event::Passed => passed += 1,
                Event::Failed(finding) => {
                    failed += 1;
                    trouble = self.save(&finding, device.name()).err().or(trouble.take());
                }
            }
            if start.elapsed() >= next_progress {
                next_progress += PROGRESS_EVERY;
                let _ = writeln!(io::stderr(), "{} of {} tried", passed + failed, self.count);
            }
        });
        let (untried, seconds) = (self.count - passed - failed, start.elapsed().as_secs_f64());
        writeln!(
            io::stdout(),
            "{passed} passed, {failed} failed, {untried} not tried, in {seconds:.1} s"
        )?;
        trouble.map_or(Ok(ExitCode::from(if passed == self.count { 0 } else { 101 })), Err)
    }

    fn campaign(&self) -> Result<Campaign, Error> {
        let end = self.seed.checked_add(self.count);
        let end = end.ok_or_else(|| Error::usage("--seed plus --count must be below 2^64"))?;
        let cores = || thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Campaign {
            seeds: self.seed..end,
            threads: self.threads.map_or_else(cores, usize::from),
            timeout: Duration::from_secs(self.timeout.into()),
            most_failures: self.max_failures,
        })
    }

    fn save(&self, Finding { seed, message, file }: &Finding, device: &str) -> Result<(), Error> {
        writeln!(io::stdout(), "FAILED seed {seed}: {message}")?;
        let folder = &self.save_failures;
        fs::create_dir_all(folder)
            .map_err(|why| Error::in_file(folder, format!("cannot create: {why}")))?;
        let prefix = device.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let path = folder.join(format!("{prefix}-{seed}.sg"));
        output::write(&path, file.as_bytes())?;
        Ok(writeln!(io::stdout(), "  scopegen test --device {device} --from {}", path.display())?)
    }
}
