//! What an entry tells a launcher: where a tensor map lies, and how large a launch may be.

use crate::{Owned, chip, kernel_of};
use scopegen::ir::{ArgumentKind, Builtin, Parameter};
use scopegen::{Entry, LaunchLimits};

const ALL_32: u64 = 1 << 32;

fn limits(kernel: &Owned, target: &str) -> LaunchLimits {
    Entry::new(&kernel.kernel(), chip(target)).limits()
}

#[test]
fn a_tensor_map_is_aligned_where_the_chip_keeps_it() {
    let owned =
        kernel_of("input x: f32 rank 2, output y: f32", "{ let m = tensor_map x, 4, 8, 0 }");
    let kernel = owned.kernel();
    let place =
        |entry: Entry<'_>| (entry.arguments().last().unwrap().offset, entry.argument_bytes());
    for (target, offset) in [("sm_90", 48), ("sm_90a", 48), ("sm_100", 64), ("sm_120", 64)] {
        assert_eq!(place(Entry::new(&kernel, chip(target))), (offset, offset + 128), "{target}");
    }
    assert_eq!(place(Entry::new(&kernel, chip("sm_90")).on(chip("sm_100"))), (64, 192));
}

/// The largest value of a built-in, with no limit on its bits.
fn largest(builtin: Builtin, grid: [u64; 3], block: [u64; 3]) -> u128 {
    let ([x, y, z], block) = (grid.map(u128::from), block.map(u128::from));
    match builtin {
        Builtin::AbsolutePos => x * y * z * block.iter().product::<u128>() - 1,
        Builtin::AbsolutePosX => x * block[0] - 1,
        Builtin::AbsolutePosY => y * block[1] - 1,
        Builtin::AbsolutePosZ => z * block[2] - 1,
        Builtin::BlockPos => x * y * z - 1,
        Builtin::GridSize => x * y * z,
        _ => x.max(y).max(z),
    }
}

#[test]
fn a_grid_is_refused_exactly_if_a_built_in_that_is_read_would_wrap() {
    let sizes = [1, 2, 1 << 15, 65_535, 1 << 17, 1 << 22, (1 << 22) + 1, 44_739_243, (1 << 31) - 1];
    let grids = sizes.iter().flat_map(|&x| sizes[..4].iter().map(move |&y| [x, y]));
    let grids: Vec<_> = grids.flat_map(|[x, y]| [[x, y, 1], [x, 1, y], [x, y, 3]]).collect();
    for &builtin in Builtin::ALL {
        for block @ [x, y, z] in [[1, 1, 1], [1024, 1, 1], [96, 2, 3]] {
            let rest = format!("block {x}, {y}, {z} {{ store y, 0, @{builtin} }}");
            let limits = limits(&kernel_of("output y: u32", &rest), "sm_90");
            for &grid in &grids {
                let (fits, what) =
                    (largest(builtin, grid, block) >> 32 == 0, (builtin, grid, block));
                let refusal = limits.check_grid(grid).err().map(|it| it.to_string());
                assert_eq!(refusal.is_none(), fits, "{what:?}");
                assert!(refusal.is_none_or(|it| it.contains(&format!("`@{builtin}`"))), "{what:?}");
                let is_stated = (0..3).all(|axis| grid[axis] <= limits.grid_size()[axis].into())
                    && grid.iter().product::<u64>() <= limits.blocks();
                assert_eq!(is_stated, fits, "{what:?}");
            }
        }
    }
}

#[test]
fn a_position_counts_wherever_it_is_an_operand() {
    for body in ["write_global y, @absolute_pos, 1", "for i in 0..@absolute_pos {;}"] {
        let kernel = kernel_of("output y: u32", &format!("block 256 {{;{body};}}"));
        assert_eq!(LaunchLimits::of(&kernel.kernel()).blocks(), 1 << 24, "{body}");
    }
}

