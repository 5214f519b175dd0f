//! The shape of the code for Hopper's own units.

use super::kernels::{Owned, parse};
use super::modules::{compiled, count, listing};
use crate::Format;
use crate::compile::Effort;
use crate::machine::tests::each;
use std::format;
use std::string::{String, ToString};
use std::vec::Vec;

fn with_factors(threads: u32, body: &str) -> Owned {
    parse(&format!(
        "kernel k(input x: f32x8, output y: f32x8, scalar n: u32) block {threads} unchecked {{
        let a: f16x8 = shared.aligned 512; let b: f16x8 = shared.aligned 2048; {body} }}"
    ))
}

/// Stores `count` times 16 columns of `sums`.
fn results(sums: &str, count: usize) -> String {
    let store = |it| {
        format!(
            "let r{sums}{it} = read_accumulator {sums}, {}; store y, {it}, r{sums}{it};",
            16 * it
        )
    };
    (0..count).map(store).collect()
}

/// Holds `count` vectors of 8 across `body`.
fn holding(count: usize, body: &str) -> String {
    let loads = each(count, "let i# = add @thread_pos, #000; let v# = load x, i#;");
    format!("{loads} barrier; {body}; barrier; {}", each(count, "store y, i#, v#;"))
}

fn between<'a>(code: &'a [String], first: &str, last: &str) -> &'a [String] {
    let start = code.iter().position(|it| it.contains(first)).unwrap();
    &code[start..=code.iter().rposition(|it| it.contains(last)).unwrap()]
}

#[test]
fn a_run_of_products_has_one_arrival_and_its_commit_takes_no_instruction() {
    let steps =
        each(4, "let a# = slice a, #, 512; let b# = slice b, #, 2048; group_mma s, a#, b#, true;");
    let body = format!(
        "let s = accumulator 64; {steps} commit_products; wait_products 0; {}",
        results("s", 4)
    );
    let code = listing(with_factors(128, &body));
    assert_eq!(
        ["WARPGROUP.ARRIVE", "HGMMA", "HGMMA.64x64x16.F32 R24"].map(|it| count(&code, it)),
        [1, 4, 4]
    );
    let run = between(&code, "HGMMA", "HGMMA");
    assert_eq!([count(run, "gsb0"), count(run, "UIADD3"), run.len()], [1, 6, 10]);
}

#[test]
fn sums_are_scaled_in_place() {
    let scale = |it| {
        format!(
            "let t{it} = read_accumulator s, {it}; t{it} = mul t{it}, 0.75; write_accumulator s, {it}, t{it};"
        )
    };
    let code = listing(with_factors(
        128,
        &format!(
            "let s = accumulator 64; for i in 0..n {{ group_mma s, a, b, true; commit_products; wait_products 0; {} }}; {}",
            [0, 16, 32, 48].map(scale).concat(),
            results("s", 4)
        ),
    ));
    let scaling = between(&code, "WARPGROUP.DEPBAR", "FMUL");
    assert_eq!([count(scaling, "FMUL"), count(scaling, "MOV")], [32, 0]);
}

#[test]
fn sums_stay_in_their_registers_while_others_spill() {
    let product = "let s = accumulator 256; for i in 0..n { group_mma s, a, b, true; commit_products }; wait_products 0;";
    let code = listing(with_factors(384, &holding(12, &format!("{product} {}", results("s", 16)))));
    assert!(count(&code, "STL") > 0);
    assert_eq!(count(&code, "HGMMA.64x256x16.F32 R36,"), 1);
    let stored = |it: &String| it.rsplit_once('R').unwrap().1.parse::<u32>().unwrap();
    assert!(code.iter().filter(|it| it.contains("STL")).all(|it| stored(it) < 36));
}

#[test]
fn sums_that_no_product_uses_are_not_spilled_either() {
    let body = format!("{} barrier; {}", holding(12, "let s = accumulator 256"), results("s", 16));
    let code = listing(with_factors(384, &body));
    assert!((1..32).contains(&count(&code, "STL")));
}

#[test]
fn more_sums_than_a_thread_can_hold_are_refused() {
    let products = "let s = accumulator 256; let t = accumulator 256; group_mma s, a, b, true; group_mma t, a, b, true;";
    let body = format!(
        "{products} commit_products; wait_products 0; {} {}",
        results("s", 16),
        results("t", 16)
    );
    for effort in Effort::ALL {
        let refusal = compiled(&[with_factors(128, &body)], Format::Cubin, effort).unwrap_err();
        assert!(refusal.to_string().contains("accumulators"), "{refusal}");
    }
}

#[test]
fn registers_are_reallocated_only_if_each_role_keeps_to_its_own() {
    let roles = |poor: &str, rich: &str| {
        let body = format!(
            "let is_poor = lt @thread_pos, 128; if is_poor {{ shrink_registers 40; {poor} }} else {{ grow_registers 232; {rich} }}"
        );
        let code = listing(with_factors(384, &body));
        ["USETMAXREG", "STL"].map(|it| count(&code, it).min(2))
    };
    assert_eq!(roles(&holding(2, "store y, n, v0"), &holding(22, "store y, n, v0")), [2, 0]);
    assert_eq!(roles(&holding(6, "store y, n, v0"), &holding(22, "store y, n, v0")), [0, 2]);
    assert_eq!(roles("grow_registers 168", "store y, n, 1.0"), [0, 0]);
}

#[test]
fn lanes_take_turns_unless_only_one_can_be_there() {
    let elections = |block: &str, test: &str| {
        let kernel = parse(&format!(
            "kernel k(output y: u32) block {block} {{ let m: u64 = shared 1; let c = {test}; if c {{ mbarrier_init m, 1 }} }}"
        ));
        count(&listing(kernel), "ELECT")
    };
    let cases = [
        ("64", "eq @thread_pos, 5"),
        ("8, 8", "eq @lane_pos, 0"),
        ("8, 8", "eq @thread_pos_x, 0"),
        ("64", "lt @thread_pos, 2"),
    ];
    assert_eq!(cases.map(|(block, test)| elections(block, test)), [0, 0, 1, 1]);
}

#[test]
fn copies_and_tensor_stores_together_are_awaited_in_full() {
    let waits = |commits: &str| -> Vec<_> {
        let code = listing(parse(&format!(
            "kernel k(output y: u32) block 32 {{ {commits}; wait_copies 2 }}"
        )));
        code.into_iter().filter(|it| it.starts_with("DEPBAR")).collect()
    };
    assert_eq!(waits("commit_copies"), ["DEPBAR.LE SB0, 0x2"]);
    assert_eq!(waits("commit_copies; commit_stores"), ["DEPBAR.LE SB0, 0x0"]);
}
