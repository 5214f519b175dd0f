//! Each way that a kernel comes in, with how to make inputs for it and what must hold of them all.
//!
//! The seeded tests here and the cargo-fuzz targets in `ci/fuzz` both run this module.

#![allow(unreachable_pub, reason = "`ci/fuzz` exports it")]

mod calls;
mod kernel;
mod mutate;
mod read;
mod seeds;
mod words;

use fastrand::Rng;
use scopegen_runtime::heap::OwnedKernel;
use std::sync::LazyLock;

/// The longest input that is made.
const MOST_BYTES: usize = 16 << 10;

pub struct Subject {
    seeds: LazyLock<Vec<Vec<u8>>>,
    /// Changes an input, perhaps with parts of another.
    mutate: fn(&[u8], &[u8], &mut Rng) -> Vec<u8>,
    /// The kernels that an input gives, or `None` if it is refused.
    read: fn(&[u8]) -> Option<Vec<OwnedKernel>>,
}

pub static TEXT: Subject =
    Subject { seeds: LazyLock::new(seeds::text), mutate: mutate::text, read: read::text };
pub static CUBECL: Subject =
    Subject { seeds: LazyLock::new(seeds::cubecl), mutate: mutate::json, read: read::cubecl };
pub static LAUNCH: Subject =
    Subject { seeds: LazyLock::new(seeds::launch), mutate: mutate::json, read: read::launch };
pub static LITMUS: Subject =
    Subject { seeds: LazyLock::new(seeds::litmus), mutate: mutate::text, read: read::litmus };
pub static SAVED: Subject =
    Subject { seeds: LazyLock::new(seeds::saved), mutate: mutate::saved, read: read::saved };
pub static BUILDER: Subject =
    Subject { seeds: LazyLock::new(seeds::calls), mutate: mutate::calls, read: read::calls };

impl Subject {
    /// An input near `input`. From nothing, and now and then, it is a well-formed one.
    pub fn mutant(&self, input: &[u8], rng: &mut Rng) -> Vec<u8> {
        let seed = &self.seeds[rng.usize(..self.seeds.len())];
        let is_fresh = input.is_empty() || rng.u8(..64) == 0;
        let mut mutant = if is_fresh { seed.clone() } else { (self.mutate)(input, seed, rng) };
        mutant.truncate(MOST_BYTES);
        mutant
    }

    /// Panics unless every property holds, and says whether the input was accepted.
    pub fn check(&self, input: &[u8]) -> bool {
        let kernels = (self.read)(input);
        kernels.iter().flatten().for_each(|it| kernel::check(&it.kernel()));
        kernels.is_some()
    }
}
