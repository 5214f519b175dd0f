//! The spelling of constants.

use crate::support::{assert_text_round_trip, build, file_around, parse};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use scopegen_core::ir::{Constant, Elem, Literal, Op, Operand, VariableKind};

fn bits(elem: Elem, text: &str) -> Option<u64> {
    Constant::parse(elem, text).map(Constant::bits)
}

fn assert_round_trip(elem: Elem, bits: u64) {
    let constant = Constant::from_bits(elem, bits);
    assert_eq!(constant.to_string().parse(), Ok(constant), "{constant}");
}

#[test]
fn every_16_bit_float_round_trips() {
    for elem in [Elem::F16, Elem::BF16] {
        (0..=0xffff).for_each(|bits| assert_round_trip(elem, bits));
    }
}

#[test]
fn eight_bit_floats_round_trip_and_refuse_a_literal_past_their_range() {
    for elem in [Elem::F8E4M3, Elem::F8E5M2] {
        (0..=0xff).for_each(|bits| assert_round_trip(elem, bits));
    }
    for (text, e4m3, e5m2) in [
        ("1", Some(0x38), Some(0x3c)),
        ("-0.001953125", Some(0x81), Some(0x98)),
        ("1.3125", Some(0x3a), Some(0x3d)),
        ("1.31250000000000000001", Some(0x3b), Some(0x3d)),
        ("464", Some(0x7e), Some(0x5f)),
        ("465", None, Some(0x5f)),
        ("61439.9", None, Some(0x7b)),
        ("61440", None, None),
        ("inf", None, Some(0x7c)),
        ("nan", Some(0x7f), Some(0x7e)),
    ] {
        assert_eq!([bits(Elem::F8E4M3, text), bits(Elem::F8E5M2, text)], [e4m3, e5m2], "{text}");
    }
}

#[test]
fn special_values_have_their_spellings() {
    for (text, expected) in [
        ("-0.0:f32", 0x8000_0000),
        ("1e-45:f32", 1),
        ("5e-324:f64", 1),
        ("-inf:f16", 0xfc00),
        ("nan:f32", 0x7fc0_0000),
        ("-nan:bf16", 0xffc0),
        ("nan(0x1):f32", 0x7f80_0001),
        ("-nan(0xfffffffffffff):f64", u64::MAX),
        ("-128:i8", 0x80),
        ("18446744073709551615:u64", u64::MAX),
        ("true:bool", 1),
    ] {
        let constant: Constant = text.parse().unwrap();
        assert_eq!((constant.bits(), constant.to_string().as_str()), (expected, text));
    }
    assert_eq!(bits(Elem::F32, "-0"), Some(0x8000_0000));
    assert_eq!(bits(Elem::I16, "-0b1_0"), Some(0xfffe));
}

#[test]
fn what_a_type_cannot_hold_is_refused() {
    for text in [
        "128:i8",
        "-1:u8",
        "1.0:u32",
        "1:bool",
        "true:u8",
        "65520:f16",
        "1e39:f32",
        "1e309:f64",
        "nan(0x0):f32",
        "nan(0x800000):f32",
        "--1:f32",
        "+-1:i32",
        "0x:u8",
        "_1:u8",
        ":f32",
        "1",
        "9999999999999999999999999999999999999999:u64",
    ] {
        assert!(text.parse::<Constant>().is_err(), "{text}");
    }
}

#[test]
fn a_decimal_is_rounded_once() {
    // Each of these is nearest to an f64 that lies halfway between two values of its type.
    assert_eq!(bits(Elem::F32, "7.038531e-26"), Some(0x15ae_43fd));
    assert_eq!(bits(Elem::F16, "1.00048828125"), Some(0x3c00));
    assert_eq!(bits(Elem::F16, "1.000488281250000000000001"), Some(0x3c01));
    assert_eq!(bits(Elem::F16, "1.001464843749999999999999"), Some(0x3c01));
    assert_eq!(bits(Elem::F16, "65519.99999999999999999999"), Some(0x7bff));
    assert_eq!(bits(Elem::BF16, "-0.010039062500000000000001e2"), Some(0xbf81));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4096,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_bits_round_trip(elem in prop::sample::select(Elem::ALL), bits: u64, shift in 0..64_u32) {
        assert_round_trip(elem, bits);
        assert_round_trip(elem, bits >> shift);
        assert_round_trip(elem, !(bits >> shift));
    }

    #[test]
    fn decimals_near_a_tie_read_as_rust_reads_them(low in 0..0x7f7f_ffff_u32, digits in 8..130_usize) {
        let tie = f64::from(f32::from_bits(low)).midpoint(f32::from_bits(low + 1).into());
        let text = format!("{tie:.digits$e}");
        assert_eq!(bits(Elem::F32, &text), Some(text.parse::<f32>().unwrap().to_bits().into()));
    }
}

/// What `op` reads, when `text` is its bare operand and when `literal` is given to the builder.
fn converted_from(op: Op, text: &str, literal: Literal, to: Elem) -> [Constant; 2] {
    let parsed = parse(&file_around(&format!("let b: {to} = {op} {text}"))).unwrap();
    let built =
        build(|s| _ = s.register(s.operation(op, &[Operand::Literal(literal)], Some(to.into()))))
            .unwrap();
    assert_text_round_trip(&parsed);
    [parsed, built].map(|owned| {
        let body = *owned.kernel().body();
        let operand = body.operations().next().unwrap().operands().next().unwrap();
        let Some(VariableKind::Constant(constant)) = body.kind(operand) else { panic!("{text}") };
        constant
    })
}

#[test]
fn a_cast_is_the_first_to_round_or_cut_a_bare_literal() {
    use Literal::{Float, Int};
    for (text, literal, expected) in [
        ("0.1", Float(0.1), "0.1:f64"),
        ("1e300", Float(1e300), "1e300:f64"),
        ("1e300", Float(1e300), "inf:f32"),
        ("1.00048828125001", Float(1.000_488_281_250_01), "1.001:f16"),
        ("16777217.0", Float(16_777_217.0), "16777217:i32"),
        ("1e-60", Float(1e-60), "true:bool"),
        ("5000000000", Int(5_000_000_000), "5000000000:u64"),
        ("-5000000000", Int(-5_000_000_000), "-5e9:f64"),
        ("100000000000000000000", Int(100_000_000_000_000_000_000), "1e20:f64"),
        ("100000", Int(100_000), "inf:f16"),
        ("300", Int(300), "44:u8"),
        ("-1", Int(-1), "18446744073709551615:u64"),
    ] {
        let expected: Constant = expected.parse().unwrap();
        for source in converted_from(Op::Cast, text, literal, expected.elem()) {
            assert_eq!(
                Constant::converted(expected.elem(), source.to_literal()),
                expected,
                "{text}"
            );
        }
    }
}

#[test]
fn a_bitcast_reads_a_bare_literal_at_the_size_of_its_result() {
    for (text, literal, to, bits) in [
        ("0x3c00", Literal::Int(0x3c00), Elem::F16, 0x3c00),
        ("-1", Literal::Int(-1), Elem::F64, u64::MAX),
        ("0.1", Literal::Float(0.1), Elem::U64, 0.1_f64.to_bits()),
        ("0.1", Literal::Float(0.1), Elem::U32, 0.1_f32.to_bits().into()),
    ] {
        assert_eq!(converted_from(Op::Bitcast, text, literal, to).map(Constant::bits), [bits; 2]);
    }
}
