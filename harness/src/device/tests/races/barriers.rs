//! What barriers order, and for whom.

use super::{Grid, grid};

/// Threads `distance` apart swap values twice, with `barrier` in between and not `weaker`.
fn exchange(cells: &str, distance: u32, barrier: &str, weaker: &str) -> String {
    format!(
        "{cells}
        let other = xor t, {distance}
        let value = add t, 1
        for trip in 0..2 {{
            store cells, t, value
            {barrier} // not: {weaker}
            let received = load cells, other
            value = add received, 100
            store flag, t, value
            {barrier} // not: {weaker}
        }}"
    )
}

const MEMORIES: [&str; 2] = ["let cells: u32 = shared 128", "let cells = slice y, 7, 135"];

#[test]
fn warps_need_a_block_barrier() {
    for cells in MEMORIES {
        grid(1, 128).check(&exchange(
            cells,
            64,
            "barrier",
            "nothing | warp_barrier | fence.sc.gpu",
        ));
    }
}

#[test]
fn lanes_are_not_in_lock_step() {
    for cells in MEMORIES {
        let weaker = "nothing | value = warp_sum value | fence.sc.warp";
        grid(1, 64).check(&exchange(cells, 1, "warp_barrier", weaker));
    }
}

#[test]
fn a_read_that_runs_before_its_write_is_a_race_wherever_its_value_goes() {
    for user in ["store y, t, value", "store y, value, 1", "for i in 0..value {\n}"] {
        grid(1, 64).races(&format!(
            "let cells: u32 = shared 64
            let other = xor t, 32
            let value = load cells, other
            {user}
            store cells, t, t"
        ));
    }
}

#[test]
fn blocks_need_a_cluster_barrier_and_one_cluster() {
    let body = "
        let own = fma b, 32, t
        let other = xor own, 32 // not: let other = xor own, 64
        for trip in 1..4 {
            store y, own, trip
            cluster_barrier // not: barrier
            let value = load y, other
            cluster_barrier // not: barrier
        }";
    Grid { cluster: 2, ..grid(4, 32) }.check(body);
}

#[test]
fn a_barrier_orders_the_threads_that_returned_before_it() {
    grid(1, 64).check(
        "let cells: u32 = shared 64
        store cells, t, t
        if t0 {
            return
        }
        barrier // not: nothing
        let first = load cells, 0",
    );
}

#[test]
fn every_reader_is_remembered() {
    for straggler in [0, 31, 500, 1023] {
        grid(1, 1024).check(&format!(
            "let is_straggler = eq t, {straggler}
            let early = load y, 0
            barrier
            for trip in 0..50 {{
                let again = load y, 0
                warp_barrier
            }}
            barrier
            if is_straggler {{
                let late = load y, 1 // not: let late = load y, 0
            }}
            let is_writer = eq t, 700
            if is_writer {{
                store y, 0, 1
            }}"
        ));
    }
}

#[test]
fn matrix_operations_are_ordered_within_their_warp_only() {
    grid(1, 64).check(
        "let cells: f32 = shared 512
        let warp = div t, 32
        let start = mul warp, 256 // not: let start = mul warp, 240
        let own = slice cells, start, 512
        let lane = and t, 31
        let value: f32 = cast t
        for i in lane..256 step 32 {
            store own, i, value
        }
        let sums: f32 = matrix.accumulator.row_major 16, 16, 16
        sums = matrix_load own, 16
        store own, lane, 0.5
        matrix_store.col_major own, 16, sums
        let place = xor lane, 255
        let moved = load own, place // not: let moved = load cells, place",
    );
    grid(2, 32).check(
        "let start = mul b, 16 // not: let start = mul b, 8
        let own = slice floats, start, 1024
        let sums: f32 = matrix.accumulator.row_major 16, 16, 16
        let value: f32 = cast b
        sums = matrix_fill value
        matrix_store.row_major own, 32, sums",
    );
}

#[test]
fn tiles_need_a_barrier_like_any_other_access() {
    grid(1, 32).check(
        "let rows: f16x8 = shared 32
        let value: f16x8 = cast t
        store rows, t, value
        warp_barrier // not: nothing
        let tiles = load_tiles.col_major rows, t
        warp_barrier // not: nothing
        store_tiles.row_major rows, t, tiles
        warp_barrier // not: nothing
        let row = load rows, t",
    );
}
