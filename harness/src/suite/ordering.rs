//! Every legal ordering at every scope, and the messages that orderings must deliver.

use super::kit::{Array, Draft, Number, Space, samples};
use super::{Test, atomics};
use fastrand::Rng;
use scopegen::Consistency::{self, AcqRel, Acquire, Relaxed, Release, SeqCst, Weak};
use scopegen::MemoryScope;
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, ThreadPos, WarpSize};
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::{Op, Variable};
use scopegen::memory::{Access, Ordering};

/// How a flag is raised and read: the orderings of the two accesses, and of fences beside them.
#[derive(Clone, Copy)]
struct Protocol {
    accesses: [Consistency; 2],
    fences: Option<[Consistency; 2]>,
}

const PROTOCOLS: [(&str, Protocol); 5] = [
    ("release_acquire", Protocol { accesses: [Release, Acquire], fences: None }),
    ("sc", Protocol { accesses: [SeqCst; 2], fences: None }),
    ("one_sided_fences", Protocol { accesses: [Relaxed; 2], fences: Some([Release, Acquire]) }),
    ("acq_rel_fences", Protocol { accesses: [Relaxed; 2], fences: Some([AcqRel; 2]) }),
    ("sc_fences", Protocol { accesses: [Relaxed; 2], fences: Some([SeqCst; 2]) }),
];

pub(super) fn tests() -> Vec<Test> {
    let mut tests =
        Test::for_each("ordering::load_store", Elem::ALL.iter().copied(), loads_and_stores);
    tests.extend(Test::for_each("ordering", atomics::all(), read_modify_writes));
    tests.extend(named!("ordering", [fences]));
    for (name, protocol) in PROTOCOLS {
        let test = |kind: &str, write: fn(&Draft<'_>, Protocol)| {
            Test::new(format!("ordering::{kind}::{name}"), move |k| write(k, protocol))
        };
        tests.push(test("message::global", |k, it| message(k, it, Space::Global)).blocks(16, 64));
        tests.push(test("message::shared", |k, it| message(k, it, Space::Shared)).blocks(1, 256));
        tests.push(test("last_to_arrive", last_to_arrive).blocks(32, 64));
    }
    tests.push(Test::new("ordering::store_buffering", store_buffering).blocks(64, 64));
    let from_a_loop = Test::new("ordering::message_from_a_loop", message_from_a_loop);
    tests.push(from_a_loop.blocks(1, 128).with(|it| it.no_alias = true));
    tests.push(Test::new("ordering::lock_within_a_warp", lock_within_a_warp));
    tests
}

/// The sum looks as if it could be kept in a register until after the loop.
fn message_from_a_loop(k: &Draft<'_>) {
    let [sum, flag] =
        ["sum", "flag"].map(|name| k.bind(Array::input(name, U32, [0]).becoming([5])));
    let (trips, seen) = (k.load(k.input(U32, [5]), 0), k.zero(U32));
    k.if_then(k.eq(ThreadPos, 0), || {
        k.for_range(0, trips, |trip| {
            k.store(sum, 0, k.add(k.load(sum, 0), 1));
            k.if_then(k.eq(k.add(trip, 1), trips), || {
                k.store_ordered(flag, 0, 5, Release.at(MemoryScope::Gpu))
            });
            // Time for the reader to overtake a late store.
            (0..100).for_each(|_| k.assign(seen, k.fma(seen, seen, seen)));
        });
    });
    k.if_then(k.eq(ThreadPos, 64), || {
        k.repeat(|| k.break_if(k.ne(k.load_ordered(flag, 0, Acquire.at(MemoryScope::Gpu)), 0)));
        k.assign(seen, k.load(sum, 0));
    });
    k.expect("the sum", seen, |thread| if thread == 64 { 5 } else { 0 });
}

