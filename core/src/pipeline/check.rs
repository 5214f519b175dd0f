//! Proves a schedule right by running it on symbols, with every access as slow as its waits allow.
//!
//! It knows what each task reads and writes, and nothing of dependences or timing. It checks that:
//!
//! - each task is issued once a round, after those that the author ordered before it;
//! - each read finds the write that it would find without pipelining, and writes keep their order;
//! - that write has been waited for and, in shared memory, a barrier has followed the wait;
//! - before a slot is written, the same holds of its last write and of its reads from shared memory.
//!
//! Two accesses to a slot are at most `slots` trips apart, and what lies between them is within
//! `stages` trips of either. So a loop of more than `2 × stages + slots` trips shows nothing new.

use super::slots::Slots;
use super::tasks::{Counter, Task, Tasks};
use super::{
    Entry, Error, Hazard, Loop, MAX_BUFFERS, MAX_STAGES, MAX_STEPS, Set, contains, members,
};

const MAX_PRIORITY: u8 = 3;
/// Beside the two counters, one for accesses that need no wait.
const UNCOUNTED: usize = 2;

pub(super) fn check<K>(
    body: &Loop<K>,
    tasks: &Tasks,
    entries: &[Entry],
    slots: &Slots,
) -> Result<(), Error> {
    let stages = check_steps(body, tasks, entries)?;
    check_ranges(entries)?;
    let most_slots = check_slots(body, tasks, slots)?;
    for trips in 1..=2 * stages + most_slots {
        Run::new(tasks, slots).rounds(entries, stages, trips).map_err(|fault| Error::Hazard {
            hazard: fault.hazard,
            step: tasks.label(body, fault.event.task),
            buffer: body.buffers[fault.buffer].0,
            trip: fault.event.trip,
            trips,
        })?;
    }
    Ok(())
}

/// Returns the number of stages.
fn check_steps<K>(body: &Loop<K>, tasks: &Tasks, entries: &[Entry]) -> Result<u32, Error> {
    let mut issued = [None; MAX_STEPS];
    for (position, entry) in entries.iter().enumerate() {
        let Entry::Step { step, part, stage } = *entry else { continue };
        body.steps.get(usize::from(step.0)).ok_or(Error::Foreign)?;
        let broken = |rule| Error::BadStep { step: body.label(step, part), rule };
        let task = tasks.find(step, part).ok_or_else(|| {
            broken(
                "a step is issued whole, except a copy on a chip that takes it through registers",
            )
        })?;
        if u32::from(stage) >= MAX_STAGES {
            return Err(broken("stages are numbered 0 to 7"));
        }
        if issued[task].replace((stage, position)).is_some() {
            return Err(broken("it is in the round twice"));
        }
    }
    let broken = |task, rule| Err(Error::BadStep { step: tasks.label(body, task), rule });
    if let Some(task) = members(tasks.all()).find(|task| issued[*task].is_none()) {
        return broken(task, "it is missing from the round");
    }
    let is_early =
        |task: &usize| members(tasks[*task].follows).any(|it| issued[it] >= issued[*task]);
    if let Some(task) = members(tasks.all()).find(is_early) {
        return broken(task, "it is issued before a step that it must follow");
    }
    Ok(issued.iter().flatten().map(|(stage, _)| u32::from(*stage) + 1).fold(1, u32::max))
}

fn check_ranges(entries: &[Entry]) -> Result<(), Error> {
    for (position, entry) in entries.iter().enumerate() {
        let rule = match *entry {
            Entry::WaitVm(count) if u32::from(count) > Counter::Vm.max() => "WAIT_VM takes 0 to 63",
            Entry::WaitLgkm(count) if u32::from(count) > Counter::Lgkm.max() => {
                "WAIT_LGKM takes 0 to 15"
            }
            Entry::SetPriority(priority) if priority > MAX_PRIORITY => "SET_PRIO takes 0 to 3",
            _ => continue,
        };
        return Err(Error::BadEntry { position, rule });
    }
    Ok(())
}

/// Returns the most slots that a buffer has.
fn check_slots<K>(body: &Loop<K>, tasks: &Tasks, slots: &Slots) -> Result<u32, Error> {
    let most = |buffers: Set| members(buffers).map(|it| u32::from(slots[it])).fold(1, u32::max);
    let (registers, all) = (most(tasks.used & !tasks.shared), most(tasks.used));
    let first = |rule, is_broken: &dyn Fn(usize, u32) -> bool| {
        let buffer = members(tasks.used).find(|it| is_broken(*it, slots[*it].into()));
        buffer.map_or(Ok(()), |it| Err(Error::BadSlots { buffer: body.buffers[it].0, rule }))
    };
    first("a buffer has 1 to 8 slots", &|_, slots| !(1..=MAX_STAGES).contains(&slots))?;
    first("it is kept single or never written, so it has one slot", &|buffer, slots| {
        slots > 1 && (contains(body.single, buffer) || tasks.writers[buffer] == 0)
    })?;
    first("its slots must divide the most that any registers have", &|buffer, slots| {
        !body.is_shared(buffer) && !registers.is_multiple_of(slots)
    })?;
    Ok(all)
}

/// A task of a trip. The order is that of the loop without pipelining.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    trip: u32,
    task: usize,
}

struct Fault {
    hazard: Hazard,
    event: Event,
    buffer: usize,
}

/// A count on each counter.
type Counts = [u32; 3];

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The trip and task that wrote it last; `None` while it holds what it did before the loop.
    writer: Option<(u8, u8)>,
    /// How far the counters must get for that write to be over, and for the reads since.
    write: Counts,
    reads: Counts,
}

