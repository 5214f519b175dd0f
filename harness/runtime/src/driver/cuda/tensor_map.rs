//! The driver's description of a tensor map. It is newer than cust's bindings.

use super::Api;
use crate::driver::library::made;
use crate::driver::{EncodedMap, Outcome};
use cust::sys::CUdeviceptr;
use scopegen::ir::TensorMap;
use scopegen_sim::Matrix;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::{mem, ptr};

/// A `CUtensorMap`.
#[repr(C, align(64))]
struct Encoded(EncodedMap);

type Encode = unsafe extern "C" fn(
    map: *mut Encoded,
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

const NAME: &str = "cuTensorMapEncodeTiled";

fn find(api: &Api) -> Outcome<Encode> {
    static FOUND: OnceLock<Encode> = OnceLock::new();
    if let Some(encode) = FOUND.get() {
        return Ok(*encode);
    }
    // SAFETY: the driver gives the function of that name and version, whose signature `Encode` is.
    let found = unsafe {
        let look_up = |it| api.find_entry_point(c"cuTensorMapEncodeTiled".as_ptr(), it, CUDA_12, 0);
        mem::transmute::<*mut c_void, Option<Encode>>(made(ptr::null_mut(), look_up)?)
    };
    found.map(|it| *FOUND.get_or_init(|| it)).ok_or_else(|| api.failure(NAME, NOT_FOUND))
}

pub(super) fn encode(api: &Api, map: TensorMap, matrix: Matrix) -> Outcome<EncodedMap> {
    // A copy only moves bits, so the unsigned type of each size serves.
    let data_type = if map.elem.size() == 8 { 4 } else { map.elem.size().ilog2() as c_int };
    let swizzle = map.swizzle.checked_ilog2().map_or(0, |bits| bits as c_int - 4);
    // The driver's dimensions go from the innermost out, and that one has no stride.
    let mut shape = [matrix.columns, matrix.rows, 1, 1, 1];
    let mut strides = [matrix.row_stride, 0, 0, 0];
    let (mut box_shape, steps) = ([map.columns, map.rows, 1, 1, 1], [1; 5]);
    for (place, outer) in (2..).zip((0..map.outer_rank()).rev()) {
        (shape[place], strides[place - 1]) =
            (matrix.outer_shape[outer], matrix.outer_strides[outer]);
        box_shape[place] = map.outer[outer].into();
    }
    let shape = shape.map(u64::from);
    let strides = strides.map(|it| u64::from(it) * u64::from(map.elem.size()));
    let (mut encoded, encode) = (Encoded([0; _]), find(api)?);
    // SAFETY: each array has the length that the highest rank asks for.
    let code = unsafe {
        encode(
            &mut encoded,
            data_type,
            map.rank.into(),
            matrix.address,
            shape.as_ptr(),
            strides.as_ptr(),
            box_shape.as_ptr(),
            steps.as_ptr(),
            0,
            swizzle,
            PROMOTE_TO_256_BYTES,
            0,
        )
    };
    if code == 0 { Ok(encoded.0) } else { Err(api.failure(NAME, code)) }
}
