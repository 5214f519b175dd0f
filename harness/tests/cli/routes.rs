//! `--via cubin` and `--via ptx`.

use crate::support::{Folder, SCALE, assert_has, exits};
use serde_json::Value;
use std::fs;

#[test]
fn a_cubin_and_its_listing_are_written_only_when_asked_for() {
    let folder = Folder::new();
    let compile = |status, flags: &str| folder.exits(status, &format!("compile scale.sg {flags}"));
    assert_has(&compile(0, "-t sm_90").0, &[".entry scale"]);
    assert_eq!(compile(0, "-t sm_90 --via ptx"), compile(0, "-t sm_90"));
    let listing = compile(0, "-t sm_90 --emit sass").0;
    assert_has(&listing, &["FMUL", "EXIT"]);
    assert_eq!(compile(0, "-t sm_90 --via cubin --emit asm").0, listing);

    let stats: Value = compile(0, "-t sm_90 --emit cubin --stats -o emitted").1.parse().unwrap();
    compile(0, "-t sm_90 --via cubin -o routed");
    let [emitted, routed] = ["emitted", "routed"].map(|it| fs::read(folder.path(it)).unwrap());
    assert!(
        emitted.starts_with(b"\x7fELF") && emitted == routed && stats["bytes"] == emitted.len()
    );
    let counts =
        format!("{} instructions, {} registers", stats["instructions"], stats["registers"]);
    assert_has(&listing, &[&counts]);

    assert_has(&compile(2, "-t sm_80 --emit cubin").1, &["not sm_80"]);
    assert_has(&compile(2, "-t gfx942 --emit sass").1, &["not gfx942"]);
    assert_has(&compile(2, "-t gfx942 --via cubin").1, &["for NVIDIA chips"]);
    assert_has(&compile(2, "-t sm_90 --via ptx --emit sass").1, &["not made from PTX"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_cubin_is_not_sent_to_a_terminal() {
    let shown = Folder::new().exits_on_a_terminal(2, "compile scale.sg -t sm_90 --emit cubin");
    assert_has(&shown, &["--emit sass"]);
}

#[test]
fn results_name_their_route() {
    let folder = Folder::new();
    let (_, err) = folder.exits(0, "test --device sim:sm_90 --from scale.sg --stats --json out");
    assert_has(&err, &["through our cubins", "\"executed\":"]);
    assert_eq!(folder.json("out")["device"]["route"], "cubin");
    assert_has(
        &folder.exits(0, "fuzz --device sim:sm_90 --count 5").0,
        &["our cubins", "5 passed"],
    );
    let (report, _) = folder.exits(0, "bench copy --device sim:sm_90 --via cubin --format json");
    assert_eq!(report.parse::<Value>().unwrap()["route"], "cubin");

    folder.write("one.sg", "scopegen 1\nkernel one(output y: u32) block 1 {\nstore y, 0, 1\n}");
    let (out, _) = folder.exits(0, "run one.sg --shape y=1 --device sim:sm_90");
    assert_has(&out, &["ran one on sim:sm_90+cubin"]);
}

#[test]
fn a_route_that_is_absent_has_no_stand_in() {
    let folder = Folder::new();
    let mut command = folder.command("test --device sim:sm_90 --via ptx --from scale.sg");
    let (_, err) = exits(3, command.env("SCOPEGEN_PTXAS", folder.path("no-ptxas")));
    assert_has(&err, &["sim:sm_90+ptx is absent", "no-ptxas"]);
    for flags in [
        "cpu --via ptx",
        "sim:gfx942 --via cubin",
        "sim:sm_90+ptx --via cubin",
        "sim:sm_90 --crowded",
    ] {
        assert_has(&folder.exits(2, &format!("test --device {flags}")).1, &["unknown device"]);
    }
    assert_has(&folder.exits(3, "bench --compile -t sm_80 --via cubin").1, &["absent"]);
}

#[test]
fn a_test_of_an_extension_that_the_chip_lacks_is_skipped_by_name() {
    let folder = Folder::new();
    folder.exits(1, "test --device sim:sm_90 --json out ::registers::handed_over");
    assert_eq!(folder.json("out")["tests"][0]["message"], "sm_90 lacks register reallocation");
}

#[test]
fn a_failure_is_saved_with_its_cubin_and_listing() {
    let folder = Folder::new();
    folder.write("wrong.sg", SCALE.replace("[2, 4, 6]", "[2, 5, 6]"));
    folder.exits(101, "test --from wrong.sg --device sim:sm_90 --save-failures saved --json out");
    let saved = folder.path(folder.json("out")["tests"][0]["saved"].as_str().unwrap());
    assert!(["0.sg", "0.cubin", "0.sass"].iter().all(|file| saved.join(file).is_file()));
}

#[test]
fn compile_times_are_given_for_cubins_unless_ptx_is_named() {
    let folder = Folder::new();
    let bench = |flags| {
        let mut command = folder.command(&format!("bench --compile saxpy -t sm_90 {flags}"));
        exits(0, command.env("SCOPEGEN_NVRTC", folder.path("no-nvrtc.so"))).0
    };
    assert_has(&bench(""), &["As our cubins", "1 of 1 kernels compile to a cubin"]);
    assert!(!bench("--via ptx").contains("As our cubins"));
    let report: Value = bench("--format json").parse().unwrap();
    assert!(report["kernels"][0]["cubin"]["sass"]["instructions"].as_u64() > Some(5));
}
