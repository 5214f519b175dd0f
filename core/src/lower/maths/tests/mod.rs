//! Every stated error bound and special case, against `libm` in f64.

extern crate std;

mod double;
mod machine;

use super::node_bound;
use crate::ir::{Elem, Op};
use core::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, SQRT_2};
use machine::Expansion;
use std::vec::Vec;

const SKEWS: [i32; 3] = [-1, 0, 1];
const SAMPLES: u32 = 50_000;

/// Each also stands for its negative.
#[rustfmt::skip]
const LANDMARKS: [f32; 27] = [
    0.0, 1e-45, 1e-40, f32::MIN_POSITIVE, 1e-20, 0.25, 0.5, 0.99999994, 1.0, 1.0000001, 1.5, 2.0,
    2.5, 3.0, 4.0, 5.0, 127.0, 149.0, 8388607.5, 8388609.0, 16777215.0, 16777216.0, 4294967296.0,
    1e30, f32::MAX, f32::INFINITY, f32::NAN,
];

fn functions() -> impl Iterator<Item = Op> {
    Op::ALL.iter().copied().filter(|op| op.approximation_ulps().is_some())
}

fn landmarks() -> impl Iterator<Item = f32> {
    LANDMARKS.into_iter().flat_map(|x| [x, -x])
}

/// A Weyl sequence: evenly spread, and without pattern in its low bits.
fn words(step: u32) -> impl Iterator<Item = u32> {
    (1..=SAMPLES).map(move |count| count.wrapping_mul(step))
}

fn any_floats() -> impl Iterator<Item = f32> {
    words(0x9e37_79b9).map(f32::from_bits)
}

fn spread(step: u32, low: f32, high: f32) -> impl Iterator<Item = f32> {
    let at = move |part: f64| f64::from(low) + f64::from(high - low) * part;
    words(step).map(move |word| at(f64::from(word) / f64::from(u32::MAX)) as f32)
}

fn between(low: f32, high: f32) -> impl Iterator<Item = f32> {
    spread(0x9e37_79b9, low, high)
}

/// Unrelated to the samples of [`between`].
fn also_between(low: f32, high: f32) -> impl Iterator<Item = f32> {
    spread(0x6a09_e667, low, high)
}

/// The floats nearest to each of `centres`.
fn around(centres: &[f32]) -> impl Iterator<Item = f32> {
    let near = |x: &f32| {
        let bits = x.to_bits();
        (-100..=100).map(move |step| f32::from_bits(bits.wrapping_add_signed(step)))
    };
    centres.iter().flat_map(near)
}

fn reference(op: Op, arguments: [impl Into<f64>; 2]) -> f64 {
    let [x, y] = arguments.map(Into::into);
    match op {
        Op::Exp => libm::exp(x),
        Op::Log => libm::log(x),
        Op::Log1p => libm::log1p(x),
        Op::Sin => libm::sin(x),
        Op::Cos => libm::cos(x),
        Op::Tanh => libm::tanh(x),
        Op::Erf => libm::erf(x),
        // libm is hundreds of ulp off for exponents past 2³¹.
        Op::Pow => x.powf(y),
        Op::Rsqrt => 1.0 / libm::sqrt(x),
        Op::Exp2 => libm::exp2(x),
        Op::Log2 => libm::log2(x),
        Op::Expm1 => libm::expm1(x),
        Op::Tan => libm::tan(x),
        Op::Asin => libm::asin(x),
        Op::Acos => libm::acos(x),
        Op::Atan => libm::atan(x),
        Op::Atan2 => libm::atan2(x, y),
        Op::Sinh => libm::sinh(x),
        Op::Cosh => libm::cosh(x),
        Op::Asinh => libm::asinh(x),
        // libm gives a number for some large negative arguments.
        Op::Acosh if x < 1.0 => f64::NAN,
        Op::Acosh => libm::acosh(x),
        Op::Atanh => libm::atanh(x),
        Op::Hypot => libm::hypot(x, y),
        _ => panic!("`{op}` has no reference here"),
    }
}

