//! A library kernel's peer: the same algorithm in CUDA C++, through NVRTC.

use super::{Bench, Error, Gpu, Nvrtc, Output};
use crate::device::{Device, Program};
use scopegen::Target;
use scopegen::ir::{Kernel, Options};
use scopegen_runtime::Via;
use scopegen_runtime::raw::Name;

/// Compiled source, and the GPU that it is for.
#[derive(Debug)]
pub(crate) struct CudaPeer {
    gpu: Gpu,
    /// It suits a driver that is older than NVRTC.
    cubin: Vec<u8>,
    /// It suits a chip that is newer than its target.
    ptx: Vec<u8>,
}

impl CudaPeer {
    /// The inner error says why there is no peer on `device`. Source that NVRTC refuses is the outer one.
    pub(crate) fn compile(
        device: &dyn Device,
        source: &str,
    ) -> Result<Result<Self, String>, Error> {
        let Ok(Name::Cuda { ordinal, .. }) = Name::parse(device.context().name()) else {
            return Ok(Err(format!("{} runs no CUDA C++", device.name())));
        };
        let (gpu, nvrtc) = match Nvrtc::open() {
            Ok(nvrtc) => (Gpu::open(ordinal, Via::Native)?, nvrtc),
            Err(absent) => return Ok(Err(absent)),
        };
        let [cubin, ptx] =
            [Output::Cubin, Output::Ptx].map(|it| compile(&nvrtc, source, gpu.target(), it));
        Ok(Ok(Self { gpu, cubin: cubin?, ptx: ptx? }))
    }

    /// Its entry point with the name of `kernel`, which takes the first of the same arguments.
    pub(crate) fn load<'a>(&'a self, kernel: Kernel<'a>) -> Result<Box<dyn Program + 'a>, Error> {
        self.gpu.load(kernel, &self.cubin).or_else(|_| self.gpu.load(kernel, &self.ptx))
    }
}

impl Bench {
    /// NVRTC's cubin of a [workload's peer](crate::throughput::Workload::peer_source).
    pub fn peer_cubin(&self, source: &str) -> Result<Vec<u8>, String> {
        compile(self.nvrtc.as_ref()?, source, self.target, Output::Cubin)
    }
}

/// NVRTC fuses multiplications and additions unless it is told not to.
fn compile(nvrtc: &Nvrtc, source: &str, target: Target, output: Output) -> Result<Vec<u8>, String> {
    let mut options = Options::default();
    options.contract = true;
    nvrtc.compile(source, options, target, output)
}
