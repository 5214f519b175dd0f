//! The start of an entry: its signature, its declarations, and the values known on entry.

use super::Printer;
use super::registers::{Class, has_register};
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{Node, Opcode, Special, Value, Width};

impl Printer<'_, '_> {
    pub(super) fn heading(&mut self, kernel: &Kernel<'_>) {
        let out = self.out.text("\n.visible .entry ").text(kernel.name()).text("(");
        for (number, argument) in (0..).zip(kernel.arguments()) {
            if number > 0 {
                out.text(",");
            }
            out.text("\n\t.param .u").decimal(argument.size * 8).text(" $p").decimal(number);
        }
        out.text("\n)\n");
        self.size_directive(".reqntid ", kernel.block_size());
        if kernel.cluster_size() != [1; 3] {
            self.size_directive(".explicitcluster\n.reqnctapercluster ", kernel.cluster_size());
        }
        self.out.text("{\n");
    }

    fn size_directive(&mut self, directive: &str, [x, y, z]: [u32; 3]) {
        self.out.text(directive).decimal(x).text(", ").decimal(y).text(", ").decimal(z).text("\n");
    }

    pub(super) fn declarations(&mut self, register_counts: [u32; 4]) {
        for (class, count) in
            Class::ALL.into_iter().zip(register_counts).filter(|(_, count)| *count > 0)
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
        if function.shared_bytes > 0 {
            out.text("\t.shared .align 32 .b8 $shared[")
                .decimal(function.shared_bytes)
                .text("];\n");
        }
        if function.private_bytes > 0 {
            out.text("\t.local .align 16 .b8 $local[").decimal(function.private_bytes).text("];\n");
        }
    }

    pub(super) fn leaves(&mut self) {
        for (value, node) in self.function.iter() {
            if node.is_live() && node.opcode().is_leaf() && has_register(node) {
                self.leaf(value, node);
                self.end();
            }
        }
    }

    fn leaf(&mut self, value: Value, node: &Node) {
        let [number, width] = node.immediates;
        if let Opcode::Argument | Opcode::Pointer = node.opcode() {
            self.out.text("\tld.param");
            self.memory_type(Width::from_value(width as u8).unwrap_or(Width::Full), node.ty());
            self.operand(value).out.text(", [$p").decimal(number).text("]");
            if node.opcode() == Opcode::Pointer {
                self.out.text(";\n\tcvta.to.global.u64 ");
                self.operand(value).then(value);
            }
            return;
        }
        let out = self.move_to(value).out.text(", ");
        match node.opcode() {
            Opcode::Special => {
                _ = out.text(Special::from_value(number as u8).map_or("", special_register))
            }
            Opcode::SharedAddress => _ = out.text("$shared+").decimal(number),
            Opcode::PrivateAddress => _ = out.text("$local+").decimal(number),
            _ => self.immediate(node),
        }
    }
}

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
