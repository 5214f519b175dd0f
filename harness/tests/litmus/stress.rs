//! Stress changes no test's meaning, and the search hands on what it finds.

use crate::support::{Disguised, FIRST, outcomes, test};
use scopegen::Format;
use scopegen_harness::device::{self, Device, Host};
use scopegen_harness::litmus::{self, Choice, Histogram, Stress, Test, Tuner};
use scopegen_runtime::heap::Compiler;

fn observe(test: &Test, device: &dyn Device, choice: Choice) -> Histogram {
    Tuner::new(device, choice, Some(256), 0).observe(test).unwrap()
}

#[test]
fn a_seed_decides_the_candidates_and_each_reads_back_from_its_text() {
    let candidates = |seed| Vec::from_iter(Stress::candidates(seed, 2).take(100));
    assert_eq!(candidates(1), candidates(1));
    assert_ne!(candidates(1), candidates(2));
    assert_eq!(candidates(1)[0].to_string(), "plain");
    for stress in candidates(1) {
        assert_eq!(stress.to_string().parse(), Ok(stress));
    }
}

#[test]
fn bad_settings_are_refused_with_the_cause() {
    for (text, cause) in [
        ("", "NAME=VALUE"),
        ("trips=33", "`trips` must be from 0 to 32"),
        ("thinning=0", "`thinning` must be from 1"),
        ("trips=1,trips=2", "twice"),
        ("trip=1", "`trips`"),
        ("traffic=heavy", "`store`"),
        ("shared=256", "256"),
    ] {
        let error = text.parse::<Stress>().unwrap_err();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn under_stress_every_instance_still_has_its_own_locations() {
    let code = |bit| format!("red.relaxed.cta.add x, {bit}; red.relaxed.cta.sub y, {bit}");
    let [first, second] = [1, 10].map(code);
    let test = test("x = 2000; y = -5", &[(FIRST, &first), (FIRST, &second)], "locations [x; y]");
    for (name, text) in [
        ("cpu", "shared=3,addresses=hidden,thinning=2"),
        ("sim:sm_90", "shared=1,warm=3,addresses=reversed,trips=4,lines=8192,delay=0"),
        ("sim:gfx942", "shared=2,warm=1,addresses=hidden,trips=4,lines=3"),
    ] {
        // As hardware, it gets the kernel that a GPU does.
        let (inner, stress) = (device::open(name).unwrap(), text.parse().unwrap());
        let device = Disguised { inner, resident_blocks: Some(4), ..Disguised::editing(&[]) };
        let histogram = observe(&test, &device, Choice::Fixed(stress));
        assert_eq!(outcomes(&histogram), [[2011, -16]], "{name}");
        assert_eq!(histogram.runs()[0].stress, stress);
    }
}

#[test]
fn a_fault_that_needs_stress_is_caught_under_what_exposed_the_control_and_again_on_replay() {
    let code = "st.release.cta x, 1; fence.sc.cta; ld.acquire.cta r0, x";
    let test = test("", &[(FIRST, code)], "forall (0:r0 == 1)");
    // It loses ordered stores to shared memory.
    let rare_edits = &[("store.release.block %", "// "), ("store.relaxed.block %", "// ")];
    let device = Disguised { rare_edits, ..Disguised::editing(&[]) };
    assert_eq!(observe(&test, &device, Choice::Search(Some(0))).failure(), None);

    let histogram = observe(&test, &device, Choice::Search(Some(32)));
    let [tuned, plain] = histogram.runs() else { panic!("{histogram}") };
    assert!(tuned.in_question > 0 && plain.in_question == 0 && histogram.failure().is_some());
    let summary = histogram.summary();
    let printed = summary.split_once("--stress ").unwrap().1.parse().unwrap();
    assert!(observe(&test, &device, Choice::Fixed(printed)).failure().is_some());
}

#[test]
fn a_search_tries_every_candidate_unless_the_outcome_is_common() {
    let tried = |ending| {
        let test = test("", &[(FIRST, "st.weak x, 1")], ending);
        observe(&test, &Host::cpu(32), Choice::Search(Some(3))).search().len()
    };
    assert_eq!((tried("exists (x == 2)"), tried("exists (x == 1)")), (3, 1));
}

/// The manual's reason why no stress can expose these.
#[test]
fn on_hopper_a_control_at_cluster_scope_is_the_same_code_as_its_test() {
    let (family, device) = (litmus::family(), device::open("sim:sm_90").unwrap());
    let cubin = |name: &str| {
        let kernel = family.iter().find(|it| it.name == name).unwrap().kernel(&*device).unwrap();
        let target = device.target().unwrap();
        Compiler::new(Format::Cubin).compile(&kernel.kernel(), target)
    };
    let names = family.iter().filter_map(|it| it.name.strip_suffix("::at_cluster_scope"));
    let same =
        names.filter(|it| cubin(it).unwrap() == cubin(&format!("{it}::at_cluster_scope")).unwrap());
    assert_eq!(same.count(), 14);
}
