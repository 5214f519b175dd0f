//! `switch`: which arm runs, and what its lanes may do there.

use super::{increase, set};
use crate::suite::Test;
use crate::suite::indices::integers;
use crate::suite::kit::Draft;
use crate::suite::kit::number::{Number, highest, integer, lowest};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::{self, I64, U32, U64};
use scopegen::ir::{Op, Variable};

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("control::switch", integers(), selectors);
    tests.extend(named!("control::switch", [read_once, few_arms, most_arms, jumps, barriers]));
    let partial = |test: Test| test.blocks(1, 83);
    tests.extend(Test::per_warp_size("control::switch::active_lanes", active_lanes).map(partial));
    tests
}

fn selectors(k: &Draft<'_>, elem: Elem) {
    let mut labels = vec![5, 2, highest(elem), 1, 3, -1, 257, (1 << 32) + 2, lowest(elem)];
    labels.retain(|it| (lowest(elem)..=highest(elem)).contains(it));
    // Each label, and numbers that differ from it in one bit.
    let flips = [0, 1, 1 << (elem.bits() / 2), 1 << (elem.bits() - 1)];
    let values: Vec<_> = flips
        .iter()
        .flat_map(|flip| labels.iter().map(move |it| integer((it ^ flip).to(elem))))
        .collect();
    let check = |selector: Variable, has_default: bool, value: &dyn Fn(u32) -> i128| {
        let arm = set(k, 100);
        k.switch(selector, || {
            for (number, label) in labels.iter().enumerate() {
                let types = [elem, if *label < 0 { I64 } else { U64 }];
                k.apply(Op::Case, &[label.to(types[number % 2]).into()]);
                increase(k, arm, number + 1);
                k.apply(Op::End, &[]);
            }
            if has_default {
                k.default_case(|| increase(k, arm, 50));
            }
        });
        k.expect("the arm", arm, |t| match labels.iter().position(|it| *it == value(t)) {
            Some(number) => 101 + number as u32,
            None => 100 + 50 * u32::from(has_default),
        });
    };
    let own = |t: u32| values[t as usize % values.len()];
    check(k.loaded(elem, own), false, &own);
    // The sum may leave a carry above a narrow type's bits.
    check(k.add(k.loaded(elem, |t| own(t) - 100), 100), true, &own);
    for (number, value) in values.iter().enumerate().step_by(3) {
        check(k.constant(value.to(elem)), number % 2 == 0, &|_| *value);
        check(k.scalar(elem, *value), number % 2 == 1, &|_| *value);
    }
}

/// An arm that assigns the selector does not lead to another.
fn read_once(k: &Draft<'_>) {
    let state = k.loaded(U32, |t| t % 5);
    k.for_range(0, k.scalar(U32, 2), |_| {
        k.switch(state, || {
            (0..3).for_each(|label| k.case(label, || increase(k, state, 1)));
            k.default_case(|| increase(k, state, 10));
        });
    });
    k.expect("the state", state, |t| [2, 3, 13, 23, 24][t as usize % 5]);
}

fn few_arms(k: &Draft<'_>) {
    let (selector, total) = (k.rem(ThreadPos, 3), set(k, 0));
    k.switch(selector, || ());
    k.switch(selector, || k.default_case(|| increase(k, total, 1)));
    k.switch(selector, || k.case(1, || increase(k, total, 10)));
    k.switch(selector, || {
        k.case(0, || ());
        k.default_case(|| k.switch(selector, || k.case(2, || increase(k, total, 100))));
    });
    k.expect("the total", total, |t| [1, 11, 101][t as usize % 3]);
}

fn most_arms(k: &Draft<'_>) {
    let (result, selector) = (set(k, 0), |t: u32| 1025 - t * t / 4);
    k.switch(k.loaded(U32, selector), || {
        (0..1024).for_each(|label| k.case(label, || k.assign(result, label * label)));
        k.default_case(|| k.assign(result, 7));
    });
    k.expect("the result", result, |t| if selector(t) < 1024 { selector(t).pow(2) } else { 7 });
}

/// `break` and `continue` belong to the nearest loop, whether outside the `switch` or in an arm.
fn jumps(k: &Draft<'_>) {
    let total = set(k, 1);
    k.for_range(0, 6, |trip| {
        k.switch(k.rem(k.fma(trip, trip, ThreadPos), 17), || {
            k.case(3, || k.break_loop());
            k.case(4, || k.continue_loop());
            k.case(5, || k.exit_if(k.gt(trip, 1)));
            k.case(6, || {
                k.repeat(|| k.break_loop());
                increase(k, total, 1000);
            });
            k.case(7, || k.exit());
            k.default_case(|| increase(k, total, trip));
        });
        k.assign(total, k.mul(total, 3));
    });
    k.expect("the total", total, |t| {
        let mut total = 1;
        for trip in 0..6 {
            total += match (trip * trip + t) % 17 {
                3 => break,
                4 => continue,
                5 if trip <= 1 => 0,
                5 | 7 => return None,
                6 => 1000,
                _ => trip,
            };
            total *= 3;
        }
        Some(total)
    });
}

/// The whole block takes one arm on each trip.
fn barriers(k: &Draft<'_>) {
    let (cells, value) = (k.create_shared(U32, 64), k.copy(ThreadPos));
    let exchange = |mask: u32| {
        k.store(cells, ThreadPos, value);
        k.barrier();
        k.assign(value, k.load(cells, k.xor(ThreadPos, mask)));
        k.barrier();
    };
    k.for_range(0, k.scalar(U32, 3), |trip| {
        k.switch(trip, || {
            k.case(2, || exchange(33));
            k.case(0, || exchange(2));
            k.default_case(|| exchange(52));
        });
    });
    k.expect("the value", value, |t| t ^ 33 ^ 2 ^ 52);
}

/// Each arm has the lanes that chose it on this trip, and those that stay in the loop meet again after it.
fn active_lanes(k: &Draft<'_>, lanes: u32) {
    let arm = |t: u32, trip: u32| ((t * t / 3 + trip * t) % 7).min(3);
    let (total, own) = (k.zero(U64), k.loaded(U32, |t| t * t / 3));
    let include = || k.assign(total, k.fma(total, 31, k.ballot(true)));
    k.for_range(0, 3, |trip| {
        k.switch(k.rem(k.fma(trip, ThreadPos, own), 7), || {
            k.case(0, include);
            k.case(1, || {
                include();
                k.break_loop();
            });
            k.case(2, || k.continue_loop());
            k.default_case(include);
        });
        include();
    });
    include();
    k.expect("the hash of the ballots", total, |t| {
        let first = t - t % lanes;
        let ballot = |is_active: &dyn Fn(u32) -> bool| {
            let warp = first..k.threads().min(first + lanes);
            warp.filter(|it| is_active(*it)).map(|it| 1_u64 << (it - first)).sum::<u64>()
        };
        let mut ballots = Vec::new();
        let has_stayed = |t, trip| (0..trip).all(|earlier| arm(t, earlier) != 1);
        for trip in (0..3).filter(|trip| has_stayed(t, *trip) && arm(t, *trip) != 2) {
            ballots.push(ballot(&|it| has_stayed(it, trip) && arm(it, trip) == arm(t, trip)));
            if arm(t, trip) != 1 {
                ballots.push(ballot(&|it| has_stayed(it, trip + 1) && arm(it, trip) != 2));
            }
        }
        ballots.push(ballot(&|_| true));
        ballots.into_iter().fold(0_u64, |hash, it| hash.wrapping_mul(31).wrapping_add(it))
    });
}
