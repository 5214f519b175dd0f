//! What lowering removes, and what it must not.

use crate::ptx;
use std::collections::HashSet;

#[track_caller]
fn assert_counts(rest: &str, counts: &[(&str, usize)]) {
    let code = ptx(rest, "sm_90").unwrap();
    for (instruction, count) in counts {
        assert_eq!(code.matches(instruction).count(), *count, "`{instruction}` in:\n{code}");
    }
}

#[test]
fn constants_fold_through_locals_and_branches() {
    assert_counts(
        "unchecked { let b = mul 6, 7; let c = gt b, 40; if c { b = add b, 1 } else { b = copy a }; store n, 0, b }",
        &[("], 43;", 1), ("bra", 0), ("mul", 0), ("setp", 0)],
    );
}

#[test]
fn equal_values_are_computed_once() {
    assert_counts(
        "{ let b = xor a, @lane_pos; let c = xor @lane_pos, a; store n, 0, b; store n, 1, c }",
        &[("xor.b32", 1), ("st.global", 2)],
    );
}

#[test]
fn dead_code_goes_even_round_a_loop() {
    assert_counts(
        "{ let unused: f32 = local; for i in 0..a { let value = load x, i; unused = add unused, value; store n, i, i } }",
        &[("ld.global", 0), ("add.rn", 0), ("st.global", 1)],
    );
}

#[test]
fn ordered_accesses_stay_though_nothing_uses_them() {
    assert_counts(
        "{ let b = load.relaxed.gpu n, 0; b = load.relaxed.gpu n, 0; fence.sc.gpu; fence.sc.gpu }",
        &[("ld.relaxed.gpu", 2), ("fence.sc.gpu", 2)],
    );
}

#[test]
fn a_multiply_and_an_add_fuse_only_when_allowed() {
    let body = "{ let b = load x, 0; let c = mul b, b; c = add c, b; store y, 0, c }";
    assert_counts(body, &[("mul.rn.f32", 1), ("add.rn.f32", 1), ("fma", 0)]);
    assert_counts(&format!("contract {body}"), &[("fma.rn.f32", 1), ("add.rn.f32", 0)]);
}

#[test]
fn a_vector_is_one_access_and_read_only_only_by_promise() {
    let body = "{ let b = load v, @thread_pos; let c = extract b, a; store y, 0, c }";
    assert_counts(body, &[("ld.global.v4", 1)]);
    assert_counts(&format!("no_alias {body}"), &[("ld.global.nc.v4", 1)]);
}

#[test]
fn nothing_is_read_only_in_a_kernel_that_acquires_or_releases() {
    for (synchronisation, read_only) in [
        ("let f = load.acquire.gpu n, 0", 0),
        ("let f = load.relaxed.system n, 0; fence.acquire.system", 0),
        ("fence.sc.gpu", 0),
        ("atomic_add.acq_rel.gpu n, 0, 1", 0),
        ("store.release.gpu n, 0, 1", 0),
        ("fence.release.system; store.relaxed.system n, 0, 1", 0),
        ("store.relaxed.gpu n, 0, 1; barrier", 1),
    ] {
        // The load comes first in the text, and after the acquire from the second trip on.
        let body = format!(
            "no_alias {{ for i in 0..a {{ let b = load x, 0; store y, i, b; {synchronisation} }} }}"
        );
        assert_counts(&body, &[("ld.global.nc", read_only)]);
    }
}

#[test]
fn a_counter_is_capped_only_where_it_might_wrap() {
    for (range, body, caps) in [
        ("0..a", "", 0),
        ("a..1000 step 16", "", 0),
        ("0..a step 16", "", 1),
        ("0..1000 step a", "", 1),
        ("0..a", "i = xor i, a", 1),
    ] {
        assert_counts(
            &format!("{{ for i in {range} {{ store n, 0, i; {body} }} }}"),
            &[("min.u32", caps)],
        );
    }
}

#[test]
fn a_signed_minimum_or_maximum_is_kept_apart_from_the_next() {
    for (ty, disguises) in [("i32", 2), ("i16", 2), ("u32", 0), ("i64", 0)] {
        let body = format!(
            "{{ let b: {ty} = cast a; let c = neg b; c = max b, c; c = max c, 7; let d: u32 = cast c; store n, 0, d }}"
        );
        assert_counts(&body, &[("xor.b32", disguises)]);
    }
}

#[test]
fn constants_that_mislead_ptxas_are_disguised_and_no_others() {
    for (body, disguises) in [
        ("let b = load x, 0; b = clamp b, 0, 1; store y, 0, b", 1),
        ("let b = load x, 0; let c = lt b, 1; b = select c, b, 1; store y, 0, b", 1),
        ("let b = load x, 0; b = clamp b, 0, 6; b = add b, 1; store y, 0, b", 0),
        ("for i in 0..0xfffffffe step 0 { store n, 0, i; i = add i, 3 }", 1),
        ("for i in 5..a step 0 { store n, 0, i; i = add i, 0xc0000001 }", 1),
        ("for i in 5..a step 0 { store n, 0, i; i = sub i, 1 }", 1),
        ("for i in 0..0xfffffffe { store n, 0, i }", 0),
        ("for i in 0..0x80000000 step 4 { store n, 0, i }", 0),
        (
            "let i: i32 = local; loop { i = add i, 4; let c = gt i, 0x7ffffffd; if c { break }; fence.sc.gpu }",
            1,
        ),
    ] {
        assert_counts(&format!("unchecked {{ {body} }}"), &[("%nctaid.y", disguises)]);
    }
}

