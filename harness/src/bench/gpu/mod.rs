//! The measurements that need an NVIDIA GPU.

mod first_result;
mod race;

use crate::device::cuda::Cuda;
use crate::device::{Device, DeviceError};
use crate::route::Via;
use scopegen::Target;
use std::cell::Cell;

#[derive(Debug)]
pub(super) struct Gpu {
    device: Cuda,
    /// Whether the driver has loaded its JIT, which it does on first use.
    is_warm: Cell<bool>,
}

impl Gpu {
    /// Fails if `via` names a route that the GPU lacks.
    pub(super) fn open(ordinal: u32, via: Via) -> Result<Self, DeviceError> {
        Ok(Self { device: Cuda::open(ordinal, via, false)?, is_warm: Cell::new(false) })
    }

    pub(super) fn target(&self) -> Target {
        self.device.target().expect("a GPU has a target")
    }

    pub(super) fn description(&self) -> String {
        format!("{}: {}", Via::split(self.device.name()).0, self.device.hardware())
    }
}
