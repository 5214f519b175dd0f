//! An array seen as another type: its bytes, its length, and accesses by both names.

use crate::launch::from_image;
use crate::suite::Test;
use crate::suite::kit::{Array, Draft, Number, Space};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::{self, F32, U8, U16, U32, U64};
use scopegen::ir::{Constant, Convention, Item, Variable};
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

pub(super) fn tests() -> Vec<Test> {
    let elems = || Elem::ALL.iter().copied();
    let mut tests = Test::for_each("memory::views::from", elems(), |k, elem| {
        for space in Space::ALL {
            reinterpret(k, space, elem.into(), 27, [U8.into(), U32.into(), U16.x4()]);
        }
    });
    tests.extend(Test::for_each("memory::views::to", elems(), |k, elem| {
        Space::ALL.into_iter().for_each(|space| reinterpret(k, space, U8.into(), 77, elem.items()));
    }));
    let chains = Test::for_each("memory::views::nested", Space::ALL, nested);
    let in_cubecl = |test: Test| test.also_with(|it| it.convention = Convention::CubeCl);
    tests.extend(chains.into_iter().map(in_cubecl).map(Test::also_wide));
    let aliases = [
        Test::for_each("memory::views::two_names", Space::ALL, two_names),
        Test::for_each("memory::views::atomics", Space::COMMON, atomics),
        named!("memory::views", [written_input]),
    ];
    tests.extend(aliases.concat().into_iter().map(|test| test.also_with(|it| it.no_alias = true)));
    tests
}

/// No float is a NaN with bit 6 clear in every byte.
fn bytes(seed: u32, count: u32) -> Vec<u8> {
    (seed..seed + count).map(|it| if it % 5 == 0 { 0 } else { (it * 37) as u8 & 0xbf }).collect()
}

/// The elements of as many whole items as `bytes` hold.
fn elements(bytes: &[u8], item: Item) -> Vec<Constant> {
    let elem = item.elem();
    let element = |image| match elem {
        Elem::Bool => from_image(image).to(elem),
        _ => Constant::from_bits(elem, from_image(image)),
    };
    let items = bytes.chunks_exact(item.size() as usize);
    items.flat_map(|it| it.chunks(elem.size() as usize)).map(element).collect()
}

fn image(elements: &[Constant]) -> Vec<u8> {
    let bytes = |it: &Constant| it.bits().to_le_bytes().into_iter().take(it.elem().size() as usize);
    elements.iter().flat_map(bytes).collect()
}

/// Checks the length of `array`, and that the threads read `bytes` there and then zeros.
fn expect_bytes(k: &Draft<'_>, what: &str, array: Variable, bytes: &[u8]) {
    let Some(item) = k.item(array) else { return };
    let (expected, length) = (elements(bytes, item), bytes.len() as u32 / item.size());
    k.expect(&format!("the length of {what}"), k.len(array), |_| length);
    for first in (0..=length).step_by(k.threads() as usize) {
        k.expect(what, k.load(array, k.add(ThreadPos, first)), |it| {
            let place = first * u32::from(item.width()) + it;
            expected.get(place as usize).copied().unwrap_or(0.to(item.elem()))
        });
    }
}

/// The array ends part of the way through an item of most views.
fn reinterpret(
    k: &Draft<'_>,
    space: Space,
    source: Item,
    length: u32,
    items: impl IntoIterator<Item = Item>,
) {
    let first = elements(&bytes(1, length * source.size()), source);
    let (array, mut memory) = (k.holding(space, source, first.clone()), image(&first));
    for (seed, item) in (2..).zip(items) {
        let (view, size) = (k.create_view(array, item), item.size() as usize);
        expect_bytes(k, &format!("{source} as {item} in {space} memory"), view, &memory);
        let whole = memory.len() / size * size;
        let new = elements(&bytes(seed, (whole + size) as u32), item);
        k.copy_into(space, view, k.input(item, new.clone()));
        memory[..whole].copy_from_slice(&image(&new)[..whole]);
        expect_bytes(k, &format!("{source} written as {item} in {space} memory"), array, &memory);
    }
}

