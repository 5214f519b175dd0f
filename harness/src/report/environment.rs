//! Where and when a run took place.

use super::nvml::Nvml;
use crate::device::Device;
use chrono::{DateTime, SecondsFormat, Utc};
use scopegen_runtime::raw::{self, Nameplate};
use serde::{Deserialize, Serialize};
use std::time::SystemTime;

/// What a result may depend on, besides the tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Environment {
    /// The program's version.
    pub scopegen: String,
    /// When the run began, as in `2026-01-31T09:30:00Z`.
    pub date: String,
    /// What ran the kernels.
    pub device: Identity,
    /// The interpreter and the simulators have none.
    pub gpu: Option<Gpu>,
    /// Those of the GPU.
    pub clocks: Option<Clocks>,
}

/// A device as the runtime opened it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// What `--device` calls it.
    pub name: String,
    /// What it is, in a line.
    pub description: String,
    /// Whether it is a real chip.
    pub hardware: bool,
    /// The chip that kernels are compiled for.
    pub chip: Option<String>,
    /// The usual way to its machine code.
    pub route: Option<String>,
    /// The version of the vendor's interface, such as `CUDA 13.0`.
    pub driver: Option<String>,
}

/// Which card of a fleet it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gpu {
    /// Such as `NVIDIA H100 80GB HBM3`.
    pub model: String,
    /// Such as `0000:1b:00.0`.
    pub pci_address: Option<String>,
    /// The release of NVIDIA's driver, such as `580.65.06`.
    pub driver_release: Option<String>,
}

/// In megahertz. Only NVML knows the current ones.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Clocks {
    /// The multiprocessors', when the run ended.
    pub sm_mhz: Option<u32>,
    /// The most that theirs can be.
    pub max_sm_mhz: Option<u32>,
    /// The memory's, when the run ended.
    pub memory_mhz: Option<u32>,
    /// The most that it can be.
    pub max_memory_mhz: Option<u32>,
}

impl Environment {
    /// Now, on `device`. NVML is slow to start, so it adds what it knows only when a report is written.
    pub fn of(device: &dyn Device) -> Self {
        let describe = |Nameplate { model, pci_address, max_sm_mhz, max_memory_mhz }| {
            let gpu = Gpu { model, pci_address, driver_release: None };
            (gpu, Clocks { max_sm_mhz, max_memory_mhz, ..Clocks::default() })
        };
        let (gpu, clocks) = raw::nameplate(device.context()).map(describe).unzip();
        let now = DateTime::<Utc>::from(SystemTime::now());
        Self {
            scopegen: env!("CARGO_PKG_VERSION").into(),
            date: now.to_rfc3339_opts(SecondsFormat::Secs, true),
            device: Identity {
                name: device.name().into(),
                description: device.description().into(),
                hardware: device.is_hardware(),
                chip: device.target().map(|target| target.name().into()),
                route: device.route().map(|route| route.to_string()),
                driver: device.driver().map(Into::into),
            },
            gpu,
            clocks,
        }
    }

    /// Adds what NVML says of the GPU at this moment, if it is there and the GPU is NVIDIA's.
    pub fn read_clocks(&mut self) {
        let (Some(gpu), Some(clocks)) = (&mut self.gpu, &mut self.clocks) else { return };
        let Some(nvml) = gpu.pci_address.as_deref().and_then(Nvml::open) else { return };
        let read = nvml.clocks();
        gpu.driver_release = nvml.driver_release();
        *clocks = Clocks {
            max_sm_mhz: read.max_sm_mhz.or(clocks.max_sm_mhz),
            max_memory_mhz: read.max_memory_mhz.or(clocks.max_memory_mhz),
            ..read
        };
    }
}
