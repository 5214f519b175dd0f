//! Random bodies, and a check of where a step takes them.

use super::Unit;
use super::job::{self, Data, Job, Numbers, input};
use crate::bench::Error;
use crate::case::{Contents, Expected};
use crate::kernels::library::n_body;
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::Arc;

const STEP: f64 = 1.0 / 8.0;
const SOFTENING: f64 = 1.0 / 1024.0;
/// What is customarily counted for each pair of bodies.
const OPERATIONS: u64 = 20;
/// About so many bodies, evenly spread, are moved on the host.
const SAMPLES: usize = 512;
/// The roundings of a long sum in `f64`. Every number is about 1.
const TOLERANCE: f64 = 1e-13;

/// Three coordinates, and then a mass or a number to carry over.
type Four = [f64; 4];

pub(super) fn n_body(count: u32) -> Result<Job, Error> {
    let mut random = fastrand::Rng::with_seed(0);
    let mut four = |_| {
        let [x, y, z] = from_fn(|_| 2.0 * random.f64() - 1.0);
        [x, y, z, (0.5 + random.f64()) / f64::from(count)]
    };
    let [bodies, velocities]: [Numbers<Four>; 2] =
        from_fn(|_| Arc::new((0..count).map(&mut four).collect()));

    let sampled = (0..bodies.len()).into_par_iter().rev().step_by((bodies.len() / SAMPLES) | 1);
    let (of_bodies, of_velocities) = sampled
        .map(|i| {
            let velocity = advanced(velocities[i], acceleration(bodies[i], &bodies));
            ((i, advanced(bodies[i], velocity)), (i, velocity))
        })
        .unzip();
    // Forces are equal and opposite, so over all the bodies they cancel.
    let masses: Vec<_> = bodies.iter().map(|body| body[3]).collect();
    let momentum = weighted_sum(&velocities, &masses);
    let centre = advanced(weighted_sum(&bodies, &masses), momentum);
    let data = vec![
        input(&bodies),
        input(&velocities),
        judged(of_bodies, masses.clone(), centre),
        judged(of_velocities, masses, momentum),
    ];

    let build = job::build(n_body::build);
    let blocks = n_body::blocks(count);
    Ok(Job {
        cases: vec![job::case(job::kernel(&build)?, blocks, data, &[STEP, SOFTENING], 0)?],
        size: format!("{count} f64"),
        work: OPERATIONS * u64::from(count).pow(2),
        unit: Unit::TeraflopsPerSecond,
        trials: Vec::new(),
        builds: vec![build],
    })
}

fn acceleration(own: Four, bodies: &[Four]) -> Four {
    bodies.iter().fold([0.0; 4], |[ax, ay, az, _], other| {
        let [x, y, z] = from_fn(|axis| other[axis] - own[axis]);
        let square = x * x + y * y + z * z + SOFTENING;
        let pull = other[3] / (square * square.sqrt());
        [ax + x * pull, ay + y * pull, az + z * pull, 0.0]
    })
}

/// `from` after a step at this `rate`.
fn advanced(from: Four, rate: Four) -> Four {
    from_fn(|i| if i < 3 { from[i] + rate[i] * STEP } else { from[i] })
}

fn weighted_sum(values: &[Four], masses: &[f64]) -> Four {
    from_fn(|i| values.iter().zip(masses).map(|(value, mass)| value[i] * mass).sum())
}

/// An output that must have these `samples`, and this `sum` when weighted by the `masses`.
fn judged(samples: Vec<(usize, Four)>, masses: Vec<f64>, sum: Four) -> Data {
    let before = Contents::poison(masses.len() * size_of::<Four>());
    let judge = move |bytes: &[u8]| {
        let actual: Vec<Four> =
            bytes.chunks(size_of::<Four>()).map(bytemuck::pod_read_unaligned).collect();
        let compare = |what: String, actual: Four, expected: Four| {
            let is_close = (0..4).all(|i| (actual[i] - expected[i]).abs() <= TOLERANCE);
            is_close
                .then_some(())
                .ok_or(format!("{what}: expected {expected:?}, actual {actual:?}"))
        };
        samples.iter().try_for_each(|&(i, it)| compare(format!("body {i}"), actual[i], it))?;
        compare("the sum weighted by mass".into(), weighted_sum(&actual, &masses), sum)
    };
    (before, Expected::Satisfying(Arc::new(judge)))
}
