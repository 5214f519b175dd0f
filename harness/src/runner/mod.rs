//! Turns the built-in suite, or test files, into libtest-mimic trials for a device.

mod catalogue;
mod test;

pub use catalogue::{paths_from_environment, tests};
pub use test::{Experiment, Test};

use crate::device::Device;
use crate::source;
use libtest_mimic::{Completion, Trial};
use std::path::PathBuf;
use std::{env, sync::Arc};

/// Why there are no trials.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path could not be searched.
    #[error(transparent)]
    Source(#[from] source::Error),
    /// A path holds nothing to run.
    #[error("no test at {}: a test is a .launch.json file, or a launch in a .sg file", .0.display())]
    NoTests(PathBuf),
}

/// A trial for each of [`tests`], which runs on `device` in this process, with seed 0.
pub fn trials(device: Arc<dyn Device>, from: &[PathBuf]) -> Result<Vec<Trial>, Error> {
    let trial = |test: Test| {
        let (name, device) = (format!("{}::{}", device.name(), test.name), Arc::clone(&device));
        match test.reason_to_skip(&*device) {
            Some(reason) => skipped(name, reason),
            None => Trial::test(name, move || Ok(test.run(&*device, 0).map(drop)?)),
        }
    };
    Ok(tests(from)?.into_iter().map(trial).collect())
}

/// A trial that shows as ignored, with the reason.
pub fn skipped(name: impl Into<String>, reason: impl Into<String>) -> Trial {
    // libtest-mimic prints a reason only for a trial that ignores itself as it runs, which nextest
    // would count as passed. nextest goes by the listing, so there it is marked in advance.
    let listing = env::args_os().any(|argument| argument == "--list" || argument == "--ignored");
    let reason = reason.into();
    Trial::ignorable_test(name, move || Ok(Completion::ignored_with(reason)))
        .with_ignored_flag(listing)
}
