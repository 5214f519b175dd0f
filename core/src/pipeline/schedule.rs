//! A finished schedule, and the two ways to get one.

use super::modulo::{Search, Timing};
use super::round::{Entries, MAX_ENTRIES, Round};
use super::slots::{self, Slots};
use super::synchronize::Synchronizer;
use super::tasks::Tasks;
use super::{
    Buffer, Entry, Error, Loop, MAX_BUFFERS, MAX_STAGES, Machine, Part, StepId, check, dependences,
    members,
};
use core::fmt;

/// A pipelined [`Loop`]. It [expands](Self::expand) into Scope IR, and prints as a timeline.
pub struct Schedule<'a, K> {
    pub(super) body: &'a Loop<K>,
    pub(super) machine: Machine,
    pub(super) tasks: Tasks,
    pub(super) timing: Timing,
    pub(super) slots: Slots,
    entries: Entries,
    lower_bound: i32,
}

impl<K> Loop<K> {
    /// The schedule with the shortest initiation interval found, in at most `stages` stages and
    /// with at most as many slots to a buffer.
    ///
    /// # Errors
    ///
    /// The first mistake in describing the loop, a [cycle](Error::Cycle) among its steps, a number of
    /// [stages](Error::Stages) out of range, or too little [shared memory](Error::SharedMemory).
    pub fn schedule(&self, machine: &Machine, stages: u32) -> Result<Schedule<'_, K>, Error> {
        let tasks = Tasks::new(self, machine)?;
        if !(1..=MAX_STAGES).contains(&stages) {
            return Err(Error::Stages(stages));
        }
        let sequence = dependences::sequence(&tasks).map_err(|[one, other]| {
            Error::Cycle(tasks.label(self, one), tasks.label(self, other))
        })?;
        let allowed = slots::allowed(self, &tasks, stages);
        let mut search = Search::new(&tasks, allowed, stages);
        let lower_bound = search.lower_bound();
        let timing = search.run(&sequence, lower_bound);

        let mut slots = slots::needed(&tasks, &timing);
        slots::fit_unrolling(&tasks, &mut slots);
        self.fit_shared_memory(machine, &slots, stages)?;

        // A spare slot lets a write start without waiting for the readers, which can save a barrier.
        let mut spare = slots;
        members(tasks.used & tasks.shared)
            .for_each(|it| spare[it] = allowed[it].min(slots[it] + 1));
        let synchronizer = Synchronizer::new(&tasks, &timing);
        let mut barriers = synchronizer.barriers(&slots);
        if barriers.count_ones() > 1 && self.fit_shared_memory(machine, &spare, stages).is_ok() {
            let fewer = synchronizer.barriers(&spare);
            if fewer.count_ones() < barriers.count_ones() {
                (slots, barriers) = (spare, fewer);
            }
        }
        let entries = synchronizer.entries(&slots, barriers, machine);
        Ok(Schedule { body: self, machine: *machine, tasks, timing, slots, entries, lower_bound })
    }

    /// The schedule whose rounds are `entries` and whose buffers have `slots`, if it passes the
    /// [checker](Schedule::check).
    ///
    /// # Errors
    ///
    /// The first mistake in the loop, the entries or the slots, a [hazard](Error::Hazard), or too
    /// little [shared memory](Error::SharedMemory).
    pub fn handwritten(
        &self,
        machine: &Machine,
        entries: &[Entry],
        slots: impl Fn(Buffer) -> u32,
    ) -> Result<Schedule<'_, K>, Error> {
        let tasks = Tasks::new(self, machine)?;
        let too_many = Error::TooMany { what: "entries in a round", most: MAX_ENTRIES };
        let entries = Entries::from_slice(entries).map_err(|_| too_many)?;
        let (slots_of, mut slots) = (slots, [0; MAX_BUFFERS]);
        for buffer in members(tasks.used) {
            slots[buffer] = slots_of(Buffer(buffer as u8)).try_into().unwrap_or(u8::MAX);
        }
        check::check(self, &tasks, &entries, &slots)?;
        let round = Round::written(&tasks, &entries);
        self.fit_shared_memory(machine, &slots, round.stages())?;
        let lower_bound = Search::new(&tasks, slots, round.stages()).lower_bound();
        let timing = round.timing(&tasks, &slots);
        Ok(Schedule { body: self, machine: *machine, tasks, timing, slots, entries, lower_bound })
    }

    fn fit_shared_memory(
        &self,
        machine: &Machine,
        slots: &Slots,
        stages: u32,
    ) -> Result<(), Error> {
        let (needed, available) = (slots::shared_bytes(self, slots), machine.shared_bytes);
        if needed > available.into() {
            return Err(Error::SharedMemory { stages, needed, available, target: machine.name });
        }
        Ok(())
    }
}

impl<K> Schedule<'_, K> {
    /// One round of the steady state.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// How many slots `buffer` needs. It is 0 for the registers of a copy that does without them.
    pub fn slots(&self, buffer: Buffer) -> u32 {
        self.slots[usize::from(buffer.0)].into()
    }

    /// How many trips are under way at once.
    pub fn stages(&self) -> u32 {
        let stage = |entry: &Entry| match entry {
            Entry::Step { stage, .. } => u32::from(*stage),
            _ => 0,
        };
        self.entries.iter().map(stage).fold(0, u32::max) + 1
    }

    /// The initiation interval: the cycles from one trip to the next, by the machine's costs.
    pub fn interval(&self) -> u32 {
        self.timing.interval as u32
    }

    /// An interval that no schedule with as many stages and slots can beat.
    pub fn lower_bound(&self) -> u32 {
        self.lower_bound as u32
    }

    /// The cycle at which a part of a step starts in trip 0, if the step has that part.
    pub fn start(&self, step: StepId, part: Part) -> Option<u32> {
        self.tasks.find(step, part).map(|task| self.timing.starts[task] as u32)
    }

    /// Proves that for any number of trips, and however long each access takes, every read gets
    /// what it would without pipelining. It relies on nothing that the scheduler worked out.
    ///
    /// # Errors
    ///
    /// The first [hazard](Error::Hazard) found.
    pub fn check(&self) -> Result<(), Error> {
        check::check(self.body, &self.tasks, &self.entries, &self.slots)
    }
}

impl<K> fmt::Debug for Schedule<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Schedule");
        fields.field("interval", &self.interval()).field("entries", &self.entries);
        fields.field("slots", &&self.slots[..self.body.buffers.len()]).finish_non_exhaustive()
    }
}
