//! The measurements that need an NVIDIA GPU.

mod first_result;
mod race;

use super::Error;
use crate::case::Case;
use crate::device::{self, Device, DeviceError, Program};
use crate::report::Environment;
use scopegen::Target;
use scopegen::ir::Kernel;
use scopegen_runtime::Context;
use scopegen_runtime::Via;
use std::cell::Cell;

#[derive(Debug)]
pub(super) struct Gpu {
    device: device::gpu::Gpu,
    /// Whether the driver has loaded its JIT, which it does on first use.
    is_warm: Cell<bool>,
}

impl Gpu {
    /// Fails if `via` names a route that the GPU lacks.
    pub(super) fn open(ordinal: u32, via: Via) -> Result<Self, DeviceError> {
        let context = Context::open(&via.name(&format!("cuda:{ordinal}")))?;
        Ok(Self { device: device::gpu::Gpu::new(context), is_warm: Cell::new(false) })
    }

    pub(super) fn target(&self) -> Target {
        self.device.target().expect("a GPU has a target")
    }

    /// The entry point in NVRTC's `image` that stands for `kernel`.
    pub(super) fn load<'a>(
        &'a self,
        kernel: Kernel<'a>,
        image: &[u8],
    ) -> Result<Box<dyn Program + 'a>, Error> {
        Ok(Box::new(self.device.load_image(&kernel, image, kernel.name())?))
    }

    /// With the results of its references.
    pub(super) fn settled(&self, case: &Case) -> Result<Case, Error> {
        let mut case = case.clone();
        case.settle(&self.device)?;
        Ok(case)
    }

    pub(super) fn environment(&self) -> Environment {
        Environment::of(&self.device)
    }

    pub(super) fn description(&self) -> String {
        format!("{}: {}", Via::split(self.device.name()).0, self.device.hardware())
    }
}
