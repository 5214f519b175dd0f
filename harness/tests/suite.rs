//! `scopegen test` as a test target. nextest passes no flags of ours, so each may be a variable.

use clap::Parser;
use scopegen_harness::runner::{self, Caller, Settings};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, process::ExitCode};

const VARIABLES: [(&str, &str); 5] = [
    ("SCOPEGEN_DEVICE", "--device"),
    ("SCOPEGEN_VIA", "--via"),
    ("SCOPEGEN_SEED", "--seed"),
    ("SCOPEGEN_TIMEOUT", "--timeout"),
    ("SCOPEGEN_SAVE_FAILURES", "--save-failures"),
];

#[derive(Parser)]
#[command(args_override_self = true)]
struct CommandLine {
    #[command(flatten)]
    settings: Settings,
}

fn main() -> ExitCode {
    let from: Vec<PathBuf> =
        variable("SCOPEGEN_FROM").iter().flat_map(env::split_paths).filter(|it| it != "").collect();
    // Cargo runs a test in its package's folder, but the paths were typed in the shell's. They stay
    // as typed because they are in the tests' names, which must agree between machines.
    if let Some(shell) = variable("PWD")
        && from.iter().all(|path| Path::new(&shell).join(path).exists())
    {
        let _ = env::set_current_dir(shell);
    }

    let mut arguments: Vec<OsString> = env::args_os().collect();
    let flags =
        VARIABLES.into_iter().filter_map(|(name, flag)| Some([flag.into(), variable(name)?]));
    let paths = from.into_iter().map(|path| ["--from".into(), path.into()]);
    arguments.splice(1..1, flags.chain(paths).flatten());
    let CommandLine { settings } = CommandLine::parse_from(arguments);
    runner::run(&settings, Caller::Target).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}
