//! Loads that must see an earlier store, whichever name it was made under.

use crate::suite::Test;
use crate::suite::kit::{Array, Draft};
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::ParameterKind::{Input, Output};
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

pub(super) fn tests() -> Vec<Test> {
    let distinct = named!("memory", [written_inputs, input_written_by_a_neighbour]);
    let distinct = distinct.into_iter().map(|test| test.also_with(|it| it.no_alias = true));
    let read_only =
        Test::new("memory::read_only_aliases", read_only_aliases).with(|it| it.no_alias = true);
    distinct.chain([read_only]).chain(named!("memory", [in_place, different_types])).collect()
}

/// An input that is written, by whatever means, must stay off the read-only path.
fn written_inputs(k: &Draft<'_>) {
    let own = AbsolutePos;
    for how in ["stored", "through_a_slice", "in_a_loop", "atomically", "ordered"] {
        let input = k.bind(Array::input(how, U32, 0..64).becoming(5..69));
        let old = k.load(input, own);
        match how {
            "stored" => k.store(input, own, k.add(old, 5)),
            "through_a_slice" => k.store(k.create_slice(input, own, 64), 0, k.add(old, 5)),
            "in_a_loop" => k.for_range(0, 5, |_| k.store(input, own, k.add(k.load(input, own), 1))),
            "atomically" => _ = k.atomic_add(input, own, 5, Relaxed.at(Gpu)),
            _ => k.store_ordered(input, own, k.add(old, 5), Relaxed.at(Gpu)),
        }
        k.expect(&format!("after it is written {how}"), k.load(input, own), |t| t + 5);
        k.expect(&format!("before it is written {how}"), old, |t| t);
    }
}

fn input_written_by_a_neighbour(k: &Draft<'_>) {
    let input = k.bind(Array::input("input", U32, 0..64).becoming((100..164).rev()));
    let old = k.load(input, AbsolutePos);
    k.barrier();
    k.store(input, k.sub(63, AbsolutePos), k.add(old, 100));
    k.barrier();
    k.expect("the neighbour's write", k.load(input, AbsolutePos), |t| 163 - t);
}

/// `no_alias` promises nothing about buffers that are only read.
fn read_only_aliases(k: &Draft<'_>) {
    let first = k.bind(Array::input("first", U32, 0..64));
    let second = k.alias(Input, "second", U32.into(), "first");
    k.expect("the sum", k.add(k.load(first, AbsolutePos), k.load(second, 63)), |t| t + 63);
}

fn in_place(k: &Draft<'_>) {
    let input = k.bind(Array::input("data", U32, 0..64).becoming((0..64).map(|t| t * 8 + 8)));
    let (output, own) = (k.alias(Output, "output", U32.into(), "data"), AbsolutePos);
    k.store(output, own, k.add(k.load(input, own), 1));
    k.expect("read again", k.load(input, own), |t| t + 1);
    // The load looks invariant, and the store looks dead on all trips but the last.
    k.for_range(0, k.scalar(U32, 3), |_| k.store(output, own, k.mul(k.load(input, own), 2)));
}

/// Types say nothing about aliasing, and memory is little-endian.
fn different_types(k: &Draft<'_>) {
    let words = k.bind(Array::input("words", U32, [0; 64]).becoming([0x3f80_0000; 64]));
    let floats = k.alias(Output, "floats", Elem::F32.into(), "words");
    let bytes = k.alias(Output, "bytes", Elem::I8.into(), "words");
    let halves = k.alias(Input, "halves", Elem::U16.x2(), "words");
    let (own, second_byte) = (AbsolutePos, k.fma(AbsolutePos, 4, 1));
    k.store(words, own, 0x1122_8344);
    k.expect("a byte of a word", k.cast(k.load(bytes, second_byte), Elem::I32), |_| -0x7d);
    k.store(bytes, second_byte, -1);
    k.expect("a word with a new byte", k.load(words, own), |_| 0x1122_ff44);
    k.expect("its halves", k.load(halves, own), |it| [0xff44, 0x1122][it as usize % 2]);
    k.store(floats, own, 1.0);
    k.expect("a float's bits", k.load(words, own), |_| 0x3f80_0000);
}
