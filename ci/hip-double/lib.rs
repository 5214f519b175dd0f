//! A test double of HIP's runtime library, with two GPUs that are simulators. Preload it.
//!
//! It shares no declaration with device `hip`, and is strict where the real library would let a
//! mistake pass. A thread has no GPU until it sets one. Launches run only when something waits for
//! them. Whatever is still held when the process ends is reported.
//!
//! | Variable | Effect |
//! |---|---|
//! | `HIP_DOUBLE_CHIP` | the chip that it claims to have, in place of gfx942 |
//! | `HIP_DOUBLE_FAIL` | the call of this name fails, with a code that is newer than hip-sys |

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are HIP's signatures")]

mod runtime;

use runtime::{Code, Launch, Runtime};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{LazyLock, Mutex};
use std::{env, slice};

/// Device addresses and handles are plain numbers, which the host cannot follow.
type Handle = u64;

static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| {
    unsafe extern "C" {
        safe fn atexit(callback: extern "C" fn()) -> c_int;
    }
    extern "C" fn report_leaks() {
        RUNTIME.try_lock().iter().for_each(|runtime| runtime.report_leaks());
    }
    atexit(report_leaks);
    Mutex::default()
});

fn answer(name: &str, call: impl FnOnce(&mut Runtime) -> Result<(), Code>) -> c_int {
    if env::var_os("HIP_DOUBLE_FAIL").is_some_and(|failing| failing == name) {
        return Code::Recent as c_int;
    }
    call(&mut RUNTIME.lock().unwrap()).map_or_else(|code| code as c_int, |()| 0)
}

/// Exports each function, whose body may use `?` and the pointers that HIP's contract makes valid.
macro_rules! export {
    ($runtime:ident: $(fn $name:ident($($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, unused_variables, reason = "the bodies differ")]
        unsafe extern "C" fn $name($($parameter: $type),*) -> c_int {
            answer(stringify!($name), |$runtime| {
                unsafe { $body };
                Ok(())
            })
        }
    )*};
}

export! { runtime:
    fn hipInit(flags: u32) { require(flags == 0)? }
    fn hipRuntimeGetVersion(version: &mut c_int) { *version = 60_342_131 }
    fn hipGetDeviceCount(count: &mut c_int) { *count = runtime::DEVICES }
    fn hipSetDevice(device: c_int) { runtime::set_device(device)? }
    fn hipDeviceSynchronize() { runtime.synchronise()? }

    fn hipGetDeviceProperties(properties: &mut [u8; 792], device: c_int) {
        require((0..runtime::DEVICES).contains(&device))?;
        *properties = describe_device();
    }

    fn hipMalloc(address: &mut Handle, size: usize) { *address = runtime.allocate(size)? }
    fn hipFree(address: Handle) { runtime.free(address)? }

    fn hipMemcpyHtoD(to: Handle, from: *const u8, size: usize) {
        runtime.bytes(to, size)?.copy_from_slice(slice::from_raw_parts(from, size))
    }

    fn hipMemcpyDtoH(to: *mut u8, from: Handle, size: usize) {
        slice::from_raw_parts_mut(to, size).copy_from_slice(runtime.bytes(from, size)?)
    }

    fn hipModuleLoadData(module: &mut Handle, image: *const u8) {
        *module = runtime.load(slice::from_raw_parts(image, elf_size(image)))?
    }

    fn hipModuleUnload(module: Handle) { runtime.unload(module)? }

    fn hipModuleGetFunction(function: &mut Handle, module: Handle, name: *const c_char) {
        *function = runtime.find(module, &CStr::from_ptr(name).to_string_lossy())?
    }

    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_int, function: Handle, threads: c_int, shared_bytes: usize
    ) {
        runtime.function(function)?;
        *blocks = 1;
    }

    fn hipModuleLaunchKernel(
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, x: u32, y: u32, z: u32,
        shared_bytes: u32, stream: Handle, one_by_one: *const c_void, extra: Option<&[*const u8; 5]>
    ) {
        require(stream == 0 && one_by_one.is_null())?;
        let &[first_key, bytes, second_key, size, end] = extra.ok_or(Code::InvalidValue)?;
        require([first_key, second_key, end].map(<*const u8>::addr) == [1, 2, 3])?;
        let arguments = slice::from_raw_parts(bytes, size.cast::<usize>().read()).to_vec();
        let (grid, block) = ([grid_x, grid_y, grid_z], [x, y, z]);
        runtime.launch(Launch { function, grid, block, shared_bytes, arguments })?
    }

    fn hipEventCreate(event: &mut Handle) { *event = runtime.create_event()? }
    fn hipEventRecord(event: Handle, stream: Handle) { require(stream == 0)?; runtime.record(event)? }
    fn hipEventDestroy(event: Handle) { runtime.destroy_event(event)? }

    fn hipEventElapsedTime(milliseconds: &mut f32, start: Handle, end: Handle) {
        *milliseconds = (runtime.time_of(end)? - runtime.time_of(start)?).as_secs_f32() * 1e3
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(code: c_int) -> *const c_char {
    Code::name(code).as_ptr()
}

fn require(holds: bool) -> Result<(), Code> {
    if holds { Ok(()) } else { Err(Code::InvalidValue) }
}

/// HIP 5's `hipDeviceProp_t`, by offset.
fn describe_device() -> [u8; 792] {
    let mut properties = [0; 792];
    let mut put =
        |offset: usize, bytes: &[u8]| properties[offset..][..bytes.len()].copy_from_slice(bytes);
    let chip = runtime::chip();
    let shared_kib: u64 = if chip.starts_with("gfx950") { 160 } else { 64 };
    put(0, b"test double of HIP on the simulator");
    put(264, &(shared_kib << 10).to_le_bytes());
    // Threads in a block, threads along each axis, and blocks along each axis.
    put(280, [1024, 1024, 1024, 1024, i32::MAX, 65536, 65536].map(i32::to_le_bytes).as_flattened());
    // Multiprocessors.
    put(336, &4_i32.to_le_bytes());
    put(396, chip.as_bytes());
    properties
}

/// The call that loads a code object is not told its size, and takes it to end with the section table.
unsafe fn elf_size(image: *const u8) -> usize {
    // SAFETY: the image starts with an ELF header.
    let (table, sections) = unsafe {
        (image.add(40).cast::<u64>().read_unaligned(), image.add(60).cast::<u16>().read_unaligned())
    };
    table as usize + 64 * usize::from(sections)
}
