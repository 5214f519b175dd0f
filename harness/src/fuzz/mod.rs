//! Generated kernels, run on a device and compared with the interpreter. See `docs/fuzzing.md`.
//!
//! A seed decides a kernel and its launch (`generate` or `idioms`, `sample`). A [`Campaign`] gives each seed a
//! `trial` in one of its `workers`, and makes a kernel that fails smaller (`shrink`).

mod campaign;
mod generate;
mod idioms;
mod ledger;
mod recipe;
mod sample;
mod shrink;
#[cfg(test)]
mod tests;
mod trial;
mod workers;

pub use campaign::Campaign;
pub use ledger::{Event, Finding, Halt, Tally};
pub use recipe::Family;
pub use trial::Symptom;
pub use workers::serve_if_worker;

use crate::device::Device;
use crate::sg;
use recipe::Recipe;
use scopegen::ir::Extension;
use scopegen_runtime::heap::OwnedKernel;
use serde::{Deserialize, Serialize};

/// The random kernel that `seed` gives where there are these extensions. An error is the generator's fault.
pub fn kernel(seed: u64, extensions: &[Extension]) -> Result<OwnedKernel, sg::Error> {
    Recipe::whole(Family::Random, seed, extensions).generate().kernel()
}

/// The kernel of `family` that it gives on `device` as a `.sg` file, with its launch and the results to expect.
pub fn file(family: Family, seed: u64, device: &dyn Device) -> String {
    let Abilities { warp_size, extensions } = Abilities::of(device);
    Recipe::whole(family, seed, &extensions).generate().file(warp_size)
}

/// All of a device that kernels and their results depend on.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Abilities {
    warp_size: u32,
    extensions: Vec<Extension>,
}

impl Abilities {
    fn of(device: &dyn Device) -> Self {
        let warp_size = device.warp_size();
        // The interpreter has them all, but tiles are made for warps of 32.
        let has = |it: &Extension| {
            device.lacks(*it).is_none() && (device.target().is_some() || warp_size == 32)
        };
        Self { warp_size, extensions: Extension::ALL.iter().copied().filter(has).collect() }
    }
}
