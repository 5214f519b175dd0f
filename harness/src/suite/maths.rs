//! Transcendentals over their whole range, and the options that relax arithmetic.

use super::Test;
use super::kit::number::{Number, float, precision, top_exponent};
use super::kit::{Answer, Draft, Term, reference, samples};
use fastrand::Rng;
use scopegen::ir::{Constant, Elem, Op};
use std::f64::consts::{FRAC_PI_2, LN_2};

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for &op in Op::ALL.iter().filter(|op| reference::transcendental(**op).is_some()) {
        for elem in op.signature().types.iter() {
            tests.push(
                Test::new(format!("maths::{op}::{elem}"), move |k| sweep(k, op, elem))
                    .blocks(256, 256),
            );
        }
    }
    for elem in Op::Sqrt.signature().types.iter() {
        let test = |name: &str, write: fn(&Draft<'_>, Elem)| {
            Test::new(format!("maths::{name}::{elem}"), move |k| write(k, elem)).blocks(2, 256)
        };
        tests.push(test("contract", contract).with(|it| it.contract = true));
        tests.push(test("fast_math", fast_math).with(|it| it.fast_math = true));
    }
    tests
}

/// Every value of a 16-bit type, and as many of a wider one.
fn sweep(k: &Draft<'_>, op: Op, elem: Elem) {
    let (rng, count) = (&mut Rng::with_seed(op.value().into()), op.signature().operands.len());
    let row = |thread: u32| match (count, elem.size()) {
        (1, 2) => vec![Constant::from_bits(elem, thread.into())],
        _ => arguments(op, elem, thread, rng)[..count].to_vec(),
    };
    k.check(&k.compute(op, &k.columns(1, &(0..k.threads()).map(row).collect::<Vec<_>>())));
}

/// Sample `number` of the arguments of a function. One of a single argument ignores the second.
pub(super) fn arguments(op: Op, elem: Elem, number: u32, rng: &mut Rng) -> [Constant; 2] {
    match op {
        Op::Pow => power(elem, rng),
        Op::Atan2 | Op::Hypot => {
            let first = samples::random(elem, rng);
            let alike = float(first) * libm::scalbn(rng.f64() - 0.5, rng.i32(-4..6));
            [first, if rng.u32(..4) == 0 { samples::random(elem, rng) } else { alike.to(elem) }]
        }
        _ => [argument(op, elem, number, rng); 2],
    }
}

/// Half are spread over all bit patterns. The rest lie where the function is hard.
fn argument(op: Op, elem: Elem, number: u32, rng: &mut Rng) -> Constant {
    /// Close to a multiple of π/2, so that reducing them cancels most bits.
    const WORST_ANGLES: [u64; 4] = [0x6f79_be45, 0x50a3_e87f, 0x437c_e5f1, 0x53b1_46a6];
    const WORST_DOUBLE_ANGLE: u64 = 0x7506_ac5b_262c_a1ff;
    if number.is_multiple_of(2) {
        let spread = elem.bits() - 16;
        return Constant::from_bits(elem, u64::from(number) << spread | rng.u64(..2 << spread));
    }
    let (digits, top) = (precision(elem), top_exponent(elem));
    let (within_one, scale) = (2.0 * rng.f64() - 1.0, rng.i32(0..digits));
    let (tiny, is_angle) =
        (libm::scalbn(within_one, -scale), matches!(op, Op::Sin | Op::Cos | Op::Tan));
    let doubling = match op {
        Op::Exp | Op::Expm1 | Op::Sinh | Op::Cosh => Some(LN_2),
        _ => (op == Op::Exp2).then_some(1.0),
    };
    let value = match (op, doubling, rng.u32(..4)) {
        _ if is_angle && number < 8 => {
            let worst = if elem == Elem::F64 {
                WORST_DOUBLE_ANGLE
            } else {
                WORST_ANGLES[number as usize / 2]
            };
            return Constant::from_bits(elem, worst);
        }
        (.., 0 | 1) if is_angle => libm::scalbn(within_one, scale).round() * FRAC_PI_2,
        (.., 2) if is_angle => libm::scalbn(within_one, scale),
        (_, Some(unit), 0) => {
            let ends = [top + 2, top + 1, 1 - top, 2 - top - digits];
            f64::from(ends[rng.usize(..ends.len())]) * unit + tiny
        }
        (_, Some(unit), 1) => within_one * f64::from(top + digits + 1) * unit,
        (Op::Log | Op::Log2 | Op::Acosh, _, 0 | 1) => 1.0 + tiny,
        (Op::Log1p, _, 0) => tiny.abs() - 1.0,
        (Op::Asin | Op::Acos | Op::Atanh, _, 0) => (1.0 - tiny.abs()).copysign(tiny),
        (Op::Asin | Op::Acos | Op::Atanh, _, 1 | 2) => within_one,
        (.., 0) => tiny,
        (.., 3) => within_one * 10.0,
        _ => within_one * 2.0,
    };
    value.to(elem)
}

