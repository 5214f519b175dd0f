//! A look at a kernel between the passes, for the `scopegen` command. It changes with any release.

pub use crate::compile::Effort;
use crate::{Format, Module, Target, compile};
use scopegen_core::Error;
use scopegen_core::ir::Kernel;
pub use scopegen_core::optimise::Pass;
use scopegen_core::optimise::Passes;
pub use scopegen_core::ssa::Function;

/// How far to take a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum After {
    /// Lowering alone.
    Lowering,
    /// The passes up to this one, whether or not the target asks for them.
    Pass(Pass),
    /// All that the target's code gets in its format, at the best effort.
    Optimiser,
}

impl After {
    /// All of them, whether or not the target asks for them.
    pub const EVERY_PASS: Self = Self::Pass(Pass::ALL[Pass::ALL.len() - 1]);
}

/// The kernel's SSA, which `Display` prints. It has been verified after each stage.
///
/// # Errors
///
/// Those of [`compile`](crate::compile()), and the rule that the SSA breaks if a pass is at fault.
pub fn ssa<'w>(
    kernel: &Kernel<'_>,
    (target, format): (Target, Format),
    after: After,
    workspace: &'w mut [u8],
) -> Result<Function<'w>, Error> {
    let passes = match after {
        After::Lowering => Passes::NONE,
        After::Pass(last) => target.0.passes.with(Passes::ALL).up_to(last),
        After::Optimiser => target.passes(format),
    };
    scopegen_core::verify(kernel)?;
    compile::to_ssa(kernel, (target, format), passes, true, workspace)
}

/// Like [`compile_as`](crate::compile_as), with this effort whether or not a better one would fit.
///
/// # Errors
///
/// Those of [`compile`](crate::compile()). The workspace is full if the effort does not fit in its bound.
pub fn compile_with_effort<'kernels, 'output>(
    kernels: &'kernels [Kernel<'kernels>],
    (target, format, effort): (Target, Format, Effort),
    workspace: &mut [u8],
    output: &'output mut [u8],
) -> Result<Module<'kernels, 'output>, Error> {
    let job = compile::Job { target, format, only: Some(effort) };
    compile::compile_with(kernels, job, workspace, output)
}
