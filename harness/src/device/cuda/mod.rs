//! Device `cuda`: an NVIDIA GPU, through cust. Kernels go in as our cubins, or as PTX that the
//! driver's JIT finishes.

mod crowd;
mod driver;
mod event;
mod function;
mod limits;
mod memory;
mod peers;
mod routes;
mod tensor_map;

pub(crate) use function::Function;
pub(crate) use memory::Resident;

use super::gpu::Turns;
use super::limits::Limits;
use super::select::CROWDED;
use super::{Device, DeviceError, Peer, Program};
use crate::heap::Compiler;
use crate::nvidia;
use crate::route::Via;
use crowd::Crowd;
use cust::device::DeviceAttribute::{ComputeCapabilityMajor, ComputeCapabilityMinor};
use cust::sys::CUcontext;
use routes::Setback;
use scopegen::Target;
use scopegen::ir::{Extension, Kernel};
use std::error::Error;
use std::sync::Mutex;

/// One NVIDIA GPU. Threads may share it: they load kernels side by side, and launch in turn.
#[derive(Debug)]
pub(crate) struct Cuda {
    name: String,
    description: String,
    driver: String,
    target: Target,
    /// Those to try for each kernel, in order.
    routes: Vec<Via>,
    /// The last that a kernel has taken in place of the first.
    detour: Mutex<Option<Via>>,
    is_crowded: bool,
    limits: Limits,
    context: Context,
    turns: Turns,
}

/// Starts the driver and counts its GPUs.
pub(super) fn count() -> Result<u32, DeviceError> {
    let mut count = 0;
    // SAFETY: the flags must be zero, and `count` is writable.
    unsafe {
        driver::init(0)?;
        driver::device_count(&mut count)?;
    }
    Ok(count.unsigned_abs())
}

impl Cuda {
    /// Opens the GPU with this number, and creates its context. If `is_crowded`, other work fills it
    /// during each run.
    pub(crate) fn open(ordinal: u32, via: Via, is_crowded: bool) -> Result<Self, DeviceError> {
        let name =
            format!("cuda:{ordinal}{}{}", via.suffix(), if is_crowded { CROWDED } else { "" });
        Self::find(name.clone(), ordinal, via, is_crowded)
            .map_err(|reason| DeviceError::Absent { device: name, reason: reason.to_string() })
    }

    fn find(
        name: String,
        ordinal: u32,
        via: Via,
        is_crowded: bool,
    ) -> Result<Self, Box<dyn Error>> {
        let count = count()?;
        if ordinal >= count {
            return Err(format!("the driver counts {count}, numbered from 0").into());
        }
        let device = cust::device::Device::get_device(ordinal)?;
        let model = device.name()?;
        let major = device.get_attribute(ComputeCapabilityMajor)?.unsigned_abs();
        let minor = device.get_attribute(ComputeCapabilityMinor)?.unsigned_abs();
        let mut chip = format!("sm_{major}{minor}");
        let target = Target::for_compute_capability(major, minor)
            .ok_or_else(|| format!("{model} is {chip}, which is older than every target"))?;
        // PTX suits any later chip, and a cubin only its own.
        let mut routes = routes::to(target, via);
        if chip != target.name() {
            routes.retain(|via| *via == Via::Ptx);
            chip += &format!(" (not in the chip table, so compiled for as {target})");
        }
        let through = match routes[..] {
            [Via::Cubin] => "our cubins",
            [_] => "PTX",
            [_, ..] => "our cubins or else PTX",
            [] => return Err(format!("{model} is {chip}, for which we write no cubins").into()),
        };
        let driver = cust::CudaApiVersion::get()?;
        // The chip's own target has more, but came with CUDA 12.
        let own = format!("{chip}a").parse().ok().filter(|_| driver.major() >= 12);
        let driver = format!("CUDA {}.{}", driver.major(), driver.minor());
        Ok(Self {
            name,
            description: format!("{model}, {chip}, driver for {driver}, through {through}"),
            driver,
            target: own.unwrap_or(target),
            routes,
            detour: Mutex::default(),
            is_crowded,
            limits: limits::of(device)?,
            context: Context::retain(device)?,
            turns: Turns::default(),
        })
    }

