//! Mbarriers, clusters, and shared memory beyond what PTX can declare.

use super::{in_first_thread, mbarrier};
use crate::suite::Test;
use crate::suite::kit::{Array, Draft};
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, BlockSize, ThreadPos};
use scopegen::ir::Elem::{U32, U64};
use scopegen::ir::Extension::{Clusters, Mbarriers};

pub(super) fn tests() -> Vec<Test> {
    let local = |name, write: fn(&Draft<'_>)| {
        Test::new(format!("mbarriers::{name}"), write).needing(&[Mbarriers])
    };
    let paired = |name, write: fn(&Draft<'_>)| {
        Test::new(format!("clusters::{name}"), write).blocks(4, 64).clusters(2)
    };
    vec![
        local("hand_over", hand_over),
        local("uninitialised", |k| k.mbarrier_arrive(k.create_shared(U64, 1)))
            .faulting("not been initialised"),
        local("too_few_arrivals", |k| k.mbarrier_wait(mbarrier(k, 1), 0))
            .faulting("never finishes"),
        paired("own_shared_memory", own_shared_memory).needing(&[Clusters]),
        paired("barrier", exchange).needing(&[Clusters]),
        paired("arrivals", arrivals).needing(&[Clusters, Mbarriers]),
        paired("arrival_after_the_end", late_arrival)
            .needing(&[Clusters, Mbarriers])
            .faulting("already ended"),
        Test::new("barriers::shared_memory_of_64_kib", large_shared),
    ]
}

/// The second warp hands values to the first through one slot, over several phases.
fn hand_over(k: &Draft<'_>) {
    let (full, empty, slot) = (mbarrier(k, 32), mbarrier(k, 32), k.create_shared(U32, 32));
    let (lane, sum) = (k.rem(ThreadPos, 32), k.zero(U32));
    k.for_range(0, 5, |round| {
        let produce = || {
            k.mbarrier_wait(empty, k.sub(round, 1));
            k.store(slot, k.sub(31, lane), k.fma(round, 100, lane));
            k.mbarrier_arrive(full);
        };
        let consume = || {
            k.mbarrier_wait(full, round);
            k.assign(sum, k.fma(sum, 3, k.load(slot, lane)));
            k.mbarrier_arrive(empty);
        };
        k.if_else(k.ge(ThreadPos, 32), produce, consume);
    });
    let received = |lane: u32| (0..5).fold(0, |sum, round| sum * 3 + round * 100 + 31 - lane);
    k.expect("the sum", sum, |thread| if thread < 32 { received(thread) } else { 0 });
}

/// A block's rank in its cluster is part of its shared addresses.
fn own_shared_memory(k: &Draft<'_>) {
    let board = k.create_shared(U32, 64);
    k.store(board, ThreadPos, AbsolutePos);
    k.barrier();
    k.expect("the neighbour's", k.load(board, k.xor(ThreadPos, 63)), |it| it ^ 63);
}

fn exchange(k: &Draft<'_>) {
    let board = k.bind(Array::output("board", U32, (0..256).map(|thread| thread + 1000)));
    k.store(board, AbsolutePos, k.add(AbsolutePos, 1000));
    k.cluster_barrier();
    k.expect("the other block's", k.load(board, k.xor(AbsolutePos, 64)), |it| (it ^ 64) + 1000);
}

/// Each block's phases end only through the other's threads.
fn arrivals(k: &Draft<'_>) {
    let (met, rounds) = (mbarrier(k, 64), k.zero(U32));
    k.for_range(0, 3, |round| {
        k.cluster_barrier();
        k.mbarrier_arrive_at(met, k.xor(k.rem(BlockPos, 2), 1));
        k.mbarrier_wait(met, round);
        k.assign(rounds, k.add(rounds, 1));
    });
    k.cluster_barrier();
    k.expect("the rounds", rounds, |_| 3);
}

fn late_arrival(k: &Draft<'_>) {
    let met = mbarrier(k, 1);
    in_first_thread(k, || k.if_then(k.eq(BlockPos, 1), || k.mbarrier_arrive_at(met, 0)));
}

fn large_shared(k: &Draft<'_>) {
    const LENGTH: u32 = 4096;
    let shared = k.create_shared(U32.x4(), LENGTH);
    k.for_step(ThreadPos, LENGTH, BlockSize, |index| k.store(shared, index, index));
    k.barrier();
    k.expect("the far end", k.load(shared, k.sub(LENGTH - 1, ThreadPos)), |it| LENGTH - 1 - it / 4);
}
