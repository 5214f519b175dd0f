//! Checks the scalar semantics against Rust's own types, and against exact integer arithmetic.

use super::convert::widen;
use super::{cast, evaluate, round};
use half::{bf16, f16};
use scopegen::ir::{Elem, Op};
use std::cmp::Ordering;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const HALVES: [Elem; 2] = [Elem::F16, Elem::BF16];
const SIGN: u64 = 0x8000;

/// The `half` crate widens exactly; it is only its narrowing that rounds twice.
fn half_value(elem: Elem, bits: u64) -> f64 {
    match elem {
        Elem::F16 => f16::from_bits(bits as u16).to_f64(),
        _ => bf16::from_bits(bits as u16).to_f64(),
    }
}

fn infinity(elem: Elem) -> u64 {
    if elem == Elem::F16 { f16::INFINITY.to_bits() } else { bf16::INFINITY.to_bits() }.into()
}

/// Halfway from a finite, positive float to the next, or to where that would be without infinity.
fn midpoint(elem: Elem, bits: u64) -> f64 {
    let below = if bits + 1 == infinity(elem) { bits - 1 } else { bits };
    half_value(elem, bits) + (half_value(elem, below + 1) - half_value(elem, below)) / 2.0
}

/// Arbitrary bits, the same on every run.
fn samples(count: u64) -> impl Iterator<Item = u64> {
    (0..count).map(|index| BuildHasherDefault::<DefaultHasher>::new().hash_one(index))
}

#[test]
fn every_half_widens_exactly_and_narrows_back() {
    for elem in HALVES {
        for bits in 0..=0xffff {
            let (ours, theirs) = (widen(elem, bits), half_value(elem, bits));
            if theirs.is_nan() {
                assert!(ours.is_nan() && half_value(elem, round(elem, ours)).is_nan());
            } else {
                assert_eq!((ours.to_bits(), round(elem, ours)), (theirs.to_bits(), bits));
            }
        }
    }
}

#[test]
fn narrowing_changes_its_answer_exactly_at_every_midpoint() {
    for elem in HALVES {
        for below in 0..infinity(elem) {
            let middle = midpoint(elem, below);
            let even = below + (below & 1);
            for (value, bits) in
                [(middle.next_down(), below), (middle, even), (middle.next_up(), below + 1)]
            {
                assert_eq!(
                    [round(elem, value), round(elem, -value)],
                    [bits, bits | SIGN],
                    "{value:e}"
                );
            }
            if (2.0..2f64.powi(64)).contains(&middle) && middle.fract() == 0.0 {
                let around = [middle as u64 - 1, middle as u64, middle as u64 + 1];
                assert_eq!(around.map(|it| cast(Elem::U64, elem, it)), [below, even, below + 1]);
            }
        }
        assert_eq!([round(elem, f64::MAX), round(elem, 5e-324)], [infinity(elem), 0]);
    }
}

/// Checks that `bits` is the half nearest to the number that `compare` compares with others.
#[track_caller]
fn assert_nearest(elem: Elem, bits: u64, compare: impl Fn(f64) -> Ordering, what: &[u64]) {
    let magnitude = bits & !SIGN;
    let side = |of: u64| match midpoint(elem, of) {
        middle if bits & SIGN == 0 => compare(middle),
        middle => compare(-middle).reverse(),
    };
    let tie_is_ours = |side: Ordering| side.is_eq() && magnitude & 1 == 0;
    let not_too_small =
        magnitude == infinity(elem) || side(magnitude).is_lt() || tie_is_ours(side(magnitude));
    let not_too_large =
        magnitude == 0 || side(magnitude - 1).is_gt() || tie_is_ours(side(magnitude - 1));
    assert!(not_too_small && not_too_large, "{what:x?} in {elem} gave {bits:x}");
}

#[test]
fn f16_arithmetic_is_correctly_rounded() {
    // Every f16, and every midpoint, is a whole number of 2^-25.
    let fixed = |value: f64| (value * f64::from(1 << 25)) as i128;
    for sample in samples(200_000) {
        let operands = [0, 16, 32].map(|shift| sample >> shift & 0xffff);
        if operands.iter().any(|bits| bits & !SIGN >= infinity(Elem::F16) || bits & !SIGN == 0) {
            continue;
        }
        let [a, b, c] = operands.map(|bits| fixed(half_value(Elem::F16, bits)));
        let check = |op, compare: &dyn Fn(i128) -> Ordering| {
            let bits = evaluate(op, Elem::F16, operands);
            assert_nearest(Elem::F16, bits, |other| compare(fixed(other)), &operands);
        };
        check(Op::Add, &|other| (a + b).cmp(&other));
        check(Op::Sub, &|other| (a - b).cmp(&other));
        check(Op::Mul, &|other| (a * b).cmp(&(other << 25)));
        check(Op::Fma, &|other| (a * b + (c << 25)).cmp(&(other << 25)));
        check(Op::Div, &|other| ((a << 25) * b.signum()).cmp(&(other * b.abs())));
        if a > 0 {
            check(Op::Sqrt, &|other| (a << 25).cmp(&(other * other)));
        }
    }
}

