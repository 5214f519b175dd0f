//! Buffer sizes that are sure to be enough.

use crate::format::BackEndKind;
use crate::{Format, Target};
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::{lower, optimise};

/// Buffer sizes in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sizes {
    /// Of the workspace.
    pub workspace: usize,
    /// Of the output.
    pub output: usize,
}

/// Sizes with which [`compile`](crate::compile()) is sure not to run out.
///
/// They assume that nothing folds or is shared, so they are several times what most kernels take,
/// and for AMD's machine code, where everything might spill, far more than that. Where memory is
/// short, start smaller and grow the buffer that the error names.
///
/// ```
/// use scopegen::ir::{Builtin::AbsolutePos, Elem::F32, KernelBuilder};
///
/// let mut storage = [0; 1024];
/// let s = KernelBuilder::new("ones", &mut storage);
/// s.store(s.output("y", F32), AbsolutePos, 1.0);
/// let (kernels, target) = ([s.finish()?], "gfx942".parse()?);
///
/// let sizes = scopegen::size_bound(&kernels, target);
/// let (mut workspace, mut output) = (vec![0; sizes.workspace], vec![0; sizes.output]);
/// let module = scopegen::compile(&kernels, target, &mut workspace, &mut output)?;
/// assert!(module.code().starts_with(b"\x7fELF"));
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
#[must_use]
pub fn size_bound(kernels: &[Kernel<'_>], target: Target) -> Sizes {
    size_bound_as(kernels, target, Format::Native)
}

/// Sizes with which [`compile_as`](crate::compile_as) is sure not to run out.
#[must_use]
pub fn size_bound_as(kernels: &[Kernel<'_>], target: Target, format: Format) -> Sizes {
    let none = Sizes { workspace: 0, output: 0 };
    let Ok(back_end) = BackEndKind::of(target, format) else { return none };
    let names = Sizes { workspace: kernels.len() * size_of::<u32>() + Arena::OVERHEAD, ..none };
    kernels.iter().fold(names, |sizes, kernel| {
        let lowered = middle(kernel, target, format);
        let own: Sizes = match back_end {
            #[cfg(feature = "ptx")]
            BackEndKind::Ptx => crate::ptx::size_bound(kernel, lowered.nodes),
            #[cfg(feature = "amdgpu")]
            BackEndKind::Amdgpu => crate::amdgpu::size_bound(kernel, lowered.nodes, format),
            #[cfg(feature = "llvm")]
            BackEndKind::Llvm => crate::llvm::size_bound(kernel, lowered.nodes),
        };
        Sizes {
            workspace: sizes.workspace.max(lowered.workspace.saturating_add(own.workspace)),
            output: sizes.output.saturating_add(own.output),
        }
    })
}

/// What a kernel takes up to the back end.
pub(crate) fn middle(kernel: &Kernel<'_>, target: Target, format: Format) -> lower::Bound {
    optimise::bound(kernel, target.passes(format), lower::bound(kernel, &target.capabilities()))
}
