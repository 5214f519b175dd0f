//! Device `sim:CHIP`: a simulator of the machine code of gfx942 and gfx950.
//!
//! It takes the bytes that HIP would be given (`loader`), starts waves from the kernel's descriptor
//! (`block`) and gives them turns (`scheduler`). Each instruction is decoded when it is first reached
//! (`decode`), and then run for all lanes at once (`execute`, with the tables of `operations`).
//!
//! It is stricter than a chip, so that code which is only right by luck fails: see `fault` for what
//! ends a launch. Memory is sequentially consistent, and neither time nor hazards are modelled.

mod block;
mod decode;
mod descriptor;
mod dispatch;
mod execute;
mod fault;
mod inst;
mod loader;
mod memory;
mod metadata;
mod opcode_log;
mod operations;
mod registers;
mod scheduler;
mod spin;
mod value;
mod waits;

pub use dispatch::Dispatch;
pub use loader::{CodeObject, Function};
pub use memory::Region;
pub use opcode_log::OPCODE_LOG;

use super::{Device, DeviceError, Program};
use crate::amd::{self, Via};
use crate::launch::{BadLaunch, Launch};
use opcode_log::OpcodeLog;
use scopegen::Target;
use scopegen::ir::Kernel;
use std::cell::Cell;
use std::sync::Mutex;

/// Why the simulator gave no result.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The code object is malformed, is for another chip, or lacks the kernel.
    #[error("{0}")]
    Object(String),
    /// The launch does not fit the kernel.
    #[error("{0}")]
    Launch(String),
    /// An instruction did something that it may not.
    #[error("{0}")]
    Fault(String),
}

impl From<Error> for DeviceError {
    fn from(error: Error) -> Self {
        match error {
            Error::Object(reason) => Self::Driver(reason),
            Error::Launch(reason) => BadLaunch(reason).into(),
            Error::Fault(report) => Self::Fault(report),
        }
    }
}

#[derive(Clone, Copy)]
struct Chip {
    name: &'static str,
    /// Its number in an ELF header's flags.
    machine: u32,
    lds_bytes: u32,
    is_cdna4: bool,
}

impl Chip {
    const ALL: [Self; 2] = [
        Self { name: "gfx942", machine: 0x4c, lds_bytes: 64 << 10, is_cdna4: false },
        Self { name: "gfx950", machine: 0x4f, lds_bytes: 160 << 10, is_cdna4: true },
    ];

    fn of(target: Target) -> Option<Self> {
        Self::ALL.into_iter().find(|chip| chip.name == target.name())
    }
}

/// The chips that can be simulated.
pub fn targets() -> impl Iterator<Item = Target> {
    Target::ALL.iter().copied().filter(|target| Chip::of(*target).is_some())
}

/// The simulator of one chip, with a route to its code.
#[derive(Debug)]
pub struct Sim {
    name: String,
    description: String,
    target: Target,
    via: Via,
    log: Option<OpcodeLog>,
    /// The instructions of each launch, once somebody has asked for them.
    executed: Mutex<Option<Vec<u64>>>,
}

impl Sim {
    /// Fails unless `target` is one of [`targets`] and the route's tools are installed.
    pub fn open(target: Target, via: Via) -> Result<Self, DeviceError> {
        let name = format!("sim:{target}{}", via.suffix());
        if Chip::of(target).is_none() {
            let chips = Chip::ALL.map(|chip| chip.name).join(" and ");
            let reason = format!("only {chips} can be simulated");
            return Err(DeviceError::Absent { device: name, reason });
        }
        via.check(&name)?;
        let description = format!("simulator of {target} machine code");
        Ok(Self {
            name,
            description,
            target,
            via,
            log: OpcodeLog::from_environment(),
            executed: Mutex::default(),
        })
    }

    fn count(&self, instructions: u64) {
        self.executed.lock().unwrap().iter_mut().for_each(|counts| counts.push(instructions));
    }
}

impl Device for Sim {
    fn name(&self) -> &str {
        &self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn warp_size(&self) -> u32 {
        self.target.warp_size()
    }

    fn target(&self) -> Option<Target> {
        Some(self.target)
    }

    fn reports_undefined_behaviour(&self) -> bool {
        true
    }

    fn take_executed(&self) -> Option<Vec<u64>> {
        Some(self.executed.lock().unwrap().replace(Vec::new()).unwrap_or_default())
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        let bytes = amd::code_object(&[*kernel], self.target, self.via)?;
        let function = CodeObject::load(&bytes, self.target)?.function(kernel.name())?;
        Ok(Box::new(Loaded { device: self, kernel: *kernel, function, runs: Cell::new(0) }))
    }
}

struct Loaded<'a> {
    device: &'a Sim,
    kernel: Kernel<'a>,
    function: Function,
    /// Each run takes the next seed.
    runs: Cell<u64>,
}

impl Program for Loaded<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        launch.check_against(&self.kernel, Some(self.device.target))?;
        if launch.is_empty() {
            self.device.count(0);
            return Ok(());
        }
        let arguments = launch.pack_arguments(&self.kernel, address_of);
        let names: Vec<_> = launch.allocations.iter().map(|it| it.name.clone()).collect();
        let allocations = launch.allocations.iter_mut().zip(&names).enumerate();
        let regions = allocations.map(|(index, (allocation, name))| Region {
            name,
            address: address_of(index),
            bytes: allocation.bytes_mut(),
        });
        let (block, seed) = (self.kernel.block_size(), self.runs.replace(self.runs.get() + 1));
        let dispatch = Dispatch { grid: launch.grid, block, arguments: &arguments, seed };
        self.device.count(self.function.run(&dispatch, &mut regions.collect::<Vec<_>>())?);
        self.device.log.iter().try_for_each(|log| log.record(&self.device.name, &self.function))
    }
}

/// Too far apart for any index to reach another allocation. Each starts just below a multiple of
/// 4 GiB, so that an address which drops a carry misses it.
fn address_of(allocation: usize) -> u64 {
    ((allocation as u64 + 1) << 40) - 128
}
