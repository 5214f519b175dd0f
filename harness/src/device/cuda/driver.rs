//! cust's driver bindings, with their results received as integers.
//!
//! cust declares the results as a Rust enum that ends at CUDA 11.4, so a newer driver's codes would
//! be undefined behaviour in it, and its safe wrappers drop the JIT's log.

use crate::device::DeviceError;
use crate::device::gpu::calls;
use cust::sys::{self, CUcontext, CUdevice, CUdeviceptr, CUevent, CUfunction, CUmodule, CUresult};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::{fmt, hint, mem, ptr};

/// A driver call that failed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Error {
    pub(super) call: &'static str,
    pub(super) code: c_int,
}

const STUB_LIBRARY: c_int = 34;

calls! {
    CUresult;
    init = cuInit(flags: c_uint);
    device_count = cuDeviceGetCount(count: *mut c_int);
    device_attribute = cuDeviceGetAttribute(
        value: *mut c_int,
        attribute: sys::CUdevice_attribute,
        device: CUdevice
    );
    find_entry_point = cuGetProcAddress(
        name: *const c_char,
        function: *mut *mut c_void,
        version: c_int,
        flags: u64
    );
    set_function_attribute = cuFuncSetAttribute(
        function: CUfunction,
        attribute: sys::CUfunction_attribute,
        value: c_int
    );
    retain_context = cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    release_context = cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    set_context = cuCtxSetCurrent(context: CUcontext);
    synchronise = cuCtxSynchronize();
    allocate = cuMemAlloc_v2(address: *mut CUdeviceptr, size: usize);
    free = cuMemFree_v2(address: CUdeviceptr);
    copy_in = cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, size: usize);
    copy_out = cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, size: usize);
    create_stream = cuStreamCreate(stream: *mut sys::CUstream, flags: c_uint);
    destroy_stream = cuStreamDestroy_v2(stream: sys::CUstream);
    create_event = cuEventCreate(event: *mut CUevent, flags: c_uint);
    record_event = cuEventRecord(event: CUevent, stream: sys::CUstream);
    time_between = cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    destroy_event = cuEventDestroy_v2(event: CUevent);
    blocks_per_multiprocessor = cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int,
        function: CUfunction,
        threads: c_int,
        dynamic_shared_bytes: usize
    );
    copy_within = cuMemcpyDtoDAsync_v2(
        to: CUdeviceptr,
        from: CUdeviceptr,
        size: usize,
        stream: sys::CUstream
    );
    load_module = cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        count: c_uint,
        options: *mut sys::CUjit_option,
        values: *mut *mut c_void
    );
    unload_module = cuModuleUnload(module: CUmodule);
    find_function = cuModuleGetFunction(
        function: *mut CUfunction,
        module: CUmodule,
        name: *const c_char
    );
    #[expect(clippy::too_many_arguments, reason = "it is the driver's signature")]
    launch = cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        dynamic_shared_bytes: c_uint,
        stream: sys::CUstream,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void
    );
}

/// The driver's text for a code, from `cuGetErrorName` or `cuGetErrorString`.
fn text(look_up: LookUp<CUresult>, code: c_int) -> Option<String> {
    let mut text = ptr::null();
    // SAFETY: `CUresult` is an `int` in C. On success `text` is a static C string.
    unsafe {
        let look_up = mem::transmute::<LookUp<CUresult>, LookUp<c_int>>(hint::black_box(look_up));
        (look_up(code, &mut text) == 0 && !text.is_null())
            .then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
    }
}

type LookUp<Code> = unsafe extern "C" fn(Code, *mut *const c_char) -> Code;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { call, code } = *self;
        match text(sys::cuGetErrorName, code).zip(text(sys::cuGetErrorString, code)) {
            Some((name, meaning)) => write!(f, "{call} gave {name} ({code}): {meaning}"),
            // The stub cannot name even its own error.
            None if code == STUB_LIBRARY => {
                write!(f, "{call} gave error {code}: libcuda is a stub, not a driver")
            }
            None => write!(f, "{call} gave error {code}"),
        }
    }
}

impl From<Error> for DeviceError {
    fn from(error: Error) -> Self {
        Self::Driver(error.to_string())
    }
}