/// The last place of the correctly rounded result, in which the chip's own errors are stated.
fn ulp(exact: f64) -> f64 {
    libm::ldexp(1.0, libm::ilogbf(exact as f32).clamp(-126, 127) - 23)
}

/// Infinite for a wrong NaN or sign. Everything from 2¹²⁸ up counts as that number.
fn error_in_ulps(actual: f32, exact: f64) -> f64 {
    let limit = libm::ldexp(1.0, 128);
    let (actual, exact) = (f64::from(actual).clamp(-limit, limit), exact.clamp(-limit, limit));
    if actual.is_nan() && exact.is_nan() {
        0.0
    } else if actual.is_nan() || exact.is_nan() || actual.signum() != exact.signum() {
        f64::INFINITY
    } else {
        (actual - exact).abs() / ulp(exact)
    }
}

/// C fixes the result where an argument is zero, infinite or NaN, and for a power of ±1. An angle there
/// is rounded like any other.
fn is_special(op: Op, arguments: [impl Into<f64>; 2], exact: f64) -> bool {
    let ([x, y], is_edge) = (arguments.map(Into::into), |x: f64| x == 0.0 || !x.is_finite());
    match op {
        Op::Pow => is_edge(x) || is_edge(y) || x.abs() == 1.0,
        Op::Hypot => is_edge(x) || is_edge(y),
        Op::Acos | Op::Atan | Op::Atan2 => is_edge(exact),
        _ => is_edge(x) || exact == 0.0 || exact.is_infinite(),
    }
}

fn check(op: Op, expansion: &mut Expansion, arguments: [f32; 2], bound: f64) {
    let exact = reference(op, arguments);
    let bound = if is_special(op, arguments, exact) { 0.0 } else { bound };
    for skew in SKEWS {
        let actual = expansion.run(arguments, skew);
        let error = error_in_ulps(actual, exact);
        assert!(error <= bound, "{op}{arguments:?} = {actual:e}, not {exact:e}: {error} ulp");
    }
}

/// Checks `op` on the landmarks, across all floats, and on `hard`.
fn check_unary(op: Op, bound: f64, hard: impl Iterator<Item = f32>) {
    let mut expansion = Expansion::new(op, false, [None; 2]);
    for x in landmarks().chain(any_floats()).chain(hard) {
        check(op, &mut expansion, [x, 0.0], bound);
    }
}

fn check_pow(pairs: impl Iterator<Item = (f32, f32)>) {
    let mut expansion = Expansion::new(Op::Pow, false, [None; 2]);
    pairs.for_each(|pair| check(Op::Pow, &mut expansion, pair.into(), 5.5));
}

#[test]
fn exp_is_accurate_through_overflow_and_underflow() {
    let thresholds = around(&[88.72284, 88.37626, -87.33655, -103.27893, -103.97208]);
    check_unary(Op::Exp, 3.0, between(-110.0, 90.0).chain(thresholds));
}

#[test]
fn log_is_accurate_near_one_and_for_subnormals() {
    let seams = around(&[1.0, FRAC_1_SQRT_2, SQRT_2, f32::MIN_POSITIVE, 0.0]);
    check_unary(Op::Log, 1.5, between(0.3, 3.0).chain(seams));
}

#[test]
fn log1p_is_accurate_near_zero_and_minus_one() {
    let seams = around(&[-1.0, 0.0, FRAC_1_SQRT_2 - 1.0, SQRT_2 - 1.0, 16777216.0, f32::MAX]);
    check_unary(Op::Log1p, 2.0, between(-1.0, 2.0).chain(seams));
}

/// In each binade, the float nearest to a multiple of π/2: its mantissa is the denominator of a
/// convergent of the continued fraction of `ulp ÷ (π/2)`.
fn nearest_to_quarter_turns() -> impl Iterator<Item = f32> {
    (-23..=104).flat_map(|exponent| {
        let unit = libm::ldexp(1.0, exponent);
        let miss = move |count: f64| libm::atan(libm::tan(2.0 * count * unit)).abs();
        let convergents = core::iter::successors(Some((1.0, 0.0)), move |&(count, before)| {
            let wider = if before == 0.0 { core::f64::consts::PI } else { miss(before) };
            Some((libm::floor(wider / miss(count)).max(1.0) * count + before, count))
        });
        let counts = convergents.map(|(count, _)| count).take_while(|count| *count < 16777216.0);
        counts.map(move |count| (count * unit) as f32)
    })
}

