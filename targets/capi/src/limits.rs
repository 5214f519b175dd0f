//! How large a launch may be.

use crate::call::{Call, bad};
use crate::{Error, Handle, SCOPEGEN_TOO_LARGE, Status, target};
use core::ffi::c_char;
use scopegen::{Entry, LaunchLimits};

/// The largest grid that a kernel gets right on a target. With more blocks, a position that it
/// reads would wrap or the driver would fail, so a launcher must refuse them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GridLimits {
    /// Blocks in all. It is `UINT64_MAX` if only `grid_size` limits them.
    pub blocks: u64,
    /// Blocks along x, y and z.
    pub grid_size: [u32; 3],
    /// Zero.
    pub reserved: [u32; 3],
}

/// Gives the limits on the grid of a finished kernel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_grid_limits(
    kernel: *const Handle,
    target: *const c_char,
    limits: *mut GridLimits,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let place = call.result("limits", limits)?;
            let limits = limits_on(call, kernel, target)?;
            let (blocks, grid_size) = (limits.blocks(), limits.grid_size());
            place.write(GridLimits { blocks, grid_size, reserved: [0; _] });
            Ok(())
        })
    }
}

/// Gives `SCOPEGEN_TOO_LARGE`, and names the limit, if a grid of so many blocks is past those limits.
/// A grid with no blocks passes, and does nothing: leave that launch out, since a driver would refuse it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_check_grid(
    kernel: *const Handle,
    target: *const c_char,
    x: u64,
    y: u64,
    z: u64,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let checked = limits_on(call, kernel, target)?.check_grid([x, y, z]);
            checked.map_err(|limit| Error::new(SCOPEGEN_TOO_LARGE, &limit))
        })
    }
}

/// Gives `SCOPEGEN_TOO_LARGE`, and names the limit, if the buffer at the position `parameter` is
/// larger than the kernel can count. `shape` and `strides` have `rank` numbers each, in elements.
/// If it passes, the kernel reads no number of it that is too large for its index type: pass
/// `UINT32_MAX` for those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_check_buffer(
    kernel: *const Handle,
    parameter: u32,
    items: u64,
    shape: *const u64,
    strides: *const u64,
    rank: usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let shape = call.array("shape", shape, rank)?;
            let strides = call.array("strides", strides, rank)?;
            let kernel = Handle::finished(call, kernel)?;
            let buffer = kernel.parameters().nth(parameter as usize).filter(|it| it.is_buffer());
            let buffer = buffer.ok_or_else(|| bad("parameter", "is not a buffer's position"))?;
            LaunchLimits::of(kernel).check_buffer(&buffer, items, shape, strides).map_err(|limit| {
                let name = buffer.name;
                Error::new(SCOPEGEN_TOO_LARGE, &format_args!("`{name}` is too large: {limit}"))
            })
        })
    }
}

/// Gives the shared memory that a launcher must ask for, if the scalar that sizes the kernel's shared array at launch
/// is `items`. On NVIDIA, first raise the function's attribute `MAX_DYNAMIC_SHARED_SIZE_BYTES` to it. Gives
/// `SCOPEGEN_TOO_LARGE` if the target has too little.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_dynamic_shared_bytes(
    kernel: *const Handle,
    target: *const c_char,
    items: u32,
    bytes: *mut u32,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let place = call.result("bytes", bytes)?;
            let (kernel, target) =
                (Handle::finished(call, kernel)?, call.string("target", target)?);
            let needed =
                Entry::new(kernel, target::named(target)?).dynamic_shared_bytes_with(items);
            place.write(needed.map_err(|limit| Error::new(SCOPEGEN_TOO_LARGE, &limit))?);
            Ok(())
        })
    }
}

unsafe fn limits_on(
    call: &mut Call,
    kernel: *const Handle,
    target: *const c_char,
) -> Result<LaunchLimits, Error> {
    // SAFETY: by the crate's contract.
    let (kernel, target) =
        unsafe { (Handle::finished(call, kernel)?, call.string("target", target)?) };
    Ok(Entry::new(kernel, target::named(target)?).limits())
}
