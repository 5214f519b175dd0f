//! A test double of HIP's runtime library. `driver` says how it behaves.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are HIP's signatures")]

pub mod driver;

use driver::{Code, DEVICES, Handle, Launch, elf_file, explain, primary_context, require};
use scopegen_sim::cdna::{CodeObject as Module, Function};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

const VENDOR: &str = "HIP";
const FAULT: Code = Code::LaunchFailure;
/// A thread starts on device 0.
const FIRST_CONTEXT: Handle = if let Ok(context) = primary_context(0) { context } else { 0 };

driver::export! { driver:
    fn hipInit(flags: u32) {
        driver.start(flags)?;
        (0..DEVICES).try_for_each(|device| driver.retain_primary_context(device).map(drop))?
    }

    fn hipRuntimeGetVersion(version: &mut c_int) { *version = 60_342_131 }
    fn hipGetDeviceCount(count: &mut c_int) { *count = DEVICES }
    fn hipGetDevice(device: &mut c_int) { *device = driver.device()? }
    fn hipSetDevice(device: c_int) { driver.set_context(primary_context(device)?)? }
    fn hipDeviceSynchronize() { driver.wait_for_all()? }

    fn hipGetDeviceProperties(properties: &mut [u8; 792], device: c_int) {
        *properties = primary_context(device).map(|_| describe_device())?
    }

    fn hipMemGetInfo(free: &mut usize, total: &mut usize) { (*free, *total) = driver.memory()? }
    fn hipMalloc(address: &mut u64, size: usize) { *address = driver.allocate(size)? }
    fn hipFree(address: u64) { driver.free(address)? }
    fn hipMemsetD8Async(to: u64, byte: u8, size: usize, stream: Handle) { driver.fill(to, byte, size, stream)? }

    fn hipMemcpyHtoDAsync(to: u64, from: *const u8, size: usize, stream: Handle) {
        driver.copy_in(to, slice::from_raw_parts(from, size), stream)?
    }

    fn hipMemcpyDtoHAsync(to: *mut u8, from: u64, size: usize, stream: Handle) {
        driver.copy_out(slice::from_raw_parts_mut(to, size), from, stream)?
    }

    fn hipMemcpyDtoDAsync(to: u64, from: u64, size: usize, stream: Handle) {
        driver.copy_within(to, from, size, stream)?
    }

    fn hipStreamCreateWithFlags(stream: &mut Handle, flags: u32) { *stream = driver.create_stream(flags)? }
    fn hipStreamDestroy(stream: Handle) { driver.destroy_stream(stream)? }
    fn hipStreamSynchronize(stream: Handle) { driver.wait_for_stream(stream)? }

    fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: u32) {
        require(flags == 0)?;
        driver.hold_until(stream, event)?
    }

    fn hipEventCreateWithFlags(event: &mut Handle, flags: u32) {
        require(flags == 0)?;
        *event = driver.create_event()?
    }
    fn hipEventDestroy(event: Handle) { driver.destroy_event(event)? }
    fn hipEventRecord(event: Handle, stream: Handle) { driver.record(event, stream)? }
    fn hipEventSynchronize(event: Handle) { driver.wait_for_event(event)? }

    fn hipEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle) {
        *milliseconds = driver.milliseconds_between(start, end)?
    }

    fn hipStreamBeginCapture(stream: Handle, mode: u32) { driver.begin_capture(stream, mode)? }
    fn hipStreamIsCapturing(stream: Handle, status: &mut u32) { *status = driver.capture_status(stream)? }
    fn hipStreamEndCapture(stream: Handle, graph: &mut Handle) { *graph = driver.end_capture(stream)? }
    fn hipGraphInstantiateWithFlags(ready: &mut Handle, graph: Handle, flags: u64) { *ready = driver.instantiate(graph)? }
    fn hipGraphLaunch(ready: Handle, stream: Handle) { driver.replay(ready, stream)? }
    fn hipGraphExecDestroy(ready: Handle) { driver.destroy_graph(ready)? }
    fn hipGraphDestroy(graph: Handle) { driver.destroy_graph(graph)? }

    fn hipModuleLoadData(module: &mut Handle, image: *const u8) {
        let (file, target) = elf_file(image).zip(chip().parse().ok()).ok_or(Code::NoBinaryForGpu)?;
        *module = driver.load(|| Module::load(file, target).map_err(explain(Code::NoBinaryForGpu)))?
    }

    fn hipModuleUnload(module: Handle) { driver.unload(module)? }

    fn hipModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char) {
        let name = CStr::from_ptr(name).to_string_lossy();
        *function = driver.find(module, shared_bytes(), |it| it.function(&name).map_err(explain(Code::NotFound)))?
    }

    fn hipFuncGetAttribute(value: &mut u32, number: u32, function: Handle) {
        const REGISTERS: u32 = 4;
        require(number == REGISTERS)?;
        *value = driver.function(function)?.function.vector_registers()
    }

    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_int, function: Handle, threads: c_int, shared_bytes: usize
    ) {
        *blocks = driver.occupancy(function, shared_bytes)?
    }

    fn hipModuleLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        shared_bytes: u32, stream: Handle, one_by_one: *const c_void, extra: Option<&[*const u8; 5]>
    ) {
        let &[first_key, bytes, second_key, size, end] = extra.ok_or(Code::InvalidValue)?;
        require(one_by_one.is_null() && [first_key, second_key, end].map(<*const u8>::addr) == [1, 2, 3])?;
        let arguments = slice::from_raw_parts(bytes, size.cast::<usize>().read()).to_vec();
        require(arguments.len() == driver.function(function)?.function.argument_bytes())?;
        let (grid, block) = ([grid_x, grid_y, grid_z], [x, y, z]);
        driver.launch(Launch { function, grid, block, shared_bytes, arguments }, stream)?
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: c_int) -> *const c_char {
    let names = [
        (Code::InvalidValue, c"hipErrorInvalidValue"),
        (Code::OutOfMemory, c"hipErrorOutOfMemory"),
        (Code::NotInitialised, c"hipErrorNotInitialized"),
        (Code::InvalidDevice, c"hipErrorInvalidDevice"),
        (Code::NoBinaryForGpu, c"hipErrorNoBinaryForGpu"),
        (Code::InvalidHandle, c"hipErrorInvalidHandle"),
        (Code::NotFound, c"hipErrorNotFound"),
        (Code::NotReady, c"hipErrorNotReady"),
        (Code::LaunchFailure, c"hipErrorLaunchFailure"),
        (Code::CaptureUnsupported, c"hipErrorStreamCaptureUnsupported"),
        (Code::CaptureInvalidated, c"hipErrorStreamCaptureInvalidated"),
    ];
    let known = names.into_iter().find(|(it, _)| *it as c_int == code);
    known.map_or(c"hipErrorUnknown", |(_, name)| name).as_ptr()
}

fn chip() -> String {
    driver::chip_or("gfx942:sramecc+:xnack-")
}

fn shared_bytes() -> u32 {
    if chip().starts_with("gfx950") { 160 << 10 } else { 64 << 10 }
}

/// HIP 5's `hipDeviceProp_t`, by offset.
fn describe_device() -> [u8; 792] {
    let mut properties = [0; 792];
    let mut put =
        |offset: usize, bytes: &[u8]| properties[offset..][..bytes.len()].copy_from_slice(bytes);
    put(0, b"test double of HIP on the simulator");
    put(264, &shared_bytes().to_le_bytes());
    // Threads in a block, threads along each axis, and blocks along each axis.
    put(280, [1024, 1024, 1024, 1024, i32::MAX, 65536, 65536].map(i32::to_le_bytes).as_flattened());
    // The clocks of the multiprocessors and of the memory, in kilohertz.
    put(308, [2_100_000, 1_300_000].map(i32::to_le_bytes).as_flattened());
    // Multiprocessors, the size of the second-level cache, and the threads that a multiprocessor holds.
    put(336, [4, 4 << 20, 2048].map(i32::to_le_bytes).as_flattened());
    put(396, chip().as_bytes());
    properties
}