fn nested(k: &Draft<'_>, space: Space) {
    let memory = bytes(1, 100);
    let array = k.holding(space, U16, elements(&memory, U16.into()));
    let vectors = k.create_view(array, F32.x4());
    expect_bytes(k, "a view of a view", k.create_view(vectors, U8), &memory[..96]);
    for is_constant in [true, false] {
        let slice = |array, start: u32, end: u32| {
            let [start, end] = [start, end].map(|it| k.constant_if(is_constant, U32, it));
            k.create_slice(array, start, end)
        };
        let of_slice = k.create_view(slice(array, 4, 19), U64);
        expect_bytes(k, "a wider view of a slice", of_slice, &memory[8..38]);
        expect_bytes(k, "a narrower one", k.create_view(slice(array, 3, 99), U8), &memory[6..]);
        expect_bytes(k, "a slice of a view", slice(vectors, 2, 9), &memory[32..96]);
        let deep = k.create_view(slice(of_slice, 1, 3), U16.x2());
        expect_bytes(k, "a view of a slice of a view of a slice", deep, &memory[16..32]);
        expect_bytes(k, "a view of too little", k.create_view(slice(array, 8, 11), U64), &[]);
        expect_bytes(k, "a view of nothing", k.create_view(slice(array, 8, 4), U8), &[]);
        // Its start is clamped to byte 100, where no such view could have an item.
        expect_bytes(k, "a view past the end", k.create_view(slice(array, 56, 64), U32.x4()), &[]);
    }
}

/// A store by one name must be seen by a load by the other, in straight code and round a loop.
fn two_names(k: &Draft<'_>, space: Space) {
    let words = match space {
        Space::Local => k.create_local_array(U32, 2),
        _ => {
            let first = k.mul(ThreadPos, 2);
            k.create_slice(k.scratch(space, U32, 2 * k.threads()), first, k.add(first, 2))
        }
    };
    let [bytes, halves, whole] = [U8, U16, U64].map(|it| k.create_view(words, it));
    k.store(whole, 0, k.cast(ThreadPos, U64));
    k.expect("the low word", k.load(words, 0), |t| t);
    k.store(bytes, 1, 0xab);
    k.expect("the low word, with a new byte", k.load(words, 0), |t| 0xab00 + t);
    k.expect("its upper half", k.load(halves, 1), |_| 0);
    k.store(words, 0, 0x0403_0201);
    k.expect("the byte, overwritten", k.load(bytes, 1), |_| 2);
    k.store(k.create_view(words, F32), 1, 1.0);
    k.expect("all of it", k.load(whole, 0), |_| 0x3f80_0000_0403_0201_u64);

    let (sum, trips) = (k.zero(U32), |t: u32| t % 10);
    k.for_range(0, k.loaded(U32, trips), |trip| {
        k.assign(sum, k.add(sum, k.load(words, 1)));
        k.store(bytes, trip, k.cast(trip, U8));
        k.store(halves, 2, k.add(k.load(halves, 2), 0x101));
    });
    k.expect("the sum of a word that the loop changes", sum, |t| {
        let (mut word, mut sum) = (1_f32.to_le_bytes(), 0_u32);
        for trip in 0..trips(t) {
            sum = sum.wrapping_add(u32::from_le_bytes(word));
            if (4..8).contains(&trip) {
                word[trip as usize - 4] = trip as u8;
            }
            word = (u32::from_le_bytes(word) + 0x101).to_le_bytes();
        }
        sum
    });
}

fn atomics(k: &Draft<'_>, space: Space) {
    let bytes = k.holding(space, U8, [0; 11]);
    k.atomic_add(k.create_view(bytes, U32), k.rem(ThreadPos, 4), 0x0102, Relaxed.at(Gpu));
    k.barrier();
    expect_bytes(k, "the bytes of two sums", bytes, &[32, 16, 0, 0, 32, 16, 0, 0, 0, 0, 0]);
}

/// An input that is written only through a view is not one that the kernel only reads.
fn written_input(k: &Draft<'_>) {
    let after = (0..64).map(|t| 0x700 + t);
    let input = k.bind(Array::input("input", U32, 0..64).becoming(after));
    let opposite = k.sub(63, ThreadPos);
    k.expect("before", k.load(input, opposite), |t| 63 - t);
    k.barrier();
    k.store(k.create_view(input, U8), k.fma(ThreadPos, 4, 1), 7);
    k.barrier();
    k.expect("after", k.load(input, opposite), |t| 0x700 + 63 - t);
}
