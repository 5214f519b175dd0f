//! Why a loop has no schedule, or a schedule is wrong.

use super::{MAX_STAGES, Part, StepId};
use core::fmt;

/// Why a loop has no schedule, or a schedule is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Error {
    /// The loop or schedule is past a fixed limit.
    #[non_exhaustive]
    TooMany {
        /// What is counted.
        what: &'static str,
        /// How many are allowed.
        most: usize,
    },
    /// The loop has no steps.
    Empty,
    /// A buffer or step belongs to another loop.
    Foreign,
    /// A step is described or placed in a way that means nothing.
    #[non_exhaustive]
    BadStep {
        /// Which.
        step: Label,
        /// The rule it breaks.
        rule: &'static str,
    },
    /// A buffer has a number of slots that cannot be.
    #[non_exhaustive]
    BadSlots {
        /// Its name.
        buffer: &'static str,
        /// The rule it breaks.
        rule: &'static str,
    },
    /// A wait or a priority is out of range.
    #[non_exhaustive]
    BadEntry {
        /// Its position in the round, from 0.
        position: usize,
        /// The rule it breaks.
        rule: &'static str,
    },
    /// Within one trip, each of two steps must come before the other.
    Cycle(Label, Label),
    /// The number of stages asked for is not 1 to 8.
    Stages(u32),
    /// The buffers do not fit in shared memory.
    #[non_exhaustive]
    SharedMemory {
        /// The stages asked for.
        stages: u32,
        /// The bytes of all slots.
        needed: u64,
        /// The bytes that the chip has.
        available: u32,
        /// The chip.
        target: &'static str,
    },
    /// The schedule can give a wrong result.
    #[non_exhaustive]
    Hazard {
        /// How.
        hazard: Hazard,
        /// The step that comes too soon or too late.
        step: Label,
        /// The name of the buffer at risk.
        buffer: &'static str,
        /// The trip that the step is working on.
        trip: u32,
        /// The fewest trips with which it happens.
        trips: u32,
    },
}

/// A way in which a step's access to a buffer goes wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Hazard {
    /// It reads before the write that it needs has been issued.
    ReadBeforeWrite,
    /// It reads while that write may be in flight.
    ReadBeforeWait,
    /// It reads while other warps may not have finished that write.
    ReadBeforeBarrier,
    /// It comes after a write that should follow it.
    Overwritten,
    /// It writes while an earlier access may be in flight.
    WriteBeforeWait,
    /// It writes while other warps may not have finished an earlier access.
    WriteBeforeBarrier,
}

/// A step, or part of one, as errors and timelines name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// The step.
    pub step: StepId,
    /// The part of it.
    pub part: Part,
    pub(super) name: &'static str,
    /// Tells it from others of the same name.
    pub(super) number: Option<u8>,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        if let Some(number) = self.number {
            write!(f, " {number}")?;
        }
        f.write_str(match self.part {
            Part::Whole => "",
            Part::Load => " (load)",
            Part::Store => " (store)",
        })
    }
}

impl core::error::Error for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TooMany { what, most } => write!(f, "a pipeline has at most {most} {what}"),
            Self::Empty => f.write_str("the loop has no steps"),
            Self::Foreign => f.write_str("a buffer or step belongs to another loop"),
            Self::BadStep { step, rule } => write!(f, "step `{step}`: {rule}"),
            Self::BadSlots { buffer, rule } => write!(f, "buffer `{buffer}`: {rule}"),
            Self::BadEntry { position, rule } => write!(f, "entry {position}: {rule}"),
            Self::Cycle(one, other) if one == other => {
                write!(f, "dependence cycle: `{one}` must come before itself")
            }
            Self::Cycle(one, other) => {
                write!(f, "dependence cycle: `{one}` must come both before and after `{other}`")
            }
            Self::Stages(stages) => {
                write!(f, "a pipeline has 1 to {MAX_STAGES} stages, not {stages}")
            }
            Self::SharedMemory { stages, needed, available, target } => write!(
                f,
                "with stages = {stages}, the buffers need {needed} bytes of shared memory, \
                 but {target} allows {available}"
            ),
            Self::Hazard { hazard, step, buffer, trip, trips } => {
                let (verb, cause) = hazard.words();
                write!(f, "in trip {trip} of {trips}, `{step}` {verb} `{buffer}` {cause}")
            }
        }
    }
}

impl Hazard {
    const fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::ReadBeforeWrite => ("reads", "before it is written"),
            Self::ReadBeforeWait => ("reads", "before it arrives: a wait is missing or too lax"),
            Self::ReadBeforeBarrier => {
                ("reads", "before other warps have written it: a barrier is missing")
            }
            Self::Overwritten => {
                ("uses", "after a later write: it has too few slots, or the steps are out of order")
            }
            Self::WriteBeforeWait => {
                ("overwrites", "while an access is in flight: a wait is missing or too lax")
            }
            Self::WriteBeforeBarrier => {
                ("overwrites", "while other warps may be using it: a barrier is missing")
            }
        }
    }
}
