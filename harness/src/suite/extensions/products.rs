//! A warp group's products.

use super::{element, needing, place_in_tiles, row_of};
use crate::suite::kit::{Draft, Number, factors};
use crate::suite::{Test, Trace};
use scopegen::ir::Builtin::{BlockSize, ThreadPos};
use scopegen::ir::Elem::{self, BF16, F8E4M3, F16, F32, I8, I32, U8, U32};
use scopegen::ir::Extension::{GroupProducts, TensorCopies};
use scopegen::ir::Variable;
use std::ops::Range;

/// A test factor is as deep as this many products.
const STEPS: u32 = 4;

/// Where a factor is.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// In a bare array.
    Array,
    /// Row-major, with this swizzle.
    Rows(u32),
    Columns(u32),
    Registers,
}

use Place::{Array, Columns, Registers, Rows};

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    let mut add = |name: String, types, places, columns| {
        let name = format!("products::{name}::{}", factors::name(types));
        tests.push(Test::new(name, move |k| product(k, types, places, columns)));
    };
    for types @ [a, b] in factors::PAIRS {
        let widths: &[u32] = if a == b { &[8, 16, 24, 48, 256] } else { &[16] };
        widths.iter().for_each(|columns| add(format!("n{columns}"), types, [Array; 2], *columns));
        add("in_registers".into(), types, [Registers, Rows(128)], 32);
    }
    add("n104".into(), [F8E4M3; 2], [Array; 2], 104);
    add("n240".into(), [I8; 2], [Array; 2], 240);
    for elem in [F16, BF16, F32, I8, U8, F8E4M3, Elem::F8E5M2] {
        add("swizzles_32_64".into(), [elem; 2], [Rows(32), Rows(64)], 24);
    }
    add("swizzles_64_32".into(), [F16; 2], [Rows(64), Rows(32)], 24);
    for (swizzle, elem) in [(32, F16), (64, F16), (128, F16), (128, BF16)] {
        let across = Columns(swizzle);
        for (name, places) in [
            ("a", [across, Array]),
            ("b", [Array, across]),
            ("both", [across; 2]),
            ("b_by_registers", [Registers, across]),
        ] {
            add(format!("transposed::{name}::swizzle_{swizzle}"), [elem; 2], places, swizzle);
        }
    }
    tests.extend(Test::for_each("products::rescaled", [BF16, F8E4M3, I8], rescaled));
    tests.extend(named!("products", [chained, sums_wrap]));
    let faulting = |name, write: fn(&Draft<'_>), report, trace| {
        let test = Test::new(format!("products::{name}"), write).faulting(report);
        Test { undefined: Some(trace), ..test }
    };
    let unused = Trace::Lost("nothing reads the sums");
    tests.extend([
        // ptxas adds the wait that is missing.
        faulting("read_before_the_wait", read_early, "before the wait", Trace::Foldable),
        faulting("overwritten", overwritten, "written before the wait", Trace::Kept),
        faulting("written_before_the_wait", written_early, "before the wait", unused),
        faulting("declared_before_the_wait", declared_early, "uses the accumulator", unused),
        faulting("next_trip_before_the_wait", next_trip, "trip ends before the wait", unused),
        faulting("other_depth_before_the_wait", other_depth, "another size", unused),
        faulting("misplaced_columns", misplaced_columns, "multiple of 8 swizzled lines", unused),
    ]);
    let tests = tests.into_iter().map(|test| test.blocks(1, 128)).collect();
    needing(&[TensorCopies, GroupProducts], tests)
}

