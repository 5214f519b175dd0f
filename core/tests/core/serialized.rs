//! Scopes and kernels through serde.

use crate::samples;
use crate::support::{Owned, STORAGE, own, parse};
use scopegen_core::ir::{Builtin, Elem, FixedScope, KernelBuf, KernelSeed, Op, Scope, ScopeSeed};
use scopegen_core::{AmdScheduleBarrierMask, Consistency, MemoryScope, schedule};
use serde::Serialize;
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer};
use serde_json::{Value, json};
use std::fmt::{Debug, Display};

/// The kernel of [`samples::TEXT`]. These files never change.
const JSON: &str = include_str!("../samples/version_1.json");
const POSTCARD: &[u8] = include_bytes!("../samples/version_1.postcard");

type Fixed = FixedScope<1024>;

fn load<'de, D: Deserializer<'de>>(input: D) -> Result<Owned, D::Error> {
    KernelSeed::new(&mut vec![0xa5; STORAGE]).deserialize(input).map(|kernel| own(&kernel))
}

fn load_json(json: &str) -> Result<Owned, serde_json::Error> {
    load(&mut serde_json::Deserializer::from_str(json))
}

fn load_postcard(bytes: &[u8]) -> Result<Owned, postcard::Error> {
    load(&mut postcard::Deserializer::from_bytes(bytes))
}

fn assert_serde_round_trip(kernel: &Owned) {
    let json = serde_json::to_string(kernel).unwrap();
    let with_sorted_keys = load(serde_json::to_value(kernel).unwrap()).unwrap();
    let from_bytes = load_postcard(&postcard::to_allocvec(kernel).unwrap()).unwrap();
    // Equality leaves out the links that the recorder derives, which the run order follows.
    let layouts = |owned: &Owned| {
        let body = *owned.kernel().body();
        let operands = body.run_order().flat_map(|(_, operation)| operation.operands());
        let parameter = |variable| body.parameters().position(|it| it.variable == variable);
        operands.map(parameter).collect::<Vec<_>>()
    };
    for loaded in [load_json(&json).unwrap(), with_sorted_keys, from_bytes] {
        assert_eq!(&loaded, kernel, "{json}");
        assert_eq!(layouts(&loaded), layouts(kernel), "{json}");
    }
}

/// Its scalars are first used in another order than they are listed in.
fn fused(s: &mut Scope<'_>) {
    let (offset, gain) = (s.scalar_argument(1, Elem::I32), s.scalar_argument(0, Elem::F32));
    let scaled = s.mul(s.read_array(2, Elem::F32, Builtin::AbsolutePos), gain);
    let result = s.add(scaled, s.cast(offset, Elem::F32));
    s.write_global(result, s.output_array(0, Elem::F16), Builtin::AbsolutePos);
}

fn fixed(fill: impl FnOnce(&mut Scope<'_>)) -> Fixed {
    let mut owner = Fixed::new();
    owner.edit(fill);
    owner
}

/// `saved` with the value at `pointer` replaced, or removed if `new` is `None`.
fn edited(mut saved: Value, pointer: &str, new: Option<Value>) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match (saved.pointer_mut(parent).unwrap(), new) {
        (Value::Array(list), Some(new)) => list[key.parse::<usize>().unwrap()] = new,
        (Value::Array(list), None) => _ = list.remove(key.parse().unwrap()),
        (object, Some(new)) => object[key] = new,
        (object, None) => _ = object.as_object_mut().unwrap().remove(key),
    }
    saved
}

#[test]
fn every_use_of_every_operation_round_trips() {
    Op::ALL.iter().flat_map(|op| samples::uses_of(*op)).for_each(|it| assert_serde_round_trip(&it));
}

#[test]
fn only_a_kernel_with_wide_indices_needs_version_2() {
    let wide = parse(samples::WIDE).unwrap();
    assert_serde_round_trip(&wide);
    assert_eq!(
        [&json!(wide)["format_version"], &json!(wide)["index_type"]],
        [&json!(2), &json!("u64")]
    );
    let narrow = parse(&samples::WIDE.replace("index u64", "")).unwrap();
    assert_ne!(narrow, wide);
    assert_eq!(json!(narrow)["format_version"], 1);
}

#[test]
fn the_vocabulary_is_saved_as_it_is_spelt() {
    fn check<T: Serialize + DeserializeOwned + Display + Debug + PartialEq>(values: &[T]) {
        for value in values {
            assert_eq!(json!(value), value.to_string());
            assert_eq!(&serde_json::from_value::<T>(json!(value)).unwrap(), value);
        }
    }
    check(MemoryScope::ALL);
    check(Consistency::ALL);
    check(&Vec::from_iter((0..2048).filter_map(AmdScheduleBarrierMask::from_bits)));
    check(&Vec::from_iter((0..=255).filter_map(schedule::Op::<()>::from_tag)));
}

#[test]
fn the_stored_samples_load_and_are_written_the_same() {
    let kernel = parse(samples::TEXT).unwrap();
    assert_eq!(load_json(JSON).unwrap(), kernel);
    assert_eq!(load_postcard(POSTCARD).unwrap(), kernel);
    assert_eq!(json!(kernel), JSON.parse::<Value>().unwrap());
    assert_eq!(postcard::to_allocvec(&kernel).unwrap(), POSTCARD);
    let owner: KernelBuf<[u8; 2048]> = serde_json::from_str(JSON).unwrap();
    assert_eq!(owner.kernel(), kernel.kernel());
}

