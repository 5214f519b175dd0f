//! Mbarriers count arrivals in phases, and their misuse is an error.

use crate::assemble::*;
use crate::cubin::*;
use crate::hopper::*;

#[test]
fn a_warp_waits_for_the_arrivals_of_another() {
    let producer = [&fill_shared(7)[..], &[arrive()]].concat();
    let parts: [&[Inst]; 5] = [
        &only_if(FIRST_WARP, &init(32)),
        &[barrier()],
        &only_if(FIRST_WARP, &producer),
        &await_phase(0),
        &[load_shared(RESULT, SHARED).until_written(0)],
    ];
    for run in (Kernel { threads: 64, ..kernel(&parts) }).each_seed() {
        assert_eq!(run.run().unwrap(), [7; 64]);
    }
}

#[test]
fn lanes_that_wait_let_others_of_their_warp_arrive() {
    let parted = [&[branch(2).when(NOT + FIRST_THREAD), arrive(), branch(3)], &await_phase(0)[..]];
    kernel(&[&init(1), &parted.concat()]).each_seed().for_each(|it| _ = it.run().unwrap());
}

#[test]
fn a_wait_that_cannot_end_is_an_error() {
    kernel(&[&init(33), &await_phase(1)]).run().unwrap();
    let endless = "never finishes: it waits for a phase of an mbarrier";
    kernel(&[&init(33), &[arrive()], &await_phase(0)]).fails(endless);
    kernel(&[&init(32), &[arrive()], &await_phase(1)]).fails(endless);
    kernel(&[&init(1), &expect(16), &await_phase(0)]).fails(endless);
}

#[test]
fn each_misuse_is_an_error() {
    kernel(&[&[arrive()]]).fails("has not been initialised");
    kernel(&[&init(1), &init(1)]).fails("overwrites an mbarrier");
    kernel(&[&init(1), &[store_shared(MBARRIER + 4, RZ)]]).fails("overwrites an mbarrier");
    kernel(&[&init(1), &[load_shared(RESULT, MBARRIER).until_written(0)]]).fails("undefined value");
    kernel(&[&init(1), &[exchange(MBARRIER + 12)]]).fails("not aligned");
    kernel(&[&init(1), &[exchange(1 << 16)]]).fails("out of range");
    kernel(&[&init(1)[..2], &[set_uniform(21, 1), exchange(MBARRIER)]])
        .fails("not the state of a new");
    kernel(&[&init(1), &expect(16), &[arrive()]]).fails("has had all its arrivals");
    kernel(&[&init(1), &expect(1 << 20)]).fails("more bytes than");
    kernel(&[&init(1), &[set(5, 1), test_phase(0)[1]]]).fails("has a parity");
    kernel(&[&init(1)]).without(MBARRIERS).fails("needs attribute 0x38");
    kernel(&[&[Inst::new(0x95c, &[(34, 1, 1), (84, 2, 3)])]]).fails("traps");
}

#[test]
fn an_initialisation_and_a_proxy_fence_are_waited_for() {
    for slow in [&init(32)[..], &[proxy_fence()]] {
        exact_kernel(&[slow, &[barrier().after(0)]].concat()).run().unwrap();
        exact_kernel(&[slow, &[barrier()]].concat()).fails("does not wait for");
    }
    exact_kernel(&[&init(32)[..], &[arrive()]].concat()).fails("does not wait for `SYNCS.EXCH`");
    let rewritten = [&init(1)[..], &[set_uniform(20, 0)]].concat();
    exact_kernel(&rewritten).fails("writes UR20 before waiting for `SYNCS.EXCH`");
}

#[test]
fn operands_come_no_later_than_in_the_code_of_ptxas() {
    let [low, high, exchange] = init(1);
    let state = |it| kernel(&[&[low, high, uniform_add(21, 21, 0).stall(it), exchange]]);
    state(12).run().unwrap();
    state(11).fails("and needs 12");
    let [set, test] = test_phase(0);
    kernel(&[&init(1), &[set.stall(4), test]]).run().unwrap();
    kernel(&[&init(1), &[set.stall(3), test]]).fails("and needs 4");
}
