//! Loops, their counters and the values that go round them.

use super::{increase, is_odd, set};
use crate::suite::Test;
use crate::suite::kit::{Draft, Number, samples};
use fastrand::Rng;
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::{Op, Variable};

pub(super) fn tests() -> Vec<Test> {
    let others = named!(
        "control",
        [
            lost_copy,
            narrowed_before_the_update,
            fresh_locals,
            late_assignments,
            counters,
            bounds,
            zero_trips,
            nested_loops,
            prefetching,
            unrolled
        ]
    );
    let elems = || Elem::ALL.iter().copied();
    let in_arrays = Test::for_each("control::carried_in_an_array", elems(), carried_in_an_array);
    [Test::for_each("control::carried", elems(), carried), in_arrays, others].concat()
}

/// With every index a constant, a back end may keep the array in registers.
fn carried_in_an_array(k: &Draft<'_>, elem: Elem) {
    let values = samples::values(elem, 64 * 12, &mut Rng::with_seed(0));
    let start = |place: u32, which: u32| values[(place * 3 + which) as usize];
    let ring = k.create_local_array(elem.x4(), 3);
    (0..3).for_each(|which| k.store(ring, which, k.loaded(elem.x4(), |place| start(place, which))));
    k.for_range(0, k.rem(AbsolutePos, 7), |i| {
        k.if_then(is_odd(k, i), || k.continue_loop());
        let old = [1, 2, 0].map(|which| k.load(ring, which));
        (0_u32..).zip(old).for_each(|(which, item)| k.store(ring, which, item));
    });
    for which in 0..3 {
        let source = |place: u32| (which + (place / 4 % 7).div_ceil(2)) % 3;
        k.expect(&format!("item {which}"), k.load(ring, which), |place| {
            start(place, source(place))
        });
    }
}

/// Swaps and rotations, where one copy must not overwrite the source of the next.
fn carried(k: &Draft<'_>, elem: Elem) {
    let values = samples::values(elem, 64 * 6, &mut Rng::with_seed(0));
    let start = |t: u32, which: u32| values[(t * 6 + which) as usize];
    let locals: Vec<_> = (0..5).map(|which| k.loaded(elem, |t| start(t, which))).collect();
    let rotate = |ring: &[Variable]| {
        let first = k.copy(ring[0]);
        ring.windows(2).for_each(|pair| k.assign(pair[0], pair[1]));
        k.assign(ring[ring.len() - 1], first);
    };
    let pair = k.loaded(elem.x2(), |place| start(place / 2, place % 2));
    let untouched = k.create_local(elem.x2());
    k.for_range(0, k.rem(AbsolutePos, 7), |i| {
        rotate(&locals[..2]);
        k.assign(pair, k.insert(k.insert(pair, 0, k.extract(pair, 1)), 1, k.extract(pair, 0)));
        k.if_then(is_odd(k, i), || k.continue_loop());
        rotate(&locals[2..]);
        k.if_then(k.eq(i, 4), || k.assign(untouched, 1.to(elem)));
    });
    for (which, local) in (0..).zip(locals) {
        let source = |trips: u32| {
            if which < 2 { (which + trips) % 2 } else { 2 + (which - 2 + trips.div_ceil(2)) % 3 }
        };
        k.expect(&format!("local {which}"), local, |t| start(t, source(t % 7)));
    }
    k.expect("swapped components", pair, |place| start(place / 2, (place + place / 2 % 7) % 2));
    k.expect("a local that starts at zero", untouched, |place| place / 2 % 7 > 4);
}

/// A carried vector is converted from another that the same trip goes on to change.
fn narrowed_before_the_update(k: &Draft<'_>) {
    for elem in [Elem::F16, Elem::BF16] {
        let earlier = k.create_local(elem.x2());
        let wide = k.loaded(Elem::F32.x2(), |place| place % 2 * 50);
        let later = k.create_local(elem.x2());
        k.for_range(0, k.add(AbsolutePos, 1), |_| {
            k.assign(earlier, k.cast(wide, elem));
            k.assign(later, k.cast(wide, elem));
            k.assign(wide, k.add(wide, 1));
        });
        for narrow in [earlier, later] {
            k.expect("the last trip's", narrow, |place| place % 2 * 50 + place / 2);
        }
    }
}

