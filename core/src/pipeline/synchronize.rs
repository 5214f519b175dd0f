//! Puts barriers, waits and AMD's hints between the tasks of a round.
//!
//! Think of the rounds laid end to end. A *place* numbers a task there, and also the gap before it.
//! A dependence through shared memory needs a barrier in some gap between its two places, and the
//! fewest barriers that serve them all are chosen. A task on a counter is waited for in the last gap
//! that will do, unless the wait for a later task has covered it by then.

use super::dependences::{self, Dependence, Needs};
use super::modulo::Timing;
use super::round::{Entries, Round};
use super::slots::Slots;
use super::tasks::{Counter, Tasks};
use super::{Entry, MAX_STEPS, Machine, Set, Waits, Work, contains, members};
use crate::AmdScheduleBarrierMask as Mask;

pub(super) struct Synchronizer<'a> {
    tasks: &'a Tasks,
    timing: &'a Timing,
    round: Round,
    /// Where each task of trip 0 is.
    places: [usize; MAX_STEPS],
}

impl<'a> Synchronizer<'a> {
    pub(super) fn new(tasks: &'a Tasks, timing: &'a Timing) -> Self {
        let (round, mut places) = (Round::timed(tasks, timing), [0; MAX_STEPS]);
        for (position, &task) in round.order.iter().enumerate() {
            places[task] = round.stage[task] as usize * tasks.len() + position;
        }
        Self { tasks, timing, round, places }
    }

    /// The gaps of a round that get a barrier.
    pub(super) fn barriers(&self, slots: &Slots) -> Set {
        let length = self.tasks.len();
        // For each gap, the fewest gaps up to and including it that must hold a barrier.
        let (mut windows, mut ends) = ([length; MAX_STEPS], 0);
        dependences::for_each(self.tasks, |it| {
            if it.needs == Needs::FinishedInEveryWarp {
                let end = self.end(&it, slots);
                let window = &mut windows[end % length];
                *window = (*window).min(end + 1 - self.arrival(it.from, end));
                ends |= 1 << (end % length);
            }
        });
        // Given one barrier, putting each further one as late as possible is best.
        let starting_at = |first: usize| {
            let (mut chosen, mut last) = (1 << first, first);
            for gap in first + 1..first + length {
                if contains(ends, gap % length) && gap - last >= windows[gap % length] {
                    (chosen, last) = (chosen | 1 << (gap % length), gap);
                }
            }
            chosen
        };
        members(ends).map(starting_at).min_by_key(|it: &Set| it.count_ones()).unwrap_or(0)
    }

    /// The round, with `barriers` and the waits that it needs.
    pub(super) fn entries(&self, slots: &Slots, barriers: Set, machine: &Machine) -> Entries {
        let (with_hints, has_priorities) = (machine.takes_hints, machine.waits == Waits::Counters);
        let waits = self.waits(slots, barriers);
        let mut entries = Entries::new();
        let mut push = |entry: Option<Entry>| entries.extend(entry);
        let mut is_urgent = false;
        for (gap, &index) in self.round.order.iter().enumerate() {
            let task = &self.tasks[index];
            // A warp that is multiplying goes first, so that the others fall in behind it and load.
            let multiplies = with_hints && has_priorities && task.work == Work::Matrix;
            if is_urgent && (!multiplies || contains(barriers, gap)) {
                is_urgent = false;
                push(Some(Entry::SetPriority(0)));
            }
            push(waits[gap][Counter::Vm as usize].map(Entry::WaitVm));
            push(waits[gap][Counter::Lgkm as usize].map(Entry::WaitLgkm));
            push(contains(barriers, gap).then_some(Entry::Barrier));
            push((multiplies && !is_urgent).then_some(Entry::SetPriority(1)));
            is_urgent = multiplies;
            let stage = self.round.stage[index] as u8;
            push(Some(Entry::Step { step: task.step, part: task.part, stage }));
            let class = instruction_class(task.work).filter(|_| with_hints);
            push(class.map(|mask| Entry::GroupBarrier(mask, task.instructions as u16)));
        }
        push(is_urgent.then_some(Entry::SetPriority(0)));
        push(with_hints.then_some(Entry::ScheduleBarrier(Mask::NONE)));
        entries
    }

