//! Atomics that most chips make from others: those on 8 and 16 bits, and the extremes of floats.

use super::kit::{Array, Draft, Number, Space};
use super::{Test, atomics};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::{Elem, Op};
use scopegen::memory::Ordering;
use scopegen::{Consistency::Relaxed, MemoryScope::Gpu};

const RELAXED: Ordering = Relaxed.at(Gpu);

pub(super) fn tests() -> Vec<Test> {
    let types = || Op::AtomicAdd.signature().types.iter();
    let narrow = || types().filter(|it| it.size() < 4);
    let tests = [
        Test::for_each("atomics::beside_stores", narrow(), beside_stores),
        Test::for_each("atomics::beside_undefined", narrow(), beside_undefined),
        Test::for_each("atomics::last_item", narrow(), last_item),
        Test::for_each("atomics::narrow_tickets", narrow(), tickets),
        Test::for_each(
            "atomics::zeros_and_nans",
            types().filter(|it| it.is_float()),
            zeros_and_nans,
        ),
    ];
    tests.concat().into_iter().map(|test| test.blocks(1, 128)).collect()
}

fn operations(elem: Elem) -> impl Iterator<Item = Op> {
    atomics::all().filter(move |op| op.signature().types.contains(elem))
}

/// In a slice that starts within a word, every third item gets plain stores while the rest are contended.
fn beside_stores(k: &Draft<'_>, elem: Elem) {
    const CELLS: u32 = 45;
    let (first, cell) = (5.to(elem), k.rem(ThreadPos, CELLS));
    for space in Space::COMMON {
        let array = k.scratch(space, elem, CELLS + 1);
        for (number, op) in operations(elem).enumerate() {
            let cells =
                k.create_slice(array, k.constant_if(number % 2 == 0, Elem::U32, 1), CELLS + 1);
            k.store(array, ThreadPos, first);
            k.barrier();
            let value = |t| atomics::commuting(op, elem, t);
            let operands = [cells, cell, k.constant(first), k.loaded(elem, value)];
            k.if_else(
                k.eq(k.rem(cell, 3), 1),
                || k.store(cells, ThreadPos, k.cast(ThreadPos, elem)),
                || _ = atomics::record(k, op, operands, RELAXED),
            );
            k.barrier();
            k.expect(&format!("{op} in {space} memory"), k.load(array, ThreadPos), |t| match t {
                0 => first,
                _ if t > CELLS => 0.to(elem),
                _ if (t - 1) % 3 == 1 => (t - 1).to(elem),
                _ => (t - 1..k.threads())
                    .step_by(CELLS as usize)
                    .fold(first, |old, it| atomics::updated(op, [old, first, value(it)])),
            });
            k.barrier();
        }
    }
}

/// The rest of each word is fresh shared memory.
fn beside_undefined(k: &Draft<'_>, elem: Elem) {
    let (first, value, index) = (6.to(elem), 3.to(elem), k.mul(ThreadPos, 5));
    let cells = k.create_shared(elem, 5 * k.threads() - 4);
    for op in operations(elem) {
        k.store(cells, index, first);
        let operands = [cells, index, k.constant(first), k.constant(value)];
        k.expect(op.name(), atomics::record(k, op, operands, RELAXED), |_| first);
        k.expect(op.name(), k.load(cells, index), |_| atomics::updated(op, [first, first, value]));
    }
}

/// One buffer ends within a word, and another is said to.
fn last_item(k: &Draft<'_>, elem: Elem) {
    let (first, one) = (100.to(elem), 1.to(elem));
    for op in operations(elem) {
        let last = (0..16).fold(first, |old, _| atomics::updated(op, [old, first, one]));
        for held in [5, 8] {
            let after = (0..held).map(|it| if it == 4 { last } else { first });
            let buffer = Array::input(&k.fresh_name("buffer"), elem, vec![first; held]);
            let buffer = k.bind(buffer.declared_length(5).becoming(after));
            let index = k.add(k.rem(ThreadPos, 8), 4);
            atomics::record(k, op, [buffer, index, k.constant(first), k.constant(one)], RELAXED);
        }
    }
}

/// Two counters share a word. Each gives every old value once, and the integers pass through zero.
fn tickets(k: &Draft<'_>, elem: Elem) {
    for space in Space::COMMON {
        let counters = k.holding(space, elem, [-30, -30, 9]);
        let drawn = Array::output(&k.fresh_name("tickets"), elem, 0..128).judged(move |drawn| {
            let is_drawn = |ticket: &i32| {
                (0..2)
                    .all(|first| drawn[first..].iter().step_by(2).any(|it| *it == ticket.to(elem)))
            };
            let missing = (-30..34).find(|ticket| !is_drawn(ticket));
            missing.map_or(Ok(()), |ticket| Err(format!("a counter never gave ticket {ticket}")))
        });
        k.store(k.bind(drawn), ThreadPos, k.atomic_add(counters, k.and(ThreadPos, 1), 1, RELAXED));
        k.barrier();
        k.expect("a counter", k.load(counters, k.rem(ThreadPos, 3)), |t| {
            [34, 34, 9][t as usize % 3]
        });
    }
}

/// Each of 16 cells starts as one of four values, and is offered another and NaNs by eight threads.
fn zeros_and_nans(k: &Draft<'_>, elem: Elem) {
    let values = [0.0, -0.0, f64::NAN, -1.0].map(|it| it.to(elem));
    let first = |t: u32| values[t as usize % 4];
    let offered =
        |t: u32| if t / 16 % 3 == 1 { values[t as usize / 4 % 4] } else { (-f64::NAN).to(elem) };
    for space in Space::COMMON {
        for op in [Op::AtomicMin, Op::AtomicMax] {
            let (cells, cell) = (k.holding(space, elem, (0..16).map(first)), k.rem(ThreadPos, 16));
            let value = k.loaded(elem, offered);
            atomics::record(k, op, [cells, cell, value, value], RELAXED);
            k.barrier();
            k.expect(&format!("{op} in {space} memory"), k.load(cells, cell), |t| {
                atomics::updated(op, [first(t), first(t), offered(16 + t % 16)])
            });
        }
    }
}
