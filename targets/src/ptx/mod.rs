//! The PTX back end. It prints each live SSA node as it stands: the driver selects instructions,
//! schedules them and allocates registers.
//!
//! Everything the back end names starts with `$` or `%`, which no kernel's name can.

mod arithmetic;
mod control;
mod entry;
mod limits;
mod matrix;
mod memory;
mod registers;

pub(crate) use limits::{capabilities, check_limits};

use crate::Target;
use crate::output::Output;
use scopegen_core::Error;
use scopegen_core::ir::Kernel;
use scopegen_core::ssa::{Function, Node, Opcode, Value};

/// The most bytes of a module outside its entries.
pub(crate) const HEADER_BOUND: usize = 64;

/// The most bytes of an entry with this many nodes.
pub(crate) fn entry_bound(kernel: &Kernel<'_>, nodes: usize) -> usize {
    const FRAME: usize = 384;
    const PER_ARGUMENT: usize = 32;
    // The longer statements each stand for several nodes.
    const PER_NODE: usize = 80;
    nodes
        .saturating_mul(PER_NODE)
        .saturating_add(FRAME + kernel.name().len() + kernel.arguments().count() * PER_ARGUMENT)
}

/// A module being printed.
pub(crate) struct Module<'a> {
    out: Output<'a>,
    target: Target,
    /// Ten times the lowest PTX version that has everything printed so far.
    version: u8,
    version_position: usize,
}

impl<'a> Module<'a> {
    pub(crate) fn begin(target: Target, mut out: Output<'a>) -> Self {
        let version_position = out.text(".version ").len();
        out.text("?.?\n.target ").text(target.name()).text("\n.address_size 64\n");
        Self { out, target, version: target.0.ptx_version, version_position }
    }

    pub(crate) fn print(&mut self, kernel: &Kernel<'_>, function: &mut Function<'_>) {
        let register_counts = registers::assign(function);
        let out = core::mem::replace(&mut self.out, Output::new(&mut []));
        let mut printer = Printer { out, function, target: self.target, version: self.version };
        printer.heading(kernel);
        printer.declarations(register_counts);
        printer.leaves();
        printer.body();
        (self.out, self.version) = (printer.out, printer.version);
    }

    pub(crate) fn finish(mut self) -> Result<&'a [u8], Error> {
        self.out.patch(
            self.version_position,
            &[b'0' + self.version / 10, b'.', b'0' + self.version % 10],
        );
        self.out.finish()
    }
}

/// Prints one entry.
struct Printer<'a, 'f> {
    out: Output<'a>,
    function: &'f Function<'f>,
    target: Target,
    version: u8,
}

impl Printer<'_, '_> {
    fn body(&mut self) {
        let mut nodes = self.function.iter().filter(|(_, node)| node.is_live());
        while let Some((value, node)) = nodes.next() {
            if node.opcode() != Opcode::If {
                self.statement(value, node);
            } else if let Some(jump) = control::lone_jump(value, nodes.clone()) {
                self.predicate(node.arguments[0]).jump(jump);
                nodes.nth(1);
            } else {
                self.branch(value, node);
            }
        }
        self.out.text("\tret;\n}\n");
    }

    #[inline]
    fn statement(&mut self, value: Value, node: &Node) {
        use Opcode::*;
        let [a, b, _] = node.arguments;
        match node.opcode() {
            opcode if opcode.is_leaf() => {}
            Entry | List | Part | Slot | Block => {}
            Write => self.copy(a, b),
            Read | Bitcast => self.copy(value, a),
            Else | Loop | End => self.label(value, node),
            Break | Continue | Return => self.predicate(Value::NONE).jump(node),
            Load | LoadInvariant | LoadOrdered => self.load(value, node),
            Store => self.store(node),
            Atomic => self.atomic(value, node),
            Fence => self.fence(node),
            Barrier | WarpBarrier | Vote | Shuffle => self.collective(value, node),
            MatrixLoad | MatrixStore => self.matrix_transfer(value, node),
            MatrixMulAdd => self.matrix_product(value, node),
            _ => self.arithmetic(value, node),
        }
    }
}
