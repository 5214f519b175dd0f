//! Why tests could not be found or run.

use crate::device::DeviceError;
use crate::{report, source};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::{fmt::Display, io};

/// Why there are no tests.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A path could not be searched.
    #[error(transparent)]
    Source(#[from] source::Error),
    /// No file has a constant that was to be set.
    #[error("{0}")]
    Undefined(String),
    /// A path holds nothing to run.
    #[error("no test at {}: a test is a .launch.json or .litmus file, or a launch in a .sg file", .0.display())]
    NoTests(PathBuf),
    /// Tests of two files would have the same name, which must pick out one.
    #[error("two files have a test called `{0}`: rename one")]
    SameName(String),
}

/// Why a run did not start, or left no report. It is text, since it may come from a worker.
#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
pub enum RunError {
    /// A file could not be read or written.
    #[error("{0}")]
    BadInput(String),
    /// The flags make no sense.
    #[error("{0}")]
    BadUsage(String),
    /// The device is not there.
    #[error("{0}")]
    DeviceAbsent(String),
}

impl RunError {
    pub(super) fn in_file(path: &Path, message: impl Display) -> Self {
        Self::BadInput(format!("{}: {message}", path.display()))
    }

    pub(super) fn unwritable(path: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::in_file(path, format_args!("cannot write: {error}"))
    }
}

impl From<Error> for RunError {
    fn from(error: Error) -> Self {
        Self::BadInput(error.to_string())
    }
}

impl From<report::Error> for RunError {
    fn from(error: report::Error) -> Self {
        match error {
            report::Error::SameFile(..) => Self::BadUsage(error.to_string()),
            report::Error::Refused { .. } => Self::BadInput(error.to_string()),
        }
    }
}

impl From<DeviceError> for RunError {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Unknown(_) => Self::BadUsage(error.to_string()),
            DeviceError::Absent { .. } => Self::DeviceAbsent(error.to_string()),
            _ => Self::BadInput(error.to_string()),
        }
    }
}
