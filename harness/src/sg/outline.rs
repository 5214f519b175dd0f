//! What a launch says beside its case.

use super::sweep::Sweep;
use crate::case::{Buffer, Contents};
use crate::launch::Binding;

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    /// Where its name is in the source.
    pub(super) start: usize,
    pub(super) sweep: Sweep,
    pub(super) work: Work,
    /// Only if it sweeps.
    pub(super) problem: Problem,
}

/// What decides a launch's results: its scalars and its buffers, but for scratch memory.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Problem {
    bindings: Vec<Binding>,
    data: Vec<Contents>,
}

/// What a launch says that it does, for working out rates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// The bytes that it must read and write.
    pub bytes: Option<u64>,
    /// Its additions and multiplications of floats.
    pub flops: Option<u64>,
}

impl Problem {
    pub(super) fn of(bindings: &[Binding], buffers: &[Buffer], is_scratch: &[bool]) -> Self {
        let counts = |it: &&Binding| !matches!(it, Binding::Buffer { allocation, .. } if is_scratch[*allocation]);
        let data = buffers.iter().zip(is_scratch).filter(|(_, is_scratch)| !**is_scratch);
        Self {
            bindings: bindings.iter().filter(counts).cloned().collect(),
            data: data.map(|(it, _)| it.before.clone()).collect(),
        }
    }
}
