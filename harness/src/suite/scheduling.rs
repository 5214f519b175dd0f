//! Scheduling barriers, waits and priorities change no result, wherever they stand.

use super::Test;
use super::kit::{Draft, Space};
use scopegen::AmdScheduleBarrierMask as Mask;
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::U32;

const THREADS: u32 = 150;

pub(super) fn tests() -> Vec<Test> {
    let tests = named!("scheduling", [barriers, group_barriers, waits, priorities]);
    tests.into_iter().map(|test| test.blocks(1, THREADS)).collect()
}

/// Calls `direct` between dependent accesses to both spaces, in a loop and in a divergent branch.
fn around_accesses(k: &Draft<'_>, direct: impl Fn()) {
    let value = k.copy(ThreadPos);
    for space in Space::COMMON {
        let cells = k.scratch(space, U32, THREADS);
        k.for_range(0, k.scalar(U32, 2), |_| {
            k.store(cells, ThreadPos, k.add(value, 1));
            direct();
            k.barrier();
            let opposite = k.load(cells, k.sub(THREADS - 1, ThreadPos));
            k.if_else(k.lt(ThreadPos, 70), &direct, || k.assign(opposite, k.add(opposite, 1000)));
            k.assign(value, opposite);
            k.barrier();
        });
    }
    let bonus = |thread| if thread < 70 { 0 } else { 1000 };
    k.expect("after four swaps", value, |t| t + 4 + 2 * (bonus(t) + bonus(THREADS - 1 - t)));
}

fn masks() -> impl Iterator<Item = Mask> {
    Mask::all().iter().chain([Mask::NONE, Mask::VALU | Mask::DS_READ, Mask::all()])
}

fn barriers(k: &Draft<'_>) {
    masks().for_each(|mask| around_accesses(k, || k.schedule_barrier(mask)));
}

fn group_barriers(k: &Draft<'_>) {
    around_accesses(k, || {
        (0..).zip(masks()).for_each(|(at, mask)| k.schedule_group_barrier(mask, at % 3, at % 2));
    });
}

fn waits(k: &Draft<'_>) {
    for (vm, lgkm) in [(0, 15), (1, 1), (63, 0)] {
        around_accesses(k, || {
            k.wait_vm(vm);
            k.wait_lgkm(lgkm);
        });
    }
}

fn priorities(k: &Draft<'_>) {
    around_accesses(k, || (0..=3).rev().for_each(|priority| k.set_priority(priority)));
}
