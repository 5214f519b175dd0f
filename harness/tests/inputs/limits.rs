//! Each reader takes a kernel as large as the manual promises.

use scopegen::Limit;
use scopegen::ir::{Elem::U32, KernelBuilder, KernelSeed, Op};
use scopegen_harness::cubecl::{self, Definition};
use scopegen_harness::sg;
use scopegen_runtime::heap::{self, OwnedKernel};
use serde::de::DeserializeSeed;
use serde_json::{Value, json};

const MILLION: u32 = 1_000_000;

/// It has the most parameters and levels that there may be, and this many additions.
fn widest_and_deepest(additions: u32) -> OwnedKernel {
    let kernel = heap::build(|storage| {
        let s = KernelBuilder::new("k", storage);
        let y = s.output("y", U32);
        let scalars: Vec<_> =
            (1..Limit::Parameters.max()).map(|it| s.scalar(&format!("a{it}"), U32)).collect();
        let last = scalars[scalars.len() - 1];
        let sum = (0..additions).fold(last, |sum, number| s.add(sum, number));
        (0..Limit::Depth.max()).for_each(|_| _ = s.apply(Op::Loop, &[]));
        s.store(y, 0, sum);
        (0..Limit::Depth.max()).for_each(|_| _ = s.apply(Op::End, &[]));
        s.finish()
    });
    kernel.unwrap()
}

#[test]
fn a_million_names_and_constants_come_back_from_text_and_from_serde() {
    let owned = widest_and_deepest(MILLION);
    let kernel = owned.kernel();
    assert!(sg::read(&kernel.to_string()).unwrap().kernel.kernel() == kernel);

    let saved = postcard::to_allocvec(&kernel).unwrap();
    let mut storage = vec![0; kernel.body().storage_size()];
    let input = &mut postcard::Deserializer::from_bytes(&saved);
    assert!(KernelSeed::new(&mut storage).deserialize(input).unwrap() == kernel);
}

#[test]
fn a_serialised_kernel_past_a_limit_is_refused_by_name() {
    let refusal = |change: fn(&mut Value)| {
        let mut saved = json!(widest_and_deepest(0).kernel());
        change(&mut saved);
        KernelSeed::new(&mut vec![0; 1 << 20]).deserialize(saved).unwrap_err().to_string()
    };
    let wider = refusal(|saved| {
        let last = json!({"kind": "scalar", "index": 1023, "name": "b", "type": "u32", "rank": 0});
        saved["parameters"].as_array_mut().unwrap().push(last);
    });
    assert!(wider.contains("more than 1024 parameters"), "{wider}");
    let deeper = refusal(|saved| {
        saved["operations"].as_array_mut().unwrap().insert(0, json!({"op": "loop"}));
    });
    assert!(deeper.contains("more than 128 levels of nesting"), "{deeper}");
}

#[test]
fn a_million_operations_are_imported_from_cubecl() {
    let mut definition: Value = cubecl::examples().next().unwrap().parse().unwrap();
    definition["body"]["operations"] = json!(["hole"]);
    let barriers = vec![r#"{"Synchronization":"SyncUnits"}"#; MILLION as usize].join(",");
    let text = definition.to_string().replace(r#""hole""#, &barriers);
    let kernel = Definition::from_json(&text).unwrap().import_owned("k", true).unwrap();
    let operations = kernel.kernel().body().operations();
    assert_eq!(operations.filter(|it| it.op() == Op::Barrier).count(), MILLION as usize);
}
