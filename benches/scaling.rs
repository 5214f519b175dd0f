//! How the time to compile an operation changes with the size of its kernel. The rate at 100,000
//! operations is to be at least half of that at 1,000.
//!
//! `cargo bench -p scopegen-benches --bench scaling -- amdgpu/branchy` runs one pair.

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use scopegen::Format;
use scopegen_harness::kernels::synthetic::SHAPES;
use scopegen_runtime::heap::Compiler;
use std::error::Error;
use std::hint::black_box;
use std::time::Duration;

const BACK_ENDS: [(&str, &str, Format); 3] = [
    ("ptx", "sm_90", Format::Native),
    ("amdgpu", "gfx942", Format::Native),
    ("llvm", "gfx942", Format::LlvmIr),
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let mut storage = Vec::new();
    for (back_end, chip, format) in BACK_ENDS {
        let (target, mut compiler) = (chip.parse()?, Compiler::new(format));
        let mut group = criterion.benchmark_group(back_end);
        group.sampling_mode(SamplingMode::Flat);
        for shape in SHAPES {
            for size in [1_000, 100_000] {
                let kernels = [shape.build(size, &mut storage)?];
                group.throughput(Throughput::Elements(kernels[0].body().operations().len() as u64));
                group.bench_function(BenchmarkId::new(shape.name, size), |bencher| {
                    bencher.iter(|| {
                        compiler
                            .compile_with(black_box(&kernels), target, |it| {
                                black_box(it.code()).len()
                            })
                            .expect("the kernel compiles")
                    });
                });
            }
        }
    }
    criterion.final_summary();
    Ok(())
}
