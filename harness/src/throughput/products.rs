//! Random data for the matrix products, and a check of their results.

use super::job::{self, Data, Job, Numbers, PART, input};
use super::{Unit, search};
use crate::bench::Error;
use crate::case::Case;
use crate::case::{Contents, Expected};
use crate::device::Device;
use crate::kernels::gemm::{Hopper, Portable};
use fastrand::Rng;
use half::bf16;
use rayon::prelude::*;
use scopegen::Target;
use scopegen::ir::{Elem::BF16, Extension};
use scopegen_runtime::heap::OwnedKernel;
use std::sync::Arc;

/// One result in each square with this side is worked out on the host.
const PATCH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variant {
    Portable,
    /// The portable kernel without its pipeline.
    OneStage,
}

/// The chip to schedule for. The interpreter runs what suits any chip with its warps.
fn target(device: &dyn Device) -> Target {
    let stand_in = if device.warp_size() == 32 { "sm_90a" } else { "gfx942" };
    device.target().unwrap_or_else(|| stand_in.parse().expect("it is in the chip table"))
}

/// Why `device` cannot run the kernels for Hopper, if it cannot.
pub(super) fn lacks_hopper(device: &dyn Device) -> Option<String> {
    let needed = Extension::GroupProducts;
    let is_lacking = !target(device).has_extension(needed) || device.lacks(needed).is_some();
    is_lacking.then(|| format!("{} lacks {needed}", device.full_name()))
}

impl Variant {
    pub(super) fn prepare(self, device: &dyn Device, side: u32) -> Result<Job, Error> {
        let usual = Portable::new(target(device), BF16, side, side);
        let portable = if self == Self::OneStage { Portable { stages: 1, ..usual } } else { usual };
        let build: job::Build = Box::new(move |storage| Ok(portable.build(storage)?));
        let (kernel, blocks) = (job::kernel(&build)?, portable.blocks(side, side));
        let data = random_product([side; 3]);
        Ok(Job {
            cases: vec![job::case(kernel, blocks, data, &[side.into(); 3], side)?],
            size: format!("{side}³ bf16"),
            work: 2 * u64::from(side).pow(3),
            unit: Unit::TeraflopsPerSecond,
            trials: Vec::new(),
            builds: vec![build],
        })
    }
}

/// The product of `usual`'s types by the tile that is fastest for this size.
pub(super) fn fastest_hopper(
    device: &dyn Device,
    usual: Hopper,
    size @ [m, n, k]: [u32; 3],
    data: &[Data],
) -> Result<Job, Error> {
    // Each of its blocks fills a multiprocessor.
    let build: job::Build = Box::new(move |storage| usual.build(storage));
    let candidates = usual.candidates(m, n, resident_blocks(device, &job::kernel(&build)?)?);
    let work =
        (format!("{m}×{n}×{k} {}", usual.factors), 2 * size.map(u64::from).iter().product::<u64>());
    search::fastest(device, (candidates, Hopper::build), work, |hopper, kernel| {
        hopper_case(device, (hopper, kernel), size, data)
    })
}

pub(super) fn hopper_case(
    device: &dyn Device,
    (hopper, kernel): (Hopper, OwnedKernel),
    [m, n, k]: [u32; 3],
    data: &[Data],
) -> Result<Case, Error> {
    let blocks = hopper.blocks(m, n, resident_blocks(device, &kernel)?);
    let (a, b, c) = (&[m, k][..], &[n, k][..], &[m, n][..]);
    let shapes: &[&[u32]] = if hopper.is_scaled { &[a, b, &[m], &[n], c] } else { &[a, b, c] };
    job::case_of_shapes(kernel, blocks, data.to_vec(), &[], shapes)
}

/// The blocks with which `kernel` fills `device`.
fn resident_blocks(device: &dyn Device, kernel: &OwnedKernel) -> Result<u32, Error> {
    Ok(device.load(&kernel.kernel())?.resident_blocks()?.unwrap_or(u32::MAX))
}

/// Roughly normal, with a deviation of 1.15. Simpler numbers would draw less power, and so run faster.
pub(super) fn normal(random: &mut Rng) -> f32 {
    let parts = bytemuck::cast::<u64, [i16; 4]>(random.u64(..));
    parts.map(f32::from).iter().sum::<f32>() / 32768.0
}

/// The bits of such numbers in bf16.
pub(super) fn random(seed: u32, count: u32) -> Numbers<u16> {
    job::random(seed, count, |random| bf16::from_f32(normal(random)).to_bits())
}

pub(super) fn widen(bits: u16) -> f64 {
    f32::from_bits(u32::from(bits) << 16).into()
}

/// A matrix of bf16 in which a random result in each patch must be what `result` gives for its row and
/// column, give or take its own rounding and the `slack` of the sum.
pub(super) fn sampled_matrix(
    [rows, columns]: [usize; 2],
    slack: f64,
    result: impl Fn(usize, usize) -> f64 + Sync,
) -> Data {
    let mut random = Rng::with_seed(2);
    let parts = |count: usize| (0..count).step_by(PATCH).map(move |it| it..count.min(it + PATCH));
    let patches =
        parts(rows).flat_map(|down| parts(columns).map(move |across| [down.clone(), across]));
    let places: Vec<_> = patches.map(|patch| patch.map(|range| random.usize(range))).collect();
    let sample = |[row, column]: [usize; 2]| (row * columns + column, result(row, column), slack);
    sampled(rows * columns, places.into_par_iter().map(sample).collect())
}

/// `count` results in bf16, which must all be written. Each of the `samples` is an index, the number there, and
/// how far it may be off besides its own rounding.
pub(super) fn sampled(count: usize, samples: Vec<(usize, f64, f64)>) -> Data {
    let judge = move |bytes: &[u8]| {
        let images: &[[u8; 2]] = bytes.as_chunks().0;
        let unwritten = images.par_chunks(PART).enumerate().find_map_first(|(number, part)| {
            Some(number * PART + part.iter().position(|image| *image == [Contents::POISON; 2])?)
        });
        if let Some(index) = unwritten {
            return Err(format!("index {index} was not written"));
        }
        samples.iter().try_for_each(|&(index, expected, slack)| {
            let actual = widen(u16::from_le_bytes(images[index]));
            let wrong = || format!("index {index}: expected {expected}, actual {actual}");
            ((actual - expected).abs() <= expected.abs() / 256.0 + slack)
                .then_some(())
                .ok_or_else(wrong)
        })
    };
    (Contents::poison(2 * count), Expected::Satisfying(Arc::new(judge)))
}

/// `a`, `b` and `c` in bf16.
pub(super) fn random_product(size @ [m, n, k]: [u32; 3]) -> Vec<Data> {
    let (a, b) = (random(0, m * k), random(1, n * k));
    let [m, n, k] = size.map(|it| it as usize);
    // The roundings of a long sum in f32.
    let c = sampled_matrix([m, n], k as f64 * 1e-6, |row, column| {
        let terms = a[row * k..][..k].iter().zip(&b[column * k..]);
        terms.map(|(a, b)| widen(*a) * widen(*b)).sum()
    });
    vec![input(&a), input(&b), c]
}
