//! The chip's registers, as a block's warp groups hand them to each other.

use super::fault::{Cause, Thread};
use super::races::Time;

/// What a block that reallocates registers shares out at its start.
const CHIP_REGISTERS: u32 = 64 << 10;
pub(super) const WARPS_PER_GROUP: usize = 4;

/// Registers are counted for one lane of a warp.
#[derive(Debug, Default)]
pub(super) struct Reallocations {
    spare: u64,
    initial: u64,
    /// For each warp, those that it has made.
    made: Vec<Vec<Reallocation>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Reallocation {
    /// The warp's first thread, at the instruction.
    pub(super) thread: Thread,
    pub(super) time: Time,
    /// How many the warp then has.
    pub(super) count: u64,
}

impl Reallocations {
    pub(super) fn new(threads: u32, warps: usize) -> Self {
        let initial = u64::from((CHIP_REGISTERS / threads).min(255) / 8 * 8);
        Self { spare: 0, initial, made: vec![Vec::new(); warps] }
    }

    /// Makes it for `warp`, or says that too few are spare yet.
    ///
    /// PTX wants every warp of a group to run the same ones, and the group to synchronise between
    /// two. `follows` says whether one happens before this.
    pub(super) fn make(
        &mut self,
        warp: usize,
        new: Reallocation,
        grows: bool,
        follows: impl Fn(&Reallocation) -> bool,
    ) -> Result<bool, Cause> {
        let number = self.made[warp].len();
        let held = self.made[warp].last().map_or(self.initial, |last| last.count);
        if new.count != held && (new.count > held) != grows {
            let more = "the thread has more registers";
            return Err(Cause::Rule(if grows { more } else { "the thread has fewer registers" }));
        }
        for made in self.made.chunks(WARPS_PER_GROUP).nth(warp / WARPS_PER_GROUP).unwrap_or(&[]) {
            if number > 0 && !made.get(number - 1).is_some_and(&follows) {
                let rule =
                    "the warp group has not synchronised since it last reallocated registers";
                return Err(Cause::Rule(rule));
            }
            if let Some(other) = made.get(number).filter(|it| it.thread.pc != new.thread.pc) {
                return Err(Cause::DifferentReallocations(other.thread));
            }
        }
        let Some(spare) = (self.spare + held).checked_sub(new.count) else { return Ok(false) };
        self.spare = spare;
        self.made[warp].push(new);
        Ok(true)
    }

    /// At the block's end: a thread at a reallocation that another warp of its group did not make.
    pub(super) fn unmatched(&self) -> Option<Thread> {
        self.made.chunks(WARPS_PER_GROUP).find_map(|group| {
            let fewest = group.iter().map(Vec::len).min()?;
            Some(group.iter().find_map(|made| made.get(fewest))?.thread)
        })
    }
}
