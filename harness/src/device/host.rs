//! Devices `cpu` and `sim:CHIP`, which run a launch in its own allocations.

use super::opcode_log::OpcodeLog;
use super::{Device, DeviceError, Program};
use crate::launch::Launch;
use scopegen::ir::Kernel;
use scopegen_runtime::{Context, Module, raw};
use scopegen_sim::Region;
use scopegen_sim::interpreter::Interpreter;
use std::sync::Mutex;

/// The interpreter, or a simulator.
#[derive(Debug)]
pub struct Host {
    context: Context,
    log: Option<OpcodeLog>,
    /// The instructions of each launch, once somebody has asked for them.
    executed: Mutex<Option<Vec<u64>>>,
}

impl Host {
    /// The interpreter, with warps of 32 lanes or 64.
    pub fn cpu(warp_size: u32) -> Self {
        Self::new(raw::context_of(Interpreter::new(warp_size)))
    }

    pub(super) fn new(context: Context) -> Self {
        Self { context, log: OpcodeLog::from_environment(), executed: Mutex::default() }
    }
}

impl Device for Host {
    fn context(&self) -> &Context {
        &self.context
    }

    fn take_executed(&self) -> Option<Vec<u64>> {
        self.target().map(|_| self.executed.lock().unwrap().replace(Vec::new()).unwrap_or_default())
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        Ok(Box::new(Loaded { device: self, module: self.context.load(kernel)? }))
    }
}

struct Loaded<'a> {
    device: &'a Host,
    module: Module,
}

impl Program for Loaded<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        let (Self { device, module }, kernel) = (self, self.module.kernel());
        launch.check_against(&kernel)?;
        let (values, shared_items) =
            (launch.values(raw::region_address), launch.shared_items(&kernel)?);
        let names: Vec<_> = launch.allocations.iter().map(|it| it.name.clone()).collect();
        let allocations = launch.allocations.iter_mut().zip(&names).enumerate();
        let regions = allocations.map(|(index, (allocation, name))| Region {
            name,
            address: raw::region_address(index),
            bytes: allocation.bytes_mut(),
        });
        let spelt = raw::Launch { grid: launch.grid, values: &values, shared_items };
        let outcome = raw::run(module, &spelt, &mut Vec::from_iter(regions), &mut launch.races);
        let executed = launch.check_asserts(&kernel, outcome)?;
        device.executed.lock().unwrap().iter_mut().for_each(|counts| counts.push(executed));
        device.log.iter().try_for_each(|log| log.record(device.name(), module))
    }
}