struct Run<'a> {
    tasks: &'a Tasks,
    slot_counts: &'a Slots,
    slots: [[Slot; MAX_STAGES as usize]; MAX_BUFFERS],
    issued: Counts,
    /// What this warp has waited for, and what every warp is known to have.
    finished: Counts,
    finished_by_all: Counts,
}

impl<'a> Run<'a> {
    fn new(tasks: &'a Tasks, slot_counts: &'a Slots) -> Self {
        let (slots, [issued, finished, finished_by_all]) = Default::default();
        Self { tasks, slot_counts, slots, issued, finished, finished_by_all }
    }

    fn rounds(&mut self, entries: &[Entry], stages: u32, trips: u32) -> Result<(), Fault> {
        let has_groups = self.tasks.iter().any(Task::is_async_copy);
        for round in 0..trips + stages - 1 {
            let is_steady = (stages - 1..trips).contains(&round);
            for entry in entries {
                match *entry {
                    Entry::Step { step, part, stage } => {
                        let Some(task) = self.tasks.find(step, part) else { continue };
                        match round.checked_sub(stage.into()).filter(|trip| *trip < trips) {
                            Some(trip) => self.issue(Event { trip, task })?,
                            // A copy that is skipped still commits its group.
                            None if self.tasks[task].is_async_copy() => _ = self.count(task),
                            None => {}
                        }
                    }
                    Entry::Barrier => self.finished_by_all = self.finished,
                    Entry::WaitVm(left) if is_steady || has_groups => self.wait(Counter::Vm, left),
                    Entry::WaitLgkm(left) if is_steady => self.wait(Counter::Lgkm, left),
                    Entry::WaitVm(_) => self.wait(Counter::Vm, 0),
                    Entry::WaitLgkm(_) => self.wait(Counter::Lgkm, 0),
                    Entry::SetPriority(_) | Entry::ScheduleBarrier(_) | Entry::GroupBarrier(..) => {
                    }
                }
            }
        }
        Ok(())
    }

    fn wait(&mut self, counter: Counter, left: u8) {
        let finished = &mut self.finished[counter as usize];
        *finished = self.issued[counter as usize].saturating_sub(left.into()).max(*finished);
    }

    /// Adds `task` to its counter, and returns how far the counters must get for it to be over.
    fn count(&mut self, task: usize) -> Counts {
        let counter = self.tasks[task].counter.map_or(UNCOUNTED, |counter| counter as usize);
        self.issued[counter] += self.tasks[task].count();
        self.finished[UNCOUNTED] = self.issued[UNCOUNTED];
        core::array::from_fn(|it| if it == counter { self.issued[it] } else { 0 })
    }

    fn issue(&mut self, event: Event) -> Result<(), Fault> {
        let Task { reads, writes, .. } = self.tasks[event.task];
        let blame = |buffer| move |hazard| Fault { hazard, event, buffer };
        members(reads).try_for_each(|it| self.may_read(event, it).map_err(blame(it)))?;
        members(writes).try_for_each(|it| self.may_write(event, it).map_err(blame(it)))?;

        let over = self.count(event.task);
        // Registers are read as the instruction issues.
        for buffer in members(reads & self.tasks.shared) {
            let reads = &mut self.slot(event, buffer).reads;
            *reads = core::array::from_fn(|it| reads[it].max(over[it]));
        }
        let writer = Some((event.trip as u8, event.task as u8));
        members(writes)
            .for_each(|it| *self.slot(event, it) = Slot { writer, write: over, reads: [0; 3] });
        Ok(())
    }

    fn slot(&mut self, event: Event, buffer: usize) -> &mut Slot {
        &mut self.slots[buffer][(event.trip % u32::from(self.slot_counts[buffer])) as usize]
    }

    fn may_read(&mut self, event: Event, buffer: usize) -> Result<(), Hazard> {
        let writers = members(self.tasks.writers[buffer]);
        let in_this_trip = writers.clone().take_while(|task| *task < event.task).last();
        let wanted = match in_this_trip {
            Some(task) => Some(Event { trip: event.trip, task }),
            None => event.trip.checked_sub(1).zip(writers.last()).map(Event::from),
        };
        let slot = *self.slot(event, buffer);
        match slot.writer().cmp(&wanted) {
            core::cmp::Ordering::Less => Err(Hazard::ReadBeforeWrite),
            core::cmp::Ordering::Greater => Err(Hazard::Overwritten),
            core::cmp::Ordering::Equal => self.is_over(
                slot.write,
                buffer,
                [Hazard::ReadBeforeWait, Hazard::ReadBeforeBarrier],
            ),
        }
    }

    fn may_write(&mut self, event: Event, buffer: usize) -> Result<(), Hazard> {
        let slot = *self.slot(event, buffer);
        if slot.writer() > Some(event) {
            return Err(Hazard::Overwritten);
        }
        let accesses = core::array::from_fn(|it| slot.write[it].max(slot.reads[it]));
        self.is_over(accesses, buffer, [Hazard::WriteBeforeWait, Hazard::WriteBeforeBarrier])
    }

    fn is_over(&self, access: Counts, buffer: usize, hazards: [Hazard; 2]) -> Result<(), Hazard> {
        let is_past = |counts: Counts| access.iter().zip(counts).any(|(it, count)| *it > count);
        let [no_wait, no_barrier] = hazards;
        if is_past(self.finished) {
            Err(no_wait)
        } else if contains(self.tasks.shared, buffer) && is_past(self.finished_by_all) {
            Err(no_barrier)
        } else {
            Ok(())
        }
    }
}

impl Slot {
    fn writer(&self) -> Option<Event> {
        self.writer.map(|(trip, task)| Event { trip: trip.into(), task: task.into() })
    }
}

impl From<(u32, usize)> for Event {
    fn from((trip, task): (u32, usize)) -> Self {
        Self { trip, task }
    }
}
