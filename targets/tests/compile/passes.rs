//! What each pass of the optimiser does, and what it must leave alone.

use crate::{chip, kernel};
use scopegen::inspect::{self, After, Pass};
use scopegen::{Format, compile_as};

fn ssa(after: After, rest: &str) -> String {
    let mut workspace = vec![0; 1 << 20];
    inspect::ssa(&kernel(rest).kernel(), (chip("gfx942"), Format::Native), after, &mut workspace)
        .unwrap()
        .to_string()
}

/// What `count` makes of the SSA just before and just after `pass`.
fn counts(pass: Pass, rest: &str, count: impl Fn(&str) -> usize) -> [usize; 2] {
    let before = pass.value().checked_sub(1).and_then(Pass::from_value);
    [before.map_or(After::Lowering, After::Pass), After::Pass(pass)].map(|it| count(&ssa(it, rest)))
}

#[track_caller]
fn assert_changes(pass: Pass, rest: &str, word: &str, expected: [usize; 2]) {
    let found = counts(pass, rest, |text| text.matches(word).count());
    assert_eq!(found, expected, "`{word}` in:\n{}", ssa(After::Pass(pass), rest));
}

/// The same within the first loop.
#[track_caller]
fn assert_changes_in_loop(pass: Pass, rest: &str, word: &str, expected: [usize; 2]) {
    let count = |text: &str| {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let mut lines = text.lines().skip_while(|line| !line.ends_with("loop {"));
        let outside = indent(lines.next().expect("it has a loop"));
        lines.take_while(|line| indent(line) > outside).filter(|line| line.contains(word)).count()
    };
    assert_eq!(
        counts(pass, rest, count),
        expected,
        "`{word}` in:\n{}",
        ssa(After::Pass(pass), rest)
    );
}

#[test]
fn a_function_prints_one_node_to_a_line() {
    let text = ssa(After::Optimiser, "unchecked { let c = lt a, 7; if c { store n, 2, a } }");
    let shape: String = text.chars().filter(|it| !it.is_ascii_digit()).collect();
    assert!(shape.contains("%: bool = lt_u %, \n    % = if % {\n"), "{text}");
    assert!(text.contains("+8] %") && text.ends_with("    }\n"), "{text}");
}

#[test]
fn short_loops_of_known_trips_are_unrolled() {
    // A long one is unrolled in part, and unless its trips are known a second loop does the rest.
    for (range, loops) in [("0..4", 0), ("3..9 step 2", 0), ("0..a", 2), ("0..100001", 1)] {
        assert_changes(
            Pass::Unroll,
            &format!("{{ for i in {range} {{ store n, i, a }} }}"),
            "loop {",
            [1, loops],
        );
    }
    assert_changes(Pass::Unroll, "{ for i in 0..4 { store n, i, a } }", "store", [1, 4]);
}

#[test]
fn a_loop_of_a_few_possible_trips_is_unrolled_behind_tests() {
    for (range, also, loops) in [
        ("0..b", "", 0),
        ("b..4", "", 0),
        ("0..b", "barrier", 0),
        ("b..4", "barrier", 1),
        ("b..9 step 2", "", 1),
    ] {
        let body = format!("{{ let b = min a, 4; for i in {range} {{ store n, i, a; {also} }} }}");
        assert_changes(Pass::Unroll, &body, "loop {", [1, loops]);
    }
}

#[test]
fn an_inner_loop_is_counted_again_in_each_copy_of_the_outer() {
    let body = "unchecked { for i in 0..4 { for j in 0..i { store n, j, a } } }";
    assert_changes(Pass::Unroll, body, "loop {", [2, 0]);
    assert_changes(Pass::Unroll, body, "store", [1, 6]);
}

#[test]
fn a_loop_in_which_threads_meet_is_not_unrolled_in_part() {
    for also in ["barrier", "let b = shuffle i, 0; store n, 0, b"] {
        assert_changes(
            Pass::Unroll,
            &format!("{{ for i in 0..a {{ store n, i, a; {also} }} }}"),
            "loop {",
            [1, 1],
        );
    }
}

