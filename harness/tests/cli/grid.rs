//! `run` never computes only part of its output.

use crate::support::{Folder, assert_has};

/// Nothing in it says where a row ends.
const ONES: &str = "scopegen 1
kernel ones(output y: u32 rank 2, scalar value: u32) block 4 {
    let columns = shape y, 1
    let i = fma @absolute_pos_y, columns, @absolute_pos_x
    store y, i, value
}
";
const WHOLE: &str = "launch whole {
    grid 1, 2
    value = 1
    y = [0 * 8] shape [2, 4]
    expect y = [1 * 8]
}";

#[test]
fn the_files_grid_is_used_for_a_problem_of_its_size_only() {
    let folder = Folder::new();
    folder.write("ones.sg", [ONES, WHOLE].concat());
    let (out, _) = folder.exits(0, "run ones.sg --shape y=2x4 value=1");
    assert_has(&out, &["1x2x1", "= 1 1 1 1 1 1 1 1\n"]);
    for other in ["--shape y=4x4 value=1", "--shape y=4x2 value=1", "--shape y=2x4 value=2"] {
        let (_, err) = folder.exits(1, &format!("run ones.sg {other} -o y=y.npy"));
        assert_has(&err, &["give --grid", "1x2x1"]);
        assert!(!folder.path("y.npy").exists());
    }
    folder.write("ones.sg", ONES);
    assert_has(&folder.exits(1, "run ones.sg --shape y=2x4 value=1").1, &["give --grid"]);
    let (out, _) = folder.exits(0, "run ones.sg --shape y=2x4 value=1 --grid 1x2");
    assert_has(&out, &["= 1 1 1 1 1 1 1 1\n"]);
}

#[test]
fn a_kernel_that_states_its_extent_needs_no_grid() {
    let folder = Folder::new();
    let guard = "let inside = lt @absolute_pos_x, columns\nif inside { store y, i, value }";
    folder.write("ones.sg", ONES.replace("store y, i, value", guard));
    assert_has(&folder.exits(0, "run ones.sg --shape y=2x4 value=1").0, &["= 1 1 1 1 1 1 1 1\n"]);
}

#[test]
fn a_sum_takes_in_all_of_its_input() {
    let folder = Folder::new();
    folder.write("fill.sg", "scopegen 1\nkernel fill(output x: f32) { store x, @absolute_pos, 1 }");
    let sum = "scopegen 1
        kernel sum(input x: f32, output y: f32) {
            let value = load x, @absolute_pos
            atomic_add.relaxed.gpu y, 0, value
        }
        launch three {
            x = [1 * 3]
            y = [0]
            expect y = [3]
        }";
    folder.write("sum.sg", sum);
    folder.exits(0, "run fill.sg --shape x=1000 -o x=x.npy");
    assert_has(&folder.exits(0, "run sum.sg x=x.npy --shape y=1").0, &["= 1000.0\n"]);
}

#[test]
fn a_launch_of_one_block_is_the_files_grid_too() {
    let folder = Folder::new();
    let kernel = "scopegen 1\nkernel count(output y: u32, scalar n: u32) block 4 {
        for i in @absolute_pos..n step 4 {\natomic_add.relaxed.gpu y, 0, 1\n}\n}
        launch l {\nn = 10\ny = [0]\nexpect y = [10]\n}";
    folder.write("count.sg", kernel);
    assert_has(&folder.exits(0, "run count.sg --shape y=1 n=10").0, &["1x1x1", "= 10\n"]);
    assert_has(&folder.exits(1, "run count.sg --shape y=1 n=20").1, &["give --grid"]);
}