/// The operand for each step, of so many `rows` of test matrix `seed`.
fn factor(k: &Draft<'_>, elem: Elem, place: Place, seed: u32, rows: u32) -> Vec<Variable> {
    let (size, depth, item) = (elem.size(), factors::depth(elem), row_of(elem));
    let number = |row, inner| factors::stored(elem, factors::value(elem, seed, row, inner));
    let line = match place {
        Array => 128,
        Rows(line) | Columns(line) => line,
        Registers => {
            let held = |step, it| {
                let (row, inner) = place_in_tiles(it, depth / 2);
                number(it / (16 * depth) * 16 + row, step * depth + inner)
            };
            return (0..STEPS).map(|step| k.loaded(item, |it| held(step, it))).collect();
        }
    };
    let panel_bytes = STEPS * depth * line;
    let address = |row: u32, inner: u32| match place {
        Columns(_) => row * size / line * panel_bytes + inner * line + row * size % line,
        _ => (inner * size / line * rows + row) * line + inner * size % line,
    };
    let mut memory = vec![0.to(elem); (rows * STEPS * depth) as usize];
    for (row, inner) in (0..rows).flat_map(|row| (0..STEPS * depth).map(move |it| (row, it))) {
        let byte = address(row, inner);
        memory[((byte ^ (byte / 128 % (line / 16) * 16)) / size) as usize] = number(row, inner);
    }
    let (global, shared) = (k.input(item, memory), k.create_shared_aligned(item, rows * STEPS * 2));
    k.for_step(ThreadPos, k.len(shared), BlockSize, |it| k.store(shared, it, k.load(global, it)));
    k.async_fence();
    k.barrier();
    let operand = |step| {
        let rest = k.create_slice(shared, address(0, step * depth) / 16, k.len(shared));
        match place {
            Rows(_) => k.row_major_factor(rest, line),
            Columns(_) => k.col_major_factor(rest, line, panel_bytes),
            _ => rest,
        }
    };
    (0..STEPS).map(operand).collect()
}

/// The two factors of each step.
fn steps(
    k: &Draft<'_>,
    types: [Elem; 2],
    places: [Place; 2],
    columns: u32,
) -> Vec<(Variable, Variable)> {
    let a = factor(k, types[0], places[0], 0, 64);
    a.into_iter().zip(factor(k, types[1], places[1], 1, columns)).collect()
}

fn dot([a, b]: [Elem; 2], steps: Range<u32>, row: u32, column: u32) -> i32 {
    let inner = steps.start * factors::depth(a)..steps.end * factors::depth(a);
    inner.map(|it| factors::value(a, 0, row, it) * factors::value(b, 1, column, it)).sum()
}

/// The row and column of the number `thread × 8 + component` of the sums from the column `left` on.
fn place_in_sums(number: u32, left: u32) -> (u32, u32) {
    let (row, column) = place_in_tiles(number, 8);
    (number / 256 * 16 + row, left + column)
}

fn finish(k: &Draft<'_>) {
    k.commit_products();
    k.wait_products(0);
}

/// What lies past the last column reads as zero.
fn expect_sums(
    k: &Draft<'_>,
    label: &str,
    sums: Variable,
    columns: u32,
    value: impl Fn(u32, u32) -> i32,
) {
    for left in (0..columns).step_by(16) {
        k.expect(label, k.read_accumulator(sums, left), |number| {
            let (row, column) = place_in_sums(number, left);
            if column < columns { value(row, column) } else { 0 }
        });
    }
}

fn product(k: &Draft<'_>, types: [Elem; 2], places: [Place; 2], columns: u32) {
    let (steps, sums) =
        (steps(k, types, places, columns), k.create_accumulator_of(types[0].sums(), columns));
    steps.iter().for_each(|&(a, b)| k.group_mma(sums, a, b, true));
    finish(k);
    expect_sums(k, "from zero", sums, columns, |row, column| dot(types, 0..STEPS, row, column));
    (1..3).for_each(|step| k.group_mma(sums, steps[step].0, steps[step].1, step > 1));
    finish(k);
    expect_sums(k, "started afresh", sums, columns, |row, column| dot(types, 1..3, row, column));
}

/// The sums are given a start, and on each trip of a loop are negated before more is added.
fn rescaled(k: &Draft<'_>, elem: Elem) {
    const COLUMNS: u32 = 24;
    let (steps, sums) =
        (steps(k, [elem; 2], [Array; 2], COLUMNS), k.create_accumulator_of(elem.sums(), COLUMNS));
    for left in [0, 16] {
        let start = k.loaded(elem.sums().x8(), |number| {
            let (row, column) = place_in_sums(number, left);
            element(2, row, column)
        });
        k.write_accumulator(sums, left, start);
    }
    let scale = k.scalar(elem.sums(), -1);
    k.for_range(0, k.scalar(U32, 3), |_| {
        for left in [0, 16] {
            k.write_accumulator(sums, left, k.mul(k.read_accumulator(sums, left), scale));
        }
        steps.iter().for_each(|&(a, b)| k.group_mma(sums, a, b, true));
        finish(k);
    });
    expect_sums(k, "the sums", sums, COLUMNS, |row, column| {
        dot([elem; 2], 0..STEPS, row, column) - element(2, row, column)
    });
}