#[test]
fn an_index_is_a_step_from_its_neighbour() {
    let body = "unchecked { let b = min a, 9; let i = fma @thread_pos, 24, b; let j = add @thread_pos, 1; j = fma j, 24, b; store n, i, 1; store n, j, 2 }";
    assert_changes(Pass::Ranges, body, ", 24, ", [2, 1]);
}

#[test]
fn a_wide_product_of_words_is_one_operation() {
    let body = "unchecked { let b: u64 = cast a; let c: u64 = cast @thread_pos; c = mul b, c; c = add c, b; c = shr c, 9; let e: u32 = cast c; store n, 0, e }";
    assert_changes(Pass::Ranges, body, "i64 = mul_add_wide", [0, 1]);
    assert_changes(Pass::Ranges, body, "i64 = add", [1, 0]);
}

#[test]
fn lowering_drops_the_check_that_an_early_exit_has_made() {
    for (exit, guards) in [
        ("return", 0),
        ("store.unchecked n, 0, 0", 1),
        ("return } else { store.unchecked n, 0, 0", 1),
    ] {
        let body =
            format!("{{ let m = len y; let c = ge a, m; if c {{ {exit} }}; store y, a, 1 }}");
        assert_eq!(ssa(After::Lowering, &body).matches(", if ").count(), guards, "{exit}");
    }
}

#[test]
fn unrolling_stops_at_the_budget() {
    let loops = "for i in 0..16 { atomic_add.relaxed.gpu n, i, a };".repeat(200);
    let [before, after] =
        counts(Pass::Unroll, &format!("{{ {loops} }}"), |it| it.matches("loop {").count());
    assert!(before == 200 && (100..200).contains(&after), "{after} loops are left");
}

#[test]
fn a_check_goes_where_the_index_is_known_to_be_in_range() {
    for (length, guards) in [(64, 0), (63, 1)] {
        let body = format!("block 64 {{ let s: u32 = shared {length}; store s, @thread_pos, a }}");
        assert_changes(Pass::Ranges, &body, ", if ", [1, guards]);
    }
    let body = "{ let m = len n; let c = lt a, m; if c { store n, a, 1 } }";
    assert_changes(Pass::Ranges, body, ", if ", [1, 0]);
}

#[test]
fn a_multiple_leaves_room_for_an_offset_though_it_wraps() {
    for (factor, tests) in [(128, 0), (384, 0), (64, 1), (129, 1)] {
        let body = format!(
            "unchecked block 64 {{ let start = mul a, {factor}; let line = add @thread_pos, 4
            let at = add start, line; let c = lt at, 4; if c {{ store n, a, at }} }}"
        );
        assert_changes(Pass::Ranges, &body, "lt_u", [1, tests]);
    }
}

#[test]
fn no_pass_merges_ordered_stores_or_moves_an_access_past_one() {
    let twice = "{ store.relaxed.gpu n, 0, 1; store.relaxed.gpu n, 0, 2 }";
    assert_changes(Pass::Forward, twice, "store", [2, 2]);
    let across = "no_alias unchecked { store n, 0, 1; store.release.gpu y, 0, 1; store n, 0, 2 }";
    assert_changes(Pass::Forward, across, "store", [3, 3]);
    let heavy = "h = fma h, h, i;".repeat(40);
    for (stores, inside) in [
        ("store n, 0, h", 0),
        ("store.relaxed.gpu n, 0, h", 1),
        ("store n, 0, h; store.release.gpu y, i, 1", 2),
    ] {
        let body = format!(
            "no_alias unchecked {{ let h = copy a; for i in 0..a {{ {heavy} {stores} }} }}"
        );
        assert_changes_in_loop(Pass::Promote, &body, "store", [inside.max(1), inside]);
    }
}

#[test]
fn a_dimension_is_read_outside_a_branch_only_if_it_is_clamped() {
    for (condition, inside) in [("gt @rank, 7", 1), ("eq a, 3", 0)] {
        let kernel = crate::kernel_of("output y: u32 rank 1, scalar a: u32", &format!(
            "convention cubecl {{ let c = {condition}
            for i in 0..a {{ barrier; if c {{ let extent = shape y, 7; store.unchecked y, i, extent }} }} }}"
        ));
        let (form, mut workspace) = ((chip("gfx942"), Format::Native), vec![0; 1 << 20]);
        let text = inspect::ssa(&kernel.kernel(), form, After::Optimiser, &mut workspace)
            .unwrap()
            .to_string();
        let (_, body) = text.split_once("loop {").unwrap();
        assert_eq!(body.matches("load_invariant").count(), inside, "{text}");
    }
}

