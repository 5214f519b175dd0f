//! Code that the runtime has loaded.

use super::memory::Resident;
use super::timeline::Timeline;
use super::{Hip, runtime};
use crate::device::{DeviceError, Program};
use crate::launch::{BadLaunch, Launch};
use hip_sys::hiprt::{hipFunction_t, hipModule_t};
use scopegen::ir::Kernel;
use std::cell::Cell;
use std::ffi::{CString, c_int, c_void};
use std::{ptr, time::Duration};

// The keys of a launch's `extra` list. They are macros, which hip-sys lacks.
const BUFFER_POINTER: *mut c_void = ptr::without_provenance_mut(1);
const BUFFER_SIZE: *mut c_void = ptr::without_provenance_mut(2);
const END: *mut c_void = ptr::without_provenance_mut(3);

/// The one kernel of a loaded module.
pub(super) struct Function<'a> {
    device: &'a Hip,
    kernel: Kernel<'a>,
    module: hipModule_t,
    function: hipFunction_t,
    /// That of the latest launch.
    dynamic_shared_bytes: Cell<u32>,
    /// The runtime may go on reading it until the module is unloaded.
    image: Vec<u8>,
}

impl<'a> Function<'a> {
    pub(super) fn load(
        device: &'a Hip,
        kernel: Kernel<'a>,
        image: Vec<u8>,
    ) -> Result<Self, DeviceError> {
        let name =
            CString::new(kernel.name()).map_err(|_| BadLaunch("a name contains NUL".into()))?;
        let (module, function) = (ptr::null_mut(), ptr::null_mut());
        let mut this =
            Self { device, kernel, module, function, dynamic_shared_bytes: Cell::new(0), image };
        device.enter()?;
        // SAFETY: the image is a whole ELF file that outlives the module, and the name ends in NUL.
        unsafe {
            runtime::load_module(&mut this.module, this.image.as_ptr().cast())?;
            runtime::find_function(&mut this.function, this.module, name.as_ptr())?;
        }
        Ok(this)
    }

    fn upload<'l>(&'l self, launch: &'l mut Launch) -> Result<Resident<'l>, DeviceError> {
        launch.check_against(&self.kernel, Some(self.device.target))?;
        self.device.limits.check_grid(launch.grid)?;
        let bytes = launch.dynamic_shared_bytes(&self.kernel, self.device.target)?;
        self.device.limits.check_shared(bytes.into())?;
        self.dynamic_shared_bytes.set(bytes);
        Resident::upload(self.device, launch)
    }

    /// The caller must [`wait`](Self::wait) before `memory` is dropped.
    fn enqueue(&self, memory: &Resident<'_>) -> Result<(), DeviceError> {
        let launch = memory.launch();
        if launch.is_empty() {
            return Ok(());
        }
        let mut arguments = launch.pack_arguments(&self.kernel, |it| memory.address(it));
        let mut size = arguments.len();
        let mut extra = [
            BUFFER_POINTER,
            arguments.as_mut_ptr().cast(),
            BUFFER_SIZE,
            (&raw mut size).cast(),
            END,
        ];
        let ([grid_x, grid_y, grid_z], [x, y, z]) = (launch.grid, self.kernel.block_size());
        let (stream, one_by_one, extra) = (ptr::null_mut(), ptr::null_mut(), extra.as_mut_ptr());
        // SAFETY: the arguments were checked against the kernel's, and the call copies them.
        // Whatever the kernel does, it has no address of host memory.
        Ok(unsafe {
            let (function, shared) = (self.function, self.dynamic_shared_bytes.get());
            runtime::launch(
                function, grid_x, grid_y, grid_z, x, y, z, shared, stream, one_by_one, extra,
            )
        }?)
    }

    fn wait(&self) -> Result<(), DeviceError> {
        // SAFETY: the call takes no arguments.
        unsafe { runtime::synchronise() }
            .map_err(|error| self.device.turns.record_fault(&self.kernel, error))
    }
}

impl Program for Function<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        let memory = self.upload(launch)?;
        self.enqueue(&memory)?;
        self.wait()?;
        memory.download()
    }

    fn repeat(&self, launch: &mut Launch, count: u32) -> Result<Vec<Duration>, DeviceError> {
        let memory = self.upload(launch)?;
        let timeline = Timeline::new(self.device, count)?;
        let queued = timeline.record(|| self.enqueue(&memory));
        // A fault also fails the calls after it, and it is the wait that names it.
        self.wait().and(queued)?;
        let times = timeline.intervals()?;
        memory.download().map(|()| times)
    }

    fn resident_blocks(&self) -> Result<Option<u32>, DeviceError> {
        let (threads, mut blocks) = (self.kernel.block_size().iter().product::<u32>() as c_int, 0);
        self.device.enter()?;
        let shared = self.dynamic_shared_bytes.get() as usize;
        // SAFETY: the function is loaded, and `blocks` is writable.
        unsafe { runtime::blocks_per_multiprocessor(&mut blocks, self.function, threads, shared) }?;
        Ok(Some(blocks.unsigned_abs() * self.device.limits.multiprocessors))
    }
}

impl Drop for Function<'_> {
    fn drop(&mut self) {
        if !self.module.is_null() {
            // SAFETY: the module is loaded, and every launch of it has been waited for.
            self.device.release(|| unsafe { runtime::unload_module(self.module) });
        }
    }
}