    /// The place of the task that a dependence leads to.
    fn end(&self, dependence: &Dependence, slots: &Slots) -> usize {
        self.places[dependence.to] + dependence.distance(slots) as usize * self.tasks.len()
    }

    /// The first gap, up to `end`, in which a barrier can follow `task`. Waiting for a copy before
    /// it is due would stall the whole block for the length of a global load.
    fn arrival(&self, task: usize, end: usize) -> usize {
        let (Timing { interval, starts }, length) = (self.timing, self.tasks.len());
        let is_due = |place: &usize| {
            let next = self.round.order[place % length];
            let cycle = (place / length) as i32 * interval + starts[next] % interval;
            !self.tasks[task].is_async_copy() || cycle >= starts[task] + self.tasks[task].finish
        };
        (self.places[task] + 1..end).find(is_due).unwrap_or(end)
    }

    /// The count to wait for in each gap, on each counter.
    fn waits(&self, slots: &Slots, barriers: Set) -> [[Option<u8>; 2]; MAX_STEPS] {
        let (tasks, length) = (self.tasks, self.tasks.len());
        // How many places after its own each task must have finished.
        let (mut leeway, mut awaited) = ([usize::MAX; MAX_STEPS], 0);
        dependences::for_each(tasks, |it| {
            if it.needs != Needs::Issued && tasks[it.from].counter.is_some() {
                let (start, end) = (self.places[it.from], self.end(&it, slots));
                let will_do =
                    |gap: &usize| it.needs == Needs::Finished || contains(barriers, gap % length);
                let deadline = (start + 1..=end).rfind(will_do).unwrap_or(end);
                leeway[it.from] = leeway[it.from].min(deadline - start);
                awaited |= 1 << it.from;
            }
        });
        let mut waits = [[None; 2]; MAX_STEPS];
        for task in members(awaited) {
            let Some(counter) = tasks[task].counter else { continue };
            let covers = |other: usize| {
                let behind = (self.places[other] + length - self.places[task] % length) % length;
                other != task
                    && tasks[other].counter == Some(counter)
                    && behind + leeway[other] <= leeway[task]
            };
            if !members(awaited).any(covers) {
                let deadline = self.places[task] + leeway[task];
                let count = self.issued_between(self.places[task], deadline, counter);
                waits[deadline % length][counter as usize] = Some(count.min(counter.max()) as u8);
            }
        }
        waits
    }

    /// What is sure to be added to `counter` after the place `start` and before the gap `end`. In
    /// the first round of the steady state, that leaves out what the prologue had no trip for.
    fn issued_between(&self, start: usize, end: usize, counter: Counter) -> u32 {
        let (length, stages) = (self.tasks.len(), self.round.stages() as usize);
        let added = |place: usize| {
            let index = self.round.order[place % length];
            let (task, rounds_ago) = (&self.tasks[index], end / length - place / length);
            let is_sure =
                task.is_async_copy() || rounds_ago + (self.round.stage[index] as usize) < stages;
            if task.counter == Some(counter) && is_sure { task.count() } else { 0 }
        };
        (start + 1..end).map(added).sum()
    }
}

/// The instructions that a group barrier keeps in the schedule's order. Vector arithmetic is left
/// free, to fill the gaps.
fn instruction_class(work: Work) -> Option<Mask> {
    match work {
        Work::Copy { .. } | Work::GlobalLoad => Some(Mask::VMEM_READ),
        Work::GlobalStore => Some(Mask::VMEM_WRITE),
        Work::SharedLoad => Some(Mask::DS_READ),
        Work::SharedStore => Some(Mask::DS_WRITE),
        Work::Matrix => Some(Mask::MFMA),
        Work::Vector => None,
    }
}
