//! `scopegen test`.

use super::Error;
use scopegen_harness::runner::{self, Caller, Settings};
use std::{env, process::ExitCode};

pub(super) fn run(settings: &Settings) -> Result<ExitCode, Error> {
    let program = env::args_os().next().unwrap_or("scopegen".into());
    Ok(runner::run(settings, Caller::Command(program))?)
}
