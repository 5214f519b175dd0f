//! Two f16 operations that end in one word, done as one.

use super::super::Selector;
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::ssa::{Function, Node, Opcode, Type, Value};

/// What holds one operand of both operations: a word of two halves, or an f16 that both use.
#[inline]
fn common_source(function: &Function<'_>, low: Value, high: Value) -> Option<Value> {
    let word = |value: Value, half: u32| {
        let node = &function[value];
        (node.opcode() == Opcode::Half && node.immediates[0] == half).then_some(node.arguments[0])
    };
    if low == high { Some(low) } else { word(low, 0).filter(|it| word(high, 1) == Some(*it)) }
}

/// The sources of the packed operation that gives the word `node`, if there is one.
#[inline]
pub(in super::super) fn packed_sources(function: &Function<'_>, node: &Node) -> Option<[Value; 3]> {
    use Opcode::{FAdd, FMul, FSub, Fma, PackHalves};
    if node.opcode() != PackHalves {
        return None;
    }
    let (low, high) = (&function[node.arguments[0]], &function[node.arguments[1]]);
    let is_pair = matches!(low.opcode(), FAdd | FSub | FMul | Fma)
        && (low.ty(), low.region) == (Type::F16, node.region)
        && high.opcode() == low.opcode();
    let source = |at: usize| common_source(function, low.arguments[at], high.arguments[at]);
    if is_pair { Some([source(0)?, source(1)?, source(2)?]) } else { None }
}

impl Selector<'_, '_> {
    pub(super) fn packed(&mut self, node: &Node, sources: [Value; 3]) -> Operand {
        let [a, b, c] = sources.map(|source| match self.modified(source) {
            word if self.function[source].ty() != Type::F16 => word,
            half if half.modifiers == Operand::HIGH => half,
            half if half.is_constant() => {
                self.in_file(File::Scalar, half, 1).with_modifiers(Operand::LOW_FOR_HIGH)
            }
            half => half.with_modifiers(Operand::LOW_FOR_HIGH),
        });
        match self.function[node.arguments[0]].opcode() {
            Opcode::FAdd => self.vector(Op::V_PK_ADD_F16, [a, b]),
            Opcode::FSub => {
                let both_negated = b.modifiers | Operand::NEG | Operand::ABS;
                self.vector(Op::V_PK_ADD_F16, [a, b.with_modifiers(both_negated)])
            }
            Opcode::FMul => self.vector(Op::V_PK_MUL_F16, [a, b]),
            _ => self.vector(Op::V_PK_FMA_F16, [a, b, c]),
        }
    }
}
