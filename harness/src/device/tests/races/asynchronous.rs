//! Mbarriers, and work that goes on beside a thread.

use super::{Grid, grid};

/// A box is 4 rows of `matrix`, which are 64 numbers of `y`.
const BOX: &str = "
    let cells: u32 = shared.aligned 64
    let map = tensor_map matrix, 4, 16, 0
    let full: u64 = shared 1
    if t0 {
        mbarrier_init full, 1
    }";

#[test]
fn a_copy_reads_and_writes_until_its_own_thread_has_waited() {
    grid(1, 64).check(
        "let cells: u32 = shared 128
        let other = xor t, 33
        let upper = add t, 64
        store y, t, upper
        copy_async cells, t, y, t // not: copy_async cells, t, y, other
        commit_copies
        copy_async cells, upper, x, t // not: copy_async cells, t, x, t
        commit_copies // not: nothing
        store flag, t, 1 // not: store y, t, 1 | store cells, t, 1
        wait_copies 1 // not: nothing | wait_copies 2
        store y, t, 1
        let own = load cells, t // not: let own = load cells, upper
        barrier // not: nothing
        let value = load cells, other
        barrier // not: nothing
        copy_async cells, t, x, t",
    );
}

#[test]
fn an_mbarrier_orders_those_who_arrive_before_those_who_wait() {
    grid(1, 64).check(
        "let cells: u32 = shared 64
        let met: u64 = shared 1
        if t0 {
            mbarrier_init met, 64
        }
        barrier
        store cells, t, t
        mbarrier_arrive met // not: mbarrier_arrive_at met, 0
        store y, t, t // not: store cells, t, 99
        mbarrier_wait met, 0 // not: nothing | mbarrier_wait met, 1
        let other = xor t, 33
        let value = load cells, other",
    );
}

#[test]
fn an_mbarrier_is_initialised_before_a_barrier() {
    for is_mirrored in [false, true] {
        let report = grid(1, 64).run(&format!("{BOX}\nmbarrier_wait full, 1"), is_mirrored);
        assert!(report.unwrap_err().to_string().contains("race"));
    }
}

#[test]
fn a_tensor_load_comes_after_a_fence_and_before_its_phase() {
    grid(1, 64).check(&format!(
        "{BOX}
        barrier
        for round in 0..2 {{
            let value = fma round, 100, t
            store y, t, value
            async_fence // not: nothing | fence.sc.gpu
            barrier // not: nothing
            if t0 {{
                mbarrier_expect full, 256
                tensor_load cells, map, 0, 0, full
            }}
            store flag, t, 1 // not: store y, t, 999
            mbarrier_wait full, round // not: barrier
            let loaded = load cells, t
        }}"
    ));
}

#[test]
fn a_tensor_load_may_not_overtake_accesses_to_its_box() {
    grid(1, 64).check(&format!(
        "{BOX}
        store cells, t, 5
        async_fence // not: nothing
        barrier
        let early = load cells, t
        barrier // not: nothing
        if t0 {{
            mbarrier_expect full, 256
            tensor_load cells, map, 0, 0, full
        }}
        mbarrier_wait full, 0"
    ));
}

#[test]
fn a_tensor_store_comes_after_a_fence_and_before_its_wait() {
    grid(1, 64).check(&format!(
        "{BOX}
        let value = add t, 1
        store cells, t, value
        async_fence // not: nothing
        barrier // not: nothing
        if t0 {{
            tensor_store cells, map, 0, 0
            commit_stores
        }}
        let own = load cells, t // not: store cells, t, 0 | let own = load y, t
        wait_stores 0
        barrier // not: nothing
        store cells, t, 0
        let stored = load y, t"
    ));
}

#[test]
fn the_fence_may_be_anywhere_between_the_write_and_the_copy() {
    grid(1, 64).check(&format!(
        "{BOX}
        if t0 {{
            async_fence
        }}
        copy_async cells, t, x, t
        commit_copies
        wait_copies 0
        barrier
        if t0 {{
            async_fence // not: nothing
            tensor_store cells, map, 0, 0
            commit_stores
            wait_stores 0
        }}"
    ));
}

#[test]
fn tensor_copies_need_a_wait_but_no_fence_between_them() {
    grid(2, 1).check(&format!(
        "{BOX}
        let row = mul b, 4 // not: let row = mul b, 3
        for i in 0..64 {{
            let value = add i, 1
            store cells, i, value
        }}
        async_fence
        tensor_store cells, map, row, 0
        commit_stores
        wait_stores 0 // not: nothing
        mbarrier_expect full, 256
        tensor_load cells, map, row, 0, full
        mbarrier_wait full, 0"
    ));
}

#[test]
fn a_multicast_waits_for_the_other_blocks_readers() {
    Grid { cluster: 2, ..grid(2, 1) }.check(&format!(
        "{BOX}
        let empty: u64 = shared 1
        mbarrier_init empty, 1
        let other = xor @block_pos, 1
        cluster_barrier
        for round in 0..3 {{
            mbarrier_expect full, 256
            if b0 {{
                tensor_multicast cells, map, 0, 0, full
            }}
            mbarrier_wait full, round
            let value = load cells, 0 // not: store cells, 0, 7
            mbarrier_arrive_at empty, other
            store flag, b, 1 // not: let late = load cells, 0
            mbarrier_wait empty, round
        }}
        cluster_barrier"
    ));
}

#[test]
fn a_group_product_reads_until_every_warp_has_waited() {
    grid(1, 128).check(
        "let rows: f16x8 = shared.aligned 512
        let sums = accumulator 16
        for trip in 0..2 {
            let value: f16x8 = cast trip
            for i in t..512 step 128 {
                store rows, i, value
            }
            async_fence // not: nothing
            barrier // not: warp_barrier
            group_mma sums, rows, rows, true
            commit_products
            wait_products 0 // not: wait_products 1
            barrier // not: warp_barrier
        }",
    );
}

#[test]
fn a_live_mbarrier_is_neither_initialised_nor_accessed() {
    let used = format!("{BOX}\nmbarrier_arrive full\nmbarrier_wait full, 0\nbarrier");
    grid(2, 1).check(&used);
    for misuse in ["mbarrier_init full, 1", "store full, 0, 0", "let state = load full, 0"] {
        let report = grid(1, 1).report(&format!("{used}\n{misuse}"));
        assert!(report.contains("live"), "{report}");
    }
}

#[test]
fn a_warp_group_reallocates_registers_together_and_synchronises_in_between() {
    let twice = |between| format!("shrink_registers 40\n{between}\ngrow_registers 64");
    let met = "let met: u64 = shared 1\nif t0 {\nmbarrier_init met, 128\n}\nbarrier\n";
    grid(2, 256).check(&twice("barrier"));
    grid(1, 128).check(&(met.to_owned() + &twice("mbarrier_arrive met\nmbarrier_wait met, 0")));
    let split = |otherwise| {
        format!("let low = lt t, 64\nif low {{\nshrink_registers 40\n}} else {{\n{otherwise}\n}}")
    };
    for (body, expected) in [
        (twice(""), "has not synchronised"),
        (twice("warp_barrier"), "has not synchronised"),
        (met.to_owned() + &twice("mbarrier_arrive met"), "has not synchronised"),
        (split("shrink_registers 40"), "reallocate registers differently"),
        (split(""), "ended without this reallocation"),
    ] {
        let report = grid(1, 128).report(&body);
        assert!(report.contains(expected), "{report}");
    }
}
