//! A slip in an output's path costs neither an input nor another output.

use crate::support::{Folder, SCALE, assert_has, cubecl_copy};
use std::fs;

const PAIR: &str = "scopegen 1\nkernel pair(output a: u8, output b: u8) {}";
const RUN: &str = "run pair.sg --shape a=1 --shape b=1";

/// Each line must be refused before it prints or writes anything.
fn assert_refused(status: i32, words: &str, lines: &[&str]) {
    let folder = Folder::new();
    folder.write("copy.launch.json", include_str!("../samples/copy.launch.json"));
    folder.write("pair.sg", PAIR);
    folder.write("base.json", "earlier");
    let read = |name| fs::read_to_string(folder.path(name)).unwrap();
    for line in lines {
        let (out, err) = folder.exits(status, line);
        assert_has(&err, &[words]);
        assert_eq!((&*out, fs::read_dir(folder.path("")).unwrap().count()), ("", 5), "{line}");
        let contents = ["scale.sg", "copy.json", "base.json"].map(read);
        assert_eq!(contents, [SCALE, &cubecl_copy(), "earlier"], "{line}");
    }
}

#[test]
fn nothing_replaces_a_cubecl_kernel() {
    let lines = [
        "compile copy.launch.json -t sm_90 -o copy.json",
        &format!("{RUN} -o a=copy.json"),
        "test --from . --json copy.json",
        "test --from . --logfile copy.json",
        "bench --compile --device cpu --from . --chart copy.json",
    ];
    assert_refused(1, "would replace a CubeCL kernel", &lines);
}

#[test]
fn no_output_replaces_a_test() {
    assert_refused(1, "would replace a test", &["compile pair.sg --emit ir -o scale.sg"]);
    assert_refused(1, "a table of verdicts", &["test --from scale.sg --junit Expected.TSV"]);
    let lines = [
        "compile pair.sg -t sm_90 -o scale.sg",
        "compile pair.sg --emit ir -o copy.launch.json",
        &format!("{RUN} -o a=scale.sg"),
        &format!("{RUN} -o a=new.litmus"),
        "test --from scale.sg --logfile scale.sg",
        "bench --compile --device cpu --from scale.sg --chart scale.sg",
    ];
    assert_refused(1, "named like a test", &lines);
}

#[test]
fn one_file_cannot_have_two_jobs_however_it_is_spelt() {
    let lines = [
        &format!("{RUN} -o a=out.npy -o b=./out.npy"),
        "test --from scale.sg --json out --junit ./out",
        "test --from scale.sg --json base.json --logfile ./base.json",
        "bench --device cpu --baseline base.json --chart ./base.json",
    ];
    assert_refused(2, "different files", &lines);
}

#[test]
fn an_output_that_cannot_be_written_is_refused_first() {
    let lines =
        [&format!("{RUN} -o a=a.npy -o b=no/b.npy"), "bench --device cpu copy --chart no/c.svg"];
    assert_refused(1, "its folder does not exist", &lines);
}

#[test]
fn a_report_replaces_an_earlier_one_and_a_device_takes_any_number_of_arrays() {
    let folder = Folder::new();
    for _ in 0..2 {
        folder.exits(0, "test --from scale.sg --json out.json --logfile log");
    }
    if cfg!(unix) {
        folder.write("pair.sg", PAIR);
        folder.exits(0, &format!("{RUN} -o a=/dev/null -o b=/dev/null"));
    }
}

#[test]
fn no_output_replaces_a_baseline_whatever_it_is_called() {
    let (folder, baseline) = (Folder::new(), include_str!("../samples/version_1.bench.json"));
    folder.write("pair.sg", PAIR);
    folder.write("base", baseline);
    for line in [
        "test --from scale.sg --json base",
        "test --from scale.sg --logfile base",
        "compile scale.sg --emit ir -o base",
        &format!("{RUN} -o a=base"),
        "bench --device cpu copy --chart base",
    ] {
        assert_has(&folder.exits(1, line).1, &["would replace a baseline"]);
        assert_eq!(fs::read_to_string(folder.path("base")).unwrap(), baseline);
    }
}

#[test]
#[cfg(unix)]
fn a_link_does_not_hide_a_test_and_a_bare_kernel_may_be_printed_again() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("scale.sg", folder.path("link")).unwrap();
    assert_has(&folder.exits(1, "compile copy.json -t sm_90 -o link").1, &["like a test"]);
    for _ in 0..2 {
        folder.exits(0, "compile scale.sg --emit ir -o bare.sg");
    }
}
