//! The `scopegen` binary, used as a user would.

mod baselines;
mod bench;
mod compile;
mod constants;
mod data;
mod examples;
mod fuzz;
mod grid;
mod limits;
mod lines;
mod litmus;
mod manual;
mod outputs;
mod printing;
mod races;
mod reports;
mod routes;
mod run;
mod saved;
mod selection;
mod spelling;
mod stale;
mod stats;
mod stored;
mod support;
mod sweeps;
mod terminal;
mod workers;

use scopegen::Target;
use support::{Folder, SCALE, assert_has, exits};

#[test]
fn the_tour_compiles_for_every_target_and_checks_a_launch() {
    let (out, _) = Folder::new().exits(0, "");
    assert_has(&out, &["kernel gelu", "Run on ", "ok: "]);
    assert_eq!(out.matches(" bytes of ").count(), Target::ALL.len());
}

#[test]
fn accuracy_measures_each_function_and_counts_its_inputs() {
    let folder = Folder::new();
    let (out, _) = folder.exits(0, "accuracy --device sim:gfx942 --every 4194301");
    assert_eq!(out.matches("\nok ").count(), 29, "{out}");
    assert_has(&out, &["on sim:gfx942", "of 1025 inputs", "of 257 inputs"]);
    assert_eq!(folder.exits(0, "accuracy log").0.matches("\nok ").count(), 1);
    assert_has(&folder.exits(2, "accuracy gamma").1, &["gamma", "log1p"]);
    assert_has(&folder.exits(2, "accuracy cast").1, &["--type f8e4m3 or f8e5m2"]);
    let (out, _) = folder.exits(0, "accuracy --type f8e4m3 --type f8e5m2 --every 4194301");
    assert_eq!(out.matches("\nok ").count(), 6, "{out}");
    assert_has(&out, &["from f16 to f8e5m2", "of 65536 inputs", "of 256 inputs"]);
}

#[test]
#[ignore = "needs MPFR"]
fn accuracy_judges_f64_by_mpfr() {
    for device in ["cpu", "sim:gfx942", "sim:sm_90"] {
        let (out, _) = Folder::new().exits(0, &format!("accuracy --type f64 --device {device}"));
        assert_eq!(out.matches("\nok ").count(), 23, "{out}");
        assert_has(&out, &["atan2 in f64", "of 1527 inputs"]);
    }
}

#[test]
fn devices_lists_the_interpreters_and_accounts_for_cuda() {
    let (out, _) = Folder::new().exits(0, "devices");
    let names: Vec<_> = out.lines().filter_map(|line| line.split(' ').next()).take(3).collect();
    assert_eq!(names, ["cpu", "cpu:64", "cuda:0"]);
}

#[test]
fn an_absent_device_is_never_replaced_and_a_malformed_one_is_bad_usage() {
    let folder = Folder::new();
    for command in ["test", "run scale.sg", "bench --compile"] {
        let (out, err) = folder.exits(3, &format!("{command} --device cuda:4096"));
        assert_eq!(out, "");
        assert_has(&err, &["cuda:4096 is absent: "]);
        assert_has(&folder.exits(2, &format!("{command} --device cpu:7")).1, &["`cpu:7`"]);
    }
}

#[test]
fn an_amd_device_without_its_gpu_or_without_llvm_is_absent() {
    let folder = Folder::new();
    assert_has(&folder.exits(0, "devices").0, &["\nhip:0 ", "\nsim:gfx942 "]);
    for command in ["test", "run scale.sg", "litmus"] {
        assert_has(&folder.exits(3, &format!("{command} --device hip:4096")).1, &["is absent"]);
        assert_has(&folder.exits(2, &format!("{command} --via llvm")).1, &["`cpu+llvm`"]);
        let mut through_llvm = folder.command(&format!("{command} --device sim:gfx942 --via llvm"));
        let (_, err) = exits(3, through_llvm.env("SCOPEGEN_LLVM", folder.path("none.so")));
        assert_has(&err, &["sim:gfx942+llvm is absent: needs LLVM 22", "none.so"]);
    }
}

#[test]
fn a_flags_choices_are_taken_in_any_case() {
    let folder = Folder::new();
    for line in [
        "compile scale.sg --target GFX942 --emit ASM --via Native",
        "litmus --filter iriw::gpu --emit Litmus --device CPU --via NATIVE",
        "test --from scale.sg --list --format Terse --color NEVER",
        "bench --device cpu copy --format JSON",
    ] {
        folder.exits(0, line);
    }
}

#[test]
fn bad_usage_exits_with_2() {
    let folder = Folder::new();
    for line in [
        "nonsense",
        "compile",
        "bench --contract",
        "test --test-threads 0",
        "run scale.sg --grid 1x1x1x1",
    ] {
        folder.exits(2, line);
    }
}

#[test]
fn test_has_libtests_output_flags_and_status() {
    let folder = Folder::new();
    folder.write("wrong.sg", SCALE.replace("[2, 4, 6]", "[2, 5, 6]"));
    let both = "test --from scale.sg --from wrong.sg";
    let (out, _) = folder.exits(101, both);
    assert_has(&out, &["1 passed; 1 failed", "cpu::wrong.sg", "`y`, index 1: expected 5.0"]);
    let (out, _) = folder.exits(0, &format!("{both} --device cpu:64 --skip wrong"));
    assert_has(&out, &["cpu:64::scale.sg::doubles", "1 passed", "1 filtered out"]);
    let (out, _) = folder.exits(0, &format!("{both} --list --format terse wrong"));
    assert_eq!(out, "cpu::wrong.sg::doubles: test\n");
}

#[test]
fn test_has_a_built_in_suite_and_refuses_a_path_without_tests() {
    let folder = Folder::new();
    assert!(folder.exits(0, "test --list").0.lines().count() > 100);
    std::fs::create_dir(folder.path("empty")).unwrap();
    assert_has(&folder.exits(1, "test --from empty").1, &["no test at empty"]);
    assert_has(&folder.exits(1, "test --from missing").1, &["missing"]);
    folder.exits(1, "test --from scale.sg --logfile missing/log");
}
