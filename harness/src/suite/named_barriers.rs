//! Barriers for part of a block. Unless a test is for one warp size, its counts suit 64 lanes too.

use super::kit::{Draft, Space};
use super::{Test, Trace};
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::Elem::U32;
use scopegen::ir::Variable;

const PHASES: u32 = 20;

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Test::for_each("named_barriers::channel", Space::COMMON, |k, space| {
        channel(k, k.scratch(space, U32, 64), 64)
    });
    tests.push(Test::new("named_barriers::channel::sized_at_launch", |k| {
        channel(k, k.create_shared_at_launch(U32, k.scalar(U32, 64)), 64)
    }));
    let narrow = Test::new("named_barriers::channel::one_warp", |k| {
        channel(k, k.create_shared(U32, 32), 32)
    });
    tests.push(Test { warp_size: Some(32), ..narrow });
    tests.extend(named!("named_barriers", [every_number, without_the_returned]));
    let mut tests: Vec<_> = tests.into_iter().map(|test| test.blocks(1, 192)).collect();
    tests.push(Test::new("named_barriers::two_groups", two_groups).blocks(3, 256).also_wide());
    let stranded = Test::new("named_barriers::too_few_arrive", too_few_arrive).blocks(1, 128);
    let reason = "whether it goes on is up to the chip";
    tests.push(Test { undefined: Some(Trace::Lost(reason)), ..stranded.faulting("deadlock") });
    tests
}

/// The first threads fill the cells again and again, and the rest of the block reads each filling.
fn channel(k: &Draft<'_>, cells: Variable, producers: u32) {
    let ([full, empty], threads) = ([1, 2], k.threads());
    let (phases, hash) = (k.scalar(U32, PHASES), k.zero(U32));
    let produce = |phase| {
        k.store(cells, ThreadPos, k.fma(phase, 1000, ThreadPos));
        k.barrier_arrive(full, threads);
        k.barrier_wait(empty, threads);
    };
    let consume = |phase| {
        k.barrier_wait(full, threads);
        k.assign(hash, k.fma(hash, 31, k.load(cells, k.rem(k.add(ThreadPos, phase), producers))));
        k.barrier_arrive(empty, threads);
    };
    k.if_else(
        k.lt(ThreadPos, producers),
        || k.for_range(0, phases, produce),
        || k.for_range(0, phases, consume),
    );
    k.expect("the hash of what was received", hash, |t| {
        let received = (0..PHASES).map(|phase| phase * 1000 + (t + phase) % producers);
        let hash = received.fold(0_u32, |hash, it| hash.wrapping_mul(31).wrapping_add(it));
        if t < producers { 0 } else { hash }
    });
}

/// Each of `threads` takes the value of the one 67 further on among them.
fn rotate(k: &Draft<'_>, cells: Variable, value: Variable, number: u32, threads: u32) {
    let own = k.rem(ThreadPos, threads);
    k.store(cells, own, value);
    k.barrier_wait(number, threads);
    k.assign(value, k.load(cells, k.rem(k.add(own, 67), threads)));
    k.barrier_wait(number, threads);
}

/// The halves of each block make different numbers of trips.
fn two_groups(k: &Draft<'_>) {
    let value = k.cast(ThreadPos, U32);
    let group = |number, trips: u32| {
        let cells = k.create_shared(U32, 128);
        k.for_range(0, k.add(BlockPos, trips), |_| rotate(k, cells, value, number, 128));
    };
    k.if_else(k.lt(ThreadPos, 128), || group(3, 2), || group(15, 9));
    k.expect("the value", value, |t| {
        let (half, block) = (t / 128 % 2, t / 256);
        half * 128 + (t + 67 * ([2, 9][half as usize] + block)) % 128
    });
}

/// A barrier may then serve a different number of threads.
fn every_number(k: &Draft<'_>) {
    let (cells, value) = (k.create_shared(U32, 192), k.copy(ThreadPos));
    (1..=15).for_each(|number| rotate(k, cells, value, number, 192));
    k.if_then(k.lt(ThreadPos, 128), || rotate(k, cells, value, 15, 128));
    k.barrier();
    k.expect("the value", value, |t| (if t < 128 { (t + 67) % 128 } else { t } + 15 * 67) % 192);
}

/// One group returns at once, and one as soon as it has arrived.
fn without_the_returned(k: &Draft<'_>) {
    let cells = k.create_shared(U32, 64);
    k.exit_if(k.lt(ThreadPos, 64));
    k.if_then(k.ge(ThreadPos, 128), || {
        let value = k.zero(U32);
        k.for_range(0, k.load(k.input(U32, 0..192), ThreadPos), |_| {
            k.assign(value, k.add(value, 2))
        });
        k.store(cells, k.sub(ThreadPos, 128), value);
        k.barrier_arrive(7, 128);
        k.exit();
    });
    k.barrier_wait(7, 128);
    let received = k.load(cells, k.sub(ThreadPos, 64));
    k.expect("what was left", received, |t| (64..128).contains(&t).then_some(2 * (t + 64)));
}

fn too_few_arrive(k: &Draft<'_>) {
    k.exit_if(k.lt(ThreadPos, 64));
    k.barrier_wait(1, 128);
}
