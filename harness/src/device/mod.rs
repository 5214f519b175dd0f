//! The one interface to everything that runs a test's launches. Its devices are those of the runtime, with guard
//! bytes around each buffer, and checks of each cubin.

mod choice;
mod faulty;
pub(crate) mod gpu;
mod host;
mod opcode_log;
mod select;
#[cfg(test)]
mod tests;

pub use choice::Choice;
pub use gpu::Kept;
pub use host::Host;
pub use opcode_log::OPCODE_LOG;
pub use scopegen_runtime::Error as DeviceError;
pub use select::{best, open, survey};

use crate::launch::Launch;
use scopegen::Target;
use scopegen::ir::{Extension, Kernel};
use scopegen_runtime::{Context, Via};
use std::time::{Duration, Instant};

/// Something that runs kernels.
pub trait Device: Send + Sync {
    /// The runtime's context for it.
    fn context(&self) -> &Context;

    /// What `--device` calls it, such as `cpu` or `cuda:0`.
    fn name(&self) -> &str {
        self.context().name()
    }

    /// Its name with its route, even if that is the usual one.
    fn full_name(&self) -> String {
        self.route().unwrap_or_default().name(self.name())
    }

    /// What it is, in a line: for hardware the model, chip and driver.
    fn description(&self) -> &str {
        self.context().description()
    }

    /// The vendor's driver that it goes through, with its version.
    fn driver(&self) -> Option<&str> {
        self.context().driver()
    }

    /// The lanes of a warp.
    fn warp_size(&self) -> u32 {
        self.context().warp_size()
    }

    /// The chip it compiles for; `None` if it runs Scope IR as built.
    fn target(&self) -> Option<Target> {
        self.context().target()
    }

    /// The usual route to that chip's machine code.
    fn route(&self) -> Option<Via> {
        self.context().route()
    }

    /// The route of the kernels that were loaded since the last call. It is not the usual one if any had to
    /// go another way.
    fn take_route(&self) -> Option<Via> {
        self.route()
    }

    /// Why it cannot run kernels that use this extension.
    fn lacks(&self, extension: Extension) -> Option<String> {
        self.context().lacks(extension)
    }

    /// Whether undefined behaviour is reported as [`DeviceError::Fault`], and so is safe to try.
    fn reports_undefined_behaviour(&self) -> bool {
        self.context().is_on_host()
    }

    /// Whether it is a real chip, and so fast, and free to show weak behaviour.
    fn is_hardware(&self) -> bool {
        self.driver().is_some()
    }

    /// The instructions that each launch has run since the last call, which started the count. Only a
    /// simulator knows.
    fn take_executed(&self) -> Option<Vec<u64>> {
        None
    }

    /// The vendor's own code for some work, or why there is none.
    fn peer(&self, peer: Peer) -> Result<Box<dyn Program + '_>, String> {
        Err(format!("{} has no {peer}", self.name()))
    }

    /// Makes `kernel` ready to run.
    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError>;
}

/// Work that a vendor has its own code for. It runs on a launch's allocations, and needs no arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// The first to the second.
    Copy,
    /// The third is the first times the second transposed. All are row-major, in bf16.
    Blas {
        /// The rows of the first, the rows of the second, and the columns of both.
        size: [u32; 3],
    },
}

impl std::fmt::Display for Peer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(if *self == Self::Copy { "device copy" } else { "cuBLAS" })
    }
}

/// A kernel that a [`Device`] has loaded.
pub trait Program {
    /// Runs it to the end, and leaves the results in the launch's allocations.
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError>;

    /// Runs it `count` times, each on the memory that the run before left, and gives the time of
    /// each. On a GPU that memory stays on the device in between, and the times are the device's.
    fn repeat(&self, launch: &mut Launch, count: u32) -> Result<Vec<Duration>, DeviceError> {
        let timed = |_| {
            let start = Instant::now();
            self.run(launch).map(|()| start.elapsed())
        };
        (0..count).map(timed).collect()
    }

    /// Like [`repeat`](Self::repeat), but a GPU leaves the memory in `kept` for the next call with this launch. The
    /// allocations have the results only once those are [fetched](Kept::fetch), and no assert is looked at.
    fn repeat_kept(
        &self,
        launch: &mut Launch,
        _kept: &mut Kept,
        count: u32,
    ) -> Result<Vec<Duration>, DeviceError> {
        self.repeat(launch, count)
    }

    /// How long the driver took to load it, without our compiling and checking.
    fn load_time(&self) -> Option<Duration> {
        None
    }

    /// The most blocks of it that the device holds at once; `None` if no such number is known.
    fn resident_blocks(&self) -> Result<Option<u32>, DeviceError> {
        Ok(None)
    }
}
