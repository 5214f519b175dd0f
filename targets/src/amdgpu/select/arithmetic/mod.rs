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
use scopegen_core::ssa::{Class, Node, Type, Value};

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn arithmetic(&mut self, value: Value, node: &Node) -> Operand {
        if let Some(absorbed) = self.values[value].absorbed() {
            return self.fused(node, absorbed);
        }
        match node.class() {
            Class::Division => self.divide(node),
            Class::Conversion => self.convert(node),
            Class::Float => self.float(node),
            Class::Pair => self.packed(node),
            _ if node.ty() == Type::I64 || self.function[node.arguments[0]].ty() == Type::I64 => {
                self.wide(node)
            }
            _ => self.word(node),
        }
    }
}