#[test]
fn a_step_is_disguised_however_often_its_counter_is_assigned_later() {
    let (open, close) = ("if c {".repeat(9), "};".repeat(9));
    for later in [1, 100] {
        // Assigned so deep down, the counter keeps one phi throughout.
        let body = format!(
            "unchecked {{ let c = lt a, 5; let i = copy a; {open} i = load n, 0; {close}
                loop {{ let d = lt i, 7; if d {{ break }}; store n, 0, i; i = sub i, 3 }}; {} }}",
            "if c { i = load n, i }; store n, 1, i;".repeat(later)
        );
        assert_counts(&body, &[("xor.b32", 1)]);
    }
}

#[test]
fn a_choice_of_cheap_values_is_disguised_if_its_condition_is_from_another_block() {
    let apart = "if d { store n, 1, a }";
    for (between, choice, disguises) in [
        (apart, "b = select c, 5, 9", 1),
        (apart, "b = cast c", 1),
        (apart, "b = select c, a, @lane_pos", 1),
        (apart, "b = add a, 5; b = select c, b, 0", 1),
        (apart, "if c { b = copy 5 } else { b = copy 9 }", 2),
        (apart, "let e: f16 = cast c; store h, 0, e", 1),
        (apart, "let e: i64 = select c, -1, 0; e = shr e, b; b = cast e", 1),
        (apart, "b = select c, b, 0", 0),
        (apart, "if c { for i in 0..a { store n, i, i } }", 0),
        ("atomic_add.relaxed.gpu.checked n, b, 1", "b = select c, 5, 9", 1),
        ("c = xor c, d; b = div a, b; store n, 2, b", "c = not c; b = select c, 5, 9", 1),
        ("if d { c = gt a, 1 }", "b = select c, 5, 9", 1),
        ("let e = load.checked n, b", "b = select c, 5, 9; b = add b, e", 1),
        ("let e = load n, b", "b = select c, 5, 9; b = add b, e", 0),
        ("", "if c { b = copy 5 } else { b = copy 9 }", 0),
    ] {
        let start = "let b = load n, 0; let d = gt b, 7; let c = lt b, 3";
        let body = format!("unchecked {{ {start}\n{between}\n{choice}; store n, 0, b }}");
        let code = ptx(&body, "sm_90").unwrap();
        let is_disguise = |line: &&str| line.starts_with("\txor") && line.contains("%z");
        assert_eq!(code.lines().filter(is_disguise).count(), disguises, "{body}\n{code}");
        assert_eq!(code.contains("%nctaid.y"), disguises > 0, "{code}");
    }
}

#[test]
fn no_two_registers_of_accumulators_start_visibly_equal() {
    let body = "block 128, 1, 1 { let b = accumulator 256; let c = accumulator 16 }";
    let code = ptx(body, "sm_90a").unwrap();
    let factors: HashSet<_> = code
        .lines()
        .filter_map(|line| Some(line.strip_prefix("\tmul.lo.s32 %a")?.split_once(", %z32, ")?.1))
        .collect();
    assert_eq!(factors.len(), 128 + 8, "{code}");
}

#[test]
fn a_comparison_of_a_value_with_a_range_tests_for_nan_apart() {
    for (statements, tests) in [
        ("b = abs b; let c = ge b, 0", 1),
        ("b = abs b; let c = ge b, 2", 0),
        ("b = abs b; let c = le d, b", 1),
        ("b = abs b; b = neg b; let c = lt b, d", 1),
        ("b = abs b; let e: f32 = local_array 1; store e, 0, b; b = load e, 0; let c = lt d, b", 1),
        ("b = add b, 1; let c = le d, b", 0),
    ] {
        let body =
            format!("let b = load x, 0; let d = load x, 1; {statements}; if c {{ store n, 0, 1 }}");
        assert_counts(&format!("unchecked {{ {body} }}"), &[("setp.num", tests)]);
    }
}

#[test]
fn a_local_array_is_in_registers_unless_finding_its_cells_would_cost_more() {
    let accumulate = "for i in 0..a { let c = load e, 3; c = add c, i; store e, 3, c }";
    let look_up = "for i in 0..a { let c = load e, i; store n, i, c }";
    for (length, body, in_memory) in [(8, accumulate, 0), (8, look_up, 1), (65, accumulate, 1)] {
        let array = format!("let e: u32 = local_array {length}; store e, 3, a");
        let body = format!("{{ {array}; {body}; let b = load e, a; store n, 0, b }}");
        assert_counts(&body, &[(".local .align", in_memory)]);
    }
}

#[test]
fn a_paired_conversion_reads_its_sources_before_the_next_trip_replaces_them() {
    let [halves, singles] = ["let pair: f16x4 = local", "let four = load v, 0"];
    for (first, second) in [(halves, singles), (singles, halves)] {
        let body = "for i in 0..a { pair = cast four; four = add four, 1 }
            let one = extract pair, a; store h, 0, one";
        let code = ptx(&format!("unchecked {{ {first}; {second}; {body} }}"), "sm_90").unwrap();
        let lines: Vec<Vec<_>> = code
            .lines()
            .map(|line| line.split([' ', ',', ';']).filter(|it| it.starts_with('%')).collect())
            .collect();
        let position = |text| code.lines().position(|line| line.contains(text)).unwrap();
        let (sums, pair) = (position("add.rn.f32"), position("cvt.rn.f16x2.f32"));
        let is_replaced =
            |source| lines[sums..pair.max(sums)].iter().any(|it| it.first() == Some(source));
        assert!(!lines[pair][1..].iter().any(is_replaced), "{code}");
    }
}
