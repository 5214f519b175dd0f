//! The runtime's calls, by hip-sys's bindings.

use crate::driver::Failure;
use crate::driver::library::{self, calls};
use hip_sys::hiprt::{
    self as sys, hipError_t, hipEvent_t, hipFunction_t, hipModule_t, hipStream_t,
};
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

/// The newest comes first.
const LIBRARIES: [&str; 5] = [
    "libamdhip64.so.7",
    "libamdhip64.so.6",
    "libamdhip64.so.5",
    "libamdhip64.so",
    "/opt/rocm/lib/libamdhip64.so",
];

calls! {
    hipError_t;
    init = hipInit(flags: c_uint);
    version = hipRuntimeGetVersion(version: *mut c_int);
    device_count = hipGetDeviceCount(count: *mut c_int);
    properties = hipGetDeviceProperties(properties: *mut sys::hipDeviceProp_t, device: c_int);
    current_device = hipGetDevice(device: *mut c_int);
    set_device = hipSetDevice(device: c_int);
    wait_for_all = hipDeviceSynchronize();

    memory = hipMemGetInfo(free: *mut usize, total: *mut usize);
    allocate = hipMalloc(address: *mut *mut c_void, size: usize);
    free = hipFree(address: *mut c_void);
    fill = hipMemsetD8Async(address: *mut c_void, byte: u8, size: usize, stream: hipStream_t);
    copy_in = hipMemcpyHtoDAsync(to: *mut c_void, from: *mut c_void, size: usize, stream: hipStream_t);
    copy_out = hipMemcpyDtoHAsync(to: *mut c_void, from: *mut c_void, size: usize, stream: hipStream_t);
    copy_within = hipMemcpyDtoDAsync(to: *mut c_void, from: *mut c_void, size: usize, stream: hipStream_t);

    create_stream = hipStreamCreateWithFlags(stream: *mut hipStream_t, flags: c_uint);
    destroy_stream = hipStreamDestroy(stream: hipStream_t);
    wait_for_stream = hipStreamSynchronize(stream: hipStream_t);
    hold_until = hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: c_uint);
    capture_status = hipStreamIsCapturing(stream: hipStream_t, status: *mut sys::hipStreamCaptureStatus);

    create_event = hipEventCreateWithFlags(event: *mut hipEvent_t, flags: c_uint);
    destroy_event = hipEventDestroy(event: hipEvent_t);
    record_event = hipEventRecord(event: hipEvent_t, stream: hipStream_t);
    wait_for_event = hipEventSynchronize(event: hipEvent_t);
    time_between = hipEventElapsedTime(milliseconds: *mut f32, start: hipEvent_t, end: hipEvent_t);

    load_module = hipModuleLoadData(module: *mut hipModule_t, image: *const c_void);
    unload_module = hipModuleUnload(module: hipModule_t);
    find_function = hipModuleGetFunction(function: *mut hipFunction_t, module: hipModule_t, name: *const c_char);
    function_attribute = hipFuncGetAttribute(value: *mut c_int, attribute: sys::hipFunction_attribute, function: hipFunction_t);
    blocks_per_multiprocessor = hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int,
        function: hipFunction_t,
        threads: c_int,
        dynamic_shared_bytes: usize
    );
    #[expect(clippy::too_many_arguments, reason = "it is the runtime's signature")]
    launch = hipModuleLaunchKernel(
        function: hipFunction_t,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        dynamic_shared_bytes: c_uint,
        stream: hipStream_t,
        arguments: *mut *mut c_void,
        extra: *mut *mut c_void
    );
}

impl Api {
    /// Opens and starts the runtime, once.
    pub(super) fn get() -> Result<&'static Self, String> {
        static STARTED: LazyLock<Result<Api, String>> = LazyLock::new(|| {
            let api = Api::bind(library::open(&LIBRARIES)?)?;
            // SAFETY: the flags must be zero.
            unsafe { api.init(0) }?;
            Ok(api)
        });
        STARTED.as_ref().map_err(String::clone)
    }

    #[cold]
    fn failure(&self, call: &str, code: c_int) -> Failure {
        // Runtimes differ in whether they say that there is no device or that it is invalid.
        let finds_none = matches!(call, "hipInit" | "hipGetDeviceCount")
            && [hipError_t::hipErrorNoDevice, hipError_t::hipErrorInvalidDevice]
                .map(|it| it as c_int)
                .contains(&code);
        let (cause, name) =
            (if finds_none { "HIP finds no AMD GPU: " } else { "" }, self.name(code));
        let message =
            format!("{cause}{call} gave {} ({code})", name.as_deref().unwrap_or("an error"));
        Failure { message, is_fault: library::is_fault(code) }
    }

    fn name(&self, code: c_int) -> Option<String> {
        // SAFETY: that is its signature, and the result is null or a static C string.
        unsafe {
            let name = self
                .library
                .get::<unsafe extern "C" fn(c_int) -> *const c_char>("hipGetErrorName")
                .ok()?(code);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}
