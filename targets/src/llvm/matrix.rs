//! The product into 16×16 sums: MFMA on CDNA, WMMA on RDNA.

use super::Printer;
use super::template::Piece::{Shape, Text};
use crate::target::Features;
use scopegen_core::ir::Elem;
use scopegen_core::ssa::{Fragment, Node};

impl Printer<'_, '_> {
    pub(super) fn matrix_product(&mut self, node: &Node) {
        let [a, b, c] = node.arguments;
        let [first, second] = Fragment::pair(node.immediates[0]).map(|it| it.elem);
        let is_mfma = self.target.has(Features::MFMA);
        let intrinsic = match (first, second) {
            (Elem::F16, _) if !is_mfma => "wmma.f32.16x16x16.f16",
            _ if !is_mfma => "wmma.f32.16x16x16.bf16",
            (Elem::I8, _) => "mfma.i32.16x16x32.i8",
            (Elem::F8E4M3, Elem::F8E4M3) => "mfma.f32.16x16x32.fp8.fp8",
            (Elem::F8E4M3, _) => "mfma.f32.16x16x32.fp8.bf8",
            (Elem::F8E5M2, Elem::F8E4M3) => "mfma.f32.16x16x32.bf8.fp8",
            (Elem::F8E5M2, _) => "mfma.f32.16x16x32.bf8.bf8",
            (Elem::F32, _) => "mfma.f32.16x16x8.xf32",
            (Elem::BF16, _) => "mfma.f32.16x16x16bf16.1k",
            _ => "mfma.f32.16x16x16f16",
        };
        let modifiers = if is_mfma { ", i32 0, i32 0, i32 0" } else { "" };
        let words = self.gather("$v.a.words", a);
        self.gather("$v.b.words", b);
        let sums = self.gather("$v.c", c);
        let elements = 2 * self.function.list(a).count() as u32;
        let factor = match first {
            Elem::F16 => Shape("half", elements),
            Elem::BF16 => Shape("i16", elements),
            Elem::F32 => Shape("float", 2),
            _ => Text("i64"),
        };
        self.print_with(
            "$v.a = bitcast $0 $v.a.words to $1
             $v.b = bitcast $0 $v.b.words to $1
             $v = call $2 @llvm.amdgcn.$3($1 $v.a, $1 $v.b, $2 $v.c$4)",
            &[words, factor, sums, Text(intrinsic), Text(modifiers)],
        );
        self.scatter(sums);
    }
}
