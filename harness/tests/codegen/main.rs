//! Checks on the compiler over every built-in kernel, or else those at `SCOPEGEN_FROM`: that ptxas
//! accepts the PTX on each chip, that nvdisasm and the checker accept the cubins, that LLVM accepts what is written for AMD, and properties that hold
//! of any kernel.
//!
//! ptxas and nvdisasm are `SCOPEGEN_PTXAS` and `SCOPEGEN_NVDISASM`, or else on `PATH`.
//! Without a tool the tests that need it are ignored, or
//! fail if `SCOPEGEN_REQUIRE_TOOLS` is set.

mod arguments;
mod code_objects;
mod cubins;
mod lines;
mod llvm_ir;
mod names;
mod ordering;
mod output_version;
mod properties;
mod ptx;
mod ptxas;
mod random;
mod stack;

use libtest_mimic::{Failed, Trial};
use scopegen::Target;
use scopegen_harness::kernels;
use scopegen_harness::runner::{self, Test};
use scopegen_runtime::heap::OwnedKernel;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

type Outcome<T = ()> = Result<T, Failed>;

/// Enough to make starting ptxas cheap, and few enough to share out among the cores.
const TESTS_PER_BATCH: usize = 128;

/// Samples, and the smallest cases of past failures.
const KEPT_KERNELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels");

/// Kernels that are built when a trial first wants them.
struct Batch {
    name: String,
    build: Box<dyn Fn() -> Outcome<Vec<OwnedKernel>> + Send + Sync>,
    kernels: OnceLock<Outcome<Vec<OwnedKernel>>>,
}

impl Batch {
    fn new(
        name: String,
        build: impl Fn() -> Outcome<Vec<OwnedKernel>> + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { name, build: Box::new(build), kernels: OnceLock::new() })
    }

    fn of_tests(number: usize, tests: Vec<Test>) -> Arc<Self> {
        Self::new(format!("batch{number}"), move || kernels_of(&tests))
    }

    fn kernels(&self) -> Outcome<&[OwnedKernel]> {
        self.kernels.get_or_init(&self.build).as_deref().map_err(Failed::clone)
    }
}

fn kernels_of(tests: &[Test]) -> Outcome<Vec<OwnedKernel>> {
    let mut kernels = Vec::new();
    for test in tests {
        kernels.extend(test.cases()?.into_iter().map(|case| case.kernel));
    }
    // The launches of one file share its kernel.
    kernels.dedup();
    Ok(kernels)
}

fn main() -> ExitCode {
    let from = runner::paths_from_environment();
    let tests = match runner::tests(&from) {
        Ok(tests) => tests,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::FAILURE;
        }
    };
    let chunks = tests.chunks(TESTS_PER_BATCH).enumerate();
    let mut batches: Vec<_> = chunks.map(|(n, tests)| Batch::of_tests(n, tests.to_vec())).collect();
    if from.is_empty() {
        let bundled = || Ok(kernels::ALL.iter().map(|it| it.case().kernel).collect());
        batches.push(Batch::new("bundled".into(), bundled));
        batches.push(Batch::new("random".into(), random::kernels));
        batches.push(Batch::new("names".into(), names::kernels));
        let kept = || kernels_of(&runner::tests(&[KEPT_KERNELS.into()])?);
        batches.push(Batch::new("kept".into(), kept));
    }
    let mut trials = property_trials(&batches);
    trials.extend(stack::trials(&batches));
    trials.extend(ptx::trials(&batches));
    trials.extend(cubins::trials(&batches));
    trials.extend(lines::trials(&batches));
    trials.extend(llvm_ir::trials(&batches));
    trials.extend(code_objects::trials(&batches));
    if from.is_empty() {
        // It is long and takes one core, so it starts first.
        trials.insert(0, output_version::trial(&batches));
        trials.extend(arguments::trials());
        trials.extend(ordering::trials());
    } else {
        // The suite has more maths and wide types for its size than real kernels do.
        trials.push(Trial::test("size_bound_is_4_kib_an_operation", move || {
            let kernels: Vec<_> = batches.iter().map(|it| it.kernels()).collect::<Outcome<_>>()?;
            properties::bounds_are_small(&kernels.concat())
        }));
    }
    runner::run_trials(trials)
}

fn property_trials(batches: &[Arc<Batch>]) -> Vec<Trial> {
    let mut trials = Vec::new();
    for (name, property) in properties::ALL {
        trials.extend(batches.iter().cloned().map(|batch| {
            Trial::test(format!("{name}::{}", batch.name), move || {
                batch.kernels()?.iter().map(OwnedKernel::kernel).try_for_each(|kernel| {
                    property(&kernel).map_err(|why| format!("`{}`: {why}", kernel.name()).into())
                })
            })
        }));
    }
    trials.push(Trial::test("amd_reports_small_buffers", properties::amd_reports_small_buffers));
    let batches = batches.to_vec();
    trials.push(Trial::test("nine_in_ten_compile_in_256_kib", move || {
        let kernels: Vec<_> = batches.iter().map(|it| it.kernels()).collect::<Outcome<_>>()?;
        properties::most_fit_in_256_kib(&kernels.concat())
    }));
    trials
}

/// Oldest first.
fn nvidia_chips() -> impl Iterator<Item = Target> {
    Target::ALL.iter().copied().filter(|chip| chip.name().starts_with("sm_"))
}
