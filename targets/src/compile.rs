//! The passes, in order.

use crate::{Module, Target};
use scopegen_core::ir::Kernel;
use scopegen_core::{Error, ErrorKind};

/// Changes whenever the same input may compile to different bytes. Put it in cache keys.
pub const OUTPUT_VERSION: u32 = 1;

/// Compiles `kernels` into one module at the start of `output`.
pub fn compile<'kernels, 'output>(
    kernels: &'kernels [Kernel<'kernels>],
    target: Target,
    _workspace: &mut [u8],
    _output: &'output mut [u8],
) -> Result<Module<'kernels, 'output>, Error> {
    kernels.iter().try_for_each(scopegen_core::verify)?;
    Err(ErrorKind::Unsupported { feature: "a back end", target: target.name() }.into())
}

/// Buffer sizes in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sizes {
    /// Of the workspace.
    pub workspace: usize,
    /// Of the output.
    pub output: usize,
}

/// Sizes with which [`compile`] is sure not to run out.
pub fn size_bound(_kernels: &[Kernel<'_>], _target: Target) -> Sizes {
    Sizes { workspace: 0, output: 0 }
}
