//! Componentwise operators, as tables.

use super::json::{constant, parse_data};
use super::{Draft, checks};
use crate::case::Tolerance;

checks![
    arithmetic,
    functions,
    comparisons,
    logic_and_bits,
    wide_types,
    mixed_types,
    constants,
    widths,
    bitcasts,
    components,
    conditional_assign,
    result_is_an_operand,
];

/// A row is an operator, its operands and its result. `#` marks a constant.
fn table(k: &Draft, rows: &[&str]) {
    for row in rows {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let [name, operands @ .., result] = &cells[..] else { panic!("{row} has no result") };
        let operand = |cell: &&str| cell.strip_prefix('#').map_or_else(|| k.given(cell), constant);
        let operands: Vec<_> = operands.iter().map(operand).collect();
        let operands: Vec<_> = operands.iter().collect();
        k.expect(&k.eval(name, &operands, parse_data(result).0), result);
    }
}

fn arithmetic(k: &Draft) {
    table(
        k,
        &[
            "Add | u32 0xffffffff | u32 3 | u32 2",
            "Sub | f32 1 | f32 3.5 | f32 -2.5",
            "Mul | bf16 3 | bf16 -1.5 | bf16 -4.5",
            "Div | i32 -7 | i32 2 | i32 -3",
            "Modulo | i32 -2 | i32 3 | i32 -2",
            "Remainder | i32 -2 | i32 3 | i32 1",
            "Modulo | f32 -5.5 | f32 2 | f32 -1.5",
            "Remainder | f32 -5.5 | f32 2 | f32 0.5",
            "Modulo | f32 1e9 | f32 7 | f32 64",
            "Remainder | f32x2 1e9 -1e9 | f32 7 | f32x2 64 -64",
            "Fma | f32 4097 | f32 4097 | f32 -16785408 | f32 1",
            "Fma | i32 2 | i32 3 | i32 4 | i32 10",
            "Abs | i32 -4 | i32 4",
            "Abs | u32 0xfffffffe | u32 0xfffffffe",
            "Recip | f32 8 | f32 0.125",
            "Recip | i32x2 -1 2 | i32x2 -1 0",
            "Min | i32 -1 | i32 1 | i32 -1",
            "Max | f16 NaN | f16 1 | f16 1",
            "Clamp | i32x4 -9 0 3 9 | i32 -1 | i32 5 | i32x4 -1 0 3 5",
            "Clamp | f32 0 | f32 2 | f32 1 | f32 2",
            "Sqrt | f32 6.25 | f32 2.5",
            "Floor | f32 -1.5 | f32 -2",
            "Ceil | f16 -1.5 | f16 -1",
        ],
    );
}

fn functions(k: &Draft) {
    k.tolerance.set(Tolerance::Ulps(8));
    table(
        k,
        &[
            "Exp | f32 0.5 | f32 1.6487213",
            "Log | f32 0.5 | f32 -0.6931472",
            "Log1p | f32 0.5 | f32 0.4054651",
            "Sin | f32 0.5 | f32 0.47942554",
            "Cos | f32 0.5 | f32 0.87758256",
            "Tanh | f32 0.5 | f32 0.46211716",
            "Erf | f32 0.5 | f32 0.5204999",
            "Powf | f32 0.5 | f32 3 | f32 0.125",
            "Powf | f32 -2 | u32 3 | f32 -8",
            "Powf | f16 3 | f16 0.5 | f32 1.7320508",
            "Exp | i32 1 | f32 2.7182818",
            "Exp | f16 1 | f32 2.7182818",
            "Exp | f32 1 | f16 2.718",
        ],
    );
}

fn comparisons(k: &Draft) {
    table(
        k,
        &[
            "Equal | i32x4 1 2 3 -2 | i32 2 | boolx4 0 1 0 0",
            "NotEqual | f32x4 1 2 3 NaN | f32 2 | boolx4 1 0 1 1",
            "Lower | f32x4 1 2 3 NaN | f32 2 | boolx4 1 0 0 0",
            "LowerEqual | i32x4 1 2 3 -2 | i32 2 | boolx4 1 1 0 1",
            "Greater | u32x4 1 2 3 -2 | u32 2 | boolx4 0 0 1 1",
            "GreaterEqual | f16x4 1 2 3 NaN | f16 2 | boolx4 0 1 1 0",
            "Equal | boolx2 0 1 | bool 1 | boolx2 0 1",
            "Lower | boolx2 0 1 | bool 1 | boolx2 1 0",
            "Lower | f32 1 | f32 2 | f32 1",
        ],
    );
}

