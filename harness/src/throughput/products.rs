//! Random data for the matrix products, and a check of their results.

use super::Unit;
use super::job::{self, Data, Job, Numbers, PART, input};
use crate::bench::Error;
use crate::case::{Contents, Expected};
use crate::device::Device;
use crate::kernels::gemm::{Portable, hopper};
use half::bf16;
use rayon::prelude::*;
use scopegen::Target;
use scopegen::ir::{Elem::BF16, Extension};
use std::sync::Arc;

/// One result in each square with this side is worked out on the host.
const PATCH: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variant {
    Hopper,
    Portable,
    /// The portable kernel without its pipeline.
    OneStage,
}

/// The chip to schedule for. The interpreter runs what suits any chip with its warps.
fn target(device: &dyn Device) -> Target {
    let stand_in = if device.warp_size() == 32 { "sm_90a" } else { "gfx942" };
    device.target().unwrap_or_else(|| stand_in.parse().expect("it is in the chip table"))
}

impl Variant {
    pub(super) fn reason_to_skip(self, device: &dyn Device) -> Option<String> {
        let needed = Extension::GroupProducts;
        let is_lacking = !target(device).has_extension(needed) || device.lacks(needed).is_some();
        (self == Self::Hopper && is_lacking)
            .then(|| format!("{} lacks {needed}", device.full_name()))
    }

    pub(super) fn prepare(self, device: &dyn Device, side: u32) -> Result<Job, Error> {
        let usual = Portable::new(target(device), BF16, side, side);
        let portable = if self == Self::OneStage { Portable { stages: 1, ..usual } } else { usual };
        let build: job::Build = match self {
            Self::Hopper => Box::new(|storage| Ok(hopper::build(BF16, storage)?)),
            _ => Box::new(move |storage| Ok(portable.build(storage)?)),
        };
        let kernel = job::kernel(&build)?;
        let blocks = match self {
            Self::Hopper => {
                let resident = device.load(&kernel.kernel())?.resident_blocks()?;
                hopper::blocks(side, side, resident.unwrap_or(u32::MAX))
            }
            _ => portable.blocks(side, side),
        };
        let [a, b] = [0, 1].map(|seed| random(seed, side));
        let data = vec![input(&a), input(&b), product(&a, &b, side as usize)];
        Ok(Job {
            cases: vec![job::case(kernel, blocks, data, &[side.into(); 3], side)?],
            size: format!("{side}³ bf16"),
            work: 2 * u64::from(side).pow(3),
            unit: Unit::TeraflopsPerSecond,
            builds: vec![build],
        })
    }
}

/// The bits of roughly normal numbers. Simpler ones would draw less power, and so run faster.
fn random(seed: u32, side: u32) -> Numbers<u16> {
    job::random(seed, side * side, |random| {
        let parts = bytemuck::cast::<u64, [i16; 4]>(random.u64(..));
        bf16::from_f32(parts.map(f32::from).iter().sum::<f32>() / 32768.0).to_bits()
    })
}

/// Every result must be written, and a random one in each patch must be right.
fn product(a: &[u16], b: &[u16], side: usize) -> Data {
    let widen = |bits: u16| f32::from_bits(u32::from(bits) << 16);
    let mut random = fastrand::Rng::with_seed(2);
    let corners = || (0..side).step_by(PATCH);
    let patches = corners().flat_map(|top| corners().map(move |left| [top, left]));
    let places: Vec<_> = patches
        .map(|corner| corner.map(|first| random.usize(first..side.min(first + PATCH))))
        .collect();
    let samples: Vec<_> = (places.into_par_iter())
        .map(|[row, column]| {
            let terms = a[row * side..][..side].iter().zip(&b[column * side..]);
            (row * side + column, terms.map(|(a, b)| f64::from(widen(*a) * widen(*b))).sum::<f64>())
        })
        .collect();
    let judge = move |bytes: &[u8]| {
        let images: &[[u8; 2]] = bytes.as_chunks().0;
        let unwritten = images.par_chunks(PART).enumerate().find_map_first(|(number, part)| {
            Some(number * PART + part.iter().position(|image| *image == [Contents::POISON; 2])?)
        });
        if let Some(index) = unwritten {
            return Err(format!("index {index} was not written"));
        }
        samples.iter().try_for_each(|&(index, expected)| {
            let actual = f64::from(widen(u16::from_le_bytes(images[index])));
            // Rounding to bf16, and the roundings of a long sum in f32.
            let allowed = expected.abs() / 256.0 + side as f64 * 1e-6;
            let wrong = || format!("index {index}: expected {expected}, actual {actual}");
            ((actual - expected).abs() <= allowed).then_some(()).ok_or_else(wrong)
        })
    };
    (Contents::poison(2 * side * side), Expected::Satisfying(Arc::new(judge)))
}
