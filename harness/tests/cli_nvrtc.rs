//! `scopegen bench` beside the real NVRTC. Nothing here asserts a speed.

#[path = "cli/support.rs"]
mod support;

use object::{Object, ObjectSymbol};
use scopegen_harness::bench::Bench;
use scopegen_harness::throughput::WORKLOADS;
use scopegen_harness::{device, kernels, runner};
use scopegen_runtime::Via;
use serde_json::Value;
use std::process::ExitCode;
use support::{Folder, assert_has, cubecl_copy};

fn main() -> ExitCode {
    let bench = Bench::start(Some("cpu"), None, Via::Native).expect("cpu is always present");
    let trial = |name: &str, found: Result<&str, &str>, test: fn()| {
        runner::needing(found.map(drop), name, move |()| {
            test();
            Ok(())
        })
    };
    let (nvrtc, both) = (bench.nvrtc(), bench.nvrtc().and(bench.ptxas()));
    let trials = vec![
        trial("nvrtc_compiles_every_bundled_kernel_to_about_as_much_code", both, bundled),
        trial("nvrtc_gets_cubecls_own_cuda_or_a_note_says_why_not", nvrtc, from_cubecl),
        trial("each_peer_compiles_and_has_every_kernel_of_its_workload", nvrtc, peers),
    ];
    runner::run_trials(trials)
}

fn report(folder: &Folder, flags: &str) -> Value {
    let (json, _) =
        folder.exits(0, &format!("bench --compile --device cpu -t sm_90 --format json {flags}"));
    serde_json::from_str(&json).unwrap()
}

fn bundled() {
    let report = report(&Folder::new(), "");
    let compared = &report["geometric_means"]["speed_up_over_nvrtc"]["kernels"];
    assert_eq!(compared, kernels::ALL.len(), "{report:#}");
    let ratio = &report["geometric_means"]["instruction_ratio_to_nvrtc"];
    assert_eq!(ratio["kernels"], kernels::ALL.len(), "{report:#}");
    assert!(ratio["value"].as_f64().unwrap() <= 1.1, "{report:#}");
    for figure in ["speed_up_over_nvrtc", "instruction_ratio_to_ptxas"] {
        assert_eq!(report["geometric_means"]["cubin"][figure]["kernels"], kernels::ALL.len());
    }
}

fn peers() {
    let bench = Bench::start(Some("cpu"), None, Via::Native).unwrap();
    let (cpu, mut count) = (device::open("cpu").unwrap(), 0);
    for workload in WORKLOADS {
        let Some(source) = workload.peer_source() else { continue };
        let cubin = bench.peer_cubin(&source).unwrap();
        let cubin = object::File::parse(&*cubin).unwrap();
        for case in workload.prepare(&*cpu).unwrap().cases {
            let name = case.kernel.kernel().name();
            assert!(cubin.symbol_by_name(name).is_some_and(|it| it.is_global()), "{name}");
        }
        count += 1;
    }
    assert_eq!(count, 5);
}

fn from_cubecl() {
    let folder = Folder::new();
    // CubeCL's CUDA back end has no f64.
    folder.write("double.json", cubecl_copy().replace("F32", "F64"));
    let report = report(&folder, "--from copy.json --from double.json");
    let notes = |kernel: usize| report["kernels"][kernel]["notes"].to_string();
    let means = &report["geometric_means"];
    assert_eq!(means["compile_ns"]["kernels"], 2);
    if cfg!(feature = "cubecl") {
        assert_eq!(notes(0), "[]");
        assert_has(&notes(1), &["CubeCL panicked"]);
        assert_eq!(means["speed_up_over_nvrtc"]["kernels"], 1);
    } else {
        assert_has(&notes(0), &["--features cubecl"]);
    }
}
