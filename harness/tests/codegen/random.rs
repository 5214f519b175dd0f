//! Kernels from the fuzzer.

use crate::Outcome;
use scopegen::ir::Extension;
use scopegen_harness::fuzz;
use scopegen_runtime::heap::OwnedKernel;

const PORTABLE_SEEDS: u64 = 12;
const MOST_SEEDS: u64 = 1000;

/// A few for any chip, and then the first with each extension.
pub(crate) fn kernels() -> Outcome<Vec<OwnedKernel>> {
    let portable = (0..PORTABLE_SEEDS).map(|seed| fuzz::kernel(seed, &[]));
    let mut kernels = portable.collect::<Result<Vec<_>, _>>()?;
    let mut missing = Extension::ALL.to_vec();
    for seed in PORTABLE_SEEDS..MOST_SEEDS {
        let (kernel, before) = (fuzz::kernel(seed, Extension::ALL)?, missing.len());
        missing.retain(|wanted| kernel.kernel().extensions().all(|it| it != *wanted));
        if missing.len() < before {
            kernels.push(kernel);
        }
        if missing.is_empty() {
            return Ok(kernels);
        }
    }
    Err(format!("no random kernel has {missing:?}").into())
}
