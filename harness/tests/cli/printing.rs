//! `print` and `assert`, through `run` and `test`.

use crate::support::{Folder, assert_has};
use std::fs;

const DEVICES: [&str; 3] = ["cpu", "sim:sm_90", "sim:gfx942"];

fn folder_with(launches: &str) -> Folder {
    let folder = Folder::new();
    let kernel = "scopegen 2
kernel count(output y: u32, scalar most: u32) block 2 {
    let i = @absolute_pos
    print(\"<{}>\\t\u{202e}\", i)
    assert(i < most, \"{} is too large\", i)
    y[i] = i
}
";
    folder.write("count.sg", format!("{kernel}{launches}"));
    folder
}

const LINES: &str = "<0>\t\\u{202e}\n<1>\t\\u{202e}\n<2>\t\\u{202e}\n<3>\t\\u{202e}\n";
const REPORT: &str = "in block (1, 0, 0), thread 1: assertion failed: 3 is too large";

#[test]
fn run_shows_the_lines_and_fails_with_the_assert() {
    let folder = folder_with("");
    for device in DEVICES {
        let run = format!("run count.sg --shape y=4 --device {device}");
        let (out, _) = folder.exits(0, &format!("{run} most=4"));
        assert!(out.starts_with(&format!("{LINES}ran count")), "{out}");
        let (out, err) = folder.exits(101, &format!("{run} most=3 -o y=y.npy"));
        assert_eq!(out, LINES);
        assert_has(&err, &["`count` failed: `assert` (count.sg:5:5)", REPORT]);
        assert!(!folder.path("y.npy").exists());
    }
}

#[test]
fn a_test_has_its_lines_as_output_and_fails_unless_it_expects_the_failure() {
    let launch = |name, rest| format!("launch {name} {{\ngrid 2\ny = [0..4]\n{rest}\n}}\n");
    let launches = [
        launch("holds", "most = 4"),
        launch("expected", "most = 3\nfault \"is too large\""),
        launch("unexpected", "most = 3"),
        launch("another", "most = 3\nfault \"assertion failed: 2\""),
        launch("missing", "most = 4\nfault \"assertion failed\""),
    ];
    let folder = folder_with(&launches.concat());
    for device in DEVICES {
        let test = format!("test --from count.sg --device {device}");
        let (_, err) = folder.exits(0, &format!("{test} --show-output holds"));
        assert_has(&err, &[LINES]);
        let (out, _) = folder.exits(101, &format!("{test} --junit report.xml"));
        assert_has(&out, &[LINES, REPORT, "but reported nothing", "2 passed; 3 failed; 0 ignored"]);
        let xml = fs::read_to_string(folder.path("report.xml")).unwrap();
        assert_has(&xml, &["&lt;3&gt;", "3 is too large"]);
        assert!(!xml.contains('\u{202e}') && !out.contains('\u{202e}'));
    }
}
