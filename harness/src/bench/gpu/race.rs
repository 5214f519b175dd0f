//! Our kernels and NVRTC's, in turns on the same memory.

use super::Gpu;
use crate::bench::run_time::{Enlarged, Lap};
use crate::bench::{Error, LAUNCHES, ROUNDS, WARM_UP};
use crate::device::gpu::Resident;

use scopegen_runtime::Via;

impl Gpu {
    /// Runs `entry` in NVRTC's `ptx` for the launch, and then our code by each of `routes`.
    pub(in crate::bench) fn race(
        &self,
        large: &Enlarged<'_>,
        (ptx, entry): (&[u8], &str),
        routes: &[Via],
    ) -> Result<Vec<Lap>, Error> {
        let (device, kernel) = (&self.device, large.kernel());
        let mut runners =
            vec![("NVRTC's kernel".to_owned(), device.load_image(&kernel, ptx, entry))];
        for &via in routes {
            let ours = device.load_checked(&kernel, Some(via));
            runners.push((format!("our kernel via {via}"), ours));
        }

        let (mut launch, mut functions, mut laps) = (large.launch(), Vec::new(), Vec::new());
        for (name, function) in runners {
            let first_launch = || -> Result<_, Error> {
                let function = function?;
                large.refill(&mut launch);
                let mut memory = Resident::upload(device, &mut launch)?;
                function.launch(&memory)?;
                memory.download()?;
                drop(memory);
                Ok((function, large.one_copy(&launch)?))
            };
            let (function, results) = first_launch().map_err(|error| format!("{name}: {error}"))?;
            functions.push(function);
            laps.push(Lap { results, times: Vec::new() });
        }

        let memory = Resident::upload(device, &mut launch)?;
        for _ in 0..ROUNDS {
            for (function, lap) in functions.iter().zip(&mut laps) {
                lap.times.extend(&function.times(&memory, WARM_UP + LAUNCHES)?[WARM_UP as usize..]);
            }
        }
        Ok(laps)
    }
}
