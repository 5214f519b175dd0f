//! Divides the code into regions, and those into the units that move.

use crate::machine::{Directive, Machine};

/// A longer region is cut, which bounds the work for each instruction.
pub(super) const LONGEST_REGION: usize = 4096;

/// A run of instructions for the same lanes, without a label or a branch.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    pub(super) len: usize,
    /// Whether anything but its last unit takes time.
    pub(super) stalls: bool,
    pub(super) has_barriers: bool,
    pub(super) has_groups: bool,
}

impl Region {
    /// The one that `insts` start with, which may be empty.
    #[inline]
    pub(super) fn first<M: Machine>(machine: M, insts: &[M::Inst]) -> Self {
        let insts = &insts[..insts.len().min(LONGEST_REGION)];
        let (mut region, mut takes_time) = (Self::default(), false);
        while let Some(inst) = insts.get(region.len) {
            let unit = machine.unit_len(inst, &insts[region.len + 1..]);
            if unit == 1 && machine.ends_region(inst) {
                break;
            }
            region.stalls = takes_time;
            takes_time = takes_time || unit > 1 || machine.latency(inst) > 1;
            match machine.directive(inst) {
                Some(Directive::Barrier(_)) => region.has_barriers = true,
                Some(Directive::Group { .. }) => region.has_groups = true,
                None => {}
            }
            region.len += unit;
        }
        region
    }
}
