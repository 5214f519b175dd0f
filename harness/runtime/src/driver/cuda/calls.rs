//! What the runtime asks of NVIDIA's driver.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes the traits' contract on to the driver"
)]

use super::{Cuda, tensor_map};
use crate::driver::library::{made, of_milliseconds, pointer};
use crate::driver::{Driver, EncodedMap, Failure, Gpu, Handle, Launch, Outcome};
use cust::sys::{CUfunction_attribute, CUjit_option};
use scopegen::ir::TensorMap;
use scopegen_sim::Matrix;
use std::ffi::CStr;
use std::ptr;
use std::time::Duration;

/// The default stream does not wait for one with this flag.
const NON_BLOCKING: u32 = 1;
const LOG_SIZE: usize = 16 << 10;

impl Driver for Cuda {
    fn allocate(&self, size: usize) -> Outcome<u64> {
        made(0, |it| unsafe { self.api.allocate(it, size) })
    }

    unsafe fn free(&self, address: u64, _: usize) -> Outcome {
        unsafe { self.api.free(address) }
    }

    unsafe fn clear(&self, address: u64, size: usize, stream: Handle) -> Outcome {
        unsafe { self.api.fill(address, 0, size, pointer(stream)) }
    }

    unsafe fn copy_in(&self, to: u64, from: &[u8], stream: Handle) -> Outcome {
        unsafe { self.api.copy_in(to, from.as_ptr().cast(), from.len(), pointer(stream)) }
    }

    unsafe fn copy_out(&self, to: &mut [u8], from: u64, stream: Handle) -> Outcome {
        unsafe { self.api.copy_out(to.as_mut_ptr().cast(), from, to.len(), pointer(stream)) }
    }

    unsafe fn copy_within(&self, to: u64, from: u64, size: usize, stream: Handle) -> Outcome {
        unsafe { self.api.copy_within(to, from, size, pointer(stream)) }
    }

    fn create_stream(&self) -> Outcome<Handle> {
        made(ptr::null_mut(), |it| unsafe { self.api.create_stream(it, NON_BLOCKING) })
            .map(|it| it.addr())
    }

    unsafe fn destroy_stream(&self, stream: Handle) -> Outcome {
        unsafe { self.api.destroy_stream(pointer(stream)) }
    }

    unsafe fn wait_for_stream(&self, stream: Handle) -> Outcome {
        unsafe { self.api.wait_for_stream(pointer(stream)) }
    }

    fn wait_for_all(&self) -> Outcome {
        unsafe { self.api.wait_for_all() }
    }

    fn create_event(&self) -> Outcome<Handle> {
        made(ptr::null_mut(), |it| unsafe { self.api.create_event(it, 0) }).map(|it| it.addr())
    }

    unsafe fn destroy_event(&self, event: Handle) -> Outcome {
        unsafe { self.api.destroy_event(pointer(event)) }
    }

    unsafe fn record_event(&self, event: Handle, stream: Handle) -> Outcome {
        unsafe { self.api.record_event(pointer(event), pointer(stream)) }
    }

    unsafe fn hold_until(&self, stream: Handle, event: Handle) -> Outcome {
        unsafe { self.api.hold_until(pointer(stream), pointer(event), 0) }
    }

    unsafe fn wait_for_event(&self, event: Handle) -> Outcome {
        unsafe { self.api.wait_for_event(pointer(event)) }
    }

    unsafe fn time_between(&self, start: Handle, end: Handle) -> Outcome<Duration> {
        made(0.0, |it| unsafe { self.api.time_between(it, pointer(start), pointer(end)) })
            .map(of_milliseconds)
    }
}

impl Gpu for Cuda {
    fn identity(&self) -> Handle {
        self.context
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn enter(&self) -> Outcome<Option<Handle>> {
        let current = made(ptr::null_mut(), |it| unsafe { self.api.current_context(it) })?.addr();
        if current == self.context {
            return Ok(None);
        }
        unsafe { self.api.set_context(pointer(self.context)) }?;
        // A thread that had none keeps the one that other libraries would give it, which spares later calls the change.
        Ok((current != 0 || self.retained != Some(0)).then_some(current))
    }

    unsafe fn return_to(&self, displaced: Handle) -> Outcome {
        unsafe { self.api.set_context(pointer(displaced)) }
    }

    /// Runs the driver's JIT on PTX, or loads a cubin as it is.
    unsafe fn load(&self, image: &[u8]) -> Outcome<Handle> {
        let mut log = vec![0_u8; LOG_SIZE];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        // The driver takes the size in place of a pointer.
        let mut values = [log.as_mut_ptr().cast(), pointer(LOG_SIZE)];
        let (count, image) = (options.len() as u32, image.as_ptr().cast());
        let load = |it| unsafe {
            self.api.load_module(it, image, count, options.as_mut_ptr(), values.as_mut_ptr())
        };
        made(ptr::null_mut(), load).map(|it| it.addr()).map_err(|failure| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Failure { message: format!("{}\n{log}", failure.message).trim_end().into(), ..failure }
        })
    }

    unsafe fn allow_dynamic_shared(&self, function: Handle, bytes: u32) -> Outcome {
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        unsafe {
            self.api.set_function_attribute(pointer(function), attribute, bytes.cast_signed())
        }
    }

    fn encode(&self, map: TensorMap, matrix: Matrix) -> Outcome<EncodedMap> {
        tensor_map::encode(self.api, map, matrix)
    }

    /// The arguments go one by one, so that the driver places a tensor map as a later GPU needs.
    unsafe fn launch(&self, launch: Launch<'_>) -> Outcome {
        let Launch {
            function,
            grid: [grid_x, grid_y, grid_z],
            block: [x, y, z],
            shared_bytes,
            stream,
            each,
            ..
        } = launch;
        let (function, stream, each) = (pointer(function), pointer(stream), each.as_mut_ptr());
        unsafe {
            self.api.launch(
                function,
                grid_x,
                grid_y,
                grid_z,
                x,
                y,
                z,
                shared_bytes,
                stream,
                each,
                ptr::null_mut(),
            )
        }
    }

    fn free_memory(&self) -> Outcome<u64> {
        made(0, |it| unsafe { self.api.memory(it, &mut 0) }).map(|it| it as u64)
    }

    unsafe fn is_capturing(&self, stream: Handle) -> Outcome<bool> {
        made(0_u32, |it| unsafe { self.api.capture_status(pointer(stream), it.cast()) })
            .map(|it| it != 0)
    }

    unsafe fn unload(&self, module: Handle) -> Outcome {
        // The driver does not promise to wait by itself.
        self.wait_for_all()?;
        unsafe { self.api.unload_module(pointer(module)) }
    }

    unsafe fn find_function(&self, module: Handle, name: &CStr) -> Outcome<Handle> {
        made(ptr::null_mut(), |it| unsafe {
            self.api.find_function(it, pointer(module), name.as_ptr())
        })
        .map(|it| it.addr())
    }

    unsafe fn blocks_per_multiprocessor(
        &self,
        function: Handle,
        threads: u32,
        shared_bytes: u32,
    ) -> Outcome<u32> {
        let (function, threads, bytes) =
            (pointer(function), threads.cast_signed(), shared_bytes as usize);
        made(0, |it| unsafe { self.api.blocks_per_multiprocessor(it, function, threads, bytes) })
            .map(i32::unsigned_abs)
    }
}
