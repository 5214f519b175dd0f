//! The 16×16×16 product: MFMA on CDNA, WMMA on RDNA.

use super::Printer;
use super::template::Piece::{Shape, Text};
use crate::target::Features;
use scopegen_core::ir::Elem;
use scopegen_core::ssa::{Fragment, Node};

impl Printer<'_, '_> {
    pub(super) fn matrix_product(&mut self, node: &Node) {
        let [a, b, c] = node.arguments;
        let is_bf16 = Fragment(node.immediates[0] as u16).matrix().elem == Elem::BF16;
        let (intrinsic, modifiers) = match (self.target.has(Features::MFMA), is_bf16) {
            (true, false) => ("mfma.f32.16x16x16f16", ", i32 0, i32 0, i32 0"),
            (true, true) => ("mfma.f32.16x16x16bf16.1k", ", i32 0, i32 0, i32 0"),
            (false, false) => ("wmma.f32.16x16x16.f16", ""),
            (false, true) => ("wmma.f32.16x16x16.bf16", ""),
        };
        let words = self.gather("$v.a.words", a);
        self.gather("$v.b.words", b);
        let sums = self.gather("$v.c", c);
        let elements = 2 * self.function.list(a).count() as u32;
        let factor = Shape(if is_bf16 { "i16" } else { "half" }, elements);
        self.print_with(
            "$v.a = bitcast $0 $v.a.words to $1
             $v.b = bitcast $0 $v.b.words to $1
             $v = call $2 @llvm.amdgcn.$3($1 $v.a, $1 $v.b, $2 $v.c$4)",
            &[words, factor, sums, Text(intrinsic), Text(modifiers)],
        );
        self.scatter(sums);
    }
}
