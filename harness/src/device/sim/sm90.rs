//! Kernels on `scopegen-sim`'s simulator of sm_90.

use super::{Code, Dispatch, Error, Region};
use crate::device::DeviceError;
use crate::heap::Compiler;
use crate::nvidia::Ptxas;
use scopegen::Target;
use scopegen::ir::Kernel;
use scopegen_sim::sm90::Function;

pub(super) const CHIP: &str = "sm_90";

struct Cubin {
    function: Function,
    dynamic_shared_bytes: u32,
}

/// Loads what ptxas makes of our PTX.
pub(super) fn load(
    kernel: &Kernel<'_>,
    target: Target,
    ptxas: &Ptxas,
) -> Result<Box<dyn Code>, DeviceError> {
    Compiler::default().compile_with(&[*kernel], target, |module| {
        let entry = module.entries().next().expect("a module has an entry for each kernel");
        let cubin = ptxas.cubin(module.code(), target).map_err(DeviceError::Driver)?;
        let function = Function::load(&cubin, entry.name())?;
        let places =
            kernel.arguments().map(|it| it.offset as usize..(it.offset + it.size) as usize);
        if !places.eq(function.parameters().iter().cloned()) {
            return Err(DeviceError::Driver("the cubin's parameters are not the kernel's".into()));
        }
        Ok(Box::new(Cubin { function, dynamic_shared_bytes: entry.dynamic_shared_bytes() }) as _)
    })?
}

impl Code for Cubin {
    fn run(&self, dispatch: &Dispatch<'_>, memory: &mut [Region<'_>]) -> Result<u64, Error> {
        self.function.run(dispatch, self.dynamic_shared_bytes, memory)
    }
}
