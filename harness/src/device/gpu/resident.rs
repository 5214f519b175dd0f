//! A launch's allocations, on the GPU.

use super::Gpu;
use crate::device::DeviceError;
use crate::launch::{GUARD_SIZE, Launch};
use scopegen_runtime::{Buffer, Stream, raw};
use std::sync::{MutexGuard, PoisonError};

/// A launch's memory that stays on a GPU between its runs, while other launches have their turns. It starts empty.
#[derive(Debug, Default)]
pub struct Kept(Option<(Stream, Vec<Buffer<u8>>)>);

impl Kept {
    /// Brings the launch's allocations up to date with its runs so far.
    pub fn fetch(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        self.0.iter().try_for_each(|(stream, buffers)| download(stream, buffers, launch))
    }
}

fn download(
    stream: &Stream,
    buffers: &[Buffer<u8>],
    launch: &mut Launch,
) -> Result<(), DeviceError> {
    let mut pairs = buffers.iter().zip(&mut launch.allocations);
    pairs.try_for_each(|(buffer, allocation)| stream.read(buffer, allocation.guarded_mut()))
}

/// Copies of a launch's allocations, guard bytes included. While it lives, it has the GPU to itself.
#[derive(Debug)]
pub(crate) struct Resident<'a> {
    gpu: &'a Gpu,
    launch: &'a mut Launch,
    buffers: Vec<Buffer<u8>>,
    _turn: MutexGuard<'a, ()>,
}

impl<'a> Resident<'a> {
    /// Waits for its turn, and returns once the copies have arrived.
    pub(crate) fn upload(gpu: &'a Gpu, launch: &'a mut Launch) -> Result<Self, DeviceError> {
        Self::resume(gpu, launch, Kept::default())
    }

    /// Calls `run` with the memory that has been `kept` for this launch, or else with a copy, and keeps that.
    pub(super) fn keeping<T>(
        gpu: &'a Gpu,
        (launch, kept): (&'a mut Launch, &mut Kept),
        run: impl FnOnce(&Self) -> Result<T, DeviceError>,
    ) -> Result<T, DeviceError> {
        let memory = Self::resume(gpu, launch, std::mem::take(kept))?;
        let outcome = run(&memory);
        *kept = Kept(Some((gpu.context.default_stream(), memory.buffers)));
        outcome
    }

    fn resume(gpu: &'a Gpu, launch: &'a mut Launch, kept: Kept) -> Result<Self, DeviceError> {
        let turn = gpu.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let uploads = launch.allocations.iter_mut().map(|it| gpu.context.upload(it.guarded_mut()));
        let buffers = kept.0.map_or_else(|| uploads.collect(), |(_, buffers)| Ok(buffers))?;
        Ok(Self { gpu, buffers, launch, _turn: turn })
    }

    /// Copies everything back into the launch.
    pub(crate) fn download(&mut self) -> Result<(), DeviceError> {
        download(&self.gpu.stream, &self.buffers, self.launch)
    }

    /// Further copies of what the allocations hold now.
    pub(super) fn duplicate(&self) -> Result<Vec<Buffer<u8>>, DeviceError> {
        let duplicate = |buffer: &Buffer<u8>| {
            let mut copy = self.gpu.context.zeros(buffer.len())?;
            self.gpu.stream.copy(buffer, &mut copy).map(|()| copy)
        };
        self.buffers.iter().map(duplicate).collect()
    }

    /// Queues a copy of one of those back to its allocation.
    pub(super) fn overwrite(
        &self,
        allocation: usize,
        copy: &Buffer<u8>,
    ) -> Result<(), DeviceError> {
        let buffer = &self.buffers[allocation];
        assert_eq!(buffer.len(), copy.len());
        // SAFETY: the sizes agree, and freeing either waits for the copy.
        unsafe { raw::copy(&self.gpu.stream, buffer.address(), copy.address(), buffer.len()) }
    }

    pub(super) const fn set_grid(&mut self, grid: [u32; 3]) {
        self.launch.grid = grid;
    }

    pub(super) fn launch(&self) -> &Launch {
        self.launch
    }

    /// Where a kernel finds an allocation.
    pub(super) fn address(&self, allocation: usize) -> u64 {
        self.buffers[allocation].address() + GUARD_SIZE as u64
    }
}
