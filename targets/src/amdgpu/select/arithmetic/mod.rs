//! Operations on numbers.

mod convert;
mod division;
mod float;
mod fusion;
mod packed;
mod wide;
mod word;

pub(super) use fusion::fusible_argument;

use super::Selector;
use crate::amdgpu::machine::Operand;
use scopegen_core::ssa::{Node, Type, Value, op};

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn integer(&mut self, op: op::Integer, value: Value, node: &Node) -> Operand {
        if let Some(absorbed) = self.values[value].absorbed() {
            return self.fused(node, absorbed);
        }
        match (node.ty(), self.function[node.arguments[0]].ty()) {
            (Type::Bool, _) => self.logic(op, node),
            (Type::I64, _) | (_, Type::I64) => self.wide(op, node),
            _ => self.word(op, node),
        }
    }
}
