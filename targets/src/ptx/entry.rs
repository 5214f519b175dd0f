//! The start of an entry: its signature, its declarations, and the values known on entry.

use super::Printer;
use super::registers::{Class, immediate};
use crate::Vendor;
use crate::limits::declared_shared_bytes;
use crate::output::Padded;
use scopegen_core::ir::{Extension, Kernel};
use scopegen_core::ssa::{Kind, Node, Opcode, Special, Value, Width, op};
use scopegen_core::table;

const REGISTERS_PER_BLOCK: u32 = 64 << 10;
const REGISTERS_PER_THREAD: u32 = 255;
/// More bytes of arguments than this need PTX 8.1. ptxas counts as if they started at address 0.
const FEW_ARGUMENT_BYTES: u32 = 4352;
const MANY_ARGUMENTS_VERSION: u8 = 81;

impl Printer<'_, '_> {
    pub(super) fn heading(&mut self, kernel: &Kernel<'_>) {
        let out = self.out.text("\n.visible .entry ").text(kernel.name()).text("(");
        let mut maps = 0..;
        for (number, argument) in (0..).zip(kernel.arguments()) {
            if argument.offset + argument.size > FEW_ARGUMENT_BYTES {
                self.version = self.version.max(MANY_ARGUMENTS_VERSION);
            }
            if number > 0 {
                out.text(",");
            }
            if argument.kind.tensor_map().is_some() {
                out.text("\n\t.param .align 64 .b8 $map").decimal(maps.next().unwrap_or(0));
                out.text("[128]");
            } else {
                out.text("\n\t.param .u").decimal(argument.size * 8).text(" $p").decimal(number);
            }
        }
        out.text("\n)\n");
        self.size_directive(".reqntid ", kernel.block_size());
        if kernel.cluster_size() != [1; 3] {
            self.size_directive(".explicitcluster\n.reqnctapercluster ", kernel.cluster_size());
        }
        if self.function.extensions.contains(Extension::RegisterReallocation) {
            // ptxas ignores reallocation unless it knows what a thread starts with.
            let share = REGISTERS_PER_BLOCK / kernel.block_size().iter().product::<u32>();
            self.out.text(".maxnreg ").decimal(share.min(REGISTERS_PER_THREAD) / 8 * 8).text("\n");
        }
        self.out.text("{\n");
    }

    fn size_directive(&mut self, directive: &str, [x, y, z]: [u32; 3]) {
        self.out.text(directive).decimal(x).text(", ").decimal(y).text(", ").decimal(z).text("\n");
    }

    pub(super) fn declarations(&mut self) {
        for (class, count) in
            Class::ALL.into_iter().zip(self.registers.counts).filter(|(_, count)| *count > 0)
        {
            self.out
                .text("\t.reg ")
                .padded(class.type_name())
                .array(class.prefix())
                .text("<")
                .decimal(count)
                .text(">;\n");
        }
        let Self { function, out, .. } = self;
        if let Some(bytes @ 1..) = declared_shared_bytes(Vendor::Nvidia, function) {
            let swizzles = [Extension::TensorCopies, Extension::GroupProducts];
            let is_swizzled = swizzles.iter().any(|it| function.extensions.contains(*it));
            out.text("\t.shared .align ")
                .text(if is_swizzled { "1024" } else { "32" })
                .text(" .b8 $shared[")
                .decimal(bytes)
                .text("];\n");
        }
        if let Some(cells) = self.cells {
            out.text("\t.reg .pred %q;\n\t.reg ").padded(cells.class.type_name());
            out.text("%l<").decimal(cells.count).text(">;\n");
        } else if function.private_bytes > 0 {
            out.text("\t.local .align 16 .b8 $local[").decimal(function.private_bytes).text("];\n");
        }
    }

    pub(super) fn leaves(&mut self) {
        let mut value = self.registers.first_leaf();
        while value != Value::NONE {
            let node = &self.function[value];
            if let Kind::Leaf(op) = node.kind()
                && self.registers.has(value)
            {
                self.leaf(op, value, node);
                let is_wide_constant = node.opcode() == Opcode::Const && node.ty().bits() >= 32;
                if self.disguises.constants && is_wide_constant {
                    self.disguise(value);
                } else {
                    self.end();
                }
            }
            value = self.registers.after(value);
        }
    }

    fn leaf(&mut self, op: op::Leaf, value: Value, node: &Node) {
        use op::Leaf::*;
        let [number, width] = node.immediates;
        if !matches!(op, Argument | Pointer | CountingTable) {
            self.move_to(value).out.text(", ");
        }
        let (out, is_dynamic) =
            (&mut self.out, declared_shared_bytes(Vendor::Nvidia, self.function).is_none());
        match op {
            Argument | Pointer => {
                out.text("\tld.param");
                self.memory_type(Width::from_value(width as u8).unwrap_or(Width::Full), node.ty());
                self.operand(value).out.text(", [$p").decimal(number).text("]");
                if op == Pointer {
                    self.out.text(";\n\tcvta.to.global.u64 ");
                    self.operand(value).then(value);
                }
            }
            CountingTable => self.counting_table(value),
            TensorMap => {
                out.text("$map").decimal(number).text(";\n\tcvta.param.u64 ");
                self.operand(value).then(value);
            }
            Special => {
                _ = out.padded(&SPECIAL_REGISTERS[number as usize % SPECIAL_REGISTERS.len()])
            }
            SharedAddress if is_dynamic => _ = out.text("$dynamic+").decimal(number),
            SharedAddress => _ = out.text("$shared+").decimal(number),
            PrivateAddress if self.cells.is_some() => _ = out.decimal(number),
            PrivateAddress => _ = out.text("$local+").decimal(number),
            Const => _ = immediate(out, node),
        }
    }
}

static SPECIAL_REGISTERS: [Padded; Special::ALL.len()] =
    table!(|number| Padded::new(special_register(Special::ALL[number])));

const fn special_register(special: Special) -> &'static str {
    match special {
        Special::ThreadX => "%tid.x",
        Special::ThreadY => "%tid.y",
        Special::ThreadZ => "%tid.z",
        Special::BlockX => "%ctaid.x",
        Special::BlockY => "%ctaid.y",
        Special::BlockZ => "%ctaid.z",
        Special::GridX => "%nctaid.x",
        Special::GridY => "%nctaid.y",
        Special::GridZ => "%nctaid.z",
        Special::Lane => "%laneid",
    }
}
