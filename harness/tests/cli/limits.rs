//! Each limit can be reached from a file, and one more is refused by name before anything runs.

use crate::support::{Folder, assert_has, cubecl_copy};
use serde_json::Value;

const DEVICES: [&str; 2] = ["cpu", "sim:gfx942"];

fn with_kernel(rest: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.sg", format!("scopegen 1\nkernel k{}\n", rest.replace(';', "\n")));
    folder
}

/// Compiles `file` with each back end, and checks the status and the words of each answer.
fn compile(folder: &Folder, file: &str, status: i32, words: &str) {
    for flags in ["-t sm_75", "-t gfx942", "-t gfx1100 --emit llvm"] {
        let (_, err) = folder.exits(status, &format!("compile {file} {flags} -o /dev/null"));
        assert_has(&err, &[words]);
    }
}

/// Runs `k.sg`, which must be refused in these words if there are any.
fn launch(folder: &Folder, device: &str, grid: &str, refusal: &str) {
    let line = format!("run k.sg --shape y=1 --device {device} --grid {grid}");
    assert_has(&folder.exits(i32::from(!refusal.is_empty()), &line).1, &[refusal]);
}

#[test]
fn parameters_and_their_bytes() {
    let kernel = |tensors, scalars| {
        let tensors = (0..tensors).map(|it| format!("output y{it}: u8 rank 8, "));
        let all: String =
            tensors.chain((0..scalars).map(|it| format!("scalar a{it}: u32, "))).collect();
        with_kernel(&format!("({all}) {{}}"))
    };
    compile(&kernel(0, 1024), "k.sg", 0, "");
    compile(&kernel(0, 1025), "k.sg", 1, "more than 1024 parameters");
    compile(&kernel(431, 2), "k.sg", 0, "");
    compile(&kernel(431, 3), "k.sg", 1, "32768 bytes of arguments");
    for (scalars, version) in [(81, ".version 6.3\n"), (82, ".version 8.1\n")] {
        assert_has(&kernel(53, scalars).exits(0, "compile k.sg -t sm_75").0, &[version]);
    }
}

#[test]
fn parameters_from_cubecl() {
    let (folder, mut definition) = (Folder::new(), cubecl_copy().parse::<Value>().unwrap());
    for (inputs, status, words) in [(1023, 0, ""), (1024, 1, "more than 1024 parameters")] {
        definition["inputs"] = vec![definition["inputs"][0].clone(); inputs].into();
        folder.write("many.json", definition.to_string());
        compile(&folder, "many.json", status, words);
    }
}

#[test]
fn nesting() {
    let kernel = |levels| {
        let [open, close] = ["for i in 0..a {;", "};"].map(|line| line.repeat(levels));
        with_kernel(&format!("(output y: u32, scalar a: u32) {{;{open}store y, i, a;{close}}}"))
    };
    compile(&kernel(128), "k.sg", 0, "");
    compile(&kernel(129), "k.sg", 1, "more than 128 levels of nesting");
}

#[test]
fn shared_memory() {
    for (device, kib) in [("cpu", 227), ("sim:gfx942", 64), ("sim:gfx950", 160)] {
        let kernel = |bytes: u32| {
            let body = format!("let s: u8 = shared {bytes}; store s, {}, 1", bytes - 1);
            with_kernel(&format!("(output y: u8) block 1 {{;{body};}}"))
        };
        let (most, more) = (kib << 10, (kib << 10) + 1);
        launch(&kernel(most), device, "1", "");
        launch(&kernel(more), device, "1", &format!("{more} bytes of shared memory"));
    }
}

#[test]
fn blocks_and_clusters() {
    let kernel = |attributes| with_kernel(&format!("(output y: u8) {attributes} {{}}"));
    for device in DEVICES {
        launch(&kernel("block 2, 4, 128"), device, "1", "");
        launch(&kernel("block 41, 25"), device, "1", "1025 threads in a block");
    }
    launch(&kernel("cluster 8"), "cpu", "8", "");
    launch(&kernel("cluster 9"), "cpu", "9", "9 blocks in a cluster");
}

#[test]
fn grids() {
    let folder = with_kernel("(output y: u8) block 1 {}");
    launch(&folder, "cpu", "1x65535", "");
    for device in DEVICES {
        launch(&folder, device, "2147483648", "2147483648 blocks along x");
        launch(&folder, device, "1x65536", "65536 blocks along y");
        launch(&folder, device, "1x1x65536", "65536 blocks along z");
    }
    launch(&folder, "cpu", "65538x65535", "2^32 blocks or more");
    launch(
        &with_kernel("(output y: u8) block 4 {}"),
        "sim:gfx942",
        "1073741824",
        "4294967296 threads along x, but gfx942 allows",
    );
}

