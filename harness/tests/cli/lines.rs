//! Files and lines in the commands' reports, and `--line-info`.

use crate::support::{Folder, assert_has};
use std::fs;

const STRAY: &str = "scopegen 2
fn put(array, at) {
    array[at] = 1 // a deadlock
}
kernel stray(output y: u32) block 4 unchecked {
    put(y, @thread_pos + 1)
}
launch past {
    y = [0 * 4]
}
";
const PLACE: &str = "`store` (stray.sg:3:5, called from stray.sg:6:5)";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("stray.sg", STRAY);
    folder
}

#[test]
fn a_fault_has_its_line_in_every_report_on_every_device() {
    let folder = folder();
    for device in ["cpu", "sim:sm_90", "sim:gfx942", "sim:gfx950"] {
        let line = format!("test --from stray.sg --device {device} --json r.json --junit r.xml");
        let mut reports = vec![folder.exits(101, &line).0];
        reports.extend(["r.json", "r.xml"].map(|it| fs::read_to_string(folder.path(it)).unwrap()));
        reports.push(
            folder.exits(1, &format!("run stray.sg --device {device} --shape y=4 --grid 1")).1,
        );
        reports.iter().for_each(|it| assert_has(it, &[PLACE, "3 | array[at] = 1"]));
    }
}

#[test]
fn an_expected_fault_is_not_met_by_a_file_s_name_or_a_quoted_line() {
    let folder = folder();
    for (words, status) in [("out of range", 0), ("deadlock", 101), ("stray.sg", 101)] {
        folder.write("stray.sg", STRAY.replace("* 4]", &format!("* 4]\nfault \"{words}\"")));
        folder.exits(status, "test --from stray.sg");
    }
}

#[test]
fn what_a_chip_lacks_has_its_line() {
    let folder = Folder::new();
    folder.write("k.sg", "scopegen 1\nkernel k() {\n    cluster_barrier #9\n}");
    for line in ["compile k.sg -t gfx942 -o k.o", "run k.sg --device sim:gfx942 --grid 1"] {
        let expected =
            ["error: `cluster_barrier` (k.sg:3:5, tag 9): gfx942 lacks", "3 | cluster_barrier #9"];
        assert_has(&folder.exits(1, line).1, &expected);
    }
}

#[test]
fn line_info_names_the_file_by_its_whole_path_and_only_when_asked() {
    let folder = folder();
    let whole = folder.path("stray.sg").canonicalize().unwrap();
    let ptx = folder.exits(0, "compile stray.sg -t sm_90 --line-info").0;
    assert_has(&ptx, &[&format!(".file 1 \"{}\"", whole.display()), ".loc 1 3 5\n"]);
    assert!(!folder.exits(0, "compile stray.sg -t sm_90").0.contains(".loc"));
    for device in ["sim:sm_90", "sim:gfx942"] {
        folder.exits(0, &format!("test --from scale.sg --line-info --device {device}"));
        let run = format!("run stray.sg --line-info --device {device} --shape y=4 --grid 1");
        assert_has(&folder.exits(1, &run).1, &[&format!("({}:3:5", whole.display())]);
    }
    assert_has(&folder.exits(1, "compile copy.json -t sm_90 --line-info").1, &["no .sg file"]);
}
