use super::derive;
use scopegen::ir::{Constant, Elem};
use scopegen_harness::launch::Binding;
use scopegen_harness::sg;

/// For an `x` of 10 rows of 100, a `y` of `outputs` items, and `n` = 300. `;` ends a statement.
fn grid(attributes: &str, outputs: u64, body: &str) -> Option<[u32; 3]> {
    let heading = "kernel k(input x: u32 rank 2, output y: u32, scalar n: u32)";
    let text = format!("scopegen 1\n{heading} {attributes} {{\n{}\n}}", body.replace(';', "\n"));
    let kernel = sg::read(&text).unwrap_or_else(|error| panic!("{body}: {error}")).kernel;
    let bindings = [
        Binding::Buffer {
            allocation: 0,
            length: 1000,
            shape: vec![10, 100],
            strides: vec![100, 1],
        },
        Binding::flat(1, outputs),
        Binding::Scalar(Constant::from_bits(Elem::U32, 300)),
    ];
    derive(&kernel.kernel(), &bindings, 32)
}

#[test]
fn a_grid_along_x_reaches_the_last_block_with_work() {
    for (outputs, blocks, body) in [
        (1000, 16, "store y, @absolute_pos, 1"),
        (0, 0, "store y, @absolute_pos, 1"),
        (1000, 16, "store y, @absolute_pos_x, 1"),
        (1000, 16, "let i = fma @block_pos, @block_size, @thread_pos; store y, i, 1"),
        (1000, 16, "let i = sub 999, @absolute_pos; store y, i, 1"),
        (1000, 16, "write_global y, @absolute_pos, 1:u32"),
        (1000, 4, "for k in 0..4 { let i = fma @absolute_pos, 4, k; store y, i, 1 }"),
        (1000, 1, "for k in 0..20 { let i = fma @absolute_pos, 20, k; store y, i, 1 }"),
        (10, 10, "let first = eq @thread_pos, 0; if first { store y, @block_pos, 1 }"),
        (10, 5, "let row = div @absolute_pos, @warp_size; store y, row, 1"),
        (1000, 10, "for c in @thread_pos..100 step 64 { let i = fma @block_pos, 100, c; store y, i, 1 }"),
        (1, 5, "let inside = lt @absolute_pos, n; if inside { atomic_add.relaxed.gpu y, 0, 1 }"),
        (1, 5, "let past = ge @absolute_pos, n; if past { return }; atomic_add.relaxed.gpu y, 0, 1"),
        (1, 5, "let last = eq @absolute_pos, n; if last { store y, 0, 1 }"),
        (1, 5, "let past = ge @absolute_pos, n; if past { } else { store y, 0, 1 }"),
        (1, 16, "let v = load x, @absolute_pos; atomic_add.relaxed.gpu y, 0, v"),
        (4, 16, "early_return x, @absolute_pos; let v = load x, @absolute_pos; atomic_add.relaxed.gpu y, v, 1"),
        (1, 5, "let all = mul @grid_size, 64; for i in @absolute_pos..n step all { atomic_add.relaxed.gpu y, 0, i }"),
        (1, 16, "let items = copy 1:u32; for d in 0..@rank { let size = shape x, d; items = mul items, size }
                 let inside = lt @absolute_pos, items; if inside { atomic_add.relaxed.gpu y, 0, 1 }"),
        (1, 16, "let s: u32 = shared 64; let v = load x, @absolute_pos; store s, @thread_pos, v; barrier
                 let sum: u32 = local; for i in 0..64 { let w = load s, i; sum = add sum, w }
                 atomic_add.relaxed.gpu y, 0, sum"),
        (1000, 16, "let start = mul @block_pos, 64; let end = add start, 64; let own = slice y, start, end
                    store own, @thread_pos, 1"),
        (1000, 1, "for i in @thread_pos..1000 step 64 { store y, i, 1 }"),
        (1000, 63, "let bytes: u8 = view y; store bytes, @absolute_pos, 1"),
        (1024, 4, "let quads: u32x4 = view y; let v: u32x4 = local; store quads, @absolute_pos, v"),
        (1000, 4, "for k in 3..-1 step -1 { let j: u32 = cast k; let i = fma @absolute_pos, 4, j; store y, i, 1 }"),
        (1, 8, "switch @block_pos {; case 2 { store y, 0, 1 }; case 7 { store y, 0, 2 }; }"),
    ] {
        assert_eq!(grid("block 64", outputs, body), Some([blocks, 1, 1]), "{body}");
    }
}

#[test]
fn a_kernel_with_wide_indices_gets_a_grid_of_more_threads_than_32_bits_count() {
    let each = "store y, @absolute_pos, 1";
    assert_eq!(grid("block 256 index u64", 5 << 30, each), Some([5 << 22, 1, 1]));
    assert_eq!(grid("block 256", 5 << 30, each), None);
}

#[test]
fn blocks_and_clusters_of_any_shape_are_counted() {
    let each = "store y, @absolute_pos, 1";
    assert_eq!(grid("block 16, 16", 1000, each), Some([4, 1, 1]));
    assert_eq!(grid("block 64 cluster 3", 1000, each), Some([18, 1, 1]));
    let guarded = "let inside = lt @absolute_pos_x, 100; let above = lt @absolute_pos_y, 10
        inside = and inside, above
        if inside { let i = fma @absolute_pos_y, 100, @absolute_pos_x; store y, i, 1 }";
    assert_eq!(grid("block 8, 4", 1000, guarded), Some([13, 3, 1]));
}

#[test]
fn no_grid_is_given_where_more_blocks_would_change_the_result() {
    for body in [
        "let v = load x, @absolute_pos; atomic_add.relaxed.gpu y, v, 1",
        "let v = load x, @absolute_pos; store y, v, 1",
        "let v = load x, @absolute_pos; atomic_min.relaxed.gpu y, 0, v",
        "let v = load x, @absolute_pos; v = add v, 1; atomic_add.relaxed.gpu y, 0, v",
        "let i = rem @absolute_pos, n; store y, i, @absolute_pos",
        "switch @block_pos {; case 2 { }; default { atomic_add.relaxed.gpu y, 0, 1 }; }",
        "let b: i32 = cast @block_pos; for k in b..0 step -1 { atomic_add.relaxed.gpu y, 0, 1 }",
        "let i = fma @absolute_pos_y, 100, @absolute_pos_x; store y, i, 1",
        "let i = fma @block_pos_y, @grid_size_x, @block_pos_x; store y, i, @block_pos_y",
        "let i = add @absolute_pos, @block_pos_y; store y, i, 1",
        "for r in 0..10 { let i = fma r, 100, @absolute_pos; store y, i, r }",
        "store y, @absolute_pos, 1; let i = add @absolute_pos, 500; store y, i, 2",
        "let i = add @absolute_pos, 500; let v = load x, i; atomic_add.relaxed.gpu y, 0, v
         v = load x, @absolute_pos; atomic_add.relaxed.gpu y, 0, v",
        "let end = mul @grid_size, 64; let i = sub end, @absolute_pos; store y, i, 1",
        "let ticket = atomic_add.relaxed.gpu x, 0, 1; store y, ticket, 1",
        "let hash = mul @absolute_pos, 2654435761; let hit = lt hash, 5000; if hit { store y, 0, 1 }",
        "let byte: u8 = cast @block_pos; let hit = eq byte, 0; if hit { atomic_add.relaxed.gpu y, 0, 1 }",
        "let i = copy @absolute_pos; for k in 0..n { store y, i, 1; i = div i, 2 }",
        "let s: u32 = shared 1; for k in 0..n { let v = load s, 0; atomic_add.relaxed.gpu y, 0, v
         store s, 0, @block_pos }",
        "for i in @absolute_pos..n step 128 { atomic_add.relaxed.gpu y, 0, i }",
        "let past = ge @absolute_pos, n; if past { return }; let i = copy @absolute_pos
         loop { let done = ge i, n; if done { break }; atomic_add.relaxed.gpu y, 0, i; i = add i, 128 }",
        "let end = load x, 0; let inside = lt @absolute_pos, end; if inside { store y, 0, 1 }",
    ] {
        assert_eq!(grid("block 64", 1000, body), None, "{body}");
    }
}
