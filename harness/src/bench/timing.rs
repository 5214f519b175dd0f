//! Medians of repeated runs.

use scopegen::ir::Kernel;
use scopegen::{Error, Format, Target};
use scopegen_runtime::heap::Compiler;
use serde::Serialize;
use std::cell::Cell;
use std::convert::Infallible;
use std::time::{Duration, Instant};
use std::{fmt, hint::black_box, slice};

/// A length of time in nanoseconds. It prints in the unit that suits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Time(pub u64);

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scale, unit) = if self.0 < 1_000_000 { (1e3, "µs") } else { (1e6, "ms") };
        f.pad(&format!("{:.1} {unit}", self.0 as f64 / scale))
    }
}

/// How often to repeat a run.
pub(super) struct Sampling {
    discarded: usize,
    least: usize,
    most: usize,
    /// No more samples than `least` are started once they add up to this.
    budget: Duration,
}

/// For microseconds, where caches need warming.
pub(super) const BRIEF: Sampling =
    Sampling { discarded: 3, least: 5, most: 301, budget: Duration::from_millis(10) };

/// For rounds over many kernels. The first makes the buffers.
const ROUNDS: Sampling =
    Sampling { discarded: 1, least: 5, most: 51, budget: Duration::from_millis(300) };

/// For milliseconds, in a tool that is already warm.
pub(super) const LENGTHY: Sampling =
    Sampling { discarded: 0, least: 1, most: 3, budget: Duration::from_millis(200) };

impl Sampling {
    /// The median of the times that `run` gives.
    pub(super) fn median<E>(
        &self,
        mut run: impl FnMut() -> Result<Duration, E>,
    ) -> Result<Time, E> {
        for _ in 0..self.discarded {
            run()?;
        }
        let (mut samples, mut total) = (Vec::with_capacity(self.most), Duration::ZERO);
        while samples.len() < self.least || (samples.len() < self.most && total < self.budget) {
            let sample = run()?;
            total += sample;
            samples.push(sample);
        }
        Ok(median(&mut samples))
    }
}

/// Of an even number, the lower.
fn median(samples: &mut [Duration]) -> Time {
    samples.sort_unstable();
    Time(samples[(samples.len() - 1) / 2].as_nanos() as u64)
}

/// How long `work` takes. Freeing its result is not counted.
pub(super) fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<Duration, E> {
    let start = Instant::now();
    let result = black_box(work());
    let time = start.elapsed();
    result.map(|_| time)
}

/// The processor time of this thread. On a busy machine a peer's long runs are interrupted and our
/// short ones mostly are not, so the clock on the wall would flatter us.
pub(super) fn thread_time() -> Duration {
    let mut time = libc::timespec::default();
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// How much of the time on the wall some work had a processor.
#[derive(Debug, Default)]
pub(super) struct Usage {
    wall: Cell<Duration>,
    processor: Cell<Duration>,
}

impl Usage {
    /// [`timed`], and added to the totals.
    pub(super) fn timed<T, E>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<Duration, E> {
        let start = thread_time();
        let wall = timed(work)?;
        self.processor.update(|total| total + (thread_time() - start));
        self.wall.update(|total| total + wall);
        Ok(wall)
    }

    /// The share that it waited, if that is over a tenth. Some systems count processor time in
    /// steps of 10 ms, so there is no verdict on less than a second.
    pub(super) fn large_wait(&self) -> Option<f64> {
        let [wall, processor] = [&self.wall, &self.processor].map(|it| it.get().as_secs_f64());
        Some(1.0 - processor / wall).filter(|share| wall >= 1.0 && *share > 0.1)
    }
}

/// The median time of `work`, which takes milliseconds, in a tool that is already warm.
pub fn time_of<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<Time, E> {
    LENGTHY.median(|| timed(&mut work))
}

/// The warm median time of `work`, which takes microseconds.
pub(crate) fn brief_time_of<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<Time, E> {
    BRIEF.median(|| timed(&mut work))
}

/// The warm median from finished IR to final bytes, verification included.
pub fn compile_time(kernel: &Kernel<'_>, target: Target, format: Format) -> Result<Time, Error> {
    let mut compiler = Compiler::new(format);
    BRIEF.median(|| time_once(&mut compiler, kernel, target))
}

/// The same for each of `kernels` when they are compiled once each, in turn, as a program compiles its
/// own. The processor has then not just learnt the kernel's branches. It is the median of some rounds,
/// or `None` for a kernel that does not compile.
pub(super) fn compile_times_in_turn(
    kernels: &[Kernel<'_>],
    target: Target,
    format: Format,
) -> Vec<Option<Time>> {
    let (mut compiler, mut samples) = (Compiler::new(format), vec![Vec::new(); kernels.len()]);
    let Ok(_) = ROUNDS.median(|| {
        timed(|| {
            for (kernel, samples) in kernels.iter().zip(&mut samples) {
                samples.extend(time_once(&mut compiler, kernel, target));
            }
            Ok::<_, Infallible>(())
        })
    });
    samples.iter_mut().map(|it| it.get_mut(ROUNDS.discarded..).map(median)).collect()
}

fn time_once(
    compiler: &mut Compiler,
    kernel: &Kernel<'_>,
    target: Target,
) -> Result<Duration, Error> {
    let kernels = slice::from_ref(kernel);
    timed(|| compiler.compile_with(black_box(kernels), target, |it| black_box(it.code()).len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn median_of(sampling: &Sampling, milliseconds: &[u64]) -> Time {
        let mut samples = milliseconds.iter().map(|time| Duration::from_millis(*time));
        sampling.median(|| samples.next().ok_or("asked for a sample too many")).unwrap()
    }

    #[test]
    fn sampling_discards_the_warm_up_and_stops_at_the_budget() {
        assert_eq!(median_of(&BRIEF, &[90, 90, 90, 5, 1, 4, 2, 3]), Time(3_000_000));
        assert_eq!(median_of(&LENGTHY, &[70, 50, 60]), Time(60_000_000));
        assert_eq!(median_of(&LENGTHY, &[150, 120]), Time(120_000_000));
        assert_eq!(median_of(&LENGTHY, &[900]), Time(900_000_000));
    }

    #[test]
    fn a_wait_is_reported_if_it_is_large_and_well_measured() {
        let wait = |wall, processor| {
            let [wall, processor] = [wall, processor].map(|it| Duration::from_millis(it).into());
            Usage { wall, processor }.large_wait()
        };
        assert_eq!(wait(2000, 500), Some(0.75));
        assert_eq!([wait(2000, 1900), wait(20, 10), wait(0, 0)], [None; 3]);
    }
}
