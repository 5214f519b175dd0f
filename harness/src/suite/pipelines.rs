//! Scheduled loops, in which block `b` takes `b` trips. Every step also logs the trips that it is
//! given, so a read past the end fails the test even though nothing uses it.

use super::Test;
use super::kit::Draft;
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::{Bounds, Elem::U32, Extension, Variable};
use scopegen::pipeline::{Entry, Issue, Loop, Machine, Part, Schedule, Step, Work};
use scopegen::schedule::Op;
use scopegen::{ScheduleOps, Target};

/// Two warps on any chip.
const THREADS: u32 = 128;

struct Mix;
impl ScheduleOps for Mix {}

const COPY: Op<Mix> = Op::new::<0>();
const LOAD: Op<Mix> = Op::new::<1>();
const READ: Op<Mix> = Op::new::<2>();
const FOLD: Op<Mix> = Op::new::<3>();
const WRITE: Op<Mix> = Op::new::<4>();

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for (waits, chip) in [("copy_groups", "sm_80"), ("counters", "gfx942")] {
        for stages in [1, 2, 3, 4, 8] {
            let name = format!("pipeline::{waits}::stages{stages}");
            let test = Test::new(name, move |k| through_shared_memory(k, &machine(chip), stages));
            let test = if chip == "sm_80" { test.needing(&[Extension::AsyncCopies]) } else { test };
            // Enough trips to go round the unrolled steady state twice.
            tests.push(test.blocks((3 * stages).max(9) + 1, THREADS));
        }
    }
    let others = named!("pipeline", [handwritten, constant_trips]);
    tests.extend(others.into_iter().map(|test| test.blocks(10, THREADS)));
    tests
}

fn machine(chip: &str) -> Machine {
    chip.parse::<Target>().expect("a chip in the table").machine()
}

fn datum(index: u32) -> u32 {
    index.wrapping_mul(0x9e37_79b9) >> 8
}

/// A hash of `values` in their order.
fn fold(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(1, |hash: u32, value| hash.wrapping_mul(31).wrapping_add(value))
}

