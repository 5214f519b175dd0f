//! One kernel on one device, against the interpreter.

use super::recipe::Recipe;
use crate::case::Failure;
use crate::device::{Device, DeviceError};
use scopegen::inspect::After;
use scopegen_runtime::heap;
use serde::{Deserialize, Serialize};

/// Each is announced as it begins, so that a crash or a hang can be placed.
pub(super) const STAGES: [&str; 3] =
    ["while interpreting it", "while compiling and loading it", "while running it"];

/// How a kernel failed. Shrinking keeps to one way, so that it does not wander off to another bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Symptom {
    /// The results were compared, and differ.
    WrongResult,
    /// The compiler gave an error.
    Refusal,
    /// The device says that it did something undefined.
    Fault,
    /// The driver refused a call.
    Driver,
    /// The process died, of a panic or otherwise.
    Crash,
    /// There was no result in time.
    Hang,
    /// The kernel is not valid, or is undefined on the interpreter: the generator is at fault.
    Unsound,
}

impl Symptom {
    /// What follows a count of such kernels.
    pub fn label(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong",
            Self::Refusal => "refused by the compiler",
            Self::Fault => "faulted",
            Self::Driver => "refused by the driver",
            Self::Crash => "crashed",
            Self::Hang => "timed out",
            Self::Unsound => "unsound",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Trouble {
    pub(super) symptom: Symptom,
    pub(super) message: String,
}

pub(super) fn run(
    recipe: &Recipe,
    device: &dyn Device,
    announce: impl Fn(&str),
) -> Result<(), Trouble> {
    let [interpreting, loading, running] = STAGES;
    announce(interpreting);
    let case = recipe.generate().case(device.warp_size()).map_err(|why| Trouble {
        symptom: Symptom::Unsound,
        message: format!("the interpreter gave no result: {why}"),
    })?;
    announce(loading);
    // Every pass runs here, and is verified, even if the chip's own code does without it.
    if let Some(target) = device.target() {
        let (kernel, format) = (case.kernel.kernel(), device.route().unwrap_or_default().format());
        let verified = heap::with_ssa(&kernel, (target, format), After::EVERY_PASS, |_| ());
        // The device will say if it refuses the kernel.
        let outgrown = heap::compile_within_bound(&kernel, (target, format))
            .err()
            .filter(|it| it.full_buffer().is_some());
        outgrown.map_or(verified, Err).map_err(|error| Failure::Device(error.into()))?;
    }
    let program = device.load(&case.kernel.kernel()).map_err(Failure::from)?;
    announce(running);
    let mut launch = case.launch();
    program.run(&mut launch).map_err(Failure::from)?;
    Ok(case.check(&launch)?)
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        let symptom = match failure {
            Failure::Device(DeviceError::Compile(_)) => Symptom::Refusal,
            Failure::Device(DeviceError::Fault(_)) => Symptom::Fault,
            Failure::Device(_) => Symptom::Driver,
            _ => Symptom::WrongResult,
        };
        Self { symptom, message: failure.to_string() }
    }
}
