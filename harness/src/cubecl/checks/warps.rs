//! Subcube operations and cooperative matrices.

use super::json::{self, constant, uint};
use super::{Draft, checks};
use serde_json::{Value, json};

checks![subcube, subcube_dim with 32 lanes, matrices];

/// Four threads, which are a partial warp on any chip.
fn subcube(k: &Draft) {
    k.threads(4);
    let unit = json!("UnitPos");
    let each = |data: &str| k.eval("Index", &[&k.input(data), &unit], json::parse_data(data).0);
    let check = |name: &str, operands: &[&Value], expected: &str| {
        let result = k.eval(&format!("Subcube::{name}"), operands, json::parse_data(expected).0);
        k.op("IndexAssign", &[&unit, &result], &k.output(expected));
    };
    let numbers = each("i32 7 -3 5 13");
    let results = [
        ("Sum", 22),
        ("Prod", -1365),
        ("Min", -3),
        ("Max", 13),
        ("And", 5),
        ("Or", -1),
        ("Xor", -14),
    ];
    for (name, all) in results {
        check(name, &[&numbers], &format!("i32 {all} {all} {all} {all}"));
    }
    check("Sum", &[&each("f32x2 1 2 3 4 5 6 7 8.5")], "f32x2 16 20.5 16 20.5 16 20.5 16 20.5");
    check("Sum", &[&each("f32 0.5 0.5 0.5 1.5")], "u32 1 1 1 1");
    check("Sum", &[&constant("u32 2")], "f32x2 8 8 8 8 8 8 8 8");
    check("Broadcast", &[&numbers, &constant("i32 2")], "i32 5 5 5 5");
    let flags = each("u32x2 2 0 4 0 1 1 8 0");
    check("All", &[&flags], "u32x2 1 0 1 0 1 0 1 0");
    check("Any", &[&flags], "u32x2 1 1 1 1 1 1 1 1");
    let elected = k.local("bool");
    k.when(&unit, || k.op("Subcube::Elect", &[], &elected));
    k.op("IndexAssign", &[&unit, &elected], &k.output("u32 0 1 0 0"));
}

fn subcube_dim(k: &Draft) {
    k.expect(&json!("SubcubeDim"), "u32 32");
}

/// A 32 × 16 by 16 × 8 product plus a half, from slices and stored by columns. Each warp does it all.
fn matrices(k: &Draft) {
    k.threads(64);
    let (a, b) = (|i: u32, l: u32| (i + 2 * l) % 5, |l: u32, j: u32| (3 * l + j) % 7);
    let data = |ty: &str, values: Vec<u32>, fraction: &str| {
        values.iter().fold(ty.to_owned(), |data, value| format!("{data} {value}{fraction}"))
    };
    let padded = (0..16).chain((0..512).map(|at| a(at / 16, at % 16))).collect();
    let left = k.input(&data("f16", padded, ""));
    let right = k.input(&data("f16x4", (0..128).map(|at| b(at % 16, at / 16)).collect(), ""));
    let product = (0..256).map(|at| (0..16).map(|l| a(at % 32, l) * b(l, at / 32)).sum());
    let output = k.output(&data("f32", product.collect(), ".5"));

    let fragment = |id: u16, ident: &str, ty: &str, layout: &str| {
        let mat = json!({ "ident": ident, "m": 32, "n": 8, "k": 16, "elem": json::elem(ty), "layout": layout });
        let matrix = json!({ "Matrix": { "id": id, "mat": mat, "depth": 0 } });
        k.push("matrices", matrix.clone());
        matrix
    };
    let (a, b) = (fragment(0, "A", "f16", "RowMajor"), fragment(1, "B", "f16", "ColMajor"));
    let [c, d] = [2, 3].map(|id| fragment(id, "Accumulator", "f32", "Undefined"));
    let slice = k.undeclared("Slice", "f16");
    k.op("Slice", &[&left, &uint(16), &uint(20)], &slice);
    k.raw("CoopMma", json!({ "Fill": { "mat": c, "value": k.given("f16 0.5") } }));
    k.raw("CoopMma", json!({ "Load": { "mat": a, "value": slice, "stride": constant("i32 16") } }));
    k.raw("CoopMma", json!({ "Load": { "mat": b, "value": right, "stride": k.given("i32 16") } }));
    k.raw("CoopMma", json!({ "Execute": { "mat_a": a, "mat_b": b, "mat_c": c, "mat_d": d } }));
    let store = json!({ "output": output, "mat": d, "stride": uint(32), "layout": "ColMajor" });
    k.raw("CoopMma", json!({ "Store": store }));
}
