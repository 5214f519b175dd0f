//! Picks the Hopper product's parameters for one size, by timing candidates on the device.

use super::job::{self, Data, Job};
use super::products::{random_product, resident_blocks};
use super::{Timing, Trial, Unit};
use crate::bench::Error;
use crate::case::Case;
use crate::device::{Device, Kept};
use crate::kernels::gemm::Hopper;
use scopegen::ir::Elem::BF16;
use std::time::Duration;

/// The candidates take turns, so that a chip that slows as it warms favours none.
const ROUNDS: u32 = 3;
const WARM_UP: u32 = 2;
const LAUNCHES: u32 = 5;

/// The product of bf16 by the fastest candidate. Times mean nothing unless the device is hardware, so any
/// other tries only the likeliest.
pub(super) fn fastest_product(
    device: &dyn Device,
    size @ [m, n, k]: [u32; 3],
) -> Result<Job, Error> {
    let (usual, data) = (Hopper::new(BF16), random_product(size));
    // Each of its blocks fills a multiprocessor.
    let multiprocessors = resident_blocks(device, &job::kernel(&build(usual))?)?;
    let mut candidates = usual.candidates(m, n, multiprocessors);
    if !device.is_hardware() {
        candidates.truncate(1);
    }
    let cases: Vec<_> =
        candidates.iter().map(|it| case(device, *it, size, &data)).collect::<Result<_, _>>()?;
    let (work, unit) = (2 * size.map(u64::from).iter().product::<u64>(), Unit::TeraflopsPerSecond);
    let medians = times(device, &cases)?.into_iter().map(|it| Timing::of(it, work, unit).median_ns);
    let mut ranked: Vec<_> = medians.zip(candidates).zip(cases).collect();
    ranked.sort_by_key(|((median_ns, _), _)| *median_ns);
    let trials = ranked
        .iter()
        .map(|&((median_ns, hopper), _)| Trial { parameters: hopper.to_string(), median_ns })
        .collect();
    let ((_, winner), case) = ranked.swap_remove(0);
    Ok(Job {
        cases: vec![case],
        size: format!("{m}×{n}×{k}"),
        work,
        unit,
        trials,
        builds: vec![build(winner)],
    })
}

fn build(hopper: Hopper) -> job::Build {
    Box::new(move |storage| hopper.build(storage))
}

fn case(
    device: &dyn Device,
    hopper: Hopper,
    [m, n, k]: [u32; 3],
    data: &[Data],
) -> Result<Case, Error> {
    let kernel = job::kernel(&build(hopper))?;
    let blocks = hopper.blocks(m, n, resident_blocks(device, &kernel)?);
    job::case_of_shapes(kernel, blocks, data.to_vec(), &[], &[&[m, k], &[n, k], &[m, n]])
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

    /// The two have different tensor maps.
    #[test]
    fn each_candidate_is_launched_with_its_own_arguments() {
        let (device, size) = (device::open("sim:sm_90a").unwrap(), [8, 40, 8]);
        let data = random_product(size);
        let cases = [48, 64].map(|columns| {
            let hopper = Hopper { rows: 16, columns, cluster: 1, ..Hopper::new(BF16) };
            case(&*device, hopper, size, &data).unwrap()
        });
        let counts: Vec<_> = times(&*device, &cases).unwrap().iter().map(Vec::len).collect();
        assert_eq!(counts, [1, 1]);
    }
}
