//! Building and compiling the bundled kernels and those at the paths in `SCOPEGEN_FROM`; and, on a
//! GPU, running the workloads of `scopegen bench`.
//!
//! `cargo bench -p scopegen-benches -- compile/gelu` runs one.

use criterion::{Criterion, Throughput};
use scopegen::Target;
use scopegen_harness::bench::{Error, Subject};
use scopegen_harness::device::{self, Device};
use scopegen_harness::throughput::WORKLOADS;
use scopegen_harness::{runner, source};
use scopegen_runtime::heap::Compiler;
use std::cell::LazyCell;
use std::hint::black_box;
use std::path::Path;
use std::time::Duration;

fn main() -> Result<(), Error> {
    let mut subjects: Vec<_> = Subject::bundled().collect();
    for path in runner::paths_from_environment() {
        // Cargo runs benchmarks in the package's folder; a relative path is from the workspace's.
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
        for file in source::find(&path)? {
            subjects.push(Subject::read(&file, &Default::default())?);
        }
    }
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    build(&mut criterion, &subjects);
    compile(&mut criterion, &subjects, "sm_90".parse()?);
    let device = device::best();
    if device.is_hardware() {
        run(&mut criterion, &*device);
    }
    criterion.final_summary();
    Ok(())
}

fn operations(subject: &Subject) -> Throughput {
    Throughput::Elements(subject.kernel().body().operations().count() as u64)
}

/// From the builder's calls, CubeCL's IR or text to verified Scope IR.
fn build(criterion: &mut Criterion, subjects: &[Subject]) {
    let mut group = criterion.benchmark_group("build");
    for subject in subjects {
        let mut storage = subject.storage();
        group.throughput(operations(subject)).bench_function(subject.name(), |bencher| {
            bencher.iter(|| {
                black_box(subject.build(black_box(&mut storage)).expect("it was built before"));
            });
        });
    }
}

/// From finished IR to PTX, verification included.
fn compile(criterion: &mut Criterion, subjects: &[Subject], target: Target) {
    let mut group = criterion.benchmark_group("compile");
    let mut compiler = Compiler::default();
    for subject in subjects {
        let kernels = [subject.kernel()];
        group.throughput(operations(subject)).bench_function(subject.name(), |bencher| {
            bencher.iter(|| {
                compiler
                    .compile_with(black_box(&kernels), target, |it| black_box(it.code()).len())
                    .expect("the kernel compiles")
            });
        });
    }
}

/// By the device's clock, once the result has been checked.
fn run(criterion: &mut Criterion, device: &dyn Device) {
    let mut group = criterion.benchmark_group("run");
    // Each sample copies the data to the GPU and back.
    group.sample_size(10).warm_up_time(Duration::from_millis(1));
    for workload in WORKLOADS.iter().filter(|it| it.reason_to_skip(device).is_none()) {
        let cases = LazyCell::new(|| {
            let cases = workload.prepare(device).expect("the workload builds").cases;
            cases.iter().for_each(|case| case.run(device).expect("its result is right"));
            cases
        });
        group.bench_function(workload.name, |bencher| {
            let load = |case| device.load(case).expect("it loaded before");
            let kernels: Vec<_> = cases.iter().map(|case| case.kernel.kernel()).collect();
            let programs: Vec<_> = kernels.iter().map(load).collect();
            bencher.iter_custom(|count| {
                let times = programs.iter().zip(&*cases).flat_map(|(program, case)| {
                    let times = program.repeat(&mut case.launch(), count as u32 + 1);
                    times.expect("it ran before").into_iter().skip(1)
                });
                times.sum()
            });
        });
    }
}
