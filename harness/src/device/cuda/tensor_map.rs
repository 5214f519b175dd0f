//! The driver's description of a tensor map. It is newer than cust's bindings.

use super::driver;
use crate::launch::MappedMatrix;
use cust::sys::CUdeviceptr;
use scopegen::ir::TensorMap;
use std::ffi::{c_int, c_void};
use std::{mem, ptr};

/// The bytes of any argument. A `CUtensorMap` is the largest, and the most aligned.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(super) struct ArgumentBytes([u64; 16]);

impl From<u64> for ArgumentBytes {
    /// The driver reads each value at its own size, which little-endian bytes allow.
    fn from(bits: u64) -> Self {
        Self([bits.to_le(); 16])
    }
}

type Encode = unsafe extern "C" fn(
    map: *mut ArgumentBytes,
    data_type: c_int,
    rank: u32,
    address: CUdeviceptr,
    shape: *const u64,
    strides: *const u64,
    box_shape: *const u32,
    steps: *const u32,
    interleave: c_int,
    swizzle: c_int,
    promotion: c_int,
    fill: c_int,
) -> c_int;

const CUDA_12: c_int = 12_000;
const NOT_FOUND: c_int = 500;
const PROMOTE_TO_256_BYTES: c_int = 3;

/// Describes `matrix`, which starts at `address`.
pub(super) fn encode(
    map: TensorMap,
    matrix: MappedMatrix,
    address: CUdeviceptr,
) -> Result<ArgumentBytes, driver::Error> {
    // A copy only moves bits, so the unsigned type of each size serves.
    let data_type = if map.elem.size() == 8 { 4 } else { map.elem.size().ilog2() as c_int };
    let swizzle = map.swizzle.checked_ilog2().map_or(0, |bits| bits as c_int - 4);
    let shape = [matrix.columns, matrix.rows].map(u64::from);
    let strides = [u64::from(matrix.row_stride) * u64::from(map.elem.size())];
    let (box_shape, steps) = ([map.columns, map.rows], [1, 1]);
    let (mut encoded, mut function) = (ArgumentBytes::from(0), ptr::null_mut());
    let call = "cuTensorMapEncodeTiled";
    // SAFETY: the driver gives the function of that name and version, whose signature `Encode` is.
    // Each array has the length that a rank of 2 asks for.
    let code = unsafe {
        driver::find_entry_point(c"cuTensorMapEncodeTiled".as_ptr(), &mut function, CUDA_12, 0)?;
        mem::transmute::<*mut c_void, Option<Encode>>(function).map_or(NOT_FOUND, |encode| {
            encode(
                &mut encoded,
                data_type,
                2,
                address,
                shape.as_ptr(),
                strides.as_ptr(),
                box_shape.as_ptr(),
                steps.as_ptr(),
                0,
                swizzle,
                PROMOTE_TO_256_BYTES,
                0,
            )
        })
    };
    if code == 0 { Ok(encoded) } else { Err(driver::Error { call, code }) }
}