#[test]
fn sin_cos_and_tan_are_accurate_near_their_zeros_at_any_size() {
    let hardest = nearest_to_quarter_turns().map(|x| libm::sin(2.0 * f64::from(x)).abs());
    assert!(hardest.fold(1.0, f64::min) < 4e-9);
    let seams = [17, 48, 88].map(|exponent| libm::ldexpf(1.0, exponent));
    for (op, bound) in [(Op::Sin, 2.5), (Op::Cos, 2.5), (Op::Tan, 3.5)] {
        let zeros = nearest_to_quarter_turns().flat_map(|x| [x, -x]);
        let ordinary = between(-7.0, 7.0).chain(between(-140e3, 140e3));
        check_unary(
            op,
            bound,
            zeros.chain(ordinary).chain(around(&seams)).chain(around(&[FRAC_PI_4])),
        );
    }
}

#[test]
fn the_sine_peaks_at_exactly_one() {
    let mut sin = Expansion::new(Op::Sin, false, [None; 2]);
    assert_eq!(sin.run([FRAC_PI_2, 0.0], 0), 1.0);
    for bits in 1.57_f32.to_bits()..1.5716_f32.to_bits() {
        assert!(sin.run([f32::from_bits(bits), 0.0], 0) <= 1.0);
    }
}

#[test]
fn tanh_and_erf_are_accurate_on_both_sides_of_one() {
    for (op, bound) in [(Op::Tanh, 2.5), (Op::Erf, 2.0)] {
        check_unary(op, bound, between(-1.3, 1.3).chain(between(1.0, 10.0)).chain(around(&[1.0])));
    }
}

#[test]
fn the_other_functions_are_accurate_where_their_formulas_meet() {
    let seams = [
        0.0,
        0.3465736,
        0.5,
        1.0,
        1.0397208,
        88.72284,
        89.41599,
        126.0,
        128.0,
        149.0,
        1.1529215e18,
    ];
    let seams: Vec<_> = seams.into_iter().flat_map(|x| [x, -x]).collect();
    for (op, bound, reach) in [
        (Op::Rsqrt, 2.5, 4.0),
        (Op::Exp2, 3.0, 155.0),
        (Op::Log2, 2.5, 4.0),
        (Op::Expm1, 2.0, 90.0),
        (Op::Asin, 2.5, 1.0),
        (Op::Acos, 2.0, 1.0),
        (Op::Atan, 2.5, 9.0),
        (Op::Sinh, 2.0, 90.0),
        (Op::Cosh, 2.0, 90.0),
        (Op::Asinh, 3.0, 0.3),
        (Op::Acosh, 3.0, 9.0),
        (Op::Atanh, 3.0, 0.3),
    ] {
        check_unary(
            op,
            bound,
            between(-reach, reach).chain(between(-1.5, 1.5)).chain(around(&seams)),
        );
    }
}

#[test]
fn atan2_and_hypot_are_accurate_at_any_ratio_and_size() {
    for (op, bound) in [(Op::Atan2, 2.5), (Op::Hypot, 1.5)] {
        let mut expansion = Expansion::new(op, false, [None; 2]);
        let table = landmarks().flat_map(|x| landmarks().map(move |y| (x, y)));
        let alike = any_floats().zip(also_between(-3.0, 3.0)).map(|(x, ratio)| (x, x * ratio));
        let unrelated = any_floats().zip(words(0x6a09_e667).map(f32::from_bits));
        table
            .chain(alike)
            .chain(unrelated)
            .for_each(|it| check(op, &mut expansion, it.into(), bound));
    }
}

#[test]
fn pow_follows_the_table_of_special_cases() {
    check_pow(landmarks().flat_map(|x| landmarks().map(move |y| (x, y))));
}

