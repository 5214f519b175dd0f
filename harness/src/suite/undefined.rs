//! Undefined behaviour, which a device that can must report.
//!
//! Most of it hides behind indices that are loaded, and ends in a store, so that no compiler drops it.

use super::Test;
use super::Trace::{self, Foldable, Kept, Lost, LostInLlvm};
use super::kit::{Draft, Space};
use scopegen::ir::Builtin::{AbsolutePos, LanePos};
use scopegen::ir::Elem::U32;
use scopegen::ir::Variable;
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

type Source = fn(&Draft<'_>) -> Variable;
type Sink = fn(&Draft<'_>, Variable);

/// Too long an array for LLVM to keep in registers, where an old value would pass for an item.
const LONG: u32 = 512;

/// The ways to come by an undefined value.
const SOURCES: [(&str, Trace, Source); 11] = [
    ("fresh_shared", Foldable, |k| k.load(k.create_shared(U32, 64), AbsolutePos)),
    ("fresh_local_array", Foldable, |k| k.load(k.create_local_array(U32, 4), 1)),
    ("unwritten_shared", Kept, |k| unwritten(k, Space::Shared)),
    ("unwritten_local", Kept, |k| unwritten(k, Space::Local)),
    ("unchecked_read", Kept, |k| k.load_unchecked(k.input(U32, 0..63), AbsolutePos)),
    ("slice_past_its_array", Kept, |k| {
        k.load_unchecked(k.create_slice(k.input(U32, 0..64), 1, 100), AbsolutePos)
    }),
    ("inactive_lane", Kept, |k| without_lane_zero(k, k.shr(LanePos, 1))),
    ("inactive_lane_for_all", Kept, |k| without_lane_zero(k, k.create_local(U32))),
    ("through_arithmetic", Kept, |k| k.add(k.mul(unwritten(k, Space::Shared), 3), 1)),
    ("through_memory", Kept, through_memory),
    ("redeclared_local_array", Lost(REDECLARED), redeclared_local_array),
];

const REDECLARED: &str =
    "declaring an array takes no instruction, so it reads what the trip before stored";
const ELSE_FIRST: &str = "LLVM runs the second arm first, so both waves meet at its barrier, \
    and one has ended before the other comes to the next";

/// The places at which it becomes an error.
const SINKS: [(&str, Sink); 4] = [
    ("stored", |k, value| k.store(output(k), AbsolutePos, value)),
    ("address", |k, value| k.store_unchecked(output(k), k.and(value, 3), 0)),
    ("branch", |k, value| k.if_then(k.eq(value, 0), || k.store(output(k), 0, 1))),
    ("loop_end", |k, value| {
        let out = output(k);
        k.for_range(0, k.and(value, 3), |trip| k.store(out, trip, trip));
    }),
];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for (source_name, trace, source) in SOURCES {
        for (sink_name, sink) in SINKS {
            let test = Test::new(format!("undefined::{source_name}::{sink_name}"), move |k| {
                sink(k, source(k))
            });
            tests.push(Test { undefined: Some(trace), ..test.faulting("undefined") });
        }
    }
    let writes = [
        Test::for_each("undefined::unchecked_write", Space::ALL, |k, space| {
            let array = k.scratch(space, U32, LONG);
            k.store_unchecked(array, k.add(hidden_position(k), overrunning(space)), AbsolutePos);
            read_back(k, array, space);
        }),
        Test::for_each("undefined::slice_written_past_its_array", Space::ALL, |k, space| {
            let array = k.scratch(space, U32, LONG);
            k.store_unchecked(
                k.create_slice(array, overrunning(space), 2 * LONG),
                hidden_position(k),
                AbsolutePos,
            );
            read_back(k, array, space);
        }),
        vec![
            Test::new("undefined::unchecked_atomic", unchecked_atomic)
                .with(|it| it.checked = false),
        ],
    ];
    tests.extend(writes.concat().into_iter().map(|test| test.faulting("out of range")));
    for (split, trace) in [(5, LostInLlvm(ELSE_FIRST)), (64, Kept)] {
        let name = format!("undefined::different_barriers::{split}");
        let test = Test::new(name, move |k| different_barriers(k, split)).blocks(1, 128);
        tests.push(Test { undefined: Some(trace), ..test.faulting("different barriers") });
    }
    let skipped = Test::new("undefined::barrier_skipped_before_a_warp_operation", skipped_barrier);
    let reason = "where it can hang is up to the compiler";
    tests.push(Test { undefined: Some(Trace::Lost(reason)), ..skipped.faulting("deadlock") });
    let misaligned = Test::for_each("undefined::misaligned_view", Space::ALL, misaligned_view);
    let lost = Some(Lost("an access may be split into narrower ones"));
    tests.extend(
        misaligned.into_iter().map(|test| Test { undefined: lost, ..test.faulting("align") }),
    );
    tests
}

fn misaligned_view(k: &Draft<'_>, space: Space) {
    let pairs = k.create_view(k.create_slice(k.holding(space, U32, 0..8), 1, 8), U32.x2());
    k.store(output(k), AbsolutePos, k.sum(k.load(pairs, 0)));
}

/// The lanes that skip the barrier return, but only after the place where they would meet the others.
fn skipped_barrier(k: &Draft<'_>) {
    let is_odd = k.eq(k.and(hidden_position(k), 1), 1);
    k.if_then(is_odd, || k.barrier());
    k.if_then(is_odd, || k.store(output(k), AbsolutePos, k.warp_sum(AbsolutePos)));
}

fn output(k: &Draft<'_>) -> Variable {
    k.scratch(Space::Global, U32, 128)
}

/// The thread's position, which a compiler cannot know it to be.
fn hidden_position(k: &Draft<'_>) -> Variable {
    k.load(k.input(U32, 0..64), AbsolutePos)
}

/// An item of an array in which only others have been written.
fn unwritten(k: &Draft<'_>, space: Space) -> Variable {
    let array = k.scratch(space, U32, LONG);
    k.store(array, hidden_position(k), AbsolutePos);
    k.load(array, k.add(hidden_position(k), 64))
}

/// Where 64 items start that end just past a long array. LLVM keeps a few bytes of its own after a
/// local one, and scratch memory is only checked as a whole.
fn overrunning(space: Space) -> u32 {
    if space == Space::Local { LONG - 32 } else { LONG - 63 }
}

/// Keeps the stores to `array` from being dead.
fn read_back(k: &Draft<'_>, array: Variable, space: Space) {
    let item = k.load(array, k.add(hidden_position(k), overrunning(space)));
    k.store(output(k), AbsolutePos, item);
}

fn redeclared_local_array(k: &Draft<'_>) -> Variable {
    let value = k.create_local(U32);
    k.for_range(0, 2, |trip| {
        let array = k.create_local_array(U32, 1);
        k.if_then(k.eq(trip, 0), || k.store(array, 0, 1));
        k.assign(value, k.load(array, 0));
    });
    value
}

fn without_lane_zero(k: &Draft<'_>, source: Variable) -> Variable {
    k.exit_if(k.eq(LanePos, 0));
    k.shuffle(AbsolutePos, source)
}

fn through_memory(k: &Draft<'_>) -> Variable {
    let cells = k.create_shared(U32, 64);
    k.store(cells, AbsolutePos, unwritten(k, Space::Local));
    k.load(cells, hidden_position(k))
}

fn unchecked_atomic(k: &Draft<'_>) {
    k.atomic_add(k.input(U32, 0..63), AbsolutePos, 1, Relaxed.at(Gpu));
}

/// The arms differ on both sides of their barriers, or LLVM would make one of the two.
fn different_barriers(k: &Draft<'_>, split: u32) {
    let out = output(k);
    let arm = |step: &dyn Fn()| {
        step();
        k.barrier();
        step();
    };
    k.if_else(
        k.lt(AbsolutePos, split),
        || arm(&|| _ = k.atomic_add(out, AbsolutePos, 1, Relaxed.at(Gpu))),
        || arm(&|| k.store(out, AbsolutePos, 1)),
    );
}
