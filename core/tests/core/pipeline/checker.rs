//! The checker, on schedules that are damaged in every small way, against a comparison of every two
//! accesses in the unrolled loop.

use super::model::{Model, Random, Task};
use scopegen_core::pipeline::{Buffer, Entry, Error, Waits, Work};

const NEVER: usize = usize::MAX;

/// A task of one trip, with the positions in the unrolled loop at which things happen to it.
struct Access<'a> {
    task: &'a Task,
    /// Its trip, and its position in the description.
    rank: (u32, usize),
    issued: usize,
    finished: usize,
    seen_by_all: usize,
    /// The wait that it needs, and the count that such a wait must be within.
    wait: Option<fn(u8) -> Entry>,
    later: u32,
}

fn wait_for(task: &Task, waits: Waits) -> Option<fn(u8) -> Entry> {
    match (task.work, waits) {
        (Work::Copy { .. }, _) | (Work::GlobalLoad, Waits::Counters) => Some(Entry::WaitVm),
        (Work::SharedLoad | Work::SharedStore, Waits::Counters) => Some(Entry::WaitLgkm),
        _ => None,
    }
}

fn unrolled<'a>(model: &'a Model, entries: &[Entry], trips: u32) -> Vec<Access<'a>> {
    let stage = |it: &Entry| if let Entry::Step { stage, .. } = it { *stage } else { 0 };
    let last_stage = u32::from(entries.iter().map(stage).max().unwrap());
    let rounds =
        (0..trips + last_stage).flat_map(|it| entries.iter().map(move |entry| (it, *entry)));
    let (waits, mut accesses) = (model.machine.waits, Vec::<Access<'_>>::new());
    for (now, (round, entry)) in rounds.enumerate() {
        let is_on = |access: &Access<'_>, entry, count| access.wait.map(|it| it(count)) == entry;
        match entry {
            Entry::Step { step, part, stage } => {
                let index = model.tasks.iter().position(|it| (it.step, it.part) == (step, part));
                let (index, trip) = (index.unwrap(), round.wrapping_sub(stage.into()));
                let (task, runs) = (&model.tasks[index], trip < trips);
                let wait = wait_for(task, waits);
                let added = if waits == Waits::CopyGroups {
                    1
                } else {
                    task.instructions * u32::from(runs)
                };
                let peers = accesses.iter_mut().filter(|it| is_on(it, wait.map(|it| it(0)), 0));
                peers.for_each(|it| it.later += added);
                if runs {
                    let (rank, finished) = ((trip, index), wait.map_or(now, |_| NEVER));
                    let (issued, seen_by_all) = (now, NEVER);
                    accesses.push(Access {
                        task,
                        rank,
                        issued,
                        finished,
                        seen_by_all,
                        wait,
                        later: 0,
                    });
                }
            }
            Entry::WaitVm(count) | Entry::WaitLgkm(count) => {
                let is_counted = waits == Waits::CopyGroups || (last_stage..trips).contains(&round);
                let left = if is_counted { count.into() } else { 0 };
                for access in accesses.iter_mut().filter(|it| is_on(it, Some(entry), count)) {
                    if access.later >= left {
                        access.finished = access.finished.min(now);
                    }
                }
            }
            Entry::Barrier => {
                let finished = accesses.iter_mut().filter(|it| it.finished < now);
                finished.for_each(|it| it.seen_by_all = it.seen_by_all.min(now));
            }
            _ => {}
        }
    }
    accesses
}

