//! What can go wrong.

use scopegen::TooLarge;

/// Why a device gave no result.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No device has a name of this form. The text says which there are.
    #[error("{0}")]
    Unknown(String),
    /// The device is not there.
    #[error("{device} is absent: {reason}")]
    Absent {
        /// Its name.
        device: String,
        /// Why not.
        reason: String,
    },
    /// A text is not a kernel. The message starts with the line and the column, and ends by showing them.
    #[error("{0}")]
    Parse(String),
    /// The kernel is not valid, or did not compile for the device.
    #[error(transparent)]
    Compile(#[from] scopegen::Error),
    /// The same, at an operation of a kernel that was [read from a file](crate::parse_file).
    #[error("{report}")]
    #[non_exhaustive]
    CompileAt {
        /// What is wrong, and with which operation.
        cause: Box<scopegen::Error>,
        /// That in words, with the file and the line.
        report: String,
    },
    /// A launch or a copy was refused, and nothing of it has run.
    #[error(transparent)]
    Launch(#[from] BadLaunch),
    /// A kernel did something undefined. After that a GPU is lost to the process.
    #[error("{0}")]
    Fault(String),
    /// An `assert` in a kernel has failed. The launch has run to its end, and the device can be used again.
    #[error("{0}")]
    Assertion(String),
    /// The driver refused a call, or a tool failed.
    #[error("{0}")]
    Driver(String),
}

/// What does not fit the kernel or the device. It names the parameter, if one is at fault.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct BadLaunch(pub String);

impl From<TooLarge> for BadLaunch {
    fn from(limit: TooLarge) -> Self {
        Self(limit.to_string())
    }
}

#[doc(hidden)]
impl From<scopegen_sim::Error> for Error {
    fn from(error: scopegen_sim::Error) -> Self {
        match error {
            scopegen_sim::Error::Object(reason) => Self::Driver(reason),
            scopegen_sim::Error::Launch(reason) => BadLaunch(reason).into(),
            scopegen_sim::Error::Fault(report) => Self::Fault(report),
        }
    }
}
