//! Block barriers: what they order, and who counts.

use super::Test;
use super::kit::{Draft, Space};
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::Elem::{Bool, U32};
use scopegen::ir::Variable;

/// With a partial last warp.
const THREADS: u32 = 150;

pub(super) fn tests() -> Vec<Test> {
    type Build = fn(&Draft<'_>, Space);
    let in_each_space: [(&str, Build); 6] = [
        ("rotation", rotation),
        ("after_divergence", after_divergence),
        ("returned_threads", returned_threads),
        ("returning_in_a_loop", returning_in_a_loop),
        ("inside_branches", inside_branches),
        ("whole_warps_skip_it", whole_warps_skip_it),
    ];
    let tests = in_each_space
        .map(|(name, write)| Test::for_each(&format!("barriers::{name}"), Space::COMMON, write));
    let tests = tests.concat().into_iter().map(|test| test.blocks(1, THREADS));
    let per_block = named!("barriers", [tree_sum, shared_outlives_its_scope]);
    tests.chain(per_block.into_iter().map(|test| test.blocks(3, 1024))).collect()
}

/// Publishes `value` and returns what thread `source` published.
fn exchange(
    k: &Draft<'_>,
    cells: Variable,
    value: impl Into<Variable>,
    source: Variable,
) -> Variable {
    k.store(cells, ThreadPos, value.into());
    k.barrier();
    let received = k.load(cells, source);
    k.barrier();
    received
}

fn rotation(k: &Draft<'_>, space: Space) {
    let (cells, value) = (k.scratch(space, U32, THREADS), k.copy(ThreadPos));
    let source = k.rem(k.add(ThreadPos, 67), THREADS);
    k.for_range(0, k.scalar(U32, 5), |_| k.assign(value, exchange(k, cells, value, source)));
    k.assign(value, exchange(k, cells, value, source));
    k.expect("after six exchanges", value, |t| (t + 6 * 67) % THREADS);
}

/// The same condition on both sides tempts a compiler to copy the barrier into both arms.
fn after_divergence(k: &Draft<'_>, space: Space) {
    let (cells, value) = (k.scratch(space, U32, THREADS), k.create_local(U32));
    let odd = k.eq(k.and(ThreadPos, 1), 1);
    let slowly = || k.for_range(0, ThreadPos, |_| k.assign(value, k.add(value, 2)));
    k.if_else(odd, slowly, || k.assign(value, k.mul(ThreadPos, 2)));
    k.store(cells, ThreadPos, value);
    k.barrier();
    let opposite = || k.load(cells, k.sub(THREADS - 1, ThreadPos));
    k.if_else(odd, || k.assign(value, opposite()), || k.assign(value, k.add(opposite(), 1)));
    k.expect("the opposite thread's value", value, |t| (THREADS - 1 - t) * 2 + 1 - t % 2);
}

/// A whole warp, the first lane of each, and scattered others.
fn returns(thread: u32) -> bool {
    (64..128).contains(&thread) || thread.is_multiple_of(32) || thread % 5 == 3
}

/// Ends those threads, and gives each of the rest a distant one that is left.
fn thin_out(k: &Draft<'_>) -> (Variable, impl Fn(u32) -> Option<u32> + use<>) {
    let partner = |t: u32| (70..).map(|step| (t + step) % THREADS).find(|it| !returns(*it));
    k.exit_if(k.loaded(Bool, returns));
    (k.loaded(U32, |t| partner(t).unwrap_or(0)), move |t| partner(t).filter(|_| !returns(t)))
}

fn returned_threads(k: &Draft<'_>, space: Space) {
    let (cells, (source, partner)) = (k.scratch(space, U32, THREADS), thin_out(k));
    k.expect("a partner's position", exchange(k, cells, ThreadPos, source), partner);
}

/// Fewer threads meet on each trip.
fn returning_in_a_loop(k: &Draft<'_>, space: Space) {
    let (cells, value) = (k.scratch(space, U32, THREADS), k.copy(ThreadPos));
    let counts = [150, 113, 76, 39];
    k.for_range(0, 4, |trip| {
        let left = k.sub(THREADS, k.mul(trip, 37));
        k.exit_if(k.ge(ThreadPos, left));
        k.assign(value, exchange(k, cells, value, k.sub(k.sub(left, 1), ThreadPos)));
    });
    let origin = |t: u32| (t < 39).then(|| counts.iter().rev().fold(t, |t, left| left - 1 - t));
    k.expect("after four reversals", value, origin);
}

/// The compiler cannot know that all the threads left go the same way.
fn inside_branches(k: &Draft<'_>, space: Space) {
    let (cells, (source, partner)) = (k.scratch(space, U32, THREADS), thin_out(k));
    let (left, value) = (k.loaded(Bool, |t| !returns(t)), k.copy(ThreadPos));
    let pass_on = || k.assign(value, exchange(k, cells, value, source));
    k.if_else(left, pass_on, || k.barrier());
    k.if_else(k.eq(k.scalar(U32, 1), 0), || k.barrier(), || k.if_then(left, pass_on));
    k.expect("a partner's partner", value, |t| partner(partner(t)?));
}

/// The other warps reach the kernel's end, which is a return too.
fn whole_warps_skip_it(k: &Draft<'_>, space: Space) {
    let cells = k.scratch(space, U32, THREADS);
    k.first_threads(128, || {
        k.expect(
            "the opposite thread",
            exchange(k, cells, ThreadPos, k.sub(127, ThreadPos)),
            |t| 127 - t,
        );
    });
}

/// Each block has its own shared memory.
fn tree_sum(k: &Draft<'_>) {
    let (cells, reach) = (k.create_shared(U32, 1024), k.create_with_value(512, U32));
    k.store(cells, ThreadPos, k.add(ThreadPos, BlockPos));
    k.repeat(|| {
        k.barrier();
        k.break_if(k.eq(reach, 0));
        k.if_then(k.lt(ThreadPos, reach), || {
            k.store(
                cells,
                ThreadPos,
                k.add(k.load(cells, ThreadPos), k.load(cells, k.add(ThreadPos, reach))),
            );
        });
        k.assign(reach, k.shr(reach, 1));
    });
    k.expect("the block's sum", k.load(cells, 0), |t| 1023 * 512 + t / 1024 * 1024);
}

/// An array declared in a loop is one array, and keeps its contents from trip to trip.
fn shared_outlives_its_scope(k: &Draft<'_>) {
    k.for_range(0, 2, |trip| {
        let cells = k.create_shared(U32, 1024);
        let read = || {
            k.expect("from the trip before", k.load(cells, k.sub(1023, ThreadPos)), |t| {
                1023 - t % 1024
            })
        };
        k.if_else(k.eq(trip, 0), || k.store(cells, ThreadPos, ThreadPos), read);
        k.barrier();
    });
}
