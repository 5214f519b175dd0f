//! Every atomic on every type, in global and shared memory, alone and under contention.

use super::Test;
use super::kit::number::{self, Number};
use super::kit::{Array, Draft, Space, reference, samples};
use fastrand::Rng;
use scopegen::Consistency::Relaxed;
use scopegen::MemoryScope::{Gpu, System};
use scopegen::ir::Builtin::{AbsolutePos, ThreadPos};
use scopegen::ir::{Constant, Elem, Modifier, Op, Variable};
use scopegen::memory::{Access, Ordering};

const RELAXED: Ordering = Relaxed.at(Gpu);

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for op in all() {
        tests.extend(Test::for_each(
            &format!("atomics::{op}"),
            op.signature().types.iter(),
            move |k, elem| {
                for space in Space::COMMON {
                    alone(k, op, elem, space);
                    contended(k, op, elem, space, RELAXED);
                }
                // On AMD most of these become a loop.
                contended(k, op, elem, Space::Global, Relaxed.at(System));
            },
        ));
    }
    let tests = tests.into_iter().map(|test| test.blocks(1, 256));
    tests
        .chain(
            named!("atomics", [tickets, histogram, retry_loop])
                .into_iter()
                .map(|it| it.blocks(4, 64)),
        )
        .collect()
}

/// Every atomic operation.
pub(crate) fn all() -> impl Iterator<Item = Op> {
    Op::ALL
        .iter()
        .copied()
        .filter(|op| op.signature().modifier == Modifier::Access(Access::ReadModifyWrite))
}

/// Records `op` on an array, an index and `[expected, value]`, of which most need only the second.
pub(super) fn record(
    k: &Draft<'_>,
    op: Op,
    operands: [Variable; 4],
    ordering: Ordering,
) -> Variable {
    let mut operands = operands.map(Into::into).to_vec();
    if op != Op::AtomicCas {
        operands.remove(2);
    }
    k.register(k.operation(op, &operands, None).with_ordering(ordering))
}

/// What `op` leaves in a cell.
pub(super) fn updated(op: Op, [old, expected, value]: [Constant; 3]) -> Constant {
    let combining = match op {
        Op::AtomicCas if old != expected => return old,
        Op::AtomicCas | Op::AtomicSwap => return value,
        _ => {
            op.name().trim_start_matches("atomic_").parse().expect("it is named after an operation")
        }
    };
    reference::exact(combining, &[old, value], old.elem())
}

/// Each thread has a cell to itself.
fn alone(k: &Draft<'_>, op: Op, elem: Elem, space: Space) {
    // Sums in `f32` and `f64` may flush subnormals, so nothing there is near them.
    let may_flush =
        matches!(op, Op::AtomicAdd | Op::AtomicSub) && matches!(elem, Elem::F32 | Elem::F64);
    let normal = |it: Constant| {
        if may_flush && number::float(it).abs() < 1e-20 { 0.to(elem) } else { it }
    };
    let rows = samples::rows(&[elem; 2], k.threads(), &mut Rng::with_seed(0));
    let [old, value] =
        [0, 1].map(|column| rows.iter().map(|row| normal(row[column])).collect::<Vec<_>>());
    // It matches, or differs in one bit.
    let flip = |t: usize| if t.is_multiple_of(2) { 0 } else { 1 << (t as u32 % elem.bits()) };
    let expected: Vec<_> =
        (0..old.len()).map(|t| Constant::from_bits(elem, old[t].bits() ^ flip(t))).collect();
    let (cells, own) = (k.scratch(space, elem, k.threads()), AbsolutePos.into());
    let [old, expected, value] = [old, expected, value].map(|it| k.unknown(elem, &it));

    let constants = [0, 1, -1].map(|it| k.known(it.to(elem)));
    for (number, value) in [&value, &value].into_iter().chain(&constants).enumerate() {
        k.store(cells, own, old.variable);
        let returned = record(k, op, [cells, own, expected.variable, value.variable], RELAXED);
        // One whose result is unused may become another instruction.
        if number != 0 {
            k.expect(&format!("the old value in {space} memory"), returned, |t| old.value(t, 0));
        }
        let new = |t| updated(op, [&old, &expected, value].map(|it| it.value(t, 0)));
        k.expect(&format!("the new value in {space} memory"), k.load(cells, own), new);
    }

    let front = k.create_slice(cells, 0, 8);
    k.store(cells, own, old.variable);
    let returned =
        record(k, op, [front, k.add(own, 8), expected.variable, value.variable], RELAXED);
    k.barrier();
    k.expect(&format!("past the end in {space} memory"), returned, |_| 0);
    k.expect(&format!("after a dropped atomic in {space} memory"), k.load(cells, own), |t| {
        old.value(t, 0)
    });
}

