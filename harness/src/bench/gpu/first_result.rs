//! Time from finished IR or source to a finished launch, by our two routes and NVRTC's four.

use super::Gpu;
use crate::bench::timing::{LENGTHY, Time};
use crate::bench::{CudaSource, Error, FirstResult, Nvrtc, Output, Row};
use crate::case::Case;
use crate::device::gpu::{Function, Resident};

use scopegen_runtime::Via;
use std::time::Instant;

impl Gpu {
    /// Fills in the row's times to first result.
    pub(in crate::bench) fn measure(
        &self,
        case: &Case,
        rival: Option<(&Nvrtc, &CudaSource)>,
        row: &mut Row,
    ) -> Result<(), Error> {
        if !self.is_warm.replace(true) {
            self.measure(case, rival, &mut row.clone())?;
        }
        let (device, kernel) = (&self.device, case.kernel.kernel());

        let ours = self.route(case, || Ok(device.load_again(&kernel, Via::Ptx)?))?;

        let cubin = row.cubin.map(|_| {
            device.load_checked(&kernel, Some(Via::Cubin))?;
            self.route(case, || Ok(device.load_again(&kernel, Via::Cubin)?))
        });
        let cubin = cubin.transpose()?;

        let outputs = [Output::Ptx, Output::Cubin, Output::HastyPtx, Output::HastyCubin];
        let [nvrtc_ptx, nvrtc_cubin, nvrtc_hasty_ptx, nvrtc_hasty_cubin] = outputs.map(|output| {
            let (nvrtc, cpp) = rival?;
            let source = cpp.runnable_text();
            let time = self.route(case, || {
                let image = nvrtc.compile(&source, kernel.options(), self.target(), output)?;
                Ok(device.load_image(&kernel, &image, cpp.entry)?)
            });
            row.note(time.map_err(|error| format!("NVRTC's {output} route: {error}")))
        });
        row.first_result = Some(FirstResult {
            ours,
            cubin,
            nvrtc_ptx,
            nvrtc_cubin,
            nvrtc_hasty_ptx,
            nvrtc_hasty_cubin,
        });
        Ok(())
    }

    /// Times `load` and one launch. Copying in, copying out and checking are outside the timing.
    fn route<'a>(
        &self,
        case: &Case,
        mut load: impl FnMut() -> Result<Function<'a>, Error>,
    ) -> Result<Time, Error> {
        LENGTHY.median(|| {
            let mut launch = case.launch();
            let mut memory = Resident::upload(&self.device, &mut launch)?;
            let start = Instant::now();
            let function = load()?;
            function.launch(&memory)?;
            let time = start.elapsed();
            memory.download()?;
            drop(memory);
            case.check(&launch)?;
            Ok(time)
        })
    }
}
