//! A warp group's products, and its registers.

use super::{element, needing, place_in_tiles};
use crate::suite::kit::Draft;
use crate::suite::{Test, Trace};
use scopegen::ir::Builtin::{BlockSize, ThreadPos};
use scopegen::ir::Elem::{self, BF16, F16};
use scopegen::ir::Extension::{GroupProducts, RegisterReallocation, TensorCopies};
use scopegen::ir::Variable;

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for columns in [16, 48, 256] {
        let family = format!("products::n{columns}");
        tests
            .extend(Test::for_each(&family, [F16, BF16], move |k, elem| product(k, elem, columns)));
    }
    let early = Test::new("products::read_before_the_wait", read_early).faulting("before the wait");
    // ptxas adds the wait that is missing.
    tests.push(Test { undefined: Some(Trace::Foldable), ..early });
    tests.push(Test::new("products::overwritten", overwritten).faulting("written before the wait"));
    let tests = tests.into_iter().map(|test| test.blocks(1, 128)).collect();
    let mut tests = needing(&[TensorCopies, GroupProducts], tests);
    let registers = |name, write: fn(&Draft<'_>)| {
        Test::new(format!("registers::{name}"), write)
            .blocks(1, 384)
            .needing(&[RegisterReallocation])
    };
    tests.push(registers("handed_over", handed_over));
    tests.push(registers("never_given_up", |k| k.grow_registers(232)).faulting("never finishes"));
    tests
}

/// Rows of 64 elements of test matrix `seed`, swizzled.
fn factor(k: &Draft<'_>, elem: Elem, seed: u32, rows: u32) -> Variable {
    let global = k.input(elem.x8(), (0..rows * 64).map(|it| element(seed, it / 64, it % 64)));
    let shared = k.create_shared_aligned(elem.x8(), rows * 8);
    k.for_step(ThreadPos, rows * 8, BlockSize, |piece| {
        k.store(shared, k.xor(piece, k.rem(k.div(piece, 8), 8)), k.load(global, piece));
    });
    k.async_fence();
    k.barrier();
    shared
}

/// Starts the product of the factors' columns from `16 × step`.
fn start(k: &Draft<'_>, sums: Variable, factors: [Variable; 2], step: u32, accumulate: bool) {
    let [a, b] = factors.map(|it| k.create_slice(it, 2 * step, k.len(it)));
    k.group_mma(sums, a, b, accumulate);
}

fn product(k: &Draft<'_>, elem: Elem, columns: u32) {
    let (factors, sums) =
        ([factor(k, elem, 0, 64), factor(k, elem, 1, columns)], k.create_accumulator(columns));
    let check = |label, inner: std::ops::Range<u32>| {
        k.commit_products();
        k.wait_products(0);
        for left in (0..columns).step_by(16) {
            k.expect(label, k.read_accumulator(sums, left), |number| {
                let (row, column) = place_in_tiles(number);
                let term =
                    |it| element(0, number / 256 * 16 + row, it) * element(1, left + column, it);
                inner.clone().map(term).sum::<i32>()
            });
        }
    };
    (0..4).for_each(|step| start(k, sums, factors, step, true));
    check("from zero", 0..64);
    (1..3).for_each(|step| start(k, sums, factors, step, step > 1));
    check("started afresh", 16..48);
}

fn under_way(k: &Draft<'_>) -> [Variable; 2] {
    let (factors, sums) =
        ([factor(k, F16, 0, 64), factor(k, F16, 1, 16)], k.create_accumulator(16));
    start(k, sums, factors, 0, true);
    k.commit_products();
    [factors[1], sums]
}

fn read_early(k: &Draft<'_>) {
    let [_, sums] = under_way(k);
    k.wait_products(1);
    k.read_accumulator(sums, 0);
}

fn overwritten(k: &Draft<'_>) {
    let [b, sums] = under_way(k);
    k.store(b, ThreadPos, 9.0);
    k.wait_products(0);
    // ptxas drops a product whose sums go unused.
    k.expect("the sums", k.read_accumulator(sums, 0), |_| 0);
}

fn handed_over(k: &Draft<'_>) {
    let role = k.zero(Elem::U32);
    let shrink = || {
        k.shrink_registers(40);
        k.assign(role, 1);
    };
    let grow = || {
        k.grow_registers(232);
        k.assign(role, 2);
    };
    k.if_else(k.ge(ThreadPos, 256), shrink, grow);
    k.expect("the role", role, |thread| if thread < 256 { 2 } else { 1 });
}