#[test]
fn a_scope_round_trips_through_every_way_of_reading() {
    let mut owner = fixed(fused);
    let (json, bytes) =
        (serde_json::to_string(&owner).unwrap(), postcard::to_allocvec(&owner).unwrap());
    let loaded: [Fixed; 5] = [
        serde_json::from_str(&json).unwrap(),
        serde_json::from_reader(json.as_bytes()).unwrap(),
        serde_json::from_str(&serde_json::to_string_pretty(&owner).unwrap()).unwrap(),
        serde_json::from_value(json!(owner)).unwrap(),
        postcard::from_bytes(&bytes).unwrap(),
    ];
    loaded.iter().for_each(|loaded| assert_eq!(loaded, &owner));

    let mut storage = [0; 1024];
    let borrowed = ScopeSeed::new(&mut storage).deserialize(json!(owner)).unwrap();
    assert_eq!(serde_json::to_string(&borrowed).unwrap(), json);
    assert_eq!(borrowed.layout_ref(), Some(borrowed.output_array(0, Elem::F16)));
    assert_eq!(borrowed, owner.take());
}

#[test]
fn a_child_loads_open_at_its_depth() {
    fixed(|root| {
        fused(root);
        let mut storage = [0; 1024];
        let child = root.child();
        child.barrier();
        let loaded = ScopeSeed::new(&mut storage).deserialize(json!(*child)).unwrap();
        assert_eq!(loaded.depth(), 1);
        assert_eq!(loaded, *child);
    });
}

#[test]
fn a_scope_that_failed_is_not_saved() {
    let error = serde_json::to_string(&fixed(|s| _ = s.apply(Op::Add, &[]))).unwrap_err();
    assert!(error.to_string().contains("takes 2 operands"), "{error}");
}

#[test]
fn a_scope_is_verified_on_load() {
    for (pointer, new, cause) in [
        ("/depth", json!(1), "does not match"),
        ("/layout_ref", json!(0), "does not match"),
        ("/name", json!("k"), "unknown field `name`"),
        ("/operations/1/op", json!("and"), "`and` (operation 1): not defined on f32"),
        ("/operations/4", json!({"op": "loop"}), "there is no output layout"),
        ("/parameters/2/type", json!("i32x2"), "one component"),
    ] {
        let saved = edited(json!(fixed(fused)), pointer, Some(new));
        let error = serde_json::from_value::<Fixed>(saved).unwrap_err().to_string();
        assert!(error.contains(cause), "{pointer}: {error}");
    }
    let unclosed = edited(json!(fixed(|s| s.repeat(|| {}))), "/operations/1", None);
    assert!(
        serde_json::from_value::<Fixed>(unclosed).unwrap_err().to_string().contains("never closed")
    );
}

#[test]
fn a_kernel_is_verified_on_load() {
    for (pointer, new, cause) in [
        ("/format_version", Some(json!(3)), "version 3 needs a newer scopegen"),
        ("/format_version", Some(json!(2)), "missing field `index_type`"),
        ("/index_type", Some(json!("f32")), "the index type is u32 or u64"),
        ("/format_version", None, "missing field `format_version`"),
        ("/operations", None, "missing field `operations`"),
        ("/colour", Some(json!(1)), "\"colour\", expected a known field"),
        ("/name", Some(json!("a b")), "a name is ASCII"),
        ("/block_size/0", Some(json!(0)), "at least one thread"),
        ("/cluster_size/1", Some(json!(0)), "at least one block"),
        ("/parameters/1/index", Some(json!(0)), "repeated or out of order"),
        ("/parameters/3/kind", Some(json!("input")), "repeated or out of order"),
        ("/parameters/6", None, "operand 1 is not in scope"),
        ("/operations/0/op", Some(json!("teleport")), "\"teleport\", expected a known operation"),
        (
            "/operations/0/settings",
            Some(json!(["gpu"])),
            "(operation 0, tag 1): the operation has no",
        ),
        ("/operations/0/operands", None, "takes 3 operands"),
        ("/operations/6/operands/0", Some(json!({"variable": 1_u32 << 30})), "not in scope"),
        ("/operations/6/operands/1", Some(json!({"constant": "-1:u32"})), "a known constant"),
        ("/operations/6/result", Some(json!({"variable": 6})), "the result is not in scope"),
        ("/operations/6/result", None, "needs a result"),
    ] {
        let error = load(edited(JSON.parse().unwrap(), pointer, new)).unwrap_err();
        assert!(error.to_string().contains(cause), "{pointer}: {error}");
    }
    let repeated = JSON.replacen('{', "{\"operations\": [],", 1);
    assert!(load_json(&repeated).unwrap_err().to_string().contains("duplicate field"));
}

#[test]
fn storage_too_small_at_any_size_is_named() {
    let saved: Value = JSON.parse().unwrap();
    let needed = load(&saved).unwrap().kernel().body().storage_size();
    for size in 0..needed {
        let error = KernelSeed::new(&mut vec![0; size]).deserialize(&saved).unwrap_err();
        assert!(error.to_string().contains("the IR storage is too small"), "{size}: {error}");
    }
    assert!(KernelSeed::new(&mut vec![0; needed]).deserialize(&saved).is_ok());
}
