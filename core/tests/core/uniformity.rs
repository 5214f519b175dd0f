//! Which values the analysis lets a back end keep once for the whole warp.

use crate::support::parse;
use scopegen_core::arena::Arena;
use scopegen_core::lower::{Capabilities, Extensions, MatrixUnit, TileLayout, lower};
use scopegen_core::ssa::{Opcode, Uniformity, remove_dead_code};

const CHIP: Capabilities = Capabilities {
    target: "test",
    warp_size: 64,
    bf16: false,
    pair_extremes: true,
    fp8: true,
    pcie_atomics_only: true,
    named_barriers: true,
    shared_bytes: 1 << 16,
    private_bytes: 1 << 16,
    matrix_unit: MatrixUnit::Tiled(TileLayout::MFMA),
    extensions: Extensions::NONE,
};

/// For each `SHOW value` in `body`, `u` if the value is uniform and `d` if not. `v` starts at zero;
/// `same` is a uniform condition and `differs` a divergent one.
fn verdicts(block: &str, body: &str) -> String {
    let body = body.replace("SHOW", "store.unchecked y, 0,").replace(';', "\n");
    let source = format!(
        "scopegen 1\nkernel test(output y: u32, scalar n: u32) block {block} {{\n\
        let v: u32 = local\nlet same = lt n, 5\nlet differs = lt @lane_pos, 5\n{body}\n}}\n"
    );
    let owned = parse(&source).unwrap_or_else(|error| panic!("{error}\n{source}"));
    let (kernel, mut workspace) = (owned.kernel(), vec![0xa5; 1 << 18]);
    let mut function = lower(&kernel, &CHIP, &mut workspace).unwrap();
    remove_dead_code(&mut function);
    let mut arena = Arena::new(std::mem::take(&mut function.spare));
    let uniformity = Uniformity::of(&function, kernel.block_size(), 64, &mut arena).unwrap();
    let stores = function.iter().filter(|(_, node)| node.opcode() == Opcode::Store);
    stores
        .map(|(_, node)| if uniformity.is_uniform(node.arguments[2]) { 'u' } else { 'd' })
        .collect()
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        assert_eq!(verdicts("64", body), *expected, "{body}");
    }
}

#[test]
fn values_follow_their_sources() {
    check(&[
        ("v = add n, @block_pos; SHOW v; v = add v, @thread_pos; SHOW v", "ud"),
        ("v = load y, n; SHOW v; v = load y, @thread_pos; SHOW v", "ud"),
        ("let own: u32 = local_array 4; v = load own, n; SHOW v", "d"),
        ("v = atomic_add.relaxed.gpu y, 0, 1; SHOW v", "d"),
        ("v = shuffle @lane_pos, n; SHOW v; v = shuffle_xor @lane_pos, n; SHOW v", "ud"),
        ("let any = warp_any differs; v = cast any; SHOW v", "u"),
    ]);
}

#[test]
fn a_coordinate_is_uniform_if_no_warp_straddles_it() {
    let body = "SHOW @thread_pos_x; SHOW @thread_pos_y; SHOW @thread_pos_z";
    let found = ["64, 2, 2", "32, 2, 2", "32, 3, 2"].map(|block| verdicts(block, body));
    assert_eq!(found, ["duu", "ddu", "ddd"]);
}

#[test]
fn a_join_diverges_if_lanes_came_different_ways() {
    check(&[
        ("if same { v = add n, 1 }; SHOW v", "u"),
        ("if differs { v = add n, 1; SHOW v }; SHOW v", "ud"),
        ("if differs { if same { v = add n, 1 }; SHOW v }", "u"),
        ("if same { if differs { return }; v = add n, 1 }; SHOW v", "u"),
    ]);
}

#[test]
fn a_loop_that_lanes_leave_apart_spoils_what_is_read_after_it() {
    check(&[
        ("for i in 0..n { SHOW i; v = add v, i }; SHOW v", "uu"),
        ("for i in 0..@lane_pos { SHOW i; v = add v, 1 }; SHOW v", "ud"),
        ("for i in 0..n { SHOW i; if differs { break }; v = add v, 1 }; SHOW v", "ud"),
        ("for i in 0..n { if differs { return }; v = add v, 1 }; SHOW v", "u"),
        ("for i in 0..n { if differs { continue }; v = add v, 1 }; SHOW v", "d"),
        (
            "for i in 0..@lane_pos { let w: u32 = local; for j in 0..n { w = add w, j }; SHOW w }",
            "u",
        ),
    ]);
}

/// Each sweep finds one more link of the chain, and long ones outlast the sweeps.
#[test]
fn divergence_travels_round_a_loop_however_far() {
    for length in [1, 3, 20] {
        let locals: String = (0..=length).map(|it| format!("let c{it}: u32 = local;")).collect();
        let shifts: String = (0..length).map(|it| format!("c{it} = add c{}, 1;", it + 1)).collect();
        let body =
            format!("{locals} for i in 0..n {{ SHOW c0; {shifts} c{length} = add @lane_pos, 1 }}");
        check(&[(&body, "d")]);
    }
}
