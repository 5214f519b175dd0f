//! Buffer sizes that are sure to be enough.

#[cfg(all(test, feature = "ptx", feature = "cubin", feature = "amdgpu", feature = "llvm"))]
mod costs;

use crate::format::BackEndKind;
use crate::lines::Lines;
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
/// They assume that nothing folds or is shared, so they are several times what most kernels take: a few
/// kilobytes for each operation. Where memory is short, start smaller and grow the buffer that the error
/// names.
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
    let names = Sizes { workspace: kernels.len() * size_of::<u32>() + Arena::OVERHEAD, output: 0 };
    kernels.iter().map(|kernel| alone(kernel, target, format).sizes).fold(names, |sizes, own| {
        Sizes {
            workspace: sizes.workspace.max(own.workspace),
            output: sizes.output.saturating_add(own.output),
        }
    })
}

/// What one kernel may take.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub(crate) sizes: Sizes,
    /// So many machine instructions are sure to fit in the output, in every format.
    pub(crate) instructions: usize,
}

impl Room {
    pub(crate) const UNBOUNDED: Self = Self {
        sizes: Sizes { workspace: usize::MAX, output: usize::MAX },
        instructions: usize::MAX,
    };
}

/// It is sure to be enough for the back end's last [`Effort`](crate::compile::Effort), and has space for
/// what the optimiser usually adds.
pub(crate) fn alone(kernel: &Kernel<'_>, target: Target, format: Format) -> Room {
    /// What a node takes from the optimiser to the end, with the instructions made of it.
    const PER_ADDED_NODE: usize = 384;
    /// Each back end for machine code leaves output for at least so many instructions to a unit of weight.
    const PER_WEIGHT: usize = 9;
    let Ok(back_end) = BackEndKind::of(target, format) else {
        return Room { sizes: Sizes { workspace: 0, output: 0 }, instructions: 0 };
    };
    let lowered = lower::bound(kernel, &target.capabilities(format));
    let added_nodes = optimise::growth(target.passes(format), lowered);
    let own = |lowered| -> Sizes {
        match back_end {
            #[cfg(feature = "ptx")]
            BackEndKind::Ptx => crate::ptx::size_bound(kernel, lowered),
            #[cfg(feature = "cubin")]
            BackEndKind::Sass => crate::sass::size_bound(kernel, lowered, format),
            #[cfg(feature = "amdgpu")]
            BackEndKind::Amdgpu => crate::amdgpu::size_bound(kernel, lowered, format),
            #[cfg(feature = "llvm")]
            BackEndKind::Llvm => crate::llvm::size_bound(kernel, lowered),
        }
    };
    let plain = own(lowered);
    let sure = plain.workspace.saturating_add(lowered.workspace);
    // Few kernels take half of that before they grow.
    let grown = sure / 2 + PER_ADDED_NODE * added_nodes;
    let weight = lowered.weight.saturating_add(added_nodes / 4);
    let output =
        if added_nodes == 0 { plain } else { own(lower::Bound { weight, ..lowered }) }.output;
    Room {
        sizes: Sizes { workspace: sure.max(grown), output: Lines::bound(kernel, output) },
        instructions: weight.saturating_mul(PER_WEIGHT),
    }
}
