//! The arithmetic rules of the semantics, with their answers as literals.

use super::Test;
use super::kit::{Draft, literal};
use scopegen::ir::Elem::{self, BF16, Bool, F16, F32, F64, I8, I16, I32, I64, U8, U16, U32, U64};

const SIGNED: &[Elem] = &[I8, I16, I32, I64];
const UNSIGNED: &[Elem] = &[U8, U16, U32, U64];
const INTEGERS: &[Elem] = &[I8, I16, I32, I64, U8, U16, U32, U64];
const FLOATS: &[Elem] = &[F16, BF16, F32, F64];

/// A rule's name, types that it holds on, and equations between a formula and a literal.
const RULES: &[(&str, &[Elem], &str)] = &[
    (
        "overflow",
        INTEGERS,
        "add(MAX, 1) = MIN; sub(MIN, 1) = MAX; mul(MAX, MAX) = 1; fma(MAX, MAX, MAX) = MIN",
    ),
    (
        "overflow",
        SIGNED,
        "neg(MIN) = MIN; abs(MIN) = MIN; mul(MIN, -1) = MIN; lt(add(MAX, 1), 0) = true",
    ),
    ("overflow", UNSIGNED, "neg(1) = MAX; abs(MAX) = MAX"),
    ("division", INTEGERS, "div(7, 2) = 3; div(7, 0) = 7; div(0, 0) = 0; div(MAX, MAX) = 1"),
    ("division", SIGNED, "div(-7, 2) = -3; div(7, -2) = -3; div(-7, 0) = -7; div(MIN, -1) = MIN"),
    ("division", UNSIGNED, "div(1, MAX) = 0; div(MAX, 0) = MAX"),
    (
        "remainder",
        INTEGERS,
        "rem(7, 3) = 1; rem_floor(7, 3) = 1; rem(7, 0) = 0; rem_floor(7, 0) = 0",
    ),
    (
        "remainder",
        SIGNED,
        "rem(-2, 3) = -2; rem_floor(-2, 3) = 1; rem(2, -3) = 2; rem_floor(2, -3) = -1",
    ),
    (
        "remainder",
        SIGNED,
        "rem(MIN, -1) = 0; rem_floor(MIN, -1) = 0; rem(-7, 4) = -3; rem_floor(-6, 3) = 0",
    ),
    (
        "remainder",
        FLOATS,
        "rem(-2, 3) = -2; rem_floor(-2, 3) = 1; rem(5.5, 2) = 1.5; rem(1, 0) = NaN",
    ),
    (
        "remainder",
        FLOATS,
        "rem(-0, 5) = -0; rem(-6, 3) = -0; rem(6, -3) = 0; rem(5.5, inf) = 5.5; rem(inf, 2) = NaN",
    ),
    (
        "remainder",
        FLOATS,
        "rem_floor(-6, 3) = 0; rem_floor(6, -3) = -0; rem_floor(-5, inf) = inf; rem_floor(5, inf) = 5",
    ),
    ("remainder", FLOATS, "rem(0x7, 0x2) = 0x1; rem_floor(1, 0) = NaN; rem(1, NaN) = NaN"),
    (
        "remainder",
        &[F16],
        "rem(60000, 0.5) = 0; rem(60000, 7) = 3; rem_floor(-60000, 7) = 4; rem_floor(0x8001, 8) = 8",
    ),
    (
        "remainder",
        &[F32],
        "rem(1e9, 7) = 6; rem(16777216, 3) = 1; rem(1, 0.1) = 0x3dcccccb; rem_floor(-1e9, 7) = 1",
    ),
    (
        "remainder",
        &[F64],
        "rem(1e22, 7) = 4; rem(0x7fe0000000000000, 3) = 2; rem_floor(-1e22, 7) = 3",
    ),
    ("shifts", INTEGERS, "shl(5, BITS) = 5; shr(5, BITS) = 5; shl(5, 65) = 10; shr(5, 65) = 2"),
    ("shifts", SIGNED, "shr(-8, 1) = -4; shr(MIN, -1) = -1; shl(1, -1) = MIN"),
    ("shifts", UNSIGNED, "shr(MAX, MAX) = 1"),
    (
        "bit_counts",
        INTEGERS,
        "leading_zeros(0) = BITS; trailing_zeros(0) = BITS; count_ones(not(0)) = BITS",
    ),
    ("high_multiply", SIGNED, "mul_high(-1, -1) = 0; mul_high(-1, 1) = -1; mul_high(MIN, 4) = -2"),
    ("high_multiply", UNSIGNED, "not(mul_high(MAX, MAX)) = 1; mul_high(MAX, 2) = 1"),
    (
        "float_to_integer",
        FLOATS,
        "i32(2.75) = 2; i32(-2.75) = -2; u32(-2.75) = 0; i8(200) = 127; i8(-200) = -128",
    ),
    (
        "float_to_integer",
        FLOATS,
        "u8(300) = 255; i16(40000) = MAX; u16(inf) = MAX; i32(-inf) = MIN; u64(inf) = MAX",
    ),
    (
        "float_to_integer",
        FLOATS,
        "i8(NaN) = 0; u16(NaN) = 0; i32(NaN) = 0; u32(NaN) = 0; i64(NaN) = 0; u64(NaN) = 0",
    ),
    (
        "float_to_integer",
        &[BF16, F32, F64],
        "u32(2147483648) = 0x80000000; i32(2147483648) = MAX; i64(1e19) = MAX",
    ),
    ("between_integers", SIGNED, "i64(-1) = -1; u64(-1) = MAX; u8(-2) = 254"),
    ("between_integers", &[U8], "i64(255) = 255; i8(255) = -1; i16(i8(128)) = -128"),
    ("between_integers", &[U32], "i64(MAX) = 4294967295; i16(0x18000) = MIN; u8(0x1ff) = 255"),
    (
        "to_bool",
        FLOATS,
        "bool(0) = false; bool(-0) = false; bool(NaN) = true; bool(0.5) = true; bool(0x1) = true",
    ),
    ("to_bool", &[U64], "bool(0x100) = true; bool(0x100000000) = true; bool(0) = false"),
    ("to_bool", &[Bool], "i8(true) = 1; u64(true) = 1; f16(true) = 1; f64(false) = 0"),
    (
        "to_float",
        &[U32],
        "f32(MAX) = 4294967296; f32(16777217) = 16777216; f32(16777219) = 16777220",
    ),
    (
        "to_float",
        &[U64],
        "f32(MAX) = 0x5f800000; f64(MAX) = 0x43f0000000000000; f16(65519) = 65504; f16(65520) = inf",
    ),
    (
        "to_float",
        &[F32],
        "bf16(0x3f80ffff) = 0x3f81; bf16(0x3f808000) = 0x3f80; bf16(0x3f818000) = 0x3f82",
    ),
    (
        "to_float",
        &[F32],
        "bf16(0x7f7fffff) = inf; bf16(0x7f800001) = NaN; bf16(0x7fffffff) = NaN; f16(0x33000001) = 0x1",
    ),
    ("rounding_once", &[F64], "f16(0x3ff0020000000001) = 0x3c01; f16(0x3ff005ffffffffff) = 0x3c01"),
    (
        "rounding_once",
        &[F64],
        "bf16(0x3ff0100000000001) = 0x3f81; bf16(0x3ff02fffffffffff) = 0x3f81",
    ),
    ("rounding_once", &[F64], "f16(0x3e60000000000001) = 0x1; f16(0x40effdffffffffff) = 65504"),
    ("rounding_once", &[I32, U32, I64], "bf16(0x1010001) = 0x4b81; bf16(0x102ffff) = 0x4b81"),
    (
        "rounding_once",
        &[I64, U64],
        "bf16(0x4040000000000001) = 0x5e81; f32(0x4000004000000001) = 0x5e800001",
    ),
    ("rounding_once", &[F16], "fma(3, 683, 0x1) = 2050; fma(7, 293, 0x8001) = 2050"),
    (
        "rounding_once",
        &[BF16],
        "fma(9, 29, 0x1) = 262; fma(7, 37, 0x8001) = 258; fma(9, 29, 1e-6) = 262",
    ),
    ("rounding_once", &[F32], "fma(24929, 673, 1e-30) = 16777218"),
    (
        "comparisons",
        FLOATS,
        "eq(NaN, NaN) = false; ne(NaN, NaN) = true; eq(0, -0) = true; lt(-0, 0) = false",
    ),
    (
        "comparisons",
        FLOATS,
        "lt(NaN, 1) = false; le(1, NaN) = false; gt(NaN, 1) = false; ge(1, NaN) = false",
    ),
    ("comparisons", UNSIGNED, "lt(1, MAX) = true"),
    (
        "min_max",
        FLOATS,
        "min(NaN, 1) = 1; min(1, NaN) = 1; max(NaN, -1) = -1; max(-1, NaN) = -1; max(NaN, NaN) = NaN",
    ),
    ("min_max", FLOATS, "min(0, -0) = -0; min(-0, 0) = -0; max(0, -0) = 0; max(-0, 0) = 0"),
    ("min_max", FLOATS, "clamp(NaN, 1, 2) = 2; clamp(0, 3, 2) = 3"),
    (
        "rounding",
        FLOATS,
        "add(-0, -0) = -0; add(-0, 0) = 0; sub(1, 1) = 0; neg(0) = -0; sqrt(-0) = -0; sqrt(-1) = NaN",
    ),
    ("rounding", FLOATS, "div(1, -0) = -inf; mul(inf, 0) = NaN; ceil(-0.5) = -0; floor(-0.5) = -1"),
    (
        "rounding",
        &[F16],
        "add(2048, 1) = 2048; add(2048, 3) = 2052; div(1, 3) = 0x3555; sqrt(2) = 0x3da8",
    ),
    (
        "rounding",
        &[BF16],
        "add(256, 1) = 256; add(256, 3) = 260; div(1, 3) = 0x3eab; sqrt(2) = 0x3fb5",
    ),
    ("rounding", &[F32], "div(1, 3) = 0x3eaaaaab; sqrt(2) = 0x3fb504f3"),
    (
        "subnormals",
        FLOATS,
        "add(0x1, 0x2) = 0x3; mul(0x3, 0.5) = 0x2; div(0x5, 2) = 0x2; fma(0x1, 2, 0x1) = 0x3",
    ),
    (
        "subnormals",
        FLOATS,
        "gt(0x1, 0) = true; max(0x1, 0) = 0x1; ceil(0x1) = 1; div(0x6, 0x2) = 3",
    ),
    ("no_fusing", &[F16], "add(mul(3, 683), -2048) = 0; fma(3, 683, -2048) = 1"),
    ("no_fusing", &[BF16], "add(mul(9, 29), -260) = 0; fma(9, 29, -260) = 1"),
    ("no_fusing", &[F32], "add(mul(24929, 673), -16777216) = 0; fma(24929, 673, -16777216) = 1"),
    ("no_fusing", &[F64], "sub(mul(134217729, 134217729), 18014398777917440) = 0"),
    (
        "special_cases",
        FLOATS,
        "exp(0) = 1; exp(-inf) = 0; log(1) = 0; log(-0) = -inf; log(-1) = NaN; log1p(-1) = -inf",
    ),
    (
        "special_cases",
        FLOATS,
        "sin(-0) = -0; cos(0) = 1; cos(inf) = NaN; tanh(-inf) = -1; erf(inf) = 1; erf(-0) = -0",
    ),
    ("special_cases", FLOATS, "rsqrt(0) = inf; rsqrt(-0) = -inf; rsqrt(inf) = 0; rsqrt(-1) = NaN"),
    ("special_cases", FLOATS, "exp2(-inf) = 0; exp2(3) = 8; log2(0.25) = -2; log2(0) = -inf"),
    ("special_cases", FLOATS, "expm1(-0) = -0; expm1(-inf) = -1; tan(-0) = -0; tan(inf) = NaN"),
    ("special_cases", FLOATS, "asin(-0) = -0; asin(2) = NaN; acos(1) = 0; atan(-0) = -0"),
    ("special_cases", FLOATS, "atan2(-0, 0) = -0; atan2(1, inf) = 0; atan2(NaN, 0) = NaN"),
    ("special_cases", FLOATS, "sinh(-inf) = -inf; cosh(0) = 1; asinh(-0) = -0; acosh(1) = 0"),
    ("special_cases", FLOATS, "acosh(-4096) = NaN; atanh(-1) = -inf; atanh(2) = NaN"),
    ("special_cases", FLOATS, "hypot(NaN, -inf) = inf; hypot(NaN, 1) = NaN; hypot(-3, 0) = 3"),
    (
        "rounding_to_even",
        FLOATS,
        "round(0.5) = 0; round(1.5) = 2; round(-2.5) = -2; round(-0.25) = -0",
    ),
    (
        "signs_and_classes",
        FLOATS,
        "trunc(-0.75) = -0; copysign(2, -0) = -2; copysign(-inf, 1) = inf",
    ),
    ("signs_and_classes", FLOATS, "is_nan(NaN) = true; is_inf(NaN) = false; is_inf(-inf) = true"),
    ("saturation", INTEGERS, "saturating_add(MAX, 1) = MAX; saturating_sub(MIN, 1) = MIN"),
    ("saturation", SIGNED, "saturating_add(MIN, -1) = MIN; saturating_sub(0, MIN) = MAX"),
    ("reversal", SIGNED, "reverse_bits(1) = MIN; reverse_bits(-2) = MAX"),
    ("packed_dot", &[I32], "dot_packed(0x80ff0201, 0x80020304, 100) = 16492"),
    ("packed_dot", &[U32], "dot_packed(0x80ff0201, 0x80020304, 100) = 17004"),
    (
        "fp8",
        FLOATS,
        "f8e4m3(1.3125) = 0x3a; f8e4m3(480) = 0x7e; f8e4m3(-inf) = 0xfe; f8e4m3(NaN) = NaN",
    ),
    ("fp8", FLOATS, "f8e5m2(61440) = 0x7b; f8e5m2(-inf) = 0xfc; f8e4m3(-0.0009765625) = 0x80"),
    ("fp8", &[F64], "f8e4m3(1.3125000000001) = 0x3b; f8e5m2(1e300) = 0x7b"),
    (
        "special_powers",
        FLOATS,
        "pow(NaN, 0) = 1; pow(1, NaN) = 1; pow(-1, inf) = 1; pow(-2, 0.5) = NaN",
    ),
    (
        "special_powers",
        FLOATS,
        "pow(-0, -3) = -inf; pow(-0, 3) = -0; pow(-inf, 0.5) = inf; pow(0.5, -inf) = inf",
    ),
];

pub(super) fn tests() -> Vec<Test> {
    let test = |rule: &'static [(&str, &[Elem], &str)]| {
        Test::new(format!("semantics::{}", rule[0].0), move |k| {
            for (_, elems, equations) in rule {
                for equation in equations.split("; ") {
                    elems.iter().for_each(|elem| check(k, *elem, equation));
                }
            }
        })
    };
    RULES.chunk_by(|a, b| a.0 == b.0).map(|rule| test(rule).blocks(1, 1)).collect()
}

fn check(k: &Draft<'_>, elem: Elem, equation: &str) {
    let (formula, answer) = equation.split_once(" = ").expect("an equation has two sides");
    for (how, is_constant) in [("constant", true), ("loaded", false)] {
        let term = k.formula(formula, elem, &mut |word, elem| {
            let value = literal(word, elem);
            if is_constant { k.known(value) } else { k.unknown(elem, &[value]) }
        });
        let label = format!("{formula} on {how} {elem}");
        k.expect(&label, term.variable, |_| literal(answer, term.elem()));
    }
}