/// Whether any two accesses to one slot keep the order of the description. The longest loop tried is
/// longer than the checker's.
fn is_safe(model: &Model, entries: &[Entry], slots: &dyn Fn(Buffer) -> u32) -> bool {
    let in_order = |first: &Access<'_>, second: &Access<'_>| {
        first.task.conflicts(second.task).all(|buffer| {
            let over = match (model.shared.contains(&buffer), first.task.writes.contains(&buffer)) {
                (true, _) => first.seen_by_all,
                (false, true) => first.finished,
                (false, false) => first.issued,
            };
            !(second.rank.0 - first.rank.0).is_multiple_of(slots(buffer)) || over < second.issued
        })
    };
    [1, 2, 3, 4, 5, 6, 17].into_iter().all(|trips| {
        let mut accesses = unrolled(model, entries, trips);
        accesses.sort_by_key(|it| it.rank);
        (0..accesses.len())
            .all(|it| accesses[..it].iter().all(|earlier| in_order(earlier, &accesses[it])))
    })
}

/// Returns whether the checker accepts the schedule, which must be just when it is safe.
fn verdict(model: &Model, entries: &[Entry], slots: &dyn Fn(Buffer) -> u32) -> bool {
    let result = model.body.handwritten(&model.machine, entries, slots);
    assert!(matches!(result, Ok(_) | Err(Error::Hazard { .. })), "{result:?}");
    assert_eq!(
        result.is_ok(),
        is_safe(model, entries, slots),
        "{model:?}\n{entries:?}\n{result:?}"
    );
    if let Ok(schedule) = &result {
        assert!(schedule.lower_bound() <= schedule.interval(), "{schedule}");
    }
    result.is_ok()
}

fn for_random_schedules(
    loops: usize,
    mut test: impl FnMut(&Model, &[Entry], &dyn Fn(Buffer) -> u32),
) {
    let mut random = Random::new(3);
    for number in 0..loops {
        let model = Model::random(&mut random, 3 + number % 7);
        let schedule = model.body.schedule(&model.machine, 1 + number as u32 % 4).unwrap();
        let slots = |buffer| schedule.slots(buffer);
        assert!(verdict(&model, schedule.entries(), &slots), "{schedule}");
        test(&model, schedule.entries(), &slots);
    }
}

pub(super) fn synchronizes(entry: &Entry) -> bool {
    matches!(entry, Entry::Barrier | Entry::WaitVm(_) | Entry::WaitLgkm(_))
}

#[test]
fn catches_the_removal_of_each_needed_wait_and_barrier() {
    let (mut removed, mut caught) = (0, 0);
    for_random_schedules(1000, |model, entries, slots| {
        for position in (0..entries.len()).filter(|it| synchronizes(&entries[*it])) {
            let mut damaged = entries.to_vec();
            damaged.remove(position);
            removed += 1;
            caught += usize::from(!verdict(model, &damaged, slots));
        }
    });
    println!("{caught} of {removed} waits and barriers were needed, and their removal caught");
    assert!(removed > 2000 && caught * 100 >= removed * 98, "the scheduler adds needless ones");
}

#[test]
fn judges_laxer_waits_other_stages_and_other_orders() {
    let mut verdicts = [0; 2];
    for_random_schedules(200, |model, entries, slots| {
        for position in 0..entries.len() {
            let (mut changed, mut swapped) = (entries.to_vec(), entries.to_vec());
            swapped.swap(position, (position + 1) % entries.len());
            match &mut changed[position] {
                Entry::WaitLgkm(15) => {}
                Entry::WaitVm(count) | Entry::WaitLgkm(count) => *count += 1,
                Entry::Step { stage, .. } => *stage ^= 1,
                _ => {}
            }
            for damaged in [changed, swapped].iter().filter(|it| *it != entries) {
                verdicts[usize::from(verdict(model, damaged, slots))] += 1;
            }
        }
    });
    assert!(verdicts.iter().all(|count| *count > 500), "{verdicts:?}");
}

#[test]
fn judges_fewer_slots() {
    let mut caught = 0;
    for_random_schedules(400, |model, entries, slots| {
        for &tile in model.shared.iter().filter(|it| slots(**it) > 1) {
            let fewer = |buffer| slots(buffer) - u32::from(buffer == tile);
            caught += usize::from(!verdict(model, entries, &fewer));
        }
    });
    assert!(caught > 50, "{caught}");
}
