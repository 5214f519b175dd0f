//! Litmus tests: a few threads, a few accesses each, and an outcome that the memory model forbids
//! or allows. `docs/memory-model.md` is the manual.
//!
//! A file is read into a `program`, which gets a `layout` on a device and becomes one `kernel` that
//! runs very many instances and counts their outcomes. `run` launches that into a [`Histogram`].

mod family;
mod files;
mod histogram;
mod kernel;
mod layout;
mod meetings;
mod program;
mod read;
mod run;

mod width;

pub use family::family;
pub use files::{Error, Files};
pub use histogram::Histogram;
pub use read::{Malformed, is_table};

use crate::device::{Device, DeviceError};
use crate::launch::BadLaunch;
use layout::Layout;
use program::{Program, Quantifier};
use run::Goal;
use scopegen::ErrorKind;
use scopegen_runtime::heap::{Compiler, OwnedKernel};

/// One litmus test.
#[derive(Clone, Debug)]
pub struct Test {
    /// Its file's path, or its name in the built-in family.
    pub name: String,
    /// What the memory model says of the outcome in question.
    pub verdict: Verdict,
    source: String,
    program: Program,
    hardware_instances: u64,
}

/// What the memory model says of an outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Seeing it fails the test.
    Forbidden,
    /// It is only counted, since hardware need not show it.
    Allowed,
    /// It is allowed only because a test was weakened. Seeing it shows that the test can fail.
    Control,
}

impl Test {
    /// Reads the text of a file: `~exists` and `forall` are assertions, and `exists` is a count.
    pub fn parse(name: String, source: &str) -> Result<Self, Malformed> {
        let program = read::parse(source)?;
        let asserts =
            program.condition.as_ref().is_some_and(|it| it.quantifier != Quantifier::Exists);
        Ok(Self {
            name,
            verdict: if asserts { Verdict::Forbidden } else { Verdict::Allowed },
            source: source.into(),
            hardware_instances: if program.spins() { 100_000 } else { 10_000_000 },
            program,
        })
    }

    /// Its text in the `.litmus` format.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Its condition as written, and the verdict.
    pub fn question(&self) -> String {
        let Some(condition) = &self.program.condition else { return "no condition".into() };
        let subject =
            if condition.quantifier == Quantifier::Forall { "a violation" } else { "that" };
        let verdict = if self.verdict == Verdict::Forbidden { "forbidden" } else { "allowed" };
        format!("{}: {subject} is {verdict}", condition.text)
    }

    /// What it needs that `device`, or Scope IR, lacks.
    pub fn reason_to_skip(&self, device: &dyn Device) -> Option<String> {
        let layout = match Layout::new(&self.program, device) {
            Ok(layout) => layout,
            Err(reason) => return Some(reason),
        };
        let target = device.target().filter(|_| layout.cluster_size > 1)?;
        let kernel = kernel::build(&layout).ok()?;
        let refusal = Compiler::default().compile(&kernel.kernel(), target).err()?.kind();
        matches!(refusal, ErrorKind::Unsupported { .. }).then(|| refusal.to_string())
    }

    /// The kernel that runs it on `device`.
    pub fn kernel(&self, device: &dyn Device) -> Result<OwnedKernel, DeviceError> {
        Ok(kernel::build(&self.layout(device)?)?)
    }

    /// Runs it until at least `instances` have completed, or until too many have timed out. The
    /// default is millions or more on hardware, and hundreds elsewhere.
    pub fn observe(
        &self,
        device: &dyn Device,
        instances: Option<u64>,
        seed: u64,
    ) -> Result<Histogram, DeviceError> {
        let (default, patience) = match (device.is_hardware(), self.program.spins()) {
            (true, _) => (self.hardware_instances, 256),
            (false, true) => (100, 8),
            (false, false) => (1000, 1),
        };
        let patience = if self.verdict == Verdict::Control { 1 } else { patience };
        let goal = Goal { completed: instances.unwrap_or(default), patience };
        let layout = self.layout(device)?;
        let counts = run::run(&layout, device, goal, seed)?;
        Ok(Histogram::new(self, goal.completed, counts, layout.meetings.deadlock()))
    }

    fn layout(&self, device: &dyn Device) -> Result<Layout<'_>, BadLaunch> {
        Layout::new(&self.program, device).map_err(|reason| BadLaunch(format!("the test {reason}")))
    }
}