/// The value from before a loop's last update is still wanted after it.
fn lost_copy(k: &Draft<'_>) {
    let (x, previous, older) = (set(k, 0), set(k, 0), set(k, 0));
    k.repeat(|| {
        k.assign(older, previous);
        k.assign(previous, x);
        increase(k, x, 1);
        k.break_if(k.gt(x, AbsolutePos));
    });
    k.expect("the last value", x, |t| t + 1);
    k.expect("the one before", previous, |t| t);
    k.expect("the one before that", older, |t| t.saturating_sub(1));
}

fn fresh_locals(k: &Draft<'_>) {
    let (sum, trips) = (k.create_local(U32), k.loaded(U32, |t| t % 5));
    k.for_range(0, trips, |i| {
        let fresh = k.create_local(U32);
        k.if_then(is_odd(k, i), || increase(k, fresh, 100));
        k.for_range(0, 2, |_| {
            let inner = k.create_local_undeclared(U32);
            increase(k, inner, 1);
            increase(k, fresh, inner);
        });
        increase(k, sum, fresh);
    });
    k.expect("locals zeroed on each trip", sum, |t| t % 5 * 2 + t % 5 / 2 * 100);
}

/// A variable that is assigned only deep in a loop, after its use, is no constant at the top.
fn late_assignments(k: &Draft<'_>) {
    let (x, sum) = (set(k, 1), set(k, 0));
    k.for_range(0, 3, |_| {
        increase(k, sum, k.mul(x, 10));
        k.for_range(0, 2, |j| {
            k.if_else(
                k.eq(j, 0),
                || {},
                || k.block(|| k.if_then(is_odd(k, AbsolutePos), || increase(k, x, x))),
            );
        });
    });
    k.expect("the sum", sum, |t| if t % 2 == 1 { 70 } else { 30 });
}

