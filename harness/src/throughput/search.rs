//! Picks a kernel's parameters for one size, by timing candidates on the device.

use super::job::{self, Job};
use super::{Timing, Trial, Unit};
use crate::bench::Error;
use crate::case::Case;
use crate::device::{Device, Kept};
use scopegen::ir::Kernel;
use scopegen_runtime::heap::OwnedKernel;
use std::fmt::Display;
use std::time::Duration;

/// Makes the kernel for some parameters.
type Generator<P> = for<'a> fn(P, &'a mut [u8]) -> Result<Kernel<'a>, Error>;

/// The candidates take turns, so that a chip that slows as it warms favours none.
const ROUNDS: u32 = 3;
const WARM_UP: u32 = 2;
const LAUNCHES: u32 = 5;

/// The job of the fastest of `candidates`, which does `work` operations. Times mean nothing unless the device
/// is hardware, so any other tries only the first.
pub(super) fn fastest<P: Copy + Display + 'static>(
    device: &dyn Device,
    (mut candidates, generate): (Vec<P>, Generator<P>),
    (size, work): (String, u64),
    launch: impl Fn(P, OwnedKernel) -> Result<Case, Error>,
) -> Result<Job, Error> {
    if !device.is_hardware() {
        candidates.truncate(1);
    }
    let build =
        |parameters| -> job::Build { Box::new(move |storage| generate(parameters, storage)) };
    let case = |it: &P| launch(*it, job::kernel(&build(*it))?);
    let cases: Vec<_> = candidates.iter().map(case).collect::<Result<_, _>>()?;
    let unit = Unit::TeraflopsPerSecond;
    let medians = times(device, &cases)?.into_iter().map(|it| Timing::of(it, work, unit).median_ns);
    let mut ranked: Vec<_> = medians.zip(candidates).zip(cases).collect();
    ranked.sort_by_key(|((median_ns, _), _)| *median_ns);
    let trials = ranked
        .iter()
        .map(|&((median_ns, it), _)| Trial { parameters: it.to_string(), median_ns })
        .collect();
    let ((_, winner), case) = ranked.swap_remove(0);
    Ok(Job { cases: vec![case], size, work, unit, trials, builds: vec![build(winner)] })
}

/// Those of each case. All have the same buffers, so the device gets one copy of them.
fn times(device: &dyn Device, cases: &[Case]) -> Result<Vec<Vec<Duration>>, Error> {
    let (rounds, warm_up, timed) =
        if device.is_hardware() { (ROUNDS, WARM_UP, LAUNCHES) } else { (1, 0, 1) };
    let programs: Vec<_> =
        cases.iter().map(|it| device.load(&it.kernel.kernel())).collect::<Result<_, _>>()?;
    let (mut launch, mut kept) = (cases[0].launch(), Kept::default());
    let mut times = vec![Vec::new(); cases.len()];
    for _ in 0..rounds {
        for ((case, program), times) in cases.iter().zip(&programs).zip(&mut times) {
            (launch.grid, launch.arguments) = (case.grid, case.arguments.clone());
            let all = program.repeat_kept(&mut launch, &mut kept, warm_up + timed)?;
            times.extend(&all[warm_up as usize..]);
        }
    }
    Ok(times)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device;
    use crate::kernels::gemm::Hopper;
    use crate::throughput::products::{hopper_case, random_product};
    use scopegen::ir::Elem::BF16;

    /// The two have different tensor maps.
    #[test]
    fn each_candidate_is_launched_with_its_own_arguments() {
        let (device, size) = (device::open("sim:sm_90a").unwrap(), [8, 40, 8]);
        let data = random_product(size);
        let cases = [48, 64].map(|columns| {
            let hopper = Hopper { rows: 16, columns, cluster: 1, ..Hopper::new(BF16) };
            let build: job::Build = Box::new(move |storage| hopper.build(storage));
            hopper_case(&*device, (hopper, job::kernel(&build).unwrap()), size, &data).unwrap()
        });
        let counts: Vec<_> = times(&*device, &cases).unwrap().iter().map(Vec::len).collect();
        assert_eq!(counts, [1, 1]);
    }
}
