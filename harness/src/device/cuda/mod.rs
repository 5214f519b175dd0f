//! Device `cuda`: an NVIDIA GPU, through cust. Kernels go in as PTX, which the driver's JIT finishes.

mod driver;
mod event;
mod function;
mod limits;
mod memory;
mod peers;
mod tensor_map;

pub(crate) use function::Function;
pub(crate) use memory::Resident;

use super::gpu::Turns;
use super::limits::Limits;
use super::{Device, DeviceError, Peer, Program};
use crate::heap::Compiler;
use crate::route::Via;
use cust::device::DeviceAttribute::{ComputeCapabilityMajor, ComputeCapabilityMinor};
use cust::sys::CUcontext;
use scopegen::Target;
use scopegen::ir::Kernel;
use std::error::Error;

/// One NVIDIA GPU. Threads may share it: they load kernels side by side, and launch in turn.
#[derive(Debug)]
pub(crate) struct Cuda {
    name: String,
    description: String,
    driver: String,
    target: Target,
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
    /// Opens the GPU with this number, and creates its context.
    pub(crate) fn open(ordinal: u32, via: Via) -> Result<Self, DeviceError> {
        let name = format!("cuda:{ordinal}{}", via.suffix());
        if via == Via::Cubin {
            return Err(DeviceError::Absent {
                device: name,
                reason: "it has only the route `--via ptx`".into(),
            });
        }
        Self::find(name.clone(), ordinal)
            .map_err(|reason| DeviceError::Absent { device: name, reason: reason.to_string() })
    }

    fn find(name: String, ordinal: u32) -> Result<Self, Box<dyn Error>> {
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
        if chip != target.name() {
            chip += &format!(" (not in the chip table, so compiled for as {target})");
        }
        let driver = cust::CudaApiVersion::get()?;
        // The chip's own target has more, but came with CUDA 12.
        let own = format!("{chip}a").parse().ok().filter(|_| driver.major() >= 12);
        let driver = format!("CUDA {}.{}", driver.major(), driver.minor());
        Ok(Self {
            name,
            description: format!("{model}, {chip}, driver for {driver}"),
            driver,
            target: own.unwrap_or(target),
            limits: limits::of(device)?,
            context: Context::retain(device)?,
            turns: Turns::default(),
        })
    }

    /// Compiles `kernel` in `compiler`'s buffers and loads it.
    pub(crate) fn compile_and_load<'a>(
        &'a self,
        compiler: &mut Compiler,
        kernel: &Kernel<'a>,
    ) -> Result<Function<'a>, DeviceError> {
        compiler.compile_with(&[*kernel], self.target, |module| {
            let entry = module.entries().next().expect("a module has an entry for each kernel");
            self.limits.check_block(entry.block_size(), entry.shared_bytes().into())?;
            Function::load(self, *kernel, module.code(), entry.name())?
                .with_dynamic_shared(entry.dynamic_shared_bytes())
        })?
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
        Some(Via::Ptx)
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
        Ok(Box::new(self.compile_and_load(&mut Compiler::default(), kernel)?))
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
