//! Random data and reference results for the kernels that are measured against a copy.

use super::Unit;
use super::job::{self, Data, Job, Numbers, PART, in_parts, input, output, scratch};
use crate::bench::Error;
use crate::kernels::library::{elementwise, rows, scan::Scan, sum, transpose};
use rayon::prelude::*;
use scopegen::ir::Kernel;
use std::f64::consts::FRAC_1_SQRT_2;

/// Makes the job for a matrix of these rows and columns.
pub(super) type Prepare = fn([u32; 2]) -> Result<Job, Error>;

const EXACT: f32 = 0.0;
const CLOSE: f32 = 2e-6;

/// Multiples of 2⁻²⁰, from −4 up to 4.
fn random(seed: u32, count: u32) -> Numbers<f32> {
    job::random(seed, count, |it| (it.i32(..) >> 9) as f32 / (1 << 20) as f32)
}

/// Their sums are small whole numbers, and so exact in any order.
fn random_steps(count: u32) -> Numbers<f32> {
    job::random(0, count, |it| it.i32(-100..=100) as f32)
}

/// As many numbers as `x` has. `write` makes each run of `length` from that of `x`.
fn mapped(x: &[f32], length: usize, write: impl Fn(&[f32], &mut [f32]) + Sync) -> Numbers<f32> {
    in_parts(x.len(), length, |number, y| write(&x[number * length..][..y.len()], y))
}

/// The sum of each part of some steps.
fn part_sums(x: &[f32]) -> Vec<f32> {
    x.par_chunks(PART).map(|part| part.iter().sum()).collect()
}

fn job(
    shape @ [rows, columns]: [u32; 2],
    build: impl Fn(&mut [u8]) -> Result<Kernel<'_>, scopegen::Error> + 'static,
    blocks: u32,
    data: Vec<Data>,
    scalars: &[f64],
) -> Result<Job, Error> {
    let build = job::build(build);
    // Only the matrices count: not working memory, nor what every row shares.
    let matrix_bytes = shape.map(|it| it as usize).iter().product::<usize>() * size_of::<f32>();
    let matrices = data.iter().filter(|(before, _)| before.size() == matrix_bytes).count();
    Ok(Job {
        cases: vec![job::case(job::kernel(&build)?, blocks, data, scalars, 0)?],
        size: format!("{rows}×{columns} f32"),
        work: (matrices * matrix_bytes) as u64,
        unit: Unit::GigabytesPerSecond,
        trials: Vec::new(),
        builds: vec![build],
    })
}

pub(super) fn copy(shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    let (length, x) = (rows * columns, random(0, rows * columns));
    let data = vec![input(&x), output(x, EXACT)];
    job(shape, move |it| elementwise::copy(length, it), elementwise::blocks(length), data, &[])
}

pub(super) fn gelu(shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    let (length, scalars @ [scale, shift]) = (rows * columns, [1.25, -0.5]);
    let (x, gelu) = (random(0, length), |v: f64| v * 0.5 * (1.0 + libm::erf(v * FRAC_1_SQRT_2)));
    let y = mapped(&x, PART, |x, y| {
        y.iter_mut().zip(x).for_each(|(y, x)| *y = gelu(f64::from(*x) * scale + shift) as f32)
    });
    let data = vec![input(&x), output(y, CLOSE)];
    job(shape, move |it| elementwise::gelu(length, it), elementwise::blocks(length), data, &scalars)
}

pub(super) fn sum(shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    let length = rows * columns;
    let (x, blocks) = (random_steps(length), sum::blocks(length));
    let total = vec![part_sums(&x).iter().sum()];
    let data = vec![input(&x), output(total.into(), EXACT), scratch(4 * blocks), scratch(4)];
    job(shape, move |it| sum::build(length, it), blocks, data, &[])
}

pub(super) fn softmax(shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    let x = random(0, rows * columns);
    let y = mapped(&x, columns as usize, |row, y| {
        let weights: Vec<_> = row.iter().map(|x| f64::from(*x).exp()).collect();
        let sum: f64 = weights.iter().sum();
        y.iter_mut().zip(weights).for_each(|(y, weight)| *y = (weight / sum) as f32);
    });
    // The results are about the reciprocal of a row's length, and the largest eight times that.
    let data = vec![input(&x), output(y, 8.0 * CLOSE / columns as f32)];
    job(shape, move |it| rows::softmax(columns, it), rows, data, &[])
}

pub(super) fn layer_norm(shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    const EPSILON: f64 = 1.0 / 1024.0;
    let (x, gain, bias) = (random(0, rows * columns), random(1, columns), random(2, columns));
    let y = mapped(&x, columns as usize, |row, y| {
        let row = row.iter().map(|x| f64::from(*x));
        let mean = row.clone().sum::<f64>() / f64::from(columns);
        let variance = row.clone().map(|x| (x - mean).powi(2)).sum::<f64>() / f64::from(columns);
        let deviation = (variance + EPSILON).sqrt();
        for ((y, x), (gain, bias)) in y.iter_mut().zip(row).zip(gain.iter().zip(&*bias)) {
            *y = ((x - mean) / deviation * f64::from(*gain) + f64::from(*bias)) as f32;
        }
    });
    let data = vec![input(&x), input(&gain), input(&bias), output(y, CLOSE)];
    job(shape, move |it| rows::layer_norm(columns, it), rows, data, &[EPSILON])
}

pub(super) fn transpose(shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    /// The rows and columns that are moved together: those of a cache line.
    const TILE: usize = 16;
    let (x, [height, width]) = (random(0, rows * columns), shape.map(|it| it as usize));
    let y = in_parts(x.len(), TILE * height, |number, band| {
        for top in (0..height).step_by(TILE) {
            for (column, y) in (number * TILE..).zip(band.chunks_mut(height)) {
                (top..height.min(top + TILE)).for_each(|row| y[row] = x[row * width + column]);
            }
        }
    });
    let data = vec![input(&x), output(y, EXACT)];
    let blocks = transpose::blocks(rows, columns);
    job(shape, move |it| transpose::build(rows, columns, it), blocks, data, &[])
}

pub(super) fn scan(scan: Scan, shape @ [rows, columns]: [u32; 2]) -> Result<Job, Error> {
    let length = rows * columns;
    let (x, blocks) = (random_steps(length), scan.blocks(length));
    let sums = part_sums(&x);
    let y = in_parts(x.len(), PART, |number, y| {
        let mut sum: f32 = sums[..number].iter().sum();
        for (y, x) in y.iter_mut().zip(&x[number * PART..]) {
            sum += x;
            *y = sum;
        }
    });
    let data = vec![input(&x), output(y, EXACT), scratch(8 * blocks), scratch(8)];
    job(shape, move |it| scan.build(length, it), blocks, data, &[])
}
