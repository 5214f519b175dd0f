//! Buffers, scalars, arrays, slices and atomics.

use super::json::{self, constant, local_array, retyped, shared, uint};
use super::{Draft, checks};
use serde_json::{Value, json};

checks![
    indexing_converts,
    checked_indexing,
    checked_procedures,
    bool_buffers,
    scalar_arrays,
    metadata,
    slices,
    arrays_outlive_scopes,
    atomics_i32,
    atomics_u32,
    atomics_i64,
    atomic_references,
    contended_atomics,
];

fn indexing_converts(k: &Draft) {
    let input = k.input("f32 1.5 -2.5");
    k.expect(&k.eval("Index", &[&input, &k.given("i32 1")], "i32x2"), "i32x2 -2 -2");
    k.expect(&k.eval("UncheckedIndex", &[&input, &constant("f32 1.9")], "f16"), "f16 -2.5");
    k.expect(&k.given("u32 3"), "f32x4 3 3 3 3");
    k.expect(&constant("f32 0.1"), "f64 0.1");
    k.op("IndexAssign", &[&k.given("u32x2 2 0"), &uint(7)], &k.in_place("u32 1 2 3", "u32 7 2 7"));
}

fn checked_indexing(k: &Draft) {
    let (buffer, past) = (k.in_place("u32x2 1 2 3 4", "u32x2 1 2 3 4"), k.given("u32 2"));
    k.op("IndexAssign", &[&past, &uint(9)], &buffer);
    let value = k.given("u32x2 5 6");
    k.op("Index", &[&buffer, &past], &value);
    k.expect(&value, "u32x2 0 0");
}

fn checked_procedures(k: &Draft) {
    k.checked.set(false);
    let buffer = k.in_place("u32 1 2", "u32 1 8");
    for (index, value) in [("u32 1", "u32 8"), ("u32 2", "u32 0")] {
        let index = k.given(index);
        k.op("Procedure::CheckedIndexAssign", &[&index, &uint(8)], &buffer);
        k.expect(&k.eval("Procedure::CheckedIndex", &[&buffer, &index], "u32"), value);
    }
}

/// The bindings hold `u32`, and the variables say `Bool`.
fn bool_buffers(k: &Draft) {
    let flags = retyped(&k.input("u32 0 256"), "bool");
    let output = retyped(&k.output("u32 1 0 1"), "bool");
    for index in [0, 1].map(uint) {
        let flag = k.eval("Index", &[&flags, &index], "bool");
        k.op("IndexAssign", &[&index, &k.eval("Not", &[&flag], "bool")], &output);
    }
    k.op("IndexAssign", &[&uint(2), &k.given("f32 0.5")], &output);
}

fn scalar_arrays(k: &Draft) {
    let [_, word] = k.scalars("u32 2 40");
    let [half] = k.scalars("f16 0.5");
    let [_, _, long] = k.scalars("i64 1 2 -5000000000");
    let [float] = k.scalars("f32 1.5");
    k.expect(&k.eval("Mul", &[&float, &half], "f32"), "f32 0.75");
    k.expect(&k.eval("Add", &[&long, &word], "i64"), "i64 -4999999960");
    let flag = json!({ "GlobalScalar": { "id": 0, "elem": "Bool" } });
    k.expect(&flag, "i32 1");
    for (id, (scalar, ty, sum)) in
        [(word, "u32", "u32 42"), (flag, "bool", "u32 1")].into_iter().enumerate()
    {
        let local = json!({ "LocalScalar": { "id": id, "elem": json::elem(ty), "depth": 0 } });
        k.push("reads_scalar", json!([local, scalar]));
        k.op("Add", &[&local, &uint(2)], &local);
        k.expect(&local, sum);
    }
}

fn metadata(k: &Draft) {
    let tensor = k.shaped(k.input("f32x2 0 0 0 0 0 0 0 0 0 0 0 0"), [3, 4], [1, 3]);
    k.expect(&k.eval("Metadata::Length", &[&tensor], "f32"), "f32 6");
    k.expect(&k.eval("Metadata::Shape", &[&tensor, &constant("i32 1")], "u32x2"), "u32x2 4 4");
    k.expect(&k.eval("Metadata::Stride", &[&tensor, &k.given("i32 1")], "u32"), "u32 3");
    k.expect(&k.eval("Metadata::Length", &[&shared(0, "f32", 5)], "u32"), "u32 5");
    k.expect(&json!("Rank"), "u32 2");
}

