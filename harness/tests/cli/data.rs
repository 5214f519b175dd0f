//! Launches with random data, `.npy` files, and results that another run gives.

use crate::support::{Folder, assert_has};
use scopegen::ir::Elem;
use scopegen_harness::npy::{self, Array};
use std::fs;

/// A file whose kernel doubles `x`, with these lines for its launch.
fn doubling(lines: &str) -> String {
    format!(
        "scopegen 2\nconst N = 100\nconst FACTOR = 2\nkernel k(input x: f32, output y: f32) block 64 {{
            y[@absolute_pos] = x[@absolute_pos] * FACTOR\n}}\nlaunch l {{\n{lines}\n}}\n"
    )
}

/// Tests that file, and gives what it printed.
#[track_caller]
fn test(folder: &Folder, status: i32, lines: &str) -> String {
    folder.write("k.sg", doubling(lines));
    folder.exits(status, "test --from k.sg").0
}

fn array(shape: &[u64], values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    npy::encode(&Array {
        elem: Elem::F32,
        shape: shape.into(),
        bytes: values.into_iter().flat_map(f32::to_le_bytes).collect(),
    })
}

/// What a launch's only buffer starts with.
fn random(elem: &str, data: &str) -> Vec<u8> {
    let text =
        format!("scopegen 2\nkernel k(input x: {elem}) {{}}\nlaunch l {{ x = random {data} }}");
    scopegen_harness::sg::read(&text).unwrap().launches[0].1.buffers[0].before.to_vec()
}

#[test]
fn a_seed_gives_the_published_outputs_of_splitmix64() {
    let published = [6457827717110365317_u64, 3203168211198807973, 9817491932198370423];
    assert_eq!(random("u64", "3 seed 1234567"), published.map(u64::to_le_bytes).as_flattened());
    let floats = published.map(|it| (it as f64 / 2_f64.powi(63) - 1.0) as f32);
    assert_eq!(random("f32", "3 seed 1234567"), floats.map(f32::to_le_bytes).as_flattened());
}

#[test]
fn random_elements_fill_their_range_and_stay_in_it() {
    let counts = |bytes: Vec<u8>| {
        (0..=255).map(|value| bytes.iter().filter(|it| **it == value).count()).collect::<Vec<_>>()
    };
    let narrow = counts(random("i8", "6000 from -2 to 3"));
    assert!(
        [254, 255, 0, 1, 2, 3].iter().all(|it| (900..1100).contains(&narrow[*it])),
        "{narrow:?}"
    );
    assert_eq!(narrow[4..254].iter().sum::<usize>(), 0);
    assert!(counts(random("u8", "[100, 100]")).iter().all(|it| *it > 0));
    assert_eq!(counts(random("bool", "100"))[..2].iter().sum::<usize>(), 100);

    // Several threads make one this large, and each must start at its own index.
    let bytes = random("f32", "3_000_000 from 2 to 4");
    let floats =
        Vec::from_iter(bytes.as_chunks().0.iter().map(|it| f64::from(f32::from_le_bytes(*it))));
    assert!(floats.iter().all(|it| (2.0..=4.0).contains(it)));
    assert!((floats.iter().sum::<f64>() / 3e6 - 3.0).abs() < 2e-3);
    assert_ne!(floats[..4], floats[1 << 20..][..4]);
}

#[test]
fn the_runs_seed_changes_random_data_unless_the_file_gives_one() {
    let folder = Folder::new();
    for (seed, is_fixed) in [("", false), ("seed 5", true)] {
        folder.write("k.sg", doubling(&format!("x = random 1 {seed}\nexpect y = [9]")));
        let actual = |seed| {
            let (out, _) = folder.exits(101, &format!("test --from k.sg --seed {seed}"));
            out.split_once("actual").unwrap().1.lines().next().unwrap().to_owned()
        };
        assert_eq!(actual(1), actual(1));
        assert_eq!(actual(1) == actual(2), is_fixed);
    }
}

#[test]
fn arrays_are_read_from_beside_the_file() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("tests/data")).unwrap();
    folder.write("tests/data/x.npy", array(&[2, 3], (0..6).map(|it| it as f32)));
    folder.write("tests/y.npy", array(&[6], (0..6).map(|it| 2.0 * it as f32)));
    let text = doubling("x = file \"data\\x.npy\"\nexpect y = file \"y.npy\" within 1 ulp");
    folder.write("tests/k.sg", text.replace("x: f32", "x: f32 rank 2"));
    folder.exits(0, "test --from tests");
    assert_has(&folder.exits(101, "test --from tests -D FACTOR=3").0, &["index 1: expected 2.0"]);
}

#[test]
fn a_kernel_runs_before_the_file_that_its_launch_expects_is_made() {
    let folder = Folder::new();
    folder.write("x.npy", array(&[3], [1.0, 2.0, 3.0]));
    let lines = "x = file \"x.npy\"\nexpect y = file \"y.npy\"";
    assert_has(&test(&folder, 101, lines), &["k.sg:9:18", "y.npy: No such file"]);
    folder.exits(0, "run k.sg x=x.npy -o y=y.npy");
    test(&folder, 0, lines);
}

#[test]
fn a_file_whose_launch_lacks_its_data_is_not_overwritten() {
    let folder = Folder::new();
    folder.write("k.sg", doubling("x = file \"x.npy\"\ny = x"));
    assert_has(&folder.exits(1, "compile scale.sg --emit ir -o k.sg").1, &["would replace a test"]);
}

