//! Fused reads and writes, and the procedures that follow a layout.

use super::json::{retyped, uint};
use super::{Draft, checks};
use serde_json::{Value, json};

checks![
    fused_at_the_root,
    fused_in_a_loop,
    fused_at_a_computed_position,
    fused_in_mixed_widths,
    procedures_in_the_body,
    index_offsets,
];

/// A 2 × 3 output, which becomes `layout_ref`.
fn layout(k: &Draft, data: &str) -> Value {
    let output = k.shaped(k.output(data), [2, 3], [3, 1]);
    k.edit(|scope| scope["layout_ref"] = output.clone());
    output
}

/// In the order of [`layout`] it reads 1 3 5 2 4 6.
fn transposed(k: &Draft) -> Value {
    k.shaped(k.input("f32 1 2 3 4 5 6"), [2, 3], [1, 2])
}

/// In the order of [`layout`] it reads 10 20 30 10 20 30.
fn broadcast(k: &Draft) -> Value {
    k.shaped(k.input("i32 10 20 30"), [1, 3], [3, 1])
}

fn read(k: &Draft, input: &Value, strategy: &str, position: &Value, ty: &str) -> Value {
    let local = k.local(ty);
    k.push("reads_global", json!([input, strategy, local, position]));
    local
}

/// Unchecked and with spare threads, so only the early return keeps them in bounds.
fn with_spare_threads(k: &Draft) -> Value {
    k.checked.set(false);
    k.threads(9);
    json!("AbsolutePos")
}

fn fused_at_the_root(k: &Draft) {
    let (at, output) = (with_spare_threads(k), layout(k, "f32 11 23 35 12 24 36"));
    let sum = read(k, &transposed(k), "OutputLayout", &at, "f32");
    k.op("Add", &[&sum, &read(k, &broadcast(k), "OutputLayout", &at, "f32")], &sum);
    k.push("writes_global", json!([sum, output, at]));
    // A comparison that reuses its float input is mentioned as a float.
    let reused = k.in_place("f32 0 2 0 4 5 0", "f32 1 0 1 0 0 1");
    let negated = k.eval("Not", &[&read(k, &reused, "Plain", &at, "bool")], "bool");
    k.push("writes_global", json!([retyped(&negated, "f32"), reused, at]));
    k.push("writes_global", json!([sum, retyped(&k.output("u32 1 1 1 1 1 1"), "bool"), at]));
}

fn fused_in_a_loop(k: &Draft) {
    let (input, output) = (transposed(k), layout(k, "i32 2 6 10 4 8 12"));
    k.range(&[&uint(0), &uint(7)], |i| {
        let value = read(k, &input, "OutputLayout", i, "f32");
        k.push("writes_global", json!([value, output, i]));
        k.op("Add", &[&value, &value], &value);
    });
}

/// The guard and the read come before the body, so they see a position of zero.
fn fused_at_a_computed_position(k: &Draft) {
    let at = k.given("i32 2");
    let value = read(k, &k.input("u32 7 8 9"), "Plain", &at, "u32x2");
    k.push("writes_global", json!([value, k.in_place("u32 0 0 0", "u32 0 0 7"), at]));
}

/// The second read counts in the components of the first: at position 1 its index is 2 × 3 ÷ 2.
fn fused_in_mixed_widths(k: &Draft) {
    let wide = k.shaped(k.input("u32x2 1 2 3 4"), [1, 4], [4, 1]);
    let narrow = k.shaped(k.input("u32 10 20 30 40 50 60 70"), [1, 3], [4, 3]);
    let output = k.shaped(k.output("u32x2 11 12 43 44"), [1, 4], [4, 1]);
    k.edit(|scope| scope["layout_ref"] = output.clone());
    k.threads(2);
    let at = json!("UnitPos");
    let sum = read(k, &wide, "OutputLayout", &at, "u32x2");
    k.op("Add", &[&sum, &read(k, &narrow, "OutputLayout", &at, "u32")], &sum);
    k.push("writes_global", json!([sum, output, at]));
}

fn procedures_in_the_body(k: &Draft) {
    let (at, output) = (with_spare_threads(k), layout(k, "f32 11 43 95 42 104 186"));
    k.raw("Procedure", json!({ "EarlyReturn": { "global": output, "position": at } }));
    let (globals, outs) = ([transposed(k), broadcast(k)], [k.local("f32"), k.local("f32")]);
    let reads = json!({ "globals": globals, "outs": outs, "layout": output, "position": at });
    k.raw("Procedure", json!({ "ReadGlobalWithLayout": reads }));
    let plain = k.eval("Procedure::ReadGlobal", &[&globals[0], &at], "f32");
    let result = k.eval("Fma", &[&plain, &outs[1], &outs[0]], "i32");
    k.raw(
        "Procedure",
        json!({ "WriteGlobal": { "input": result, "global": output, "position": at } }),
    );
}

fn index_offsets(k: &Draft) {
    let tensors = [transposed(k), broadcast(k)];
    let output = layout(k, "u32 0 0 0 0 0 0");
    k.range(&[&uint(0), &uint(6)], |i| k.op("IndexAssign", &[i, &uint(0)], &output));
    let offsets = |layout: &Value, start, expected: [&str; 2]| {
        let indexes = [k.local("u32"), k.local("i32x2")];
        let procedure = json!({
            "tensors": tensors, "indexes": indexes, "layout": layout, "position": k.given("u32 5"),
            "dim_start": uint(start), "dim_end": "Rank",
        });
        let position = k.raw("Procedure", json!({ "IndexOffsetGlobalWithLayout": procedure }));
        indexes.iter().zip(expected).for_each(|(index, data)| k.expect(index, data));
        position
    };
    offsets(&output, 1, ["u32 4", "i32x2 2 2"]);
    let other = k.shaped(k.input("u32 0"), [1, 1], [6, 4]);
    offsets(&other, 0, ["u32 2", "i32x2 1 1"]);
    k.when(&uint(1), || {
        let position = offsets(&json!("AbsolutePos"), 0, ["u32 5", "i32x2 2 2"]);
        k.push("index_offset_with_output_layout_position", json!(position));
    });
}
