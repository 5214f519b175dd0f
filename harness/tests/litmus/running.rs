//! What a run counts, and how it is judged.

use crate::support::{Disguised, FIRST, SECOND, on_cpu, outcomes, test};
use scopegen_harness::device::Host;
use scopegen_harness::litmus::{self, Test, Verdict};

fn store_buffering(ending: &str) -> Test {
    let threads = [(FIRST, "st.weak x, 1; ld.weak r0, y"), (SECOND, "st.weak y, 1; ld.weak r0, x")];
    test("", &threads, ending)
}

#[test]
fn the_interpreter_gives_every_interleaving_and_nothing_weaker() {
    let histogram = on_cpu(&store_buffering("locations [0:r0; 1:r0]"));
    assert_eq!(outcomes(&histogram), [[0, 1], [1, 0], [1, 1]]);
    assert_eq!(histogram.outcomes().map(|(_, count)| count).sum::<u64>(), histogram.completed());
    assert!((1000..2000).contains(&histogram.completed()));
}

#[test]
fn the_seed_decides_the_histogram() {
    let test = store_buffering("locations [0:r0; 1:r0]");
    let table = |seed| test.observe(&Host::cpu(32), None, seed).unwrap().to_string();
    assert_eq!(table(7), table(7));
    assert_ne!(table(7), table(8));
}

#[test]
fn only_an_assertion_that_is_broken_fails() {
    for (ending, is_seen, fails) in [
        ("exists (0:r0 == 0)", true, false),
        ("exists (0:r0 == 2)", false, false),
        ("~exists (0:r0 == 0)", true, true),
        ("~exists (0:r0 == 2)", false, false),
        ("forall (0:r0 == 1)", true, true),
        ("forall (0:r0 <= 1)", false, false),
        ("filter (1:r0 == 0) forall (0:r0 == 1)", false, false),
        ("filter (1:r0 == 1) forall (0:r0 == 1)", true, true),
    ] {
        let histogram = on_cpu(&store_buffering(ending));
        assert_eq!(
            (histogram.in_question() > 0, histogram.failure().is_some()),
            (is_seen, fails),
            "{ending}"
        );
        assert_eq!(histogram.to_string().contains("FORBIDDEN"), fails, "{ending}");
    }
}

#[test]
fn each_instruction_computes_what_it_says() {
    for (code, r0, x) in [
        ("ld r0, -4; st.release.cta x, r0", -4, -4),
        ("ld.weak r0, 0x10", 16, 6),
        ("ld r0, r1", 3, 6),
        ("ld.sc.sys r0, x; fence.sc.cluster; add r0, r0, r1", 9, 6),
        ("sub r0, 1, r1", -2, 6),
        ("mul r0, 30000, 30000; mul r0, r0, r1", 2_700_000_000, 6),
        ("div r0, -7, r1", -2, 6),
        ("st.weak x, 0x100000001; ld.weak r0, x", 0x1_0000_0001, 0x1_0000_0001),
        ("atom.relaxed.gpu.add r0, x, r1", 6, 9),
        ("atom.acquire.gpu.sub r0, x, 10", 6, -4),
        ("atom.release.cta.and r0, x, 3", 6, 2),
        ("atom.acq_rel.sys.or r0, x, 3", 6, 7),
        ("atom.sc.gpu.xor r0, x, 3", 6, 5),
        ("atom.relaxed.gpu.exch r0, x, r0", 6, 0),
        ("atom.relaxed.gpu.cas r0, x, 6, r1", 6, 3),
        ("atom.relaxed.gpu.cas r0, x, r1, 1", 6, 6),
        ("red.relaxed.gpu.xor x, r1", 0, 5),
        ("goto LC1; ld r0, 1; LC1:", 0, 6),
        ("LC0:; add r0, r0, 2; blt r0, 9, LC0; st.weak x, r0", 10, 10),
        // Into the middle of a loop, and out of it.
        (
            "goto LC1; LC0:; add r0, r0, 10; LC1:; add r0, r0, 1; bgt r0, 20, LC2; goto LC0; LC2:",
            23,
            6,
        ),
    ] {
        let test = test("x = 6; P0:r0 = 0; P0:r1 = 3", &[(FIRST, code)], "locations [0:r0; x]");
        assert_eq!(outcomes(&on_cpu(&test)), [[r0, x]], "{code}");
    }
}

