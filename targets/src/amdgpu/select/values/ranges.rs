//! How many bits a word can need. Small ones multiply faster, and make cheaper addresses.

use super::Values;
use crate::amdgpu::cdna::choices;
use scopegen_core::ssa::{Access, Function, Node, Opcode, Type, Value, Width, op};

impl Values<'_> {
    /// The value is below two to this power. For a 16-bit float it speaks of the whole register.
    #[inline]
    pub(in super::super) fn bits(&self, value: Value) -> u32 {
        32 - u32::from(self[value].leading_zeros)
    }

    #[inline]
    pub(in super::super) fn note_maximum(&mut self, value: Value, maximum: u32) {
        self[value].leading_zeros = maximum.leading_zeros() as u8;
    }

    #[inline]
    fn note_bits(&mut self, value: Value, bits: u32) {
        self[value].leading_zeros = 32_u32.saturating_sub(bits) as u8;
    }

    #[inline]
    pub(in super::super) fn note_integer_range(
        &mut self,
        op: op::Integer,
        value: Value,
        node: &Node,
        function: &Function<'_>,
    ) {
        use op::Integer::*;
        if node.ty() != Type::I32 {
            return;
        }
        let [a, b, c] = node.arguments.map(|argument| self.bits(argument));
        let count = || function[node.arguments[1]].constant().map(|count| count as u32 % 32);
        let bits = match op {
            Add => a.max(b) + 1,
            Mul => a + b,
            MulAdd => (a + b).max(c) + 1,
            And | MinU => a.min(b),
            Or | Xor | MaxU => a.max(b),
            Shl => a + count().unwrap_or(32),
            ShrU => a.saturating_sub(count().unwrap_or(0)),
            CountOnes | LeadingZeros => 7,
            Sub | MulAddWide | MulHighS | MulHighU | MinS | MaxS | Not | ShrS | ReverseBits => {
                return;
            }
        };
        self.note_bits(value, bits);
    }

    pub(in super::super) fn note_divided_range(
        &mut self,
        op: op::Division,
        value: Value,
        node: &Node,
    ) {
        use op::Division::*;
        let [a, b, _] = node.arguments.map(|argument| self.bits(argument));
        match op {
            _ if node.ty() != Type::I32 => {}
            DivU => self.note_bits(value, a),
            RemU => self.note_bits(value, a.min(b)),
            DivS | RemS | InverseS | InverseU => {}
        }
    }

    #[inline]
    pub(in super::super) fn note_chosen_range(&mut self, value: Value, node: &Node) {
        if node.ty() == Type::I32 {
            self.note_bits(value, self.bits(node.arguments[1]).max(self.bits(node.arguments[2])));
        }
    }

    #[inline]
    pub(in super::super) fn note_loaded_range(&mut self, value: Value, node: &Node) {
        match (node.ty(), Access::from_bits(node.immediates[0]).width) {
            (Type::I32, Width::U8) => self.note_bits(value, 8),
            (Type::I32, Width::U16) => self.note_bits(value, 16),
            _ => {}
        }
    }

    /// Of a 16-bit float. The fused multiply-add keeps the high half of its register.
    #[inline]
    pub(in super::super) fn note_half_range(&mut self, value: Value, node: &Node) {
        use Opcode::*;
        if node.is(Half) && node.ty().bits() == 16 && node.immediates[0] == 0 {
            self.note_bits(value, self.bits(node.arguments[0]));
        } else if node.ty() == Type::F16
            && matches!(node.opcode(), FAdd | FSub | FMul | FloatToFloat)
        {
            self.note_bits(value, choices::F16_RESULT_BITS);
        }
    }
}
