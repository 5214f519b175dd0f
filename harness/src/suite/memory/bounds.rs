//! Where an access lands, and whether it does.

use crate::case::{Contents, Expected, Tolerance};
use crate::suite::Test;
use crate::suite::kit::{Array, Draft, Space};
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::{Bounds, Convention, Op, ParameterKind, Variable};
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

/// Past the end of a short array. Scaled to bytes in 32 bits, several would wrap to its start.
const FAR: [u32; 7] = [8, 9, 1 << 29, 1 << 30, 1 << 31, u32::MAX - 1, u32::MAX];

pub(super) fn tests() -> Vec<Test> {
    let also_wide = |tests: Vec<Test>| tests.into_iter().map(Test::also_wide).collect();
    let one_thread = [
        also_wide(Test::for_each("memory::checked", Space::ALL, checked)),
        also_wide(Test::for_each("memory::slices", Space::ALL, slices)),
        named!("memory", [beyond_four_gibibytes]),
    ];
    let lengths =
        named!("memory", [declared_length, empty_buffer, settings]).into_iter().map(|test| {
            test.also_with(|it| it.convention = Convention::CubeCl)
                .also_with(|it| it.checked = false)
        });
    let others = named!("memory", [bool_bytes, unused_undefined_values, most_shared_memory]);
    one_thread
        .concat()
        .into_iter()
        .map(|test| test.blocks(1, 1))
        .chain(lengths)
        .chain(others)
        .collect()
}

/// Eight items that count up from `first`.
fn counting(k: &Draft<'_>, space: Space, first: u32) -> Variable {
    let array = k.scratch(space, U32, 8);
    k.for_range(0, 8, |i| k.store(array, i, k.add(i, first)));
    array
}

fn expect_contents(k: &Draft<'_>, array: Variable, expected: impl IntoIterator<Item = u32>) {
    for (index, value) in expected.into_iter().enumerate() {
        k.expect(&format!("item {index}"), k.load(array, k.loaded(U32, |_| index as u32)), |_| {
            value
        });
    }
}

fn checked(k: &Draft<'_>, space: Space) {
    let arrays = [100, 200, 300].map(|first| (counting(k, space, first), first));
    let (array, _) = arrays[1];
    k.expect("the length", k.len(array), |_| 8);
    for is_constant in [true, false] {
        k.expect("the last item", k.load(array, k.constant_if(is_constant, U32, 7)), |_| 207);
        for far in FAR {
            let index = k.constant_if(is_constant, U32, far);
            k.store(array, index, 1);
            k.expect(&format!("a read at {far}"), k.load(array, index), |_| 0);
        }
    }
    // The sum wraps before it is an address, so its constant part cannot become an offset.
    let minus_two = k.loaded(U32, |_| u32::MAX - 1);
    k.expect("an index that wraps", k.load_unchecked(array, k.add(minus_two, 5)), |_| 203);
    k.expect(
        "an index less a constant",
        k.load_unchecked(array, k.sub(k.neg(minus_two), 1)),
        |_| 201,
    );
    k.expect(
        "a product that wraps",
        k.load_unchecked(array, k.mul(minus_two, 1_u32 << 31)),
        |_| 200,
    );
    // A read past the end gives zero, not what the same load gave on the trip before.
    let sum = k.create_local(U32);
    k.for_range(6, 11, |i| k.assign(sum, k.add(sum, k.load(array, i))));
    k.expect("a loop past the end", sum, |_| 206 + 207);
    arrays.into_iter().for_each(|(array, first)| expect_contents(k, array, first..first + 8));
}

