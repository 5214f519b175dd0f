//! A launch's memory that stays on the GPU while one kernel after another is checked and timed on it.

use super::{Function, Gpu, Resident};
use crate::device::DeviceError;
use crate::launch::Launch;
use scopegen_runtime::{Buffer, Event, Module, parse, raw};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What the GPU's caches hold when a timed launch starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cache {
    /// None of its data
    Cold,
    /// What the launch before left there
    Warm,
}

/// Reading leaves the caches clean, so the next kernel pays for no write of ours. The store never happens.
const EVICT: &str = "scopegen 2
kernel evict(output cells: u32) block 256 {
    let wide: u32x4 = view cells
    if sum(wide[@absolute_pos]) != 0 {
        cells[0] = 0
    }
}";
const BYTES_OF_A_BLOCK: usize = 256 * 16;

/// Memory that is larger than any cache, and a kernel that reads it all.
#[derive(Debug)]
pub(crate) struct Ballast {
    module: Module,
    cells: Buffer<u32>,
}

impl Ballast {
    pub(crate) fn new(gpu: &Gpu) -> Result<Self, DeviceError> {
        // Twice the last-level cache of an MI300. A test double runs on a simulator.
        let size = if gpu.context.driver().is_some() { 512 << 20 } else { 2 * BYTES_OF_A_BLOCK };
        let module = raw::load(&gpu.context, &parse(EVICT)?.kernel(), None, true)?;
        Ok(Self { module, cells: gpu.context.zeros(size / size_of::<u32>())? })
    }

    pub(crate) const fn size(&self) -> usize {
        self.cells.len() * size_of::<u32>()
    }

    fn evict(&mut self, gpu: &Gpu) -> Result<(), DeviceError> {
        gpu.stream.launch(&self.module, (self.size() / BYTES_OF_A_BLOCK) as u32, (&mut self.cells,))
    }

    /// The times of `count` copies of one half to the other, each of which reads and writes its size in all.
    pub(crate) fn copy_times(
        &mut self,
        gpu: &Gpu,
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        let (start, half) = (self.cells.address(), self.size() / 2);
        // SAFETY: both halves are within the buffer, which outlives the wait.
        gpu.time_each(count, || unsafe { raw::copy(&gpu.stream, start + half as u64, start, half) })
    }
}

#[derive(Debug)]
pub(crate) struct Stage<'a> {
    gpu: &'a Gpu,
    memory: Resident<'a>,
    /// What each allocation starts with.
    starts: Vec<Buffer<u8>>,
    events: Vec<[Event; 2]>,
}

impl<'a> Stage<'a> {
    pub(crate) fn new(gpu: &'a Gpu, launch: &'a mut Launch) -> Result<Self, DeviceError> {
        let memory = Resident::upload(gpu, launch)?;
        Ok(Self { gpu, starts: memory.duplicate()?, memory, events: Vec::new() })
    }

    pub(crate) fn launch(&self) -> &Launch {
        self.memory.launch()
    }

    /// Puts all memory back as it was at first, for launches with this grid.
    pub(crate) fn reset(&mut self, grid: [u32; 3]) -> Result<(), DeviceError> {
        self.memory.set_grid(grid);
        self.starts
            .iter()
            .enumerate()
            .try_for_each(|(number, start)| self.memory.overwrite(number, start))
    }

    /// Launches `function` `count` times, and gives the GPU's time for each. Before each, the `changing` allocations
    /// are put back, so that every launch does the same work.
    pub(crate) fn times(
        &mut self,
        function: &Function<'_>,
        changing: &[usize],
        (cache, ballast): (Cache, &mut Ballast),
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        /// While the GPU reads the ballast so often, the host queues enough to stay ahead of it.
        const HEAD_START: u32 = 3;
        let Self { gpu, memory, starts, events } = self;
        let warm_up = usize::from(cache == Cache::Warm);
        let launches = warm_up + count as usize;
        while events.len() < launches {
            events.push([gpu.context.new_event()?, gpu.context.new_event()?]);
        }
        let launch = function.launcher(memory)?;
        if cache == Cache::Warm {
            (0..HEAD_START).try_for_each(|_| ballast.evict(gpu))?;
        }
        for [start, end] in &mut events[..launches] {
            changing.iter().try_for_each(|it| memory.overwrite(*it, &starts[*it]))?;
            if cache == Cache::Cold {
                ballast.evict(gpu)?;
            }
            gpu.stream.record(start)?;
            launch()?;
            gpu.stream.record(end)?;
        }
        gpu.context.synchronise()?;
        events[warm_up..launches].iter().map(|[start, end]| end.since(start)).collect()
    }

    /// The launch, with its memory as `function` has left it.
    pub(crate) fn results(&mut self, function: &Function<'_>) -> Result<&Launch, DeviceError> {
        self.memory.download()?;
        let launch = self.memory.launch();
        launch.check_asserts(&function.module.kernel(), Ok(launch))
    }
}
