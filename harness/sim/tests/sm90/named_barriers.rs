//! Named barriers hold just the warps that wait, and their misuse is an error.

use crate::assemble::*;
use crate::cubin::*;

const FIRST: u32 = 0;
const SECOND: u32 = NOT + FIRST;

/// Two warps, which the guards above tell apart.
fn two_warps(body: &[Inst]) -> Kernel {
    let body = [&[is_below(FIRST, THREAD, 32)], body].concat();
    Kernel { threads: 64, barriers: 3, ..Kernel::of(&body) }
}

#[test]
fn a_warp_waits_for_one_that_only_arrives() {
    let hand_over = two_warps(&[
        set(4, 7),
        store_shared(SHARED, 4).when(FIRST),
        arrive_at(2, 64).when(FIRST),
        wait_at(2, 64).when(SECOND),
        load_shared(RESULT, SHARED).until_written(0),
        nothing().after(0),
    ]);
    for seed in 0..16 {
        assert_eq!(Kernel { seed, ..hand_over.clone() }.run().unwrap(), [7; 64]);
    }
    Kernel { barriers: 2, ..hand_over }.fails("2 barriers are declared, but the code has number 2");
}

#[test]
fn a_number_in_a_register_must_be_declared_too() {
    let named = |number: u32| {
        two_warps(&[set(4, 64 << 16 | number), barrier().with(9, 3, 1).with(32, 8, 4)])
    };
    named(2).run().unwrap();
    named(3).fails("names barrier 3, but 3 are declared");
}

#[test]
fn each_misuse_is_an_error() {
    two_warps(&[wait_at(1, 64).when(FIRST)]).fails("deadlock");
    two_warps(&[wait_at(1, 64).when(FIRST), barrier().when(SECOND)]).fails("deadlock");
    two_warps(&[arrive_at(1, 64).when(FIRST); 2]).fails("arrives twice");
    two_warps(&[wait_at(1, 96)]).fails("not whole warps of its block");
    two_warps(&[wait_at(1, 48)]).fails("not whole warps of its block");
    two_warps(&[is_below(1, THREAD, 5), arrive_at(1, 64).when(1)]).fails("needs all 32 lanes");
    let counts = two_warps(&[wait_at(1, 64).when(FIRST), exit().when(FIRST), wait_at(1, 96)]);
    let reports =
        (0..16).map(|seed| Kernel { seed, threads: 96, ..counts.clone() }.run().unwrap_err());
    reports.for_each(|it| assert!(it.to_string().contains("different counts"), "{it}"));
}