#[test]
fn a_bf16_fma_lets_the_tiniest_addend_break_a_tie() {
    // Many of these products lie halfway between two floats, and no f64 holds them and the addend.
    let significands = || 0x3f80..0x4000;
    for (a, b) in significands().flat_map(|a| significands().map(move |b| (a, b))) {
        let product = half_value(Elem::BF16, a) * half_value(Elem::BF16, b);
        for (c, nudge) in [(1, Ordering::Greater), (0, Ordering::Equal), (SIGN | 1, Ordering::Less)]
        {
            let bits = evaluate(Op::Fma, Elem::BF16, [a, b, c]);
            assert_nearest(Elem::BF16, bits, |it| product.total_cmp(&it).then(nudge), &[a, b, c]);
        }
    }
}

#[test]
fn f32_arithmetic_matches_the_hosts() {
    let edges = [0.0, -0.0, 1e-45, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN, 4097.0];
    let pick = |bits: u64| {
        edges.get(bits as usize % 32).copied().unwrap_or(f32::from_bits((bits >> 5) as u32))
    };
    for sample in samples(200_000) {
        let [a, b, c] = [0, 13, 27].map(|shift| pick(sample >> shift));
        for (op, expected) in [
            (Op::Add, a + b),
            (Op::Sub, a - b),
            (Op::Mul, a * b),
            (Op::Div, a / b),
            (Op::Sqrt, a.sqrt()),
            (Op::Recip, a.recip()),
            (Op::Fma, a.mul_add(b, c)),
            (Op::Rem, a % b),
            (Op::RemFloor, (a * b.signum()).rem_euclid(b).abs().copysign(b)),
        ] {
            let ours = evaluate(op, Elem::F32, [a, b, c].map(|it| it.to_bits().into())) as u32;
            let both_nan = expected.is_nan() && f32::from_bits(ours).is_nan();
            assert!(ours == expected.to_bits() || both_nan, "{op} of {a:e}, {b:e}, {c:e}");
        }
    }
}

#[test]
fn min_and_max_skip_nan_and_order_the_zeros() {
    let both = |a: f64, b: f64| {
        [Op::Min, Op::Max].map(|op| evaluate(op, Elem::F64, [a, b, 0.0].map(f64::to_bits)))
    };
    for (a, b, expected) in
        [(-0.0, 0.0, [-0.0, 0.0]), (f64::NAN, 1.0, [1.0; 2]), (-f64::NAN, 1.0, [1.0; 2])]
    {
        assert_eq!([both(a, b), both(b, a)], [expected.map(f64::to_bits); 2]);
    }
}

macro_rules! integer_tests {
    ($($name:ident: $elem:ident, $type:ty, $unsigned:ty, $wide:ty;)*) => {$(
        #[test]
        fn $name() {
            let image = |value: $type| u64::from(value as $unsigned);
            let edges = [0, 1, 2, !0, !1, <$type>::MIN, <$type>::MAX];
            let values = || edges.into_iter().chain(samples(60).map(|it| (it >> (it % 64)) as $type));
            for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
                let (wide_a, wide_b) = (<$wide>::from(a), <$wide>::from(b));
                let floored = |b| (wide_a % b + b) % b;
                for (op, expected) in [
                    (Op::Sub, a.wrapping_sub(b)),
                    (Op::Fma, a.wrapping_mul(b).wrapping_add(a)),
                    (Op::MulHigh, ((wide_a * wide_b) >> <$type>::BITS) as $type),
                    (Op::Div, a.checked_div(b).unwrap_or(a)),
                    (Op::Rem, a.checked_rem(b).unwrap_or(0)),
                    (Op::RemFloor, if b == 0 { 0 } else { floored(wide_b) as $type }),
                    (Op::Abs, a.abs_diff(0) as $type),
                    (Op::Min, a.min(b)),
                    (Op::Lt, (a < b).into()),
                    (Op::Not, !a),
                    (Op::Shl, a.wrapping_shl(b as u32)),
                    (Op::Shr, a.wrapping_shr(b as u32)),
                    (Op::LeadingZeros, a.leading_zeros() as $type),
                    (Op::TrailingZeros, a.trailing_zeros() as $type),
                ] {
                    let ours = evaluate(op, Elem::$elem, [a, b, a].map(image));
                    assert_eq!(ours, image(expected), "{op} of {a}, {b}");
                }
                assert_eq!(cast(Elem::$elem, Elem::I64, image(a)), a as u64);
                assert_eq!(cast(Elem::$elem, Elem::F32, image(a)), u64::from((a as f32).to_bits()));
                let quotient = a as f64 * 1.5 / b as f64;
                assert_eq!(cast(Elem::F64, Elem::$elem, quotient.to_bits()), image(quotient as $type));
            }
        }
    )*};
}

integer_tests! {
    i8_matches_rusts: I8, i8, u8, i16;
    i16_matches_rusts: I16, i16, u16, i32;
    i32_matches_rusts: I32, i32, u32, i64;
    i64_matches_rusts: I64, i64, u64, i128;
    u8_matches_rusts: U8, u8, u8, u16;
    u16_matches_rusts: U16, u16, u16, u32;
    u32_matches_rusts: U32, u32, u32, u64;
    u64_matches_rusts: U64, u64, u64, u128;
}