#[test]
fn the_interpreter_gives_a_device_its_results_to_expect() {
    let folder = Folder::new();
    let lines = "grid 2\nx = random N\ny = poison N\nexpect y = cpu";
    folder.write("k.sg", doubling(lines).replace("FACTOR\n}", "f32(@warp_size)\n}"));
    for device in ["sim:sm_90", "sim:gfx942"] {
        folder.exits(0, &format!("test --from k.sg --device {device}"));
    }
    // The chip's approximation is not the interpreter's exact result.
    folder.write("k.sg", doubling(lines).replace("* FACTOR", "* exp(x[@absolute_pos])"));
    assert_has(&folder.exits(101, "test --from k.sg --device sim:sm_90").0, &["elements differ"]);
}

#[test]
fn results_that_nothing_writes_do_not_agree() {
    let out = test(&Folder::new(), 101, "x = random N\ny = poison N\nexpect y = cpu");
    assert_has(&out, &["never writes index 64 of `y`"]);

    // Each byte that is written looks like poison.
    let folder = Folder::new();
    for (first, status) in [(0, 0), (1, 101)] {
        let kernel =
            format!("kernel k(output y: u8) block 64 {{\ny[@thread_pos + {first}] = 0x5A\n}}");
        folder.write(
            "k.sg",
            format!("scopegen 2\n{kernel}\nlaunch l {{\ny = poison 64\nexpect y = cpu\n}}"),
        );
        assert_eq!(
            folder.exits(status, "test --from k.sg").0.contains("never writes index 0"),
            status != 0
        );
    }
}

#[test]
fn a_tensor_is_not_compared_with_an_array_of_another_shape() {
    let folder = Folder::new();
    let text = doubling("x = zeros 6\ny = poison [2, 3]\nexpect y = file \"y.npy\"");
    folder.write("k.sg", text.replace("y: f32", "y: f32 rank 2"));
    for (shape, status) in [([2, 3], 0), ([3, 2], 101)] {
        folder.write("y.npy", array(&shape, [0.0; 6]));
        assert_eq!(
            folder.exits(status, "test --from k.sg").0.contains("[3, 2] is expected"),
            status != 0
        );
    }
}

#[test]
fn another_kernel_takes_the_files_constants_and_its_buffers_by_name() {
    let folder = Folder::new();
    let other =
        "scopegen 2\nconst FACTOR = 0\nkernel other(input x: f32x4, output y: f32x4) block 1 {
        unroll for i in 0..FACTOR { y[@absolute_pos] += x[@absolute_pos] }\n}";
    folder.write("other.sg", other);
    let lines = |grid| {
        format!(
            "grid 2\nx = random N\ny = zeros N\nexpect y = kernel \"other.sg\" {grid} within 1 ulp"
        )
    };
    test(&folder, 0, &lines("grid N / 4"));
    folder.exits(0, "test --from k.sg -D FACTOR=3 --device sim:gfx942");
    assert_has(&test(&folder, 101, &lines("")), &["index 8: expected 0.0"]);

    for (right, wrong, message) in [
        ("x: f32x4,", "x: f32x4, input z: f32,", "it takes `z`, but this kernel has no parameter"),
        ("f32x4", "u32x4", "it takes `x`, but this kernel's has another type"),
        ("+= x", "+= w", "other.sg:4:"),
    ] {
        folder.write("other.sg", other.replace(right, wrong));
        assert_has(&test(&folder, 101, &lines("")), &["k.sg:11:", message]);
    }
}

#[test]
fn a_bad_line_is_refused_with_its_place() {
    let folder = Folder::new();
    folder.write("u8.npy", npy::encode(&Array::zeros(Elem::U8, vec![4]).unwrap()));
    for (line, message) in [
        ("x = random", "expected"),
        ("x = random 1 << 40", "at most 1 GiB"),
        ("x = zeros [1 << 40, 1 << 40]", "at most 1 GiB"),
        ("x = random 4 from 2 to 1", "a finite range that rises"),
        ("x = random 4 from 0 to inf", "a finite range that rises"),
        ("x = random [1,024]", "comma"),
        ("x = file x.npy", "in double quotes"),
        ("x = file \".\"", "not a file"),
        ("x = file \"u8.npy\"", "holds u8, but must hold f32"),
        ("x = file \"scale.sg\"", "not a .npy file"),
        ("expect y = random 4", "only what a buffer starts with"),
        ("expect y = cpu", "it has no size"),
        ("expect y = kernel \"k.sg\"", "always agree with itself"),
        ("flop 8", "`flops`?"),
        ("sweep FACTR = [1]", "`FACTOR`?"),
        ("sweep N = []", "no values"),
        ("sweep N = [1, 0..3]", "listed twice"),
        ("sweep N = [0..1000000000000]", "at most 10000 variants"),
        ("where N", "bool"),
    ] {
        assert_has(&test(&folder, 101, line), &["k.sg:8:", message, "^"]);
    }
    folder.write("old.sg", crate::support::SCALE.replace("[1, 2, 3]", "random 3"));
    assert_has(&folder.exits(101, "test --from old.sg").0, &["needs `scopegen 2`"]);
}

#[test]
fn a_buffer_may_be_called_by_a_word_for_data() {
    let folder = Folder::new();
    for (lines, status) in [("zeros = [1]\ny = zeros", 101), ("zeros = zeros 1\ny = zeros 1", 0)] {
        folder.write("k.sg", doubling(lines).replace("x:", "zeros:").replace("x[", "zeros["));
        let (out, _) = folder.exits(status, "test --from k.sg");
        assert_eq!(out.contains("buffer `zeros`, index 0: expected 1.0"), status != 0, "{out}");
    }
}
