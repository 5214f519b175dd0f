//! Code is refused if a stall or a wait that it needs is missing, and taken if they are just enough.

use crate::assemble::*;
use crate::cubin::*;

/// `body` is given the stall of its first instruction, and needs `cycles` of it.
#[track_caller]
fn needs(cycles: u32, words: &str, body: impl Fn(u32) -> Vec<Inst>) {
    runs(&body(cycles));
    fails(&body(cycles - 1), words);
}

#[test]
fn a_result_is_read_no_sooner_than_its_unit_gives_it() {
    needs(4, "reads R1 3 cycles after `MOV`", |it| vec![set(1, 7).stall(it), add(1, 1, 1)]);
    needs(5, "and needs 5", |it| vec![set(1, 7).stall(it), multiply(1, 1, 3)]);
    needs(5, "`STG` at 0x60 reads R1", |it| vec![set(1, 7).stall(it)]);
    needs(13, "reads P0", |it| vec![is_below(0, THREAD, 4).stall(it), set(1, 7).when(0)]);
    needs(6, "reads UR6", |it| vec![uniform_add(6, 63, 1).stall(it), from_uniform(1, 6)]);
}

#[test]
fn stalls_add_up_along_the_shortest_path() {
    let compare = [is_below(1, THREAD, 9), is_below(0, THREAD, 4).stall(1)];
    let skipping = |it| [branch(1).when(1).stall(it), nothing(), set(1, 7).when(0)];
    needs(12, "reads P0 12 cycles", |it| [&compare[..], &skipping(it)].concat());
}

#[test]
fn a_register_is_overwritten_no_sooner_than_its_last_use_allows() {
    let slow = load_shared(4, SHARED).until_written(0);
    needs(6, "writes R4 5 cycles after `MOV` at 0x50 writes", |it| vec![set(4, 7).stall(it), slow]);
    needs(2, "writes R4 1 cycles after `IADD3` at 0x50 reads", |it| {
        vec![add(5, 4, 1).stall(it), slow]
    });
    needs(7, "writes UR6", |it| vec![uniform_add(6, 63, 1).stall(it), uniform_pair(6, 0)]);
}

#[test]
fn a_slow_result_needs_its_own_scoreboard() {
    let loaded = load(4, ADDRESS).until_written(0);
    runs(&[loaded, add(1, 4, 1).after(0)]);
    fails(&[loaded, add(1, 4, 1).after(1)], "reads R4 before waiting for `LDG` at 0x50");
    fails(&[loaded, set(4, 1)], "writes R4 before waiting");
    fails(&[load(4, ADDRESS).until_read(0), add(1, 4, 1).after(0)], "reads R4 before waiting");
    needs(2, "waits for scoreboard 0", |it| vec![loaded.stall(it), add(1, 4, 1).after(0)]);
}

#[test]
fn a_slow_instruction_keeps_its_sources_until_it_is_waited_for() {
    let stored = store(ADDRESS, RESULT).until_read(0);
    runs(&[stored, set(RESULT, 1).after(0)]);
    fails(&[stored, set(RESULT, 1)], "writes R1 before waiting for `STG` at 0x50, which reads it");
    fails(&[reciprocal(4, RESULT), stored, set(RESULT, 1).after(0)], "waiting for `MUFU`");
}

#[test]
fn a_later_result_stands_for_an_earlier_one_only_where_they_come_in_order() {
    let both = |first: Inst, second: Inst| [first, second.until_written(0), and(1, 4, 0).after(0)];
    runs(&both(load_shared(4, SHARED), load_shared(5, SHARED)));
    fails(&both(load(4, ADDRESS), load(5, ADDRESS)), "before waiting");
    fails(&both(reciprocal(4, THREAD), load_shared(5, SHARED)), "before waiting");
}

#[test]
fn a_path_that_no_lane_takes_is_checked_too() {
    let never = [is_below(0, THREAD, 0), load(4, ADDRESS).until_written(0)];
    let skipping = |last| [&never[..], &[branch(1).when(0), nothing().after(0), last]].concat();
    runs(&skipping(add(1, 4, 1).after(0)));
    fails(&skipping(add(1, 4, 1)), "before waiting");
}

#[test]
fn what_a_trip_leaves_in_flight_meets_the_next() {
    let looping = |first| {
        [first, load(4, ADDRESS).until_written(0), is_below(0, THREAD, 0), branch(-4).when(0)]
    };
    runs(&looping(add(5, 4, 1).after(0)));
    fails(&looping(add(5, 4, 1)), "`IADD3` at 0x50 reads R4 before waiting for `LDG` at 0x60");
}

#[test]
fn what_a_subroutine_leaves_in_flight_meets_its_caller() {
    let calling = |user| {
        let caller = [set(6, 16 * (PROLOGUE as u32 + 3)), set(7, 0), call(2), user, branch(2)];
        [&caller[..], &[load(4, ADDRESS).until_written(0), go_back(PROLOGUE + 6, 6)]].concat()
    };
    assert_eq!(runs(&calling(add(1, 4, 3).after(0))), [3; 32]);
    fails(&calling(add(1, 4, 3)), "before waiting");
}

#[test]
fn opposite_guards_keep_lanes_apart_until_the_predicate_changes() {
    let (compare, loaded) = (is_below(0, THREAD, 4), load(4, ADDRESS).until_written(0).when(0));
    runs(&[compare, loaded, set(4, 1).when(NOT)]);
    fails(&[compare, loaded, is_below(0, THREAD, 2), set(4, 1).when(NOT)], "before waiting");
}

#[test]
fn the_control_fields_have_rules_of_their_own() {
    fails(&[set(1, 1).stall(1).with(109, 1, 0), nothing()], "cannot yield");
    fails(&[set(1, 1).with(109, 1, 1)], "must yield");
    fails(&[set(1, 1).stall(0)], "stalls 0");
    fails(&[set(1, 1).until_written(0)], "cannot set a scoreboard");
    needs(5, "`BRA` at 0x50 stalls 4", |it| vec![branch(0).stall(it)]);
    needs(6, "before `STG`", |it| vec![barrier().stall(it)]);
    needs(4, "before `BRA`", |it| vec![enter(0).stall(it), branch(0), converge(0)]);
}

#[test]
fn a_kept_operand_is_read_again_before_it_changes() {
    let keeping = add(4, RESULT, 1).stall(2).reusing_a();
    runs(&[keeping, add(5, RESULT, 2)]);
    fails(&[keeping, set(RESULT, 1), add(5, RESULT, 2)], "keeps R1 for reuse past `MOV`");
    fails(&[add(4, RESULT, 1).reusing_a(), add(5, RESULT, 2)], "cannot keep");
}

#[test]
fn a_counted_wait_also_waits_for_the_scoreboards_that_it_lists() {
    let listing = |boards| {
        let wait = Inst::new(0x91a, &[(47, 1, 1), (44, 3, 1), (32, 6, boards)]);
        [load(4, ADDRESS).until_written(2), wait, add(RESULT, 4, 1)]
    };
    assert_eq!(runs(&listing(1 << 2)), [1; 32]);
    fails(&listing(1 << 3), "before waiting for `LDG`");
}
