//! A block's named barriers, at which some of its warps meet.

use super::LANES;
use crate::fault::Cause;

/// The phase that each barrier is in. Sets of warps are masks.
#[derive(Debug, Default)]
pub(super) struct NamedBarriers {
    phases: [Phase; 16],
    /// The warps whose wait is over, until they are told.
    pub(super) released: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Phase {
    threads: u32,
    arrived: u32,
    waiting: u32,
}

impl NamedBarriers {
    /// Counts a warp toward the `threads` that complete a phase.
    pub(super) fn arrive(
        &mut self,
        number: u32,
        threads: u32,
        warp: u32,
        waits: bool,
    ) -> Result<(), Cause> {
        let (phase, own) = (&mut self.phases[number as usize], 1 << warp);
        if phase.arrived & own != 0 {
            return Err(Cause::Invalid(format!("arrives twice in one phase of barrier {number}")));
        }
        if phase.arrived != 0 && phase.threads != threads {
            let other = phase.threads;
            return Err(Cause::Invalid(format!(
                "and another warp give different counts for barrier {number}: {threads} and {other}"
            )));
        }
        let waiting = phase.waiting | if waits { own } else { 0 };
        *phase = Phase { threads, arrived: phase.arrived | own, waiting };
        if phase.arrived.count_ones() * LANES as u32 == threads {
            self.released |= std::mem::take(phase).waiting;
        }
        Ok(())
    }
}
