//! A test double of NVIDIA's driver, which loads cubins and refuses PTX. `driver` says how it behaves.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are the driver's signatures")]

pub mod driver;

use driver::{Answer, Code, DEVICES, Handle, Launch, elf_file, explain, primary_context, require};
use scopegen_sim::sm90::Function;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::{env, ptr, slice};

/// A cubin. The simulator reads it when it is asked for a kernel.
type Module = Vec<u8>;

const VENDOR: &str = "CUDA";
const FAULT: Code = Code::IllegalAddress;
/// A thread starts with none.
const FIRST_CONTEXT: Handle = 0;

/// What a launch may ask for at first, and once the function's attribute has been raised.
const USUAL_SHARED_BYTES: u32 = 48 << 10;
const MOST_SHARED_BYTES: u32 = 227 << 10;
const REGISTERS_ATTRIBUTE: u32 = 4;
const DYNAMIC_SHARED_ATTRIBUTE: u32 = 8;
const ERROR_LOG_OPTION: u32 = 5;
const ERROR_LOG_SIZE_OPTION: u32 = 6;

driver::export! { driver:
    fn cuInit(flags: u32) { driver.start(flags)? }
    fn cuDriverGetVersion(version: &mut c_int) { *version = 13_000 }
    fn cuGetProcAddress(name: *const c_char, found: *mut c_void, version: c_int, flags: u64) { Err(Code::NotFound)? }

    fn cuDeviceGetCount(count: &mut c_int) { *count = DEVICES }
    fn cuDeviceGet(device: &mut c_int, ordinal: c_int) { *device = primary_context(ordinal).map(|_| ordinal)? }

    fn cuDeviceGetName(name: *mut u8, size: c_int, device: c_int) {
        primary_context(device)?;
        write_string(name, size as usize, "test double of CUDA on the simulator")
    }

    fn cuDeviceGetAttribute(value: &mut c_int, number: u32, device: c_int) {
        *value = primary_context(device).and(attribute(number))?
    }

    fn cuDevicePrimaryCtxRetain(context: &mut Handle, device: c_int) { *context = driver.retain_primary_context(device)? }
    fn cuDevicePrimaryCtxRelease_v2(device: c_int) { driver.release_context(primary_context(device)?)? }
    fn cuCtxCreate_v2(context: &mut Handle, flags: u32, device: c_int) { *context = driver.create_context(device)? }

    fn cuCtxDestroy_v2(context: Handle) {
        driver.release_context(context)?;
        if driver.thread_context() == context {
            driver.set_context(0)?
        }
    }

    fn cuCtxGetCurrent(context: &mut Handle) { *context = driver.thread_context() }
    fn cuCtxSetCurrent(context: Handle) { driver.set_context(context)? }
    fn cuCtxGetDevice(device: &mut c_int) { *device = driver.device()? }
    fn cuCtxSynchronize() { driver.wait_for_all()? }

    fn cuMemGetInfo_v2(free: &mut usize, total: &mut usize) { (*free, *total) = driver.memory()? }
    fn cuMemAlloc_v2(address: &mut u64, size: usize) { *address = driver.allocate(size)? }
    fn cuMemFree_v2(address: u64) { driver.free(address)? }
    fn cuMemsetD8Async(to: u64, byte: u8, size: usize, stream: Handle) { driver.fill(to, byte, size, stream)? }

    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, size: usize, stream: Handle) {
        driver.copy_in(to, slice::from_raw_parts(from, size), stream)?
    }

    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, size: usize, stream: Handle) {
        driver.copy_out(slice::from_raw_parts_mut(to, size), from, stream)?
    }

    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, size: usize, stream: Handle) {
        driver.copy_within(to, from, size, stream)?
    }

    fn cuStreamCreate(stream: &mut Handle, flags: u32) { *stream = driver.create_stream(flags)? }
    fn cuStreamDestroy_v2(stream: Handle) { driver.destroy_stream(stream)? }
    fn cuStreamSynchronize(stream: Handle) { driver.wait_for_stream(stream)? }

    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) {
        require(flags == 0)?;
        driver.hold_until(stream, event)?
    }

    fn cuEventCreate(event: &mut Handle, flags: u32) {
        require(flags == 0)?;
        *event = driver.create_event()?
    }

    fn cuEventDestroy_v2(event: Handle) { driver.destroy_event(event)? }
    fn cuEventRecord(event: Handle, stream: Handle) { driver.record(event, stream)? }
    fn cuEventSynchronize(event: Handle) { driver.wait_for_event(event)? }

    fn cuEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle) {
        *milliseconds = driver.milliseconds_between(start, end)?
    }

    fn cuStreamBeginCapture_v2(stream: Handle, mode: u32) { driver.begin_capture(stream, mode)? }
    fn cuStreamIsCapturing(stream: Handle, status: &mut u32) { *status = driver.capture_status(stream)? }
    fn cuStreamEndCapture(stream: Handle, graph: &mut Handle) { *graph = driver.end_capture(stream)? }
    fn cuGraphInstantiateWithFlags(ready: &mut Handle, graph: Handle, flags: u64) { *ready = driver.instantiate(graph)? }
    fn cuGraphLaunch(ready: Handle, stream: Handle) { driver.replay(ready, stream)? }
    fn cuGraphExecDestroy(ready: Handle) { driver.destroy_graph(ready)? }
    fn cuGraphDestroy(graph: Handle) { driver.destroy_graph(graph)? }

    fn cuModuleLoadDataEx(module: &mut Handle, image: *const u8, count: u32, options: *const u32, values: *const *mut u8) {
        let option = |wanted| (0..count as usize).find(|at| *options.add(*at) == wanted).map(|at| *values.add(at));
        *module = driver.load(|| cubin(elf_file(image)).map_err(|(code, why)| {
            if let Some((log, size)) = option(ERROR_LOG_OPTION).zip(option(ERROR_LOG_SIZE_OPTION)) {
                write_string(log, size.addr(), why);
            }
            code
        }))?
    }

    fn cuModuleUnload(module: Handle) { driver.unload(module)? }

    fn cuModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char) {
        let name = CStr::from_ptr(name).to_string_lossy();
        let find = |cubin: &Module| Function::load(cubin, &name).map_err(explain(Code::NotFound));
        *function = driver.find(module, USUAL_SHARED_BYTES, find)?
    }

    fn cuFuncGetAttribute(value: &mut u32, number: u32, function: Handle) {
        require(number == REGISTERS_ATTRIBUTE)?;
        *value = driver.function(function)?.function.registers()
    }

    fn cuFuncSetAttribute(function: Handle, number: u32, bytes: u32) {
        require(number == DYNAMIC_SHARED_ATTRIBUTE && bytes <= MOST_SHARED_BYTES)?;
        driver.function(function)?.dynamic_shared_bytes = bytes
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_int, function: Handle, threads: c_int, shared_bytes: usize
    ) {
        *blocks = driver.occupancy(function, shared_bytes)?
    }

    fn cuLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        shared_bytes: u32, stream: Handle, one_by_one: *const *const u8, extra: *const c_void
    ) {
        require(extra.is_null() && grid_x <= i32::MAX as u32 && grid_y.max(grid_z) <= 65535)?;
        let mut arguments = Vec::new();
        for (number, place) in driver.function(function)?.function.parameters().iter().enumerate() {
            arguments.resize(place.start, 0);
            arguments.extend(slice::from_raw_parts(*one_by_one.add(number), place.len()));
        }
        let (grid, block) = ([grid_x, grid_y, grid_z], [x, y, z]);
        driver.launch(Launch { function, grid, block, shared_bytes, arguments }, stream)?
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: c_int, name: &mut *const c_char) -> c_int {
    let names = [
        (Code::InvalidValue, c"CUDA_ERROR_INVALID_VALUE"),
        (Code::OutOfMemory, c"CUDA_ERROR_OUT_OF_MEMORY"),
        (Code::NotInitialised, c"CUDA_ERROR_NOT_INITIALIZED"),
        (Code::InvalidDevice, c"CUDA_ERROR_INVALID_DEVICE"),
        (Code::InvalidContext, c"CUDA_ERROR_INVALID_CONTEXT"),
        (Code::NoBinaryForGpu, c"CUDA_ERROR_NO_BINARY_FOR_GPU"),
        (Code::InvalidPtx, c"CUDA_ERROR_INVALID_PTX"),
        (Code::InvalidHandle, c"CUDA_ERROR_INVALID_HANDLE"),
        (Code::NotFound, c"CUDA_ERROR_NOT_FOUND"),
        (Code::NotReady, c"CUDA_ERROR_NOT_READY"),
        (Code::IllegalAddress, c"CUDA_ERROR_ILLEGAL_ADDRESS"),
        (Code::CaptureUnsupported, c"CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"),
        (Code::CaptureInvalidated, c"CUDA_ERROR_STREAM_CAPTURE_INVALIDATED"),
    ];
    let known = names.into_iter().find(|(it, _)| *it as c_int == code);
    *name = known.map_or(ptr::null(), |(_, name)| name.as_ptr());
    known.map_or(Code::InvalidValue as c_int, |_| 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(code: c_int, meaning: &mut *const c_char) -> c_int {
    let status = cuGetErrorName(code, meaning);
    if status == 0 {
        *meaning = c"the test double refuses".as_ptr();
    }
    status
}

fn compute_capability() -> Answer<c_int> {
    let chip = driver::chip_or("sm_90");
    chip.strip_prefix("sm_").and_then(|it| it.parse().ok()).ok_or(Code::InvalidDevice)
}

/// A `CUdevice_attribute`, by number.
fn attribute(number: u32) -> Answer<c_int> {
    Ok(match number {
        // Threads in a block, and along x and y; along z; then blocks along each axis.
        1..=3 => 1024,
        4 => 64,
        5 => i32::MAX,
        6 | 7 => 65535,
        // The clocks of the multiprocessors and of the memory, in kilohertz.
        13 => 1_980_000,
        36 => 2_619_000,
        // Multiprocessors, and the threads that each holds.
        16 => 4,
        39 => 2048,
        75 => compute_capability()? / 10,
        76 => compute_capability()? % 10,
        97 => MOST_SHARED_BYTES.cast_signed(),
        _ => return Err(Code::InvalidValue),
    })
}

/// A refusal comes with the text of its log.
fn cubin(file: Option<&[u8]>) -> Result<Module, (Code, &'static str)> {
    let file = file.ok_or((Code::InvalidPtx, "the double compiles no PTX"))?;
    if env::var_os("DOUBLE_REFUSES_CUBINS").is_some() || !matches!(compute_capability(), Ok(90)) {
        return Err((Code::NoBinaryForGpu, "the double takes no cubin"));
    }
    Ok(file.into())
}

/// Writes as much of `text` as leaves room for a NUL.
unsafe fn write_string(to: *mut u8, size: usize, text: &str) {
    let bytes = text.bytes().take(size.saturating_sub(1)).chain([0]);
    // SAFETY: the caller has so many bytes there.
    (0..size).zip(bytes).for_each(|(at, byte)| unsafe { to.add(at).write(byte) });
}