/// Lanes wait for others of their warp, and all meet again for a sum.
fn lock_within_a_warp(k: &Draft<'_>) {
    const MOST_TRIES: u32 = 200_000;
    let lock = k.bind(Array::input("lock", U32, [0]));
    let count = k.bind(Array::input("count", U32, [0]).becoming([64]));
    let ([free, taken], has_had_it) = ([0, 1].map(|it| k.constant(it.to(U32))), k.zero(U32));
    k.for_range(0, MOST_TRIES, |_| {
        let holder = atomics::record(
            k,
            Op::AtomicCas,
            [lock, free, free, taken],
            Acquire.at(MemoryScope::Gpu),
        );
        k.if_then(k.eq(holder, 0), || {
            let counted = k.add(k.load(count, 0), 1);
            k.store(count, 0, counted);
            k.store_ordered(lock, 0, 0, Release.at(MemoryScope::Gpu));
            // Were this a constant, LLVM would move the arm out of the loop, behind the lanes that wait.
            k.assign(has_had_it, k.min(counted, 1));
        });
        k.break_if(k.eq(has_had_it, 1));
    });
    k.expect("all lanes", k.div(k.warp_sum(has_had_it), WarpSize), |_| 1);
}

/// Every ordering that is legal on `access`.
pub(super) fn legal(access: Access) -> Vec<Ordering> {
    let consistencies = Consistency::ALL.iter().filter(|it| it.is_allowed_on(access));
    let all = consistencies.flat_map(|it| MemoryScope::ALL.iter().map(|scope| it.at(*scope)));
    all.filter(|it| it.consistency == Weak || it.scope != MemoryScope::None).collect()
}

fn describe(ordering: Ordering, space: Space) -> String {
    format!("{} at {} scope in {space} memory", ordering.consistency, ordering.scope)
}

fn loads_and_stores(k: &Draft<'_>, elem: Elem) {
    let rows = samples::rows(&[elem; 2], k.threads(), &mut Rng::with_seed(0));
    let values = k.columns(1, &rows);
    for space in Space::COMMON {
        let cells = k.scratch(space, elem, k.threads());
        let pairs = legal(Access::Store).into_iter().zip(legal(Access::Load));
        for ((store, load), value) in pairs.zip(values.iter().cycle()) {
            k.store_ordered(cells, AbsolutePos, value.variable, store);
            k.expect(&describe(load, space), k.load_ordered(cells, AbsolutePos, load), |t| {
                value.value(t, 0)
            });
        }
        let (beyond, ordering) = (k.add(AbsolutePos, k.threads()), SeqCst.at(MemoryScope::Gpu));
        k.store_ordered(cells, beyond, values[0].variable, ordering);
        k.expect("past the end", k.load_ordered(cells, beyond, ordering), |_| 0);
    }
}

/// Each ordering both with its result used and not, going through the operation's types in turn.
fn read_modify_writes(k: &Draft<'_>, op: Op) {
    let (own, elems): (_, Vec<_>) = (AbsolutePos.into(), op.signature().types.iter().collect());
    for space in Space::COMMON {
        let arrays: Vec<_> =
            elems.iter().map(|elem| (*elem, k.scratch(space, *elem, k.threads()))).collect();
        for (ordering, &(elem, cells)) in
            legal(Access::ReadModifyWrite).into_iter().zip(arrays.iter().cycle())
        {
            let [expected, first, second] = [12, 10, 7].map(|it| it.to(elem));
            k.store(cells, own, k.cast(own, elem));
            let update = |value| {
                atomics::record(
                    k,
                    op,
                    [cells, own, k.constant(expected), k.constant(value)],
                    ordering,
                )
            };
            update(first);
            let between = |t: u32| atomics::updated(op, [t.to(elem), expected, first]);
            k.expect(&describe(ordering, space), update(second), between);
        }
    }
}

fn fences(k: &Draft<'_>) {
    for space in Space::COMMON {
        let cells = k.scratch(space, U32, k.threads());
        for (number, ordering) in (0..).zip(legal(Access::Fence)) {
            k.store(cells, AbsolutePos, k.add(AbsolutePos, number));
            k.if_then(k.gt(AbsolutePos, number), || k.fence(ordering));
            k.expect(&describe(ordering, space), k.load(cells, AbsolutePos), |t| t + number);
        }
    }
}

impl Protocol {
    /// The fence before a flag is raised (0), or after it is read (1).
    fn fence(self, k: &Draft<'_>, side: usize, scope: MemoryScope) {
        if let Some(fences) = self.fences {
            k.fence(fences[side].at(scope));
        }
    }
}

