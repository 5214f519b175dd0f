//! The entries of a round, which is one iteration as scheduled.

use super::description::{BadField, Body, is_zero};
use scopegen::AmdScheduleBarrierMask;
use scopegen::pipeline::{self, Entry};

/// Which part of a step is meant. Only a copy through registers has two.
pub type Part = u32;
/// All of it. A copy that is whole is an asynchronous one.
pub const SCOPEGEN_PART_WHOLE: Part = 0;
/// From global memory into the registers.
pub const SCOPEGEN_PART_LOAD: Part = 1;
/// From the registers into shared memory.
pub const SCOPEGEN_PART_STORE: Part = 2;

/// What an entry of a round does.
pub type RoundKind = u32;
/// Issues `part` of `step`, in `stage`.
pub const SCOPEGEN_ROUND_STEP: RoundKind = 0;
/// A block barrier.
pub const SCOPEGEN_ROUND_BARRIER: RoundKind = 1;
/// Leaves at most `count` groups of copies in flight, or on AMD global loads.
pub const SCOPEGEN_ROUND_WAIT_VM: RoundKind = 2;
/// Likewise for shared loads and stores, on AMD.
pub const SCOPEGEN_ROUND_WAIT_LGKM: RoundKind = 3;
/// On AMD, sets the wave's priority to `count`.
pub const SCOPEGEN_ROUND_SET_PRIORITY: RoundKind = 4;
/// On AMD, lets only the instructions in `mask` be moved across this point.
pub const SCOPEGEN_ROUND_SCHEDULE_BARRIER: RoundKind = 5;
/// On AMD, claims `count` of the instructions in `mask`, to be issued in order.
pub const SCOPEGEN_ROUND_GROUP_BARRIER: RoundKind = 6;

/// One thing that a round does. The fields that its kind does not mention are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct RoundEntry {
    /// What it does.
    pub kind: RoundKind,
    /// The position of a step in its loop.
    pub step: u32,
    /// Which part of that.
    pub part: Part,
    /// How many rounds after its trip began, from 0 to 7.
    pub stage: u32,
    /// A count, or a priority.
    pub count: u32,
    /// Classes of instruction, with the bits that docs/amd-scheduling.md lists.
    pub mask: u32,
    /// Zero.
    pub reserved: [u32; 2],
}

pub(super) const fn number_of(part: pipeline::Part) -> Part {
    match part {
        pipeline::Part::Whole => SCOPEGEN_PART_WHOLE,
        pipeline::Part::Load => SCOPEGEN_PART_LOAD,
        pipeline::Part::Store => SCOPEGEN_PART_STORE,
    }
}

impl RoundEntry {
    /// `None` for a kind that has no number.
    pub(super) fn of(entry: Entry, body: &Body) -> Option<Self> {
        let of_kind = |kind| Self { kind, ..Self::default() };
        let counting = |kind, count: u8| Self { count: count.into(), ..of_kind(kind) };
        Some(match entry {
            Entry::Step { step, part, stage } => Self {
                step: body.steps().position(|it| it == step)? as u32,
                part: number_of(part),
                stage: stage.into(),
                ..of_kind(SCOPEGEN_ROUND_STEP)
            },
            Entry::Barrier => of_kind(SCOPEGEN_ROUND_BARRIER),
            Entry::WaitVm(count) => counting(SCOPEGEN_ROUND_WAIT_VM, count),
            Entry::WaitLgkm(count) => counting(SCOPEGEN_ROUND_WAIT_LGKM, count),
            Entry::SetPriority(priority) => counting(SCOPEGEN_ROUND_SET_PRIORITY, priority),
            Entry::ScheduleBarrier(mask) => {
                Self { mask: mask.bits(), ..of_kind(SCOPEGEN_ROUND_SCHEDULE_BARRIER) }
            }
            Entry::GroupBarrier(mask, size) => Self {
                mask: mask.bits(),
                count: size.into(),
                ..of_kind(SCOPEGEN_ROUND_GROUP_BARRIER)
            },
            _ => return None,
        })
    }

    pub(super) fn meaning(&self, body: &Body) -> Result<Entry, BadField> {
        is_zero("reserved", &self.reserved)?;
        let byte = |field, number| u8::try_from(number).map_err(|_| (field, "is too large"));
        let mask = || {
            AmdScheduleBarrierMask::from_bits(self.mask)
                .ok_or(("mask", "has a bit that stands for no class"))
        };
        let entry = match self.kind {
            SCOPEGEN_ROUND_STEP => {
                let parts = [pipeline::Part::Whole, pipeline::Part::Load, pipeline::Part::Store];
                let part = parts.into_iter().find(|it| number_of(*it) == self.part);
                let part = part.ok_or(("part", "stands for no part"))?;
                Entry::Step {
                    step: body.step("step", self.step)?,
                    part,
                    stage: byte("stage", self.stage)?,
                }
            }
            SCOPEGEN_ROUND_BARRIER => Entry::Barrier,
            SCOPEGEN_ROUND_WAIT_VM => Entry::WaitVm(byte("count", self.count)?),
            SCOPEGEN_ROUND_WAIT_LGKM => Entry::WaitLgkm(byte("count", self.count)?),
            SCOPEGEN_ROUND_SET_PRIORITY => Entry::SetPriority(byte("count", self.count)?),
            SCOPEGEN_ROUND_SCHEDULE_BARRIER => Entry::ScheduleBarrier(mask()?),
            SCOPEGEN_ROUND_GROUP_BARRIER => Entry::GroupBarrier(
                mask()?,
                self.count.try_into().map_err(|_| ("count", "is too large"))?,
            ),
            _ => return Err(("kind", "stands for no kind of entry")),
        };
        // A number in the wrong field would otherwise pass for 0 in the right one.
        let is_all_used = Self::of(entry, body) == Some(*self);
        is_all_used.then_some(entry).ok_or(("kind", "has no use for a field that is not zero"))
    }
}
