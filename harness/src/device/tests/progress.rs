//! Threads that wait for each other get there, and a launch that cannot finish says so.

use super::{Host, Races, Trial, threads};
use scopegen::Consistency::{Acquire, Relaxed, Release};
use scopegen::MemoryScope::Gpu;
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, GridSize, LanePos, ThreadPos};
use scopegen::ir::{KernelBuilder, Operand, Variable};
use scopegen_runtime::raw;
use scopegen_sim::interpreter::Interpreter;

/// Spins until `out[index]` is not zero.
fn await_flag(s: &KernelBuilder<'_>, out: Variable, index: impl Into<Operand>) {
    s.repeat(|| s.break_if(s.ne(s.load_ordered(out, index, Acquire.at(Gpu)), 0)));
}

#[test]
fn a_lock_released_after_its_loop_passes_among_lanes_warps_and_blocks() {
    let trial = Trial { blocks: 3, length: 2, ..threads(40) };
    // Each thread adds 1 under the lock, and then the size of its warp.
    let total = 3 * (40 + 32 * 32 + 8 * 8);
    trial.gives(
        |index| [0, total][index as usize],
        |s, out| {
            let add_under_lock = |value: Variable| {
                s.repeat(|| s.break_if(s.eq(s.atomic_cas(out, 0, 0, 1, Acquire.at(Gpu)), 0)));
                s.store(out, 1, s.add(s.load(out, 1), value));
                s.store_ordered(out, 0, 0, Release.at(Gpu));
            };
            add_under_lock(s.copy(1));
            add_under_lock(s.warp_sum(1));
        },
    );
}

#[test]
fn an_arm_can_wait_for_the_other_arms_warp_operation() {
    Trial { length: 1, ..threads(32) }.gives(
        |_| 31,
        |s, out| {
            let publish = || s.store_ordered(out, 0, s.warp_sum(1), Release.at(Gpu));
            s.if_else(s.eq(LanePos, 0), || await_flag(s, out, 0), publish);
        },
    );
}

#[test]
fn a_warp_operation_does_not_wait_for_lanes_that_are_bound_to_return() {
    Trial { length: 1, ..threads(32) }.gives(
        |_| 30,
        |s, out| {
            s.if_then(s.lt(LanePos, 2), || {
                await_flag(s, out, 0);
                s.exit();
            });
            s.store_ordered(out, 0, s.warp_sum(1), Release.at(Gpu));
        },
    );
}

#[test]
fn each_block_can_wait_for_the_next() {
    Trial { blocks: 100, length: 100, ..threads(2) }.gives(
        |block| 100 - block,
        |s, out| {
            let next = s.add(BlockPos, 1);
            s.if_then(s.and(s.eq(ThreadPos, 1), s.lt(next, GridSize)), || await_flag(s, out, next));
            s.barrier();
            s.store_ordered(out, BlockPos, s.add(s.load(out, next), 1), Release.at(Gpu));
        },
    );
}

#[test]
fn spinning_on_a_plain_load_lets_the_next_block_start() {
    Trial { blocks: 2, races: Races::Ignored, ..threads(1) }.gives(
        |_| 1,
        |s, out| {
            s.store(out, 0, BlockPos);
            s.repeat(|| s.break_if(s.ne(s.load(out, 0), 0)));
        },
    );
}

#[test]
fn a_loop_that_only_changes_memory_is_not_endless() {
    threads(1).gives(
        |_| 1000,
        |s, out| {
            s.repeat(|| s.break_if(s.eq(s.atomic_add(out, 0, 1, Relaxed.at(Gpu)), 999)));
        },
    );
}

#[test]
fn waiting_for_nobody_is_reported() {
    Trial { blocks: 3, ..threads(64) }.reports(
        "`loop` (operation 0) in block (0, 0, 0), thread 0: the launch never finishes",
        |s, out| await_flag(s, out, AbsolutePos),
    );
}

#[test]
fn waiting_for_a_block_that_has_no_room_is_reported() {
    Trial { blocks: 2050, ..threads(1) }.reports("2 blocks have no room to start", |s, out| {
        s.if_then(s.eq(BlockPos, 2049), || s.store(out, 0, 1));
        await_flag(s, out, 0);
    });
}

#[test]
fn a_loop_that_never_repeats_itself_runs_out_of_work() {
    let trial = Trial {
        cpu: Host::new(raw::context_of(Interpreter::new(32).with_work_limit(10_000))),
        ..threads(1)
    };
    trial.reports("no thread has returned in 10000 steps", |s, out| {
        s.repeat(|| s.store(out, 0, s.add(s.load(out, 0), 1)));
    });
    // The limit is on the work between returns, not on the launch's.
    Trial { blocks: 100, ..trial }.gives(
        |_| 1000,
        |s, out| s.for_range(0, 10, |_| _ = s.atomic_add(out, 0, 1, Relaxed.at(Gpu))),
    );
}
