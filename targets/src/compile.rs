//! The passes, in order.

use crate::bound::Room;
use crate::format::BackEndKind;
use crate::output::Output;
use crate::{Format, Module, Target, bound, limits, names};
use scopegen_core::ir::Kernel;
use scopegen_core::optimise::{Pass, Passes, optimise};
use scopegen_core::ssa::Function;
use scopegen_core::{Buffer, Error, ErrorKind, lower, ssa, verify};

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
    compile_with(kernels, Job { target, format, only: None }, workspace, output)
}

/// How hard to try for good code. No bound on the workspace could be both small and sure to hold for the
/// best code, so the efforts are tried in turn, each within the kernel's bound, until one fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// Every pass.
    Full,
    /// Every pass but unrolling.
    Rolled,
    /// No optimiser and no scheduler, and spill code and waits that take no workspace. It always fits.
    Plain,
}

impl Effort {
    /// From the best.
    pub const ALL: [Self; 3] = [Self::Full, Self::Rolled, Self::Plain];

    const fn allows(self, passes: Passes) -> Passes {
        match self {
            Self::Full => passes,
            Self::Rolled => passes.without(Pass::Unroll),
            Self::Plain => Passes::NONE,
        }
    }
}

/// One try at a kernel.
#[derive(Clone, Copy)]
#[cfg_attr(not(any(feature = "cubin", feature = "amdgpu")), expect(dead_code))]
pub(crate) struct Attempt {
    pub(crate) effort: Effort,
    most_instructions: usize,
}

#[cfg(any(feature = "cubin", feature = "amdgpu"))]
impl Attempt {
    /// Whether the kernel's size bound has output for its finished code. Any but the last effort may outgrow it.
    pub(crate) const fn check_length(self, instructions: usize) -> Result<(), Buffer> {
        if instructions <= self.most_instructions { Ok(()) } else { Err(Buffer::Output) }
    }
}

/// What to make of the kernels.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub(crate) target: Target,
    pub(crate) format: Format,
    /// An effort to make in place of the back end's.
    pub(crate) only: Option<Effort>,
}

pub(crate) fn compile_with<'kernels, 'output>(
    kernels: &'kernels [Kernel<'kernels>],
    job @ Job { target, format, .. }: Job,
    workspace: &mut [u8],
    output: &'output mut [u8],
) -> Result<Module<'kernels, 'output>, Error> {
    let mut counts = None;
    let code = match BackEndKind::of(target, format)? {
        #[cfg(feature = "ptx")]
        BackEndKind::Ptx => {
            let back_end = crate::ptx::Module::begin(target, Output::new(output));
            compile_module(kernels, job, workspace, back_end)?
        }
        #[cfg(feature = "cubin")]
        BackEndKind::Sass => {
            let (out, counts) = (Output::new(output), counts.insert(crate::Counts::NONE));
            let back_end = crate::sass::Module::begin(kernels, target, format, out, counts)?;
            compile_module(kernels, job, workspace, back_end)?
        }
        #[cfg(feature = "amdgpu")]
        BackEndKind::Amdgpu => {
            let back_end =
                crate::amdgpu::Module::begin(kernels, target, format, Output::new(output));
            compile_module(kernels, job, workspace, back_end)?
        }
        #[cfg(feature = "llvm")]
        BackEndKind::Llvm => {
            let back_end = crate::llvm::Module::begin(target, Output::new(output));
            compile_module(kernels, job, workspace, back_end)?
        }
    };
    Ok(Module { kernels, target, code, counts })
}

/// A module being written.
pub(crate) trait BackEnd<'output> {
    /// Those to try. Its size bound holds for the last.
    const EFFORTS: &'static [Effort] = &[Effort::Full];

    /// Adds a kernel, lowered and with its dead code marked. If it fails, it has added nothing.
    fn add(
        &mut self,
        kernel: &Kernel<'_>,
        function: &mut Function<'_>,
        attempt: Attempt,
    ) -> Result<(), Error>;

    /// The finished code, at the start of the output buffer.
    fn finish(self) -> Result<&'output [u8], Error>;
}

fn compile_module<'output>(
    kernels: &[Kernel<'_>],
    job: Job,
    workspace: &mut [u8],
    mut back_end: impl BackEnd<'output>,
) -> Result<&'output [u8], Error> {
    if kernels.is_empty() {
        return Err(ErrorKind::Invalid("there is no kernel to compile").into());
    }
    names::check_differ(kernels, workspace)?;
    for (position, kernel) in (0..).zip(kernels) {
        add_kernel(kernel, job, workspace, &mut back_end)
            .map_err(|error| if kernels.len() > 1 { error.in_kernel(position) } else { error })?;
    }
    back_end.finish()
}

/// Makes the best effort that fits in the kernel's bound. A workspace past the bound goes unused, and one
/// short of it never settles for less, so its size does not change the code.
fn add_kernel<'output, B: BackEnd<'output>>(
    kernel: &Kernel<'_>,
    Job { target, format, only }: Job,
    workspace: &mut [u8],
    back_end: &mut B,
) -> Result<(), Error> {
    verify(kernel)?;
    let mut efforts = if only.is_some() { only.as_slice() } else { B::EFFORTS };
    let room =
        if B::EFFORTS.len() > 1 { bound::alone(kernel, target, format) } else { Room::UNBOUNDED };
    let usable = room.sizes.workspace.min(workspace.len());
    loop {
        let [effort, lesser @ ..] = efforts else { return Ok(()) };
        let passes = effort.allows(target.passes(format));
        let attempt = Attempt { effort: *effort, most_instructions: room.instructions };
        let mut is_lowered = false;
        let outcome = to_ssa(
            kernel,
            (target, format),
            passes,
            cfg!(debug_assertions),
            &mut workspace[..usable],
        )
        .inspect(|_| is_lowered = true)
        .and_then(|mut function| back_end.add(kernel, &mut function, attempt));
        efforts = match outcome.as_ref().map_err(Error::kind) {
            _ if lesser.is_empty() => return outcome,
            Err(ErrorKind::Full(Buffer::Workspace)) if usable == room.sizes.workspace => lesser,
            Err(ErrorKind::Full(Buffer::Output)) => lesser,
            // The optimiser may keep more values alive than there is memory to spill them to.
            Err(ErrorKind::ExceedsTarget { .. }) if is_lowered => lesser,
            _ => return outcome,
        };
    }
}

/// The passes between the verifier and the back end. With `verifies`, each form of the SSA is checked.
pub(crate) fn to_ssa<'w>(
    kernel: &Kernel<'_>,
    (target, format): (Target, Format),
    passes: Passes,
    verifies: bool,
    workspace: &'w mut [u8],
) -> Result<Function<'w>, Error> {
    let check = |function: &Function<'_>| match verifies.then(|| ssa::verify(function)) {
        Some(Err(flaw)) => Err(ErrorKind::Invalid(flaw.problem).into()),
        _ => Ok(()),
    };
    limits::check_launch(kernel, target)?;
    let mut function = lower::lower(kernel, &target.capabilities(format), workspace)?;
    debug_assert!(
        function.nodes.len() <= lower::bound(kernel, &target.capabilities(format)).nodes,
        "lowering has outgrown the size bound"
    );
    ssa::remove_dead_code(&mut function);
    check(&function)?;
    if passes != Passes::NONE {
        optimise(kernel, &mut function, passes, check)?;
    }
    Ok(function)
}
