//! One step in time of bodies that all attract each other, in `f64`.

use super::{THREADS, builder, onward, peer_source};
use scopegen::Error;
use scopegen::ir::Builtin::{AbsolutePos, ThreadPos};
use scopegen::ir::Elem::F64;
use scopegen::ir::Kernel;

/// The bodies that one trip of the inner loop takes.
const UNROLLED: u32 = 16;
/// Each stage is done for so many before the next, so that their waits overlap.
const BATCH: u32 = 2;
/// The component of a body after those of its position.
const MASS: u32 = 3;

/// The blocks to launch for so many bodies.
pub(crate) fn blocks(bodies: u32) -> u32 {
    bodies.div_ceil(THREADS)
}

/// Takes `bodies` and their `velocities`, four numbers each, and gives those of a `step` later. The
/// fourth number of a velocity is carried over.
///
/// A body at distance `d` accelerates another by `mass × d ÷ (d² + softening)^(3/2)`, so the scalar
/// `softening` must be positive. Velocities change first, and then move the bodies.
pub(crate) fn build(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = builder("n_body", storage);
    let [bodies, velocities] = ["bodies", "velocities"].map(|name| s.input(name, F64.x4()));
    let [next_bodies, next_velocities] =
        ["next_bodies", "next_velocities"].map(|name| s.output(name, F64.x4()));
    let [step, softening] = ["step", "softening"].map(|name| s.scalar(name, F64));

    let (own, tile) = (s.load(bodies, AbsolutePos), s.create_shared(F64.x4(), THREADS));
    let acceleration = s.zero(F64.x4());
    s.for_step(0, s.len(bodies), THREADS, |first| {
        // A body past the end is read as zero, and so has no mass.
        s.store(tile, ThreadPos, s.load(bodies, s.add(first, ThreadPos)));
        s.barrier();
        s.for_range(0, THREADS / UNROLLED, |trip| {
            let others = onward(&s, tile, s.mul(trip, UNROLLED));

            for first in (0..UNROLLED).step_by(BATCH as usize) {
                let apart = |i| {
                    let other = s.load_unchecked(others, i);
                    let d = s.sub(other, own);
                    let axes = (0..MASS).map(|axis| s.extract(d, axis));
                    (d, axes.fold(softening, |sum, d| s.fma(d, d, sum)), s.extract(other, MASS))
                };
                let batch: Vec<_> = (first..first + BATCH).map(apart).collect();
                let nearnesses: Vec<_> =
                    batch.iter().map(|&(_, square, _)| s.rsqrt(square)).collect();
                for ((d, _, mass), nearness) in batch.into_iter().zip(nearnesses) {
                    let pull = s.mul(s.mul(nearness, nearness), s.mul(nearness, mass));
                    s.assign(acceleration, s.insert(s.fma(d, pull, acceleration), MASS, 0.0));
                }
            }
        });
        s.barrier();
    });

    let velocity = s.fma(acceleration, step, s.load(velocities, AbsolutePos));
    s.store(next_velocities, AbsolutePos, velocity);
    let moved = s.fma(velocity, step, own);
    s.store(next_bodies, AbsolutePos, s.insert(moved, MASS, s.extract(own, MASS)));
    s.finish()
}

pub(crate) fn peer(bodies: u32) -> String {
    peer_source(include_str!("../cuda/n_body.cu"), &[("BODIES", bodies)])
}
