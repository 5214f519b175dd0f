//! The jobs of a worker that runs tests. Its offer is their names.

use super::{Desk, save};
use crate::device::Device;
use crate::runner::{RunError, Settings, Test, catalogue};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::runner) enum Request {
    /// Why would this test be skipped? The reply is an `Option<String>`.
    Screen(String),
    /// Run this test. The reply is a [`Verdict`], and the name of the route that it took.
    Run(String),
    /// How many instructions did each launch of the last test run? The reply is a `Vec<u64>`.
    Executed,
    /// Save this test's kernels. The reply is a `Result` of the folder or a message.
    Save(String),
}

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::runner) enum Verdict {
    /// With what the test saw.
    Passed(String),
    Failed(String),
    Skipped(String),
}

pub(in crate::runner) fn answer(
    settings: &Settings,
    desk: &Desk<'_, Request>,
) -> Result<(), RunError> {
    let (device, tests) =
        (desk.device, catalogue::tests_with(&settings.from, &settings.definitions)?);
    if settings.stats && device.take_executed().is_none() {
        let name = device.name();
        return Err(RunError::BadUsage(format!(
            "--stats needs a simulator such as sim:gfx942, and not {name}"
        )));
    }
    let jobs = desk.offer(tests.iter().map(|test| &test.name).collect::<Vec<_>>());

    let tests: HashMap<_, _> = tests.iter().map(|test| (test.name.as_str(), test)).collect();
    let find = |name: &str| match tests.get(name) {
        Some(&test) => test.clone(),
        None => Test::ready(name.into(), Err("its file has changed since the run began".into())),
    };
    for request in jobs {
        match request {
            Request::Screen(name) => desk.reply(&find(&name).reason_to_skip(device)),
            Request::Run(name) => {
                let verdict = run(&find(&name), device, settings.seed);
                desk.reply(&(verdict, device.take_route().map(|route| route.to_string())));
            }
            Request::Executed => desk.reply(&device.take_executed().unwrap_or_default()),
            Request::Save(name) => {
                let root = settings.save_failures.as_deref().expect("saving was asked for");
                desk.reply(&save::save(&find(&name), device, root));
            }
        }
    }
    Ok(())
}

fn run(test: &Test, device: &dyn Device, seed: u64) -> Verdict {
    match test.reason_to_skip(device) {
        Some(reason) => Verdict::Skipped(reason),
        None => test.run(device, seed).map_or_else(Verdict::Failed, Verdict::Passed),
    }
}
