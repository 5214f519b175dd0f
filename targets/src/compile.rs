//! The passes, in order.

use crate::format::BackEndKind;
use crate::output::Output;
use crate::{Format, Module, Target, limits, names};
use scopegen_core::ir::Kernel;
use scopegen_core::optimise::{Passes, optimise};
use scopegen_core::ssa::Function;
use scopegen_core::{Error, ErrorKind, lower, ssa, verify};

/// Changes whenever the same input may compile to different bytes. Put it in cache keys.
///
/// It is a hash of the code of the project's test kernels on every chip, so versions have no order.
pub const OUTPUT_VERSION: u32 = include!("output_version.in");

/// Compiles `kernels` into one module at the start of `output`.
///
/// Neither buffer needs alignment, and what they hold does not affect the result.
///
/// # Errors
///
/// - [`ErrorKind::Full`] names a buffer that is too small. [`size_bound`](crate::size_bound) gives
///   sizes that are enough.
/// - [`ErrorKind::Unsupported`] or [`ErrorKind::ExceedsTarget`] if a kernel is not for this chip, or
///   this build has no back end for it.
/// - [`ErrorKind::Invalid`] if there is no kernel, or a name is repeated or reserved.
/// - Whatever [`verify()`] finds.
///
/// `output` then holds nothing of use.
///
/// # Examples
///
/// Growing whichever buffer is too small:
///
/// ```
/// use scopegen::{Buffer, compile, text};
///
/// let source = "scopegen 1
/// kernel fill(output y: f32, scalar a: f32) {
///     store y, @absolute_pos, a
/// }";
/// let mut storage = [0; 1024];
/// let kernels = [text::parse(source, &mut storage, &mut [0; 1024])?];
///
/// let (mut workspace, mut output) = (vec![0; 64], vec![0; 64]);
/// let ptx = loop {
///     match compile(&kernels, "sm_90".parse()?, &mut workspace, &mut output) {
///         Ok(module) => break String::from_utf8(module.code().to_vec())?,
///         Err(error) => match error.full_buffer() {
///             Some(Buffer::Workspace) => workspace.resize(2 * workspace.len(), 0),
///             Some(Buffer::Output) => output.resize(2 * output.len(), 0),
///             _ => return Err(error.into()),
///         },
///     }
/// };
/// assert!(ptx.contains(".entry fill"));
/// # Ok::<(), Box<dyn core::error::Error>>(())
/// ```
pub fn compile<'kernels, 'output>(
    kernels: &'kernels [Kernel<'kernels>],
    target: Target,
    workspace: &mut [u8],
    output: &'output mut [u8],
) -> Result<Module<'kernels, 'output>, Error> {
    compile_as(kernels, target, Format::Native, workspace, output)
}

/// Like [`compile`], in any form that the target [has](Target::has_format).
///
/// # Errors
///
/// Those of [`compile`], and [`ErrorKind::Unsupported`] for a form that the target lacks.
pub fn compile_as<'kernels, 'output>(
    kernels: &'kernels [Kernel<'kernels>],
    target: Target,
    format: Format,
    workspace: &mut [u8],
    output: &'output mut [u8],
) -> Result<Module<'kernels, 'output>, Error> {
    let passes = target.passes(format);
    let code = match BackEndKind::of(target, format)? {
        #[cfg(feature = "ptx")]
        BackEndKind::Ptx => {
            let back_end = crate::ptx::Module::begin(target, Output::new(output));
            compile_module(kernels, target, passes, workspace, back_end)?
        }
        #[cfg(feature = "amdgpu")]
        BackEndKind::Amdgpu => {
            let back_end =
                crate::amdgpu::Module::begin(kernels, target, format, Output::new(output));
            compile_module(kernels, target, passes, workspace, back_end)?
        }
        #[cfg(feature = "llvm")]
        BackEndKind::Llvm => {
            let back_end = crate::llvm::Module::begin(target, Output::new(output));
            compile_module(kernels, target, passes, workspace, back_end)?
        }
    };
    Ok(Module { kernels, target, code })
}

/// A module being written.
pub(crate) trait BackEnd<'output> {
    /// Adds a kernel, lowered and with its dead code marked.
    fn add(&mut self, kernel: &Kernel<'_>, function: &mut Function<'_>) -> Result<(), Error>;

    /// The finished code, at the start of the output buffer.
    fn finish(self) -> Result<&'output [u8], Error>;
}

fn compile_module<'output>(
    kernels: &[Kernel<'_>],
    target: Target,
    passes: Passes,
    workspace: &mut [u8],
    mut back_end: impl BackEnd<'output>,
) -> Result<&'output [u8], Error> {
    if kernels.is_empty() {
        return Err(ErrorKind::Invalid("there is no kernel to compile").into());
    }
    names::check_differ(kernels, workspace)?;
    for (position, kernel) in (0..).zip(kernels) {
        to_ssa(kernel, target, passes, cfg!(debug_assertions), workspace)
            .and_then(|mut function| back_end.add(kernel, &mut function))
            .map_err(|error| if kernels.len() > 1 { error.in_kernel(position) } else { error })?;
    }
    back_end.finish()
}

/// The passes before the back end. With `verifies`, each form of the SSA is checked.
pub(crate) fn to_ssa<'w>(
    kernel: &Kernel<'_>,
    target: Target,
    passes: Passes,
    verifies: bool,
    workspace: &'w mut [u8],
) -> Result<Function<'w>, Error> {
    let check = |function: &Function<'_>| match verifies.then(|| ssa::verify(function)) {
        Some(Err(flaw)) => Err(ErrorKind::Invalid(flaw.problem).into()),
        _ => Ok(()),
    };
    verify(kernel)?;
    limits::check_launch(kernel, target)?;
    let mut function = lower::lower(kernel, &target.capabilities(), workspace)?;
    ssa::remove_dead_code(&mut function);
    check(&function)?;
    if passes != Passes::NONE {
        optimise(kernel, &mut function, passes, check)?;
    }
    Ok(function)
}
