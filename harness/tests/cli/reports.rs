//! What a run leaves behind: reports, saved kernels and a command to run.

use crate::support::{Folder, SCALE, assert_has, exits};
use chrono::{DateTime, Utc};
use serde_json::json;
use std::fs;
use std::time::SystemTime;

impl Folder {
    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }
}

/// `scale.sg` passes, `wide.sg` is ignored, and `wrong` fails.
fn one_of_each(wrong: &str) -> Folder {
    let folder = Folder::new();
    folder.write("wide.sg", SCALE.replace("a = 2", "a = 2\nwarp_size 64"));
    folder.write(wrong, SCALE.replace("[2, 4, 6]", "[2, 5, 6]"));
    folder
}

#[test]
fn json_has_the_device_the_seed_and_each_selected_test() {
    let folder = one_of_each("wrong.sg");
    folder.write("left_out.sg", SCALE);
    folder.exits(101, "test --from . --skip left_out --seed 18446744073709551615 --json out.json");
    let report = folder.json("out.json");
    assert_eq!((&report["version"], &report["seed"]), (&json!(1), &json!(u64::MAX)));
    let description = "reference interpreter, 32-lane warps";
    let device = json!({"name": "cpu", "description": description, "hardware": false, "chip": null, "route": null, "driver": null});
    assert_eq!(report["device"], device);
    assert_eq!(report["summary"], json!({"passed": 1, "failed": 1, "ignored": 1, "unfinished": 0}));
    let [passed, ignored, failed] = &report["tests"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(passed["name"], "cpu::./scale.sg::doubles");
    assert_eq!(ignored["message"], "needs warps of 64 lanes, and cpu has 32");
    assert_has(failed["message"].as_str().unwrap(), &["index 1: expected 5.0"]);
}

#[test]
#[cfg(unix)]
fn junit_has_the_same_and_both_hold_any_name() {
    let name = "<a b> & \"c\" 'é' $x ]]> \u{1}\u{1b}[0m\u{ffff}.sg";
    let folder = one_of_each(name);
    folder.exits(101, "test --from . --seed 7 --junit out.xml --json out.json");

    let xml = fs::read_to_string(folder.path("out.xml")).unwrap();
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let values = |tag: &str, attribute: &str| -> Vec<&str> {
        let nodes = junit.descendants().filter(|node| node.has_tag_name(tag));
        nodes.map(|node| node.attribute(attribute).unwrap()).collect()
    };
    let spelt_out = r#"cpu::./<a b> & "c" 'é' $x ]]> \u{1}\u{1b}[0m\u{ffff}.sg::doubles"#;
    assert_eq!(values("testcase", "name")[0], spelt_out);
    assert_eq!(folder.json("out.json")["tests"][0]["name"], spelt_out);
    let counts = ["tests", "failures", "skipped"].map(|count| values("testsuite", count)[0]);
    assert_eq!(counts, ["3", "1", "1"]);
    assert_has(values("failure", "message")[0], &["expected 5.0"]);
    let properties: Vec<_> =
        values("property", "name").into_iter().zip(values("property", "value")).collect();
    for property in [("device", "cpu"), ("chip", "none"), ("driver", "none"), ("seed", "7")] {
        assert!(properties.contains(&property), "{properties:?}");
    }
}

#[test]
#[cfg(unix)]
fn the_printed_command_runs_the_failed_test_alone() {
    for name in ["<a b> & \"c\" 'é' $x!.sg", "100%\u{1b}[0m\n.sg"] {
        let folder = one_of_each(name);
        let (out, _) = folder.exits(101, "test --from scale.sg --from . --seed 7");
        let command = out.lines().find_map(|line| line.strip_prefix("to reproduce: ")).unwrap();
        let mut shell = std::process::Command::new("sh");
        let (out, err) = exits(101, shell.args(["-c", command]).current_dir(folder.path("")));
        assert_has(&out, &["0 passed; 1 failed; 0 ignored", "expected 5.0"]);
        assert_has(&err, &["seed 7"]);
    }
}

#[test]
fn a_failed_tests_kernel_is_saved_and_no_other() {
    let folder = one_of_each("wrong.sg");
    folder.write("malformed.sg", "scopegen 1\nkernel {");
    let (out, _) = folder.exits(101, "test --from . --save-failures saved/here");
    let saved = out.lines().find_map(|line| line.strip_prefix("kernels saved in: ")).unwrap();
    let (ir, _) = folder.exits(0, "compile wrong.sg --emit ir");
    assert_eq!(fs::read_to_string(folder.path(saved).join("0.sg")).unwrap(), ir);
    assert_eq!(fs::read_dir(folder.path("saved/here")).unwrap().count(), 1);

    let (out, _) = folder.exits(101, "test --from wrong.sg --save-failures scale.sg");
    assert_has(&out, &["expected 5.0", "while saving its kernels: scale.sg/"]);
}

#[test]
fn a_device_that_compiles_has_its_chip_reported_and_its_code_saved() {
    let folder = one_of_each("wrong.sg");
    folder.exits(101, "test --from wrong.sg --device sim:gfx942 --save-failures . --json out.json");
    let report = folder.json("out.json");
    assert_eq!(report["device"]["chip"], "gfx942");
    assert_eq!(report["device"]["hardware"], false);
    folder.exits(0, "compile wrong.sg --target gfx942 -o compiled");
    let saved = folder.path(report["tests"][0]["saved"].as_str().unwrap()).join("0.hsaco");
    assert_eq!(fs::read(saved).unwrap(), fs::read(folder.path("compiled")).unwrap());
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_any_test_runs() {
    let folder = Folder::new();
    for (status, flags) in [
        (1, "--junit missing/out.xml"),
        (1, "--json ."),
        (1, "--json scale.sg"),
        (2, "--json out --junit out"),
        (2, "--timeout 0"),
        (2, "--timeout nan"),
    ] {
        assert_eq!(folder.exits(status, &format!("test --from scale.sg {flags}")).0, "");
    }
    assert_eq!(fs::read_to_string(folder.path("scale.sg")).unwrap(), SCALE);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_listing_marks_the_tests_that_would_be_ignored() {
    let (out, _) = one_of_each("wrong.sg").exits(0, "test --from . --list --ignored");
    assert_eq!(out, "cpu::./wide.sg::doubles: test\n");
}

/// Runs `line` for both reports, checks what every command's have, and gives the JSON.
#[track_caller]
fn reported(folder: &Folder, status: i32, line: &str) -> serde_json::Value {
    folder.exits(status, &format!("{line} --json out.json --junit out.xml"));
    let (report, xml) = (folder.json("out.json"), fs::read_to_string(folder.path("out.xml")));
    assert_eq!(report["version"], 1);
    assert_eq!(report["command"], line.split(' ').next().unwrap());
    assert_eq!(report["scopegen"], env!("CARGO_PKG_VERSION"));
    assert_eq!((&report["gpu"], &report["clocks"]), (&json!(null), &json!(null)));
    let date: DateTime<Utc> = report["date"].as_str().unwrap().parse().unwrap();
    assert!(SystemTime::from(date).elapsed().unwrap().as_secs() < 3600, "{date}");

    let xml = xml.unwrap();
    let junit = roxmltree::Document::parse(&xml).unwrap();
    let tagged = |tag: &'static str| junit.descendants().filter(move |it| it.has_tag_name(tag));
    let names: Vec<_> = tagged("testcase").map(|it| it.attribute("name").unwrap()).collect();
    assert_eq!(json!(names), column(&report, "name"));
    assert_eq!(tagged("failure").count(), report["summary"]["failed"]);
    let date = tagged("property").find(|it| it.attribute("name") == Some("date")).unwrap();
    assert_eq!(date.attribute("value"), report["date"].as_str());
    report
}

fn column(report: &serde_json::Value, field: &str) -> serde_json::Value {
    report["tests"].as_array().unwrap().iter().map(|test| test[field].clone()).collect()
}

#[test]
fn test_reports_where_and_when_it_ran() {
    assert_eq!(reported(&Folder::new(), 0, "test --from scale.sg")["summary"]["passed"], 1);
}

#[test]
#[cfg(unix)]
fn litmus_reports_each_file_with_its_histogram() {
    let (folder, stores) = (Folder::new(), "PTX t\n{}\nP0@cta 0,gpu 0;\nst.weak x, 1;\n");
    folder.write("a<&\u{1b}.litmus", format!("{stores}forall (x == 1)"));
    folder.write("b.litmus", format!("{stores}forall (x == 2)"));
    folder.write("c.litmus", format!("{stores}nonsense;"));
    let report = reported(&folder, 101, "litmus . -n 128 --seed 5");
    assert_eq!(column(&report, "outcome"), json!(["passed", "failed", "failed"]));
    let [passed, failed, unreadable] = &report["tests"].as_array().unwrap()[..] else { panic!() };
    assert_eq!((&report["seed"], &passed["name"]), (&json!(5), &json!(r"cpu::./a<&\u{1b}.litmus")));
    let outcomes = json!([{"values": [1], "count": 128, "kind": "in_question"}]);
    assert_eq!(failed["details"]["outcomes"], outcomes);
    assert_has(unreadable["message"].as_str().unwrap(), &["c.litmus:5"]);
}

#[test]
fn a_control_that_is_unseen_is_not_reported_as_a_pass() {
    let report = reported(&Folder::new(), 0, "litmus --filter atomic_swap::cluster");
    assert_eq!(column(&report, "outcome"), json!(["passed", "passed", "ignored"]));
    assert_eq!(report["details"], json!({"controls": 2, "exposed": 1}));
}

#[test]
fn fuzz_reports_each_seed_and_how_to_repeat_a_failure() {
    let folder = Folder::new();
    let report = reported(&folder, 0, "fuzz --seed 8 --count 3 --workers 2");
    assert_eq!(
        column(&report, "name"),
        json!([8, 9, 10].map(|it| format!("cpu::fuzz::random::{it}")))
    );

    let line = "fuzz --device faulty@store --count 3 --workers 1 --max-failures 1 --shrink-time 0";
    let report = reported(&folder, 101, line);
    let failed = report["tests"].as_array().unwrap().last().unwrap();
    assert_eq!((&failed["outcome"], &report["details"]["not_run"]), (&json!("failed"), &json!(2)));
    assert!(folder.path(failed["saved"].as_str().unwrap()).is_file());
    folder.exits(101, failed["reproduce"].as_str().unwrap().strip_prefix("scopegen").unwrap());
}

#[test]
fn accuracy_reports_each_function_with_its_worst_input() {
    let report =
        reported(&Folder::new(), 0, "accuracy exp log --device sim:gfx942 --every 9999991");
    assert_eq!(column(&report, "name"), json!(["sim:gfx942::exp", "sim:gfx942::log"]));
    let details = &report["tests"][0]["details"];
    let [ulps, allowed] = ["ulps", "allowed_ulps"].map(|it| details[it].as_f64().unwrap());
    assert!(ulps > 0.0 && ulps <= allowed && details["inputs"] == 430, "{details}");
}
