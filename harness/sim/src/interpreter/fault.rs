//! What ends a launch early, and the report of it.

use super::action::Action;
use super::execute::Machine;
use super::races::{Manner, Race, TouchKind};
use super::value::{Origin, Poison};
use scopegen::text;
use std::fmt::Display;

/// Stands for every index that is negative, or too large for any array.
pub(super) const FAR: u64 = u64::MAX;

/// A thread, and the instruction it is at.
#[derive(Clone, Copy, Debug)]
pub(super) struct Thread {
    /// The linear position of its block.
    pub(super) block: u32,
    /// Its linear position in the block.
    pub(super) position: u32,
    pub(super) pc: u32,
}

impl Thread {
    #[cold]
    pub(super) fn fault(self, cause: Cause) -> Fault {
        Fault(Box::new((self, cause)))
    }
}

/// Boxed, so that success is cheap to return.
#[derive(Debug)]
pub(super) struct Fault(Box<(Thread, Cause)>);

/// Indices and lengths count items of the array that the instruction accesses.
#[derive(Clone, Copy, Debug)]
pub(super) enum Cause {
    PoisonStored {
        index: u64,
        poison: Poison,
    },
    PoisonInAddress(Poison),
    PoisonInBranch(Poison),
    PoisonPrinted(Poison),
    WriteOutOfRange {
        index: u64,
        length: u64,
    },
    /// `other` is the position of the parameter that overlaps.
    Aliased {
        index: u64,
        other: usize,
    },
    DifferentBarriers(Thread),
    AwaitsLanesAtBarrier(Thread),
    /// In threads, at a named barrier.
    MissingArrivals {
        arrived: u32,
        needed: u32,
    },
    /// These three hold the other arrival.
    ArrivesTwice(Thread),
    DifferentCounts(Thread),
    EarlyArrival(Thread),
    MisalignedView {
        byte: u64,
        alignment: u64,
    },
    PartialWarp {
        active: u32,
    },
    UnequalOperands {
        operand: &'static str,
    },
    /// The matrix's start or stride, in bytes, is no multiple of `alignment`.
    Misaligned {
        what: &'static str,
        bytes: u64,
        alignment: u64,
    },
    Endless {
        unstarted: u32,
    },
    OutOfWork,
    /// The stride of a matrix is less than the `length` of the rows or columns that it steps over.
    ShortStride {
        stride: u64,
        length: u64,
    },
    DifferentReallocations(Thread),
    Race(Race),
    Rule(&'static str),
}

impl Fault {
    pub(super) fn thread(&self) -> Thread {
        self.0.0
    }

    pub(super) fn is_race(&self) -> bool {
        matches!(self.0.1, Cause::Race(_))
    }

    /// The undefined value that caused it, if one did.
    pub(super) fn poison(&self) -> Option<Poison> {
        match self.0.1 {
            Cause::PoisonStored { poison, .. }
            | Cause::PoisonInAddress(poison)
            | Cause::PoisonPrinted(poison)
            | Cause::PoisonInBranch(poison) => Some(poison),
            _ => None,
        }
    }

