//! A kernel that a GPU has loaded.

use super::{Gpu, Kept, Resident};
use crate::device::{DeviceError, Program};
use crate::launch::Launch;
use scopegen_runtime::{Module, raw};
use std::time::Duration;

#[derive(Debug)]
pub(crate) struct Function<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) module: Module,
}

impl Function<'_> {
    pub(crate) const fn module(&self) -> &Module {
        &self.module
    }

    /// Launches it on memory that is already on the GPU, and waits for its end.
    pub(crate) fn launch(&self, memory: &Resident<'_>) -> Result<(), DeviceError> {
        self.launcher(memory)?()?;
        self.gpu.context.synchronise()
    }

    /// Launches it `count` times on such memory, and gives the GPU's time for each.
    pub(crate) fn times(
        &self,
        memory: &Resident<'_>,
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        self.gpu.time_each(count, self.launcher(memory)?)
    }

    /// Checks the launch, and gives what queues it.
    pub(super) fn launcher(
        &self,
        memory: &Resident<'_>,
    ) -> Result<impl Fn() -> Result<(), DeviceError>, DeviceError> {
        let (launch, kernel) = (memory.launch(), self.module.kernel());
        launch.check_against(&kernel)?;
        let (values, shared_items) =
            (launch.values(|it| memory.address(it)), launch.shared_items(&kernel)?);
        Ok(move || {
            self.gpu.crowd.iter().try_for_each(|crowd| crowd.start())?;
            let spelt = raw::Launch { grid: launch.grid, values: &values, shared_items };
            // SAFETY: the arguments were checked against the kernel's, and freeing the memory waits for the launch.
            unsafe { raw::enqueue(&self.module, &self.gpu.stream, &spelt) }
        })
    }
}

impl Program for Function<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        let mut memory = Resident::upload(self.gpu, launch)?;
        self.launch(&memory)?;
        memory.download()?;
        memory.launch().check_asserts(&self.module.kernel(), Ok(()))
    }

    fn repeat(&self, launch: &mut Launch, count: u32) -> Result<Vec<Duration>, DeviceError> {
        let mut memory = Resident::upload(self.gpu, launch)?;
        let times = self.times(&memory, count)?;
        memory.download()?;
        memory.launch().check_asserts(&self.module.kernel(), Ok(times))
    }

    fn repeat_kept(
        &self,
        launch: &mut Launch,
        kept: &mut Kept,
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        Resident::keeping(self.gpu, (launch, kept), |memory| self.times(memory, count))
    }

    fn load_time(&self) -> Option<Duration> {
        raw::function(&self.module).map(|(_, time)| time)
    }

    fn resident_blocks(&self) -> Result<Option<u32>, DeviceError> {
        self.module.resident_blocks(0)
    }
}