/// An array of zeros that every thread can reach.
fn zeros(k: &Draft<'_>, space: Space, length: u32) -> Variable {
    if space == Space::Global {
        let zeros = Array::input(&k.fresh_name("zeros"), U32, (0..length).map(|_| 0));
        return k.bind(zeros.judged(|_| Ok(())));
    }
    let array = k.create_shared(U32, length);
    k.store(array, ThreadPos, 0);
    k.barrier();
    array
}

/// The first half of the threads send and the rest poll. Whoever sees a flag must see its message.
/// No thread is promised to run while another waits, so giving up is allowed.
fn message(k: &Draft<'_>, protocol: Protocol, space: Space) {
    let scope = if space == Space::Global { MemoryScope::Gpu } else { MemoryScope::Block };
    let pairs = k.threads() / 2;
    let (data, flags, pair) =
        (zeros(k, space, pairs), zeros(k, space, pairs), k.rem(AbsolutePos, pairs));
    let stale = k.create_local(Elem::Bool);
    let send = || {
        k.store_ordered(data, pair, 42, Relaxed.at(scope));
        protocol.fence(k, 0, scope);
        k.store_ordered(flags, pair, 1, protocol.accesses[0].at(scope));
    };
    let poll = |_| {
        // This read may come too early. The later one must not be served from it.
        let early = k.load_ordered(data, pair, Relaxed.at(scope));
        k.if_then(k.eq(k.load_ordered(flags, pair, protocol.accesses[1].at(scope)), 1), || {
            protocol.fence(k, 1, scope);
            k.assign(stale, k.or(k.ne(k.load(data, pair), 42), k.gt(early, 42)));
            k.break_loop();
        });
    };
    k.if_else(k.lt(AbsolutePos, pairs), send, || k.for_range(0, 100, poll));
    k.expect("whether a stale message was read", stale, |_| false);
}

/// Each block publishes a number and counts itself in. The last one must see all the numbers.
fn last_to_arrive(k: &Draft<'_>, protocol: Protocol) {
    let (blocks, scope) = (k.threads() / 64, MemoryScope::Gpu);
    let numbers = k.bind(Array::output("numbers", U32, 1..=blocks));
    let arrived = k.bind(Array::input("arrived", U32, [0]).becoming([blocks]));
    let total = k.bind(Array::output("total", U32, [(1..=blocks).sum::<u32>()]));
    k.exit_if(k.ne(ThreadPos, 0));
    k.store(numbers, BlockPos, k.add(BlockPos, 1));
    protocol.fence(k, 0, scope);
    let both = if protocol.accesses[0] == Release { AcqRel } else { protocol.accesses[0] };
    k.exit_if(k.ne(k.atomic_add(arrived, 0, 1, both.at(scope)), blocks - 1));
    protocol.fence(k, 1, scope);
    let sum = k.create_local(U32);
    k.for_range(0, blocks, |block| k.assign(sum, k.add(sum, k.load(numbers, block))));
    k.store(total, 0, sum);
}

/// Two threads each raise a flag and read the other's. In one total order, both cannot miss.
fn store_buffering(k: &Draft<'_>) {
    let (threads, ordering) = (k.threads(), SeqCst.at(MemoryScope::Gpu));
    let flags = k.bind(
        Array::input("flags", U32, (0..threads).map(|_| 0)).becoming((0..threads).map(|_| 1)),
    );
    let seen = Array::output("seen", U32, 0..threads).judged(|seen| {
        let allowed =
            |t: &usize| matches!([seen[*t].bits(), seen[t ^ 64].bits()], [0, 1] | [1, 0 | 1]);
        let wrong = (0..seen.len()).find(|t| !allowed(t));
        wrong.map_or(Ok(()), |t| {
            Err(format!("neither thread {t} nor {} saw the other's flag", t ^ 64))
        })
    });
    k.store_ordered(flags, AbsolutePos, 1, ordering);
    k.store(k.bind(seen), AbsolutePos, k.load_ordered(flags, k.xor(AbsolutePos, 64), ordering));
}
