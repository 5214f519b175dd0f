//! What the runtime asks of HIP.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes the traits' contract on to the driver"
)]

use super::Hip;
use crate::driver::library::{made, of_milliseconds, pointer};
use crate::driver::{Driver, EncodedMap, Failure, Gpu, Handle, Launch, Outcome};
use scopegen::ir::TensorMap;
use scopegen_sim::Matrix;
use std::ffi::{CStr, c_void};
use std::ptr;
use std::time::Duration;

/// The default stream does not wait for one with this flag.
const NON_BLOCKING: u32 = 1;

// The keys of a launch's `extra` list. They are macros, which hip-sys lacks.
const BUFFER_POINTER: *mut c_void = pointer(1);
const BUFFER_SIZE: *mut c_void = pointer(2);
const END: *mut c_void = pointer(3);

impl Driver for Hip {
    fn allocate(&self, size: usize) -> Outcome<u64> {
        made(ptr::null_mut(), |it| unsafe { self.api.allocate(it, size) })
            .map(|it| it.addr() as u64)
    }

    unsafe fn free(&self, address: u64, _: usize) -> Outcome {
        unsafe { self.api.free(pointer(address as usize)) }
    }

    unsafe fn clear(&self, address: u64, size: usize, stream: Handle) -> Outcome {
        unsafe { self.api.fill(pointer(address as usize), 0, size, pointer(stream)) }
    }

    unsafe fn copy_in(&self, to: u64, from: &[u8], stream: Handle) -> Outcome {
        unsafe {
            self.api.copy_in(
                pointer(to as usize),
                from.as_ptr().cast_mut().cast(),
                from.len(),
                pointer(stream),
            )
        }
    }

    unsafe fn copy_out(&self, to: &mut [u8], from: u64, stream: Handle) -> Outcome {
        unsafe {
            self.api.copy_out(
                to.as_mut_ptr().cast(),
                pointer(from as usize),
                to.len(),
                pointer(stream),
            )
        }
    }

    unsafe fn copy_within(&self, to: u64, from: u64, size: usize, stream: Handle) -> Outcome {
        unsafe {
            self.api.copy_within(
                pointer(to as usize),
                pointer(from as usize),
                size,
                pointer(stream),
            )
        }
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
        made(ptr::null_mut(), |it| unsafe { self.api.create_event(it) }).map(|it| it.addr())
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

impl Gpu for Hip {
    fn identity(&self) -> Handle {
        self.ordinal as Handle
    }

    fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    fn enter(&self) -> Outcome<Option<Handle>> {
        let current = made(0, |it| unsafe { self.api.current_device(it) })?;
        if current == self.ordinal {
            return Ok(None);
        }
        unsafe { self.api.set_device(self.ordinal) }.map(|()| Some(current as Handle))
    }

    unsafe fn return_to(&self, displaced: Handle) -> Outcome {
        unsafe { self.api.set_device(displaced as i32) }
    }

    unsafe fn load(&self, image: &[u8]) -> Outcome<Handle> {
        made(ptr::null_mut(), |it| unsafe { self.api.load_module(it, image.as_ptr().cast()) })
            .map(|it| it.addr())
    }

    /// A launch may have all that there is, without asking.
    unsafe fn allow_dynamic_shared(&self, _: Handle, _: u32) -> Outcome {
        Ok(())
    }

    fn encode(&self, _: TensorMap, _: Matrix) -> Outcome<EncodedMap> {
        Err(Failure { message: "AMD's GPUs have no tensor maps".into(), is_fault: false })
    }

    unsafe fn launch(&self, launch: Launch<'_>) -> Outcome {
        let Launch {
            function,
            grid: [grid_x, grid_y, grid_z],
            block: [x, y, z],
            shared_bytes,
            stream,
            packed,
            ..
        } = launch;
        let mut size = packed.len();
        let mut extra = [
            BUFFER_POINTER,
            packed.as_ptr().cast_mut().cast(),
            BUFFER_SIZE,
            (&raw mut size).cast(),
            END,
        ];
        let (function, stream, extra) = (pointer(function), pointer(stream), extra.as_mut_ptr());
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
                ptr::null_mut(),
                extra,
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
        // HIP does not promise to wait by itself.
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
