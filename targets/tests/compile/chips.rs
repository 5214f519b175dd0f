//! The chip table, and what each chip refuses.

use crate::{chip, kernel, ptx};
use scopegen::Target;

#[test]
fn names_read_as_people_write_them() {
    Target::ALL.iter().for_each(|target| assert_eq!(chip(&target.name().to_uppercase()), *target));
    assert_eq!(chip("gfx942:sramecc+:xnack-"), chip("gfx942"));
    for unknown in
        ["", "sm_70", "sm_90:xnack-", "gfx942:fast", "gfx942:xnack", "gfx942:xnack+:xnack-"]
    {
        assert!(unknown.parse::<Target>().unwrap_err().to_string().contains("sm_75 sm_80"));
    }
}

#[test]
fn a_chip_outside_the_table_gets_the_nearest_lower_target_without_a_suffix() {
    let target = |major, minor| Target::for_compute_capability(major, minor).map(Target::name);
    assert_eq!([target(7, 0), target(8, 7), target(9, 0)], [None, Some("sm_86"), Some("sm_90")]);
    assert_eq!([target(10, 3), target(13, 0)], [Some("sm_100"), Some("sm_120")]);
}

#[test]
fn what_a_chip_lacks_is_refused_by_name_and_the_next_one_takes_it() {
    for (rest, lacking, cause, able) in [
        ("{ let m: bf16 = matrix.a 16, 16, 16 }", "sm_75", "bf16", "sm_80"),
        ("{ let v: i8x16 = local; let w = mma v, v, 0 }", "sm_75", "tile products", "sm_80"),
        ("{ let v: f8e5m2x16 = local; let w = mma v, v, 0 }", "sm_86", "fp8 products", "sm_89"),
        ("{ commit_copies }", "sm_75", "asynchronous copies", "sm_80"),
        ("cluster 2 {}", "sm_89", "clusters", "sm_90"),
        ("{ async_fence }", "sm_89", "tensor copies", "sm_90"),
        ("{ commit_products }", "sm_90", "warp-group products", "sm_90a"),
        ("{ let s: u32 = shared 16385 }", "sm_75", "65540 bytes of shared memory", "sm_80"),
    ] {
        let message = ptx(rest, lacking).unwrap_err().to_string();
        assert!(message.contains(lacking) && message.contains(cause), "{message}");
        assert!(ptx(rest, able).is_ok(), "{rest}");
    }
}