/// A base and an exponent whose power mostly lies within the type's range, however far out.
fn power(elem: Elem, rng: &mut Rng) -> [Constant; 2] {
    let base = match rng.u32(..3) {
        0 => {
            (1.0 + libm::scalbn(rng.f64() - 0.5, -rng.i32(0..precision(elem).max(24) - 2))).to(elem)
        }
        _ => samples::random(elem, rng),
    };
    let exponent =
        (2.4 * rng.f64() - 1.3) * f64::from(top_exponent(elem)) / libm::log2(float(base).abs());
    let exponent = match rng.u32(..16) {
        0 => rng.choice(samples::edges(elem)).expect("every type has edges"),
        1 => samples::random(elem, rng),
        _ if float(base) < 0.0 => exponent.round().to(elem),
        _ => exponent.to(elem),
    };
    [base, exponent]
}

/// A product and a sum may be rounded once or twice, and nothing else changes.
fn contract(k: &Draft<'_>, elem: Elem) {
    let rng = &mut Rng::with_seed(0);
    let mut rows = samples::rows(&[elem; 3], k.threads(), rng);
    // The two answers differ most where the sum cancels.
    for row in rows.iter_mut().skip(k.threads() as usize / 2) {
        let [a, b] = [1.0 + rng.f64(), 1.0 + rng.f64()].map(|it| it.to(elem));
        *row = vec![a, b, (float(a) * float(b) * if rng.bool() { 1.0 } else { -1.0 }).to(elem)];
    }
    let unknowns = k.columns(1, &rows);
    let term = |formula| {
        k.formula(formula, elem, &mut |word, _| {
            unknowns[usize::from(word.as_bytes()[0] - b'x')].clone()
        })
    };
    for (written, fused) in [
        ("add(mul(x, y), z)", "fma(x, y, z)"),
        ("add(z, mul(x, y))", "fma(x, y, z)"),
        ("sub(mul(x, y), z)", "fma(x, y, neg(z))"),
        ("sub(z, mul(x, y))", "fma(neg(x), y, z)"),
    ] {
        let (apart, fused) = (term(written), term(fused));
        k.expect(written, apart.variable, |t| Answer::Either(apart.value(t, 0), fused.value(t, 0)));
    }
    for formula in ["mul(x, y)", "add(add(x, y), z)", "fma(x, y, z)", "div(x, y)", "sqrt(x)"] {
        k.check(&term(formula));
    }
}

/// Approximations stay close on ordinary operands, and integers stay exact.
fn fast_math(k: &Draft<'_>, elem: Elem) {
    let rng = &mut Rng::with_seed(0);
    let mut columns = |low: f64, high: f64| {
        let mut ordinary = || (low + (high - low) * rng.f64()).to(elem);
        k.columns(1, &(0..k.threads()).map(|_| vec![ordinary(), ordinary()]).collect::<Vec<_>>())
    };
    let (operands, below_one, above_one) =
        (columns(0.25, 3.0), columns(-0.9, 0.9), columns(1.0, 3.0));
    let bound = match elem {
        Elem::BF16 => 1e-2,
        Elem::F16 => 2e-3,
        _ => 1e-3,
    };
    let is_relaxed = |op: &&Op| {
        matches!(op, Op::Div | Op::Recip | Op::Sqrt) || reference::transcendental(**op).is_some()
    };
    for &op in Op::ALL.iter().filter(is_relaxed).filter(|op| op.signature().types.contains(elem)) {
        let in_domain = match op {
            Op::Asin | Op::Acos | Op::Atanh | Op::Tan => &below_one,
            Op::Acosh => &above_one,
            _ => &operands,
        };
        let operands = &in_domain[..op.signature().operands.len()];
        let expected = |thread| Answer::Roughly { exact: real_result(op, operands, thread), bound };
        k.expect(op.name(), k.compute(op, operands).variable, expected);
    }
    k.check(&k.compute(Op::Add, &operands));
    k.check(&k.compute(Op::Div, &k.columns(1, &samples::rows(&[Elem::U32; 2], k.threads(), rng))));
}

fn real_result(op: Op, operands: &[Term], thread: u32) -> f64 {
    let wide = operands.iter().map(|term| term.value(thread, 0).to(Elem::F64));
    match reference::transcendental(op) {
        Some(function) => function(&wide.map(float).collect::<Vec<_>>()),
        None => float(reference::exact(op, &wide.collect::<Vec<_>>(), Elem::F64)),
    }
}
