//! Undefined behaviour, which a device that can must report.

use super::Test;
use super::kit::{Draft, Space};
use scopegen::ir::Builtin::{AbsolutePos, LanePos};
use scopegen::ir::Elem::U32;
use scopegen::ir::Variable;
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

type Source = fn(&Draft<'_>) -> Variable;
type Sink = fn(&Draft<'_>, Variable);

/// The ways to come by an undefined value.
const SOURCES: [(&str, Source); 7] = [
    ("fresh_shared", |k| k.load(k.create_shared(U32, 64), AbsolutePos)),
    ("fresh_local_array", |k| k.load(k.create_local_array(U32, 4), 1)),
    ("unchecked_read", |k| k.load_unchecked(k.input(U32, 0..63), AbsolutePos)),
    ("slice_past_its_array", |k| k.load(k.create_slice(k.input(U32, 0..64), 1, 100), AbsolutePos)),
    ("inactive_lane", |k| without_lane_zero(k, k.shr(LanePos, 1))),
    ("through_arithmetic", |k| k.add(k.mul(k.load(k.create_shared(U32, 1), 0), 3), 1)),
    ("through_memory", through_memory),
];

/// More ways, after which compiled code finds an old value in a register or in memory.
const SOURCES_IN_THE_IR: [(&str, Source); 2] = [
    ("redeclared_local_array", redeclared_local_array),
    ("inactive_lane_for_all", |k| without_lane_zero(k, k.create_local(U32))),
];

/// The places at which it becomes an error.
const SINKS: [(&str, Sink); 4] = [
    ("stored", |k, value| k.store(k.scratch(Space::Global, U32, 64), AbsolutePos, value)),
    ("address", |k, value| k.store(k.create_shared(U32, 4), value, 0)),
    ("branch", |k, value| {
        k.if_then(k.eq(value, 0), || k.store(k.scratch(Space::Global, U32, 1), 0, 1))
    }),
    ("loop_end", |k, value| k.for_range(0, k.and(value, 3), |_| {})),
];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    let sources =
        SOURCES.map(|it| (it, false)).into_iter().chain(SOURCES_IN_THE_IR.map(|it| (it, true)));
    for ((source_name, source), needs_interpreter) in sources {
        for (sink_name, sink) in SINKS {
            let test = Test::new(format!("undefined::{source_name}::{sink_name}"), move |k| {
                sink(k, source(k))
            });
            tests.push(Test { needs_interpreter, ..test.faulting("undefined") });
        }
    }
    let writes = [
        Test::for_each("undefined::unchecked_write", Space::ALL, |k, space| {
            k.store_unchecked(k.scratch(space, U32, 63), AbsolutePos, 1);
        }),
        Test::for_each("undefined::slice_written_past_its_array", Space::ALL, |k, space| {
            k.store(k.create_slice(k.scratch(space, U32, 64), 1, 100), AbsolutePos, 1);
        }),
        vec![
            Test::new("undefined::unchecked_atomic", unchecked_atomic)
                .with(|it| it.checked = false),
        ],
    ];
    tests.extend(writes.concat().into_iter().map(|test| test.faulting("out of range")));
    let barriers = Test::for_each("undefined::different_barriers", [5, 64], |k, split: u32| {
        k.if_else(k.lt(AbsolutePos, split), || k.barrier(), || k.barrier());
    });
    tests.extend(
        barriers.into_iter().map(|test| test.blocks(1, 128).faulting("different barriers")),
    );
    tests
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
    k.store(cells, AbsolutePos, k.load(k.create_local_array(U32, 1), 0));
    k.load(cells, AbsolutePos)
}

fn unchecked_atomic(k: &Draft<'_>) {
    k.atomic_add(k.input(U32, 0..63), AbsolutePos, 1, Relaxed.at(Gpu));
}