/// Expands `schedule`, and expects each part of each step to see every trip once, in order.
fn expand_logged(
    k: &Draft<'_>,
    schedule: &Schedule<'_, Mix>,
    (trips, trips_of): (Variable, impl Fn(u32) -> u32),
    record: impl Fn(&Issue<'_, Mix>),
) {
    let steps = schedule.entries().iter().filter(|it| matches!(it, Entry::Step { .. }));
    let logs: Vec<_> = steps.map(|_| k.create_with_value(1, U32)).collect();
    let mut seen = Vec::new();
    schedule.expand(k, trips, |step| {
        let key = (step.op, step.part);
        if !seen.contains(&key) {
            seen.push(key);
        }
        let log = logs[seen.iter().take_while(|it| **it != key).count()];
        k.assign(log, k.fma(log, 31, step.trip));
        record(step);
    });
    for log in logs {
        k.expect("the trips of a step", log, |thread| fold(0..trips_of(thread / THREADS)));
    }
}

/// Each thread folds in what the opposite thread copied, and a value that it loaded itself.
fn through_shared_memory(k: &Draft<'_>, machine: &Machine, stages: u32) {
    let mut body = Loop::new();
    let tile = body.shared("tile", 4 * THREADS);
    let [via, own, other, hash] = ["via", "own", "other", "hash"].map(|it| body.registers(it));
    body.add(Step::new(COPY, "copy", Work::Copy { via }, 1).writes(tile));
    body.add(Step::new(LOAD, "load", Work::GlobalLoad, 1).writes(own));
    body.add(Step::new(READ, "read", Work::SharedLoad, 1).reads(tile).writes(other));
    body.add(Step::new(FOLD, "fold", Work::Vector, 2).reads(own).reads(other).updates(hash));
    let schedule = body.schedule(machine, stages).expect("the loop has a schedule");
    assert_eq!(schedule.stages(), stages, "{schedule}");

    let input = k.input(U32, (0..k.threads()).map(datum));
    let cells = k.create_shared(U32, schedule.slots(tile) * THREADS);
    let locals = |buffer| (0..schedule.slots(buffer)).map(|_| k.create_local(U32)).collect();
    let [vias, owns, others]: [Vec<_>; 3] = [via, own, other].map(locals);
    let result = k.create_with_value(1, U32);
    expand_logged(k, &schedule, (BlockPos.into(), |block| block), |step| {
        let index = k.fma(step.trip, THREADS, ThreadPos);
        let cell = |thread: Variable| k.fma(step.shared_slot(k, tile), THREADS, thread);
        let [via, own, other] = [via, own, other].map(|it| step.register_slot(it));
        match step.part {
            Part::Whole if step.op == COPY => {
                k.copy_async(cells, cell(ThreadPos.into()), input, index, Bounds::Default)
            }
            Part::Load => k.assign(vias[via], k.load(input, index)),
            Part::Store => k.store(cells, cell(ThreadPos.into()), vias[via]),
            _ if step.op == LOAD => k.assign(owns[own], k.load(input, index)),
            _ if step.op == READ => {
                k.assign(others[other], k.load(cells, cell(k.sub(THREADS - 1, ThreadPos))))
            }
            _ => k.assign(result, k.fma(k.fma(result, 31, owns[own]), 31, others[other])),
        }
    });
    k.expect("the hash", result, |thread| {
        let (trips, own) = (thread / THREADS, thread % THREADS);
        let indices =
            (0..trips).flat_map(|trip| [own, THREADS - 1 - own].map(|it| trip * THREADS + it));
        fold(indices.map(datum))
    });
}

/// Threads swap values through two slots, with one barrier a round.
fn handwritten(k: &Draft<'_>) {
    let mut body = Loop::new();
    let (tile, hash) = (body.shared("tile", 4 * THREADS), body.registers("hash"));
    let write = body.add(Step::new(WRITE, "write", Work::SharedStore, 1).writes(tile));
    let read = body.add(Step::new(FOLD, "fold", Work::Vector, 1).reads(tile).updates(hash));
    let round = [Entry::step(write, 0), Entry::step(read, 1), Entry::WaitLgkm(0), Entry::Barrier];
    let schedule =
        body.handwritten(&machine("gfx942"), &round, |it| if it == tile { 2 } else { 1 });
    let schedule = schedule.expect("the schedule is safe");

    let (cells, result) = (k.create_shared(U32, 2 * THREADS), k.create_with_value(1, U32));
    expand_logged(k, &schedule, (BlockPos.into(), |block| block), |step| {
        let cell = |thread: Variable| k.fma(step.shared_slot(k, tile), THREADS, thread);
        if step.op == WRITE {
            k.store(cells, cell(ThreadPos.into()), k.fma(step.trip, THREADS, ThreadPos));
        } else {
            k.assign(result, k.fma(result, 31, k.load(cells, cell(k.sub(THREADS - 1, ThreadPos)))));
        }
    });
    k.expect("the hash", result, |thread| {
        fold((0..thread / THREADS).map(|trip| trip * THREADS + THREADS - 1 - thread % THREADS))
    });
}

/// The guards of prologue and epilogue fold away.
fn constant_trips(k: &Draft<'_>) {
    let mut body = Loop::new();
    let (term, hash) = (body.registers("term"), body.registers("hash"));
    body.add(Step::new(LOAD, "load", Work::GlobalLoad, 1).writes(term));
    body.add(Step::new(FOLD, "fold", Work::Vector, 1).reads(term).updates(hash));
    let schedule = body.schedule(&machine("sm_75"), 3).expect("the loop has a schedule");

    let input = k.input(U32, (0..9).map(datum));
    for trips in [0, 1, 2, 5, 9] {
        let (terms, result) = ([(); 3].map(|()| k.create_local(U32)), k.create_with_value(1, U32));
        expand_logged(k, &schedule, (k.constant_if(true, U32, trips), |_| trips), |step| {
            let term = terms[step.register_slot(term)];
            if step.op == LOAD {
                k.assign(term, k.load(input, step.trip));
            } else {
                k.assign(result, k.fma(result, 31, term));
            }
        });
        k.expect("the hash", result, |_| fold((0..trips).map(datum)));
    }
}
