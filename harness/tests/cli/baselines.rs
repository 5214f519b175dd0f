//! `scopegen bench --baseline`. The times in each baseline are set by hand, so no test depends on the host's speed.

use crate::support::{Folder, assert_has};
use serde_json::Value;
use std::fs;

#[test]
fn a_baseline_fails_a_slower_run_only() {
    let folder = Folder::new();
    let saved: Value = folder.exits(0, "bench --device cpu --format json copy").0.parse().unwrap();
    let compared_with = |status, pointer: &str, value: Value| {
        let mut baseline = saved.clone();
        *baseline.pointer_mut(pointer).unwrap() = value;
        fs::write(folder.path("baseline.json"), baseline.to_string()).unwrap();
        folder.exits(status, "bench --device cpu --baseline baseline.json copy").1
    };
    compared_with(0, "/workloads/0/ours/median_ns", u64::MAX.into());
    assert_has(&compared_with(101, "/workloads/0/ours/median_ns", 1.into()), &["copy takes"]);
    assert_has(&compared_with(1, "/workloads/0/name", "sum".into()), &["none of these"]);
    assert_has(&compared_with(1, "/device", "a GPU".into()), &["it is from a GPU"]);
    assert_has(&compared_with(1, "/workloads", 3.into()), &["baseline.json: not a report"]);
}

#[test]
fn a_baseline_names_what_it_did_not_compare() {
    let folder = Folder::new();
    let mut saved: Value =
        folder.exits(0, "bench --device cpu --format json copy").0.parse().unwrap();
    saved["workloads"][0]["ours"]["median_ns"] = u64::MAX.into();
    let mut retired = saved["workloads"][0].clone();
    retired["name"] = "retired".into();
    saved["workloads"].as_array_mut().unwrap().push(retired);
    folder.write("baseline.json", saved.to_string());
    let (_, err) = folder.exits(0, "bench --device cpu --baseline baseline.json");
    assert_has(&err, &["not compared: scan (", "not in the baseline", "not compared: retired ("]);
    assert!(!err.contains("compared: copy ("), "{err}");
    assert_eq!(folder.exits(0, "bench --device cpu --baseline baseline.json copy").1, "");
}

#[test]
fn each_kind_of_bench_prints_its_comparison_and_writes_reports() {
    let folder = Folder::new();
    for (kind, times, name) in [
        ("copy", &["/workloads/0/ours/median_ns"][..], "copy"),
        ("--from scale.sg", &["/launches/0/variants/0/time/median_ns"], "scale::doubles"),
        ("--compile saxpy -t gfx942", &["/kernels/0/compile_ns"], "compiling for gfx942"),
    ] {
        let line = format!("bench --device cpu {kind}");
        folder.exits(0, &format!("{line} --json base.json"));
        let mut saved = folder.json("base.json");
        assert!(saved["date"].is_string() && saved["details"]["environment"]["date"].is_string());
        for (status, time, verdict) in [(0, u64::MAX, " ok"), (101, 1, " WORSE")] {
            times.iter().for_each(|it| *saved["details"].pointer_mut(it).unwrap() = time.into());
            folder.write("base.json", saved.to_string());
            let (out, _) =
                folder.exits(status, &format!("{line} --baseline base.json --junit now.xml"));
            assert!(out.lines().any(|it| it.starts_with(name) && it.ends_with(verdict)), "{out}");
            let junit = fs::read_to_string(folder.path("now.xml")).unwrap();
            assert_has(&junit, &[&format!("baseline::{name}")]);
            assert_eq!(junit.contains("<failure"), status != 0);
        }
    }
}

#[test]
fn a_baseline_of_another_kind_is_refused_and_none_is_replaced_by_its_own_comparison() {
    let folder = Folder::new();
    folder.exits(0, "bench --device cpu --from scale.sg --json base.json");
    let saved = fs::read(folder.path("base.json")).unwrap();
    let (out, err) = folder.exits(1, "bench --device cpu copy --baseline base.json");
    assert_eq!(out, "");
    assert_has(&err, &["a report of `bench --from`, not `bench`"]);
    assert_has(
        &folder.exits(1, "bench --device sim:gfx942 --from scale.sg --baseline base.json").1,
        &["it is from reference interpreter"],
    );
    for flag in ["--json", "--junit", "--chart"] {
        folder.exits(
            2,
            &format!("bench --device cpu --from scale.sg --baseline base.json {flag} base.json"),
        );
    }
    folder.exits(1, "bench --device cpu --from scale.sg --chart base.json");
    folder.write("new.json.previous", &saved);
    folder.exits(
        1,
        "bench --device cpu --from scale.sg --baseline new.json.previous --json new.json",
    );
    assert_eq!(fs::read(folder.path("new.json.previous")).unwrap(), saved);
    assert_eq!(fs::read(folder.path("base.json")).unwrap(), saved);
}
