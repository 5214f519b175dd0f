//! Litmus tests as `scopegen test` runs them.

use crate::device::Device;
use crate::litmus::{Test, Verdict, family};
use crate::runner::{self, Experiment};
use scopegen_runtime::heap::OwnedKernel;

/// The family, and two of its controls as proof that this device's runs can show a fault.
pub(super) fn tests() -> Vec<runner::Test> {
    let to_run = |test: Test| match test.name.as_str() {
        "litmus::message_passing::gpu::weakened" => {
            Some(runner::Test::new("litmus::exposes_reordering", Exposure { test, is_weak: true }))
        }
        "litmus::atomic_add::gpu::weakened" => Some(runner::Test::new(
            "litmus::exposes_lost_updates",
            Exposure { test, is_weak: false },
        )),
        _ => (test.verdict != Verdict::Control).then(|| test.into()),
    };
    family().into_iter().filter_map(to_run).collect()
}

impl From<Test> for runner::Test {
    fn from(test: Test) -> Self {
        Self::new(test.name.clone(), test)
    }
}

impl Experiment for Test {
    fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        Self::reason_to_skip(self, device)
    }

    fn kernels(&self, device: &dyn Device) -> Result<Vec<OwnedKernel>, String> {
        self.kernel(device).map(|kernel| vec![kernel]).map_err(|error| error.to_string())
    }

    fn run(&self, device: &dyn Device, seed: u64) -> Result<String, String> {
        let histogram = self.observe(device, None, seed).map_err(|error| error.to_string())?;
        let report = format!("{}\n{histogram}{}", self.question(), histogram.summary());
        match histogram.failure() {
            Some(failure) => Err(format!("on {}, {failure}\n{report}", device.name())),
            None => Ok(report),
        }
    }
}

/// A control that must show its outcome.
struct Exposure {
    test: Test,
    /// Whether no interleaving of the threads gives that outcome.
    is_weak: bool,
}

impl Experiment for Exposure {
    fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        (self.is_weak && !device.is_hardware())
            .then(|| format!("needs weak behaviour, which {} does not show", device.name()))
    }

    fn kernels(&self, device: &dyn Device) -> Result<Vec<OwnedKernel>, String> {
        self.test.kernels(device)
    }

    fn run(&self, device: &dyn Device, seed: u64) -> Result<String, String> {
        let histogram = self.test.observe(device, None, seed).map_err(|error| error.to_string())?;
        if histogram.in_question() == 0 {
            return Err(format!(
                "{} never showed its outcome on {}, so passing the other litmus tests says little\n\
                 {histogram}",
                self.test.name,
                device.name()
            ));
        }
        Ok(histogram.summary())
    }
}
