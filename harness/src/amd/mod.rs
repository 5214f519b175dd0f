//! Code objects for AMD chips, from our back end or through LLVM.

pub mod llvm;
mod size;

pub use size::CodeSize;

use crate::device::DeviceError;
use crate::heap::Compiler;
use crate::route::Via;
use llvm::{FileType, Llvm};
use scopegen::ir::Kernel;
use scopegen::{Format, Target};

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
    let finish = |llvm: &Llvm| {
        let file = llvm.parse(&ir, target)?.compile(file_type)?;
        if file_type == FileType::Object { llvm.link(&file) } else { Ok(file) }
    };
    Llvm::get().and_then(finish).map_err(DeviceError::Driver)
}
