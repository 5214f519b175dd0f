//! Compile time and code size beside NVRTC or LLVM; and on a GPU, time to first result and run time.
//!
//! A [`Bench`] measures each [`Subject`] into a [`Row`]; a [`Summary`] takes the means.

mod amd;
mod chart;
mod cubin;
mod cuda_peer;
mod cuda_source;
mod gpu;
mod launches;
mod memory;
mod nvrtc;
mod report;
mod run_time;
mod subject;
pub mod sweep;
mod timing;

pub use chart::chart;
pub use cubin::{Cubin, CubinSummary};
pub(crate) use cuda_peer::CudaPeer;
pub(crate) use launches::{LAUNCHES, ROUNDS, WARM_UP};
pub use launches::{Timing, Unit};
pub use memory::Memory;
pub use report::{FirstResult, Mean, Row, Summary};
pub use run_time::{RunTime, Untimed};
pub use subject::Subject;
pub(crate) use timing::brief_time_of;
pub use timing::{Time, compile_time, time_of};

use crate::device::{self, DeviceError, Host};
use crate::report::Environment;
use crate::sass::Sass;
use cuda_source::CudaSource;
use gpu::Gpu;
use nvrtc::{Nvrtc, Output};
use scopegen::ir::Kernel;
use scopegen::{Format, Target, Vendor};
use scopegen_runtime::Via;
use scopegen_runtime::heap::Compiler;
use scopegen_runtime::raw::Name;
use scopegen_runtime::tools::{Llvm, Ptxas};
use timing::{BRIEF, LENGTHY, Usage, compile_times_in_turn, timed};

/// Why a kernel could not be measured.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// A warning to show beside any timing, if this build is not fit for them.
pub const BUILD_CAVEAT: Option<&str> =
    if cfg!(debug_assertions) { Some("This is a debug build: time with --release.") } else { None };

/// The tools that a run compares, started and warm.
#[derive(Debug)]
pub struct Bench {
    target: Target,
    /// Whether our cubins are measured beside our PTX.
    has_cubins: bool,
    nvrtc: Result<Nvrtc, String>,
    ptxas: Result<Ptxas, String>,
    llvm: Result<&'static Llvm, String>,
    gpu: Result<Gpu, String>,
    nvrtc_usage: Usage,
}

impl Bench {
    /// Starts the target's peer, NVRTC or LLVM, if it is present; and the NVIDIA GPU that `device`
    /// names, or else any that is present. The target defaults to the device's, or else to `sm_90`.
    /// Cubins are measured where the chip has them, unless `via` or the device names PTX.
    ///
    /// The caller sets `CUDA_CACHE_DISABLE=1` first, or the driver answers from its cache.
    pub fn start(
        device: Option<&str>,
        target: Option<Target>,
        mut via: Via,
    ) -> Result<Self, DeviceError> {
        let no_gpu = || Err("it is timed only on an NVIDIA GPU".into());
        let (mut gpu, mut of_device) = (no_gpu(), None);
        let is_amd = |target: Target| target.vendor() == Vendor::Amd;
        let named = device.map(|name| via.name(name));
        via = named.as_deref().map_or(via, |name| Via::split(&name.to_ascii_lowercase()).1);
        match named.as_deref().map(|name| (name, Name::parse(name))) {
            Some((_, Ok(Name::Cuda { ordinal, via }))) => gpu = Ok(Gpu::open(ordinal, via)?),
            Some((name, _)) => of_device = device::open(name)?.target(),
            None if target.is_some_and(is_amd) => {}
            None => gpu = Gpu::open(0, via).map_err(|absent| absent.to_string()),
        }
        let target = target.or(of_device).or(gpu.as_ref().ok().map(Gpu::target));
        let target = target.unwrap_or_else(|| "sm_90".parse().expect("it is in the chip table"));
        let has_cubins = via != Via::Ptx && target.has_format(Format::Cubin);
        if !via.suits(target.vendor()) || via == Via::Cubin && !has_cubins {
            let reason = format!("it is no route to {target}");
            return Err(DeviceError::Absent { device: format!("--via {via}"), reason });
        }
        let unrelated = || format!("it does not compile for {target}");
        let (nvrtc, ptxas, llvm, gpu) = match is_amd(target) {
            true => (Err(unrelated()), Err(unrelated()), amd::start_llvm(target), no_gpu()),
            false => (Nvrtc::start(target), Ptxas::find(), Err(unrelated()), gpu),
        };
        Ok(Self { target, has_cubins, nvrtc, ptxas, llvm, gpu, nvrtc_usage: Usage::default() })
    }

    /// Whether the peer is LLVM, and not NVRTC and CubeCL.
    pub fn is_amd(&self) -> bool {
        self.target.vendor() == Vendor::Amd
    }

    /// Whether our cubins are measured beside our PTX.
    pub const fn has_cubins(&self) -> bool {
        self.has_cubins
    }

