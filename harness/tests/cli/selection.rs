//! Which tests run, and that a run of none does not pass.

use crate::support::{Folder, SCALE, assert_has};
use std::fs;

fn with_three() -> Folder {
    let folder = Folder::new();
    folder.write("first.sg", SCALE);
    folder.write("second.sg", SCALE);
    folder
}

#[test]
fn a_test_runs_if_it_matches_any_filter() {
    let folder = with_three();
    let (out, _) = folder.exits(0, "test --from . first --no-capture scale nothing --json out");
    assert_has(&out, &["first.sg", "scale.sg", "2 passed", "1 filtered out"]);
    assert_eq!(folder.json("out")["tests"].as_array().unwrap().len(), 2);
    let (out, _) = folder.exits(0, "test --from . --list first second scale --skip scale");
    assert_eq!(out, "cpu::./first.sg::doubles: test\ncpu::./second.sg::doubles: test\n");
    let (out, _) = folder.exits(0, "test --from . --exact first cpu::./second.sg::doubles");
    assert_has(&out, &["second.sg", "1 passed"]);
}

#[test]
fn a_path_is_not_taken_for_a_filter() {
    let folder = with_three();
    fs::create_dir(folder.path("mine")).unwrap();
    for (line, path) in [
        ("test scale.sg", "scale.sg"),
        ("test mine", "mine"),
        ("test .", "."),
        ("test gone.litmus", "gone.litmus"),
        ("test --from first.sg second.sg", "second.sg"),
        ("test --from first.sg first second.sg", "second.sg"),
        ("bench --device cpu scale.sg", "scale.sg"),
        ("bench --compile --device cpu scale.sg", "scale.sg"),
    ] {
        let (out, err) = folder.exits(1, line);
        assert_has(&err, &[&format!("--from {path}")]);
        assert_eq!(out, "");
    }
    assert_has(&folder.exits(0, "test --from . first.sg").0, &["1 passed"]);
}

#[test]
fn a_run_in_which_no_test_ran_fails() {
    let folder = Folder::new();
    folder.write("wide.sg", SCALE.replace("a = 2", "a = 2\nwarp_size 64"));
    for flags in ["nothing", "--skip cpu", "wide", "--ignored", "--bench"] {
        assert_has(&folder.exits(1, &format!("test --from . {flags}")).1, &["no test ran"]);
        folder.exits(0, &format!("test --from . --list {flags}"));
    }
    folder.exits(1, "test --from wide.sg --json out.json --junit out.xml");
    assert_has(folder.json("out.json")["error"].as_str().unwrap(), &["no test ran"]);
    assert_has(&fs::read_to_string(folder.path("out.xml")).unwrap(), &[r#"errors="1""#]);
}

#[test]
fn a_kernel_without_a_launch_is_listed_as_ignored() {
    let folder = Folder::new();
    folder.exits(0, "compile scale.sg --emit ir -o bare.sg");
    let (out, _) = folder.exits(0, "test --from .");
    assert_has(&out, &["cpu::./bare.sg", "it has no launch", "1 passed; 0 failed; 1 ignored"]);
    assert_eq!(folder.exits(0, "test --from . --list --ignored").0, "cpu::./bare.sg: test\n");
    folder.exits(1, "test --from bare.sg");
}
