//! Asks the driver for a GPU's [`Limits`].

use super::driver;
use crate::device::DeviceError;
use crate::device::limits::Limits;
use cust::device::{Device, DeviceAttribute};
use cust::sys::CUdevice_attribute;

pub(super) fn of(device: Device) -> Result<Limits, Box<dyn std::error::Error>> {
    use DeviceAttribute::*;
    let get = |attribute| device.get_attribute(attribute).map(i32::unsigned_abs);
    Ok(Limits {
        threads: get(MaxThreadsPerBlock)?,
        block: [get(MaxBlockDimX)?, get(MaxBlockDimY)?, get(MaxBlockDimZ)?],
        grid: [get(MaxGridDimX)?, get(MaxGridDimY)?, get(MaxGridDimZ)?],
        shared_bytes: most_shared_bytes(device)?,
        multiprocessors: get(MultiprocessorCount)?,
    })
}

/// What a block may have if it asks, which cust has no name for.
fn most_shared_bytes(device: Device) -> Result<u32, DeviceError> {
    let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let mut bytes = 0;
    // SAFETY: `bytes` is writable.
    unsafe { driver::device_attribute(&mut bytes, attribute, device.as_raw()) }?;
    Ok(bytes.unsigned_abs())
}
