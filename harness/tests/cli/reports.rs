//! What `scopegen test` leaves behind: reports, saved kernels and a command to run.

use crate::support::{Folder, SCALE, assert_has, exits};
use serde_json::json;
use std::fs;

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
