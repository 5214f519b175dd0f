//! Releases, acquires and fences.

use super::{Grid, grid};

/// Waits for a flag that `read` puts in `seen`.
fn spin(read: &str) -> String {
    format!(
        "loop {{
            {read}
            let is_up = ne seen, 0
            if is_up {{
                break
            }}
        }}"
    )
}

/// A pair of threads at each distance, the scope that holds both, and the next narrower.
const PAIRS: [(Grid, &str, &str); 4] = [
    (grid(1, 2), "warp", "thread"),
    (grid(1, 33), "block", "warp"),
    (Grid { cluster: 2, ..grid(2, 1) }, "cluster", "block"),
    (grid(2, 1), "gpu", "cluster"),
];

/// The first thread of the launch runs `send`, and the last `receive`.
fn message(launch: Grid, send: &str, receive: &str) {
    let last = launch.blocks + launch.threads - 2;
    launch.check(&format!(
        "let who = add t, b
        let sends = eq who, 0
        let receives = eq who, {last}
        if sends {{
            {send}
        }}
        if receives {{
            {receive}
        }}"
    ));
}

#[test]
fn a_release_and_an_acquire_must_each_include_the_other_thread() {
    for (launch, scope, narrower) in PAIRS {
        let send = format!(
            "store y, 0, 42
            store.release.{scope} flag, 0, 1 // not: store.relaxed.{scope} flag, 0, 1 | store.release.{narrower} flag, 0, 1 | store flag, 0, 1
            store y, 1, 43 // not: store y, 0, 43"
        );
        let read = format!(
            "let seen = load.acquire.system flag, 0 // not: let seen = load.relaxed.gpu flag, 0 | let seen = load.sc.{narrower} flag, 0"
        );
        message(launch, &send, &(spin(&read) + "\nlet data = load y, 0"));
    }
}

#[test]
fn fences_pair_through_relaxed_accesses() {
    for (launch, scope, narrower) in PAIRS {
        let send = format!(
            "store y, 0, 42
            fence.release.{scope} // not: nothing | fence.acquire.gpu | fence.sc.{narrower}
            store y, 1, 43 // not: store y, 0, 43 | store.relaxed.gpu y, 0, 43
            store.relaxed.gpu flag, 0, 1"
        );
        let receive = format!(
            "fence.sc.gpu
            {}
            fence.acquire.{scope} // not: nothing | fence.release.gpu | fence.sc.{narrower}
            let data = load y, 0
            store flag, 0, 0",
            spin("let seen = load.relaxed.gpu flag, 0")
        );
        message(launch, &send, &receive);
    }
}

#[test]
fn fences_alone_order_nothing() {
    grid(2, 1).races("store y, b, 1\nfence.sc.gpu\nlet other = xor b, 1\nlet data = load y, other");
}

#[test]
fn a_flag_must_be_looked_at() {
    grid(2, 1).check(
        "if b0 {
            store y, 0, 42
            store.release.gpu flag, 0, 1
        } else {
            let seen = load.acquire.gpu flag, 0 // not: let seen = load.relaxed.gpu flag, 0
            let is_up = ne seen, 0 // not: let is_up = ge seen, 0
            if is_up {
                let data = load y, 0
            }
        }",
    );
}

#[test]
fn atomics_continue_a_release_sequence_and_other_threads_stores_end_it() {
    grid(3, 1).check(&format!(
        "if b0 {{
            store y, 0, 42
            store.release.gpu flag, 0, 4
            store.relaxed.gpu flag, 0, 1
            return
        }}
        let is_relay = eq b, 1
        if is_relay {{
            {}
            let old = atomic_swap.relaxed.gpu flag, 0, 2 // not: store.relaxed.gpu flag, 0, 2
            store.relaxed.gpu flag, 1, 1
        }} else {{
            {}
            let value = load.acquire.gpu flag, 0
            let data = load y, 0
        }}",
        spin("let value = load.relaxed.gpu flag, 0\nlet seen = and value, 1"),
        spin("let seen = load.relaxed.gpu flag, 1"),
    ));
}

#[test]
fn order_passes_through_barriers_and_other_threads() {
    grid(5, 64).check(&format!(
        "if b0 {{
        }} else {{
            if t0 {{
                {}
            }}
        }}
        barrier // not: nothing
        let other = xor t, 63
        let data = load y, other
        barrier
        store y, t, b
        barrier // not: warp_barrier
        let next = add b, 1
        if t0 {{
            store.release.gpu flag, next, 1
        }}",
        spin("let seen = load.acquire.gpu flag, b")
    ));
}

#[test]
fn a_narrow_link_carries_what_a_wide_one_passes_on() {
    grid(2, 2).check(&format!(
        "if b0 {{
            if t0 {{
                store y, 0, 42
                store.release.block flag, 0, 1
            }} else {{
                {}
                store.release.gpu flag, 1, 1
            }}
        }} else {{
            {}
            let data = load y, 0
        }}",
        spin("let seen = load.acquire.block flag, 0 // not: let seen = load.relaxed.block flag, 0"),
        spin("let seen = load.acquire.gpu flag, 1"),
    ));
}

#[test]
fn the_last_block_to_count_itself_may_read_all_and_reset_the_counter() {
    grid(6, 40).check(
        "let count: u32 = shared 1
        let own = fma b, 40, t
        store y, own, own
        fence.sc.gpu // not: nothing | fence.sc.block
        barrier // not: nothing
        if t0 {
            let before = atomic_add.relaxed.gpu flag, 0, 1
            store count, 0, before
        }
        barrier
        let before = load count, 0
        let is_last = eq before, 5
        if is_last {
            fence.sc.gpu // not: nothing
            for i in t..240 step 40 {
                let data = load y, i
            }
            store flag, 0, 0
        }",
    );
}

#[test]
fn a_lock_orders_its_holders() {
    grid(3, 40).check(&format!(
        "{}
        let old = load y, 0
        let new = add old, 1
        store y, 0, new
        store.release.gpu flag, 0, 0 // not: store.relaxed.gpu flag, 0, 0",
        spin(
            "let held = atomic_cas.acquire.gpu flag, 0, 0, 1 // not: let held = atomic_cas.relaxed.gpu flag, 0, 0, 1
            let seen = xor held, 1"
        )
    ));
}

#[test]
fn a_total_may_be_read_after_a_barrier_of_the_whole_grid() {
    grid(4, 70).check(&format!(
        "let a = atomic_add.relaxed.gpu y, 0, 1
        barrier // not: nothing
        if t0 {{
            let c = atomic_add.release.gpu flag, 0, 1
            {}
        }}
        barrier // not: nothing
        let total = load y, 0
        let d = atomic_add.relaxed.gpu y, 1, 1 // not: let d = atomic_add.relaxed.gpu y, 0, 1",
        spin("let count = load.acquire.gpu flag, 0\nlet seen = div count, 4")
    ));
}
