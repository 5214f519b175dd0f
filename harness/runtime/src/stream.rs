//! Queues of work.

use crate::driver::Handle;
use crate::{Arguments, BadLaunch, Buffer, Context, Element, Error, Event, Grid, Module};
use std::io::{self, Write};

/// A queue of launches and copies, which the device does in order. Those of different streams may overlap.
///
/// On the interpreter and the simulators, each is done before its call returns.
#[derive(Debug)]
pub struct Stream {
    pub(crate) context: Context,
    pub(crate) handle: Handle,
    is_ours: bool,
}

impl Context {
    /// The driver's own stream, which is the same for every caller.
    pub fn default_stream(&self) -> Stream {
        Stream { context: self.clone(), handle: 0, is_ours: false }
    }

    /// A new stream, which waits for no other.
    ///
    /// # Errors
    ///
    /// If the driver refuses.
    pub fn new_stream(&self) -> Result<Stream, Error> {
        let handle = self.call(|driver| driver.create_stream())?;
        Ok(Stream { context: self.clone(), handle, is_ours: true })
    }

    /// The caller's `CUstream` or `hipStream_t`, which stays the caller's. It may be capturing a graph.
    ///
    /// # Safety
    ///
    /// It must be a stream of this context, and outlive the result.
    pub unsafe fn adopt_stream(&self, handle: usize) -> Stream {
        Stream { context: self.clone(), handle, is_ours: false }
    }
}

impl Stream {
    /// Checks a launch of `module`, and queues it. On a GPU this neither waits nor allocates, except when a kernel
    /// with the `cubecl` convention makes room for its tables, or if the kernel has a `print` or an `assert`. Then it
    /// waits for the launch, and writes the lines to standard output.
    ///
    /// The checks keep a checked kernel within its arrays. A kernel that asks for unchecked accesses is trusted: on a GPU
    /// a wrong one can write any memory that the GPU can reach.
    ///
    /// A CUDA graph that captures the launch needs the module and the buffers for as long as it is replayed.
    ///
    /// # Errors
    ///
    /// [`Error::Launch`] if the grid or an argument does not fit, and then nothing is launched.
    /// [`Error::Fault`] if this kernel has faulted or, on a GPU, an earlier one.
    /// [`Error::Assertion`] if an `assert` has failed.
    pub fn launch(
        &self,
        module: &Module,
        grid: impl Into<Grid>,
        arguments: impl Arguments,
    ) -> Result<(), Error> {
        let mut lines = String::new();
        let outcome = self.launch_printing(module, grid, arguments, &mut lines);
        if !lines.is_empty() {
            // A closed pipe is no fault of the launch.
            _ = io::stdout().write_all(lines.as_bytes());
        }
        outcome
    }

    /// Like [`launch`](Self::launch), but what the kernel prints is added to `lines`, even if it then fails.
    ///
    /// # Errors
    ///
    /// Those of [`launch`](Self::launch).
    pub fn launch_printing(
        &self,
        module: &Module,
        grid: impl Into<Grid>,
        arguments: impl Arguments,
        lines: &mut String,
    ) -> Result<(), Error> {
        arguments.with(|arguments| module.launch(self, grid.into().0, arguments, lines))
    }

    /// Waits for all that has been queued.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], with the kernel's name, if one has faulted.
    pub fn synchronise(&self) -> Result<(), Error> {
        // SAFETY: the stream exists.
        self.context
            .wait(Some(self.handle), |driver| unsafe { driver.wait_for_stream(self.handle) })
    }

    /// Copies `elements` to `buffer` after all that has been queued, and waits for that.
    ///
    /// # Errors
    ///
    /// If the lengths or the devices differ, or a kernel has faulted.
    pub fn write<T: Element>(&self, buffer: &mut Buffer<T>, elements: &[T]) -> Result<(), Error> {
        self.check_copy(buffer, elements.len())?;
        let (to, from) = (buffer.address, bytemuck::cast_slice(elements));
        // SAFETY: the sizes agree, and `elements` outlives the wait.
        self.context.call(|driver| unsafe { driver.copy_in(to, from, self.handle) })?;
        self.synchronise()
    }

    /// Copies `buffer` to `elements` after all that has been queued, and waits for that.
    ///
    /// # Errors
    ///
    /// If the lengths or the devices differ, or a kernel has faulted.
    pub fn read<T: Element>(&self, buffer: &Buffer<T>, elements: &mut [T]) -> Result<(), Error> {
        self.check_copy(buffer, elements.len())?;
        let (to, from) = (bytemuck::cast_slice_mut(elements), buffer.address);
        // SAFETY: the sizes agree, and `elements` outlives the wait.
        self.context.call(|driver| unsafe { driver.copy_out(to, from, self.handle) })?;
        self.synchronise()
    }

    /// Queues a copy of one buffer to another.
    ///
    /// # Errors
    ///
    /// If the lengths or the devices differ.
    pub fn copy<T: Element>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<(), Error> {
        self.check_copy(from, to.len())?;
        self.check_copy(to, from.len())?;
        // SAFETY: the sizes agree, and the buffers are apart.
        self.context.call(|driver| unsafe {
            driver.copy_within(to.address, from.address, to.size(), self.handle)
        })
    }

    /// Moves `event` to the end of what has been queued.
    ///
    /// # Errors
    ///
    /// If it is another device's.
    pub fn record(&self, event: &mut Event) -> Result<(), Error> {
        self.context.check_owns("the event", &event.context)?;
        // SAFETY: both exist, in this context.
        self.context.call(|driver| unsafe { driver.record_event(event.handle, self.handle) })?;
        event.is_recorded = true;
        Ok(())
    }

    /// Holds back what is queued from now on until the device has passed `event`. The caller does not wait.
    ///
    /// # Errors
    ///
    /// If it is another device's.
    pub fn wait_for(&self, event: &Event) -> Result<(), Error> {
        self.context.check_owns("the event", &event.context)?;
        // SAFETY: both exist, in this context.
        self.context.call(|driver| unsafe { driver.hold_until(self.handle, event.handle) })
    }

    /// Whether a graph is capturing what is queued on it, which then does not run yet.
    ///
    /// # Errors
    ///
    /// If the driver refuses.
    pub fn is_capturing(&self) -> Result<bool, Error> {
        let Some(gpu) = self.context.gpu() else { return Ok(false) };
        // SAFETY: the stream exists.
        self.context.call(|_| unsafe { gpu.is_capturing(self.handle) })
    }

    /// Its `CUstream` or `hipStream_t`, for other libraries on the same device.
    pub const fn handle(&self) -> usize {
        self.handle
    }

    fn check_copy<T>(&self, buffer: &Buffer<T>, len: usize) -> Result<(), BadLaunch> {
        self.context.check_owns("the buffer", &buffer.context)?;
        if buffer.len() != len {
            return Err(BadLaunch(format!(
                "the buffer has {} elements, but the other side of the copy has {len}",
                buffer.len()
            )));
        }
        Ok(())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.is_ours {
            // SAFETY: it was created once. The driver finishes what it holds.
            self.context.release(|driver| unsafe { driver.destroy_stream(self.handle) });
        }
    }
}
