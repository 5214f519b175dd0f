//! Kernels written with the builder.
//!
//! Those of `library`, `gemm` and `attention` are written for speed. The [`Bundled`] ones are short, for timing
//! the compiler: each has its equivalent in CUDA C++, and a launch whose results are worked out in Rust.

pub(crate) mod attention;
mod gelu;
pub(crate) mod gemm;
pub(crate) mod library;
mod matmul;
mod reduce;
mod sample;
mod saxpy;
pub mod synthetic;
mod warp_groups;

use crate::case::Case;
use sample::Sample;
use scopegen::Error;
use scopegen::ir::Kernel;
use scopegen_runtime::heap;

/// A kernel that comes with the harness.
#[derive(Debug)]
pub struct Bundled {
    /// Its name, which is also that of the entry point in `cuda`.
    pub name: &'static str,
    /// Builds it in the given storage.
    pub build: fn(&mut [u8]) -> Result<Kernel<'_>, Error>,
    /// The same kernel in CUDA C++, with the same arguments and block size.
    pub cuda: &'static str,
    sample: fn() -> Sample,
}

pub use gelu::GELU;

/// Every bundled kernel, simplest first.
pub static ALL: [&Bundled; 6] = [
    &saxpy::SAXPY,
    &GELU,
    &reduce::BLOCK_SUM,
    &reduce::SOFTMAX,
    &matmul::TILED,
    &matmul::TENSOR_CORE,
];

impl Bundled {
    /// A launch of it, with the results to expect at any warp size.
    pub fn case(&self) -> Case {
        (self.sample)().into_case(heap::build(self.build).expect("a bundled kernel is valid"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Host;

    #[test]
    fn each_gives_its_expected_results_at_both_warp_sizes() {
        for bundled in ALL {
            let case = bundled.case();
            assert_eq!(case.kernel.kernel().name(), bundled.name);
            for warp_size in [32, 64] {
                if let Err(failure) = case.run(&Host::cpu(warp_size)) {
                    panic!("{} with {warp_size} lanes: {failure}", bundled.name);
                }
            }
        }
    }
}
