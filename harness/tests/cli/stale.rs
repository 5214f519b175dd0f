//! No earlier report stands in for a run that fails to start or to finish.
#![cfg(target_os = "linux")]

use crate::support::{Folder, assert_has, exits};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

const TEST: &str = "test --from scale.sg --json r.json --junit r.xml";

fn after_a_pass() -> Folder {
    let folder = Folder::new();
    folder.exits(0, TEST);
    folder
}

#[track_caller]
fn assert_sets_aside(folder: &Folder, status: i32, line: &str) {
    let read = |names: [&str; 2]| names.map(|name| fs::read(folder.path(name)).ok());
    let earlier = read(["r.json", "r.xml"]);
    assert!(earlier.iter().all(Option::is_some));
    assert_has(&folder.exits(status, line).1, &["the earlier report is kept as", "r.xml.previous"]);
    // A second such run finds nothing to set aside, and loses nothing.
    folder.exits(status, line);
    assert_eq!(read(["r.json", "r.xml"]), [None, None], "{line}");
    assert_eq!(read(["r.json.previous", "r.xml.previous"]), earlier, "{line}");
}

fn full() -> Stdio {
    File::create("/dev/full").unwrap().into()
}

#[test]
fn a_run_that_cannot_start_sets_the_earlier_reports_aside() {
    for (status, flags) in [
        (3, "--device cuda:4096"),
        (2, "--device nonsense"),
        (2, "--test-threads 0"),
        (2, "--timeout soon"),
        (2, "--logfile r.json"),
        (1, "--from missing"),
        (1, "nothing"),
        (1, "--logfile missing/log"),
    ] {
        let folder = after_a_pass();
        assert_sets_aside(&folder, status, &format!("{TEST} {flags}"));
    }
    let folder = after_a_pass();
    folder.exits(2, "test --nonsense --json=r.json --junit copy.json");
    assert!(!folder.path("r.json").exists() && folder.path("copy.json").exists());
    folder.write("log", "test result: ok");
    folder.exits(1, "test --json missing/r.json --junit r.xml --logfile log");
    assert!(!folder.path("r.xml").exists());
    assert_eq!(fs::read(folder.path("log")).unwrap(), b"");
}

#[test]
fn so_does_every_command_until_it_has_results_again() {
    let folder = Folder::new();
    folder.write("bad.litmus", "PTX bad\n{}\nP0@cta 0,gpu 0;\nnonsense;");
    for (good, status, bad) in [
        ("litmus --filter iriw::gpu -n 1", 1, "litmus bad.litmus"),
        ("fuzz --count 1 --workers 1", 3, "fuzz --device cuda:4096"),
        ("accuracy log --every 100000000", 2, "accuracy nonsense"),
    ] {
        folder.exits(0, &format!("{good} --json r.json --junit r.xml"));
        assert!(
            !folder.path("r.json.previous").exists() && !folder.path("r.xml.previous").exists()
        );
        assert_sets_aside(&folder, status, &format!("{bad} --json r.json --junit r.xml"));
    }
}

#[test]
fn a_baseline_stays_where_it_is() {
    let (folder, baseline) = (Folder::new(), r#"{"scopegen": "0.1.0", "command": "bench"}"#);
    folder.write("base.json", baseline);
    assert_has(&folder.exits(1, "accuracy --json base.json").1, &["would replace a baseline"]);
    folder.exits(2, "bench --nonsense --json base.json");
    assert_eq!(fs::read_to_string(folder.path("base.json")).unwrap(), baseline);
}

#[test]
fn a_run_that_cannot_print_says_so_in_its_reports() {
    let closed = || std::io::pipe().unwrap().1.into();
    for (out, flags, cause) in [
        (closed(), "", "cannot print: Broken pipe"),
        (full(), "", "cannot print: No space"),
        (Stdio::null(), "--logfile /dev/full", "/dev/full: cannot write: No space"),
    ] {
        let folder = after_a_pass();
        let (_, err) = exits(1, folder.command(&format!("{TEST} {flags}")).stdout(out));
        assert!(err.contains(cause) && !err.contains("panicked"), "{err}");
        assert_eq!(folder.json("r.json")["interrupted"], true);
        assert_has(&fs::read_to_string(folder.path("r.xml")).unwrap(), &[cause, r#"errors="1""#]);
    }
}

#[test]
fn every_command_reports_a_full_disk() {
    let folder = Folder::new();
    folder.write("k.sg", "scopegen 1\nkernel k(output y: u32) {}");
    for line in [
        "",
        "--help",
        "devices",
        "test --from scale.sg --list",
        "run k.sg --shape y=1",
        "litmus --filter iriw::gpu",
        "fuzz --count 1",
        "accuracy log",
        "bench --device cpu copy",
    ] {
        assert_has(&exits(1, folder.command(line).stdout(full())).1, &["error: ", "No space"]);
    }
}

#[test]
fn a_report_keeps_its_links_and_permissions_and_outlives_a_listing() {
    let folder = after_a_pass();
    fs::set_permissions(folder.path("r.json"), Permissions::from_mode(0o640)).unwrap();
    symlink("r.json", folder.path("link")).unwrap();
    folder.exits(0, "test --from scale.sg --json link --seed 9");
    folder.exits(0, &format!("{TEST} --list"));
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.json("r.json")["seed"], 9);
    assert_eq!(fs::metadata(folder.path("r.json")).unwrap().permissions().mode() & 0o777, 0o640);
}
