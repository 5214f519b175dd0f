//! What the commands make of a kernel that races.

use crate::support::{Folder, assert_has, cubecl_copy, exits};

const KEPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/races");

#[test]
fn the_interpreter_reports_the_kept_races_and_the_simulator_skips_them() {
    let folder = Folder::new();
    for (device, summary) in
        [("cpu", "3 passed"), ("cpu:64", "3 passed"), ("sim:gfx942", "2 ignored")]
    {
        let mut command = folder.command(&format!("test --device {device} --from scale.sg"));
        let (out, _) = exits(0, command.args(["--from", KEPT]));
        assert_has(&out, &[summary, "0 failed"]);
    }
}

#[test]
fn a_race_fails_a_launch_whose_result_is_right() {
    let folder = Folder::new();
    let counter = std::fs::read_to_string(format!("{KEPT}/counter.sg")).unwrap();
    folder.write("counter.sg", counter.replace("fault \"race\"", "expect y = [64]"));
    assert_has(&folder.exits(101, "test --device cpu --from counter.sg").0, &["data race"]);
    assert_has(&folder.exits(1, "run counter.sg --device cpu --shape y=1").1, &["data race"]);
}

/// Every block copies the same four numbers onto themselves.
#[test]
fn a_recorded_kernels_race_is_shown_beside_its_result() {
    let folder = Folder::new();
    folder.write("racing.json", cubecl_copy().replace("AbsolutePos", "UnitPos"));
    let launch = serde_json::json!({
        "kernel": "racing.json", "checked": false, "cube_count": [2, 1, 1],
        "buffers": [
            {"name": "x", "elem": "f32", "bytes": 16, "before": "0000803f".repeat(4)},
            {"name": "y", "elem": "f32", "bytes": 16, "same_as": 0},
            {"name": "info", "elem": "u32", "bytes": 12, "before": "000000000400000004000000"},
        ],
    });
    folder.write("racing.launch.json", launch.to_string());
    let (out, err) = folder.exits(0, "test --device cpu --from racing.launch.json");
    assert_has(&out, &["1 passed"]);
    assert_has(&err, &["racing.launch.json", "warning: the recorded kernel races", "data race"]);
}

#[test]
fn a_race_that_hangs_on_who_draws_the_first_ticket_is_found() {
    let folder = Folder::new();
    let body = "let ticket = atomic_add.relaxed.gpu tickets, 0, 1
        let is_first = eq ticket, 0
        if is_first {\nstore y, 0, @block_pos\n}
        let is_leader = eq @block_pos, 0
        if is_leader {\nstore y, 0, 7\n}";
    let kernel =
        format!("scopegen 1\nkernel k(output tickets: u32, output y: u32) block 1 {{\n{body}\n}}");
    folder.write("k.sg", kernel);
    assert_has(
        &folder.exits(1, "run k.sg --device cpu --grid 2 --shape y=1 --shape tickets=1").1,
        &["data race"],
    );
}
