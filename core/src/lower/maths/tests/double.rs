//! The formulas in f64. `libm` has an error of its own there, of up to 2 ulp, so these tests find wrong
//! formulas and special cases. `scopegen accuracy` measures the errors.

use super::machine::Expansion;
use super::{SKEWS, functions, is_special, landmarks, reference};
use crate::ir::{Elem, Op};
use core::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, SQRT_2};
use fastrand::Rng;

const SAMPLES: usize = 4000;
const MOST_ULPS: u64 = 3;

/// Where a formula changes, or a result leaves the range.
#[rustfmt::skip]
const SEAMS: [f64; 20] = [
    0.0, f64::MIN_POSITIVE, 0.5, 0.625, FRAC_1_SQRT_2, 1.0, SQRT_2, FRAC_PI_2, 6.0, 708.3964185322641,
    709.782712893384, 710.4758600739439, 745.1332191019411, 1022.0, 1024.0, 1075.0, 1099511627776.0,
    1.152921504606847e18, 1.8446744073709552e19, f64::MAX,
];

fn edges() -> impl Iterator<Item = f64> {
    let near =
        |x: f64| [-2, -1, 0, 1, 2].map(|it| f64::from_bits(x.to_bits().wrapping_add_signed(it)));
    SEAMS.into_iter().flat_map(near).flat_map(|x| [x, -x]).chain(landmarks().map(f64::from))
}

fn random(rng: &mut Rng) -> f64 {
    match rng.u8(..4) {
        0 => f64::from_bits(rng.u64(..)),
        1 => libm::ldexp(rng.f64() - 0.5, rng.i32(-60..60)),
        _ => libm::ldexp(rng.f64() - 0.5, rng.i32(0..12)),
    }
}

fn check(op: Op, arguments: impl Iterator<Item = [f64; 2]>) {
    let mut expansion = Expansion::of(Elem::F64, op, false, [None; 2]);
    for (arguments, skew) in arguments.zip(SKEWS.into_iter().cycle()) {
        // Hosts disagree on what a signalling NaN does to `pow` and `hypot`.
        let arguments = arguments.map(|x| if x.is_nan() { f64::NAN } else { x });
        let (actual, exact) = (expansion.evaluate(arguments, skew), reference(op, arguments));
        let most = if is_special(op, arguments, exact) { 0 } else { MOST_ULPS };
        let is_near = actual.to_bits().abs_diff(exact.to_bits()) <= most;
        let agrees = if exact.is_nan() { actual.is_nan() } else { is_near && !actual.is_nan() };
        assert!(agrees, "{op}{arguments:?} = {actual:e}, not {exact:e}");
    }
}

#[test]
fn every_function_is_near_libm_and_has_its_special_cases() {
    let rng = &mut Rng::with_seed(64);
    for op in functions() {
        check(op, (0..SAMPLES).map(|_| [random(rng), random(rng)]));
        match op.signature().operands.len() {
            1 => check(op, edges().map(|x| [x, 0.0])),
            _ => check(op, edges().flat_map(|x| edges().map(move |y| [x, y]))),
        }
    }
}

#[test]
fn angles_of_every_size_are_reduced_exactly() {
    // Of all f64, this is the nearest to a multiple of π/2.
    let hardest = libm::ldexp(6381956970095103.0, 797);
    assert!(libm::cos(hardest).abs() < 5e-19);
    let rng = &mut Rng::with_seed(64);
    for op in [Op::Sin, Op::Cos, Op::Tan] {
        check(op, [hardest, -hardest, 2.0 * hardest].map(|x| [x, 0.0]).into_iter());
        check(op, (0..1024).map(|size| [libm::ldexp(1.0 + rng.f64(), size), 0.0]));
        let count = |size| libm::round(libm::ldexp(rng.f64(), size % 56));
        check(op, (0..SAMPLES as i32).map(count).map(|it| [it * FRAC_PI_2, 0.0]));
    }
}

#[test]
fn pow_is_accurate_for_results_of_any_size() {
    let rng = &mut Rng::with_seed(64);
    let mut power = |_| {
        let base = 1.0 + libm::ldexp(rng.f64() * 0.72 - 0.3, -rng.i32(-50..50).max(0));
        [base, (rng.f64() * 2110.0 - 1080.0) / libm::log2(base)]
    };
    check(Op::Pow, (0..SAMPLES).map(&mut power));
}
