//! Our kernel and NVRTC's, in turns on the same memory.

use super::Gpu;
use crate::bench::Error;
use crate::bench::run_time::{Enlarged, Lap};
use crate::device::cuda::{Function, Resident};
use crate::heap::Compiler;
use crate::route::Via;
use crate::throughput::{LAUNCHES, ROUNDS, WARM_UP};

impl Gpu {
    /// Runs our code for the launch, and `entry` in NVRTC's `ptx`.
    pub(in crate::bench) fn race(
        &self,
        large: &Enlarged<'_>,
        ptx: &[u8],
        entry: &str,
    ) -> Result<[Lap; 2], Error> {
        let (device, kernel) = (&self.device, large.kernel());
        let ours = device.load_checked(&mut Compiler::default(), &kernel, &[Via::Ptx])?;
        let of_nvrtc = |error: &dyn std::fmt::Display| format!("NVRTC's kernel: {error}");
        let theirs = Function::load(device, kernel, ptx, entry).map_err(|it| of_nvrtc(&it))?;

        let mut launch = large.launch();
        let mut memory = Resident::upload(device, &mut launch)?;
        ours.launch(&memory)?;
        memory.download()?;
        drop(memory);
        let our_results = large.one_copy(&launch)?;

        large.refill(&mut launch);
        let mut memory = Resident::upload(device, &mut launch)?;
        theirs.launch(&memory).map_err(|it| of_nvrtc(&it))?;
        memory.download()?;
        let (mut our_times, mut their_times) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            for (function, times) in [(&ours, &mut our_times), (&theirs, &mut their_times)] {
                times.extend(&function.times(&memory, WARM_UP + LAUNCHES)?[WARM_UP as usize..]);
            }
        }
        drop(memory);
        let their_results = large.one_copy(&launch).map_err(|it| of_nvrtc(&it))?;
        Ok([
            Lap { results: our_results, times: our_times },
            Lap { results: their_results, times: their_times },
        ])
    }
}
