//! Compile time beside NVRTC and CubeCL, and time to first result on a GPU.
//!
//! A [`Bench`] measures each [`Subject`] into a [`Row`]; a [`Summary`] takes the means.

#[cfg(feature = "cuda")]
mod first_result;
#[cfg(not(feature = "cuda"))]
#[path = "no_gpu.rs"]
mod first_result;
mod memory;
mod nvrtc;
mod peer;
mod report;
mod subject;
mod timing;

pub use memory::Memory;
pub use report::{FirstResult, Mean, Row, Summary};
pub use subject::Subject;
pub use timing::{Time, compile_time, compile_time_as, time_of};

use crate::device::DeviceError;
use crate::device::select::Name;
use first_result::Gpu;
use nvrtc::{Nvrtc, Output};
use peer::Peer;
use scopegen::Target;
use scopegen::ir::Kernel;
use timing::{BRIEF, LENGTHY, timed};

/// Why a kernel could not be measured.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// A warning to show beside any timing, if this build is not fit for them.
pub const BUILD_CAVEAT: Option<&str> =
    if cfg!(debug_assertions) { Some("This is a debug build: time with --release.") } else { None };

/// The tools that a run compares, started and warm.
#[derive(Debug)]
pub struct Bench {
    target: Target,
    nvrtc: Result<Nvrtc, String>,
    gpu: Result<Gpu, String>,
}

impl Bench {
    /// Starts NVRTC if it is present, and the GPU that `device` names or else any that is present.
    /// The target defaults to that GPU's, and without one to `sm_90`.
    ///
    /// The caller sets `CUDA_CACHE_DISABLE=1` first, or the driver answers from its cache.
    pub fn start(device: Option<&str>, target: Option<Target>) -> Result<Self, DeviceError> {
        let gpu = match device.map(Name::parse).transpose()? {
            Some(Name::Cuda { ordinal }) => Ok(Gpu::open(ordinal)?),
            Some(Name::Cpu { .. } | Name::Sim { .. }) => Err("the device is not a GPU".into()),
            None => Gpu::open(0).map_err(|absent| absent.to_string()),
        };
        let target = target.or(gpu.as_ref().ok().map(Gpu::target));
        let target = target.unwrap_or_else(|| "sm_90".parse().expect("it is in the chip table"));
        Ok(Self { target, nvrtc: Nvrtc::start(target), gpu })
    }

    /// The chip that compile times are for.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// NVRTC's version and place, or why it is absent.
    pub fn nvrtc(&self) -> Result<&str, &str> {
        self.nvrtc.as_ref().map(Nvrtc::description).map_err(String::as_str)
    }

    /// The GPU's name and description, or why there is none.
    pub fn gpu(&self) -> Result<String, &str> {
        self.gpu.as_ref().map(Gpu::description).map_err(String::as_str)
    }

    /// Measures one kernel. A peer's failure is a note in the row; our own is an error.
    pub fn measure(&self, subject: &Subject) -> Result<Row, Error> {
        let kernel = subject.kernel();
        let mut storage = subject.storage();
        let build = BRIEF.median(|| timed(|| subject.build(&mut storage).map(drop)))?;
        let compile = compile_time(&kernel, self.target)?;
        let mut row = Row::new(subject.name(), build, compile, Memory::of(&kernel, self.target)?);

        let peer = row.note(Peer::of(subject));
        row.cubecl_to_cpp = peer.as_ref().and_then(|peer| peer.time_to_cpp);
        let rival = self.nvrtc.as_ref().ok().zip(peer.as_ref());
        if let Some((nvrtc, peer)) = rival {
            row.nvrtc_to_ptx = row.note(self.nvrtc_time(nvrtc, peer, &kernel));
        }
        if let (Ok(gpu), Some(case)) = (&self.gpu, subject.case()) {
            let rival = rival.filter(|_| row.nvrtc_to_ptx.is_some());
            gpu.measure(case, rival, &mut row)?;
        }
        Ok(row)
    }

    fn nvrtc_time(&self, nvrtc: &Nvrtc, peer: &Peer, kernel: &Kernel<'_>) -> Result<Time, String> {
        let compile = || nvrtc.compile(&peer.source, kernel.options(), self.target, Output::Ptx);
        LENGTHY.median(|| timed(compile))
    }
}