    /// Compiles `kernel` in `compiler`'s buffers and loads it, by the first of `routes` that is open.
    /// A wrong cubin could hang the GPU, so the driver gets none that the checker refuses.
    pub(crate) fn load_checked<'a>(
        &'a self,
        compiler: &mut Compiler,
        kernel: &Kernel<'a>,
        routes: &[Via],
    ) -> Result<Function<'a>, DeviceError> {
        let (function, via) = routes::first_open(routes, |via| {
            self.compile_and_load(compiler, kernel, via, via == Via::Cubin)
        })?;
        if via != routes[0] {
            *self.detour.lock().unwrap() = Some(via);
        }
        Ok(function)
    }

    /// The same as a user's program does it, for timing. The kernel must have passed the checks before.
    pub(crate) fn load_again<'a>(
        &'a self,
        compiler: &mut Compiler,
        kernel: &Kernel<'a>,
        via: Via,
    ) -> Result<Function<'a>, DeviceError> {
        Ok(routes::first_open(&[via], |via| self.compile_and_load(compiler, kernel, via, false))?.0)
    }

    fn compile_and_load<'a>(
        &'a self,
        compiler: &mut Compiler,
        kernel: &Kernel<'a>,
        via: Via,
        checks: bool,
    ) -> Result<Function<'a>, Setback> {
        compiler.writing(nvidia::format(via)).compile_with(&[*kernel], self.target, |module| {
            let entry = module.entries().next().expect("a module has an entry for each kernel");
            let fits = self.limits.check_block(entry.block_size(), entry.shared_bytes().into());
            fits.map_err(|error| Setback::Failed(error.into()))?;
            if checks {
                nvidia::check(module.code(), &entry)
                    .map_err(|error| Setback::Failed(error.into()))?;
            }
            let function = Function::load(self, *kernel, module.code(), entry.name());
            let function = function.map_err(Setback::Closed)?;
            function.set_dynamic_shared(entry.dynamic_shared_bytes()).map_err(Setback::Failed)?;
            Ok(function)
        })?
    }

    /// Its description, without the route.
    pub(crate) fn hardware(&self) -> &str {
        self.description.rsplit_once(", ").map_or("", |(hardware, _)| hardware)
    }

    /// Makes the context current, which the driver keeps per thread.
    fn enter(&self) -> Result<(), DeviceError> {
        self.turns.check(&self.name)?;
        // SAFETY: the context is retained for as long as `self` lives.
        Ok(unsafe { driver::set_context(self.context.handle) }?)
    }
}

impl Device for Cuda {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn driver(&self) -> Option<&str> {
        Some(&self.driver)
    }

    fn warp_size(&self) -> u32 {
        self.target.warp_size()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn route(&self) -> Option<Via> {
        Some(self.routes[0])
    }

    fn take_route(&self) -> Option<Via> {
        self.detour.lock().unwrap().take().or(self.route())
    }

    fn lacks(&self, extension: Extension) -> Option<String> {
        let has_route = nvidia::cubins_have(extension) || self.routes.contains(&Via::Ptx);
        super::chip_lacks(self.target, extension)
            .or_else(|| (!has_route).then(|| format!("our cubins lack {extension}")))
    }

    fn reports_undefined_behaviour(&self) -> bool {
        false
    }

    fn peer(&self, peer: Peer) -> Result<Box<dyn Program + '_>, String> {
        peers::open(self, peer)
    }

    fn is_hardware(&self) -> bool {
        true
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        let function = self.load_checked(&mut Compiler::default(), kernel, &self.routes)?;
        Ok(Box::new(function.with_crowd(self.is_crowded.then(|| Crowd::load(self)).transpose()?)))
    }
}

/// A reference to a GPU's primary context.
#[derive(Debug)]
struct Context {
    handle: CUcontext,
    device: cust::device::Device,
}

// SAFETY: the driver lets any number of threads make one context current and use it.
unsafe impl Send for Context {}
// SAFETY: as for `Send`.
unsafe impl Sync for Context {}

impl Context {
    fn retain(device: cust::device::Device) -> Result<Self, DeviceError> {
        let mut handle = std::ptr::null_mut();
        // SAFETY: the driver has started, and `handle` is writable.
        unsafe { driver::retain_context(&mut handle, device.as_raw()) }?;
        Ok(Self { handle, device })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it was retained once, and all that was made in it borrowed its owner.
        let _ = unsafe { driver::release_context(self.device.as_raw()) };
    }
}
