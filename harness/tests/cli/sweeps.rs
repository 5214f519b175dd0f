//! `scopegen bench --from` on `.sg` files, and the sweeps that it shares with `test`.

use crate::support::{Folder, SCALE, assert_has};
use serde_json::{Value, json};
use std::fs;

/// It takes `TRIPS` times as long as it must. A `STEP` of 2 makes it wrong, and no chip has the largest `THREADS`.
const SLOW: &str = "scopegen 2
const TRIPS = 1
const STEP = 1
const THREADS = 32
kernel slow(input x: u32, output y: u32) block THREADS {
    let sum: u32 = 0
    for trip in 0..20 * TRIPS {
        sum = x[@absolute_pos] * STEP + x[trip + 32]
    }
    y[@absolute_pos] = sum
}
launch l {
    x = random 32
    y = poison 32
    expect y = cpu
    flops 1000
    // More.
}
";

fn swept(lines: &str) -> Folder {
    let folder = Folder::new();
    folder.write("slow.sg", SLOW.replace("// More.", lines));
    folder
}

fn labels(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap()).collect()
}

#[test]
fn a_launch_of_version_1_is_checked_and_timed() {
    let folder = Folder::new();
    let (out, _) = folder.exits(0, "bench --device sim:sm_90 --from scale.sg --json out");
    assert_has(&out, &["not a GPU", "scale::doubles: 1 timed", "GB/s", "TFLOP/s", "cubin"]);
    let timed = &folder.json("out")["tests"][0]["details"];
    assert_eq!((&timed["bytes"], &timed["flops"]), (&json!(24), &Value::Null));
    assert!(timed["registers"].as_u64() > Some(2));

    folder.write("scale.sg", SCALE.replace("4, 6]", "5, 6]"));
    let (out, err) = folder.exits(101, "bench --device cpu --from scale.sg");
    assert_has(&(out + &err), &["0 timed, 1 failed", "scale::doubles: buffer `y`, index 1"]);
}

#[test]
fn variants_are_ranked_and_those_that_are_wrong_or_too_large_are_not() {
    let folder = swept(
        "sweep TRIPS = [400, 1, 20]\nsweep STEP = [2, 1]\nsweep THREADS = [32, 2048]\nwhere TRIPS == 1 || STEP * THREADS == 32",
    );
    let (out, err) = folder.exits(
        101,
        "bench --device sim:gfx942 --from slow.sg --format json --chart c.svg --junit j.xml",
    );
    let launch = &out.parse::<Value>().unwrap()["launches"][0];
    assert_eq!(labels(&launch["variants"]).len(), 3);
    assert_eq!(labels(&launch["failed"]), ["TRIPS=1,STEP=2,THREADS=32"]);
    assert_eq!(labels(&launch["skipped"]).len(), 2);
    let variants = launch["variants"].as_array().unwrap();
    assert!(variants.is_sorted_by_key(|it| it["time"]["median_ns"].as_u64()));
    assert!(
        variants.iter().any(|it| it["constants"] == json!({"TRIPS": 20, "STEP": 1, "THREADS": 32}))
    );
    assert_has(
        &err,
        &["3 timed, 1 failed and 2 skipped", "slow::l[TRIPS=1,STEP=2,THREADS=32]: buffer `y`"],
    );

    let [chart, junit] = ["c.svg", "j.xml"].map(|it| fs::read_to_string(folder.path(it)).unwrap());
    let count = |xml, tag| {
        roxmltree::Document::parse(xml)
            .unwrap()
            .descendants()
            .filter(|it| it.has_tag_name(tag))
            .count()
    };
    assert_eq!(
        [count(&chart, "rect"), count(&junit, "testcase"), count(&junit, "failure")],
        [1 + 3, 6, 1]
    );
}

