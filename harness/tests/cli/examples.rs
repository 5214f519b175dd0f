//! The `.sg` files in `harness/examples`, at sizes that suit a simulator.

use crate::support::{Folder, assert_has, exits};
use std::path::Path;

#[track_caller]
fn run(line: &str, example: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(example);
    exits(0, Folder::new().command(line).arg("--from").arg(path)).0
}

#[test]
fn flash_attention_is_right() {
    for flags in [
        "--device cpu",
        "--device sim:sm_90 -D CAUSAL=true",
        "--device sim:sm_90 -D WIDTH=32 -D KEYS=32",
    ] {
        let out = run(&format!("test -D HEADS=2 -D TOKENS=128 {flags}"), "flash_attention.sg");
        assert_has(&out, &["1 passed"]);
    }
}

#[test]
fn each_small_variant_of_the_tiled_product_is_right() {
    let out = run("test -D N=32 -D DEPTH=8 --device sim:gfx942", "tiled_matmul.sg");
    assert_has(&out, &["39 passed"]);
}
