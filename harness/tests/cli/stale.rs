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

fn full() -> Stdio {
    File::create("/dev/full").unwrap().into()
}

#[test]
fn a_run_that_cannot_start_leaves_no_report() {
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
        folder.exits(status, &format!("{TEST} {flags}"));
        assert!(!folder.path("r.json").exists() && !folder.path("r.xml").exists(), "{flags}");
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
