//! Device `faulty`: the interpreter, made to take undefined behaviour as badly as a GPU can.
//!
//! It shows what becomes of a test run after a fault, a crash or a hang, with no GPU at risk.

use super::{Device, DeviceError, Host, Program};
use crate::launch::Launch;
use scopegen::ir::{Kernel, Op};
use scopegen_runtime::Context;
use std::sync::OnceLock;
use std::{process, thread};

/// What goes wrong, and when.
#[derive(Clone, Debug)]
pub(super) struct Mishap {
    device: String,
    kind: Kind,
    /// Launching a kernel with this operation counts as undefined too.
    trigger: Option<Op>,
}

/// What it does where the interpreter would report undefined behaviour.
#[derive(Clone, Copy, Debug)]
enum Kind {
    /// Fails that launch and every later one in the process, as NVIDIA's driver does.
    Fault,
    /// Prints the report and aborts the process, as AMD's runtime does.
    Crash,
    /// Never returns.
    Hang,
}

impl Mishap {
    /// Reads `faulty[:crash|:hang][@OPERATION]`.
    pub(super) fn of_device(name: &str) -> Option<Self> {
        let (kind, trigger) = match name.split_once('@') {
            Some((kind, op)) => (kind, Some(op.parse().ok()?)),
            None => (name, None),
        };
        let kind = match kind {
            "faulty" => Kind::Fault,
            "faulty:crash" => Kind::Crash,
            "faulty:hang" => Kind::Hang,
            _ => return None,
        };
        Some(Self { device: name.into(), kind, trigger })
    }
}

/// The first fault. Like a driver's, it outlasts the device that it happened on.
static FAULT: OnceLock<String> = OnceLock::new();

#[derive(Debug)]
pub(super) struct Faulty {
    cpu: Host,
    mishap: Mishap,
}

impl Faulty {
    pub(super) fn new(mishap: Mishap) -> Self {
        Self { cpu: Host::cpu(32), mishap }
    }
}

impl Device for Faulty {
    fn name(&self) -> &str {
        &self.mishap.device
    }

    fn description(&self) -> &str {
        "reference interpreter with injected faults"
    }

    fn context(&self) -> &Context {
        self.cpu.context()
    }

    fn reports_undefined_behaviour(&self) -> bool {
        false
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        if let Some(fault) = FAULT.get() {
            return Err(DeviceError::Driver(format!("{} is lost since {fault}", self.name())));
        }
        let Mishap { kind, trigger, .. } = self.mishap;
        let trigger = trigger.filter(|op| kernel.body().operations().any(|it| it.op() == *op));
        Ok(Box::new(Loaded { program: self.cpu.load(kernel)?, kind, trigger }))
    }
}

struct Loaded<'a> {
    program: Box<dyn Program + 'a>,
    kind: Kind,
    trigger: Option<Op>,
}

impl Program for Loaded<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        let report = match (self.program.run(launch), self.trigger) {
            (Err(DeviceError::Fault(report)), _) => report,
            (Ok(()), Some(op)) if !launch.is_empty() => format!("the kernel has `{op}`"),
            (result, _) => return result,
        };
        match self.kind {
            Kind::Fault => {
                let fault = FAULT.get_or_init(|| format!("injected fault: {report}"));
                Err(DeviceError::Fault(fault.clone()))
            }
            Kind::Crash => {
                eprintln!("injected crash: {report}");
                process::abort()
            }
            Kind::Hang => {
                eprintln!("injected hang in process {}: {report}", process::id());
                loop {
                    thread::park();
                }
            }
        }
    }
}
