//! What earlier releases stored. The files in `tests/samples` never change.

use crate::support::{Folder, SCALE, assert_has};
use scopegen_harness::throughput::Report;
use serde_json::{Value, json};

const BASELINE: &str = include_str!("../samples/version_1.bench.json");

/// `now` must have each field of `then`, with the same type. Null means that it was not measured.
#[track_caller]
fn assert_keeps_fields(then: &Value, now: &Value, path: &str) {
    match (then, now) {
        (Value::Null, _) | (_, Value::Null) => {}
        (Value::Object(then), Value::Object(now)) => {
            for (key, then) in then {
                let now = now.get(key).unwrap_or_else(|| panic!("{path}/{key} is gone"));
                assert_keeps_fields(then, now, &format!("{path}/{key}"));
            }
        }
        (Value::Array(then), Value::Array(now)) => {
            then.iter().zip(now).for_each(|(then, now)| assert_keeps_fields(then, now, path));
        }
        _ => assert_eq!(std::mem::discriminant(then), std::mem::discriminant(now), "{path}"),
    }
}

#[track_caller]
fn assert_still_written(stored: &str, written: &str) {
    let [then, now] = [stored, written].map(|it| it.parse::<Value>().unwrap());
    assert_eq!((&then["version"], &now["version"]), (&json!(1), &json!(1)));
    assert_keeps_fields(&then, &now, "");
}

#[test]
fn every_kind_of_launch_passes_and_a_newer_file_is_refused() {
    let (folder, stored) = (Folder::new(), include_str!("../samples/version_1.sg"));
    folder.write("old.sg", stored);
    assert_has(&folder.exits(0, "test --from old.sg").0, &["6 passed; 0 failed; 0 ignored"]);
    folder.write("new.sg", stored.replace("scopegen 1", "scopegen 3"));
    assert_has(&folder.exits(1, "compile new.sg --emit ir").1, &["needs a newer scopegen"]);
}

#[test]
fn a_baseline_opens_whole_and_a_newer_one_is_refused() {
    let mut stored: Value = BASELINE.parse().unwrap();
    let opened = json!(serde_json::from_str::<Report>(BASELINE).unwrap());
    assert_keeps_fields(&stored, &opened, "");
    assert_eq!(opened["workloads"][0]["ours"], stored["workloads"][0]["ours"]);

    // Its times are another machine's.
    stored["workloads"][0]["ours"]["median_ns"] = u64::MAX.into();
    let (folder, line) = (Folder::new(), "bench copy --device cpu --format json --baseline old");
    folder.write("old", stored.to_string());
    assert_still_written(BASELINE, &folder.exits(0, line).0);

    stored["version"] = 2.into();
    folder.write("old", stored.to_string());
    assert_has(&folder.exits(1, line).1, &["its version, 2, is newer"]);
}

#[test]
fn a_test_report_keeps_its_fields() {
    let folder = Folder::new();
    folder.write("wrong.sg", SCALE.replace("[2, 4, 6]", "[2, 5, 6]"));
    folder.exits(101, "test --from wrong.sg --device sim:gfx942 --save-failures saved --json out");
    let written = folder.json("out").to_string();
    assert_still_written(include_str!("../samples/version_1.test.json"), &written);
}

#[test]
fn a_report_of_compile_times_keeps_its_fields() {
    let (written, _) = Folder::new().exits(0, "bench --compile saxpy --device cpu --format json");
    assert_still_written(include_str!("../samples/version_1.bench_compile.json"), &written);
}

#[test]
fn a_report_of_compile_times_is_a_baseline() {
    let (folder, stored) = (Folder::new(), include_str!("../samples/version_1.bench_compile.json"));
    let mut stored: Value = stored.parse().unwrap();
    stored["amd"]["kernels"][0]["compile_ns"] = 1.into();
    folder.write("old", stored.to_string());
    let (out, err) = folder.exits(101, "bench --compile saxpy --device cpu --baseline old");
    assert_has(&(out + &err), &["\nsaxpy for gfx942 ", "compiling for gfx942 takes"]);
}

#[test]
fn a_report_of_run_times_keeps_its_fields() {
    let folder = Folder::new();
    folder.write("copy.launch.json", include_str!("../samples/copy.launch.json"));
    let (written, _) = folder.exits(0, "bench --from . --device cpu --format json");
    assert_still_written(include_str!("../samples/version_1.bench_from.json"), &written);
}

#[test]
fn statistics_keep_their_fields() {
    let (_, written) = Folder::new().exits(0, "compile scale.sg --target gfx942 --stats -o out");
    assert_still_written(include_str!("../samples/version_1.stats.json"), &written);
}
