//! The `scopegen` command. `docs/command-line.md` is its reference.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(cli::Error::report)
}