#[test]
fn a_branch_that_only_swaps_cells_becomes_selections() {
    let body = "unchecked { let t: u32 = local_array 2; store t, 0, a; store t, 1, @thread_pos
        let p = load t, 0; let q = load t, 1; let c = lt q, p; if c { store t, 0, q; store t, 1, p }
        p = load t, 0; q = load t, 1; store n, p, q }";
    assert_changes(Pass::Arrays, body, "= if", [1, 0]);
}

#[test]
fn a_wide_division_of_words_is_narrowed() {
    let body = "{ let b: u64 = cast a; let c: u64 = cast @thread_pos; let d = div c, 7; b = xor b, d; let e: u32 = cast b; store n, 0, e }";
    assert_changes(Pass::Ranges, body, "i64 = div_u", [1, 0]);
}

#[test]
fn a_load_is_forwarded_unless_memory_may_have_changed() {
    for (options, between, loads) in [
        ("no_alias", "store y, 0, 1", 0),
        ("", "store y, 0, 1", 1),
        ("no_alias", "store n, @thread_pos, 1", 1),
        ("no_alias", "barrier", 1),
        ("no_alias", "fence.acquire.gpu", 1),
    ] {
        let body = format!(
            "unchecked {options} {{ store n, a, 5; {between}; let b = load n, a; store n, 9, b }}"
        );
        assert_changes(Pass::Forward, &body, "load.global", [1, loads]);
    }
}

#[test]
fn a_store_goes_if_it_is_overwritten_unseen() {
    for (between, stores) in [("", 1), ("barrier", 2), ("let c = eq a, 1; if c { return }", 2)] {
        let body = format!("unchecked {{ store n, a, 5; {between}; store n, a, 6 }}");
        assert_changes(Pass::Forward, &body, "store", [2, stores]);
    }
}

#[test]
fn a_branch_around_arithmetic_becomes_a_selection() {
    for (arm, branches) in [("b = mul b, a", 0), ("b = load n, b", 1), ("b = div b, a", 1)] {
        let body = format!(
            "unchecked {{ let b = copy @thread_pos; let c = lt b, a; if c {{ {arm} }}; store n, 0, b }}"
        );
        assert_changes(Pass::Selects, &body, "= if ", [1, branches]);
    }
}

#[test]
fn a_local_array_leaves_memory_unless_it_is_searched_often() {
    for (length, accesses) in [(2, 0), (40, 42)] {
        let body = format!(
            "unchecked {{ let t: u32 = local_array {length}; for i in 0..{length} {{ let b = xor a, i; store t, i, b }}; let c = load t, a; c = load t, c; store n, 0, c }}"
        );
        assert_changes(Pass::Arrays, &body, ".private", [length + 2, accesses]);
    }
}

#[test]
fn a_loop_is_tested_once_before_its_start() {
    assert_changes(Pass::Rotate, "{ for i in 0..a { store n, i, i; barrier } }", "= if ", [1, 2]);
}

#[test]
fn a_load_leaves_a_loop_only_if_that_is_safe() {
    for (options, before, loads) in [
        ("no_alias", "", 0),
        ("", "", 1),
        ("no_alias", "fence.acquire.gpu", 1),
        ("no_alias", "let c = eq i, @thread_pos; if c { break }", 1),
    ] {
        let body = format!(
            "unchecked {options} {{ for i in 0..a {{ {before}; let b = load x, a; let j = div i, a; store y, j, b }} }}"
        );
        assert_changes_in_loop(Pass::Hoist, &body, "load.global", [1, loads]);
    }
}

