//! The built-in suite, or the files at `SCOPEGEN_FROM`, on the device that `SCOPEGEN_DEVICE` names.

use libtest_mimic::{Arguments, Trial};
use scopegen_harness::{device, runner};
use std::{env, error::Error, process::ExitCode};

fn main() -> ExitCode {
    let name = env::var("SCOPEGEN_DEVICE").ok().filter(|name| !name.is_empty());
    match trials(name.as_deref().unwrap_or("cpu")) {
        Ok(trials) => libtest_mimic::run(&Arguments::from_args(), trials).exit_code(),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn trials(device: &str) -> Result<Vec<Trial>, Box<dyn Error>> {
    Ok(runner::trials(device::open(device)?, &runner::paths_from_environment())?)
}
