//! Code that the driver has loaded.

use super::{Crowd, Cuda, Resident, driver, event};
use crate::device::{DeviceError, Program};
use crate::launch::{BadLaunch, Launch};
use cust::sys::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule, CUstream};
use scopegen::ir::Kernel;
use std::cell::Cell;
use std::ffi::{CString, c_int, c_void};
use std::ptr;
use std::time::{Duration, Instant};

const LOG_SIZE: usize = 16 << 10;

/// An entry point in a loaded module.
#[derive(Debug)]
pub(crate) struct Function<'a> {
    device: &'a Cuda,
    kernel: Kernel<'a>,
    module: CUmodule,
    function: CUfunction,
    /// If launches size it, that of the latest.
    dynamic_shared_bytes: Cell<u32>,
    load_time: Duration,
    /// What runs beside it.
    crowd: Option<Box<Crowd<'a>>>,
}

impl<'a> Function<'a> {
    /// Loads PTX or a cubin in which `entry` takes the arguments and block size of `kernel`.
    pub(crate) fn load(
        device: &'a Cuda,
        kernel: Kernel<'a>,
        image: &[u8],
        entry: &str,
    ) -> Result<Self, DeviceError> {
        let entry = CString::new(entry).map_err(|_| BadLaunch("a name contains NUL".into()))?;
        device.enter()?;
        let start = Instant::now();
        let module = load_module(image)?;
        let mut loaded = Self {
            device,
            kernel,
            module,
            function: ptr::null_mut(),
            dynamic_shared_bytes: Cell::new(0),
            load_time: Duration::ZERO,
            crowd: None,
        };
        // SAFETY: the module is loaded, and the name ends in NUL.
        unsafe { driver::find_function(&mut loaded.function, module, entry.as_ptr()) }?;
        loaded.load_time = start.elapsed();
        Ok(loaded)
    }

    /// Gives each of its launches from now on this much shared memory beside what its code declares.
    pub(super) fn set_dynamic_shared(&self, bytes: u32) -> Result<(), DeviceError> {
        if bytes > self.dynamic_shared_bytes.get() {
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            unsafe { driver::set_function_attribute(self.function, attribute, bytes as c_int) }?;
        }
        self.dynamic_shared_bytes.set(bytes);
        Ok(())
    }

    pub(super) fn with_crowd(mut self, crowd: Option<Crowd<'a>>) -> Self {
        self.crowd = crowd.map(Box::new);
        self
    }

    /// Launches it on memory that is already on the GPU, and waits for its end.
    pub(crate) fn launch(&self, memory: &Resident<'_>) -> Result<(), DeviceError> {
        self.prepare(memory.launch())?;
        self.enqueue(memory)?;
        self.wait()
    }

    /// Launches it `count` times on such memory, and gives the GPU's time for each.
    pub(crate) fn times(
        &self,
        memory: &Resident<'_>,
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        self.prepare(memory.launch())?;
        event::time_each(count, || self.enqueue(memory), || self.wait())
    }

    /// Checks the launch, and asks for its shared memory.
    fn prepare(&self, launch: &Launch) -> Result<(), DeviceError> {
        launch.check_against(&self.kernel, Some(self.device.target))?;
        self.device.limits.check_grid(launch.grid)?;
        if self.kernel.launch_shared().is_none() {
            return Ok(());
        }
        let bytes = launch.dynamic_shared_bytes(&self.kernel, self.device.target)?;
        self.device.limits.check_shared(bytes.into())?;
        self.device.enter()?;
        self.set_dynamic_shared(bytes)
    }

    fn wait(&self) -> Result<(), DeviceError> {
        // SAFETY: the call takes no arguments.
        unsafe { driver::synchronise() }
            .map_err(|error| self.device.turns.record_fault(&self.kernel, error))
    }

