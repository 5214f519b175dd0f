//! Divides the code into passages, and those into the bundles that move.

use crate::machine::{Directive, Machine};

/// A longer passage is cut, which bounds the work for each instruction.
pub(super) const LONGEST_PASSAGE: usize = 4096;

/// A run of instructions for the same lanes, without a label or a branch.
#[derive(Clone, Copy, Default)]
pub(super) struct Passage {
    pub(super) len: usize,
    /// Whether anything but its last bundle takes time.
    pub(super) stalls: bool,
    pub(super) has_barriers: bool,
    pub(super) has_groups: bool,
}

impl Passage {
    /// The one that `insts` start with, which may be empty.
    #[inline]
    pub(super) fn first<M: Machine>(machine: M, insts: &[M::Inst]) -> Self {
        let insts = &insts[..insts.len().min(LONGEST_PASSAGE)];
        let (mut passage, mut takes_time) = (Self::default(), false);
        while let Some(inst) = insts.get(passage.len) {
            let bundle = machine.bundle_len(inst, &insts[passage.len + 1..]);
            if bundle == 1 && machine.ends_passage(inst) {
                break;
            }
            passage.stalls = takes_time;
            takes_time = takes_time || bundle > 1 || machine.latency(inst) > 1;
            match machine.directive(inst) {
                Some(Directive::Barrier(_)) => passage.has_barriers = true,
                Some(Directive::Group { .. }) => passage.has_groups = true,
                None => {}
            }
            passage.len += bundle;
        }
        passage
    }
}