fn logic_and_bits(k: &Draft) {
    table(
        k,
        &[
            "And | boolx4 0 0 1 1 | boolx4 0 1 0 1 | boolx4 0 0 0 1",
            "Or | boolx4 0 0 1 1 | boolx4 0 1 0 1 | boolx4 0 1 1 1",
            "Not | boolx2 0 1 | boolx2 1 0",
            "And | u32 1 | u32 2 | u32 1",
            "Or | f32 0 | i32 6 | i32 1",
            "Not | u32x2 0 6 | u32x2 1 0",
            "BitwiseAnd | u32 12 | u32 10 | u32 8",
            "BitwiseXor | i32 12 | i32 -1 | i32 -13",
            "BitwiseXor | boolx2 0 1 | bool 1 | boolx2 1 0",
            "ShiftLeft | u32 3 | u32 33 | u32 6",
            "ShiftLeft | bool 1 | u32 4 | u32 16",
            "ShiftRight | u32 -8 | i32 1 | u32 0x7ffffffc",
            "ShiftRight | i32 -8 | u32 1 | i32 -4",
        ],
    );
}

fn wide_types(k: &Draft) {
    table(
        k,
        &[
            "Mul | i64 0x100000001 | i64 -3 | i64 -12884901891",
            "Add | i64 1 | #i64 9007199254740993 | i64 9007199254740994",
            "Remainder | i64x2 -5 5 | i64 0x100000000 | i64x2 0xfffffffb 5",
            "ShiftLeft | i64 1 | u32 40 | i64 0x10000000000",
            "Add | f64 1 | #f64 1e-15 | f64 1.000000000000001",
            "Div | f64x2 1 2 | f64 3 | f64x2 0.3333333333333333 0.6666666666666666",
            "Sqrt | f64 2 | f64 1.4142135623730951",
            "Assign | f64 -5e9 | i64 -5000000000",
            "Assign | i32 -1 | i64 -1",
            "Assign | u32 -1 | i64 0xffffffff",
        ],
    );
}

fn mixed_types(k: &Draft) {
    table(
        k,
        &[
            "Div | i32 -7 | u32 2 | i32 2147483644",
            "Div | i64 -7 | u32 2 | i64 -3",
            "Div | u32 7 | u32 2 | f32 3",
            "Mul | u32 3 | f32 2.5 | u32 7",
            "Add | f32 16777216 | f64 1 | f64 16777217",
            "Add | f32 16777216 | i64 1 | f64 16777216",
            "Add | f16 2048 | f32 1 | f32 2049",
            "Add | f16 2048 | bf16 1 | f32 2049",
            "Add | bool 1 | bool 1 | u32 2",
            "Sub | bool 0 | bool 1 | f32 -1",
            "Lower | i32 -1 | u32 1 | bool 0",
            "Lower | i64 -1 | u32 1 | bool 1",
            "Max | i32 -1 | u32 1 | i32 -1",
            "Floor | i32 16777217 | i32 16777217",
            "Sqrt | u32 17 | u32 4",
            "Assign | f32x4 -0.5 0.0 NaN 2 | boolx4 1 0 1 1",
        ],
    );
}

fn constants(k: &Draft) {
    table(
        k,
        &[
            "Mul | i32 4 | #f32 2.9 | i32 8",
            "Div | f32 1 | #u32 4 | f32 0.25",
            "Mul | f32 4 | #f32 2.9 | i32 8",
            "Lower | #f32 1.5 | i32 1 | bool 0",
            "Equal | i32 1 | #f32 1.5 | bool 1",
            "Equal | #f32 1.5 | #u32 1 | bool 1",
            "Equal | #u32 1 | #f32 1.5 | bool 0",
            "Assign | #f32 -1 | u32 0",
            "Assign | #i32 -1 | u32 0xffffffff",
            "Assign | #f32 4294967298 | i32 2",
            "Assign | #i32 -1 | bool 0",
            "Assign | #bool 1 | f16 1",
            "Assign | #f16 0.1 | f64 0.1",
            "Assign | #f16 2049.0000001 | f16 2050",
            "Assign | #i64 0x1000001000000001 | f32 0x1000002000000000",
            "Not | #f32 -1 | bool 1",
            "And | i32 1 | #i32 -1 | bool 1",
            "And | bool 1 | #i32 -1 | bool 0",
            "ShiftLeft | #u32 1 | u32 40 | i64 0x10000000000",
        ],
    );
}