#[test]
fn each_branch_compares_signed_numbers() {
    let branches = [
        ("beq", 0b010),
        ("bne", 0b101),
        ("blt", 0b100),
        ("ble", 0b110),
        ("bgt", 0b001),
        ("bge", 0b011),
    ];
    for (branch, taken) in branches {
        let step =
            |(left, bit)| format!("{branch} {left}, 0, LC{bit}; sub r0, r0, {bit}; LC{bit}:");
        let code = [(-1, 4), (0, 2), (1, 1)].map(step).join(";");
        let test = test("0:r0 = 7", &[(FIRST, &code)], "locations [0:r0]");
        assert_eq!(outcomes(&on_cpu(&test)), [[taken]], "{branch}");
    }
}

#[test]
fn a_barrier_that_the_whole_block_meets_orders_it() {
    let threads = [
        (FIRST, "ld r1, 5; st.weak x, 1; bar.cta.sync 1, 2; ld.weak r0, y"),
        (FIRST, "st.weak y, 1; bar.cta.sync 1, 2; ld.weak r0, x"),
        (SECOND, "ld r0, 9"),
    ];
    let test = test("", &threads, "locations [0:r0; 0:r1; 1:r0; 2:r0]");
    assert_eq!(outcomes(&on_cpu(&test)), [[1, 5, 1, 9]]);
}

#[test]
fn only_threads_that_give_one_name_meet() {
    let seen = |first: &str, second: &str| {
        let codes = [
            format!("st.weak x, 1; {first}; ld.weak r0, y"),
            format!("st.weak y, 1; {second}; ld.weak r0, x"),
        ];
        let test =
            test("0:r1 = 3", &[(FIRST, &codes[0]), (FIRST, &codes[1])], "locations [0:r0; 1:r0]");
        outcomes(&on_cpu(&test))
    };
    assert_eq!(seen("bar.cta.sync 1, r1", "bar.cta.sync 1, 3"), [[1, 1]]);
    assert_eq!(seen("bar.cta.sync 1, r1", "bar.cta.sync 1, 4"), [[0, 1], [1, 0], [1, 1]]);
    assert_eq!(seen("bar.cta.arrive 1", "bar.cta.sync 1"), [[0, 1], [1, 1]]);
    let many_times = "bar.cta.sync 7;".repeat(20);
    assert_eq!(seen(&many_times, &many_times), [[1, 1]]);
}

#[test]
fn a_thread_may_spin_between_barriers() {
    let waiter = "bar.cta.sync 1; LC0:; ld.acquire.gpu r0, f; beq r0, 0, LC0; bar.cta.sync 2";
    let threads = [
        (FIRST, "st.weak x, 1; st.release.gpu f, 1"),
        (SECOND, waiter),
        (SECOND, "bar.cta.sync 1; bar.cta.sync 2; ld.weak r0, x"),
    ];
    let histogram = on_cpu(&test("", &threads, "forall (2:r0 == 1)"));
    assert_eq!((outcomes(&histogram), histogram.failure()), (vec![vec![1]], None));
}

#[test]
fn barriers_that_wait_for_each_other_must_hold_every_instance() {
    let threads =
        [(FIRST, "bar.cta.sync 0; bar.cta.sync 1"), (FIRST, "bar.cta.sync 1; bar.cta.sync 0")];
    let test = test("", &threads, "~exists (0 == 0)");
    let held = on_cpu(&test);
    assert_eq!((held.completed(), held.failure()), (0, None));
    assert!(held.timed_out() >= 1000);

    let leaky =
        test.observe(&Disguised::editing(&[("barrier_wait", "barrier_arrive")]), None, 0).unwrap();
    assert!(leaky.failure().unwrap().contains("got past a barrier"));
}

#[test]
fn instances_that_spin_for_ever_are_discarded_counted_and_made_up_for() {
    let waiter = "ld.relaxed.gpu r0, x; LC0:; beq r0, 0, LC0";
    let threads = [(FIRST, "st.relaxed.gpu x, 1"), (SECOND, waiter)];
    let histogram = on_cpu(&test("", &threads, "forall (1:r0 == 1)"));
    assert_eq!((outcomes(&histogram), histogram.failure()), (vec![vec![1]], None));
    assert!(histogram.timed_out() > 0 && histogram.completed() >= 100);
}

