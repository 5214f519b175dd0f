//! Random kernels, run on a device and compared with the interpreter. See `docs/fuzzing.md`.
//!
//! A seed decides a kernel and its launch (`generate`, `sample`). One that fails is made smaller
//! (`shrink`), and a [`Campaign`] tries many seeds side by side.

mod campaign;
mod generate;
mod sample;
mod shrink;
#[cfg(test)]
mod tests;

pub use campaign::{Campaign, Event};

use crate::case::Failure;
use crate::device::{Device, DeviceError};
use crate::heap::OwnedKernel;
use crate::sg;
use generate::Recipe;
use std::panic::{self, AssertUnwindSafe};

/// The kernel that `seed` gives. An error is a fault of the generator's.
pub fn kernel(seed: u64) -> Result<OwnedKernel, sg::Error> {
    Recipe::whole(seed).generate().kernel()
}

/// That kernel as a `.sg` file, with its launch and the results to expect with warps of this size.
pub fn file(seed: u64, warp_size: u32) -> String {
    Recipe::whole(seed).generate().file(warp_size)
}

/// A kernel that a device got wrong.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The seed that it was shrunk from.
    pub seed: u64,
    /// What went wrong.
    pub message: String,
    /// A `.sg` file with the kernel, its launch and the results to expect.
    pub file: String,
}

impl Finding {
    fn new(recipe: &Recipe, device: &dyn Device, message: String) -> Self {
        let heading = format!("Seed {} on {}: {message}", recipe.seed, device.name());
        let comment: String = heading.lines().map(|line| format!("// {line}\n")).collect();
        let file = comment + &recipe.generate().file(device.warp_size());
        Self { seed: recipe.seed, message, file }
    }
}

/// Shrinking keeps to one kind, so that it does not wander off to another bug.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Symptom {
    /// The kernel is not valid, or is undefined on the interpreter.
    Unsound,
    WrongResult,
    Refusal,
    Fault,
    Driver,
    Panic,
}

fn check(recipe: &Recipe, device: &dyn Device) -> Result<(), (Symptom, String)> {
    let compare = || {
        let case = recipe.generate().case(device.warp_size());
        let case = case
            .map_err(|why| (Symptom::Unsound, format!("the interpreter gave no result: {why}")))?;
        case.run(device).map_err(|failure| {
            let symptom = match failure {
                Failure::Device(DeviceError::Compile(_)) => Symptom::Refusal,
                Failure::Device(DeviceError::Fault(_)) => Symptom::Fault,
                Failure::Device(_) => Symptom::Driver,
                _ => Symptom::WrongResult,
            };
            (symptom, failure.to_string())
        })
    };
    panic::catch_unwind(AssertUnwindSafe(compare)).unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err((Symptom::Panic, format!("panicked: {text}")))
    })
}