#[test]
fn a_launch_that_the_driver_would_refuse_is_refused() {
    for (rest, cause) in [
        ("block 33, 32 {}", "1056 threads in a block"),
        ("block 1, 1, 65 {}", "65 threads along a block's z"),
        ("cluster 3, 3 {}", "9 blocks in a cluster"),
    ] {
        let message = ptx(rest, "sm_90").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn shared_memory_is_the_launchers_to_supply_only_past_48_kib() {
    for (words, dynamic) in [(12288, 0), (12289, 49156)] {
        let owned = kernel(&format!("{{ let s: u32 = shared {words}; store s, a, a }}"));
        let (kernels, mut workspace, mut output) = ([owned.kernel()], [0; 4096], [0; 4096]);
        let module =
            scopegen::compile(&kernels, chip("sm_90"), &mut workspace, &mut output).unwrap();
        let entry = module.entries().next().unwrap();
        assert_eq!((entry.shared_bytes(), entry.dynamic_shared_bytes()), (4 * words, dynamic));
    }
}

#[test]
fn a_module_needs_kernels_with_names_of_their_own() {
    let owned = kernel("{}");
    let refusal = |kernels: &[_]| {
        scopegen::compile(kernels, chip("sm_90"), &mut [0; 4096], &mut [0; 4096]).unwrap_err()
    };
    assert!(refusal(&[]).to_string().contains("no kernel"));
    assert_eq!(refusal(&[owned.kernel(); 2]).kernel(), Some(1));
}

#[test]
fn a_one_sided_fence_asks_no_newer_driver_than_the_chip_does() {
    for (name, version, fence) in
        [("sm_90", "7.8", "fence.acq_rel.gpu"), ("sm_100", "8.6", "fence.acquire.gpu")]
    {
        let code = ptx("{ fence.acquire.gpu }", name).unwrap();
        assert!(code.starts_with(&format!(".version {version}")) && code.contains(fence), "{code}");
    }
}

const TENSOR_DECLARATIONS: &str =
    "let all: f32 = shared.aligned 256; let m: u64 = shared 1; let map = tensor_map x, 4, 16, 0";

/// Copies a box of 256 bytes in and out, at `start` in a shared array of 1,024.
fn tensor_copies(options: &str, start: &str, name: &str) -> String {
    let copies = "tensor_load part, map, 0, 0, m; async_fence; tensor_store part, map, 0, 0; commit_stores; wait_stores 0";
    let rest = format!(
        "convention cubecl {options} {{ {TENSOR_DECLARATIONS}; let part = slice all, {start}, 256; {copies} }}"
    );
    ptx(&rest, name).unwrap()
}

#[test]
fn a_wait_for_tensor_stores_lasts_until_they_have_written() {
    assert!(tensor_copies("", "0", "sm_90").contains("cp.async.bulk.wait_group 0;"));
}

#[test]
fn an_async_fence_covers_global_memory_wherever_that_can_matter() {
    for (options, copy, other, is_covered) in [
        ("", "tensor_load all, map, 0, 0, m", "store y, 0, 1", true),
        ("no_alias", "tensor_load all, map, 0, 0, m", "store x, 0, 1", true),
        ("no_alias", "tensor_load all, map, 0, 0, m", "let b = load.acquire.gpu n, 0", true),
        ("no_alias", "tensor_store all, map, 0, 0", "let b = load x, 0", true),
        ("no_alias", "tensor_load all, map, 0, 0, m", "store y, 0, 1", false),
        ("", "tensor_load all, map, 0, 0, m", "let b = load x, 0", false),
        ("", "tensor_store all, map, 0, 0", "store all, 0, 1", false),
    ] {
        let rest = format!(
            "convention cubecl {options} {{ {TENSOR_DECLARATIONS}; {other}; async_fence; {copy} }}"
        );
        assert_eq!(
            ptx(&rest, "sm_90").unwrap().contains("fence.proxy.async;"),
            is_covered,
            "{rest}"
        );
    }
}

#[test]
fn a_run_of_group_products_has_one_check_after_it_and_no_branch() {
    let product = |start| {
        format!("let f{start} = slice all, {start}, 1024; group_mma sums, f{start}, all, true")
    };
    let declarations =
        "let all: f16x8 = shared.aligned 1024; let sums: f32 = accumulator 16; let b = add a, 2";
    let rest = format!(
        "block 128 {{ {declarations}; {}; {}; commit_products; wait_products 0 }}",
        product("a"),
        product("b")
    );
    let code = ptx(&rest, "sm_90a").unwrap();
    let check = "[%null], 0;";
    assert_eq!([check, "trap"].map(|it| code.matches(it).count()), [1, 0], "{code}");
    assert!(
        code.find(check) > code.find("commit_group") && code.find(check) < code.find("wait_group")
    );
}

#[test]
fn a_blocks_own_tensor_load_says_so_where_the_chip_knows_how() {
    for (name, space) in [("sm_90", "cluster"), ("sm_100", "cta"), ("sm_120", "cta")] {
        let code = tensor_copies("", "0", name);
        assert!(code.contains(&format!("tensor.2d.shared::{space}.global")), "{code}");
    }
}

#[test]
fn a_checked_tensor_copy_faults_rather_than_leave_its_array() {
    for (options, start, traps) in
        [("", "192", 0), ("", "224", 2), ("", "a", 2), ("unchecked", "a", 0)]
    {
        let code = tensor_copies(options, start, "sm_90");
        assert_eq!(code.matches(" trap;").count(), traps, "{code}");
    }
}

#[test]
fn a_shared_atomic_that_ptxas_makes_a_loop_of_seems_to_differ_between_lanes() {
    for (item, op, is_disguised) in
        [("f32", "add", true), ("u64", "and", true), ("u64", "swap", false), ("u32", "add", false)]
    {
        let rest = format!("{{ let s: {item} = shared 2; atomic_{op}.relaxed.block s, 1, 1 }}");
        assert_eq!(ptx(&rest, "sm_90").unwrap().contains("[%at+"), is_disguised, "{rest}");
    }
}
