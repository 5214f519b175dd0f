//! The atomics on shared memory that ptxas makes into loops.

use crate::ptx::Printer;
use scopegen_core::ssa::{Access, AtomicOp, Node, Space, Type};

/// Whether the chip lacks an instruction for it.
pub(in crate::ptx) fn becomes_a_loop(atomic: &Node) -> bool {
    let access = Access::from_bits(atomic.immediates[0]);
    let only_moves = matches!(access.atomic, AtomicOp::Swap | AtomicOp::CompareAndSwap);
    access.space == Space::Shared && atomic.ty() != Type::I32 && !only_moves
}

impl Printer<'_, '_> {
    /// Opens a scope in which `%at` is the atomic's address, and seems to differ between lanes.
    pub(in crate::ptx) fn scatter_address(&mut self, atomic: &Node) {
        self.out.text("\t{ .reg .b32 %at, %own; ");
        self.hide_zero("%at", "%own").out.text(" add.s32 %at, %at");
        self.then(atomic.arguments[0]).out.text(";\n");
    }
}
