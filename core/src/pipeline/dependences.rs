//! What must come before what, within a trip and between trips.

use super::slots::Slots;
use super::tasks::Tasks;
use super::{MAX_STEPS, Set, Unit, contains, members};
use heapless::Vec;

/// Task `to` starts at least `delay` cycles after task `from`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dependence {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) delay: i32,
    /// The buffer, if `to` belongs to the next trip that uses the same slot of it.
    pub(super) reused: Option<usize>,
    pub(super) needs: Needs,
}

/// What `from` must have done before `to` starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Needs {
    Issued,
    Finished,
    FinishedInEveryWarp,
}

impl Dependence {
    /// How many trips after `from` that `to` is.
    pub(super) fn distance(&self, slots: &Slots) -> i32 {
        self.reused.map_or(0, |buffer| slots[buffer].into())
    }
}

/// Visits every dependence that no chain of others is known to imply.
pub(super) fn for_each(tasks: &Tasks, mut visit: impl FnMut(Dependence)) {
    for buffer in members(tasks.used).filter(|buffer| tasks.writers[*buffer] != 0) {
        let (writers, is_shared) = (tasks.writers[buffer], contains(tasks.shared, buffer));
        let mut link = |from: usize, to: usize, needs| {
            let needs = if is_shared { Needs::FinishedInEveryWarp } else { needs };
            let (delay, reused) = (delay(tasks, from, to, needs), (to <= from).then_some(buffer));
            visit(Dependence { from, to, delay, reused, needs });
        };
        for task in members(tasks.readers[buffer] | writers) {
            let earlier = writers & !(Set::MAX << task);
            let previous = if earlier == 0 { writers } else { earlier };
            link(previous.ilog2() as usize, task, Needs::Finished);
            if !contains(writers, task) {
                let next = if earlier == writers { writers } else { writers & !earlier };
                link(task, next.trailing_zeros() as usize, Needs::Issued);
            }
        }
    }
    for (to, task) in tasks.iter().enumerate() {
        for from in members(task.follows) {
            let delay = tasks[from].duration;
            visit(Dependence { from, to, delay, reused: None, needs: Needs::Issued });
        }
    }
}

fn delay(tasks: &Tasks, from: usize, to: usize, needs: Needs) -> i32 {
    let (from, to) = (&tasks[from], &tasks[to]);
    let share_a_pipe = from.unit == to.unit && matches!(to.unit, Unit::Matrix | Unit::Vector);
    match needs {
        Needs::Issued => from.duration,
        // The first instruction of one needs only the first result of the other, and so on.
        Needs::Finished if share_a_pipe => from.duration.max(from.latency),
        _ => from.finish,
    }
}

/// The tasks in an order that one trip can run in, or else two that are on a cycle.
pub(super) fn sequence(tasks: &Tasks) -> Result<Vec<usize, MAX_STEPS>, [usize; 2]> {
    let mut before = [0 as Set; MAX_STEPS];
    for_each(tasks, |it| before[it.to] |= Set::from(it.reused.is_none()) << it.from);
    let (mut order, mut left) = (Vec::new(), tasks.all());
    while let Some(ready) = members(left).find(|task| before[*task] & left == 0) {
        _ = order.push(ready);
        left &= !(1 << ready);
    }
    if left == 0 {
        return Ok(order);
    }
    // Each task that is left waits for another, so walking back ends up going round a cycle.
    let back = |task: usize| (before[task] & left).trailing_zeros() as usize;
    let on_cycle = (0..tasks.len()).fold(left.trailing_zeros() as usize, |task, _| back(task));
    Err([on_cycle, back(on_cycle)])
}
