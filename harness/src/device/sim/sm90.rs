//! Kernels on `scopegen-sim`'s simulator of sm_90.

use super::{Code, Dispatch, Error, Region};
use crate::device::DeviceError;
use crate::heap::Compiler;
use crate::nvidia::{self, Ptxas};
use scopegen::ir::Kernel;
use scopegen::{Entry, Format, Target};
use scopegen_sim::sm90::Function;

pub(super) const CHIP: &str = "sm_90";

/// Loads our own cubin or, given ptxas, what that makes of our PTX.
pub(super) fn load(
    kernel: &Kernel<'_>,
    target: Target,
    ptxas: Option<&Ptxas>,
) -> Result<Box<dyn Code>, DeviceError> {
    let format = if ptxas.is_some() { Format::Native } else { Format::Cubin };
    let mut code = Compiler::new(format).compile(kernel, target)?;
    if let Some(ptxas) = ptxas {
        code = ptxas.cubin(&code, target).map_err(DeviceError::Driver)?;
    }
    Ok(Box::new(nvidia::check(&code, &Entry::new(kernel, target))?))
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
}