#[test]
fn a_test_with_no_completed_instance_has_not_passed() {
    let histogram = on_cpu(&test("", &[(FIRST, "LC0:; goto LC0")], "exists 0 == 0"));
    assert_eq!(histogram.failure().as_deref(), Some("no instance completed"));
    assert!(histogram.timed_out() > 0);
}

#[test]
fn what_cannot_run_says_what_it_needs() {
    let computed_twice = "ld r0, 1; bar.cta.sync 0, r0; bar.cta.sync 0, 0";
    let many: String = (0..16).map(|name| format!("bar.cta.arrive {name};")).collect();
    let cases: [(_, &[_], _); 10] = [
        ("", &[(FIRST, ""), ("cta 0,gpu 1", "")], "two GPUs"),
        ("", &[(FIRST, computed_twice)], "computed names"),
        ("", &[(FIRST, &*many); 2], "the 15 named barriers"),
        ("", &[(FIRST, "bar.cta.sync 0, 0, 1")], "any so many threads"),
        ("", &[(FIRST, "goto LC0; bar.cta.sync 0; LC0:")], "a jump over a barrier"),
        ("x = 0; y @ generic aliases x", &[(FIRST, "")], "proxies"),
        ("", &[(FIRST, "sust.weak s, 1; fence.proxy.surface; tld.weak r0, t")], "proxies"),
        ("", &[(FIRST, "fence.proxy.alias")], "proxies"),
        ("", &[(FIRST, "atom.relaxed.gpu.mul r0, x, 2")], "atomic multiplication"),
        ("", &[(FIRST, ""); 33], "33 threads, and there is room for 32"),
    ];
    for (initial, threads, needs) in cases {
        let (test, cpu) = (test(initial, threads, ""), Host::cpu(32));
        let reason = test.reason_to_skip(&cpu).unwrap_or_default();
        assert!(reason.contains(needs), "{threads:?}: {reason}");
        assert!(test.observe(&cpu, None, 0).unwrap_err().to_string().contains(needs));
    }
}

#[test]
fn a_device_that_miscounts_is_an_error() {
    let device =
        Disguised::editing(&[("atomic_add.relaxed.gpu counts", "atomic_max.relaxed.gpu counts")]);
    let error = store_buffering("").observe(&device, None, 0).unwrap_err().to_string();
    assert!(error.contains("outcomes were counted for 1024 instances"), "{error}");
}

fn built_in(name: &str) -> Test {
    litmus::family().into_iter().find(|test| test.name == name).unwrap()
}

#[test]
fn the_family_catches_a_device_whose_atomics_are_wrong() {
    let device = Disguised::editing(&[(
        "atomic_cas.acquire.gpu locations",
        "atomic_cas.acquire.gpu results",
    )]);
    assert!(
        built_in("litmus::lock::gpu")
            .observe(&device, None, 0)
            .is_ok_and(|it| it.failure().is_some())
    );
    // Both consumers of a slot then take its first message.
    let device = Disguised::editing(&[(
        "atomic_add.relaxed.gpu locations",
        "atomic_or.relaxed.gpu locations",
    )]);
    for name in ["litmus::atomic_add::gpu", "litmus::queue::gpu"] {
        assert!(built_in(name).observe(&device, Some(1), 0).unwrap().failure().is_some(), "{name}");
    }
}

#[test]
fn every_control_differs_from_its_test_and_only_counts() {
    let family = litmus::family();
    let code = |test: &Test| -> Vec<String> {
        let rows = test.source().lines().filter(|line| line.ends_with(';'));
        rows.flat_map(str::split_whitespace).map(String::from).collect()
    };
    let groups: Vec<_> = family.chunk_by(|_, next| next.verdict == Verdict::Control).collect();
    for group in &groups {
        let [test, controls @ ..] = group else { unreachable!() };
        assert!(test.verdict == Verdict::Forbidden && !controls.is_empty());
        for control in controls {
            assert_ne!(code(control), code(test), "{}", control.name);
            let as_file = Test::parse(String::new(), control.source()).unwrap();
            assert_eq!(as_file.verdict, Verdict::Allowed);
        }
    }
    assert_eq!((groups.len(), family.len() - groups.len()), (56, 98));
}

#[test]
fn a_filter_that_lets_nothing_through_fails() {
    let histogram = on_cpu(&store_buffering("filter (1:r0 == 2) forall (0:r0 == 1)"));
    assert_eq!(histogram.failure().as_deref(), Some("the filter let no instance through"));
}
