//! `print` and `assert`: what a launch leaves in its log, in whatever order its threads have run.

use super::Test;
use super::kit::{Draft, Space};
use scopegen::ir::Builtin::{AbsolutePos, ThreadPos};
use scopegen::ir::Elem::{self, *};
use scopegen::ir::{Constant, Convention};
use scopegen::log::Log;

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("printing::every_width", Elem::ALL.iter().copied(), every_width);
    tests = tests.into_iter().map(|test| test.blocks(1, 2)).collect();
    let in_order = Test::new("printing::in_order", in_order).launched([2, 2, 2], [5, 7, 2]);
    let failing = |name: &str, write: fn(&Draft<'_>), report| Test {
        fault: Some(report),
        ..Test::new(format!("printing::{name}"), write).blocks(3, 96)
    };
    tests.extend([
        in_order.also_with(|it| it.convention = Convention::CubeCl).also_wide(),
        Test::new("printing::styles", styles).blocks(1, 1),
        Test::new("printing::among_warp_operations", among_warp_operations).blocks(1, 32),
        Test::new("printing::asserts_that_hold", asserts_that_hold).also_with(|it| it.no_alias = true),
        failing(
            "a_failure_holds_up_no_barrier",
            failure_before_a_barrier,
            "in block (1, 0, 0), thread 37: assertion failed: 133 is one too many (one of 2 failures)",
        ),
        failing(
            "a_full_log_loses_no_failure",
            failure_after_a_full_log,
            "in block (2, 0, 0), thread 95: assertion failed: the last",
        ),
        failing("all_failures_are_counted", many_failures, "assertion failed (one of 1440 failures)"),
    ]);
    tests
}

/// Two values of the type, and how each is shown.
fn extremes(elem: Elem) -> [(Constant, String); 2] {
    let float = |value: f64| (Constant::converted(elem, value), format!("{value:?}"));
    let whole = |value: i128| (Constant::converted(elem, value), value.to_string());
    match elem {
        Bool => [true, false].map(|it| (Constant::converted(Bool, it), it.to_string())),
        F64 => [-0.1, 1e300].map(float),
        _ if elem.is_float() => [-1.5, 0.25].map(float),
        _ if elem.is_signed() => [-1 << (elem.bits() - 1), (1 << (elem.bits() - 1)) - 1].map(whole),
        _ => [(1 << elem.bits()) - 1, 1].map(whole),
    }
}

/// A byte comes first, so that each value has to be aligned. No two widths have the same pattern.
fn every_width(k: &Draft<'_>, elem: Elem) {
    let extremes = extremes(elem);
    let pick = |number: u32| &extremes[number.count_ones() as usize % 2];
    let mut lines = [String::new(), String::new()];
    for item in elem.items() {
        let (width, value) = (u32::from(item.width()), k.loaded(item, |it| pick(it).0));
        k.print("{}: {} and", &[k.loaded(U8, |_| 7).into(), value.into(), extremes[0].0.into()]);
        for (thread, lines) in (0..).zip(&mut lines) {
            let shown =
                Vec::from_iter((0..width).map(|it| &*pick(thread * width + it).1)).join(", ");
            let shown = if width > 1 { format!("[{shown}]") } else { shown };
            *lines += &format!("7: {shown} and {}\n", extremes[0].1);
        }
    }
    k.expect_printed(lines.concat());
}

fn in_order(k: &Draft<'_>) {
    use scopegen::ir::Builtin::BlockPos;
    k.scalar(F32, 0.5);
    let (thread, trips) = (k.cast(ThreadPos, U32), k.scalar(U32, 3));
    k.print("block {}, thread {}", &[BlockPos.into(), ThreadPos.into()]);
    k.barrier();
    k.for_range(0, k.rem(thread, trips), |trip| k.print("trip", &[trip.into()]));
    k.exit_if(k.lt(thread, 40));
    k.print("", &[]);
    let of_thread = |block, thread| {
        let trips = String::from_iter((0..thread % 3).map(|trip| format!("trip {trip}\n")));
        format!("block {block}, thread {thread}\n{trips}{}", if thread < 40 { "" } else { "\n" })
    };
    k.expect_printed((0..8 * 70).map(|it| of_thread(it / 70, it % 70)).collect());
}

fn styles(k: &Draft<'_>) {
    let (third, minus_two) = (k.scalar(F32, 1.0 / 3.0).into(), k.scalar(I16, -2).into());
    k.print(
        "{{{}}} {:.3} {:.0} {:x} {:x} {:.2}",
        &[third, third, third, third, minus_two, minus_two],
    );
    k.print("é\t\"\\\n", &[]);
    k.print("", &[f64::NEG_INFINITY.into(), k.scalar(F16, f64::NAN).into(), (-0.0).into()]);
    k.print("", &[minus_two; 16]);
    let sixteen = ["-2"; 16].join(" ");
    k.expect_printed(format!(
        "{{0.33333334}} 0.333 0 3eaaaaab fffe -2\né\t\"\\\n\n-inf nan -0.0\n{sixteen}\n"
    ));
}

/// The lanes that write an entry meet the others again.
fn among_warp_operations(k: &Draft<'_>) {
    k.if_then(k.eq(k.rem(ThreadPos, 8), 1), || {
        k.print("{} of", &[ThreadPos.into(), k.warp_sum(ThreadPos).into()]);
        k.print("", &[k.warp_max(ThreadPos).into()]);
    });
    k.expect("the sum afterwards", k.warp_sum(ThreadPos), |_| 496);
    k.expect_printed([1, 9, 17, 25].map(|lane| format!("{lane} of 52\n25\n")).concat());
}

fn asserts_that_hold(k: &Draft<'_>) {
    let value = k.loaded(U32, |thread| thread + 1);
    k.assert(true, "", &[]);
    k.assert(k.gt(value, ThreadPos), "{} is too small", &[value.into()]);
    k.if_then(k.eq(value, 0), || k.assert(false, "it is never reached", &[]));
    k.expect("the value", value, |thread| thread + 1);
    k.expect_printed(String::new());
}

fn failure_before_a_barrier(k: &Draft<'_>) {
    let (cells, position) = (k.scratch(Space::Shared, U32, 96), k.loaded(U32, |thread| thread));
    k.assert(k.ne(k.rem(position, 140), 133), "{} is one too many", &[position.into()]);
    k.store(cells, ThreadPos, position);
    k.barrier();
    let opposite = k.load(cells, k.sub(95, ThreadPos));
    k.expect("the opposite thread's position", opposite, |it| it / 96 * 96 + 95 - it % 96);
}

fn failure_after_a_full_log(k: &Draft<'_>) {
    k.for_range(0, k.scalar(U32, 2), |_| k.print("the same", &[]));
    k.assert(k.lt(AbsolutePos, k.threads() - 1), "the last", &[]);
    // Each entry takes 32 bytes, and one that starts before the margin is kept.
    let full = format!("[the log is full: {} more lines]\n", 2 * k.threads() - 11);
    k.expect_printed_in(Log::LEAST_SIZE + 10 * 32 + 16, "the same\n".repeat(11) + &full);
}

fn many_failures(k: &Draft<'_>) {
    k.if_then(k.eq(AbsolutePos, 0), || k.print("failures crowd out no line", &[]));
    k.for_range(0, k.scalar(U32, 5), |_| k.assert(false, "", &[]));
    k.expect_printed("failures crowd out no line\n".into());
}