#[test]
fn pow_is_accurate_for_results_of_any_size() {
    let near_one = around(&[1.0]);
    let bases = near_one.chain(between(0.68, 1.45)).chain(any_floats().map(f32::abs));
    let sizes = (0..3).flat_map(|_| also_between(-152.0, 130.0));
    check_pow(bases.zip(sizes).map(|(x, size)| (x, size / libm::log2f(x))));
    check_pow(between(-9.0, 9.0).zip(also_between(-50.0, 50.0).map(libm::roundf)));
}

#[test]
fn constant_operands_keep_pow_accurate() {
    for constant in landmarks() {
        let mut power = Expansion::new(Op::Pow, false, [None, Some(constant)]);
        let mut exponential = Expansion::new(Op::Pow, false, [Some(constant), None]);
        for other in landmarks().chain(any_floats().take(100)) {
            check(Op::Pow, &mut power, [other, constant], 5.5);
            check(Op::Pow, &mut exponential, [constant, other], 5.5);
        }
    }
    assert_eq!(Expansion::new(Op::Pow, false, [None, Some(2.0)]).added, 1);
}

/// The absolute error that the documentation of each fast variant allows.
fn fast_tolerance(op: Op, [x, y]: [f64; 2], exact: f64) -> f64 {
    let bit = |position: i32| libm::ldexp(1.0, -position);
    match op {
        Op::Exp => (3.0 + 1.2 * x.abs()) * ulp(exact),
        Op::Log if 0.5 < x && x < 2.0 => bit(22),
        Op::Log => 5.0 * ulp(exact),
        Op::Log1p if -0.5 < x && x < 1.0 => bit(21),
        Op::Log1p => 7.0 * ulp(exact),
        Op::Sin | Op::Cos => bit(21) * f64::from(SQRT_2),
        Op::Tanh => bit(21),
        Op::Erf => bit(20),
        Op::Pow => bit(21) * (1.0 + y.abs() * libm::log2(x.abs()).abs().max(1.0)) * exact.abs(),
        Op::Log2 => bit(22) * exact.abs().max(1.0),
        _ => 4.0 * ulp(exact),
    }
}

#[test]
fn fast_variants_keep_their_stated_errors() {
    for op in functions() {
        let mut expansion = Expansion::new(op, true, [None; 2]);
        let xs = between(-2.0, 4.0).chain(between(-80.0, 80.0));
        let ys = also_between(-9.0, 9.0).chain(also_between(-9.0, 9.0).map(libm::roundf));
        for (arguments, skew) in xs.zip(ys).map(<[f32; 2]>::from).zip(SKEWS.into_iter().cycle()) {
            let (actual, exact) = (expansion.run(arguments, skew), reference(op, arguments));
            let tolerance = fast_tolerance(op, arguments.map(f64::from), exact);
            let is_flushed = actual == 0.0 && exact.abs() < f32::MIN_POSITIVE.into();
            assert!(
                (f64::from(actual) - exact).abs() <= tolerance
                    || is_flushed
                    || f64::from(actual) == exact
                    || actual.is_nan() && exact.is_nan(),
                "{op}{arguments:?} = {actual:e}, not {exact:e}"
            );
        }
    }
}

#[test]
fn no_expansion_exceeds_its_node_bound() {
    let constants = landmarks().chain(any_floats().take(20)).map(f64::from);
    let operands: Vec<_> = constants.map(Some).chain([None]).collect();
    let mut wrong = Vec::new();
    for (op, elem) in functions().flat_map(|op| [(op, Elem::F32), (op, Elem::F64)]) {
        let mut most = 0;
        for (x, y) in operands.iter().flat_map(|x| operands.iter().map(move |y| (*x, *y))) {
            if op.signature().operands.len() == 2 || y.is_none() {
                let added = [false, true].map(|fast| Expansion::of(elem, op, fast, [x, y]).added);
                most = most.max(added[0]).max(added[1]);
            }
        }
        if node_bound(op, elem == Elem::F64) != most + 2 {
            wrong.push((op, elem, most + 2));
        }
    }
    assert_eq!(wrong, [], "these are the right bounds");
}
