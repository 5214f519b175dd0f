//! Asynchronous copies.

use super::needing;
use crate::suite::Test;
use crate::suite::kit::Draft;
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::Extension::AsyncCopies;
use scopegen::ir::{Bounds, Item, Variable};

pub(super) fn tests() -> Vec<Test> {
    let copyable = Elem::ALL.iter().flat_map(|elem| elem.items()).filter(|item| item.size() >= 4);
    let mut tests = Test::for_each("copies::items", copyable, reversed);
    tests.extend(named!("copies", [groups_in_order, constant_places]));
    tests.push(Test::new("copies::read_before_the_wait", read_early).faulting("before the wait"));
    tests.push(Test::new("copies::uncommitted", uncommitted).faulting("before the wait"));
    tests.push(Test::new("copies::overwritten", overwritten).faulting("written before the wait"));
    needing(&[AsyncCopies], tests)
}

/// The last four threads read past the end.
fn reversed(k: &Draft<'_>, item: Item) {
    let (width, value) = (u32::from(item.width()), |number: u32| number % 101);
    let (global, shared) = (k.input(item, (0..60 * width).map(value)), k.create_shared(item, 64));
    k.copy_async(shared, k.sub(63, ThreadPos), global, ThreadPos, Bounds::Default);
    k.commit_copies();
    k.wait_copies(0);
    k.barrier();
    k.expect("the copy", k.load(shared, ThreadPos), |number| match 63 - number / width {
        60.. => 0,
        source => value(source * width + number % width),
    });
}

/// Starts a copy of `64 × number + thread` and gives the array it goes to.
fn start(k: &Draft<'_>, number: u32) -> Variable {
    let (global, shared) = (k.input(U32, 64 * number..64 * number + 64), k.create_shared(U32, 64));
    k.copy_async(shared, ThreadPos, global, ThreadPos, Bounds::Unchecked);
    shared
}

fn three_groups(k: &Draft<'_>) -> [Variable; 3] {
    [0, 1, 2].map(|number| {
        let shared = start(k, number);
        k.commit_copies();
        shared
    })
}

fn groups_in_order(k: &Draft<'_>) {
    for (number, shared) in (0..).zip(three_groups(k)) {
        k.wait_copies(2 - number);
        k.expect("a group", k.load(shared, ThreadPos), |thread| 64 * number + thread);
    }
}

fn constant_places(k: &Draft<'_>) {
    let (global, shared) = (k.input(U32.x8(), 0..32), k.create_shared(U32.x8(), 3));
    super::in_first_thread(k, || {
        k.copy_async(shared, 1, global, 3, Bounds::Default);
        k.copy_async(shared, 2, k.create_slice(global, 1, 3), 2, Bounds::Default);
        k.copy_async(shared, 3, global, 0, Bounds::Default);
        k.commit_copies();
        k.wait_copies(0);
    });
    k.barrier();
    k.expect("in range", k.load(shared, 1), |number| 24 + number % 8);
    k.expect("past the slice", k.load(shared, 2), |_| 0);
}

fn read_early(k: &Draft<'_>) {
    let [_, second, _] = three_groups(k);
    k.wait_copies(2);
    k.expect("the second group", k.load(second, ThreadPos), |thread| 64 + thread);
}

fn uncommitted(k: &Draft<'_>) {
    let shared = start(k, 0);
    k.wait_copies(0);
    k.expect("no group", k.load(shared, ThreadPos), |thread| thread);
}

fn overwritten(k: &Draft<'_>) {
    let [first, ..] = three_groups(k);
    k.store(first, ThreadPos, 7);
    k.wait_copies(0);
}