    /// The caller must [`prepare`](Self::prepare) the launch first, and [`wait`](Self::wait) before
    /// `memory` is dropped. The arguments go one by one, so the driver places them.
    fn enqueue(&self, memory: &Resident<'_>) -> Result<(), DeviceError> {
        let launch = memory.launch();
        if launch.is_empty() {
            return Ok(());
        }
        self.device.enter()?;
        let mut values = memory.arguments(&self.kernel)?;
        let mut arguments: Vec<*mut c_void> =
            values.iter_mut().map(|value| ptr::from_mut(value).cast()).collect();
        self.crowd.iter().try_for_each(|crowd| crowd.start())?;
        // SAFETY: the arguments were checked against the kernel's.
        unsafe { self.start(launch.grid, &mut arguments, ptr::null_mut()) }
    }

    /// # Safety
    ///
    /// `arguments` point to those that the kernel takes, and `stream` is null or of this context.
    pub(super) unsafe fn start(
        &self,
        [grid_x, grid_y, grid_z]: [u32; 3],
        arguments: &mut [*mut c_void],
        stream: CUstream,
    ) -> Result<(), DeviceError> {
        let ([x, y, z], shared) = (self.kernel.block_size(), self.dynamic_shared_bytes.get());
        let (function, arguments, extra) = (self.function, arguments.as_mut_ptr(), ptr::null_mut());
        // SAFETY: the arguments outlive the call. Whatever the kernel does, it has no address of host memory.
        Ok(unsafe {
            driver::launch(
                function, grid_x, grid_y, grid_z, x, y, z, shared, stream, arguments, extra,
            )
        }?)
    }
}

/// Runs the driver's JIT on PTX, or loads a cubin as it is.
fn load_module(image: &[u8]) -> Result<CUmodule, DeviceError> {
    let image = [image, &[0]].concat();
    let mut log = vec![0u8; LOG_SIZE];
    let mut options =
        [CUjit_option::CU_JIT_ERROR_LOG_BUFFER, CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    // The driver takes the size in place of a pointer.
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(LOG_SIZE)];
    let mut module = ptr::null_mut();
    // SAFETY: the image ends in NUL, each option has its value, and the log has the size given.
    let loaded = unsafe {
        let (count, image) = (options.len() as u32, image.as_ptr().cast());
        driver::load_module(&mut module, image, count, options.as_mut_ptr(), values.as_mut_ptr())
    };
    loaded.map(|()| module).map_err(|error| {
        let log = log.split(|byte| *byte == 0).next().unwrap_or_default();
        let report = format!("{error}\n{}", String::from_utf8_lossy(log));
        DeviceError::Driver(report.trim_end().into())
    })
}

impl Program for Function<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        self.prepare(launch)?;
        let mut memory = Resident::upload(self.device, launch)?;
        self.enqueue(&memory)?;
        self.wait()?;
        memory.download()
    }

    fn repeat(&self, launch: &mut Launch, count: u32) -> Result<Vec<Duration>, DeviceError> {
        self.prepare(launch)?;
        let mut memory = Resident::upload(self.device, launch)?;
        let times = event::time_each(count, || self.enqueue(&memory), || self.wait())?;
        memory.download().map(|()| times)
    }

    fn load_time(&self) -> Option<Duration> {
        Some(self.load_time)
    }

    fn resident_blocks(&self) -> Result<Option<u32>, DeviceError> {
        let (threads, mut blocks) = (self.kernel.block_size().iter().product::<u32>() as c_int, 0);
        self.device.enter()?;
        let shared = self.dynamic_shared_bytes.get() as usize;
        // SAFETY: the function is loaded, and `blocks` is writable.
        unsafe { driver::blocks_per_multiprocessor(&mut blocks, self.function, threads, shared) }?;
        Ok(Some(blocks.unsigned_abs() * self.device.limits.multiprocessors))
    }
}

impl Drop for Function<'_> {
    fn drop(&mut self) {
        if self.device.enter().is_ok() {
            // SAFETY: the module is loaded, and every launch of it has been waited for.
            let _ = unsafe { driver::unload_module(self.module) };
        }
    }
}
