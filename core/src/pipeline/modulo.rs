//! Finds when each task starts, such that a new trip can begin as often as possible.
//!
//! At a given initiation interval, dependences and the stage budget are difference constraints. Their
//! earliest solution may put two tasks on one unit at once; then one of the two must go first, which
//! is one more such constraint. Trying both orders, depth first, is an exact search. It gives up
//! after a fixed number of dead ends, so its time is bounded.
//!
//! Stretching a schedule in time keeps it valid, so the least interval is found by bisection.

use super::constraints::{Constraints, Starts, least_interval};
use super::slots::{self, Slots};
use super::tasks::{Task, Tasks};
use super::{MAX_STEPS, Set, Unit, contains, members};
use heapless::Vec;

/// How many dead ends the search of one interval may meet.
const PATIENCE: u32 = 48;
/// Enough to put every pair of tasks in order.
const MAX_CHOICES: usize = MAX_STEPS * MAX_STEPS / 2;

#[derive(Clone, Copy, Debug)]
pub(super) struct Timing {
    pub(super) interval: i32,
    pub(super) starts: Starts,
}

/// Of two tasks on a unit, `first` goes before the `second` of the trip `distance` later.
#[derive(Clone, Copy)]
struct Choice {
    first: u8,
    second: u8,
    distance: i8,
    /// Whether the other order has been tried.
    is_last: bool,
    replaced: Option<i32>,
}

pub(super) struct Search<'a> {
    tasks: &'a Tasks,
    /// The most that each buffer may have.
    slots: Slots,
    stages: u32,
    /// For each task, the later ones on its unit.
    rivals: [Set; MAX_STEPS],
    constraints: Constraints,
}

impl<'a> Search<'a> {
    pub(super) fn new(tasks: &'a Tasks, slots: Slots, stages: u32) -> Self {
        let mut rivals = [0; MAX_STEPS];
        for unit in Unit::ALL {
            let users = tasks.those(|task| task.unit == *unit);
            members(users).for_each(|task| rivals[task] = users & Set::MAX << task << 1);
        }
        Self { tasks, slots, stages, rivals, constraints: Constraints::new(tasks) }
    }

    /// The interval that the busiest unit needs, or the longest chain of dependences if that is more.
    pub(super) fn lower_bound(&mut self) -> i32 {
        let mut busy = [0; Unit::ALL.len()];
        self.tasks.iter().for_each(|task| busy[task.unit as usize] += task.duration);
        let serial = self.tasks.iter().map(|task| task.finish).sum();
        least_interval(busy.into_iter().fold(1, i32::max), serial, |interval| {
            self.constraints.reset(self.tasks, &self.slots, self.stages, interval);
            self.constraints.earliest().is_some()
        })
    }

    /// The best timing found, which is at worst the tasks of `sequence` one after another.
    pub(super) fn run(mut self, sequence: &[usize], lower_bound: i32) -> Timing {
        let mut best = Timing { interval: 0, starts: [0; MAX_STEPS] };
        for task in sequence {
            best.starts[*task] = best.interval;
            best.interval += self.tasks[*task].finish;
        }
        least_interval(lower_bound, best.interval, |interval| {
            self.solve(interval).map(|starts| best = Timing { interval, starts }).is_some()
        });
        self.spend_slack(best)
    }

    fn solve(&mut self, interval: i32) -> Option<Starts> {
        self.constraints.reset(self.tasks, &self.slots, self.stages, interval);
        let mut choices = Vec::<Choice, MAX_CHOICES>::new();
        let mut solution = self.constraints.earliest();
        for _ in 0..PATIENCE {
            while let Some(starts) = solution {
                let Some(choice) = self.first_clash(&starts, interval) else { return solution };
                choices.push(self.impose(choice, interval)).ok()?;
                solution = self.constraints.push_later(starts, 1 << choice.first);
            }
            let Choice { first, second, distance, .. } = self.backtrack(&mut choices)?;
            let (first, second, distance) = (second, first, -distance);
            let other = Choice { first, second, distance, is_last: true, replaced: None };
            choices.push(self.impose(other, interval)).ok()?;
            solution = self.constraints.earliest();
        }
        None
    }

