//! Instructions on several numbers in one register.

use super::Printer;
use scopegen_core::ssa::{Node, Type, Value, op};

/// The conversions of 8-bit floats came to sm_89 later than to the chips after it.
const FP8_VERSION_ON_ADA: u8 = 81;
const FIRST_CAPABILITY_AFTER_ADA: u32 = 90;

impl Printer<'_, '_> {
    #[inline(never)]
    pub(super) fn packed(&mut self, op: op::Pair, value: Value, node: &Node) {
        use op::Pair::*;
        let ([a, b, c], is_other_kind) = (node.arguments, node.immediates[0] == 1);
        if matches!(op, PairToFp8 | PairFromFp8)
            && self.target.0.capability < FIRST_CAPABILITY_AFTER_ADA
        {
            self.version = self.version.max(FP8_VERSION_ON_ADA);
        }
        let stem = match op {
            PairAdd => "add.rn",
            PairSub => "sub.rn",
            PairMul => "mul.rn",
            PairFma => "fma.rn",
            PairMin => "min",
            PairMax => "max",
            DotBytes => {
                self.out.text(if is_other_kind { "\tdp4a.s32.s32 " } else { "\tdp4a.u32.u32 " });
                return self.end_with([value, a, b, c]);
            }
            PairToFp8 => {
                self.out.text("\t{ .reg .b16 %x; cvt.rn.satfinite.");
                self.out.text(if is_other_kind { "e5m2" } else { "e4m3" }).text("x2.f32 %x");
                self.then(b).then(a).out.text("; cvt.u32.u16 ");
                self.operand(value).out.text(", %x; }\n");
                return;
            }
            PairFromFp8 => {
                self.out.text("\t{ .reg .b16 %x; cvt.u16.u32 %x");
                self.then(a).out.text("; cvt.rn.f16x2.e4m3x2 ");
                self.operand(value).out.text(", %x; }\n");
                return;
            }
        };
        self.on_halves(stem, if is_other_kind { ".bf16x2 " } else { ".f16x2 " }, value, node);
    }

    /// The instruction takes neither a constant nor one float for both halves, so those are moved first.
    fn on_halves(&mut self, stem: &str, ty: &str, value: Value, node: &Node) {
        let arguments = || (0..).zip(node.arguments).filter(|it| it.1 != Value::NONE);
        let is_moved = node.arguments.map(|it| {
            it != Value::NONE && (self.function[it].ty() != Type::I32 || !self.registers.has(it))
        });
        let has_moves = is_moved.contains(&true);
        self.out.text(if has_moves { "\t{ .reg .b32 %x<3>; " } else { "\t" });
        for (place, argument) in arguments().filter(|it| is_moved[it.0 as usize]) {
            let copies = 32 / self.function[argument].ty().bits() as usize;
            self.out.text("mov.b32 %x").decimal(place).text(", ");
            self.vector(core::iter::repeat_n(argument, copies)).out.text("; ");
        }
        self.out.text(stem).text(ty);
        self.operand(value);
        for (place, argument) in arguments() {
            match is_moved[place as usize] {
                true => _ = self.out.text(", %x").decimal(place),
                false => _ = self.then(argument),
            }
        }
        self.out.text(if has_moves { "; }\n" } else { ";\n" });
    }
}