/// A value for thread `t`, such that the order of the threads does not matter.
pub(super) fn commuting(op: Op, elem: Elem, t: u32) -> Constant {
    match op {
        Op::AtomicSwap | Op::AtomicCas => 9.to(elem),
        Op::AtomicAnd => (!(1_u64 << (t % 29))).to(elem),
        Op::AtomicOr => (1_u64 << (t % 29)).to(elem),
        // A `bf16` has the whole numbers only up to 256.
        Op::AtomicAdd | Op::AtomicSub if matches!(elem, Elem::F16 | Elem::BF16) => (t % 2).to(elem),
        Op::AtomicMin | Op::AtomicMax if elem.is_float() => ((t * 37 % 101) as i32 - 50).to(elem),
        _ if elem.is_float() => t.to(elem),
        _ => u64::from(t + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).to(elem),
    }
}

/// All threads update one cell.
fn contended(k: &Draft<'_>, op: Op, elem: Elem, space: Space, ordering: Ordering) {
    let value = |t| commuting(op, elem, t);
    let (cell, first) =
        (k.scratch(space, elem, 1), if op == Op::AtomicAnd { -1 } else { 5 }.to(elem));
    k.first_threads(1, || k.store(cell, 0, first));
    k.barrier();
    record(
        k,
        op,
        [cell, k.constant(0.to(Elem::U32)), k.constant(first), k.loaded(elem, value)],
        ordering,
    );
    k.barrier();
    let last = (0..k.threads()).fold(first, |old, t| updated(op, [old, first, value(t)]));
    let what = format!("a cell in {space} memory, contended at {} scope", ordering.scope);
    k.expect(&what, k.load(cell, 0), |_| last);
}

/// No two threads see the same old value, and one alone wins a compare-and-swap.
fn tickets(k: &Draft<'_>) {
    let threads = k.threads();
    let counters = k.bind(Array::input("counters", Elem::U32, [0, 0, 0]).becoming([threads, 1, 1]));
    let each_once = Array::output("tickets", Elem::U32, 0..threads).judged(move |tickets| {
        let missing = (0..threads).find(|ticket| !tickets.contains(&ticket.to(Elem::U32)));
        missing.map_or(Ok(()), |ticket| Err(format!("no thread drew ticket {ticket}")))
    });
    k.store(k.bind(each_once), AbsolutePos, k.atomic_add(counters, 0, 1, RELAXED));
    k.if_then(k.eq(k.atomic_cas(counters, 1, 0, 1, RELAXED), 0), || {
        _ = k.atomic_add(counters, 2, 1, RELAXED)
    });
}

fn histogram(k: &Draft<'_>) {
    let bin_of = |t: u32| t * t % 7;
    let counts = (0..7).map(|bin| (0..k.threads()).filter(|t| bin_of(*t) == bin).count() as u32);
    let totals = k.bind(Array::input("totals", Elem::F32, [0; 7]).becoming(counts));
    let bins = k.create_shared(Elem::F32, 7);
    k.store(bins, ThreadPos, 0.0);
    k.barrier();
    k.atomic_add(bins, k.loaded(Elem::U32, bin_of), 1.0, RELAXED);
    k.barrier();
    k.atomic_add(totals, ThreadPos, k.load(bins, ThreadPos), RELAXED);
}

/// A thread fails only when another succeeds, so it needs no more tries than there are threads.
fn retry_loop(k: &Draft<'_>) {
    let step = |value: u32| value.wrapping_mul(3).wrapping_add(1);
    let last = (0..k.threads()).fold(0, |value, _| step(value));
    let cell = k.bind(Array::input("cell", Elem::U32, [0]).becoming([last]));
    let seen = k.load_ordered(cell, 0, RELAXED);
    k.for_range(0, k.threads(), |_| {
        let old = k.atomic_cas(cell, 0, seen, k.fma(seen, 3, 1), RELAXED);
        k.break_if(k.eq(old, seen));
        k.assign(seen, old);
    });
}