/// It would take hours, and then the last block would add to `y` a second time.
#[test]
fn a_launch_whose_positions_would_wrap_is_refused_at_once() {
    let kernel = "(output y: u32) block 1024 {;atomic_add.relaxed.gpu y, @absolute_pos, 1;}";
    let folder = with_kernel(&format!("{kernel};launch only {{;grid 4194305;y = [0 * 4];}}"));
    let refusal = "4294968320 threads, but `@absolute_pos` allows 4294967296 (2^32)";
    for device in DEVICES.into_iter().chain(["faulty:crash@atomic_add"]) {
        assert_has(
            &folder.exits(101, &format!("test --from k.sg --device {device}")).0,
            &[refusal],
        );
        launch(&folder, device, "2049x2048", "4297064448 threads, but `@absolute_pos`");
    }
    for (builtin, grid, refusal) in [
        ("absolute_pos_x", "4194305", "4294968320 threads along x, but `@absolute_pos_x`"),
        ("block_pos", "131073x32768", "4295000064 blocks, but `@block_pos`"),
        ("grid_size", "131072x32768", "4294967296 blocks, but `@grid_size`"),
    ] {
        let folder =
            with_kernel(&format!("(output y: u32) block 1024 {{ store y, 0, @{builtin} }}"));
        launch(&folder, "cpu", grid, refusal);
    }
}

#[test]
fn cubecl_s_length_in_elements_must_fit_only_if_it_is_read() {
    let with_store = |store| {
        let launch = "launch only {;y = [7 * 4] length 1073741824 shape [4];}";
        with_kernel(&format!("(output y: u8x4) convention cubecl {{ {store} y, 0, 7 }};{launch}"))
    };
    with_store("store.unchecked").exits(0, "test --from k.sg");
    let (out, err) = with_store("store").exits(101, "test --from k.sg");
    assert_has(&(out + &err), &["`y` is too large: it has 4294967296 elements"]);
}

#[test]
fn a_grid_with_no_blocks_does_nothing() {
    let folder = with_kernel("(output y: u32) unchecked { store y, @absolute_pos, 1 }");
    for device in DEVICES.into_iter().chain(["faulty:crash@store"]) {
        for (grid, shape, left) in [("--grid 0", 2, "u32[2] = 0 0"), ("", 0, "u32[0] =")] {
            let line = format!("run k.sg --shape y={shape} {grid} --device {device}");
            assert_has(&folder.exits(0, &line).0, &[left]);
        }
    }
    let mapped = "(input x: f32 rank 2) cluster 1, 2 { let map = tensor_map x, 4, 8, 0 }";
    with_kernel(&format!("{mapped};launch only {{;grid 0;x = [] shape [0, 8];}}"))
        .exits(0, "test --from k.sg");
}

#[test]
fn so_does_a_recorded_one() {
    let folder = Folder::new();
    let mut launch: Value = include_str!("../samples/copy.launch.json").parse().unwrap();
    folder.write(launch["kernel"].as_str().unwrap(), cubecl_copy());
    launch["cube_count"] = [1, 0, 1].into();
    for buffer in launch["buffers"].as_array_mut().unwrap() {
        buffer.as_object_mut().unwrap().remove("after");
    }
    folder.write("none.launch.json", launch.to_string());
    for device in DEVICES {
        let line = format!("test --from none.launch.json --device {device}");
        assert_has(&folder.exits(0, &line).0, &["1 passed"]);
    }
}

#[test]
fn asynchronous_work_keeps_to_its_slice() {
    let folder = Folder::new();
    for (range, status) in [("1, 2", 0), ("1, 1", 1), ("1, 0", 1)] {
        let body =
            format!("let all: u64 = shared 2\nlet m = slice all, {range}\nmbarrier_init m, 1");
        folder.write("k.sg", format!("scopegen 1\nkernel k(output y: u32) block 1 {{\n{body}\n}}"));
        let (_, err) = folder.exits(status, "run k.sg --device cpu --shape y=1");
        assert_eq!(err.contains("past the end"), status == 1, "{err}");
        let (ptx, _) = folder.exits(0, "compile k.sg -t sm_90");
        assert_eq!(ptx.contains(" trap;"), status == 1, "{ptx}");
    }
}