    pub(super) fn report(&self, machine: &Machine<'_>) -> String {
        let ((thread, cause), reporter) = (*self.0, Reporter(machine));
        format!("{}: {}", reporter.thread(thread), reporter.cause(cause, thread.pc))
    }
}

fn place(index: u64) -> String {
    if index == FAR { "a negative or huge index".into() } else { format!("index {index}") }
}

struct Reporter<'a>(&'a Machine<'a>);

impl Reporter<'_> {
    fn cause(&self, cause: Cause, pc: u32) -> String {
        let array = self.array(pc);
        let waits =
            |other: Thread| format!("thread {} is at {}", other.position, self.site(other.pc));
        match cause {
            Cause::PoisonStored { index, poison } => {
                format!(
                    "stores an undefined value at index {index} of {array}; {}",
                    self.origin(poison)
                )
            }
            Cause::PoisonInAddress(poison) => {
                format!("the address in {array} is undefined; {}", self.origin(poison))
            }
            Cause::PoisonInBranch(poison) => {
                format!("branches on an undefined value; {}", self.origin(poison))
            }
            Cause::PoisonPrinted(poison) => {
                format!("prints an undefined value; {}", self.origin(poison))
            }
            Cause::WriteOutOfRange { index, length } => {
                format!(
                    "writes out of range, at {} of {array}, which holds {length} items",
                    place(index)
                )
            }
            Cause::Aliased { index, other } => format!(
                "writes index {index} of {array}, which overlaps `{}` although the kernel declares `no_alias`",
                self.0.arguments.name(other)
            ),
            Cause::DifferentBarriers(other) => {
                format!("threads wait at different barriers: {}", waits(other))
            }
            Cause::AwaitsLanesAtBarrier(other) => format!(
                "deadlock: with a warp operation ahead it waits for lanes of its warp, which wait for it at a barrier: {}",
                waits(other)
            ),
            Cause::MissingArrivals { arrived, needed } => format!(
                "deadlock: it waits for {needed} threads, but {arrived} have arrived and no more can"
            ),
            Cause::ArrivesTwice(other) => {
                format!(
                    "its warp arrives twice in one phase of the barrier: it came before at {}",
                    self.site(other.pc)
                )
            }
            Cause::DifferentCounts(other) => {
                format!(
                    "warps give different counts for one phase of the barrier: {}",
                    waits(other)
                )
            }
            Cause::EarlyArrival(other) => format!(
                "the arrival is not ordered after the barrier's last phase, and so races with that of {}",
                self.thread(other)
            ),
            Cause::MisalignedView { byte, alignment } => format!(
                "{array} is misaligned: the view starts at byte {byte}, which is not a multiple of {alignment}"
            ),
            Cause::PartialWarp { active } => format!(
                "{} needs a full warp, but only {active} of {} lanes are active",
                match self.0.code.instructions[pc as usize].action {
                    Action::NamedBarrier(_) => "a named barrier",
                    _ => "a matrix operation",
                },
                self.0.geometry.warp_size
            ),
            Cause::UnequalOperands { operand } => format!(
                "a matrix operation needs equal operands, but this lane's {operand} differs from lane 0's"
            ),
            Cause::Misaligned { what, bytes, alignment } => format!(
                "the matrix in {array} is misaligned: its {what}, {bytes} bytes, is not a multiple of {alignment}"
            ),
            Cause::Endless { unstarted: 0 } => {
                "the launch never finishes: its loops repeat and change nothing".into()
            }
            Cause::Endless { unstarted } => format!(
                "the launch never finishes: the resident blocks' loops repeat and change nothing, and {unstarted} blocks have no room to start"
            ),
            Cause::ShortStride { stride, length } => format!(
                "the stride of the matrix in {array}, {stride} elements, is shorter than the {length} that it steps over"
            ),
            Cause::DifferentReallocations(other) => {
                format!("warps of a group reallocate registers differently: {}", waits(other))
            }
            Cause::Race(race) => self.race(race),
            Cause::Rule(rule) => rule.into(),
            Cause::OutOfWork => format!(
                "the launch probably never finishes: no thread has returned in {} steps",
                self.0.work_limit
            ),
        }
    }

    fn race(
        &self,
        Race { touch, other, other_manner, other_wrote, lacks_async_fence }: Race,
    ) -> String {
        let array = &self.0.code.arrays[touch.array.index()];
        let index = touch.element / u64::from(array.item.width());
        let (place, other) = (format!("index {index} of {}", array.name), self.thread(other));
        let (does, done) =
            if touch.kind == TouchKind::Read { ("reads", "read") } else { ("writes", "written") };
        let other_does = if other_wrote { "writes" } else { "reads" };
        let why = match (touch.manner, other_manner) {
            _ if lacks_async_fence => "no `async_fence` comes between them".into(),
            (Manner::Ordered(_), Manner::Ordered(_)) => {
                "they are unordered, and differ in size or have too narrow a scope".into()
            }
            (_, Manner::Plain | Manner::Ordered(_)) => "nothing orders them".into(),
            _ => format!("it may be {done} before the wait for that is over"),
        };
        format!("data race: {does} {place}, which {other} {other_does}; {why}")
    }

    fn thread(&self, Thread { block, position, pc }: Thread) -> String {
        let [x, y, z] = self.0.geometry.block_coordinates(block);
        format!("{} in block ({x}, {y}, {z}), thread {position}", self.site(pc))
    }

    fn origin(&self, Poison { origin, pc, index }: Poison) -> String {
        let (site, array) = (self.site(pc), self.array(pc));
        let source = match origin {
            Origin::Blank | Origin::Unwritten => {
                format!("{site}, which read index {index} of {array} before it was written")
            }
            Origin::PastArray => {
                format!("{site}, which read {} of {array}, past its end", place(index))
            }
            Origin::InactiveLane => {
                format!("{site}, which read lane {index} while it was inactive")
            }
            Origin::PastInfo => format!("word {index} of `info`, past its end"),
            Origin::PastScalars => {
                format!(
                    "`{}`, which its array of scalars lacks",
                    self.0.arguments.name(index as usize)
                )
            }
        };
        format!("it comes from {source}")
    }

    fn site(&self, pc: u32) -> impl Display {
        text::describe(self.0.code.instructions[pc as usize].site, self.0.source)
    }

    /// The name of the array that an instruction accesses, if it accesses one.
    fn array(&self, pc: u32) -> &str {
        let array = self.0.code.instructions[pc as usize].action.array();
        array.map_or("", |array| &self.0.code.arrays[array.index()].name)
    }
}
