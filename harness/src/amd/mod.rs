//! Code objects for AMD chips, from our back end or through LLVM.

mod size;

pub use size::CodeSize;

use crate::device::DeviceError;
use scopegen::ir::Kernel;
use scopegen::{Format, Target};
use scopegen_runtime::Via;
use scopegen_runtime::heap::Compiler;
use scopegen_runtime::tools::{FileType, Llvm};

/// Fails with `device` absent unless the route's tools are installed.
pub fn check_route(via: Via, device: &str) -> Result<(), DeviceError> {
    let absent = |reason| DeviceError::Absent { device: device.into(), reason };
    if via == Via::Llvm { Llvm::get().map(drop).map_err(absent) } else { Ok(()) }
}

/// One code object that holds `kernels`.
pub fn code_object(
    kernels: &[Kernel<'_>],
    target: Target,
    via: Via,
) -> Result<Vec<u8>, DeviceError> {
    match via {
        Via::Llvm => through_llvm(kernels, target, FileType::Object),
        _ => ours(kernels, target, Format::Native),
    }
}

/// The same code as assembly.
pub fn listing(kernels: &[Kernel<'_>], target: Target, via: Via) -> Result<Vec<u8>, DeviceError> {
    match via {
        Via::Llvm => through_llvm(kernels, target, FileType::Assembly),
        _ => ours(kernels, target, Format::Assembly),
    }
}

fn ours(kernels: &[Kernel<'_>], target: Target, format: Format) -> Result<Vec<u8>, DeviceError> {
    Ok(Compiler::new(format).compile_with(kernels, target, |module| module.code().to_vec())?)
}

fn through_llvm(
    kernels: &[Kernel<'_>],
    target: Target,
    file_type: FileType,
) -> Result<Vec<u8>, DeviceError> {
    let ir = ours(kernels, target, Format::LlvmIr)?;
    Llvm::get().and_then(|llvm| llvm.finish(&ir, target, file_type)).map_err(DeviceError::Driver)
}