#[test]
fn each_variant_is_a_test_and_a_definition_fixes_its_constant() {
    let folder = swept("sweep STEP = [1..3]\nsweep TRIPS = [1, 2]");
    let (out, _) = folder.exits(101, "test --from slow.sg");
    assert_has(&out, &["2 passed; 2 failed", "slow.sg::l[STEP=2,TRIPS=1]"]);
    let (out, _) = folder.exits(0, "test --from slow.sg -D STEP=1");
    assert_has(&out, &["2 passed", "slow.sg::l[TRIPS=2]"]);
    assert_has(&folder.exits(101, "test --from slow.sg -D STEP=2").0, &["0 passed; 2 failed"]);
}

#[test]
fn only_the_quickest_of_many_are_timed_in_full() {
    let folder = swept("sweep TRIPS = [1..13]");
    let (out, _) = folder.exits(0, "bench --device cpu --from slow.sg");
    assert_eq!(out.lines().filter(|it| it.contains("TRIPS=") && it.contains('~')).count(), 12 - 8);
    let label_in = |line: Option<&str>| {
        line.unwrap().split(' ').find(|it| it.starts_with("TRIPS=")).map(String::from)
    };
    let [first, last] =
        ["   1 ", "quickest"].map(|start| out.lines().find(|it| it.starts_with(start)));
    assert_eq!(label_in(first), label_in(last));
}

#[test]
fn a_variant_that_cannot_be_read_is_bad_input_and_the_others_are_timed() {
    let folder = Folder::new();
    folder.write("slow.sg", SLOW.replace("// More.", "sweep TRIPS = [1, 0.01, true]"));
    let (out, err) = folder.exits(1, "bench --device cpu --from slow.sg");
    assert_has(&out, &["1 timed, 2 failed"]);
    assert_has(&err, &["slow::l[TRIPS=0.01]: slow.sg:7:", "^"]);

    let folder = swept("sweep TRIPS = [1, 2]\nwhere TRIPS > 2");
    assert_has(
        &folder.exits(1, "bench --device cpu --from slow.sg").1,
        &["leaves out every variant"],
    );
    assert_has(&folder.exits(101, "test --from slow.sg").0, &["leaves out every variant"]);
}

#[test]
fn a_run_that_times_nothing_fails() {
    let folder = swept("warp_size 64");
    let (out, err) = folder.exits(1, "bench --device cpu --from slow.sg");
    assert_has(&(out + &err), &["needs warps of 64 lanes", "nothing was measured"]);
    assert_has(&folder.exits(1, "bench --device cpu --from . tuples").1, &["no kernel's name has"]);
    assert_has(&folder.exits(0, "bench --device cpu --from . doubles").0, &["scale::doubles"]);
}

#[test]
fn names_stay_text_in_every_output() {
    let folder = Folder::new();
    folder.write("a<&>.sg", SCALE.replace("doubles", "\"</text>]]>\u{1b}[31m\""));
    let (out, _) = folder.exits(0, "bench --device cpu --from a<&>.sg --chart c.svg --junit j.xml");
    let name = r"a<&>::</text>]]>\u{1b}[31m";
    assert_has(&out, &[name]);
    let [chart, junit] = ["c.svg", "j.xml"].map(|it| fs::read_to_string(folder.path(it)).unwrap());
    assert!(
        roxmltree::Document::parse(&chart).unwrap().descendants().any(|it| it.text() == Some(name))
    );
    let tests = roxmltree::Document::parse(&junit).unwrap();
    assert!(
        tests.descendants().any(|it| it.attribute("name").is_some_and(|it| it.ends_with(name)))
    );
}

