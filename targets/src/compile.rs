//! The passes, in order.

use crate::output::Output;
use crate::{Module, Target, ptx};
use scopegen_core::ir::Kernel;
use scopegen_core::{Error, ErrorKind, lower, ssa, verify};

/// Changes whenever the same input may compile to different bytes. Put it in cache keys.
pub const OUTPUT_VERSION: u32 = 1;

/// Compiles `kernels` into one module at the start of `output`.
///
/// Neither buffer needs alignment, and what they hold does not affect the result. After an error
/// `output` holds nothing of use.
pub fn compile<'kernels, 'output>(
    kernels: &'kernels [Kernel<'kernels>],
    target: Target,
    workspace: &mut [u8],
    output: &'output mut [u8],
) -> Result<Module<'kernels, 'output>, Error> {
    if kernels.is_empty() {
        return Err(ErrorKind::Invalid("there is no kernel to compile").into());
    }
    let mut module = ptx::Module::begin(target, Output::new(output));
    for (position, kernel) in kernels.iter().enumerate() {
        check_name_is_new(kernel, &kernels[..position])
            .and_then(|()| compile_kernel(kernel, target, workspace, &mut module))
            .map_err(
                |error| if kernels.len() > 1 { error.in_kernel(position as u32) } else { error },
            )?;
    }
    Ok(Module { kernels, code: module.finish()? })
}

fn compile_kernel(
    kernel: &Kernel<'_>,
    target: Target,
    workspace: &mut [u8],
    module: &mut ptx::Module<'_>,
) -> Result<(), Error> {
    verify(kernel)?;
    ptx::check_limits(kernel, target)?;
    let mut function = lower::lower(kernel, &ptx::capabilities(target), workspace)?;
    ssa::remove_dead_code(&mut function);
    module.print(kernel, &mut function);
    Ok(())
}

fn check_name_is_new(kernel: &Kernel<'_>, earlier: &[Kernel<'_>]) -> Result<(), Error> {
    if earlier.iter().any(|other| other.name() == kernel.name()) {
        return Err(ErrorKind::Invalid("an earlier kernel of the module has the same name").into());
    }
    Ok(())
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
///
/// They assume that nothing folds or is shared, so they are several times what most kernels take.
/// Where memory is short, start smaller and grow the buffer that the error names.
pub fn size_bound(kernels: &[Kernel<'_>], target: Target) -> Sizes {
    kernels.iter().fold(Sizes { workspace: 0, output: ptx::HEADER_BOUND }, |sizes, kernel| {
        let bound = lower::bound(kernel, &ptx::capabilities(target));
        Sizes {
            workspace: sizes.workspace.max(bound.workspace),
            output: sizes.output.saturating_add(ptx::entry_bound(kernel, bound.nodes)),
        }
    })
}
