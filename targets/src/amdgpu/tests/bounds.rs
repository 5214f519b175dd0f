//! That no operation is selected as more instructions than the size bound allows it.

use super::*;
use scopegen_core::ir::{Effect, Op as Operation};

/// The instructions selected for `times` of `step` on `a`, `b` and `c`, and the bound on them.
fn measure(elem: Elem, index: &str, step: &str, times: usize) -> Option<[usize; 2]> {
    let source = format!(
        "scopegen 1; kernel k(input x: {elem} rank 8, output y: {elem} rank 8, scalar s: u32) no_alias {{
        let i = copy {index}; let a = load x, i; let b = load x, 1; let c = load x, 2; {}
        store y, i, a; }}",
        (0..times).map(|time| step.replace("temporary", &format!("temporary{time}")) + ";").collect::<String>()
    );
    selected(&source, Passes::NONE).map(|(program, bound)| [program.insts.len(), bound])
}

/// Whether `step` is valid. One more of it must not outgrow the bound, on either unit.
fn check(elem: Elem, step: &str) -> bool {
    ["@thread_pos", "s"].into_iter().all(|index| {
        let [Some(few), Some(more)] = [1, 2].map(|times| measure(elem, index, step, times)) else {
            return false;
        };
        let (added, allowed) = (more[0].saturating_sub(few[0]), more[1] - few[1]);
        assert!(few[0] <= few[1] && added <= allowed, "{step} on {elem}: {added} > {allowed}");
        true
    })
}

#[test]
fn no_operation_outgrows_its_share() {
    let computes = |op: &&Operation| {
        matches!(op.signature().effect, Effect::Pure | Effect::Warp)
            && op.signature().types.iter().count() > 0
    };
    let mut untried = Vec::new();
    for op in Operation::ALL.iter().filter(computes) {
        let operands = ["a", "b", "c"][..op.signature().operands.len().min(3)].join(", ");
        let steps = [
            format!("a = {op} {operands}"),
            format!("a = {op} a, 1000"),
            format!("a = {op} a, i"),
            format!("let temporary = {op} {operands}; a = select temporary, b, a"),
        ];
        let tries =
            op.signature().types.iter().flat_map(|elem| steps.iter().map(move |it| (elem, it)));
        if tries.filter(|(elem, step)| check(*elem, step)).count() == 0 {
            untried.push(op.name());
        }
    }
    assert_eq!(untried, ["len", "shape", "stride", "index_offset", "ballot"], "these follow");
    for (from, to) in Elem::ALL.iter().flat_map(|from| Elem::ALL.iter().map(move |to| (from, to))) {
        assert!(check(*from, &format!("let temporary: {to} = cast a; a = cast temporary")));
    }
    for step in [
        "let temporary = len y; a = xor a, temporary",
        "a = shape x, a",
        "a = stride x, a",
        "let temporary = eq a, b; let temporary_0 = ballot temporary; a = cast temporary_0",
        "a = load x, a",
        "for trip in a..b { let last = eq trip, c; if last { break }; a = mul a, trip }",
        "a = load.acquire.system y, a",
        "a = atomic_cas.sc.system y, a, b, c",
        "a = atomic_max.sc.system y, a, b",
        "a = index_offset x, a, b, c, y",
    ] {
        assert!(check(Elem::U32, step), "{step}");
    }
}
