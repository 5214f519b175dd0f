//! Scopes, branches, loops and positions.

use super::json::{constant, retyped, uint};
use super::{Draft, checks};
use serde_json::{Value, json};

checks![branches, range_loops, locals_start_at_zero, keys_are_reused, deep_nesting, positions];

fn add_to(k: &Draft, sum: &Value, term: &Value) {
    k.op("Add", &[sum, term], sum);
}

fn branches(k: &Draft) {
    let sum = k.local("u32");
    let conditions = [k.given("f32 0.5"), k.given("u32 0"), constant("i32 -1"), constant("u32 2")];
    for (cond, weight) in conditions.iter().zip([1, 10, 100, 1000]) {
        let [then, otherwise] = [1, 2].map(|arm| k.child(|| add_to(k, &sum, &uint(arm * weight))));
        k.raw(
            "Branch",
            json!({ "IfElse": { "cond": cond, "scope_if": then, "scope_else": otherwise } }),
        );
    }
    let scope = k.child(|| {
        add_to(k, &sum, &uint(10_000));
        let done = k.eval("Greater", &[&sum, &uint(30_000)], "bool");
        k.when(&done, || _ = k.raw("Branch", json!("Break")));
    });
    k.raw("Branch", json!({ "Loop": { "scope": scope } }));
    k.expect(&sum, "u32 31221");
    k.when(&sum, || _ = k.raw("Branch", json!("Return")));
    k.op("IndexAssign", &[&uint(0), &sum], &k.in_place("u32 1", "u32 1"));
}

fn range_loops(k: &Draft) {
    let sum_over = |bounds: &[&Value], each_trip: &dyn Fn(&Value), expected| {
        let sum = k.local("u32");
        k.range(bounds, |i| {
            add_to(k, &sum, i);
            each_trip(i);
        });
        k.expect(&sum, expected);
    };
    sum_over(&[&constant("i32 2"), &constant("f32 11"), &constant("i32 3")], &|_| {}, "u32 15");
    sum_over(&[&uint(0), &uint(9)], &|i| add_to(k, i, &uint(3)), "u32 12");
    // The counter wraps: down to zero by a step of −1, and back to where it was after an assignment.
    sum_over(&[&uint(3), &uint(4), &k.given("i32 -1")], &|_| {}, "u32 6");
    let is_first = k.given("bool 1");
    let again = |i: &Value| {
        k.when(&is_first, || k.op("Assign", &[&uint(u32::MAX)], i));
        k.op("Assign", &[&constant("bool 0")], &is_first);
    };
    sum_over(&[&uint(2), &uint(4)], &again, "u32 8");
    for ty in ["u32", "i32"] {
        let (end, step) = (k.given(&format!("{ty} 8")), k.given(&format!("{ty} 1")));
        sum_over(&[&uint(0), &end], &|_| k.op("Sub", &[&end, &uint(1)], &end), "u32 6");
        sum_over(&[&step, &uint(20), &step], &|_| add_to(k, &step, &step), "u32 26");
    }
}

fn locals_start_at_zero(k: &Draft) {
    let sum = k.local("f32x2");
    k.range(&[&uint(0), &k.given("u32 3")], |i| {
        let fresh = k.local("f32x2");
        add_to(k, &fresh, i);
        add_to(k, &sum, &fresh);
    });
    k.expect(&sum, "f32x2 3 3");
}

/// Each sibling's first local has the same key. The declaration, not the mention, gives the type.
fn keys_are_reused(k: &Draft) {
    let always = k.given("bool 1");
    for data in ["f32 0.5", "i32x2 -1 2", "bool 1"] {
        k.when(&always, || k.expect(&k.given(data), data));
    }
    k.expect(&retyped(&always, "f32"), "f32 1");
}

fn deep_nesting(k: &Draft) {
    fn nest(k: &Draft, level: u32, limit: &Value, sum: &Value) {
        if level < 70 {
            add_to(k, sum, &uint(1));
            let inside = k.eval("Greater", &[limit, &uint(level)], "bool");
            k.when(&inside, || nest(k, level + 1, limit, sum));
        }
    }
    let sum = k.local("u32");
    nest(k, 0, &k.given("u32 66"), &sum);
    k.expect(&sum, "u32 67");
}

fn positions(k: &Draft) {
    let (grid, block) = ([2, 3, 4], [5, 3, 2]);
    k.geometry.set([grid, block]);
    let all = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
    let linear = |[x, y, z]: [u32; 3], size: [u32; 3]| x + size[0] * (y + size[1] * z);
    let count = |size: [u32; 3]| size.iter().product::<u32>();
    for family in ["UnitPos", "CubePos", "AbsolutePos", "CubeDim", "CubeCount"] {
        let at = |position: u32| {
            let absolute =
                [position % all[0], position / all[0] % all[1], position / (all[0] * all[1])];
            let unit = [0, 1, 2].map(|axis| absolute[axis] % block[axis]);
            let cube = [0, 1, 2].map(|axis| absolute[axis] / block[axis]);
            match family {
                "UnitPos" => (unit, linear(unit, block)),
                "CubePos" => (cube, linear(cube, grid)),
                "AbsolutePos" => (absolute, position),
                "CubeDim" => (block, count(block)),
                _ => (grid, count(grid)),
            }
        };
        let values =
            (0..count(all)).map(at).map(|([x, y, z], whole)| format!(" {x} {y} {z} {whole}"));
        let (output, components) =
            (k.output(&format!("u32x4{}", String::from_iter(values))), k.local("u32x4"));
        for (component, axis) in (0..).zip(["X", "Y", "Z", ""]) {
            k.op(
                "IndexAssign",
                &[&uint(component), &json!(format!("{family}{axis}"))],
                &components,
            );
        }
        k.op("IndexAssign", &[&json!("AbsolutePos"), &components], &output);
    }
}
