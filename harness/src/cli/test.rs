//! `scopegen test`.

use super::Error;
use clap::Args;
use scopegen_harness::{device, runner};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Debug, Args)]
pub(super) struct Test {
    /// cpu, cpu:64, cuda or cuda:N
    #[arg(long, default_value = "cpu")]
    device: String,
    /// Run the .sg and .launch.json files at PATH instead of the built-in suite. May be repeated
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    #[command(flatten)]
    libtest: libtest_mimic::Arguments,
}

impl Test {
    pub(super) fn run(&self) -> Result<ExitCode, Error> {
        // libtest-mimic would run nothing and pass.
        if self.libtest.test_threads == Some(0) {
            return Err(Error::usage("--test-threads must be at least 1"));
        }
        let device = device::open(&self.device)?;
        if !self.libtest.list {
            writeln!(io::stderr(), "testing on {}: {}", device.name(), device.description())?;
        }
        let trials = runner::trials(device, &self.from).map_err(Error::input)?;
        // libtest-mimic would panic.
        if let Some(log) = &self.libtest.logfile {
            File::create(log).map_err(|error| Error::in_file(Path::new(log), error))?;
        }
        Ok(libtest_mimic::run(&self.libtest, trials).exit_code())
    }
}
