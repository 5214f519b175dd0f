//! What the `scopegen` command needs beyond the public interface, to test kernels and drivers: launches whose
//! arguments are already spelt out, and code from other compilers. Anything here may change in any release.

use crate::module::Code;
use crate::{Context, Error, Module, Stream, Via};
use scopegen::ir::Kernel;
use scopegen_sim::interpreter::Interpreter;
use scopegen_sim::{Races, Region};
use std::sync::PoisonError;
use std::time::Duration;

pub use crate::driver::Nameplate;
pub use crate::host::region_address;
pub use crate::load::check_cubin;
pub use crate::log::{ASSERTION_FAILED, LOG_NAME, check_asserts, fresh_log, printed};
pub use crate::marshal::{Given, Marshalled, Table, marshal};
pub use crate::matrix::check_matrix;
pub use crate::name::Name;
pub use crate::open::simulated;
pub use scopegen_sim::Argument as Value;

/// One launch.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// One for each of [`Kernel::arguments`], of its kind.
    pub values: &'a [Value],
    /// The length of the shared array that is sized at launch.
    pub shared_items: u32,
}

/// A context for an interpreter with settings of its own.
pub fn context_of(interpreter: Interpreter) -> Context {
    Context::of_interpreter(interpreter)
}

/// Loads `kernel` by the usual routes, or by `only`, which must lead to the chip. A wrong cubin could hang a
/// GPU, so if it `checks_cubins` the driver gets none that has a hazard.
pub fn load(
    context: &Context,
    kernel: &Kernel<'_>,
    only: Option<Via>,
    checks_cubins: bool,
) -> Result<Module, Error> {
    context.load_by(
        kernel,
        only.as_ref().map_or(&context.0.routes, std::slice::from_ref),
        checks_cubins,
    )
}

/// Has a GPU load another compiler's code.
///
/// # Safety
///
/// `image` is well formed, and its `entry` takes the block size of `kernel` and the first of its arguments.
pub unsafe fn load_image(
    context: &Context,
    kernel: &Kernel<'_>,
    image: &[u8],
    entry: &str,
) -> Result<Module, Error> {
    let gpu =
        context.gpu().ok_or_else(|| Error::Driver(format!("{} is no GPU", context.name())))?;
    // SAFETY: as above.
    let function = unsafe { context.hand_over(gpu, image.into(), entry) }?;
    Ok(context.module(kernel, Code::Loaded(function), 0, None))
}

/// Runs a launch on the host, in `memory`. A simulator gives the instructions that it ran.
pub fn run(
    module: &Module,
    launch: &Launch<'_>,
    memory: &mut [Region<'_>],
    races: &mut Races,
) -> Result<u64, Error> {
    let shape = module.check_shape(launch.grid, launch.shared_items)?;
    shape.map_or(Ok(0), |shape| module.run(shape, launch.values, memory, races))
}

/// Queues a launch on a GPU.
///
/// # Safety
///
/// The stream and the addresses are of the module's device, and those stay valid until the launch has ended.
pub unsafe fn enqueue(module: &Module, stream: &Stream, launch: &Launch<'_>) -> Result<(), Error> {
    let Code::Loaded(function) = &module.code else { panic!("{module:?} is not on a GPU") };
    let shape = module.check_shape(launch.grid, launch.shared_items)?;
    // SAFETY: as above.
    shape.map_or(Ok(()), |shape| unsafe {
        module.enqueue(function, stream, shape, |number, _| launch.values[number])
    })
}

/// Queues a copy on a GPU.
///
/// # Safety
///
/// Both are the addresses of so many bytes on the stream's device.
pub unsafe fn copy(stream: &Stream, to: u64, from: u64, size: usize) -> Result<(), Error> {
    // SAFETY: as above.
    stream.context.call(|driver| unsafe { driver.copy_within(to, from, size, stream.handle) })
}

/// Makes calls to a vendor's library, with the GPU current on this thread.
pub fn entered<T>(context: &Context, calls: impl FnOnce() -> T) -> Result<T, Error> {
    context.call(|_| Ok(calls()))
}

/// What the driver says of its GPU, if there is one and it still answers.
pub fn nameplate(context: &Context) -> Option<Nameplate> {
    context.gpu().and_then(|gpu| context.call(|_| gpu.nameplate()).ok())
}

/// A GPU's `CUfunction` or `hipFunction_t`, and how long its driver took to load that.
pub fn function(module: &Module) -> Option<(usize, Duration)> {
    if let Code::Loaded(function) = &module.code {
        Some((function.handle, function.load_time))
    } else {
        None
    }
}

/// The opcodes that a simulator of an AMD chip has run.
pub fn opcodes_run(module: &Module) -> Vec<String> {
    let Code::Cdna(function) = &module.code else { return Vec::new() };
    function
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .opcodes_run()
        .into_iter()
        .map(Into::into)
        .collect()
}