    /// LLVM's version and file, or why it is absent.
    pub fn llvm(&self) -> Result<&str, &str> {
        self.llvm.as_deref().map(Llvm::description).map_err(String::as_str)
    }

    /// The chip that compile times are for.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// NVRTC's version and place, or why it is absent.
    pub fn nvrtc(&self) -> Result<&str, &str> {
        self.nvrtc.as_ref().map(Nvrtc::description).map_err(String::as_str)
    }

    /// The version and place of ptxas, or why it is absent.
    pub fn ptxas(&self) -> Result<&str, &str> {
        self.ptxas.as_ref().map(Ptxas::description).map_err(String::as_str)
    }

    /// The GPU's name and description, or why there is none.
    pub fn gpu(&self) -> Result<String, &str> {
        self.gpu.as_ref().map(Gpu::description).map_err(String::as_str)
    }

    /// Where it runs kernels, if anywhere.
    pub fn environment(&self) -> Environment {
        self.gpu.as_ref().map_or_else(|_| Environment::of(&Host::cpu(32)), Gpu::environment)
    }

    /// A warning, if other work has so far held NVRTC up enough to flatter us.
    pub fn interference(&self) -> Option<String> {
        let percent = 100.0 * self.nvrtc_usage.large_wait()?;
        Some(format!("NVRTC waited for {percent:.0}% of its time: measure on an idle machine."))
    }

    /// Measures each kernel, as the rows are asked for. A peer's failure is a note in the row; our own
    /// is an error.
    pub fn measure(&self, subjects: &[Subject]) -> impl Iterator<Item = Result<Row, Error>> {
        let kernels: Vec<_> = subjects.iter().map(Subject::kernel).collect();
        let in_turn = compile_times_in_turn(&kernels, self.target, Format::Native);
        let cubins =
            self.has_cubins.then(|| compile_times_in_turn(&kernels, self.target, Format::Cubin));
        subjects.iter().enumerate().map(move |(at, subject)| {
            self.measure_one(subject, in_turn[at], cubins.as_ref().and_then(|times| times[at]))
        })
    }

    /// Takes the times in turn to PTX or a code object, and to a cubin.
    fn measure_one(
        &self,
        subject: &Subject,
        compile: Option<Time>,
        cubin: Option<Time>,
    ) -> Result<Row, Error> {
        let kernel = subject.kernel();
        let mut storage = subject.storage();
        let build = BRIEF.median(|| timed(|| subject.build(&mut storage).map(drop)))?;
        let warm = compile_time(&kernel, self.target, Format::Native)?;
        let compile = compile.expect("it has just compiled");
        let mut row = Row::new(
            subject.name(),
            build,
            [compile, warm],
            Memory::of(&kernel, self.target, Format::Native)?,
        );
        if self.is_amd() {
            amd::measure(&kernel, self.target, self.llvm.as_deref().ok(), &mut row)?;
            return Ok(row);
        }

        if self.has_cubins {
            row.cubin = Some(Cubin::measure(&kernel, self.target, cubin)?);
        }
        let cpp = row.note(CudaSource::of(subject));
        row.cubecl_to_cpp = cpp.as_ref().and_then(|cpp| cpp.time_to_cpp);
        let rival = self.nvrtc.as_ref().ok().zip(cpp.as_ref());
        if let Ok(ptxas) = &self.ptxas {
            let ptx = Compiler::default().compile(&kernel, self.target)?;
            row.sass = row.note(Sass::by(ptxas, &ptx, self.target));
        }
        if let Some((nvrtc, cpp)) = rival {
            self.measure_nvrtc(nvrtc, cpp, &kernel, &mut row);
        }
        if let (Ok(gpu), Some(case)) = (&self.gpu, subject.case()) {
            let rival = rival.filter(|_| row.nvrtc_to_ptx.is_some());
            gpu.measure(&gpu.settled(case)?, rival, &mut row)?;
        }
        Ok(row)
    }

    fn measure_nvrtc(&self, nvrtc: &Nvrtc, cpp: &CudaSource, kernel: &Kernel<'_>, row: &mut Row) {
        let mut ptx = Vec::new();
        let mut compile = || {
            nvrtc.compile(&cpp.text, kernel.options(), self.target, Output::Ptx).map(|it| ptx = it)
        };
        row.nvrtc_to_ptx = row.note(LENGTHY.median(|| self.nvrtc_usage.timed(&mut compile)));
        if let (Ok(ptxas), Some(_)) = (&self.ptxas, row.nvrtc_to_ptx) {
            row.nvrtc_sass = row.note(Sass::by(ptxas, &ptx, self.target));
        }
        if row.cubin.is_some() && row.nvrtc_to_ptx.is_some() {
            let compile = || nvrtc.compile(&cpp.text, kernel.options(), self.target, Output::Cubin);
            row.nvrtc_to_cubin = row.note(LENGTHY.median(|| self.nvrtc_usage.timed(compile)));
        }
    }
}