    /// Undoes choices up to and including the latest whose other order is still to be tried.
    fn backtrack(&mut self, choices: &mut Vec<Choice, MAX_CHOICES>) -> Option<Choice> {
        core::iter::from_fn(|| choices.pop()).find(|choice| {
            self.constraints.restore(choice.first.into(), choice.second.into(), choice.replaced);
            !choice.is_last
        })
    }

    fn impose(&mut self, choice: Choice, interval: i32) -> Choice {
        let (first, second) = (usize::from(choice.first), usize::from(choice.second));
        let gap = self.tasks[first].duration - i32::from(choice.distance) * interval;
        Choice { replaced: self.constraints.add(first, second, gap), ..choice }
    }

    /// The earliest pair of tasks that hold a unit at once, in the order that delays least.
    fn first_clash(&self, starts: &Starts, interval: i32) -> Option<Choice> {
        let mut phases = [0; MAX_STEPS];
        (0..self.tasks.len()).for_each(|task| phases[task] = starts[task] % interval);
        let mut best = None;
        for (one, other) in self.rival_pairs() {
            for (first, second) in [(one, other), (other, one)] {
                let lead = phases[second] - phases[first];
                let lead = if lead < 0 { lead + interval } else { lead };
                let overlap = self.tasks[first].duration - lead;
                let rank = starts[first].max(starts[second]);
                if overlap > 0 && best.is_none_or(|(least, _)| rank < least) {
                    let distance = ((starts[first] + lead - starts[second]) / interval) as i8;
                    let (first, second, distance) = if overlap <= lead + self.tasks[second].duration
                    {
                        (first as u8, second as u8, distance)
                    } else {
                        (second as u8, first as u8, -distance)
                    };
                    let choice = Choice { first, second, distance, is_last: false, replaced: None };
                    best = Some((rank, choice));
                }
            }
        }
        best.map(|(_, choice)| choice)
    }

    fn rival_pairs(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let tasks = self.rivals.into_iter().take(self.tasks.len()).enumerate();
        tasks.flat_map(|(one, rivals)| members(rivals).map(move |other| (one, other)))
    }

    /// Moves tasks without changing the interval. Everything goes as late as it can, which keeps
    /// values in registers briefly. Then loads go as early as they can, since real latencies vary:
    /// those from global memory may take every stage, and those from shared memory no further slot.
    fn spend_slack(&mut self, Timing { interval, starts }: Timing) -> Timing {
        let tasks = self.tasks;
        self.constraints.reset(tasks, &self.slots, self.stages, interval);
        for (one, other) in self.rival_pairs() {
            let rounds = (starts[other] - starts[one]).div_euclid(interval);
            self.constraints.add(one, other, rounds * interval + tasks[one].duration);
            self.constraints.add(other, one, tasks[other].duration - (rounds + 1) * interval);
        }
        let late = self.constraints.latest();

        let mut slots = slots::needed(tasks, &Timing { interval, starts: late });
        let fetched = tasks.iter().filter(|task| task.reads_global()).map(|task| task.writes);
        for buffer in fetched.flat_map(members) {
            // Registers are dear, and can be loaded again as soon as they have been read.
            let spared = u8::from(!contains(tasks.shared, buffer));
            slots[buffer] = slots[buffer].max(self.slots[buffer] - spared);
        }
        self.constraints.add_dependences(tasks, &slots, interval);
        let mut starts = self.constraints.pull_earlier(late, tasks.those(Task::is_load));

        let first = starts[..tasks.len()].iter().copied().min().unwrap_or(0);
        starts.iter_mut().for_each(|start| *start -= first);
        Timing { interval, starts }
    }
}
