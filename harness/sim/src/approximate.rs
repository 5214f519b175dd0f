//! Functions that hardware only approximates.
//!
//! An exact answer would hide code that depends on one, so each errs a little. The error is a
//! function of the operand and the launch's seed.

/// Within 1 ulp: either neighbour of the exact result.
pub fn faithful(seed: u64, a: f32, function: fn(f64) -> f64) -> f32 {
    let exact = function(a.into());
    let nearest = exact as f32;
    let is_kept = !nearest.is_normal() || noise(seed, a.to_bits().into()) >> 63 == 0;
    match exact.total_cmp(&nearest.into()) {
        order if is_kept || order.is_eq() => nearest,
        order if order.is_lt() => nearest.next_down(),
        _ => nearest.next_up(),
    }
}

/// As [`faithful`], with subnormals flushed, in and out.
pub fn flushing(seed: u64, a: f32, function: fn(f64) -> f64) -> f32 {
    flushed(faithful(seed, flushed(a), function))
}

/// As [`flushing`], but correctly rounded if the significand is all ones. Newton's iteration cannot
/// repair such a reciprocal from below, so the vendors' own division sequences need it right.
pub fn reciprocal(seed: u64, a: f32) -> f32 {
    if a.to_bits().trailing_ones() >= f32::MANTISSA_DIGITS - 1 {
        flushed(flushed(a).recip())
    } else {
        flushing(seed, a, f64::recip)
    }
}

/// The angle in radians of this many turns.
pub fn turns(count: f64) -> f64 {
    (count - count.round()) * std::f64::consts::TAU
}

/// Zero in place of a subnormal.
#[inline]
pub fn flushed(a: f32) -> f32 {
    if a.is_subnormal() { 0f32.copysign(a) } else { a }
}

/// Random bits that depend on these alone.
pub fn noise(seed: u64, operand: u64) -> u64 {
    fastrand::Rng::with_seed(operand ^ seed.rotate_left(32)).u64(..)
}
