//! What selection and scheduling do for speed alone.

use super::kernels::parse;
use super::modules::{compiled, count, listing};
use crate::Format;
use crate::compile::Effort;
use crate::machine::tests::each;
use std::format;
use std::string::String;
use std::vec::Vec;

/// Writes four neighbours from `first` on, and reads another thread's.
fn through_shared(elem: &str, first: &str) -> Vec<String> {
    listing(parse(&format!(
        "kernel k(input x: f32x4, output y: {elem}) block 64 unchecked {{
        let near: {elem} = shared 1024; let v = load x, @thread_pos; let at = {first}; {} barrier
        {} }}",
        each(
            4,
            "let i# = add at, #; let e# = extract v, #; let h#: TYPE = cast e#; store near, i#, h#;"
        )
        .replace("TYPE", elem),
        each(4, "let j# = add at, 26#; let r# = load near, j#; store y, j#, r#;"),
    )))
}

#[test]
fn aligned_neighbours_in_shared_memory_are_moved_together() {
    let aligned = through_shared("f32", "mul @thread_pos, 4");
    assert_eq!(["STS", "STS.128", "LDS", "LDS.128"].map(|it| count(&aligned, it)), [1; 4]);
    let unaligned = through_shared("f32", "mul @thread_pos, 5");
    assert_eq!(["STS", "LDS"].map(|it| count(&unaligned, it)), [4; 2]);
}

#[test]
fn neighbouring_halves_are_rounded_in_pairs() {
    let code = through_shared("f16", "mul @thread_pos, 4");
    assert_eq!(["STS.64", "F2FP", "PRMT"].map(|it| count(&code, it)), [1, 2, 0]);
}

#[test]
fn indices_that_are_needed_much_later_take_no_registers_meanwhile() {
    let kernel = parse(&format!(
        "kernel k(input x: f32, output y: f32) block 64 {{ let s = load x, @thread_pos; {} barrier; {} }}",
        each(60, "let i# = add @absolute_pos, 1#00; let v# = load x, i#; s = add s, v#;"),
        each(60, "store y, i#, s;"),
    ));
    let registers = compiled(&[kernel], Format::Cubin, Effort::Full).unwrap().1.registers;
    assert!(registers <= 40, "{registers}");
}

#[test]
fn loads_take_the_registers_that_only_later_code_needs() {
    let code = listing(parse(&format!(
        "kernel k(input x: f32x4, output y: f32x4) block 256 unchecked {{ let s: f32x4 = local; {} barrier; {} }}",
        each(20, "let i# = add @thread_pos, 1#00; let v# = load x, i#; s = add s, v#;"),
        each(11, "let j# = add @thread_pos, 1#00; let w# = add s, v#; store y, j#, w#;")
            .replace("v10", "v19"),
    )));
    let before_any_wait =
        code.iter().take_while(|it| !it.contains("FADD")).filter(|it| it.contains("LDG")).count();
    assert!(before_any_wait >= 3, "{code:#?}");
}

#[test]
fn a_shared_atomic_whose_result_is_unused_keeps_no_register() {
    let adding = |amount: u32| {
        let code = listing(parse(&format!(
            "kernel k(input x: u32x4) unchecked {{ let near: u32 = shared 64; let v = load x, @thread_pos; {} }}",
            each(
                4,
                &format!("let i# = extract v, #; atomic_add.relaxed.block near, i#, {amount};")
            ),
        )));
        ["ATOMS.ADD RZ", "ATOMS.POPC.INC", "MOV"].map(|it| count(&code, it))
    };
    assert_eq!([adding(2), adding(1)], [[4, 0, 2], [0, 4, 1]]);
}

#[test]
fn multiply_adds_of_f16_pairs_take_two_pipes_in_turn() {
    let code = listing(parse(
        "kernel k(input x: f16x8, output y: f16x8) unchecked {
        let v = load x, @thread_pos; let w = fma v, v, v; store y, @thread_pos, w; }",
    ));
    assert_eq!(["HFMA2", "HFMA2.MMA"].map(|it| count(&code, it)), [4, 2], "{code:#?}");
}

#[test]
fn a_loop_that_all_lanes_count_alike_keeps_the_warp_whole() {
    let shuffles = |start| {
        let body = "let v = load y, i; let sum = warp_sum v; store y, i, sum";
        count(
            &listing(parse(&format!(
                "kernel k(output y: f32, scalar n: u32) {{ for i in {start}..n step 7 {{ {body}; }}; }}"
            ))),
            "SHFL.IDX",
        )
    };
    assert_eq!(shuffles("@block_pos"), 0);
    assert!(shuffles("@thread_pos") > 0);
}

#[test]
fn neighbours_of_a_wide_index_share_an_address() {
    let code = listing(parse(&format!(
        "kernel k(output y: f32) index u64 unchecked {{ {} }}",
        each(4, "let i# = add @absolute_pos, 1#; store y, i#, 1;"),
    )));
    assert_eq!(
        code.iter().filter(|it| it.contains("STG") && it.contains(".64+0x")).count(),
        4,
        "{code:#?}"
    );
}

/// The loads and the estimates of a kernel that has four of each, and then `directions`.
fn directed(between: &str, directions: &str) -> String {
    let code = listing(parse(&format!(
        "kernel k(input x: f32, output y: f32, scalar a: f32) block 64 unchecked fast_math {{ {} {between}; {} {directions}; {} }}",
        each(4, "let p#: f32 = cast @thread_pos; p# = add p#, 1#.0; p# = rsqrt p#;"),
        each(4, "let i# = add @thread_pos, #00; let v# = load x, i#;"),
        each(4, "v# = add v#, p#; store y, i#, v#;"),
    )));
    let letter =
        |it: &String| [("LDG", 'L'), ("MUFU", 'E')].into_iter().find(|kind| it.contains(kind.0));
    code.iter().filter_map(letter).map(|it| it.1).collect()
}

#[test]
fn a_scheduling_barrier_lets_only_its_classes_cross() {
    assert!(directed("", "").starts_with('L'));
    assert_eq!(directed("schedule_barrier 0", ""), "EEEELLLL");
    assert!(directed("schedule_barrier 1", "").starts_with('L'));
}

#[test]
fn group_barriers_order_what_they_claim() {
    let pairs = "schedule_group_barrier 1024, 2, 0; schedule_group_barrier 32, 2, 0;";
    assert_eq!(directed("", &pairs.repeat(2)), "EELLEELL");
}

#[test]
fn a_product_keeps_its_first_factor_only_for_one_that_has_it_too() {
    let code = listing(parse(
        "kernel k(input x: f16x8, output y: f32x8) block 32 unchecked { let a = load x, @thread_pos; let b = load x, 99
        let s = load y, @thread_pos; s = mma a, b, s; s = mma b, a, s; store y, @thread_pos, s }",
    ));
    let products = code.iter().filter(|it| it.starts_with("HMMA"));
    assert_eq!(
        products.map(|it| it.contains(".reuse")).collect::<Vec<_>>(),
        [true, false, true, false]
    );
}
