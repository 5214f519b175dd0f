//! Lanes that part meet again only where the code says so.

use crate::assemble::*;
use crate::cubin::*;

const LOW: u32 = 0xff;

/// The first eight lanes skip one instruction.
fn parting() -> [Inst; 3] {
    [is_below(0, THREAD, 8), branch(1).when(0), nothing()]
}

fn apart() -> Vec<u32> {
    (0..32).map(|lane| if lane < 8 { LOW } else { !LOW }).collect()
}

#[test]
fn lanes_stay_apart_without_a_barrier() {
    assert_eq!(runs(&[&parting()[..], &[ballot(RESULT)]].concat()), apart());
    let converging = [&[enter(0)], &parting()[..], &[converge(0), ballot(RESULT)]];
    assert_eq!(runs(&converging.concat()), [u32::MAX; 32]);
    assert_eq!(runs(&[&parting()[..], &[meet_all(), ballot(RESULT)]].concat()), [u32::MAX; 32]);
}

#[test]
fn a_lane_that_leaves_a_region_must_say_so() {
    let leaving = |farewell: Inst| {
        let inner = [enter(1), farewell.when(0), branch(1).when(0), converge(1)];
        [&[is_below(0, THREAD, 8), enter(0)], &inner[..], &[converge(0), ballot(RESULT)]].concat()
    };
    assert_eq!(runs(&leaving(leave(1))), [u32::MAX; 32]);
    fails(&leaving(nothing()), "never ends: it waits for lanes");
    assert_eq!(runs(&leaving(exit()))[8..], [!LOW; 24]);
    fails(&[enter(0), enter(0)], "never left B0");
    fails(&[converge(3)], "not in B3");
}

/// The first eight lanes wait for the others to set a flag.
fn waiting(in_the_loop: Inst, seed: u64) -> Kernel {
    let start = [store_shared(SHARED, RZ), is_below(0, THREAD, 8), set(4, 1), branch(2).when(0)];
    let setter = [store_shared(SHARED, 4), branch(4)];
    let loaded = load_shared(RESULT, SHARED).until_written(0);
    let waiter = [in_the_loop, loaded, is_below(1, RESULT, 1).after(0), branch(-4).when(1)];
    Kernel { seed, ..Kernel::of(&[&start[..], &setter, &waiter].concat()) }
}

#[test]
fn a_lane_that_waits_for_another_must_yield() {
    for seed in 0..16 {
        assert_eq!(waiting(give_way(), seed).run().unwrap()[..8], [1; 8]);
    }
    let reports: Vec<_> = (0..16).filter_map(|seed| waiting(nothing(), seed).run().err()).collect();
    assert!((1..16).contains(&reports.len()), "the seed decides which lanes go first");
    assert!(reports[0].to_string().contains("a loop that never ends"), "{}", reports[0]);
}

#[test]
fn a_convergence_barrier_does_not_wait_for_lanes_that_have_yielded() {
    let region = [enter(0), is_below(0, THREAD, 8), branch(2).when(0), give_way(), give_way()];
    assert_eq!(runs(&[&region[..], &[converge(0), ballot(RESULT)]].concat()), apart());
}

#[test]
fn a_barrier_takes_a_whole_warp_but_not_its_lanes_that_have_ended() {
    fails(&[&parting()[..], &[barrier()]].concat(), "every lane that has not ended");
    let ending = Kernel::of(&[is_below(0, THREAD, 40), exit().when(0), barrier(), set(RESULT, 1)]);
    assert_eq!(Kernel { threads: 70, ..ending }.run().unwrap()[40..], [1; 30]);
    let two = [is_below(0, THREAD, 32), branch(2).when(0), barrier(), branch(1), barrier()];
    Kernel { threads: 64, ..Kernel::of(&two) }.fails("different barriers");
}
