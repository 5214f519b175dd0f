//! Device `faulty`: the interpreter, made to take undefined behaviour as badly as a GPU can.
//!
//! It shows what becomes of a test run after a fault, a crash or a hang, with no GPU at risk.

use super::cpu::Cpu;
use super::{Device, DeviceError, Program};
use crate::launch::Launch;
use scopegen::Target;
use scopegen::ir::Kernel;
use std::sync::OnceLock;
use std::{process, thread};

/// What it does where the interpreter would report undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mishap {
    /// Fails that launch and every later one in the process, as NVIDIA's driver does.
    Fault,
    /// Prints the report and aborts the process, as AMD's runtime does.
    Crash,
    /// Never returns.
    Hang,
}

impl Mishap {
    pub(super) fn of_device(name: &str) -> Option<Self> {
        [Self::Fault, Self::Crash, Self::Hang].into_iter().find(|it| it.device() == name)
    }

    fn device(self) -> &'static str {
        match self {
            Self::Fault => "faulty",
            Self::Crash => "faulty:crash",
            Self::Hang => "faulty:hang",
        }
    }
}

/// The first fault. Like a driver's, it outlasts the device that it happened on.
static FAULT: OnceLock<String> = OnceLock::new();

#[derive(Debug)]
pub(super) struct Faulty {
    cpu: Cpu,
    mishap: Mishap,
}

impl Faulty {
    pub(super) fn new(mishap: Mishap) -> Self {
        Self { cpu: Cpu::new(32), mishap }
    }
}

impl Device for Faulty {
    fn name(&self) -> &str {
        self.mishap.device()
    }

    fn description(&self) -> &str {
        "reference interpreter with injected faults"
    }

    fn warp_size(&self) -> u32 {
        self.cpu.warp_size()
    }

    fn target(&self) -> Option<Target> {
        None
    }

    fn reports_undefined_behaviour(&self) -> bool {
        false
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        if let Some(fault) = FAULT.get() {
            return Err(DeviceError::Driver(format!("{} is lost since {fault}", self.name())));
        }
        Ok(Box::new(Loaded { program: self.cpu.load(kernel)?, mishap: self.mishap }))
    }
}

struct Loaded<'a> {
    program: Box<dyn Program + 'a>,
    mishap: Mishap,
}

impl Program for Loaded<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        let report = match self.program.run(launch) {
            Err(DeviceError::Fault(report)) => report,
            result => return result,
        };
        match self.mishap {
            Mishap::Fault => {
                let fault = FAULT.get_or_init(|| format!("injected fault: {report}"));
                Err(DeviceError::Fault(fault.clone()))
            }
            Mishap::Crash => {
                eprintln!("injected crash: {report}");
                process::abort()
            }
            Mishap::Hang => {
                eprintln!("injected hang in process {}: {report}", process::id());
                loop {
                    thread::park();
                }
            }
        }
    }
}
