//! Worker processes. Only they open the device, so whatever it does to one, the run goes on.
//!
//! A worker is this program, started again with the same arguments and [`ROLE`] set. It reads one
//! [`Request`] a line, in JSON, from standard input, and ends when that closes. Its standard output
//! and error are one pipe, in which a reply is a line that starts with [`REPLY`]. The rest is what a
//! driver or a panic printed, and belongs to the request in hand.

mod pool;
mod process;
mod save;
mod serve;

pub(super) use pool::Pool;
pub(super) use process::Loss;
pub(super) use serve::serve;

use serde::{Deserialize, Serialize};

const ROLE: &str = "SCOPEGEN_WORKER";

/// ASCII's record separator.
const REPLY: u8 = 0x1e;

pub(super) fn is_this_process() -> bool {
    std::env::var_os(ROLE).is_some()
}

/// Before any request, a worker sends its [`Identity`] and then the names of the tests, each as a
/// `Result` with a [`RunError`](super::RunError).
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// Why would this test be skipped? The reply is an `Option<String>`.
    Screen(String),
    /// Run this test. The reply is a [`Verdict`].
    Run(String),
    /// Does the device still work? The reply is a `bool`.
    Probe,
    /// Save this test's kernels. The reply is a `Result` of the folder or a message.
    Save(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Verdict {
    /// With what the test saw.
    Passed(String),
    Failed(String),
    Skipped(String),
}

/// The device that a worker opened.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Identity {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) hardware: bool,
    /// The chip that kernels are compiled for.
    pub(super) chip: Option<String>,
    pub(super) driver: Option<String>,
}
