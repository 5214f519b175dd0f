//! A loop's steps as one chip runs them: copies split where they must be, and costs filled in.

use super::{
    Error, Label, Loop, MAX_BUFFERS, MAX_STEPS, Machine, Part, Set, Step, StepId, Unit, Waits,
    Work, members,
};
use heapless::Vec;

/// What a warp waits on to learn that an access has finished. Accesses on one finish in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    /// Global loads, or groups of copies. Stores are left out, since only some chips count them.
    Vm,
    /// Shared loads and stores.
    Lgkm,
}

impl Counter {
    /// The highest count that a wait can name.
    pub(super) const fn max(self) -> u32 {
        match self {
            Self::Vm => 63,
            Self::Lgkm => 15,
        }
    }
}

/// A step, or one part of it. Its `work` is a copy only if that is asynchronous.
#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    pub(super) step: StepId,
    pub(super) part: Part,
    pub(super) work: Work,
    pub(super) unit: Unit,
    pub(super) instructions: u32,
    pub(super) reads: Set,
    pub(super) writes: Set,
    /// The tasks that the author ordered before it.
    pub(super) follows: Set,
    /// `None` if it needs no wait.
    pub(super) counter: Option<Counter>,
    /// The cycles for which it holds its unit.
    pub(super) duration: i32,
    /// The cycles from its start to its first result, and to its last.
    pub(super) latency: i32,
    pub(super) finish: i32,
}

impl Task {
    fn new<K>(id: StepId, step: &Step<K>, part: Part, machine: &Machine) -> Self {
        let (work, reads, writes) = match (step.work, part) {
            (Work::Copy { via }, Part::Load) => (Work::GlobalLoad, step.reads, 1 << via.0),
            (Work::Copy { via }, Part::Store) => (Work::SharedStore, 1 << via.0, step.writes),
            _ => (step.work, step.reads, step.writes),
        };
        let counted = |counter| (machine.waits == Waits::Counters).then_some(counter);
        let (unit, counter) = match work {
            Work::Copy { .. } => (Unit::Global, Some(Counter::Vm)),
            Work::GlobalLoad => (Unit::Global, counted(Counter::Vm)),
            Work::GlobalStore => (Unit::Global, None),
            Work::SharedLoad | Work::SharedStore => (Unit::Shared, counted(Counter::Lgkm)),
            Work::Matrix => (Unit::Matrix, None),
            Work::Vector => (Unit::Vector, None),
        };
        let issue = i32::from(machine.cost(unit).issue.max(1));
        let latency = i32::from(machine.cost(unit).latency).max(issue);
        let duration = step.instructions as i32 * issue;
        Self {
            step: id,
            part,
            work,
            unit,
            instructions: step.instructions,
            reads,
            writes,
            follows: 0,
            counter,
            duration,
            latency,
            finish: duration - issue + latency,
        }
    }

    pub(super) const fn is_async_copy(&self) -> bool {
        matches!(self.work, Work::Copy { .. })
    }

    pub(super) const fn reads_global(&self) -> bool {
        matches!(self.work, Work::Copy { .. } | Work::GlobalLoad)
    }

    pub(super) const fn is_load(&self) -> bool {
        self.reads_global() || matches!(self.work, Work::SharedLoad)
    }

    /// What it adds to its counter: a copy is one group.
    pub(super) const fn count(&self) -> u32 {
        if self.is_async_copy() { 1 } else { self.instructions }
    }
}

/// The tasks of a trip, in the order described.
#[derive(Clone, Debug)]
pub(super) struct Tasks {
    list: Vec<Task, MAX_STEPS>,
    /// The tasks that read each buffer, and those that write it.
    pub(super) readers: [Set; MAX_BUFFERS],
    pub(super) writers: [Set; MAX_BUFFERS],
    /// The buffers that some task touches, and those in shared memory.
    pub(super) used: Set,
    pub(super) shared: Set,
}

impl Tasks {
    pub(super) fn new<K>(body: &Loop<K>, machine: &Machine) -> Result<Self, Error> {
        body.error.or(body.steps.is_empty().then_some(Error::Empty)).map_or(Ok(()), Err)?;
        let mut list = Vec::<Task, MAX_STEPS>::new();
        let mut last_task = [0; MAX_STEPS];
        for (id, step) in (0..).zip(&body.steps) {
            let is_split =
                matches!(step.work, Work::Copy { .. }) && machine.waits != Waits::CopyGroups;
            for part in if is_split { &[Part::Load, Part::Store][..] } else { &[Part::Whole] } {
                last_task[usize::from(id)] = list.len();
                list.push(Task::new(StepId(id), step, *part, machine)).map_err(|_| {
                    let what = "steps, of which a copy through registers is two";
                    Error::TooMany { what, most: MAX_STEPS }
                })?;
            }
        }
        let (mut readers, mut writers, mut used) = ([0; MAX_BUFFERS], [0; MAX_BUFFERS], 0);
        for (index, task) in list.iter_mut().enumerate() {
            let follows = body.steps[usize::from(task.step.0)].follows;
            task.follows = members(follows).fold(0, |set, step| set | 1 << last_task[step]);
            members(task.reads).for_each(|buffer| readers[buffer] |= 1 << index);
            members(task.writes).for_each(|buffer| writers[buffer] |= 1 << index);
            used |= task.reads | task.writes;
        }
        Ok(Self { list, readers, writers, used, shared: body.shared })
    }

    /// The tasks that pass `test`.
    pub(super) fn those(&self, test: impl Fn(&Task) -> bool) -> Set {
        self.iter().enumerate().fold(0, |set, (index, task)| set | Set::from(test(task)) << index)
    }

    pub(super) fn all(&self) -> Set {
        Set::MAX >> (MAX_STEPS - self.len())
    }

    pub(super) fn find(&self, step: StepId, part: Part) -> Option<usize> {
        self.iter().position(|task| (task.step, task.part) == (step, part))
    }

    pub(super) fn label<K>(&self, body: &Loop<K>, task: usize) -> Label {
        body.label(self[task].step, self[task].part)
    }
}

impl core::ops::Deref for Tasks {
    type Target = [Task];

    fn deref(&self) -> &[Task] {
        &self.list
    }
}
