//! Records a schedule as Scope IR: prologue, steady state and epilogue.

use super::slots::{self, Slots};
use super::tasks::Task;
use super::{Buffer, Entry, Part, Schedule, StepId, Waits};
use crate::ir::{Constant, Elem, Operand, Scope, Variable};
use crate::schedule::Op;
use core::fmt;

/// A step for the author's callback to record.
#[non_exhaustive]
pub struct Issue<'a, K> {
    /// Its operation.
    pub op: Op<K>,
    /// How many steps with that operation were added to the loop before it.
    pub index: usize,
    /// Which part of it. A copy that is [whole](Part::Whole) is an asynchronous one.
    pub part: Part,
    /// The trip to work on: a `u32` that is below the number of trips.
    pub trip: Variable,
    /// The trip, give or take a multiple of the unrolling.
    phase: u32,
    slots: &'a Slots,
}

impl<K> Issue<'_, K> {
    /// Which slot of a buffer in registers this trip uses.
    pub fn register_slot(&self, buffer: Buffer) -> usize {
        (self.phase % self.slots(buffer)) as usize
    }

    /// Which slot of a buffer in shared memory this trip uses, as a `u32` worked out in `scope`.
    pub fn shared_slot(&self, scope: &Scope<'_>, buffer: Buffer) -> Variable {
        scope.rem(self.trip, self.slots(buffer))
    }

    fn slots(&self, buffer: Buffer) -> u32 {
        self.slots[usize::from(buffer.0)].max(1).into()
    }
}

impl<K> fmt::Debug for Issue<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Issue");
        fields.field("op", &self.op).field("index", &self.index).field("part", &self.part);
        fields.field("trip", &self.trip).finish_non_exhaustive()
    }
}

/// Where a round stands. A step that is `ahead` stages before the last works that many trips ahead.
#[derive(Clone, Copy)]
enum Position {
    /// Round `round` from the start.
    Prologue { round: u32, trips: Variable },
    /// The last stage works on trip `base + offset`.
    Steady { base: Variable, offset: u32 },
    /// Likewise, and `left` trips remain from `base` on.
    Epilogue { base: Variable, offset: u32, left: Variable },
}

struct Expansion<'a, 's, K, F> {
    schedule: &'a Schedule<'a, K>,
    s: &'a Scope<'s>,
    record: F,
    last_stage: u32,
    unrolling: u32,
    has_groups: bool,
}

impl<K> Schedule<'_, K> {
    /// Records the loop in `scope`, calling `record` for each step wherever it occurs.
    ///
    /// `trips` is a `u32` that is the same throughout the block, and may be 0. No step runs for a
    /// trip past it. What `record` creates is in scope for that one step, so buffers are created
    /// beforehand. Nothing is in flight afterwards, but other warps may still be using the shared
    /// buffers: put a barrier before any other use of them.
    pub fn expand(
        &self,
        scope: &Scope<'_>,
        trips: impl Into<Operand>,
        record: impl FnMut(&Issue<'_, K>),
    ) {
        let (s, last_stage) = (scope, self.stages() - 1);
        let unrolling = slots::unrolling(&self.tasks, &self.slots).into();
        let has_groups = self.tasks.iter().any(Task::is_async_copy);
        let mut it = Expansion { schedule: self, s, record, last_stage, unrolling, has_groups };

        let trips = s.copy(trips);
        (0..last_stage).for_each(|round| it.round(Position::Prologue { round, trips }));

        let full_rounds = s.sub(s.max(trips, last_stage), last_stage);
        let steady = s.sub(full_rounds, s.rem(full_rounds, unrolling));
        s.for_step(0, steady, unrolling, |base| {
            (0..unrolling).for_each(|offset| it.round(Position::Steady { base, offset }));
        });

        if it.longest_epilogue() > 0 {
            let rest = s.sub(trips, steady);
            s.for_step(0, rest, unrolling, |done| {
                let (base, left) = (s.add(steady, done), s.sub(rest, done));
                (0..unrolling)
                    .for_each(|offset| it.round(Position::Epilogue { base, offset, left }));
            });
        }
        if has_groups {
            s.wait_copies(0);
        }
    }
}

impl<K, F: FnMut(&Issue<'_, K>)> Expansion<'_, '_, K, F> {
    /// The most trips that the steady state leaves unfinished.
    fn longest_epilogue(&self) -> u32 {
        self.last_stage + self.unrolling - 1
    }

    fn round(&mut self, position: Position) {
        let (s, is_steady) = (self.s, matches!(position, Position::Steady { .. }));
        let has_counters = self.schedule.machine.waits == Waits::Counters;
        let left = |count: u8| if is_steady { count.into() } else { 0 };
        for entry in self.schedule.entries() {
            match *entry {
                Entry::Step { step, part, stage } => self.step(step, part, stage.into(), position),
                Entry::Barrier => s.barrier(),
                Entry::WaitVm(groups) if self.has_groups => s.wait_copies(groups),
                Entry::WaitVm(count) if has_counters => s.wait_vm(left(count)),
                Entry::WaitLgkm(count) if has_counters => s.wait_lgkm(left(count)),
                Entry::SetPriority(priority) if is_steady => s.set_priority(priority.into()),
                Entry::ScheduleBarrier(mask) if is_steady => s.schedule_barrier(mask),
                Entry::GroupBarrier(mask, size) if is_steady => {
                    s.schedule_group_barrier(mask, size.into(), 0);
                }
                _ => {}
            }
        }
    }

    fn step(&mut self, step: StepId, part: Part, stage: u32, position: Position) {
        let (s, Schedule { body, tasks, slots, .. }) = (self.s, self.schedule);
        let (ahead, longest_epilogue) = (self.last_stage - stage, self.longest_epilogue());
        let (op, index) = (body.steps[usize::from(step.0)].op, body.occurrence(step));
        let mut record =
            |trip, phase| (self.record)(&Issue { op, index, part, trip, phase, slots });
        match position {
            Position::Prologue { round, trips } => {
                if let Some(trip) = round.checked_sub(stage) {
                    let constant = s.constant(Constant::converted(Elem::U32, trip));
                    s.if_then(s.lt(trip, trips), || record(constant, trip));
                }
            }
            Position::Steady { base, offset } => {
                record(s.add(base, offset + ahead), offset + ahead)
            }
            Position::Epilogue { base, offset, left } => match offset + ahead {
                0 => record(base, 0),
                lead if lead < longest_epilogue => {
                    s.if_then(s.lt(lead, left), || record(s.add(base, lead), lead));
                }
                _ => {}
            },
        }
        // Even an empty group is committed, so that the counts of the waits hold in every round.
        if tasks.find(step, part).is_some_and(|task| tasks[task].is_async_copy()) {
            s.commit_copies();
        }
    }
}
