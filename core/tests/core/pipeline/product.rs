//! The loop of a matrix product, whose good schedules are well known.

use super::checker::synchronizes;
use super::model::Any;
use super::model::generic;
use scopegen_core::pipeline::{Buffer, Entry, Error, Loop, Machine, Step, StepId, Waits, Work};
use scopegen_core::schedule::Op;

pub(super) const NVIDIA: Machine = generic(Waits::CopyGroups);
pub(super) const AMD: Machine = generic(Waits::Counters);

pub(super) struct Product {
    pub(super) body: Loop<Any>,
    pub(super) tile: Buffer,
    pub(super) staging: Buffer,
    /// The copy, then a load and a multiplication for each slice.
    pub(super) steps: Vec<StepId>,
}

pub(super) fn product(slices: usize) -> Product {
    let mut body = Loop::new();
    let (tile, staging) = (body.shared("tile", 4096), body.registers("staging"));
    let (fragments, sums) = (["even", "odd"].map(|it| body.registers(it)), body.registers("sums"));
    let copy = Step::new(Op::new::<0>(), "copy", Work::Copy { via: staging }, 4);
    let mut steps = vec![body.add(copy.writes(tile))];
    for fragment in fragments.into_iter().cycle().take(slices) {
        body.keep_single(fragment);
        let load = Step::new(Op::new::<1>(), "load", Work::SharedLoad, 4);
        steps.push(body.add(load.reads(tile).writes(fragment)));
        let multiply = Step::new(Op::new::<2>(), "multiply", Work::Matrix, 16);
        steps.push(body.add(multiply.reads(fragment).updates(sums)));
    }
    Product { body, tile, staging, steps }
}

#[test]
fn keeps_the_matrix_unit_busy_with_one_barrier_a_trip() {
    let Product { body, tile, staging, .. } = product(4);
    for (machine, deep) in [(NVIDIA, tile), (AMD, staging), (Machine::GENERIC, staging)] {
        let serial = body.schedule(&machine, 1).unwrap();
        assert!(serial.interval() > 600 + 3 * 256, "{serial}");
        for stages in 3..=8 {
            let schedule = body.schedule(&machine, stages).unwrap();
            assert_eq!((schedule.interval(), schedule.lower_bound()), (1024, 1024), "{schedule}");
            assert_eq!(schedule.stages(), stages, "{schedule}");
            assert!(schedule.slots(deep) >= stages - 1, "{schedule}");
            let barriers = schedule.entries().iter().filter(|it| **it == Entry::Barrier);
            assert_eq!(barriers.count(), 1, "{schedule}");
        }
    }
}

#[test]
fn needs_every_wait_and_barrier_that_it_gets() {
    for (slices, machine) in [1, 2, 4].into_iter().flat_map(|it| [(it, NVIDIA), (it, AMD)]) {
        let body = product(slices).body;
        for stages in 1..=8 {
            let schedule = body.schedule(&machine, stages).unwrap();
            let (entries, slots) = (schedule.entries(), |buffer| schedule.slots(buffer));
            let whole = body.handwritten(&machine, entries, slots).unwrap();
            assert_eq!(whole.interval(), schedule.interval(), "{schedule}{whole}");
            assert!(entries.contains(&Entry::Barrier), "{schedule}");
            for position in (0..entries.len()).filter(|it| synchronizes(&entries[*it])) {
                let damaged = [&entries[..position], &entries[position + 1..]].concat();
                let result = body.handwritten(&machine, &damaged, slots);
                assert!(matches!(result, Err(Error::Hazard { .. })), "{position} of\n{schedule}");
            }
        }
    }
}

#[test]
fn snapshot_of_the_timeline() {
    let body = product(2).body;
    let timelines = [NVIDIA, AMD].map(|machine| body.schedule(&machine, 3).unwrap().to_string());
    snapbox::assert_data_eq!(timelines.join("\n"), snapbox::file!["timelines.txt"].raw());
}

#[test]
fn draws_each_step_and_barrier_in_svg() {
    let mut body = product(2).body;
    body.add(Step::new(Op::new::<3>(), "a<b & c", Work::Vector, 1));
    let svg = body.schedule(&NVIDIA, 3).unwrap().svg().to_string();
    assert!(svg.starts_with("<svg xmlns=") && svg.ends_with("</svg>\n"), "{svg}");
    for label in ["copy · global", "load 1 · shared", "multiply 0 · matrix", "a&lt;b &amp; c"] {
        assert_eq!(svg.matches(&format!(">{label}")).count(), 1, "{svg}");
    }
    let rounds = 4;
    assert_eq!(svg.matches("<title>barrier</title>").count(), rounds, "{svg}");
    assert!(svg.matches(r#"height="16""#).count() >= 6 * rounds, "{svg}");
    assert_eq!(svg.matches('<').count(), svg.matches('>').count(), "{svg}");
}
