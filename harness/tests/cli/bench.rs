//! `scopegen bench`, on the interpreter.

use crate::support::{Folder, assert_has, cubecl_copy, exits};
use serde_json::{Value, json};
use std::fs;

#[test]
fn every_workload_is_checked_and_drawn() {
    let folder = Folder::new();
    let (out, _) = folder.exits(0, "bench --device cpu --chart chart.svg");
    assert_has(&out, &["on cpu", "not a GPU", "scan", "gemm_hopper_4096", "cpu has no cuBLAS"]);
    assert_has(&out, &["shape_down_8192", "fastest of 1: rows 16, columns 32"]);
    assert_has(&out, &["q4_matvec", "radix_sort", "cpu runs no CUDA C++"]);
    assert_has(&fs::read_to_string(folder.path("chart.svg")).unwrap(), &["<svg", "layer_norm"]);
    assert_has(&folder.exits(1, "bench --device cpu:64 hopper").0, &["skipped: cpu:64 lacks"]);
    assert_has(&folder.exits(1, "bench --device cpu nothing").1, &["no workload"]);
}

#[test]
fn compile_times_are_drawn_for_each_target() {
    let folder = Folder::new();
    folder.exits(0, "bench --compile --device cpu --from scale.sg --chart chart.svg");
    let chart = fs::read_to_string(folder.path("chart.svg")).unwrap();
    assert_has(&chart, &["sm_90: scopegen", "gfx942: scopegen"]);
}

#[test]
fn a_launch_is_enlarged_only_if_that_repeats_its_results() {
    let folder = Folder::new();
    let words = |words: &[u32]| -> String {
        words.iter().map(|it| hex::encode(it.to_le_bytes())).collect()
    };
    let launch = |kernel: &str, strides: [u32; 2], after: [u32; 6]| {
        let [row, column] = strides;
        let info = words(&[2, row, column, 2, 3, row, column, 2, 3, 6, 6]);
        let buffers = json!([
            {"name": "x", "elem": "u32", "bytes": 24, "before": words(&[1, 2, 3, 4, 5, 6])},
            {"name": "y", "elem": "u32", "bytes": 24, "after": words(&after)},
            {"name": "info", "elem": "u32", "bytes": 44, "before": info},
        ]);
        json!({"kernel": kernel, "checked": true, "cube_count": [2, 1, 1], "buffers": buffers})
            .to_string()
    };
    folder.write("rows.launch.json", launch("copy.json", [3, 1], [1, 2, 3, 4, 5, 6]));
    folder.write("columns.launch.json", launch("copy.json", [1, 2], [1, 2, 3, 4, 5, 6]));
    // Every block copies the same four numbers, however many there are.
    folder.write("first.json", cubecl_copy().replace("AbsolutePos", "UnitPos"));
    folder.write(
        "first.launch.json",
        launch("first.json", [3, 1], [1, 2, 3, 4, 0x5a5a_5a5a, 0x5a5a_5a5a]),
    );

    let (json, table) = folder.exits(0, "bench --device cpu --contract --from . --format json");
    assert_has(
        &table,
        &["Nothing is timed", "for first: repeating its tensors does not", "scale::doubles"],
    );
    let report: Value = json.parse().unwrap();
    for (row, name) in ["columns", "rows"].into_iter().enumerate() {
        let row = &report["kernels"][row];
        let number = |pointer| row.pointer(pointer).and_then(Value::as_u64).unwrap();
        assert_eq!((&row["name"], &row["ours"]), (&name.into(), &Value::Null));
        assert!(number("/bytes") >= 128 << 20);
        assert_eq!(number("/grid/0"), (6 * number("/copies")).div_ceil(4));
    }
}

#[test]
fn bench_without_its_peers_says_so_and_prints_the_rest() {
    let folder = Folder::new();
    let bench = |status, line: &str| {
        let mut command = folder.command(&format!("bench --compile --device cpu {line}"));
        command.env("SCOPEGEN_LLVM", folder.path("no-llvm.so"));
        exits(status, command.env("SCOPEGEN_NVRTC", folder.path("no-nvrtc.so")))
    };
    let (table, _) = bench(0, "matmul");
    assert_has(&table, &["NVRTC is absent", "matmul_tiled", "geometric mean", "2 of 2 kernels"]);
    assert_has(&table, &["Target: gfx942", "LLVM is absent", "VGPRs"]);
    assert_has(&bench(2, "--target gfx1100").1, &["only LLVM"]);
    assert_has(&bench(0, "saxpy --unchecked -t sm_90").0, &["C++ always checks bounds"]);

    folder.write("broken.sg", "scopegen 1\nkernel");
    let (json, err) = bench(1, "--from . --format json");
    assert_has(&err, &["broken.sg"]);
    let report: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(report["kernels"][0]["name"], "scale");
    assert!(report["kernels"][0]["compile_ns"].as_u64() > Some(0));
    assert!(report["geometric_means"]["speed_up_over_nvrtc"].is_null());
    assert!(report["amd"]["kernels"][0]["code"]["instructions"].as_u64() > Some(0));
    assert!(report["amd"]["geometric_means"]["speed_up_over_llvm"].is_null());

    assert_has(&bench(1, "no_such_kernel").1, &["no_such_kernel"]);
}
