//! The blocks of a cluster meet at its barrier, and arrive at each other's mbarriers.

use crate::assemble::*;
use crate::cubin::*;
use crate::hopper::*;

fn pair(parts: &[&[Inst]]) -> Kernel {
    Kernel { cluster: Some(2), ..kernel(parts) }
}

#[test]
fn the_barrier_waits_for_every_block() {
    let write = [set(6, 7), store(ADDRESS, 6).until_read(0)];
    let read = [load(RESULT, ADDRESS).until_written(0)];
    let passed = pair(&[&in_block(1, &write), &cluster_barrier(), &read]);
    passed.each_seed().for_each(|it| assert_eq!(it.run().unwrap(), [7; 32]));
}

#[test]
fn each_misuse_of_the_barrier_is_an_error() {
    let [arrive, wait] = cluster_barrier();
    pair(&[&[wait]]).fails("without having arrived");
    pair(&[&[arrive, arrive]]).fails("arrives twice");
    pair(&[&[branch(1).when(FIRST_THREAD), arrive, meet_all()]]).fails("every lane");
    pair(&[&[arrive.when(FIRST_WARP)]]).fails("bits 12 to 15");
    pair(&[&[arrive.stall(5), wait]]).fails("and needs 6");
    pair(&[&[Inst::new(0x5ab, &[]).stall(7), arrive]]).fails("and needs 8");
    pair(&[&cluster_barrier()]).without(EXPLICIT_CLUSTER).fails("needs attribute 0x3e");
    kernel(&[&cluster_barrier()]).fails("declares no cluster");
    Kernel { cluster: Some(9), ..kernel(&[]) }.fails("more than 8 blocks");
    pair(&[&in_block(1, &[branch(-1)]), &cluster_barrier()])
        .fails("warps of the cluster that cannot");
}

#[test]
fn a_block_must_not_end_while_another_may_arrive_at_it() {
    let send = [&init(32)[..], &cluster_barrier(), &in_block(1, &arrive_in_block(0))].concat();
    for end in [&cluster_barrier()[..], &in_block(0, &await_phase(0))] {
        pair(&[&send, end]).each_seed().for_each(|it| _ = it.run().unwrap());
    }
    let reports: Vec<_> =
        pair(&[&send]).each_seed().map(|it| it.run().unwrap_err().to_string()).collect();
    for words in ["which has already ended", "which could find it already ended"] {
        assert!(reports.iter().any(|it| it.contains(words)), "{reports:?}");
    }
}

#[test]
fn only_an_arrival_that_says_so_goes_to_another_block_of_the_cluster() {
    let sending =
        |arrival: &[Inst]| pair(&[&init(64), &cluster_barrier(), arrival, &cluster_barrier()]);
    let [address, arrive] = arrive_in_block(0);
    sending(&[address, arrive]).run().unwrap();
    sending(&[address, arrive.with(74, 1, 0)]).fails("cannot reach block 0");
    sending(&arrive_in_block(2)).fails("has no such block");
}
