//! Litmus tests: a few threads, a few accesses each, and an outcome that the memory model forbids
//! or allows. `docs/memory-model.md` is the manual.
//!
//! A file is read into a `program`, which gets a `layout` on a device and becomes one `kernel` that
//! runs very many instances and counts their outcomes. `run` launches that into a [`Histogram`], under
//! each `stress` that the `search` has found.

mod family;
mod files;
mod histogram;
mod kernel;
mod layout;
mod meetings;
mod program;
mod read;
mod run;
mod search;
mod stress;
mod width;

pub use family::family;
pub use files::{Error, Files};
pub use histogram::Histogram;
pub use read::{Malformed, is_table};
pub use search::{Choice, Trial, Tuner};
pub use stress::Stress;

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
    /// Only a built-in test comes with any.
    controls: Vec<Self>,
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
            controls: Vec::new(),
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
        let kernel = kernel::build(&layout, None).ok()?;
        let refusal = Compiler::default().compile(&kernel.kernel(), target).err()?.kind();
        matches!(refusal, ErrorKind::Unsupported { .. }).then(|| refusal.to_string())
    }

    /// The kernel that runs it on `device`, with no stress.
    pub fn kernel(&self, device: &dyn Device) -> Result<OwnedKernel, DeviceError> {
        self.kernel_under(Stress::PLAIN, device)
    }

    /// The kernel that runs it under `stress`.
    pub fn kernel_under(
        &self,
        stress: Stress,
        device: &dyn Device,
    ) -> Result<OwnedKernel, DeviceError> {
        let layout = self.layout(device)?;
        Ok(kernel::build(&layout, layout.fit(stress).variant())?)
    }

    /// Runs it alone, after the usual search. See [`Tuner`].
    pub fn observe(
        &self,
        device: &dyn Device,
        instances: Option<u64>,
        seed: u64,
    ) -> Result<Histogram, DeviceError> {
        Tuner::new(device, Choice::Search(None), instances, seed).observe(self)
    }

    fn goal(&self, device: &dyn Device, instances: Option<u64>) -> Goal {
        let (default, patience) = match (device.is_hardware(), self.program.spins()) {
            (true, _) => (self.hardware_instances, 256),
            (false, true) => (100, 8),
            (false, false) => (1000, 1),
        };
        let patience = if self.verdict == Verdict::Control { 1 } else { patience };
        Goal { completed: instances.unwrap_or(default), patience }
    }

    /// The tests whose outcome in question can show, and so can tell which stress suits this one.
    fn to_tune(&self) -> Vec<Self> {
        match self.verdict {
            _ if self.program.condition.is_none() => Vec::new(),
            Verdict::Allowed | Verdict::Control => vec![self.clone()],
            Verdict::Forbidden if !self.controls.is_empty() => self.controls.clone(),
            Verdict::Forbidden => Vec::from_iter(self.program.weakened().map(|program| Self {
                name: format!("{}::weakened", self.name),
                verdict: Verdict::Control,
                program,
                ..self.clone()
            })),
        }
    }

    fn layout(&self, device: &dyn Device) -> Result<Layout<'_>, BadLaunch> {
        Layout::new(&self.program, device).map_err(|reason| BadLaunch(format!("the test {reason}")))
    }
}
