//! Random data and reference results for the kernels of a language model, which work on `f16`.

use super::Unit;
use super::job::{self, Data, Job, Numbers, in_parts, input, output};
use crate::bench::Error;
use crate::kernels::library::quantised::Quantised;
use crate::kernels::library::rows::Rope;
use half::f16;
use rayon::prelude::*;
use std::sync::{Arc, LazyLock};

/// The value of each `f16`, by its bits.
static VALUES: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..=u16::MAX).map(|bits| f16::from_bits(bits).to_f32()).collect());

fn values(bits: &[u16]) -> impl Iterator<Item = f64> + Clone {
    let values = VALUES.as_slice();
    bits.iter().map(move |bits| values[usize::from(*bits)].into())
}

/// The bits of numbers with either sign, from ⅛ up to 2 in size.
fn random_halves(seed: u32, count: u32) -> Numbers<u16> {
    job::random(seed, count, |it| it.u16(..) & 0x8fff | 0x3000)
}

pub(super) fn rms_norm_rope(rows: u32, rope: Rope) -> Result<Job, Error> {
    const EPSILON: f64 = 1.0 / 1024.0;
    let Rope { columns, head, positions } = rope;
    let (x, gain) = (random_halves(0, rows * columns), random_halves(1, columns));
    let turn = |position: u32, pair: u32| {
        let angle = f64::from(position) * 1e-4f64.powf(f64::from(2 * pair) / f64::from(head));
        [angle.cos() as f32, angle.sin() as f32]
    };
    let turns: Vec<_> =
        (0..positions).flat_map(|at| (0..head / 2).map(move |pair| turn(at, pair))).collect();

    let [length, pairs] = [columns, head / 2].map(|it| it as usize);
    let y = in_parts(x.len(), length, |number, y| {
        let row = &x[number * length..][..length];
        let turns = &turns[number % positions as usize * pairs..][..pairs];
        let mean_square = values(row).map(|x| x * x).sum::<f64>() / f64::from(columns);
        let scale = (mean_square + EPSILON).sqrt().recip();
        let normal: Vec<_> = values(row).zip(values(&gain)).map(|(x, g)| x * scale * g).collect();
        let turned = normal.as_chunks().0.iter().zip(turns.iter().cycle());
        for (y, ([a, b], turn)) in y.as_chunks_mut().0.iter_mut().zip(turned) {
            let [cos, sin] = turn.map(f64::from);
            *y = [(a * cos - b * sin) as f32, (a * sin + b * cos) as f32];
        }
    });

    let build = job::build(move |storage| rope.build(storage));
    let data = vec![input(&x), input(&gain), input(&Arc::new(turns)), rounded_to_halves(y)];
    Ok(Job {
        cases: vec![job::case(job::kernel(&build)?, rows, data, &[EPSILON], 0)?],
        size: format!("{rows}×{columns} f16"),
        work: 2 * size_of_val(&x[..]) as u64,
        unit: Unit::GigabytesPerSecond,
        trials: Vec::new(),
        builds: vec![build],
    })
}

/// An output of `f16`. It may be off by half its last place, and by the roundings in `f32` before that.
fn rounded_to_halves(expected: Numbers<f32>) -> Data {
    let values = VALUES.as_slice();
    let value = |image| values[usize::from(u16::from_le_bytes(image))];
    job::close_to(expected, value, |e| e.abs() / 2048.0 + 4e-6)
}

pub(super) fn q4_matvec(matrix: Quantised) -> Result<Job, Error> {
    let Quantised { rows, columns, group } = matrix;
    let weights = job::random(0, rows * (columns / 4), |it| it.u16(..));
    // From 1/64 up to 1/32.
    let scales = job::random(1, rows * (columns / group), |it| it.u16(..) & 0x03ff | 0x2400);
    // Eighths from −1 to 1. A sum of 32 products is then exact in f16, so one wrong weight shows.
    let eighths = job::random(2, columns, |it| it.i16(-8..=8));
    let x: Vec<_> =
        eighths.iter().map(|it| f16::from_f32(f32::from(*it) / 8.0).to_bits()).collect();

    let of_pack = |(words, eighths): (&[u16; 8], &[i16; 32])| {
        let weight = |c: usize| i32::from(words[c % 8] >> (c / 8 * 4) & 15) - 8;
        (0..32).map(|c| weight(c) * i32::from(eighths[c])).sum::<i32>()
    };
    let of_row = |(weights, scales): (&[u16], &[u16])| {
        let groups = weights.chunks(group as usize / 4).zip(eighths.chunks(group as usize));
        let sums = groups.map(|(weights, eighths)| {
            weights.as_chunks().0.iter().zip(eighths.as_chunks().0).map(of_pack).sum::<i32>()
        });
        sums.zip(values(scales)).map(|(sum, scale)| f64::from(sum) / 8.0 * scale).sum::<f64>()
            as f32
    };
    let all_rows =
        weights.par_chunks(columns as usize / 4).zip(scales.par_chunks((columns / group) as usize));
    let y = Arc::new(all_rows.map(of_row).collect());

    let build = job::build(move |storage| matrix.build(storage));
    let data = vec![input(&weights), input(&scales), input(&Arc::new(x)), output(y, 1e-5)];
    Ok(Job {
        cases: vec![job::case(job::kernel(&build)?, matrix.blocks(), data, &[], 0)?],
        size: format!("{rows}×{columns} u4"),
        work: (size_of_val(&weights[..]) + size_of_val(&scales[..])) as u64,
        unit: Unit::GigabytesPerSecond,
        trials: Vec::new(),
        builds: vec![build],
    })
}
