//! Tensor-core matrices, through `wmma`.

use super::Printer;
use super::memory::space_name;
use scopegen_core::ir::{Elem, Matrix, MatrixLayout, MatrixRole};
use scopegen_core::ssa::{COUNTING_TABLE_LENGTH, Fragment, Node, Opcode, Space, Value};

const fn layout_name(matrix: Matrix) -> &'static str {
    match matrix.layout {
        MatrixLayout::RowMajor => ".row",
        MatrixLayout::ColMajor => ".col",
    }
}

impl Printer<'_, '_> {
    pub(super) fn matrix_transfer(&mut self, value: Value, node: &Node) {
        let (function, [address, stride, stored]) = (self.function, node.arguments);
        let [matrix, _] = Fragment::pair(node.immediates[0]);
        let is_load = node.opcode() == Opcode::MatrixLoad;
        self.out.text(match matrix.role {
            MatrixRole::A => "\twmma.load.a",
            MatrixRole::B => "\twmma.load.b",
            _ if is_load => "\twmma.load.c",
            _ => "\twmma.store.d",
        });
        self.out.text(".sync.aligned").text(layout_name(matrix));
        self.shape(matrix);
        let space = Space::from_value(node.immediates[1] as u8).unwrap_or(Space::Global);
        self.out.padded(space_name(space)).text(".").text(matrix.elem.name()).text(" ");
        if is_load {
            self.vector(function.parts(value)).out.text(", ");
        }
        self.out.text("[");
        self.operand(address).out.text("]");
        if !is_load {
            self.out.text(", ");
            self.vector(function.list(stored));
        }
        self.then(stride).end();
    }

    /// Declares the table, and goes as far as the operand of the `mov` of its address.
    pub(super) fn counting_table(&mut self, address: Value) {
        self.out.text("\t.global .align 32 .u16 $counting[] = {0");
        (1..COUNTING_TABLE_LENGTH).for_each(|number| _ = self.out.text(",").decimal(number));
        self.out.text("};\n");
        self.move_to(address).out.text(", $counting");
    }

    pub(super) fn matrix_product(&mut self, value: Value, node: &Node) {
        let function = self.function;
        let [[a, b], [c, d]] = node.immediates.map(Fragment::pair);
        self.out.text("\twmma.mma.sync.aligned").text(layout_name(a)).text(layout_name(b));
        self.shape(a);
        // Only the f16 form leaves the factors' type unsaid.
        let types: &[Matrix] = if a.elem == Elem::F16 { &[d, c] } else { &[d, a, b, c] };
        for matrix in types {
            self.out.text(".").text(matrix.elem.name());
        }
        self.out.text(" ");
        self.vector(function.parts(value));
        for list in node.arguments {
            self.out.text(", ");
            self.vector(function.list(list));
        }
        self.end();
    }

    fn shape(&mut self, matrix: Matrix) {
        let [m, n, k] = matrix.shape.map(u32::from);
        self.out.text(".m").decimal(m).text("n").decimal(n).text("k").decimal(k);
    }
}
