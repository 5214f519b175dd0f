//! What the runtime asks of HIP.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "each passes the traits' contract on to the driver"
)]

use super::{Hip, Properties};
use crate::driver::common::{common_gpu_methods, impl_driver};
use crate::driver::library::{made, of_milliseconds, pointer};
use crate::driver::{Driver, EncodedMap, Failure, Gpu, Handle, Launch, Nameplate, Outcome};
use hip_sys::hiprt::hipFunction_attribute;
use scopegen::ir::TensorMap;
use scopegen_sim::Matrix;
use std::ffi::{CStr, c_void};
use std::ptr;
use std::time::Duration;

// The keys of a launch's `extra` list. They are macros, which hip-sys lacks.
const BUFFER_POINTER: *mut c_void = pointer(1);
const BUFFER_SIZE: *mut c_void = pointer(2);
const END: *mut c_void = pointer(3);

const REGISTERS: hipFunction_attribute = hipFunction_attribute::HIP_FUNC_ATTRIBUTE_NUM_REGS;

impl_driver!(Hip);

impl Gpu for Hip {
    common_gpu_methods!();

    fn identity(&self) -> Handle {
        self.ordinal as Handle
    }

    fn nameplate(&self) -> Outcome<Nameplate> {
        Ok(Properties::of(self.api, self.ordinal)?.nameplate)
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
}