fn slices(k: &Draft<'_>, space: Space) {
    for is_constant in [true, false] {
        let (array, given) =
            (counting(k, space, 10), |it: u32| k.constant_if(is_constant, U32, it));
        let outer = k.create_slice(array, given(2), given(6));
        let inner = k.create_slice(outer, given(1), given(3));
        let (too_long, backwards) =
            (k.create_slice(inner, given(1), given(50)), k.create_slice(array, given(5), given(3)));
        let empty = k.create_slice(array, given(4), given(4));
        let overhanging = k.create_slice(array, given(6), given(u32::MAX));
        let (outside, wrapping) = (
            k.create_slice(array, given(9), given(12)),
            k.create_slice(array, given(1 << 30), given(u32::MAX)),
        );
        let lengths = [(outer, 4), (inner, 2), (too_long, 1), (overhanging, 2)];
        let empties = [backwards, empty, outside, wrapping];
        for (slice, length) in lengths.into_iter().chain(empties.map(|it| (it, 0))) {
            k.expect("a slice's length", k.len(slice), |_| length);
            k.store(slice, given(length), 99);
        }
        expect_contents(k, inner, [13, 14, 0]);
        expect_contents(k, too_long, [14, 0, 0, 0]);
        expect_contents(k, overhanging, [16, 17, 0]);
        let trusted = k.create_slice_unchecked(inner, given(1), given(4));
        expect_contents(k, trusted, [14, 15, 16, 0]);
        empties.into_iter().for_each(|slice| expect_contents(k, slice, [0]));
        k.expect("unchecked, past a slice", k.load_unchecked(inner, given(3)), |_| 16);
        k.expect("just before a slice", k.load(inner, given(u32::MAX)), |_| 0);
        k.store(inner, given(1), 1);
        k.store(inner, given(2), 2);
        k.store(empty, given(0), 3);
        expect_contents(k, array, [10, 11, 12, 13, 1, 15, 16, 17]);
    }

    // A slice keeps the bounds that it was made with.
    let (array, start, sum) = (counting(k, space, 1), k.create_local(U32), k.create_local(U32));
    k.for_range(0, 3, |_| {
        let window = k.create_slice(array, start, k.add(start, 2));
        k.assign(start, k.add(start, 3));
        k.assign(sum, k.fma(sum, 10, k.load(window, 1)));
    });
    k.expect("slices made in a loop", sum, |_| 258);
}

/// Element 2³⁰ of a buffer of words is not element 0.
fn beyond_four_gibibytes(k: &Draft<'_>) {
    const HIGH: u32 = 1 << 30;
    let words = |words: &[u32]| words.iter().flat_map(|it| it.to_le_bytes()).collect();
    let sparse = |high: &[u32]| {
        Contents::filled(0, 0)
            .with(0, words(&[1, 2]))
            .with(1 << 31, words(&[3]))
            .with(1 << 32, words(high))
    };
    let after = Expected::Values(sparse(&[4, 5, 6, 7, 40, 41, 42, 43]), Tolerance::Bits);
    let huge = k.bind(Array::new(
        ParameterKind::Output,
        "huge",
        U32,
        sparse(&[4, 5, 6, 7, 0, 0, 0, 0]),
        after,
    ));
    let fours = k.alias(ParameterKind::Input, "fours", U32.x4(), "huge");
    let bytes = k.alias(ParameterKind::Input, "bytes", Elem::U8.into(), "huge");
    for (is_constant, free) in [(true, HIGH + 4), (false, HIGH + 6)] {
        let given = |it: u32| k.constant_if(is_constant, U32, it);
        k.expect("word 2^30", k.load(huge, given(HIGH)), |_| 4);
        k.expect("word 2^29", k.load_unchecked(huge, given(HIGH / 2)), |_| 3);
        k.expect("byte 2^31", k.load(bytes, given(1 << 31)), |_| 3);
        k.expect("vector 2^28", k.load(fours, given(HIGH / 4)), |component| 4 + component);
        let upper = k.create_slice(bytes, given(3 << 30), given(u32::MAX));
        let beyond = k.create_slice(upper, given(1 << 30), given((1 << 30) + 8));
        k.expect("a slice that starts at byte 2^32", k.load_unchecked(beyond, given(4)), |_| 5);
        k.expect("checked, since no length reaches that far", k.load(beyond, given(4)), |_| 0);
        k.expect(
            "a start and an index that sum to 2^32",
            k.load_unchecked(upper, given(1 << 30)),
            |_| 4,
        );
        k.store(huge, given(free), free - HIGH + 36);
        k.atomic_add(huge, given(free + 1), free - HIGH + 37, Relaxed.at(Gpu));
    }
}

