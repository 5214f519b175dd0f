//! The products of tiles and of warp groups, and the latter's accumulators.

use super::Printer;
use scopegen_core::ir::Elem;
use scopegen_core::ssa::{Factors, Node, Value};

/// The first PTX version with `mma` on 8-bit floats, and with `wgmma` on integers of both signs, times ten.
const MORE_FACTORS_VERSION: u8 = 84;
const DEPTH_BYTES: u32 = 32;

impl Printer<'_, '_> {
    pub(super) fn declare_accumulator(&mut self, value: Value, node: &Node) {
        let count = node.immediates[0];
        self.out
            .text("\t.reg .b32 %a")
            .decimal(value.index())
            .text("_<")
            .decimal(count)
            .text(">;\n");
        for register in 0..count {
            self.zero_apart(value, register);
            self.end();
        }
    }

    pub(super) fn read_accumulator(&mut self, value: Value, node: &Node) {
        self.move_to(value).out.text(", ");
        self.accumulator(node.arguments[0], node.immediates[0]).end();
    }

    pub(super) fn write_accumulator(&mut self, node: &Node) {
        self.out.text("\tmov.b32 ");
        self.accumulator(node.arguments[0], node.immediates[0]).then(node.arguments[1]).end();
    }

    pub(super) fn accumulator(&mut self, declaration: Value, register: u32) -> &mut Self {
        self.out.text("%a").decimal(declaration.index()).text("_").decimal(register);
        self
    }

    pub(super) fn mma(&mut self, value: Value, node: &Node) {
        let (function, Factors { elems: [a, b], .. }) =
            (self.function, Factors::from_bits(node.immediates[0]));
        if a.is_fp8() {
            self.version = self.version.max(MORE_FACTORS_VERSION);
        }
        self.out.text("\tmma.sync.aligned.m16n8k").decimal(DEPTH_BYTES / a.size()).text(".row.col");
        self.out.text(sum_type(a)).text(factor_type(a)).text(factor_type(b));
        self.out.text(sum_type(a)).text(" ");
        self.vector(function.parts(value));
        for list in node.arguments {
            self.out.text(", ");
            self.vector(function.list(list));
        }
        self.end();
    }

    pub(super) fn group_mma(&mut self, node: &Node) {
        let (function, [sums, words, list]) = (self.function, node.arguments);
        let Factors { elems: [a, b], transposed } = Factors::from_bits(node.immediates[0]);
        if a != b && a.is_integer() {
            self.version = self.version.max(MORE_FACTORS_VERSION);
        }
        let registers = function[sums].immediates[0];
        let [first, second, rest] = function[list].arguments;
        let is_in_registers = words != Value::NONE;
        let keeps_sums = if is_in_registers { second } else { function[rest].arguments[0] };
        let may_discard = function[keeps_sums].constant() != Some(1);
        if may_discard {
            self.out.text("\t{ .reg .pred %keep;\n");
            self.disguise_condition("%keep", keeps_sums);
        }
        self.out.text("\twgmma.mma_async.sync.aligned.m64n").decimal(2 * registers);
        self.out.text("k").decimal(DEPTH_BYTES / a.size());
        self.out.text(sum_type(a)).text(factor_type(a)).text(factor_type(b));
        for register in 0..registers {
            self.out.text(if register == 0 { " {" } else { ", " });
            self.accumulator(sums, register);
        }
        self.out.text("}, ");
        if is_in_registers {
            self.vector(function.list(words)).then(first);
        } else {
            self.operand(first).then(second);
        }
        if may_discard {
            self.out.text(", %keep");
        } else {
            self.then(keeps_sums);
        }
        // Only floats could be negated, and only those of 16 bits in shared memory transposed.
        if a.is_float() {
            self.out.text(", 1, 1");
        }
        if a.size() == 2 {
            for is_transposed in &transposed[usize::from(is_in_registers)..] {
                self.out.text(if *is_transposed { ", 1" } else { ", 0" });
            }
        }
        self.out.text(if may_discard { "; }\n" } else { ";\n" });
    }
}

const fn sum_type(factor: Elem) -> &'static str {
    if factor.is_integer() { ".s32" } else { ".f32" }
}

const fn factor_type(factor: Elem) -> &'static str {
    match factor {
        Elem::I8 => ".s8",
        Elem::U8 => ".u8",
        Elem::F8E4M3 => ".e4m3",
        Elem::F8E5M2 => ".e5m2",
        Elem::BF16 => ".bf16",
        Elem::F32 => ".tf32",
        _ => ".f16",
    }
}
