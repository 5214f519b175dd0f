//! Shared arrays whose length the launch gives.

use crate::suite::Test;
use crate::suite::kit::{Draft, Space};
use scopegen::ir::Builtin::{BlockSize, ThreadPos};
use scopegen::ir::Elem::{F32, U8, U32, U64};
use scopegen::ir::{Convention, Item};

pub(super) fn tests() -> Vec<Test> {
    // The last is over the 48 KiB that a block has without asking.
    let sizes: [(Item, u32); 5] =
        [(U32.into(), 0), (U8.into(), 1), (U8.into(), 101), (U64.into(), 70), (F32.x4(), 3900)];
    let test = |(item, length)| {
        let name = format!("memory::sized_at_launch::{item}::{length}");
        Test::new(name, move |k| between_fixed_arrays(k, item, length))
    };
    let tests = sizes.map(test).into_iter().chain(named!("memory::sized_at_launch", [alone]));
    let in_cubecl = |test: Test| test.also_with(|it| it.convention = Convention::CubeCl);
    tests.map(|test| in_cubecl(test).also_wide()).collect()
}

fn between_fixed_arrays(k: &Draft<'_>, item: Item, length: u32) {
    // Its length is not the first scalar, nor the first of its type.
    k.expect("another scalar", k.add(k.cast(k.scalar(U8, 3), U32), k.scalar(U32, 4)), |_| 7);
    let before = k.holding(Space::Shared, U8, 1..6);
    let sized = k.create_shared_at_launch(item, k.scalar(U32, length));
    let after = k.holding(Space::Shared, U32, 10..74);
    let value = |place: u32| if place < length { place % 251 + 1 } else { 0 };
    k.for_step(ThreadPos, length + 64, BlockSize, |i| {
        k.store(sized, i, k.cast(k.add(k.rem(i, 251), 1), item.elem()));
    });
    k.barrier();
    k.expect("its length", k.len(sized), |_| length);
    k.expect("in bytes", k.len(k.create_view(sized, U8)), |_| length * item.size());
    let width = u32::from(item.width());
    for first in [0, length.saturating_sub(60)] {
        let read = k.load(sized, k.sub(first + 63, ThreadPos));
        k.expect("an item", read, |it| value(first + 63 - it / width));
    }
    k.expect("item 0", k.load(sized, 0), |_| value(0));
    k.expect("the array before", k.load(before, ThreadPos), |t| if t < 5 { t + 1 } else { 0 });
    k.expect("the array after", k.load(after, ThreadPos), |t| t + 10);
}

/// One allocation carved into two types.
fn alone(k: &Draft<'_>) {
    let bytes = k.create_shared_at_launch(U8, k.scalar(U32, 64 + 64 * 16));
    let vectors = k.create_view(k.create_slice(bytes, 64, k.len(bytes)), U32.x4());
    k.store_unchecked(bytes, ThreadPos, k.cast(ThreadPos, U8));
    k.store_unchecked(vectors, ThreadPos, k.loaded(U32.x4(), |it| it + 500));
    k.barrier();
    let opposite = k.xor(ThreadPos, 63);
    k.expect("a byte", k.load(bytes, opposite), |t| 63 - t);
    k.expect("a vector", k.load(vectors, opposite), |it| (it ^ (63 * 4)) + 500);
}
