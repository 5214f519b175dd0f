//! What the runtime asks of NVIDIA's driver.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes the traits' contract on to the driver"
)]

use super::{Cuda, tensor_map};
use crate::driver::common::{common_gpu_methods, impl_driver};
use crate::driver::library::{made, of_milliseconds, pointer};
use crate::driver::{Driver, EncodedMap, Failure, Gpu, Handle, Launch, Nameplate, Outcome};
use cust::sys::{CUfunction_attribute, CUjit_option};
use scopegen::ir::TensorMap;
use scopegen_sim::Matrix;
use std::ffi::CStr;
use std::ptr;
use std::time::Duration;

const LOG_SIZE: usize = 16 << 10;
const REGISTERS: CUfunction_attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS;

impl_driver!(Cuda);

impl Gpu for Cuda {
    common_gpu_methods!();

    fn identity(&self) -> Handle {
        self.context
    }

    fn nameplate(&self) -> Outcome<Nameplate> {
        self.nameplate_of(made(0, |it| unsafe { self.api.current_device(it) })?)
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
}
