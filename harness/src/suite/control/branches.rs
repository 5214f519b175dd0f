//! Branches, joins and early exits.

use super::{increase, is_odd, set};
use crate::suite::Test;
use crate::suite::kit::Draft;
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::Variable;

pub(super) fn tests() -> Vec<Test> {
    named!(
        "control",
        [
            constant_conditions,
            code_after_exits,
            after_the_join,
            changed_conditions,
            nested_exits,
            nested_ifs,
            nothing_to_do
        ]
    )
}

fn constant_conditions(k: &Draft<'_>) {
    let x = set(k, 1);
    k.if_then(false, || k.exit());
    k.if_else(true, || increase(k, x, 2), || k.assign(x, 100));
    k.if_else(k.lt(x, 3), || k.assign(x, 200), || increase(k, x, 4));
    k.if_then(false, || k.if_else(true, || k.assign(x, 300), || k.repeat(|| k.break_loop())));
    k.expect("after constant branches", x, |_| 7);

    // It is constant on the first trip only.
    let (first, sum) = (k.create_with_value(true, Elem::Bool), set(k, 0));
    k.for_range(0, 3, |_| {
        k.if_else(first, || increase(k, sum, 100), || increase(k, sum, 1));
        k.assign(first, false);
        k.break_if(false);
    });
    k.expect("a flag cleared in a loop", sum, |_| 102);
    k.if_then(true, || k.exit());
    k.expect("after a constant return", x, |_| None::<u32>);
}

fn code_after_exits(k: &Draft<'_>) {
    let x = set(k, 1);
    k.repeat(|| {
        increase(k, x, 1);
        k.break_loop();
        k.for_range(0, 2, |_| k.assign(x, 100));
    });
    k.for_range(0, 3, |i| {
        increase(k, x, i);
        k.continue_loop();
        k.exit();
    });
    k.for_range(0, 3, |_| {
        increase(k, x, 10);
        k.if_else(is_odd(k, AbsolutePos), || k.break_loop(), || k.continue_loop());
        k.assign(x, 200);
    });
    k.repeat(|| k.block(|| k.break_loop()));
    k.expect("after dead code", x, |t| if t % 2 == 1 { 15 } else { 35 });
    k.repeat(|| k.if_else(is_odd(k, AbsolutePos), || k.exit(), || k.exit()));
    k.expect("after a loop that only returns", x, |_| None::<u32>);
}

/// A value from one arm, or from a loop's body, is not there for those who went another way.
fn after_the_join(k: &Draft<'_>) {
    let (x, seen) = (k.loaded(U32, |t| t + 5), set(k, 0));
    let table = k.input(U32, 100..164);
    let work = |factor: u32| k.add(k.mul(x, factor), k.load(table, AbsolutePos));
    let expected = |factor: u32| move |t| (t + 5) * factor + 100 + t;
    k.if_then(is_odd(k, x), || increase(k, seen, work(3)));
    k.expect("after an if", work(3), expected(3));
    k.if_else(is_odd(k, x), || increase(k, seen, work(5)), || increase(k, seen, work(5)));
    k.expect("after both arms", work(5), expected(5));
    k.for_range(0, k.and(x, 1), |_| increase(k, seen, work(7)));
    k.expect("after a loop", work(7), expected(7));
    k.repeat(|| {
        k.break_if(is_odd(k, x));
        increase(k, seen, work(9));
        k.break_loop();
    });
    k.expect("after an early break", work(9), expected(9));
    let taken = |t: u32| if t % 2 == 1 { &[5, 9][..] } else { &[3, 5, 7] };
    k.expect("the arms", seen, |t| taken(t).iter().map(|it| expected(*it)(t)).sum::<u32>());
}

/// A branch tests its condition once, and an expression is stale once an operand is assigned.
fn changed_conditions(k: &Draft<'_>) {
    let (flag, x) = (is_odd(k, AbsolutePos), k.copy(AbsolutePos));
    let before = k.mul(x, 3);
    let then = || {
        k.assign(flag, false);
        increase(k, x, 10);
    };
    k.if_else(flag, then, || k.assign(flag, true));
    k.expect("the flag", flag, |t| t % 2 == 0);
    k.expect("the old product", before, |t| t * 3);
    k.expect("the new product", k.mul(x, 3), |t| (t + t % 2 * 10) * 3);
}

fn nested_exits(k: &Draft<'_>) {
    let sum = set(k, 0);
    k.for_range(0, 4, |i| {
        k.for_range(0, 4, |j| {
            let here = k.fma(i, 4, j);
            k.if_then(k.ge(j, 1), || {
                k.if_then(k.eq(j, k.and(AbsolutePos, 3)), || k.continue_loop());
                k.break_if(k.eq(k.add(i, j), k.shr(AbsolutePos, 3)));
                k.exit_if(k.eq(k.add(here, 40), AbsolutePos));
            });
            increase(k, sum, k.shl(1, here));
        });
        increase(k, sum, 1 << 16);
    });
    k.expect("the trips that ran to their end", sum, |t| {
        let mut sum = 4 << 16;
        for i in 0..4 {
            for j in (0..4).filter(|j| *j == 0 || *j != t & 3) {
                match j {
                    1.. if i + j == t >> 3 => break,
                    1.. if i * 4 + j + 40 == t => return None,
                    _ => sum += 1 << (i * 4 + j),
                }
            }
        }
        Some(sum)
    });
}

fn nested_ifs(k: &Draft<'_>) {
    fn level(k: &Draft<'_>, depth: u32, x: Variable) {
        if depth < 64 {
            k.if_else(
                k.gt(AbsolutePos, depth),
                || level(k, depth + 1, x),
                || k.assign(x, depth * 100),
            );
            increase(k, x, 1);
        }
    }
    let x = set(k, 0);
    level(k, 0, x);
    k.expect("64 levels of branches", x, |t| t * 101 + 1);
}

fn nothing_to_do(k: &Draft<'_>) {
    let unused = k.input(U32, [1, 2, 3]);
    k.if_else(is_odd(k, k.load(unused, 0)), || {}, || {});
    k.for_range(0, AbsolutePos, |_| {});
}
