//! Lengths, shapes and positions that need more than 32 bits.

use super::Test;
use super::kit::{Array, Draft, Number};
use crate::case::{Contents, Expected, Tolerance};
use scopegen::ir::Builtin::{AbsolutePos, ThreadPos};
use scopegen::ir::Elem::{I32, I64, U8, U32, U64};
use scopegen::ir::{Builtin, Convention, ParameterKind};
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

const FAR: u64 = 1 << 32;

pub(super) fn tests() -> Vec<Test> {
    let tests = named!("wide", [builtins, tensors]).into_iter();
    let tests = tests.map(|test| test.also_with(|it| it.convention = Convention::CubeCl));
    // Only once, since a GPU needs over 4 GiB for it.
    tests.chain([Test::new("wide::bytes", bytes).blocks(1, 1)]).map(Test::wide).collect()
}

fn builtins(k: &Draft<'_>) {
    for &builtin in Builtin::ALL {
        let upper = k.shr(k.cast(k.not(builtin), U64), 32);
        k.expect(&format!("the upper half of {builtin}, inverted"), upper, |_| u32::MAX);
    }
    k.expect("a product", k.cast(k.mul(AbsolutePos, 1_u32 << 31), U64), |t| u64::from(t) << 31);
}

fn tensors(k: &Draft<'_>) {
    let columns = 2 * FAR + 5;
    let tensor = |name, strides: [u64; 2]| {
        k.bind(Array::input(name, U32, 100..164).wide_tensor(&[3, columns], &strides))
    };
    let (layout, transposed, rows) =
        (tensor("layout", [columns, 1]), tensor("transposed", [1, 3]), tensor("rows", [1, 0]));
    k.write_global_custom(layout);
    k.expect("a size", k.shape(layout, 1), |_| columns);
    k.expect("a stride", k.stride(layout, 0), |_| columns);
    let dimension = k.and(ThreadPos, 1);
    k.expect("either size", k.shape(layout, dimension), |t| [3, columns][t as usize % 2]);
    k.expect("either stride", k.stride(layout, dimension), |t| [columns, 1][t as usize % 2]);

    // The first threads are near the start of a row, and the rest anywhere.
    let place = |t: u32| match u64::from(t) {
        t @ ..16 => t % 3 * columns + t,
        t => t * t * t * 100_003 % (3 * columns),
    };
    let (position, offset) =
        (k.loaded(U64, place), |t| place(t) / columns + place(t) % columns * 3);
    let [found, row] = k.index_offset_with_output_layout([transposed, rows], position, 0..2);
    k.expect("an offset", found, offset);
    k.expect("a broadcast offset", row, |t| place(t) / columns);
    k.block(|| {
        k.write_global_custom(layout);
        let read = k.read_array(1, U32, position);
        k.expect("a strided read", read, |t| if offset(t) < 64 { 100 + offset(t) } else { 0 });
    });
}

/// Byte 2³² is not byte 0.
fn bytes(k: &Draft<'_>) {
    let sparse = |last: [u8; 8]| {
        let low = Contents::filled(0, 0).with(0, vec![1, 2]).with(1 << 31, vec![3]);
        low.with(FAR as usize - 4, [[4, 5, 6, 7, 8, 9, 10, 11], last].concat())
    };
    let after = Expected::Values(sparse([20, 21, 22, 23, 24, 25, 26, 27]), Tolerance::Bits);
    let huge = k.bind(Array::new(ParameterKind::Output, "huge", U8, sparse([0; 8]), after));
    k.expect("the length", k.len(huge), |_| FAR + 12);
    let words = k.create_view(huge, U32);
    k.expect("the length in words", k.len(words), |_| FAR / 4 + 3);
    k.expect("and in bytes again", k.len(k.create_view(words, U8)), |_| FAR + 12);
    for (is_constant, free) in [(true, 4), (false, 8)] {
        let given = |it: u64| k.constant_if(is_constant, U64, it);
        k.expect("byte 2^32 + 1", k.load(huge, given(FAR + 1)), |_| 9);
        k.expect("unchecked", k.load_unchecked(huge, given(FAR)), |_| 8);
        k.expect("past the end", k.load(huge, given(2 * FAR + 1)), |_| 0);
        k.expect("word 2^30", k.load(words, given(FAR / 4)), |_| 0x0b0a_0908);
        for (elem, place, byte) in [(U32, u32::MAX.into(), 7), (I32, -1, 0), (I64, 1_i64 << 31, 3)]
        {
            let index = k.constant_if(is_constant, elem, place);
            k.expect(&format!("byte {place}:{elem}"), k.load(huge, index), |_| byte);
        }
        let long = k.create_slice(huge, given(1), given(u64::MAX));
        k.expect("a long slice's length", k.len(long), |_| FAR + 11);
        k.expect("far into it", k.load(long, given(FAR)), |_| 9);
        let sum = k.zero(U8);
        k.for_range(given(FAR - 3), given(FAR + 3), |i| k.assign(sum, k.add(sum, k.load(huge, i))));
        k.expect("a loop across 2^32", sum, |_| (5..=10).sum::<u32>());

        let (tail, value) = (k.create_slice(huge, given(FAR + free), k.len(huge)), 16 + free);
        k.store(huge, given(FAR + free), value.to(U8));
        k.store(tail, given(1), (value + 1).to(U8));
        k.atomic_add(tail, given(2), (value + 2).to(U8), Relaxed.at(Gpu));
        k.atomic_or(huge, given(FAR + free + 3), (value + 3).to(U8), Relaxed.at(Gpu));
    }
}
