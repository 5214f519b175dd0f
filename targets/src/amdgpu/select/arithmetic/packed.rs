//! Operations on pairs of floats: the halves of a register, or two registers side by side. Also
//! dot products of bytes.

use super::super::emit::Shared;
use super::super::{Selector, width_of};
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::ssa::{Class, Node, Opcode, Type, Value, op};

const BOTH_NEGATED: u8 = Operand::NEG | Operand::ABS;

impl Selector<'_, '_> {
    pub(in super::super) fn packed(&mut self, op: op::Pair, node: &Node) -> Operand {
        if op == op::Pair::DotBytes {
            let sources = node.arguments.map(|it| self.plain(it));
            return self.vector(
                if node.immediates[0] == 1 { Op::V_DOT4_I32_I8 } else { Op::V_DOT4_U32_U8 },
                sources,
            );
        }
        // An instruction reads one scalar register at most.
        let mut least_file = File::Scalar;
        let [a, b, c] = node.arguments.map(|source| {
            let operand = self.pair_source(source, least_file);
            least_file = if operand.is_sgpr() { File::Vector } else { least_file };
            operand
        });
        let [add, multiply, fused] = match node.ty() {
            Type::I64 => [Op::V_PK_ADD_F32, Op::V_PK_MUL_F32, Op::V_PK_FMA_F32],
            _ => [Op::V_PK_ADD_F16, Op::V_PK_MUL_F16, Op::V_PK_FMA_F16],
        };
        match op {
            op::Pair::PairAdd => self.vector(add, [a, b]),
            op::Pair::PairSub => {
                self.vector(add, [a, b.with_modifiers(b.modifiers ^ BOTH_NEGATED)])
            }
            op::Pair::PairMul => self.vector(multiply, [a, b]),
            op::Pair::PairFma => self.vector(fused, [a, b, c]),
            op::Pair::PairMin | op::Pair::PairMax => {
                let [x, y, _] = node.arguments;
                let sources = [self.quiet_pair(x, a), self.quiet_pair(y, b)];
                self.vector(
                    if op == op::Pair::PairMin { Op::V_PK_MIN_F16 } else { Op::V_PK_MAX_F16 },
                    sources,
                )
            }
            // Lowering converts 8-bit floats by itself here.
            op::Pair::PairToFp8 | op::Pair::PairFromFp8 | op::Pair::DotBytes => {
                self.refuse();
                a
            }
        }
    }

    /// A minimum or maximum would answer a signalling NaN with a NaN. No arithmetic on floats gives one.
    fn quiet_pair(&mut self, value: Value, source: Operand) -> Operand {
        let node = &self.function[value];
        let is_number = |half: u64| half & 0x7fff <= 0x7c00;
        let is_quiet = match node.constant() {
            Some(bits) => is_number(bits) && is_number(bits >> 16),
            None => node.class() == Class::Pair && !node.is(Opcode::DotBytes),
        };
        if is_quiet { source } else { self.vector(Op::V_PK_MAX_F16, [source; 2]) }
    }

    /// A scalar that has to be moved anyway goes to `least_file`.
    fn pair_source(&mut self, value: Value, least_file: File) -> Operand {
        match self.function[value].ty() {
            Type::F16 => self.half_for_both(value),
            Type::F32 => self.single_for_both(value, least_file),
            ty => match self.plain(value) {
                // An inline constant would be read as one float.
                pair if pair.is_constant() => self.in_file(least_file, pair, width_of(ty)),
                pair => pair,
            },
        }
    }

    fn half_for_both(&mut self, value: Value) -> Operand {
        match self.modified(value) {
            half if half.modifiers == Operand::HIGH => half,
            half if half.is_constant() => {
                self.in_file(File::Scalar, half, 1).with_modifiers(Operand::LOW_FOR_HIGH)
            }
            half => half.with_modifiers(Operand::LOW_FOR_HIGH),
        }
    }

    /// The source must be a pair of registers, even if only one of them is read.
    fn single_for_both(&mut self, value: Value, least_file: File) -> Operand {
        let single = self.values[value].operand;
        if single.is_constant() && !single.is_literal() {
            return single.with_modifiers(Operand::LOW_FOR_HIGH);
        }
        if let Some(pair) = self.pair_around(value) {
            let is_low = single.first == pair.first;
            return pair.with_modifiers(if is_low { Operand::LOW_FOR_HIGH } else { Operand::HIGH });
        }
        let file = if single.is_vgpr() { File::Vector } else { least_file };
        let pair = self.shared(Shared::LowOfPair(value, file), |this| {
            let single = this.plain(value);
            let pair = this.undefined(file, 2);
            this.copy(pair.part(0, 1), single);
            pair
        });
        pair.with_modifiers(Operand::LOW_FOR_HIGH)
    }

    /// The aligned pair that holds the f32 `value`, if it is part of a longer result.
    fn pair_around(&self, value: Value) -> Option<Operand> {
        let (node, single) = (&self.function[value], self.values[value].operand);
        let whole = node.arguments[0];
        let is_part = match node.opcode() {
            Opcode::Part => single.first | 1 < self.registers_of(whole),
            Opcode::Half => self.values[whole].operand.overlaps(single),
            _ => false,
        };
        is_part.then_some(Operand { first: single.first & !1, width: 2, ..single })
    }

    pub(super) fn pack_singles(&mut self, [low, high]: [Value; 2]) -> Operand {
        let [first, second] = [low, high].map(|it| self.plain(it));
        let in_place = self
            .pair_around(low)
            .filter(|pair| [first, second] == [0, 1].map(|at| pair.part(at, 1)));
        in_place.unwrap_or_else(|| self.join([first, second]))
    }
}