#[test]
fn bad_input_leaves_an_earlier_chart_and_report() {
    let folder = Folder::new();
    let line = "bench --device cpu --from scale.sg --chart c.svg --json out.json";
    folder.exits(0, line);
    let [chart, report] = ["c.svg", "out.json"].map(|it| fs::read(folder.path(it)).unwrap());
    folder.write("scale.sg", SCALE.replace("mul", "mule"));
    let (_, err) = folder.exits(1, line);
    assert_has(&err, &["scale.sg:4:13", "`mul`?"]);
    assert_eq!(fs::read(folder.path("c.svg")).unwrap(), chart);
    let kept =
        err.lines().find_map(|it| it.strip_prefix("note: the earlier report is kept as ")).unwrap();
    assert_eq!(fs::read(folder.path(kept)).unwrap(), report);
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_shows_the_progress_of_a_sweep() {
    let folder = swept("sweep TRIPS = [1..4]");
    let line = "bench --device cpu --from slow.sg";
    assert_has(&folder.exits_on_a_terminal(0, line), &["% slow::l", "3 timed"]);
    assert_eq!(folder.exits(0, line).1, "");
}

#[test]
fn no_report_or_chart_replaces_an_array() {
    let folder = Folder::new();
    folder.write("x.NPY", "data");
    for flag in ["--chart", "--json", "--junit"] {
        let (_, err) = folder.exits(1, &format!("bench --device cpu --from scale.sg {flag} x.NPY"));
        assert_has(&err, &["named like an array"]);
    }
    assert_eq!(fs::read(folder.path("x.NPY")).unwrap(), b"data");
}

#[test]
fn scratch_memory_and_a_log_do_not_free_a_variant_from_its_reference() {
    let folder = Folder::new();
    let lines = "sweep STEP = [1, 2]\nsweep TRIPS = [1, 2]\nspare = zeros 8 * STEP\nexpect spare = anything\nlocks = zeros STEP";
    let text = SLOW
        .replace("// More.", lines)
        .replace("y: u32)", "y: u32, output spare: u32, output locks: u32)");
    folder.write(
        "slow.sg",
        text.replace("    let sum", "    if TRIPS == 2 {\nassert(len(x) > 0)\n}\n    let sum"),
    );
    assert_has(&folder.exits(101, "test --from slow.sg").0, &["2 passed; 2 failed"]);
    assert_has(&folder.exits(101, "bench --device cpu --from slow.sg").0, &["2 timed, 2 failed"]);
}

#[test]
fn a_grid_that_comes_to_nothing_fails_its_variant() {
    let folder = swept("sweep THREADS = [32, 64]\ngrid 32 / THREADS");
    assert_has(
        &folder.exits(101, "bench --device cpu --from slow.sg").1,
        &["[THREADS=64]", "never written"],
    );
}

#[test]
fn a_filter_for_a_launch_does_not_hide_a_file_that_cannot_be_read() {
    let folder = Folder::new();
    folder.write("typo.sg", SCALE.replace("mul", "mule"));
    assert_has(&folder.exits(1, "bench --device cpu --from . doubles").1, &["typo.sg:4:"]);
    folder.exits(0, "bench --device cpu --from . scale");
}

#[test]
fn a_sweep_past_its_limits_is_refused_as_a_whole() {
    let folder = Folder::new();
    for (trips, message) in
        [(50_000, "at most 4000000 operations in all"), (500_000, "250,000 operations")]
    {
        let kernel = format!(
            "kernel k(output y: u32) {{\nunroll for i in 0..{trips} {{\ny[i] = N\ny[0] += i\n}}\n}}"
        );
        let text = format!(
            "scopegen 2\nconst N = 0\n{kernel}\nlaunch l {{\nsweep N = [1..10000]\ny = [0]\n}}"
        );
        folder.write("k.sg", text.replace("in 0..", "in 0..min(N, 1) * "));
        let (out, err) = folder.exits(1, "bench --device cpu --from k.sg");
        assert_has(&(out + &err), &["0 timed, 1 failed", message]);
    }
}

#[test]
fn the_seed_reaches_the_data() {
    let folder = Folder::new();
    folder.write("slow.sg", SLOW.replace("= cpu", "= zeros 32"));
    let error =
        |seed| folder.exits(101, &format!("bench --device cpu --from slow.sg --seed {seed}")).1;
    assert_eq!(error(1), error(1));
    assert_ne!(error(1), error(2));
}
