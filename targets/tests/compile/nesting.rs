//! What a kernel costs does not depend on how deep its assignments lie, or on how many jumps pass them.

use crate::{chip, kernel, ptx};

const LOCALS: usize = 300;

/// What comes before and after the inner levels.
const LEVELS: [[&str; 2]; 7] = [
    ["if c {", "}"],
    ["if c {", "} else { v0 = add v1, p }"],
    ["if c { v1 = add v0, p } else {", "}"],
    ["block {", "}"],
    ["for i in 0..a {", "}"],
    ["for i in 0..p { if c { continue }", "if c { break }; }"],
    ["loop { let votes = ballot c; p = cast votes", "if c { break }; }"],
];

/// Declares the locals, assigns them all inside the `levels`, and then uses them.
fn nest(levels: &[[&str; 2]], locals: usize) -> String {
    let each = |line: fn(usize) -> String| (0..locals).map(line).collect::<String>();
    format!(
        "{{ let p = copy @absolute_pos; let c = gt p, a; {}{}{}{}{}store n, 0, p }}",
        each(|it| format!("let v{it}: u32 = local;")),
        levels.iter().map(|it| format!("{};", it[0])).collect::<String>(),
        each(|it| format!("v{it} = fma v{it}, p, {it};")),
        levels.iter().rev().map(|it| format!("{};", it[1])).collect::<String>(),
        each(|it| format!("p = fma p, p, v{it};")),
    )
}

/// Compares what a local adds in these `levels` with what it adds in one branch.
#[track_caller]
fn assert_cheap(levels: &[[&str; 2]]) {
    let cost = |levels, locals| {
        let source = nest(levels, locals);
        let bound = scopegen::size_bound(&[kernel(&source).kernel()], chip("sm_90"));
        [ptx(&source, "sm_90").unwrap().lines().count(), bound.workspace]
    };
    let added = |levels| {
        let (few, many) = (cost(levels, LOCALS), cost(levels, 2 * LOCALS));
        [0, 1].map(|it| many[it].saturating_sub(few[it]))
    };
    let ([lines, workspace], shallow) = (added(levels), added(&LEVELS[..1]));
    assert!(lines <= 3 * shallow[0], "{lines} lines against {} in {levels:?}", shallow[0]);
    assert!(workspace <= 2 * shallow[1], "{workspace} bytes against {} in {levels:?}", shallow[1]);
}

#[test]
fn code_and_workspace_do_not_multiply_by_depth() {
    for depth in [8, 60] {
        for level in LEVELS {
            assert_cheap(&vec![level; depth]);
        }
        assert_cheap(&LEVELS.into_iter().cycle().take(depth).collect::<Vec<_>>());
    }
}

#[test]
fn nor_by_the_number_of_jumps() {
    for jumps in [8, 32, 200] {
        assert_cheap(&[["loop {", &format!("{}}}", "if c { break };".repeat(jumps))]]);
    }
}

/// `old` is read before the loop, and each trip uses it before it writes the same phi.
#[test]
fn a_copy_of_a_lodger_outlasts_its_writes_in_a_later_loop() {
    let (open, close) = ("if c {".repeat(9), "};".repeat(9));
    let body = format!(
        "{{ let c = gt @lane_pos, a; let v = copy a; {open} v = copy 1; {close} let old = copy v;
        for i in 0..a {{ store n, i, old; v = mul v, 77 }}; store n, 0, v }}"
    );
    let code = ptx(&body, "sm_90").unwrap();
    let in_loop = &code[code.find("\n$L").unwrap()..code.find("bra $L").unwrap()];
    let store = in_loop.lines().find(|it| it.contains("st.global")).unwrap();
    let stored = store.rsplit(' ').next().unwrap().trim_end_matches(';');
    assert!(in_loop.contains(", 77;") && !in_loop.contains(&format!(" {stored},")), "{code}");
}
