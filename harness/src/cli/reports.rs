//! What the commands that write reports do alike.

use super::Error;
use scopegen_harness::report::{self, Files, Report};
use std::env;
use std::io::{self, Write};

const COMMANDS: [&str; 5] = ["test", "litmus", "fuzz", "accuracy", "bench"];

/// No earlier pass stands in for a run that was mistyped.
pub(super) fn after_bad_usage() {
    let arguments: Vec<_> = env::args_os().collect();
    if arguments.get(1).is_some_and(|command| COMMANDS.iter().any(|it| command == it)) {
        report::withdraw(&arguments);
    }
}

/// Writes the results so far, with the error that ended the run, if one did.
pub(super) fn conclude<T>(
    files: Files,
    mut report: Report,
    result: Result<T, Error>,
) -> Result<T, Error> {
    report.error = result.as_ref().err().map(Error::to_string);
    match files.write(report) {
        Err(unwritten) if result.is_err() => _ = writeln!(io::stderr(), "error: {unwritten}"),
        written => written?,
    }
    result
}
