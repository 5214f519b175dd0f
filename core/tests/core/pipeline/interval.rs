//! The initiation interval, against a search of every start of every task.

use super::model::{Model, Random, Task};
use scopegen_core::pipeline::{Buffer, MAX_STEPS, Unit};

/// The rules of timing, stated for each pair of tasks.
struct Rules<'a> {
    model: &'a Model,
    interval: i32,
    slots: &'a dyn Fn(Buffer) -> u32,
}

impl Rules<'_> {
    fn duration(&self, task: &Task) -> i32 {
        task.instructions as i32 * i32::from(self.model.machine.cost(task.unit()).issue)
    }

    fn delay(&self, from: &Task, to: &Task, buffer: Buffer) -> i32 {
        let cost = self.model.machine.cost(from.unit());
        let (duration, latency) = (self.duration(from), i32::from(cost.latency));
        let finish = duration - i32::from(cost.issue) + latency;
        if self.model.shared.contains(&buffer) {
            finish
        } else if !from.writes.contains(&buffer) {
            duration
        } else if from.unit() == to.unit() && matches!(to.unit(), Unit::Matrix | Unit::Vector) {
            duration.max(latency)
        } else {
            finish
        }
    }

    /// Whether task `to` may start `gap` cycles after task `from`, as far as `from` cares.
    fn lets(&self, from: usize, to: usize, gap: i32) -> bool {
        let (first, second) = (&self.model.tasks[from], &self.model.tasks[to]);
        let lead = if from == to { self.interval } else { gap.rem_euclid(self.interval) };
        (first.unit() != second.unit() || lead >= self.duration(first))
            && first.conflicts(second).all(|buffer| {
                let trips = if from < to { 0 } else { (self.slots)(buffer) as i32 };
                gap + trips * self.interval >= self.delay(first, second, buffer)
            })
    }

    fn allow(&self, starts: &[i32]) -> bool {
        let tasks = || 0..starts.len();
        tasks().all(|from| tasks().all(|to| self.lets(from, to, starts[to] - starts[from])))
    }

    /// Whether some starts before `end` keep the rules.
    fn can_be_met(&self, end: i32) -> bool {
        let tasks = || 0..self.model.tasks.len();
        let gaps = |one, other| -> Vec<_> {
            (-end..end)
                .map(|gap| self.lets(one, other, gap) && self.lets(other, one, -gap))
                .collect()
        };
        let table: Vec<Vec<_>> =
            tasks().map(|one| tasks().map(|other| gaps(one, other)).collect()).collect();
        let fits = |one: usize, other: usize, gap| table[one][other][(gap + end) as usize];
        // A schedule can be shifted until some task starts at 0.
        let with_first = |first| {
            tasks().map(|it| (it, (0..if it == first { 1 } else { end }).collect())).collect()
        };
        tasks().all(|it| fits(it, it, 0))
            && tasks().any(|first| can_place(with_first(first), &fits))
    }
}

/// Whether each task can be given one of its candidate starts, such that every gap `fits`.
fn can_place(mut open: Vec<(usize, Vec<i32>)>, fits: &impl Fn(usize, usize, i32) -> bool) -> bool {
    open.sort_by_key(|(_, candidates)| std::cmp::Reverse(candidates.len()));
    let Some((task, candidates)) = open.pop() else { return true };
    candidates.into_iter().any(|start| {
        let mut rest = open.clone();
        for (other, starts) in &mut rest {
            starts.retain(|it| fits(task, *other, it - start));
        }
        can_place(rest, fits)
    })
}

fn best_interval(model: &Model, stages: u32) -> u32 {
    let slots = |buffer| if model.carries(buffer) { 1 } else { stages };
    let is_enough = |interval: &u32| {
        let rules = Rules { model, interval: *interval as i32, slots: &slots };
        let busy = |unit: &Unit| -> i32 {
            model.tasks.iter().filter(|it| it.unit() == *unit).map(|it| rules.duration(it)).sum()
        };
        Unit::ALL.iter().all(|unit| busy(unit) <= rules.interval)
            && rules.can_be_met((stages * interval) as i32)
    };
    (1..).find(is_enough).unwrap()
}

/// Schedules `model`, and returns the lower bound and the interval of a schedule that is valid.
fn scheduled(model: &Model, stages: u32) -> (u32, u32) {
    let schedule = model.body.schedule(&model.machine, stages).unwrap();
    let interval = schedule.interval() as i32;
    let start = |task: &Task| schedule.start(task.step, task.part).unwrap() as i32;
    let starts: Vec<_> = model.tasks.iter().map(start).collect();
    let rules = Rules { model, interval, slots: &|buffer| schedule.slots(buffer) };
    assert!(rules.allow(&starts), "{model:?}\n{schedule}");
    assert!(starts.iter().all(|start| *start < stages as i32 * interval), "{schedule}");
    let mut buffers = model.tasks.iter().flat_map(|task| &task.writes);
    assert!(buffers.all(|buffer| (1..=stages).contains(&schedule.slots(*buffer))), "{schedule}");
    assert_eq!(schedule.check(), Ok(()), "{model:?}\n{schedule}");
    (schedule.lower_bound(), schedule.interval())
}

#[test]
fn equals_what_exhaustive_search_finds() {
    const LOOPS: usize = 1000;
    let (mut random, mut optimal, mut above_bound) = (Random::new(1), 0, 0);
    for number in 0..LOOPS {
        let (model, stages) =
            (Model::random(&mut random, 3 + number % 4), 1 + number as u32 / 4 % 4);
        let ((bound, interval), best) = (scheduled(&model, stages), best_interval(&model, stages));
        assert!(bound <= best && best <= interval, "{bound}, {best}, {interval}: {model:?}");
        optimal += usize::from(interval == best);
        above_bound += usize::from(best > bound);
    }
    println!("{optimal} of {LOOPS} optimal; in {above_bound} the lower bound cannot be reached");
    assert!(optimal * 100 >= LOOPS * 95, "only {optimal} of {LOOPS} are optimal");
    assert!(above_bound * 20 >= LOOPS, "the loops are too easy");
}

#[test]
fn large_loops_are_valid_at_every_depth() {
    const LOOPS: usize = 400;
    let (mut random, mut excess) = (Random::new(2), 0.0);
    for number in 0..LOOPS {
        let model = Model::random(&mut random, MAX_STEPS - number % 25);
        let (bound, interval) = scheduled(&model, 1 + number as u32 % 8);
        excess += f64::from(interval - bound) / f64::from(bound) / LOOPS as f64;
    }
    println!("on average {:.1}% above the lower bound", excess * 100.0);
    assert!(excess < 0.1, "{excess}");
}
