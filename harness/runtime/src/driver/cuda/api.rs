//! The driver's calls, by cust's bindings.

use crate::driver::Failure;
use crate::driver::library::{self, calls};
use cust::sys::{
    self, CUcontext, CUdevice, CUdeviceptr, CUevent, CUfunction, CUmodule, CUresult, CUstream,
};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::LazyLock;

const STUB_LIBRARY: c_int = 34;

calls! {
    CUresult;
    init = cuInit(flags: c_uint);
    version = cuDriverGetVersion(version: *mut c_int);
    find_entry_point = cuGetProcAddress(name: *const c_char, function: *mut *mut c_void, version: c_int, flags: u64);

    device_count = cuDeviceGetCount(count: *mut c_int);
    device = cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    device_name = cuDeviceGetName(name: *mut c_char, size: c_int, device: CUdevice);
    device_attribute = cuDeviceGetAttribute(value: *mut c_int, attribute: sys::CUdevice_attribute, device: CUdevice);

    retain_context = cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    release_context = cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    current_context = cuCtxGetCurrent(context: *mut CUcontext);
    set_context = cuCtxSetCurrent(context: CUcontext);
    current_device = cuCtxGetDevice(device: *mut CUdevice);
    wait_for_all = cuCtxSynchronize();

    memory = cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    allocate = cuMemAlloc_v2(address: *mut CUdeviceptr, size: usize);
    free = cuMemFree_v2(address: CUdeviceptr);
    fill = cuMemsetD8Async(address: CUdeviceptr, byte: u8, size: usize, stream: CUstream);
    copy_in = cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, size: usize, stream: CUstream);
    copy_out = cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, size: usize, stream: CUstream);
    copy_within = cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, size: usize, stream: CUstream);

    create_stream = cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    destroy_stream = cuStreamDestroy_v2(stream: CUstream);
    wait_for_stream = cuStreamSynchronize(stream: CUstream);
    hold_until = cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    capture_status = cuStreamIsCapturing(stream: CUstream, status: *mut sys::CUstreamCaptureStatus);

    create_event = cuEventCreate(event: *mut CUevent, flags: c_uint);
    destroy_event = cuEventDestroy_v2(event: CUevent);
    record_event = cuEventRecord(event: CUevent, stream: CUstream);
    wait_for_event = cuEventSynchronize(event: CUevent);
    time_between = cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);

    load_module = cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        count: c_uint,
        options: *mut sys::CUjit_option,
        values: *mut *mut c_void
    );
    unload_module = cuModuleUnload(module: CUmodule);
    find_function = cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    function_attribute = cuFuncGetAttribute(value: *mut c_int, attribute: sys::CUfunction_attribute, function: CUfunction);
    set_function_attribute = cuFuncSetAttribute(function: CUfunction, attribute: sys::CUfunction_attribute, value: c_int);
    blocks_per_multiprocessor = cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int,
        function: CUfunction,
        threads: c_int,
        dynamic_shared_bytes: usize
    );
    #[expect(clippy::too_many_arguments, reason = "it is the driver's signature")]
    launch = cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        dynamic_shared_bytes: c_uint,
        stream: CUstream,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void
    );
}

impl Api {
    /// Opens and starts the driver, once.
    pub(super) fn get() -> Result<&'static Self, String> {
        static STARTED: LazyLock<Result<Api, String>> = LazyLock::new(|| {
            let api = Api::bind(library::open(&["libcuda.so.1"])?)?;
            // SAFETY: the flags must be zero.
            unsafe { api.init(0) }?;
            Ok(api)
        });
        STARTED.as_ref().map_err(String::clone)
    }

    #[cold]
    pub(super) fn failure(&self, call: &str, code: c_int) -> Failure {
        let message =
            match self.text("cuGetErrorName", code).zip(self.text("cuGetErrorString", code)) {
                Some((name, meaning)) => format!("{call} gave {name} ({code}): {meaning}"),
                // The stub cannot name even its own error.
                None if code == STUB_LIBRARY => {
                    format!("{call} gave error {code}: libcuda is a stub, not a driver")
                }
                None => format!("{call} gave error {code}"),
            };
        Failure { message, is_fault: library::is_fault(code) }
    }

    /// The driver's text for a code.
    fn text(&self, look_up: &str, code: c_int) -> Option<String> {
        let mut text = ptr::null();
        // SAFETY: both functions have that signature. On success `text` is a static C string.
        unsafe {
            let look_up = self
                .library
                .get::<unsafe extern "C" fn(c_int, *mut *const c_char) -> c_int>(look_up)
                .ok()?;
            (look_up(code, &mut text) == 0 && !text.is_null())
                .then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
        }
    }
}
