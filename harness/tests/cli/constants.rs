//! Files of version 2, and the flag `-D` that sets their constants.

use crate::support::{Folder, assert_has};

fn with_attention() -> Folder {
    let folder = Folder::new();
    folder.write("a.sg", include_str!("../samples/version_2.sg"));
    folder
}

#[test]
fn launches_follow_the_constants_on_every_device() {
    let folder = with_attention();
    for device in ["cpu", "sim:sm_90", "sim:gfx942"] {
        for constants in ["", "-D TILE=4 -DKEYS=9", "--define TILE=1"] {
            let (out, _) = folder
                .exits(0, format!("test --from a.sg --device {device} {constants}").trim_end());
            assert_has(&out, &["2 passed; 0 failed"]);
        }
    }
}

#[test]
fn a_failure_is_reproduced_with_its_constants() {
    let (out, _) = with_attention().exits(101, "test --from a.sg -D SCALE=2");
    assert_has(&out, &["1 passed; 1 failed", "--define", "SCALE=2"]);
}

#[test]
fn compile_run_and_bench_take_them() {
    let folder = with_attention();
    assert_has(
        &folder.exits(0, "compile a.sg --emit ir -D QUERIES=8").0,
        &["scopegen 1", "block 8 {"],
    );
    folder
        .write("n.sg", "scopegen 2\nconst N = 1\nkernel k(output y: i32) block 1 { y[0] = N * 2 }");
    assert_has(&folder.exits(0, "run n.sg --shape y=1 -D N=-21").0, &["-42"]);
    let (_, err) = folder.exits(1, "bench --compile --device cpu --from a.sg -D QUERIES=0");
    assert_has(&err, &["a number of threads"]);
}

#[test]
fn a_constant_that_no_file_has_is_refused() {
    let folder = with_attention();
    for command in
        ["compile a.sg --emit ir", "run a.sg", "test --from a.sg", "bench --compile --from a.sg"]
    {
        assert_has(
            &folder.exits(1, &format!("{command} -D KEY=1")).1,
            &["-D KEY: no .sg file", "did you mean `KEYS`?"],
        );
    }
    for command in ["test", "bench"] {
        assert_has(&folder.exits(1, &format!("{command} -D KEYS=1")).1, &["no .sg file"]);
    }
    for malformed in ["KEYS", "KEYS=", "KEYS=1,024", "KEYS=TILE", "KEYS=18446744073709551617"] {
        assert_has(
            &folder.exits(2, &format!("compile a.sg --emit ir -D {malformed}")).1,
            &["expected"],
        );
    }
    assert_has(&folder.exits(0, "test --from a.sg --from scale.sg -D KEYS=7").0, &["0 failed"]);
}

#[test]
fn an_error_shows_its_line() {
    let (folder, clean) = (Folder::new(), include_str!("../samples/version_2.sg"));
    folder.write("a.sg", clean.replace("mixed / total", "mixed / totl"));
    let shown = "did you mean `total`?\n    y[query] = mixed / totl\n                       ^^^^";
    assert_has(&folder.exits(1, "compile a.sg --emit ir").1, &["a.sg:41:24: ", shown]);
    assert_has(&folder.exits(101, "test --from a.sg").0, &[shown]);
    for (slip, message) in [
        ("causl = false", "did you mean `causal`?\n    causl = false\n    ^^^^^"),
        ("causal = KEY > 1", "did you mean `KEYS`?"),
        ("causal = KEYS", "not a value of bool"),
        ("y = [1..KEYS + 1]", "expected `,` or `]`"),
        ("y = [KEYS..1]", "a rising range"),
        ("y = [0 * (1 - KEYS)]", "not a value of u64"),
        ("y = [(1 / TILE)]", "dropped a remainder"),
        ("grid 1 << 32", "a number of blocks"),
    ] {
        folder.write("a.sg", clean.replace("causal = false", slip));
        assert_has(&folder.exits(1, "compile a.sg --emit ir").1, &[message]);
    }
}
