//! Why a command stopped, and the exit status that says so.

use scopegen_harness::device::DeviceError;
use scopegen_harness::report;
use scopegen_harness::runner::RunError;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

/// The exit status of a wrong result or a failed check, as in libtest.
pub(super) const FAILED: u8 = 101;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Error {
    status: Status,
    message: String,
}

#[derive(Clone, Copy, Debug)]
enum Status {
    BadInput = 1,
    BadUsage = 2,
    DeviceAbsent = 3,
    Failed = FAILED as isize,
}

impl Error {
    pub(super) fn input(message: impl Display) -> Self {
        Self { status: Status::BadInput, message: message.to_string() }
    }

    pub(super) fn in_file(path: &Path, message: impl Display) -> Self {
        Self::input(format_args!("{}: {message}", path.display()))
    }

    pub(super) fn usage(message: impl Display) -> Self {
        Self { status: Status::BadUsage, message: message.to_string() }
    }

    pub(super) fn failed(message: impl Display) -> Self {
        Self { status: Status::Failed, message: message.to_string() }
    }

    pub(crate) fn report(self) -> ExitCode {
        // With standard error gone too, the status is all that is left to say it.
        let _ = writeln!(io::stderr(), "error: {}", self.message);
        ExitCode::from(self.status as u8)
    }
}

impl From<RunError> for Error {
    fn from(error: RunError) -> Self {
        let status = match error {
            RunError::BadInput(_) => Status::BadInput,
            RunError::BadUsage(_) => Status::BadUsage,
            RunError::DeviceAbsent(_) => Status::DeviceAbsent,
        };
        Self { status, message: error.to_string() }
    }
}

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Assertion(report) => Self::failed(report),
            other => RunError::from(other).into(),
        }
    }
}

impl From<report::Error> for Error {
    fn from(error: report::Error) -> Self {
        RunError::from(error).into()
    }
}

/// For the standard streams. An error about a file goes through [`Error::in_file`].
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::input(format_args!("cannot print: {error}"))
    }
}
