//! Pairs of 32-bit operations that the vector unit does as one.

use super::super::Selector;
use crate::amdgpu::machine::{Op, Operand};
use scopegen_core::ssa::{Function, Node, Opcode, Type, Uniformity, Value};

/// What does `outer(inner(x, y), z)`.
#[derive(Clone, Copy)]
enum Fusion {
    /// This operation on `x`, `y` and `z`.
    Ternary(Op),
    MultiplyAdd,
    /// Extracts a field of `x`, from a bit and of a length.
    Field(Op, u32, u32),
}

#[inline]
fn fusion(function: &Function<'_>, outer: &Node, position: usize) -> Option<Fusion> {
    use Opcode::*;
    let inner = &function[outer.arguments[position]];
    let [y, z] = [inner.arguments[1], outer.arguments[1 - position]]
        .map(|it| function[it].constant().map(|bits| bits as u32));
    Some(Fusion::Ternary(match (outer.opcode(), inner.opcode(), position) {
        (Add, Add, _) => Op::V_ADD3_U32,
        (Add, Shl, _) => Op::V_LSHL_ADD_U32,
        (Add, Xor, _) => Op::V_XAD_U32,
        (Or, Or, _) => Op::V_OR3_B32,
        (Or, Shl, _) => Op::V_LSHL_OR_B32,
        (Or, And, _) => Op::V_AND_OR_B32,
        (Shl, Add, 0) => Op::V_ADD_LSHL_U32,
        (Add, Mul, _) => return y.map(|_| Fusion::MultiplyAdd),
        (And, ShrU, 0) => {
            let (first, mask) =
                y.zip(z).filter(|(_, mask)| mask.wrapping_add(1).is_power_of_two())?;
            return Some(Fusion::Field(Op::V_BFE_U32, first, mask.count_ones()));
        }
        (ShrS, Shl, 0) => {
            let (up, down) = y.zip(z).filter(|(up, down)| up <= down && (1..32).contains(down))?;
            return Some(Fusion::Field(Op::V_BFE_I32, down - up, 32 - down));
        }
        _ => return None,
    }))
}

/// The position of an argument of `value` whose operation it had better take over. Only one that
/// `is_spare` is worth it.
#[inline]
pub(in super::super) fn fusible_argument(
    function: &Function<'_>,
    uniformity: &Uniformity<'_>,
    value: Value,
    is_spare: impl Fn(Value) -> bool,
) -> Option<usize> {
    use Opcode::{Add, And, Or, Shl, ShrS};
    let outer = &function[value];
    if outer.ty() != Type::I32 || !matches!(outer.opcode(), Add | And | Or | Shl | ShrS) {
        return None;
    }
    // The long encoding has room for one scalar register, and for no literal.
    let bus_load = |source: Value| match function[source].constant() {
        Some(bits) => 2 * u32::from(Operand::constant(bits as u32).is_literal()),
        None => uniformity.is_uniform(source).into(),
    };
    (0..2).find(|&position| {
        let (argument, other) = (outer.arguments[position], outer.arguments[1 - position]);
        let [x, y, _] = function[argument].arguments;
        is_spare(argument)
            && function[argument].region == outer.region
            && match fusion(function, outer, position) {
                Some(Fusion::MultiplyAdd) => true,
                _ if uniformity.is_uniform(argument) => false,
                Some(Fusion::Ternary(_)) => bus_load(x) + bus_load(y) + bus_load(other) <= 1,
                fusion => fusion.is_some(),
            }
    })
}

impl Selector<'_, '_> {
    pub(super) fn fused(&mut self, node: &Node, position: usize) -> Operand {
        let [x, y, _] = self.function[node.arguments[position]].arguments;
        let z = self.plain(node.arguments[1 - position]);
        match fusion(self.function, node, position) {
            Some(Fusion::Ternary(op)) => {
                let (x, y) = (self.plain(x), self.plain(y));
                self.vector(op, [x, y, z])
            }
            Some(Fusion::Field(op, first, length)) => {
                let x = self.plain(x);
                self.vector(op, [x, Operand::constant(first), Operand::constant(length)])
            }
            _ => self.multiply_values(x, y, z),
        }
    }
}
