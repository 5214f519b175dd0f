//! How long our kernels run beside NVRTC's, on recorded launches made large enough to fill a GPU.

mod enlarge;
mod tensors;

pub(super) use enlarge::Enlarged;

use super::nvrtc::Output;
use super::report::{Mean, geometric_mean};
use super::{Bench, CudaSource, Error, Subject};
use crate::bench::{Timing, Unit};
use crate::case::{Case, Expected};
use crate::launch::Launch;
use scopegen_runtime::Via;
use serde::Serialize;
use std::time::Duration;

/// One kernel's enlarged launch.
#[derive(Clone, Debug, Serialize)]
pub struct RunTime {
    /// The kernel's file.
    pub name: String,
    /// How many times the recorded launch's work it does.
    pub copies: u32,
    /// Its blocks along x, y and z.
    pub grid: [u32; 3],
    /// The size of its buffers.
    pub bytes: u64,
    /// Our PTX, on a GPU. The rate is of those bytes, in GB/s.
    pub ours: Option<Timing>,
    /// Our cubin.
    pub cubin: Option<Timing>,
    /// NVRTC's.
    pub nvrtc: Option<Timing>,
}

impl RunTime {
    /// Our PTX's time over NVRTC's.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.ours?.median_ns as f64 / self.nvrtc?.median_ns as f64)
    }

    /// Our cubin's time over our PTX's.
    pub fn cubin_ratio(&self) -> Option<f64> {
        Some(self.cubin?.median_ns as f64 / self.ours?.median_ns as f64)
    }

    /// The geometric mean of one of those.
    pub fn mean(rows: &[Self], ratio: fn(&Self) -> Option<f64>) -> Option<Mean> {
        geometric_mean(rows.iter().filter_map(ratio))
    }
}

/// Why a kernel has no [`RunTime`].
#[derive(Debug, thiserror::Error)]
pub enum Untimed {
    /// The comparison does not apply to it.
    #[error("{0}")]
    LeftOut(String),
    /// It was tried on the GPU, and went wrong.
    #[error(transparent)]
    Failed(#[from] Error),
}

/// What one compiler's kernel did on the GPU.
pub(super) struct Lap {
    /// After its first launch, at the recorded size.
    pub(super) results: Launch,
    pub(super) times: Vec<Duration>,
}

impl Bench {
    /// Enlarges the kernel's recorded launch and, with a GPU and NVRTC, checks and times it.
    pub fn run_time(&self, subject: &Subject) -> Result<RunTime, Untimed> {
        let case = subject.case().ok_or_else(|| Untimed::LeftOut("it has no launch".into()))?;
        let large = Enlarged::to_fill_a_gpu(case).map_err(|why| Untimed::LeftOut(why.into()))?;
        let (copies, grid, bytes) = (large.copies(), large.grid(), large.bytes());
        let row = RunTime {
            name: subject.name().into(),
            copies,
            grid,
            bytes,
            ours: None,
            cubin: None,
            nvrtc: None,
        };
        let (Ok(gpu), Ok(nvrtc)) = (&self.gpu, &self.nvrtc) else { return Ok(row) };

        let cpp = CudaSource::of(subject).map_err(Untimed::LeftOut)?;
        let options = subject.kernel().options();
        let ptx = nvrtc.compile(&cpp.runnable_text(), options, self.target, Output::Ptx);
        let routes = if self.has_cubins { &[Via::Ptx, Via::Cubin][..] } else { &[Via::Ptx] };
        let laps = gpu.race(&large, (&ptx.map_err(Untimed::LeftOut)?, cpp.entry), routes)?;
        laps[1..].iter().try_for_each(|ours| check(case, &ours.results, &laps[0].results))?;
        let mut timings =
            laps.into_iter().map(|lap| Timing::of(lap.times, bytes, Unit::GigabytesPerSecond));
        Ok(RunTime { nvrtc: timings.next(), ours: timings.next(), cubin: timings.next(), ..row })
    }
}

/// A time counts only if both kernels gave the recorded results: two that merely agree may both
/// have skipped the work. Where they may fuse or approximate, that is no failure of ours.
fn check(case: &Case, ours: &Launch, theirs: &Launch) -> Result<(), Untimed> {
    let left_out = |why: &str| Untimed::LeftOut(why.into());
    let Err(failure) = case.check(ours) else {
        return case.check(theirs).map_err(|_| left_out("NVRTC's results miss the recorded ones"));
    };
    let options = case.kernel.kernel().options();
    if (options.contract || options.fast_math) && expecting(case, theirs).check(ours).is_ok() {
        return Err(left_out("our results are like NVRTC's, but miss the recorded ones"));
    }
    Err(Untimed::Failed(failure.into()))
}

/// `case`, with these results in place of the recorded ones.
fn expecting(case: &Case, results: &Launch) -> Case {
    let mut case = case.clone();
    for (buffer, allocation) in case.buffers.iter_mut().zip(&results.allocations) {
        if let Expected::Values(values, _) = &mut buffer.after {
            *values = allocation.bytes().to_vec().into();
        }
    }
    case
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::{Device, Host};
    use crate::kernels;
    use scopegen_runtime::heap;

    #[test]
    fn only_two_right_results_are_timed() {
        let mut case = kernels::GELU.case();
        let (unwritten, mut right) = (case.launch(), case.launch());
        Host::cpu(32).load(&case.kernel.kernel()).unwrap().run(&mut right).unwrap();
        for may_fuse in [false, true] {
            let mut options = case.kernel.kernel().options();
            options.contract = may_fuse;
            case.kernel = heap::own(&case.kernel.kernel().with_options(options));
            assert!(check(&case, &right, &right).is_ok());
            assert!(matches!(check(&case, &right, &unwritten), Err(Untimed::LeftOut(_))));
            assert!(matches!(check(&case, &unwritten, &right), Err(Untimed::Failed(_))));
            let alike = check(&case, &unwritten, &unwritten).unwrap_err();
            assert_eq!(matches!(alike, Untimed::LeftOut(_)), may_fuse);
        }
    }
}
