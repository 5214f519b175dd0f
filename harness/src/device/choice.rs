//! The flags that choose a device.

use super::select::CROWDED;
use super::{Device, DeviceError};
use clap::Args;
use scopegen_runtime::Via;
use std::sync::Arc;

/// `--device`, `--via` and `--crowded`.
#[derive(Clone, Debug, Args)]
pub struct Choice {
    /// cpu, cpu:64, cuda, hip, sim:sm_90, sim:sm_90a, sim:gfx942 or sim:gfx950. The second GPU is cuda:1 or hip:1
    #[arg(long, default_value = "cpu")]
    device: String,
    /// The route to the device's machine code
    #[arg(long, default_value = "native", ignore_case = true)]
    via: Via,
    /// On cuda, keep every multiprocessor busy with other work during each launch
    #[arg(long)]
    crowded: bool,
}

impl Choice {
    /// The one name that says all three.
    pub fn name(&self) -> String {
        self.via.name(&self.device) + if self.crowded { CROWDED } else { "" }
    }

    /// See [`open`](super::open).
    pub fn open(&self) -> Result<Arc<dyn Device>, DeviceError> {
        super::open(&self.name())
    }
}
