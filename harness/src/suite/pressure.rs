//! More values at once than a thread has registers, both its own and those that its warp shares.

use super::Test;
use super::kit::Draft;
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::{self, U32, U64};
use scopegen::ir::Variable;

const SHARED_SEED: u32 = 0x9e37_79b9;

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("pressure::straight", [U32, U64], straight);
    tests.extend(named!("pressure", [in_a_loop, in_divergent_code, beside_a_local_array]));
    let mut tests: Vec<_> = tests.into_iter().map(|test| test.blocks(1, 100)).collect();
    tests.push(Test::new("pressure::in_a_full_block", in_a_full_block).blocks(1, 1024));
    tests
}

/// Values of a kernel or of its model. Each is made from the one before and they are summed from the
/// last, so no order of the work frees a register.
struct Crowd<T> {
    own: Vec<T>,
    shared: Vec<T>,
}

impl<T: Copy> Crowd<T> {
    /// `step(a, b)` is `5a + b`.
    fn new(seeds: [T; 2], counts: [usize; 2], step: impl Fn(T, T) -> T) -> Self {
        let [own, shared] = [0, 1].map(|kind| {
            let next = |value: &T| Some(step(*value, seeds[kind]));
            std::iter::successors(Some(seeds[kind]), next).skip(1).take(counts[kind]).collect()
        });
        Self { own, shared }
    }

    fn sum(&self, step: impl Fn(T, T) -> T) -> T {
        self.own.iter().rev().chain(self.shared.iter().rev()).copied().reduce(step).unwrap()
    }
}

fn own_seed(thread: u32) -> u32 {
    thread.wrapping_mul(0x85eb_ca6b) | 1
}

/// Checks the sum of a crowd after `change`, which `model` does for a thread in 64 bits.
fn check(
    k: &Draft<'_>,
    elem: Elem,
    counts: [usize; 2],
    change: impl FnOnce(&Crowd<Variable>),
    model: impl Fn(&mut Crowd<u64>, u32),
) {
    let step = |a, b| k.add(k.mul(a, 5), b);
    let crowd = Crowd::new([k.loaded(elem, own_seed), k.scalar(elem, SHARED_SEED)], counts, step);
    change(&crowd);
    k.expect("sum", crowd.sum(step), |thread| {
        let step = |a: u64, b| a.wrapping_mul(5).wrapping_add(b);
        let mut crowd = Crowd::new([own_seed(thread), SHARED_SEED].map(u64::from), counts, step);
        model(&mut crowd, thread);
        crowd.sum(step)
    });
}

fn straight(k: &Draft<'_>, elem: Elem) {
    check(k, elem, [1100, 480].map(|bytes| bytes / elem.size() as usize), |_| {}, |_, _| {});
}

const CROWDED: [usize; 2] = [275, 120];

/// Every value is carried round it.
fn in_a_loop(k: &Draft<'_>) {
    const TRIPS: u32 = 3;
    let change = |crowd: &Crowd<Variable>| {
        k.for_range(0, k.scalar(U32, TRIPS), |_| {
            for pair in crowd.own.windows(2).chain(crowd.shared.windows(2)) {
                k.assign(pair[0], k.xor(pair[0], pair[1]));
            }
        });
    };
    check(k, U32, CROWDED, change, |crowd, _| {
        for values in [&mut crowd.own, &mut crowd.shared] {
            (0..TRIPS).for_each(|_| (1..values.len()).for_each(|at| values[at - 1] ^= values[at]));
        }
    });
}

/// Lanes take different arms, and leave on different trips with what they had then.
fn in_divergent_code(k: &Draft<'_>) {
    let change = |crowd: &Crowd<Variable>| {
        let mix = |first| {
            for (own, shared) in crowd.own[first..].iter().step_by(2).zip(&crowd.shared) {
                k.assign(*own, k.xor(*own, *shared));
            }
        };
        k.for_range(0, k.and(ThreadPos, 3), |trip| {
            k.if_else(
                k.eq(k.and(k.shr(ThreadPos, k.add(trip, 2)), 1), 0),
                || mix(0),
                || {
                    mix(1);
                    k.break_if(k.lt(ThreadPos, 40));
                },
            );
        });
    };
    check(k, U32, CROWDED, change, |crowd, thread| {
        for trip in 0..thread & 3 {
            let first = (thread >> (trip + 2) & 1) as usize;
            let own = crowd.own[first..].iter_mut().step_by(2);
            own.zip(&crowd.shared).for_each(|(own, shared)| *own ^= shared);
            if first == 1 && thread < 40 {
                break;
            }
        }
    });
}

/// Spills share the thread's private memory with it, further in than an instruction's offset reaches.
fn beside_a_local_array(k: &Draft<'_>) {
    const LENGTH: u32 = 1030;
    let array = k.create_local_array(U32, LENGTH);
    let ends = [k.and(ThreadPos, 7), k.sub(LENGTH - 1, k.and(ThreadPos, 7))];
    ends.into_iter().for_each(|index| k.store(array, index, index));
    check(k, U32, CROWDED, |_| {}, |_, _| {});
    k.expect("first items", k.load(array, ends[0]), |thread| thread & 7);
    k.expect("last items", k.load(array, ends[1]), |thread| LENGTH - 1 - (thread & 7));
}

/// A thread has half the registers, and the shared values outgrow the lanes that are kept for them.
fn in_a_full_block(k: &Draft<'_>) {
    check(k, U32, [135, 570], |_| {}, |_, _| {});
}

#[cfg(test)]
#[test]
fn each_kernel_spills_vectors_and_scalars_on_amd() {
    let mut compiler = scopegen_runtime::heap::Compiler::new(scopegen::Format::Assembly);
    for test in tests() {
        let kernel = test.cases().unwrap().remove(0).kernel;
        let listing = compiler.compile(&kernel.kernel(), "gfx942".parse().unwrap()).unwrap();
        let listing = String::from_utf8(listing).unwrap();
        for spill in ["scratch_store_dword", "v_writelane_b32"] {
            assert!(listing.matches(spill).count() > 5, "{}: {spill}", test.name);
        }
    }
}