/// The body may change a loop's counter, end and step, but its start is read once.
fn counters(k: &Draft<'_>) {
    type Change = fn(&mut [u32; 4]);
    type Record = fn(&Draft<'_>, [Variable; 4]);
    // On the counter, start, end and step.
    let bodies: [(&str, Record, Change); 5] = [
        ("counter", |k, v| increase(k, v[0], 2), |v| v[0] += 2),
        ("start", |k, v| increase(k, v[1], 5), |v| v[1] += 5),
        ("end", |k, v| k.assign(v[2], k.sub(v[2], 1)), |v| v[2] -= 1),
        ("step", |k, v| increase(k, v[3], 1), |v| v[3] += 1),
        ("step to the counter", |k, v| k.assign(v[3], k.add(v[0], 1)), |v| v[3] = v[0] + 1),
    ];
    for (name, record, change) in bodies {
        let (start, end, step, trace) = (set(k, 1), k.copy(AbsolutePos), set(k, 1), set(k, 0));
        k.for_step(start, end, step, |i| {
            record(k, [i, start, end, step]);
            k.if_then(is_odd(k, i), || k.continue_loop());
            k.assign(trace, k.fma(trace, 3, i));
        });
        k.expect(&format!("changing the {name}"), trace, |t| {
            let (mut v, mut trace) = ([1, 1, t, 1], 0_u32);
            while v[0] < v[2] {
                change(&mut v);
                if v[0] % 2 == 0 {
                    trace = trace.wrapping_mul(3).wrapping_add(v[0]);
                }
                v[0] += v[3];
            }
            trace
        });
    }
}

/// Counters are unsigned, and never wrap.
fn bounds(k: &Draft<'_>) {
    const TOP: u32 = 1 << 31;
    // The start, end and step, and the trips, of which nine are the most allowed.
    let loops = [
        [0, 0, 1, 0],
        [5, 3, 1, 0],
        [0, 1, 1, 1],
        [1, 8, 3, 3],
        [TOP - 2, TOP + 2, 1, 4],
        [TOP, 5, 1, 0],
        [u32::MAX - 2, u32::MAX, 1, 2],
        [3, 4, u32::MAX, 1],
        [u32::MAX - 1, u32::MAX, 2, 1],
        [u32::MAX - 4, u32::MAX - 1, 2, 2],
        [0, 4_000_000_000, 1 << 30, 4],
        [0, TOP + 1, TOP, 2],
        [1, TOP, TOP, 1],
        [0, 1, 0, 9],
    ];
    for (constant_end, constant_rest) in
        [(true, true), (true, false), (false, true), (false, false)]
    {
        for [start, end, step, expected] in loops {
            let (trips, given) = (set(k, 0), |it| k.constant_if(constant_rest, U32, it));
            k.for_step(given(start), k.constant_if(constant_end, U32, end), given(step), |_| {
                increase(k, trips, 1);
                k.break_if(k.eq(trips, 9));
            });
            k.expect(&format!("the trips from {start} to {end} by {step}"), trips, |_| expected);
        }
    }
    // Nor does one that the body moves to the top, or that outlives its loop.
    let (trips, counter) = (set(k, 0), set(k, 0));
    k.apply_to(counter, Op::For, &[0.into(), 5.into(), 1.into()]);
    k.assign(counter, k.loaded(U32, |_| u32::MAX));
    increase(k, trips, 1);
    k.break_if(k.eq(trips, 9));
    k.apply(Op::End, &[]);
    k.expect("the trips of a counter that is moved to the top", trips, |_| 1);
    k.expect("that counter afterwards", counter, |_| u32::MAX);
}

/// Nothing that could fault may be hoisted out of a body that never runs.
fn zero_trips(k: &Draft<'_>) {
    let (table, far, x) = (k.input(U32, [1]), k.scalar(U32, 0x3fff_ffff), set(k, 7));
    let none = k.scalar(U32, 0);
    k.for_range(0, none, |_| k.assign(x, k.load_unchecked(table, far)));
    k.for_range(0, 3, |_| k.if_then(k.ne(none, 0), || k.assign(x, k.load_unchecked(table, far))));
    k.repeat(|| {
        k.break_if(k.eq(none, 0));
        k.store_unchecked(table, far, k.load_unchecked(table, far));
        k.break_loop();
    });
    k.expect("untouched", x, |_| 7);
}

fn nested_loops(k: &Draft<'_>) {
    // Each thread repeats at one level only.
    fn level(k: &Draft<'_>, depth: u32, x: Variable) {
        increase(k, x, 1);
        if depth < 64 {
            k.for_range(0, k.select(k.eq(AbsolutePos, depth), 2, 1), |_| level(k, depth + 1, x));
        }
    }
    let x = set(k, 0);
    level(k, 0, x);
    k.expect("64 levels of loops", x, |t| 65 + 64 - t);
}

/// A loop that loads two trips ahead, with fewer trips than that, and on past the end.
fn prefetching(k: &Draft<'_>) {
    let (tiles, sum) = (k.input(U32, [1, 10, 100, 1000]), set(k, 0));
    let (current, next) = (k.load(tiles, 0), k.load(tiles, 1));
    k.for_range(0, k.and(AbsolutePos, 7), |i| {
        increase(k, sum, current);
        k.assign(current, next);
        k.apply_to(next, Op::Load, &[tiles.into(), k.add(i, 2).into()]);
    });
    k.expect("the sum", sum, |t| [0, 1, 11, 111, 1111][(t as usize & 7).min(4)]);
}

/// More values are live across a loop than a thread has registers.
fn unrolled(k: &Draft<'_>) {
    let locals: Vec<_> = (0..300).map(|number| k.xor(AbsolutePos, number)).collect();
    k.for_range(0, k.scalar(U32, 3), |_| {
        // Not sums alone: LLVM does not finish analysing so long a chain of those.
        for pair in locals.windows(2) {
            k.assign(pair[0], k.xor(k.add(pair[0], 1), pair[1]));
        }
    });
    let all = locals.iter().fold(set(k, 0), |sum, local| k.fma(sum, 3, *local));
    k.expect("all of them", all, |t| {
        let mut values: Vec<u32> = (0..300).map(|number| t ^ number).collect();
        for at in (0..3).flat_map(|_| 0..299) {
            values[at] = (values[at] + 1) ^ values[at + 1];
        }
        values.into_iter().fold(0_u32, |sum, value| sum.wrapping_mul(3).wrapping_add(value))
    });
}
