//! Runs the built-in suite, or test files, on a device.
//!
//! [`tests`] lists them. [`run`] supervises worker processes that run them, so that a fault, a crash
//! or a hang fails one test and no more. [`trials`] runs them in this process instead.

mod catalogue;
mod console;
mod error;
pub(crate) mod interrupt;
mod libtest;
mod litmus;
mod settings;
mod supervise;
mod test;
mod trial;
pub(crate) mod worker;

pub use catalogue::tests;
pub use error::{Error, RunError};
pub use libtest::run_trials;
pub use settings::Settings;
pub use supervise::{Caller, run};
pub use test::{Experiment, Test};
pub use trial::{needing, paths_from_environment, skipped, trials};
