//! Random data for attention, and a check of its results.

use super::job::{self, Job, input};
use super::products::{random, sampled, widen};
use super::search;
use crate::bench::Error;
use crate::device::Device;
use crate::kernels::attention::Attention;
use rayon::prelude::*;
use scopegen::ir::Elem::BF16;

/// So many queries are worked out on the host, one from each equal part of them all.
const SAMPLES: usize = 256;

pub(super) fn forward(
    device: &dyn Device,
    head: u32,
    is_causal: bool,
    size @ [batch, heads, tokens]: [u32; 3],
) -> Result<Job, Error> {
    let [q, k, v] = [0, 1, 2].map(|seed| random(seed, batch * heads * tokens * head));
    let (width, length) = (head as usize, tokens as usize);
    let results = |row: usize| {
        let (first, own) = (row / length * length, row % length);
        let seen = first..first + if is_causal { own + 1 } else { length };
        let weight = |key: usize| {
            let terms = q[row * width..][..width].iter().zip(&k[key * width..]);
            (terms.map(|(a, b)| widen(*a) * widen(*b)).sum::<f64>() / f64::from(head).sqrt()).exp()
        };
        let (mut total, mut sums) = (0.0, vec![(0.0, 0.0); width]);
        for (key, weight) in seen.map(|it| (it, weight(it))) {
            total += weight;
            for ((sum, size), value) in sums.iter_mut().zip(&v[key * width..]) {
                (*sum, *size) =
                    (*sum + weight * widen(*value), *size + weight * widen(*value).abs());
            }
        }
        // Each weight is rounded to bf16.
        (row * width..)
            .zip(sums)
            .map(move |(index, (sum, size))| (index, sum / total, size / total / 256.0))
    };
    let (rows, mut choice) = (q.len() / width, fastrand::Rng::with_seed(3));
    let part = rows.div_ceil(SAMPLES);
    let chosen: Vec<_> =
        (0..rows).step_by(part).map(|it| choice.usize(it..rows.min(it + part))).collect();
    let o = sampled(q.len(), chosen.into_par_iter().flat_map_iter(results).collect());
    let (data, shape) = (vec![input(&q), input(&k), input(&v), o], [batch, heads, tokens, head]);
    // Two products, of which half counts if it is causal.
    let work = (4 * q.len() as u64 * u64::from(tokens)) >> u8::from(is_causal);
    let candidates = Attention::new(BF16, head, is_causal).candidates();
    search::fastest(
        device,
        (candidates, |attention, storage| Ok(attention.build(storage)?)),
        (format!("{batch}×{heads}×{tokens}×{head} bf16"), work),
        |attention, kernel| {
            job::shaped_case(kernel, attention.blocks(size), data.clone(), &[], &shape)
        },
    )
}
