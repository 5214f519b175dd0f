//! Waves take turns, and launches that cannot end are stopped.

use crate::Tests;
use crate::program::{Program, STORE};
use std::collections::HashSet;

pub(crate) const TESTS: Tests = named![
    a_block_may_wait_for_one_that_has_not_started,
    the_seed_decides_how_waves_interleave,
    a_loop_that_repeats_itself_is_endless,
    a_wave_that_only_repeats_barriers_may_wait_for_one_that_counts,
    a_loop_that_counts_for_ever_meets_the_work_limit,
];

/// Each block waits for the one after it, and the last for nothing.
fn a_block_may_wait_for_one_that_has_not_started() {
    let body = "s_load_dword s6, s[0:1], 8; s_waitcnt 0; s_sub_u32 s6, s6, s2; s_sub_u32 s6, s6, 1;
        s_mov_b64 exec, 1;
        poll: global_load_dword v2, v1, s[4:5] sc1; s_waitcnt 0; v_cmp_ne_u32 vcc, s6, v2;
        s_cbranch_vccnz poll; v_add_u32 v2, 1, v2";
    let program = Program { blocks: 40, ..Program::new(&format!("{body}; {STORE}")) };
    assert_eq!(program.run().unwrap()[0], 40);
}

fn the_seed_decides_how_waves_interleave() {
    let increment = "global_load_dword v2, v1, s[4:5]; s_waitcnt 0; v_add_u32 v2, 1, v2";
    let racy = Program { blocks: 3, ..Program::new(&format!("{increment}; {STORE}")) };
    let outcome = |seed| Program { seed, ..racy.clone() }.run().unwrap()[0];
    let outcomes: Vec<_> = (0..200).map(outcome).collect();
    assert_eq!(outcomes, (0..200).map(outcome).collect::<Vec<_>>());
    assert_eq!(HashSet::from_iter(outcomes), HashSet::from([1, 2, 3]));
}

fn a_loop_that_repeats_itself_is_endless() {
    let cycle_of_three = "s_mov_b32 s6, 0;
        again: s_add_u32 s6, s6, 1; s_cmp_eq_u32 s6, 3; s_cselect_b32 s6, 0, s6; s_branch again";
    let one_is_held = "v_cmp_gt_u32 vcc, 64, v0; again: s_cbranch_vccz again; s_barrier";
    for body in [cycle_of_three, one_is_held, "again: s_barrier; s_branch again"] {
        Program { blocks: 3, threads: 128, ..Program::new(body) }.faults(&["that never ends"]);
    }
}

fn a_wave_that_only_repeats_barriers_may_wait_for_one_that_counts() {
    let body = "v_cmp_gt_u32 vcc, 64, v0; s_cmp_eq_u64 vcc, 0; s_cselect_b32 s7, 1, 0;
        s_mov_b32 s6, 0; v_mov_b32 v3, 0; v_mov_b32 v4, 1;
        again: s_barrier; s_add_u32 s6, s6, s7; s_cmp_eq_u32 s6, 200; s_cbranch_scc1 done;
        global_load_dword v2, v3, s[4:5]; s_waitcnt 0; v_cmp_eq_u32 vcc, 0, v2; s_cbranch_vccnz again;
        done: global_store_dword v3, v4, s[4:5]";
    assert_eq!(Program { threads: 128, ..Program::new(body) }.run().unwrap()[0], 1);
}

fn a_loop_that_counts_for_ever_meets_the_work_limit() {
    let mut program = Program::new("s_mov_b32 s6, 0; again: s_add_u32 s6, s6, 1; s_branch again");
    program.function = program.function.with_work_limit(10_000);
    program.faults(&["no warp has ended in 10000 instructions"]);
}
