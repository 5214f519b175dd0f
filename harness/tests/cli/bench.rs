//! `scopegen bench`, on the interpreter.

use crate::support::{Folder, assert_has};
use serde_json::Value;
use std::fs;

#[test]
fn every_workload_is_checked_and_drawn() {
    let folder = Folder::new();
    let (out, _) = folder.exits(0, "bench --device cpu --chart chart.svg");
    assert_has(&out, &["on cpu", "not a GPU", "scan", "gemm_hopper_4096", "cpu has no cuBLAS"]);
    assert_has(&fs::read_to_string(folder.path("chart.svg")).unwrap(), &["<svg", "layer_norm"]);
    assert_has(&folder.exits(0, "bench --device cpu:64 hopper").0, &["skipped: cpu:64 lacks"]);
    assert_has(&folder.exits(1, "bench --device cpu nothing").1, &["no workload"]);
}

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
    assert_has(&compared_with(1, "/workloads/0/ours/median_ns", 1.into()), &["copy takes"]);
    assert_has(&compared_with(1, "/workloads/0/name", "sum".into()), &["none of these"]);
    assert_has(&compared_with(1, "/device", "a GPU".into()), &["it is from a GPU"]);
    assert_has(&compared_with(1, "/workloads", 3.into()), &["baseline.json: not a report"]);
}
