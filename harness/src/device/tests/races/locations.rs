//! Which accesses conflict.

use super::grid;
use crate::device::tests::{Trial, threads};
use scopegen::ir::Builtin::{AbsolutePos, BlockPos};

#[test]
fn equal_bytes_may_be_written_twice() {
    for launch in [grid(1, 2), grid(1, 64), grid(2, 1), grid(40, 40)] {
        launch.check(
            "let who = add t, b
            store y, 0, 7 // not: store y, 0, who | let old = atomic_swap.relaxed.thread y, 0, 7
            store y, 1, 0 // not: let value = load y, 0
            store bytes, 0, 7 // not: store bytes, 1, 7
            store.relaxed.thread y, 0, 7 // not: store.relaxed.thread y, 0, 8",
        );
    }
}

#[test]
fn an_equal_write_still_races_with_what_came_before_the_other() {
    grid(2, 1).check(
        "if b0 {
            store y, 1, 5 // not: store y, 0, 5 | let old = load y, 0 | let old = atomic_add.relaxed.gpu y, 0, 1
        }
        store y, 0, 7",
    );
}

#[test]
fn aliased_buffers_meet_byte_by_byte() {
    grid(2, 1).check(
        "if b0 {
            store y, 5, 0x01010101
        } else {
            store bytes, 19, 2 // not: store bytes, 20, 2 | store bytes, 23, 2
            store bytes, 22, 1
            let pair = load wide, 3 // not: let pair = load wide, 2
            let quad = load quads, 0 // not: let quad = load quads, 1
        }",
    );
}

#[test]
fn a_slice_is_its_array() {
    grid(1, 2).check(
        "let start = mul t, 4 // not: let start = mul t, 3
        let own = slice y, start, 100
        for i in 0..4 {
            store own, i, t
        }",
    );
}

#[test]
fn what_is_private_or_out_of_range_does_not_race() {
    grid(3, 64).check(
        "let own: u32 = local_array 4
        store own, 0, t
        let cells: u32 = shared 64
        store cells, t, b
        let common = load x, 0
        store y, 1024, t // not: store y, 1023, t",
    );
}

#[test]
fn atomics_race_with_plain_accesses_and_beyond_their_scope() {
    let mistakes = "let c = load y, 0 | store y, 0, 0 | let c = atomic_add.relaxed.gpu wide, 0, 1";
    for (launch, scope, narrower) in [
        (grid(1, 32), "warp", "thread"),
        (grid(1, 64), "block", "warp"),
        (grid(9, 1), "gpu", "cluster"),
    ] {
        launch.check(&format!(
            "let a = atomic_add.relaxed.{scope} y, 0, 1 // not: let a = atomic_add.sc.{narrower} y, 0, 1
            store.relaxed.system y, 0, t
            let c = load.relaxed.{scope} y, 0 // not: let c = load.relaxed.{narrower} y, 0 | {mistakes}"
        ));
    }
}

#[test]
fn a_histogram_is_cleared_filled_and_read_between_barriers() {
    grid(2, 256).check(
        "let bins: u32 = shared 256
        store bins, t, 0
        barrier // not: nothing
        let bin = rem t, 7
        let a = atomic_add.relaxed.block bins, bin, 1
        barrier // not: nothing
        let count = load bins, t
        let c = atomic_add.relaxed.gpu y, t, count // not: let c = atomic_add.relaxed.block y, t, count",
    );
}

#[test]
fn a_comparison_that_fails_only_reads() {
    grid(2, 1).check(
        "let a = load y, 0
        let c = atomic_cas.relaxed.gpu y, 0, 1, 2 // not: let c = atomic_cas.relaxed.gpu y, 0, 0, 2",
    );
}

/// By then the first page of the shadow has been packed.
#[test]
fn an_access_is_remembered_a_million_items_later() {
    let trial = Trial { blocks: 1200, length: 1200 << 10, ..threads(1024) };
    trial.reports(
        "index 2047 of `out`, which `store` (operation 0) in block (1, 0, 0), thread 1023 writes",
        |s, out| {
            s.store(out, AbsolutePos, 1);
            s.if_then(s.eq(BlockPos, 1199), || _ = s.load(out, 2047));
        },
    );
}
