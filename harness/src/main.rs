//! The `scopegen` command. `docs/command-line.md` is its reference.

mod cli;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    // A reader that has seen enough, such as `head`, ends us quietly, as it does any other filter.
    #[cfg(unix)]
    // SAFETY: it restores the default action, before any other thread exists.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
    cli::CommandLine::parse().run().unwrap_or_else(cli::Error::report)
}
