//! All that decides a kernel and its launch.

use super::sample::Sample;
use super::{generate, idioms};
use rustc_hash::FxHashSet;
use scopegen::ir::Extension;
use serde::{Deserialize, Serialize};

/// Which kernels the seeds stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Family {
    /// Random ones, without end.
    Random,
    /// Batches of short expressions, which together hold every one.
    Idioms,
}

impl Family {
    /// How many seeds it has, from 0 on; `None` if any number is one.
    pub fn size(self) -> Option<u64> {
        (self == Self::Idioms).then(idioms::kernel_count)
    }
}

/// Names a part of a kernel. In a random one it also seeds that part's choices.
pub(super) type Part = u64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Recipe {
    pub(super) family: Family,
    pub(super) seed: u64,
    /// Those that it may use.
    pub(super) extensions: Vec<Extension>,
    pub(super) omitted: FxHashSet<Part>,
}

impl Recipe {
    pub(super) fn whole(family: Family, seed: u64, extensions: &[Extension]) -> Self {
        Self { family, seed, extensions: extensions.into(), omitted: FxHashSet::default() }
    }

    pub(super) fn generate(&self) -> Sample {
        match self.family {
            Family::Random => generate::sample(self),
            Family::Idioms => idioms::sample(self),
        }
    }
}
