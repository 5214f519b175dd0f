//! `scopegen fuzz`.

use super::error::FAILED;
use super::{Error, count, output, warn_of_interpreter};
use clap::{Args, value_parser};
use scopegen_harness::device;
use scopegen_harness::fuzz::{self, Campaign, Event, Family, Finding};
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
    #[arg(long, conflicts_with = "count")]
    print: bool,
}

impl Fuzz {
    pub(super) fn run(&self) -> Result<ExitCode, Error> {
        let mut name = self.device.name();
        let campaign = self.campaign()?;
        if self.print {
            write!(
                io::stdout(),
                "{}",
                fuzz::file(campaign.family, self.seed, &*self.device.open()?)
            )?;
            return Ok(ExitCode::SUCCESS);
        }
        let (start, mut next_progress, mut trouble) = (Instant::now(), PROGRESS_EVERY, None);
        let tally = campaign.run(&name.clone(), |event| {
            let mut show = || match event {
                Event::Began { device, description } => {
                    name = device.into();
                    let (first, last) = (self.seed, campaign.seeds.end - 1);
                    writeln!(io::stdout(), "seeds {first} to {last} on {name}: {description}")?;
                    Ok(warn_of_interpreter(&name)?)
                }
                Event::Tried { finding: Some(finding), .. } => self.save(finding, &name),
                Event::Tried { tally, .. } if start.elapsed() >= next_progress => {
                    next_progress = start.elapsed() + PROGRESS_EVERY;
                    Ok(writeln!(io::stderr(), "so far: {tally}")?)
                }
                Event::Tried { .. } => Ok(()),
                Event::Ended(tally) => Ok(writeln!(
                    io::stdout(),
                    "{tally}, in {:.1} s",
                    start.elapsed().as_secs_f64()
                )?),
            };
            trouble = trouble.take().or(show().err());
        })?;
        let all_passed = tally.passed == campaign.seeds.end - self.seed;
        trouble.map_or(Ok(ExitCode::from(if all_passed { 0 } else { FAILED })), Err)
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

    fn save(
        &self,
        Finding { seed, message, file, .. }: &Finding,
        device: &str,
    ) -> Result<(), Error> {
        writeln!(io::stdout(), "FAILED seed {seed}: {message}")?;
        let folder = &self.save_failures;
        fs::create_dir_all(folder)
            .map_err(|why| Error::in_file(folder, format!("cannot create: {why}")))?;
        let prefix = device.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let path =
            folder.join(format!("{prefix}-{}{seed}.sg", if self.idioms { "idioms-" } else { "" }));
        output::write(&path, file.as_bytes())?;
        Ok(writeln!(io::stdout(), "  scopegen test --device {device} --from {}", path.display())?)
    }
}