#[test]
fn the_chip_limits_any_grid_that_has_blocks() {
    let kernel = kernel_of("", "block 4 {}");
    let [nvidia, amd] = ["sm_90", "gfx942"].map(|target| limits(&kernel, target));
    assert_eq!((nvidia.grid_size(), nvidia.blocks()), ([(1 << 31) - 1, 65_535, 65_535], u64::MAX));
    assert_eq!(amd.grid_size(), [(1 << 30) - 1, 65_535, 65_535]);
    let refusal = |limits: &LaunchLimits, grid| limits.check_grid(grid).unwrap_err().to_string();
    assert!(refusal(&nvidia, [1, 65_536, 1]).contains("65536 blocks along y, but sm_90 allows"));
    assert!(refusal(&amd, [1 << 30, 1, 1]).contains("4294967296 threads along x, but gfx942"));
    assert_eq!(nvidia.check_grid([u64::MAX, u64::MAX, 0]), Ok(()));
}

/// `m` is a matrix, and `x` and `y` are matrices of vectors.
fn on_buffer<T>(rest: &str, name: &str, ask: impl Fn(&LaunchLimits, &Parameter<'_>) -> T) -> T {
    let owned = kernel_of("input m: u8 rank 2, input x: u8x4 rank 2, output y: u8x4 rank 2", rest);
    let kernel = owned.kernel();
    ask(&LaunchLimits::of(&kernel), &kernel.parameters().find(|it| it.name == name).unwrap())
}

#[test]
fn items_are_limited_by_what_counts_them() {
    let (any, length, in_info, offsets) = (u64::MAX, ALL_32 - 1, (1 << 30) - 1, 1 << 30);
    for (rest, most) in [
        ("{}", [any, any]),
        ("{ let v = load x, 0 }", [length, any]),
        ("{ let v = load.unchecked x, 0 }", [any, any]),
        ("unchecked { let v = load x, 0 }", [any, any]),
        ("unchecked { let v = load.checked x, 0 }", [length, any]),
        ("unchecked { let n = len y }", [any, length]),
        ("unchecked { let s = slice x, 1, 2 }", [length, any]),
        ("unchecked { write_global y, @thread_pos, 1 }", [any, length]),
        ("convention cubecl { let v = load x, 0 }", [in_info, any]),
        ("index u64 { let v = load x, 0 }", [1 << 63, any]),
        ("{;let b: u8 = view x;let w: u64 = view b;let v = load w, 0;}", [length / 4, any]),
        ("unchecked {;let b: u8 = view x;let v = load b, 0;}", [any, any]),
        ("{ let i = index_offset x, 0, 0, 2, y }", [offsets, offsets]),
        ("unchecked {;let v: u8x4 = read_array x, 0;write_global_custom y;}", [offsets, offsets]),
    ] {
        for (name, most) in ["x", "y"].into_iter().zip(most) {
            on_buffer(rest, name, |limits, buffer| {
                let passes = |items| limits.check_buffer(buffer, items, &[], &[]).is_ok();
                assert_eq!(limits.items(buffer), most, "`{name}` in {rest}");
                assert!(passes(most) && !most.checked_add(1).is_some_and(passes), "{rest}");
            });
        }
    }
}

#[test]
fn shapes_and_strides_are_limited_by_what_reads_them() {
    let (shape, offset) = ("{ let n = shape x, 0 }", "{ let i = index_offset x, 0, 0, 2, y }");
    let map = "{ let t = tensor_map m, 4, 16, 0 }";
    for (rest, shape, strides, refusal) in [
        ("{ let v = load x, 0 }", [ALL_32, 1], [ALL_32, 1], ""),
        (shape, [ALL_32 - 1, 4], [ALL_32 - 1, 1], ""),
        (shape, [ALL_32, 4], [0, 1], "a shape allows"),
        (shape, [1, 4], [ALL_32, 1], "a stride allows"),
        (offset, [2, 4], [ALL_32 - 4, 1], ""),
        (offset, [2, 4], [ALL_32 - 3, 1], "an offset allows"),
        (offset, [3, 0], [ALL_32 - 1, 1], ""),
        (map, [1 << 31, 16], [16, 1], ""),
        (map, [(1 << 31) + 1, 16], [16, 1], "a tensor map allows"),
    ] {
        let name = if rest == map { "m" } else { "x" };
        let checked =
            on_buffer(rest, name, |limits, it| limits.check_buffer(it, 1, &shape, &strides));
        let said = checked.err().map(|it| it.to_string()).unwrap_or_default();
        assert!(said.contains(refusal) && said.is_empty() == refusal.is_empty(), "{rest}: {said}");
    }
}

#[test]
fn wide_indices_lift_the_limits_and_widen_the_arguments() {
    let owned =
        kernel_of("output y: u8 rank 1", "block 1024 index u64 { store y, @absolute_pos, 1 }");
    assert_eq!(limits(&owned, "sm_90").check_grid([1 << 30, 4, 4]), Ok(()));
    let (parameter, dimension) = (0, 0);
    assert!(owned.kernel().arguments().map(|it| (it.offset, it.size, it.kind)).eq([
        (0, 8, ArgumentKind::Pointer { parameter }),
        (8, 8, ArgumentKind::WideLength { parameter }),
        (16, 8, ArgumentKind::WideShape { parameter, dimension }),
        (24, 8, ArgumentKind::WideStride { parameter, dimension }),
    ]));
}

#[test]
fn a_buffer_is_aligned_for_its_widest_view() {
    let rest = "{;let s = slice x, 4, 8;let w: f64x4 = view s;let b: u8 = view y;}";
    let alignments = ["m", "x", "y"].map(|name| on_buffer(rest, name, LaunchLimits::alignment));
    assert_eq!(alignments, [1, 16, 4]);
}

#[test]
fn an_array_that_is_sized_at_launch_comes_after_all_other_shared_memory() {
    let body = "{;let late: f32x2 = shared n;let fixed: u8 = shared 33;barrier_wait 1, 64;}";
    let owned = kernel_of("scalar a: f32, scalar n: u32", body);
    let kernel = owned.kernel();
    assert_eq!(kernel.launch_shared().map(|it| (it.parameter, it.item.size())), Some((1, 8)));
    // AMD counts the arrivals at named barriers in shared memory.
    for (target, before, most) in [("sm_90", 64, 227 << 10), ("gfx942", 128, 64 << 10)] {
        let (entry, items) = (Entry::new(&kernel, chip(target)), (most - before) / 8);
        assert_eq!(
            [0, items].map(|it| entry.dynamic_shared_bytes_with(it)),
            [Ok(before), Ok(most)]
        );
        for too_many in [items + 1, u32::MAX] {
            let refusal = entry.dynamic_shared_bytes_with(too_many).unwrap_err().to_string();
            assert!(
                refusal.ends_with(&format!("bytes of shared memory, but {target} allows {most}")),
                "{refusal}"
            );
        }
    }
}

#[test]
fn matrices_and_tensor_maps_need_more_alignment_than_items() {
    let owned = kernel_of(
        "input t: f32 rank 2, input x: f32, output y: f32",
        "{;let m = tensor_map t, 4, 8, 0;\
        let s = slice x, 8, 999;let c: f32 = matrix.accumulator.row_major 16, 16, 16;c = matrix_load s, 16;}",
    );
    let (kernel, limits) = (owned.kernel(), limits(&owned, "sm_90"));
    assert_eq!(Vec::from_iter(kernel.parameters().map(|it| limits.alignment(&it))), [16, 32, 4]);
}

#[test]
fn an_input_counts_as_written_only_if_something_writes_it() {
    let is_written = |rest| on_buffer(rest, "x", LaunchLimits::writes);
    assert!(!is_written("{;let v = load x, 0;let n = len x;}"));
    assert!(is_written("{;let s = slice x, 1, 2;let b: u8 = view s;store b, 0, 1;}"));
    assert!(is_written("{;let w: u32 = view x;atomic_add.relaxed.gpu w, 0, 1;}"));
    assert!(on_buffer("{;}", "y", LaunchLimits::writes));
}
