//! CubeCL's JSON for types, variables and operations, from a short notation.
//!
//! A type is `f32`, `f32x4` or `atomic:u32`. Data is a type and its numbers: `i32x2 1 -2`.

use scopegen::ir::{Constant, Elem, Item, Literal};
use serde_json::{Map, Value, json};

pub(super) fn parse_type(ty: &str) -> Item {
    ty.trim_start_matches("atomic:").parse().expect("a type")
}

pub(super) fn parse_data(data: &str) -> (&str, Vec<Constant>) {
    let mut words = data.split_whitespace();
    let ty = words.next().expect("a type");
    (ty, words.map(|word| Constant::converted(parse_type(ty).elem(), literal(word))).collect())
}

fn literal(word: &str) -> Literal {
    let integer = match word.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16),
        None => word.parse(),
    };
    integer.map_or_else(|_| Literal::Float(word.parse().expect("a number")), Literal::Int)
}

pub(super) fn elem(ty: &str) -> Value {
    let (elem, atomic) =
        (parse_type(ty).elem(), if ty.starts_with("atomic:") { "Atomic" } else { "" });
    match elem {
        Elem::Bool => json!("Bool"),
        Elem::U32 => json!(format!("{atomic}UInt")),
        _ if elem.is_float() => json!({ "Float": elem.name().to_uppercase() }),
        _ => json!({ format!("{atomic}Int"): elem.name().to_uppercase() }),
    }
}

pub(super) fn item(ty: &str) -> Value {
    json!({ "elem": elem(ty), "vectorization": parse_type(ty).width() })
}

/// A constant, which keeps more digits than its type holds.
pub(super) fn constant(data: &str) -> Value {
    let (ty, word) = data.split_once(' ').expect("a type and a number");
    let number = match (ty, literal(word)) {
        ("bool", _) => json!({ "Bool": word != "0" }),
        ("u32", Literal::Int(value)) => json!({ "UInt": value as u64 }),
        ("i32" | "i64", Literal::Int(value)) => json!({ "Int": [value as i64, ty.to_uppercase()] }),
        _ => json!({ "Float": [word.parse::<f64>().expect("a float"), ty.to_uppercase()] }),
    };
    json!({ "ConstantScalar": number })
}

pub(super) fn uint(value: u32) -> Value {
    constant(&format!("u32 {value}"))
}

pub(super) fn shared(id: u16, ty: &str, length: u32) -> Value {
    json!({ "SharedMemory": { "id": id, "item": item(ty), "length": length } })
}

pub(super) fn local_array(depth: u8, ty: &str, length: u32) -> Value {
    json!({ "LocalArray": { "id": 0, "item": item(ty), "depth": depth, "length": length } })
}

/// The same variable, mentioned with another type.
pub(super) fn retyped(variable: &Value, ty: &str) -> Value {
    let mut mention = variable.clone();
    let fields = mention.as_object_mut().and_then(|it| it.values_mut().next()).expect("a variable");
    fields["item"] = item(ty);
    mention
}

/// An operator such as `Add`, or one of another family such as `Subcube::Sum`.
pub(super) fn operator(name: &str, operands: &[&Value], out: &Value) -> Value {
    let (family, name) = name.split_once("::").unwrap_or(("Operator", name));
    let keys: &[&str] = match (name, operands.len()) {
        ("Fma", _) => &["a", "b", "c"],
        ("Clamp", _) => &["input", "min_value", "max_value"],
        ("Slice", _) => &["input", "start", "end"],
        ("AtomicCompareAndSwap", _) => &["input", "cmp", "val"],
        ("ConditionalAssign", _) => &["cond", "lhs", "rhs"],
        ("ReadGlobal", _) => &["global", "position"],
        ("Length" | "Shape" | "Stride", _) => &["var", "dim"],
        (_, 1) => &["input"],
        _ => &["lhs", "rhs"],
    };
    let fields = keys.iter().zip(operands).chain([(&"out", &out)]);
    let fields: Map<_, _> = fields.map(|(key, value)| ((*key).into(), (*value).clone())).collect();
    json!({ family: { name: fields } })
}

pub(super) fn binding(ty: &str, size: Option<usize>) -> Value {
    json!({ "location": "Storage", "visibility": "Read", "item": item(ty), "size": size })
}

pub(super) fn scope(depth: usize, layout_ref: &Value) -> Value {
    json!({
        "depth": depth, "operations": [], "locals": [], "matrices": [], "slices": [],
        "shared_memories": [], "local_arrays": [], "reads_global": [], "writes_global": [],
        "reads_scalar": [], "index_offset_with_output_layout_position": [],
        "layout_ref": layout_ref, "undeclared": 0,
    })
}
