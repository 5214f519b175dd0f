//! Definitions that mean nothing, and what the importer says of each.

use super::Draft;
use super::json::{constant, operator, uint};
use crate::cubecl::{Definition, Error};
use scopegen::{Buffer, Limit};
use serde_json::json;

fn json_of(write: impl FnOnce(&Draft)) -> String {
    let draft = Draft::new();
    write(&draft);
    draft.to_json()
}

#[track_caller]
fn assert_refused(text: &str, message: &str) {
    let result = Definition::from_json(text).and_then(|it| it.import_owned("refused", true));
    let error = result.expect_err("it should be refused").to_string();
    assert!(error.contains(message), "{error}");
}

/// Spliced as text, since building it as values would itself recurse.
fn nested(levels: usize) -> String {
    const HOLE: &str = "\"hole\"";
    let branch =
        json!({ "Branch": { "Loop": { "scope": Draft::new().child(|| {}) } } }).to_string();
    let branch = branch.replace("\"operations\":[]", &format!("\"operations\":[{HOLE}]"));
    let (open, close) = branch.split_once(HOLE).unwrap();
    let mut innermost = String::new();
    let root = json_of(|k| {
        innermost = operator("Assign", &[&constant("f32 1")], &k.local("f32")).to_string();
        k.push("operations", json!("hole"));
    });
    root.replace(HOLE, &(open.repeat(levels) + &innermost + &close.repeat(levels)))
}

#[test]
fn nesting_is_limited_only_by_the_ir() {
    let deepest = Definition::from_json(&nested(Limit::Depth.max())).unwrap();
    let kernel = deepest.import_owned("deep", true).unwrap();
    assert_eq!(kernel.kernel().body().operations().len(), 2 * Limit::Depth.max() + 2);
    for levels in [Limit::Depth.max() + 1, 20_000] {
        assert_refused(&nested(levels), "more than 128 levels of nesting");
    }
    assert_refused(&"[".repeat(1 << 20), "levels of nesting");
}

#[test]
fn brackets_in_strings_are_not_nesting() {
    let text = json_of(|_| {}).replace("Storage", &"\\\"[".repeat(2000));
    Definition::from_json(&text).unwrap();
}

#[test]
fn a_null_constant_is_explained() {
    let text = json_of(|k| k.expect(&constant("f32 inf"), "f32 0"));
    assert_refused(&text, "NaN and infinite constants as `null`");
    assert_refused(&text, "at line 1 column");
}

#[test]
fn an_operation_at_fault_is_named() {
    let refused = |write: fn(&Draft), message| assert_refused(&json_of(write), message);
    refused(
        |k| {
            let mut inner = json!(null);
            k.when(&uint(1), || inner = k.given("u32 1"));
            k.when(&uint(1), || k.op("Abs", &[&inner], &inner));
        },
        "`Abs` (operation 3 in the file): local 0 of depth 1 is not declared here",
    );
    refused(|k| k.op("Assign", &[&uint(1)], &json!("UnitPos")), "`UnitPos` cannot be assigned");
    refused(|k| _ = k.eval("Abs", &[&k.input("u32 1")], "u32"), "input 0 stands where a value");
    refused(|k| _ = k.eval("Abs", &[&k.local("u32x2")], "u32x4"), "2 components of 4 needed");
    refused(|k| _ = k.eval("AtomicLoad", &[&k.local("atomic:u32")], "u32"), "does not refer to");
    refused(|k| k.expect(&k.scalars::<2>("f32 1")[1], "f32 1"), "f32 scalar 1 is not declared");
    refused(
        |k| _ = k.eval("BitwiseAnd", &[&k.given("f64 1"), &uint(1)], "f64"),
        "not defined on f64",
    );
    refused(|k| _ = k.eval("Bitcast", &[&uint(1)], "f64"), "differ in size");
    refused(|k| _ = k.raw("Branch", json!("Break")), "is not inside a loop");
    refused(
        |k| {
            _ = k.push(
                "reads_global",
                json!([k.input("u32 1"), "OutputLayout", k.local("u32"), uint(0)]),
            )
        },
        "`layout_ref` is null",
    );
    refused(
        |k| {
            let reference = k.local("atomic:u32");
            let point = || k.op("Index", &[&k.input("atomic:u32 0"), &uint(0)], &reference);
            point();
            k.when(&uint(1), point);
        },
        "one array or another",
    );
}

#[test]
fn a_malformed_definition_is_explained() {
    let text =
        json_of(|k| k.expect(&k.eval("Abs", &[&k.scalars::<1>("i32 1")[0]], "i32x2"), "i32x2 1 1"));
    let changes = [
        ("\"Abs\"", "\"Sign\"", "unknown variant `Sign`"),
        ("\"vectorization\":2", "\"vectorization\":3", "1, 2, 4 or 8 components, not 3"),
        ("\"cube_dim\"", "\"block\"", "missing field `cube_dim`"),
        ("\"info\"", "\"shapes\"", "must start with `info`"),
        ("\"size\":1", "\"size\":null", "`scalars_i32` in `named` needs a size"),
        ("\"x\":1", "\"x\":0", "at least one thread"),
    ];
    for (from, to, message) in changes {
        assert_refused(&text.replace(from, to), message);
    }
    assert_refused(&text[..text.len() / 2], "EOF while parsing");
    assert_refused(&format!("{text} {text}"), "trailing characters");
}

#[test]
fn storage_of_any_size_is_enough_or_is_named() {
    for check in
        super::all().filter(|check| ["atomic_references", "matrices"].contains(&check.name))
    {
        let definition = Definition::from_json(&json_of(check.write)).unwrap();
        let whole = definition.import_owned("sized", true).unwrap();
        let mut storage = vec![0xff; whole.kernel().body().storage_size()];
        for size in 0..storage.len() {
            let error: Error = definition.import("sized", true, &mut storage[..size]).unwrap_err();
            assert_eq!(error.full_buffer(), Some(Buffer::Storage), "{error}");
        }
        assert_eq!(definition.import("sized", true, &mut storage).unwrap(), whole.kernel());
    }
}