/// As in attention: on each trip, the sums of one product are the first factor of another.
fn chained(k: &Draft<'_>) {
    let (first, values) =
        (steps(k, [F16; 2], [Array; 2], 64), factor(k, F16, Columns(128), 2, 128));
    let (scores, sums) = (k.create_accumulator(64), k.create_accumulator(128));
    k.for_range(0, k.scalar(U32, 2), |_| {
        (0..2).for_each(|step| k.group_mma(scores, first[step].0, first[step].1, step > 0));
        finish(k);
        let weights = [0, 16, 32, 48].map(|left| k.cast(k.read_accumulator(scores, left), F16));
        weights.iter().zip(&values).for_each(|(a, b)| k.group_mma(sums, *a, *b, true));
        finish(k);
    });
    expect_sums(k, "the sums", sums, 128, |row, column| {
        2 * (0..64).map(|it| dot([F16; 2], 0..2, row, it) * element(2, column, it)).sum::<i32>()
    });
}

fn sums_wrap(k: &Draft<'_>) {
    let ((a, b), sums) = (steps(k, [U8; 2], [Array; 2], 16)[0], k.create_accumulator_of(I32, 16));
    k.write_accumulator(sums, 0, i32::MAX);
    k.group_mma(sums, a, b, true);
    finish(k);
    expect_sums(k, "the sums", sums, 16, |row, column| {
        dot([U8; 2], 0..1, row, column).wrapping_add(i32::MAX)
    });
}

/// Gives the second factor and the sums.
fn under_way(k: &Draft<'_>) -> [Variable; 2] {
    let ((a, b), sums) = (steps(k, [F16; 2], [Array; 2], 16)[0], k.create_accumulator(16));
    k.group_mma(sums, a, b, true);
    k.commit_products();
    [b, sums]
}

fn read_early(k: &Draft<'_>) {
    let [_, sums] = under_way(k);
    k.wait_products(1);
    k.read_accumulator(sums, 0);
}

fn written_early(k: &Draft<'_>) {
    let [_, sums] = under_way(k);
    k.write_accumulator(sums, 0, 1.0);
    k.wait_products(0);
}

fn declared_early(k: &Draft<'_>) {
    let (a, b) = steps(k, [F16; 2], [Array; 2], 16)[0];
    k.for_range(0, 2, |_| {
        k.group_mma(k.create_accumulator(16), a, b, true);
        k.commit_products();
    });
    k.wait_products(0);
}

fn overwritten(k: &Draft<'_>) {
    let [b, sums] = under_way(k);
    k.store(b, ThreadPos, 9.0);
    k.wait_products(0);
    // ptxas drops a product whose sums go unused.
    k.expect("the sums", k.read_accumulator(sums, 0), |_| 0);
}

fn next_trip(k: &Draft<'_>) {
    let ((a, b), sums) = (steps(k, [F16; 2], [Registers, Array], 16)[0], k.create_accumulator(16));
    k.for_range(0, 2, |_| {
        k.wait_products(0);
        k.group_mma(sums, a, b, true);
        k.commit_products();
    });
    k.wait_products(0);
}

fn other_depth(k: &Draft<'_>) {
    let ((a, b), [_, sums]) = (steps(k, [F32; 2], [Array; 2], 16)[0], under_way(k));
    k.group_mma(sums, a, b, true);
    finish(k);
}

fn misplaced_columns(k: &Draft<'_>) {
    let ((a, b), sums) = (steps(k, [F16; 2], [Array; 2], 64)[1], k.create_accumulator(64));
    k.group_mma(sums, a, k.col_major_factor(b, 128, 0), true);
    finish(k);
}
