//! Threads run where the file puts them. Its code cannot ask where that is, so the kernel is edited.

use crate::support::{Disguised, FIRST, SECOND, outcomes, test};
use scopegen_harness::device::Device;
use scopegen_harness::device::Host;
use std::collections::HashSet;
use std::sync::Arc;

const POSITIONS: &[(&str, &str)] =
    &[("copy 111", "cast @block_pos"), ("copy 222", "cast @thread_pos")];

/// Both layouts, both warp sizes, and grids that are no power of two or too small.
fn devices() -> [Disguised; 4] {
    [(32, None), (64, None), (32, Some(11)), (64, Some(1))].map(|(lanes, resident_blocks)| {
        Disguised {
            inner: Arc::new(Host::cpu(lanes)),
            resident_blocks,
            ..Disguised::editing(POSITIONS)
        }
    })
}

/// Each thread has its block in `r0`, its warp in `r1`, and its cluster of two in `r2`.
#[track_caller]
fn holds(places: &[&str], condition: &str) {
    for device in devices() {
        let code =
            format!("ld r0, 111; ld r1, 222; div r1, r1, {}; div r2, r0, 2", device.warp_size());
        let threads: Vec<_> = places.iter().map(|place| (*place, code.as_str())).collect();
        let histogram = test("", &threads, condition).observe(&device, Some(3000), 1).unwrap();
        assert_eq!(histogram.failure(), None, "\n{histogram}");
    }
}

#[test]
fn threads_of_one_block_share_it_but_no_warp_and_other_blocks_are_apart() {
    holds(
        &[FIRST, SECOND, FIRST, "cta 7,gpu 0"],
        r"forall (0:r0 == 2:r0 /\ 0:r1 != 2:r1 /\ 0:r0 != 1:r0 /\ 0:r0 != 3:r0 /\ 1:r0 != 3:r0)",
    );
}

#[test]
fn blocks_of_one_cluster_share_it_and_other_clusters_are_apart() {
    holds(
        &["cta 0,cluster 5,gpu 0", "cta 1,gpu 0", "cta 2,cluster 5,gpu 0"],
        r"forall (0:r2 == 2:r2 /\ 0:r0 != 2:r0 /\ 0:r2 != 1:r2)",
    );
}

#[test]
fn every_pair_of_blocks_meets_and_lanes_are_shuffled() {
    let (device, code) = (Disguised::editing(POSITIONS), "ld r0, 111; ld r1, 222; and r1, r1, 31");
    let seen = |ending: &str| {
        let test = test("", &[(FIRST, code), (SECOND, code)], ending);
        outcomes(&test.observe(&device, Some(3000), 0).unwrap())
    };
    assert_eq!(seen("locations [0:r0; 1:r0]").len(), 4 * 3);
    let offsets: HashSet<_> =
        seen("locations [0:r1; 1:r1]").iter().map(|it| it[0] ^ it[1]).collect();
    assert_eq!(offsets.len(), 32);
}

#[test]
fn every_instance_has_locations_of_its_own_and_each_thread_once() {
    let code = |bit| format!("red.relaxed.gpu.add x, {bit}; red.relaxed.gpu.sub y, {bit}");
    let [first, second, third] = [1, 10, 100].map(code);
    let threads = [(FIRST, &*first), (SECOND, &second), ("cta 2,gpu 0", &third)];
    for device in devices().map(|device| Disguised { edits: &[], ..device }) {
        let test = test("x = 2000; y = -5", &threads, "locations [x; y]");
        let histogram = test.observe(&device, Some(3000), 2).unwrap();
        assert_eq!(outcomes(&histogram), [[2111, -116]]);
        assert!(histogram.completed() >= 3000);
    }
}
