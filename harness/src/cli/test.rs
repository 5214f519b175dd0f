//! `scopegen test`.

use super::Error;
use scopegen_harness::runner::{self, Caller, Settings};
use std::{env, process::ExitCode};

pub(super) fn run(settings: &Settings) -> Result<ExitCode, Error> {
    let program = env::args_os().next().unwrap_or("scopegen".into());
    Ok(runner::run(settings, Caller::Command(program))?)
}

pub(super) fn after_bad_usage() {
    let arguments: Vec<_> = env::args_os().collect();
    if arguments.get(1).is_some_and(|command| command == "test") {
        runner::withdraw_reports(&arguments);
    }
}