/// What a checked kernel sees of an allocation is the length that the launch declares.
fn declared_length(k: &Draft<'_>) {
    let reached = |t: u32| t < 10 || !k.options().checked;
    let input = k.bind(Array::input("input", U32.x2(), 1..129).declared_length(10));
    let written = (0..64).map(|t| if reached(t) { t + 100 } else { t });
    let output = k.bind(Array::input("output", U32, 0..64).declared_length(10).becoming(written));
    k.expect("the length", k.len(input), |_| 10);
    k.expect("a read", k.load(input, AbsolutePos), |it| if reached(it / 2) { it + 1 } else { 0 });
    k.store(output, AbsolutePos, k.add(AbsolutePos, 100));
    k.early_return(input, AbsolutePos);
    k.expect("after an early return", AbsolutePos, |t| (t < 10).then_some(t));
}

fn empty_buffer(k: &Draft<'_>) {
    let empty = k.input(U32, 0..0);
    k.expect("the length", k.len(empty), |_| 0);
    k.expect("a read", access(k, Op::Load, &[empty, AbsolutePos.into()], Bounds::Checked), |_| 0);
    access(k, Op::Store, &[empty, AbsolutePos.into(), AbsolutePos.into()], Bounds::Checked);
}

/// An access's own setting overrides the kernel's, and keeps it apart from its twin.
fn settings(k: &Draft<'_>) {
    let (own, written) = (AbsolutePos.into(), (0..64).map(|t| if t < 10 { t } else { 1000 + t }));
    let array = k.bind(Array::input("array", U32, 1..65).declared_length(10).becoming(written));
    k.expect("checked", access(k, Op::Load, &[array, own], Bounds::Checked), |t| {
        if t < 10 { t + 1 } else { 0 }
    });
    k.expect("unchecked", k.load_unchecked(array, own), |t| t + 1);
    k.store_unchecked(array, own, k.add(own, 1000));
    access(k, Op::Store, &[array, own, own], Bounds::Checked);
    k.expect("after a dropped write", k.load_unchecked(array, own), |t| {
        if t < 10 { t } else { 1000 + t }
    });
}

fn access(k: &Draft<'_>, op: Op, operands: &[Variable], bounds: Bounds) -> Variable {
    let operands: Vec<_> = operands.iter().map(|it| (*it).into()).collect();
    k.register(k.operation(op, &operands, None).with_bounds(bounds))
}

/// Any byte but zero is true, and true is written as 1.
fn bool_bytes(k: &Draft<'_>) {
    let byte = |place: u32| [0, 1, 2, 0x80, 0xff, 0, 0x10][place as usize % 7];
    k.bind(Array::input("bytes", Elem::U8, (0..2048).map(byte)));
    for item in Elem::Bool.items() {
        let flags =
            k.load(k.alias(ParameterKind::Input, &item.to_string(), item, "bytes"), AbsolutePos);
        k.expect("copied", flags, |it| byte(it) != 0);
        k.expect("negated", k.not(flags), |it| byte(it) == 0);
        k.expect("compared", k.eq(flags, true), |it| byte(it) != 0);
        let number = if item.width() <= 8 { U32 } else { Elem::U8 };
        k.expect("as a number", k.cast(flags, number), |it| byte(it) != 0);
    }
}

/// An undefined read is harmless until its value matters.
fn unused_undefined_values(k: &Draft<'_>) {
    let (short, x) = (k.input(U32, [5; 60]), k.create_local(U32));
    for array in [k.create_shared(U32, 64), k.create_local_array(U32, 64)] {
        k.assign(x, k.add(k.load(array, AbsolutePos), 1));
    }
    k.assign(x, k.load_unchecked(short, AbsolutePos));
    k.if_then(k.ge(AbsolutePos, 60), || k.assign(x, 9));
    k.expect("overwritten where it was undefined", x, |t| if t < 60 { 5 } else { 9 });
}

/// The 48 KiB that every chip gives a block, in two arrays.
fn most_shared_memory(k: &Draft<'_>) {
    const LENGTH: u32 = 6 << 10;
    let arrays = [1, 2].map(|factor| (k.create_shared(U32, LENGTH), factor));
    for (array, factor) in arrays {
        k.for_step(AbsolutePos, LENGTH, 64, |i| k.store(array, i, k.mul(i, factor)));
    }
    k.barrier();
    for (array, factor) in arrays {
        let from_the_end = k.load(array, k.sub(LENGTH - 1, k.mul(AbsolutePos, 97)));
        k.expect("an item", from_the_end, |t| (LENGTH - 1 - t * 97) * factor);
    }
}