#[test]
fn an_item_that_a_loop_updates_is_stored_once() {
    for (options, also, stores) in [("no_alias", "", 0), ("", "", 1), ("no_alias", "barrier", 1)] {
        let body = format!(
            "unchecked {options} {{ for i in 0..a {{ let j = div i, a; let b = load x, j; let c = load y, a; c = add c, b; store y, a, c; {also} }} }}"
        );
        assert_changes_in_loop(Pass::Promote, &body, "store", [1, stores]);
    }
}

#[test]
fn a_loop_adds_where_it_multiplied_and_inverts_no_divisor() {
    let body = "unchecked { for i in 0..a { let j = fma i, a, @thread_pos; let k = div j, a; store n, j, k } }";
    assert_changes_in_loop(Pass::Reduce, body, "mul_add %", [1, 0]);
    assert_changes_in_loop(Pass::Reduce, body, "inverse", [0, 0]);
    assert_changes(Pass::Reduce, body, "inverse", [0, 1]);
}

#[test]
fn the_components_of_a_vector_are_paired() {
    let body = "unchecked { let b = load v, @thread_pos; b = mul b, b; b = add b, 1; let c = extract b, a; store y, 0, c }";
    assert_changes(Pass::Pairs, body, "= pair_", [0, 4]);
    assert_changes(Pass::Pairs, body, "= fmul", [4, 0]);
}

#[test]
fn long_work_for_a_guarded_store_moves_behind_the_guard() {
    for (work, branches) in [("exp b; b = erf b", 1), ("add b, b", 0)] {
        let body =
            format!("{{ let b = load x, @thread_pos; b = {work}; store y, @thread_pos, b }}");
        assert_changes(Pass::Sink, &body, "= if ", [0, branches]);
    }
}

/// How many times `word` is in the outermost region, before and after sinking.
fn outermost(rest: &str, word: &str) -> [usize; 2] {
    let is_outermost = |line: &&str| !line.starts_with("     ");
    counts(Pass::Sink, rest, |text| {
        text.lines().filter(is_outermost).filter(|it| it.contains(word)).count()
    })
}

#[test]
fn work_moves_into_the_one_arm_that_needs_it_but_not_into_a_loop() {
    for (user, left) in [
        ("if c { store y, 0, b }", 0),
        ("if c { store y, 0, b } else { store y, 1, b }", 1),
        ("loop { store y, 0, b; barrier; if c { break } }", 1),
    ] {
        let body =
            format!("unchecked {{ let c = lt a, 7; let b = load x, 0; b = sqrt b; {user} }}");
        assert_eq!(outermost(&body, "sqrt"), [1, left], "{user}");
    }
}

#[test]
fn sinking_keeps_only_so_many_values_waiting() {
    let sums: String =
        (1..100).map(|it| format!("c = load.unchecked x, {it}; b = add b, c;")).collect();
    let body = format!("{{ let b = load x, 0; let c = copy b; {sums} store y, a, b }}");
    let [before, after] = outermost(&body, "fadd");
    assert!(before == 99 && (70..90).contains(&after), "{after} sums stay");
}

#[test]
fn neighbouring_shared_words_are_read_together_if_they_are_aligned() {
    for (stride, between, reads) in [
        (4, "", [1, 0, 0]),
        (2, "", [0, 2, 0]),
        (1, "", [0, 0, 4]),
        (4, "store s, a, 0", [0, 2, 0]),
        (4, "barrier", [0, 2, 0]),
    ] {
        let read = |it| format!("j = add i, {it}; j = load s, j; b = xor b, j;");
        let body = format!(
            "unchecked {{ let s: u32 = shared 2048; let i = mul @thread_pos, {stride}; let j = copy i; let b = copy a; {} {} {between}; {} {} store n, 0, b }}",
            read(0),
            read(1),
            read(2),
            read(3)
        );
        let (mut workspace, mut output) = (vec![0; 1 << 20], vec![0; 1 << 20]);
        let (kernel, target) = (kernel(&body), chip("gfx942"));
        let kernels = [kernel.kernel()];
        let module =
            compile_as(&kernels, target, Format::Assembly, &mut workspace, &mut output).unwrap();
        let text = str::from_utf8(module.code()).unwrap();
        assert_eq!(
            ["ds_read_b128", "ds_read_b64", "ds_read_b32"].map(|it| text.matches(it).count()),
            reads,
            "{text}"
        );
    }
}
