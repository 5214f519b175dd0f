//! Device `sim:CHIP`: the simulator of gfx942 and gfx950, and a way to that of sm_90 (`sm90`).
//!
//! The first takes the bytes that HIP would be given (`loader`), starts waves from the kernel's descriptor
//! (`block`) and gives them turns (`scheduler`). Each instruction is decoded when it is first reached
//! (`decode`), and then run for all lanes at once (`execute`, with the tables of `operations`).
//!
//! It is stricter than a chip, so that code which is only right by luck fails: see `fault` for what
//! ends a launch. Memory is sequentially consistent, and neither time nor hazards are modelled.

mod decode;
mod descriptor;
mod dispatch;
mod execute;
mod inst;
mod loader;
mod memory;
mod metadata;
mod opcode_log;
mod operations;
mod registers;
mod sm90;
mod value;
mod waits;
mod wave;

pub use loader::{CodeObject, Function};
pub use opcode_log::OPCODE_LOG;
pub use scopegen_sim::{Dispatch, Error, Region};

use super::{Device, DeviceError, Program};
use crate::amd;
use crate::launch::{BadLaunch, Launch};
use crate::nvidia::{self, Ptxas};
use crate::route::Via;
use opcode_log::OpcodeLog;
use scopegen::Target;
use scopegen::ir::{Extension, Kernel};
use std::cell::Cell;
use std::sync::Mutex;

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
    Target::ALL
        .iter()
        .copied()
        .filter(|target| target.name() == sm90::CHIP || Chip::of(*target).is_some())
}

/// The simulator of one chip, with a route to its code.
#[derive(Debug)]
pub struct Sim {
    name: String,
    description: String,
    target: Target,
    via: Via,
    ptxas: Option<Ptxas>,
    log: Option<OpcodeLog>,
    /// The instructions of each launch, once somebody has asked for them.
    executed: Mutex<Option<Vec<u64>>>,
}

impl Sim {
    /// Fails unless `target` is one of [`targets`] and the route's tools are installed.
    pub fn open(target: Target, via: Via) -> Result<Self, DeviceError> {
        let name = format!("sim:{target}{}", via.suffix());
        let absent = |reason| DeviceError::Absent { device: name.clone(), reason };
        if targets().all(|it| it != target) {
            let chips: Vec<_> = targets().map(Target::name).collect();
            return Err(absent(format!(
                "the chips that can be simulated are {}",
                chips.join(", ")
            )));
        }
        amd::check_route(via, &name)?;
        let via = if target.name() == sm90::CHIP && via == Via::Native { Via::Cubin } else { via };
        let ptxas = (via == Via::Ptx).then(Ptxas::find).transpose().map_err(absent)?;
        let through = match &ptxas {
            Some(ptxas) => format!(", through PTX and ptxas {}", ptxas.description()),
            None if via == Via::Cubin => ", through our cubins".into(),
            None => String::new(),
        };
        let description = format!("simulator of {target} machine code{through}");
        Ok(Self {
            name,
            description,
            target,
            via,
            ptxas,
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

    fn route(&self) -> Option<Via> {
        Some(self.via)
    }

    fn lacks(&self, extension: Extension) -> Option<String> {
        let is_simulated = nvidia::cubins_have(extension);
        super::chip_lacks(self.target, extension).or_else(|| {
            (!is_simulated).then(|| format!("{} does not simulate {extension}", self.name))
        })
    }

    fn reports_undefined_behaviour(&self) -> bool {
        true
    }

    fn take_executed(&self) -> Option<Vec<u64>> {
        Some(self.executed.lock().unwrap().replace(Vec::new()).unwrap_or_default())
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        let code = if matches!(self.via, Via::Cubin | Via::Ptx) {
            if let Some(reason) = nvidia::extensions_run(kernel).find_map(|it| self.lacks(it)) {
                return Err(DeviceError::Driver(reason));
            }
            sm90::load(kernel, self.target, self.ptxas.as_ref())?
        } else {
            let bytes = amd::code_object(&[*kernel], self.target, self.via)?;
            Box::new(CodeObject::load(&bytes, self.target)?.function(kernel.name())?)
        };
        Ok(Box::new(Loaded { device: self, kernel: *kernel, code, runs: Cell::new(0) }))
    }
}

/// A kernel's machine code, ready to run.
trait Code {
    /// Gives the instructions that it ran.
    fn run(
        &self,
        dispatch: &Dispatch<'_>,
        dynamic_shared_bytes: u32,
        memory: &mut [Region<'_>],
    ) -> Result<u64, Error>;

    /// Adds the opcodes that it has run to the log, if its simulator keeps them.
    fn record(&self, _: &OpcodeLog, _: &str) -> Result<(), DeviceError> {
        Ok(())
    }
}

impl Code for Function {
    fn run(
        &self,
        dispatch: &Dispatch<'_>,
        dynamic_shared_bytes: u32,
        memory: &mut [Region<'_>],
    ) -> Result<u64, Error> {
        self.run(dispatch, dynamic_shared_bytes, memory)
    }

    fn record(&self, log: &OpcodeLog, device: &str) -> Result<(), DeviceError> {
        log.record(device, self)
    }
}

struct Loaded<'a> {
    device: &'a Sim,
    kernel: Kernel<'a>,
    code: Box<dyn Code>,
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
        let shared_bytes = launch.dynamic_shared_bytes(&self.kernel, self.device.target)?;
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
        self.device.count(self.code.run(
            &dispatch,
            shared_bytes,
            &mut regions.collect::<Vec<_>>(),
        )?);
        self.device.log.iter().try_for_each(|log| self.code.record(log, &self.device.name))
    }
}

/// Too far apart for any index to reach another allocation. Each starts just below a multiple of
/// 4 GiB, so that an address which drops a carry misses it.
fn address_of(allocation: usize) -> u64 {
    ((allocation as u64 + 1) << 40) - 128
}