fn slices(k: &Draft) {
    let buffer = k.in_place("u32 0 1 2 3 4 5 6 7", "u32 0 1 2 3 9 5 6 7");
    let (slice, start) = (k.undeclared("Slice", "u32"), k.given("i32 2"));
    k.op("Slice", &[&buffer, &start, &uint(20)], &slice);
    k.op("Assign", &[&uint(0)], &start);
    k.expect(&k.eval("Metadata::Length", &[&slice], "u32"), "u32 18");
    k.when(&constant("bool 1"), || {
        k.op("Slice", &[&slice, &uint(1), &uint(3)], &slice);
        k.op("IndexAssign", &[&uint(1), &uint(9)], &slice);
        k.op("IndexAssign", &[&uint(2), &uint(9)], &slice);
        k.expect(&k.eval("UncheckedIndex", &[&slice, &uint(2)], "u32"), "u32 5");
    });
    k.expect(&k.eval("Index", &[&slice, &uint(0)], "u32"), "u32 2");
    let tile = shared(0, "u32", 4);
    k.op("IndexAssign", &[&uint(3), &uint(6)], &tile);
    k.op("Slice", &[&tile, &uint(2), &uint(3)], &slice);
    k.expect(&k.eval("Index", &[&slice, &uint(1)], "u32"), "u32 0");
    k.expect(&k.eval("UncheckedIndex", &[&slice, &uint(1)], "u32"), "u32 6");
}

fn arrays_outlive_scopes(k: &Draft) {
    let (always, index) = (k.given("bool 1"), k.given("u32 2"));
    let arrays = [(shared(3, "f32x2", 3), "f32x2 7 7"), (local_array(1, "i32", 3), "i32 7")];
    for (array, value) in &arrays {
        k.when(&always, || k.op("IndexAssign", &[&index, &uint(7)], array));
        let ty = json::parse_data(value).0;
        k.when(&always, || k.expect(&k.eval("Index", &[array, &index], ty), value));
    }
}

fn reference(k: &Draft, array: &Value, index: &Value, ty: &str) -> Value {
    let reference = k.undeclared("Local", &format!("atomic:{ty}"));
    k.op("Index", &[array, index], &reference);
    reference
}

/// Each operation starts from 12, and gives that back. `extremes` is the least and most of 12 and −1.
fn every_atomic(k: &Draft, ty: &str, extremes: &str) {
    let names = ["Swap", "Add", "Sub", "And", "Or", "Xor", "Min", "Max"];
    let before = format!("atomic:{ty} {}", ["12"; 11].join(" "));
    let array = k.in_place(&before, &format!("atomic:{ty} 10 22 2 8 14 6 {extremes} 5 12 3"));
    let (at, old) = (|index| reference(k, &array, &uint(index), ty), format!("{ty} 12"));
    for (index, name) in (0..).zip(names) {
        let value = if name.starts_with('M') { constant("i32 -1") } else { k.given("u32 10") };
        k.expect(&k.eval(&format!("Atomic{name}"), &[&at(index), &value], ty), &old);
    }
    for (index, expected) in [(8, 12), (9, 11)] {
        k.expect(
            &k.eval("AtomicCompareAndSwap", &[&at(index), &uint(expected), &uint(5)], ty),
            &old,
        );
    }
    k.expect(&k.eval("AtomicLoad", &[&at(10)], ty), &old);
    k.op("AtomicStore", &[&constant("f32 3.5")], &at(10));
}

fn atomics_i32(k: &Draft) {
    every_atomic(k, "i32", "-1 12");
}

fn atomics_u32(k: &Draft) {
    every_atomic(k, "u32", "12 0xffffffff");
}

fn atomics_i64(k: &Draft) {
    every_atomic(k, "i64", "-1 12");
}

fn atomic_references(k: &Draft) {
    let array = k.in_place("atomic:u32 0 0 0 0", "atomic:u32 4 3 16 8");
    let add = |pointer: &Value, value| k.eval("AtomicAdd", &[pointer, &uint(value)], "u32");
    let index = k.given("u32 1");
    let first = reference(k, &array, &index, "u32");
    k.op("Assign", &[&uint(4)], &index);
    add(&first, 1);
    let copy = k.undeclared("Local", "atomic:u32");
    k.op("Assign", &[&first], &copy);
    k.when(&k.given("bool 1"), || k.op("Index", &[&array, &uint(2)], &first));
    add(&copy, 2);
    add(&first, 16);
    k.expect(&first, "u32 16");
    k.expect(&add(&reference(k, &array, &index, "u32"), 1), "u32 0");
    add(&array, 4);
    let slice = k.undeclared("Slice", "atomic:u32");
    k.op("Slice", &[&array, &uint(3), &uint(4)], &slice);
    add(&slice, 8);
}

fn contended_atomics(k: &Draft) {
    k.geometry.set([[3, 1, 1], [96, 1, 1]]);
    let (unit, total) = (json!("UnitPos"), k.in_place("atomic:i32 0", "atomic:i32 13680"));
    let sum = reference(k, &shared(0, "atomic:i32", 2), &uint(1), "i32");
    let is_first = k.eval("Equal", &[&unit, &uint(0)], "bool");
    k.when(&is_first, || k.op("AtomicStore", &[&uint(0)], &sum));
    k.raw("Synchronization", json!("SyncUnits"));
    k.eval("AtomicAdd", &[&sum, &unit], "i32");
    k.raw("Synchronization", json!("SyncStorage"));
    k.raw("Synchronization", json!("SyncUnits"));
    k.when(&is_first, || {
        let block = k.eval("AtomicLoad", &[&sum], "i32");
        k.eval("AtomicAdd", &[&reference(k, &total, &uint(0), "i32"), &block], "i32");
    });
}
