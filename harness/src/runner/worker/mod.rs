//! Worker processes. Only they open the device, so whatever it does to one, the run goes on.
//!
//! A worker is this program, started again with the same arguments and [`ROLE`] set. It reads one
//! [`Message`] a line, in JSON, from standard input, and ends when that closes. Its standard output
//! and error are one pipe, in which a reply is a line that starts with [`REPLY`]. The rest is what a
//! driver or a panic printed, and belongs to the job in hand.
//!
//! Before any job it sends its [`Environment`](crate::report::Environment) and then an offer, such as the
//! names of its tests, each as a `Result` with a [`RunError`](super::RunError).

mod pool;
mod process;
mod save;
mod serve;
pub(super) mod testing;

pub(crate) use pool::Pool;
pub(crate) use process::Loss;
pub(crate) use serve::{Desk, serve};

use serde::{Deserialize, Serialize};
use std::time::Duration;

const ROLE: &str = "SCOPEGEN_WORKER";

/// ASCII's record separator.
const REPLY: u8 = 0x1e;

pub(crate) fn is_this_process() -> bool {
    std::env::var_os(ROLE).is_some()
}

/// How a pool's workers are run.
#[derive(Clone, Debug)]
pub(crate) struct Terms {
    /// The name that they open.
    pub(crate) device: String,
    /// For one job.
    pub(crate) timeout: Duration,
    /// Whether what they print is passed on at once.
    pub(crate) echoes: bool,
    /// Variables to set for them.
    pub(crate) environment: &'static [(&'static str, &'static str)],
}

#[derive(Debug, Serialize, Deserialize)]
enum Message<Job> {
    Job(Job),
    /// Does the device still work? The reply is a `bool`.
    Probe,
}
