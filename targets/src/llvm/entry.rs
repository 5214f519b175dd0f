//! The start of a function: its signature, its memory, and the values known on entry.

use super::Printer;
use super::template::Piece::{Label, Number, Text};
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{Node, Opcode, Special, Width};

impl Printer<'_, '_> {
    pub(super) fn heading(&mut self, kernel: &Kernel<'_>) {
        if self.function.is_sized_at_launch {
            let global = "\n@shared.$0 = external addrspace(3) global [0 x i8], align 32\n";
            self.expand(global, &[Number(self.kernel_number)]);
        } else if self.function.shared_bytes > 0 {
            self.expand(
                "\n@shared.$0 = internal addrspace(3) global [$1 x i8] poison, align 32\n",
                &[self.kernel_number, self.function.shared_bytes].map(Number),
            );
        }
        self.out.text("\ndefine protected amdgpu_kernel void @").text(kernel.name()).text("(");
        for (number, argument) in (0..).zip(kernel.arguments()) {
            let template = if argument.kind.is_address() {
                "$0ptr addrspace(1) %arg$1"
            } else {
                "$0i$2 %arg$1"
            };
            let separator = Text(if number == 0 { "" } else { ", " });
            self.expand(template, &[separator, Number(number), Number(argument.size * 8)]);
        }
        let [x, y, z] = kernel.block_size();
        let [x, y, z, threads] = [x, y, z, x * y * z].map(Number);
        let no_mixing = r#" "target-features"="-fma-mix-insts""#;
        let features = Text(if self.may_mix_precisions() { "" } else { no_mixing });
        self.expand(
            r#")
    nounwind "target-cpu"="$0" "uniform-work-group-size"="true"$5
    "amdgpu-flat-work-group-size"="$1,$1" !reqd_work_group_size !{i32 $2, i32 $3, i32 $4}"#,
            &[Text(self.target.name()), threads, x, y, z, features],
        );
        self.name_source();
        self.expand(" {\n$0:\n", &[Label(super::Label::ENTRY)]);
        if let bytes @ 1.. = self.function.private_bytes {
            self.print_with(
                "%private = alloca [$0 x i8], align 16, addrspace(5)",
                &[Number(bytes)],
            );
        }
    }

    /// Prints the node if it belongs in the first block.
    pub(super) fn on_entry(&mut self, node: &Node) {
        let [number, width] = node.immediates.map(|it| it as u8);
        let template = match node.opcode() {
            Opcode::Phi => "$v = alloca $t, addrspace(5)",
            Opcode::Special => {
                return self.special(Special::from_value(number).unwrap_or(Special::Lane));
            }
            Opcode::Argument => match Width::from_value(width).unwrap_or(Width::Full) {
                Width::Full => "$v = bitcast i$0 %arg$i to $t",
                Width::U8 => "$v = zext i8 %arg$i to $t",
                Width::S8 => "$v = sext i8 %arg$i to $t",
                Width::U16 => "$v = zext i16 %arg$i to $t",
                Width::S16 => "$v = sext i16 %arg$i to $t",
            },
            Opcode::Pointer => "$v.p = getelementptr i8, ptr addrspace(1) %arg$i, i32 0",
            Opcode::SharedAddress => "$v.p = getelementptr i8, ptr addrspace(3) @shared.$1, i32 $i",
            Opcode::PrivateAddress => "$v.p = getelementptr i8, ptr addrspace(5) %private, i32 $i",
            _ => return,
        };
        self.print_with(template, &[node.ty().bits(), self.kernel_number].map(Number));
        self.pointer_as_integer();
    }

    fn special(&mut self, special: Special) {
        use Special::*;
        let template = match special {
            ThreadX | ThreadY | ThreadZ => "$v = call i32 @llvm.amdgcn.workitem.id.$0()",
            BlockX | BlockY | BlockZ => "$v = call i32 @llvm.amdgcn.workgroup.id.$0()",
            // The runtime puts the number of blocks along each axis first among the hidden arguments.
            GridX | GridY | GridZ => {
                "$v.hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
                 $v.at = getelementptr i32, ptr addrspace(4) $v.hidden, i32 $1
                 $v = load i32, ptr addrspace(4) $v.at, align 4, !invariant.load !{}"
            }
            Lane => return self.lane("$v"),
        };
        let axis = special.value() % 3;
        self.print_with(template, &[Text(["x", "y", "z"][usize::from(axis)]), Number(axis.into())]);
    }
}