fn widths(k: &Draft) {
    table(
        k,
        &[
            "Assign | i32 3 | f32x4 3 3 3 3",
            "Assign | f32x4 1 2 3 4 | i32 1",
            "Assign | f16x8 1 2 3 4 5 6 7 8 | f16x2 1 2",
            "Abs | i32x2 -1 -2 | i32 1",
            "Sub | u32 9 | u32 2 | u32x2 7 7",
            "Sub | u32 9 | u32x8 1 2 3 4 5 6 7 8 | f32x8 8 7 6 5 4 3 2 1",
            "Lower | u32 1 | u32 2 | boolx2 1 1",
        ],
    );
}

fn bitcasts(k: &Draft) {
    table(
        k,
        &[
            "Bitcast | f32x2 1 -2 | u32x2 0x3f800000 0xc0000000",
            "Bitcast | i32 0x3f800000 | f32 1",
            "Bitcast | i32 -1 | u32 0xffffffff",
            "Bitcast | f32 1.5 | f32 1.5",
            "Bitcast | f64 1 | i64 0x3ff0000000000000",
            "Bitcast | #f32 1 | u32 0x3f800000",
            "Bitcast | f16 -2 | u32 0xc000",
            "Bitcast | f16 -2 | i32 0xffffc000",
            "Bitcast | bf16x2 -2 1 | i32x2 0xffffc000 0x3f80",
            "Bitcast | u32 0x12343c00 | f16 1",
            "Bitcast | i32 0xffffc000 | bf16 -2",
        ],
    );
}

/// The result starts at zero, which shows the components that an operator leaves alone.
fn components(k: &Draft) {
    table(
        k,
        &[
            "Index | f32x4 1 2 3 4 | #u32 2 | f32 3",
            "Index | f16x4 1 2 3 4 | u32 3 | f16 4",
            "Index | f32x4 1 2 3 4 | i32 1 | i32 2",
            "Index | f32 7 | #u32 2 | f32 7",
            "Index | f32x4 1 2 3 4 | #u32 2 | f32x4 0 0 3 0",
            "IndexAssign | #i32 1 | f32 2.5 | i32x4 0 2 0 0",
            "IndexAssign | u32 3 | #u32 5 | f32x4 0 0 0 5",
            "UncheckedIndexAssign | #u32 2 | u32x4 1 2 3 4 | u32x4 0 0 3 0",
            "IndexAssign | #u32 2 | u32x4 1 2 3 4 | u32 3",
            "IndexAssign | #u32 2 | u32 9 | u32 9",
        ],
    );
}

fn conditional_assign(k: &Draft) {
    table(
        k,
        &[
            "Procedure::ConditionalAssign | boolx2 1 0 | f32x2 1 2 | #u32 7 | f32x2 1 7",
            "Procedure::ConditionalAssign | bool 0 | f32x2 1 2 | f32x2 3.5 4.5 | i32x2 3 4",
            "Procedure::ConditionalAssign | f32x2 0 0.5 | u32 1 | u32 2 | u32x2 2 1",
            "Procedure::ConditionalAssign | #f32 0.5 | u32 1 | u32 2 | u32 1",
        ],
    );
}

fn result_is_an_operand(k: &Draft) {
    let (a, b) = (k.given("i32x2 7 9"), k.given("f32 0.5"));
    k.op("Sub", &[&constant("i32 20"), &a], &a);
    k.op("Mul", &[&a, &b], &a);
    k.op("Fma", &[&a, &a, &a], &a);
    k.expect(&a, "i32x2 42 30");
}
