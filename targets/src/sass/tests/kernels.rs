//! Kernels that between them reach every part of selection.

use crate::machine::tests::each;
use scopegen_core::ir::KernelBuf;
use scopegen_core::text;
use std::vec::Vec;
use std::{format, vec};

pub(super) type Owned = KernelBuf<Vec<u8>>;

/// `;` ends a line.
pub(super) fn parse(source: &str) -> Owned {
    let source = format!("scopegen 1\n{}", source.replace(';', "\n"));
    let mut storage = vec![0; text::storage_bound(&source)];
    let mut workspace = vec![0; text::workspace_bound(&source)];
    let parsed = text::parse(&source, &mut storage, &mut workspace);
    let parsed = parsed.unwrap_or_else(|error| panic!("{error}"));
    KernelBuf::new(&parsed, vec![0; parsed.body().storage_size()]).unwrap()
}

/// A kernel that holds `count` numbers and predicates across `body`, which may use the first of each.
pub(super) fn crowded(name: &str, count: usize, body: &str) -> Owned {
    parse(&format!(
        "kernel {name}(input x: u64, input h: f16, output y: u64, output z: f32, scalar n: u32) block 64 {{
        let a = load x, @thread_pos; {} {body}; {} store y, @thread_pos, a; }}",
        each(count, "let v# = mul a, 1#1; a = xor a, v#; let c# = gt a, 7#;"),
        each(count, "a = fma a, v#, 3; a = select c#, a, v#;"),
    ))
}

pub(super) const BODIES: [&str; 12] = [
    "let i: u32 = cast v1; v0 = load x, i; store y, i, v2",
    "for i in 0..n { v0 = add v0, v1; a = select c0, a, v0 }",
    "for i in 0..@thread_pos { v0 = load x, i; if c0 { v1 = add v1, v0; continue }; v2 = add v2, v1 }",
    "for i in 0..n { for j in 0..@thread_pos { v0 = add v0, v1; let stop = eq v0, v2; if stop { return } } }",
    "loop { v0 = div v0, v1; let stop = lt v0, v2; if stop { break }; c0 = gt v0, v1 }",
    "if c0 { v0 = mul_high v1, v2 } else { v1 = warp_sum v0 }",
    "if c0 { let t = load x, 5; store y, n, t; v1 = copy t }; barrier",
    "let p: f64 = cast v0; let q: f64 = cast v1; p = div p, q; p = sqrt p; v2 = cast p",
    "let p: f32 = cast v0; let q: f32 = cast v1; p = div p, q; p = sqrt p; p = sin p; v2 = cast p",
    "let near: u64 = shared 8; v0 = atomic_max.relaxed.block near, 1, v1; loop { v1 = load.acquire.gpu y, 0; let set = ne v1, 0; if set { break } }; v2 = warp_sum v2",
    "let own: u64 = local_array 300; let i: u32 = cast v1; store own, i, v0; v2 = load own, n",
    "let l: f16 = matrix.a 16, 16, 16; let r: f16 = matrix.b 16, 16, 16; let m: f32 = matrix.accumulator 16, 16, 16
    for i in 0..n { l = matrix_load h, 16; r = matrix_load h, n; m = matrix_mul_add l, r, m }; matrix_store z, 16, m",
];
