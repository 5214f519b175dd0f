//! Cache hints, which never change a result.

use crate::suite::Test;
use crate::suite::kit::{Draft, Space};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::CacheHint;
use scopegen::ir::Elem::{F16, F32, F64, I8, U32};

pub(super) fn tests() -> Vec<Test> {
    let tests = Test::for_each("memory::hints", CacheHint::ALL.iter().copied(), hinted);
    tests.into_iter().map(|test| test.also_with(|it| it.no_alias = true)).collect()
}

fn hinted(k: &Draft<'_>, hint: CacheHint) {
    for item in [I8.into(), F16.into(), U32.into(), F64.into(), F32.x4(), U32.x8()] {
        let width = u32::from(item.width());
        let value = |it: u32| (it % 199) as i32 - 99;
        let input = k.input(item, (0..60 * width).map(value));
        let read = k.load_hinted(input, ThreadPos, hint);
        let own = |it: u32| if it < 60 * width { value(it) } else { 0 };
        k.expect("a read", read, own);
        k.expect("at a constant", k.load_hinted(input, 1, hint), |it| own(width + it % width));

        // Whichever way an item was read before, a write with the hint must replace it.
        let cells = k.holding(Space::Global, item, (0..62 * width).map(|_| 1));
        let reads = |what, expected: &dyn Fn(u32) -> i32| {
            for hint in [CacheHint::Default, hint] {
                let read = k.load_hinted(cells, ThreadPos, hint);
                k.expect(what, read, |it| if it < 62 * width { expected(it) } else { 0 });
            }
            k.barrier();
        };
        reads("before a write", &|_| 1);
        k.store_hinted(cells, k.xor(ThreadPos, 63), read, hint);
        k.barrier();
        reads("after it", &|it| own(it ^ (63 * width)));
    }
}
