//! Device `hip`: an AMD GPU, through hip-sys. Kernels go in as finished code objects.
//!
//! It has run against a test double of the runtime (`ci/hip-double`), and never on hardware.

mod function;
mod memory;
mod properties;
mod runtime;
mod timeline;

use super::gpu::Turns;
use super::limits::Limits;
use super::{Device, DeviceError, Program};
use crate::amd;
use crate::route::Via;
use function::Function;
use properties::Properties;
use scopegen::ir::Kernel;
use scopegen::{Entry, Format, Target};
use std::error::Error;
use std::ffi::c_int;

/// One AMD GPU. Threads may share it: they load kernels side by side, and launch in turn.
#[derive(Debug)]
pub struct Hip {
    name: String,
    description: String,
    driver: String,
    is_hardware: bool,
    ordinal: c_int,
    target: Target,
    via: Via,
    limits: Limits,
    turns: Turns,
}

/// Starts the runtime and counts its GPUs.
pub(super) fn count() -> Result<u32, String> {
    let mut count = 0;
    // SAFETY: the flags must be zero, and `count` is writable.
    match unsafe { runtime::init(0).and_then(|()| runtime::device_count(&mut count)) } {
        Ok(()) => Ok(count.unsigned_abs()),
        Err(error) if error.means_no_device() => Err(format!("HIP finds no AMD GPU: {error}")),
        Err(error) => Err(error.to_string()),
    }
}

impl Hip {
    /// Opens the GPU with this number. A chip that our back end lacks goes through LLVM regardless.
    pub fn open(ordinal: u32, via: Via) -> Result<Self, DeviceError> {
        Self::find(ordinal, via).map_err(|reason| DeviceError::Absent {
            device: name(ordinal, via),
            reason: reason.to_string(),
        })
    }

    fn find(ordinal: u32, via: Via) -> Result<Self, Box<dyn Error>> {
        let count = count()?;
        if ordinal >= count {
            return Err(format!("the runtime counts {count}, numbered from 0").into());
        }
        let Properties { model, chip, limits } = Properties::of(ordinal as c_int)?;
        let target: Target = chip.parse().map_err(|why| format!("{model} is {chip}: {why}"))?;
        let via = if target.has_format(Format::Native) { via } else { Via::Llvm };
        let route = match via {
            Via::Llvm => {
                let llvm = amd::llvm::Llvm::get().map_err(|why| format!("this {target} {why}"))?;
                format!(", through LLVM {}", llvm.description())
            }
            _ => String::new(),
        };
        let driver = properties::runtime_version()?;
        Ok(Self {
            name: name(ordinal, via),
            description: format!("{model}, {chip}, {driver}{route}"),
            driver,
            is_hardware: !model.contains("simulator"),
            ordinal: ordinal as c_int,
            target,
            via,
            limits,
            turns: Turns::default(),
        })
    }

    /// Makes the GPU current, which the runtime keeps per thread.
    fn enter(&self) -> Result<(), DeviceError> {
        self.turns.check(&self.name)?;
        // SAFETY: the call takes a number.
        Ok(unsafe { runtime::set_device(self.ordinal) }?)
    }

    /// Gives something back to the runtime, unless the GPU is lost.
    fn release(&self, release: impl FnOnce() -> Result<(), runtime::Error>) {
        if self.turns.check(&self.name).is_ok() {
            // SAFETY: the call takes a number.
            let entered = unsafe { runtime::set_device(self.ordinal) };
            entered.and_then(|()| release()).unwrap_or_else(runtime::Error::warn);
        }
    }
}

fn name(ordinal: u32, via: Via) -> String {
    format!("hip:{ordinal}{}", via.suffix())
}

impl Device for Hip {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn driver(&self) -> Option<&str> {
        self.is_hardware.then_some(&self.driver)
    }

    fn warp_size(&self) -> u32 {
        self.target.warp_size()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn route(&self) -> Option<Via> {
        Some(self.via)
    }

    fn reports_undefined_behaviour(&self) -> bool {
        false
    }

    fn is_hardware(&self) -> bool {
        self.is_hardware
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        let image = amd::code_object(&[*kernel], self.target, self.via)?;
        let shared_bytes = Entry::new(kernel, self.target).shared_bytes();
        self.limits.check_block(kernel.block_size(), shared_bytes.into())?;
        Ok(Box::new(Function::load(self, *kernel, image)?))
    }
}
