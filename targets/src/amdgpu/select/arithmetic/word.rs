//! 32-bit integers, on the scalar unit if every operand is there.

use super::super::Selector;
use super::super::emit::{file_for, known};
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::ssa::{Node, Opcode, Value, op};

/// Factors of this many bits multiply at full speed.
const FAST_FACTOR_BITS: u32 = 24;

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn word(&mut self, op: op::Integer, node: &Node) -> Operand {
        use op::Integer::*;
        let [x, y, z] = node.arguments;
        let (a, b) = (self.plain(x), self.plain(y));
        let ops = match op {
            Add => return self.add(a, b),
            Sub => return self.subtract(a, b),
            Mul => return self.multiply_values(x, y, Operand::ZERO),
            MulAdd => {
                let addend = self.plain(z);
                return self.multiply_values(x, y, addend);
            }
            Shl => return self.shift_left(a, b),
            ShrU => return self.shift_right(a, b),
            ShrS => return self.shift_right_signed(a, b),
            Not => return self.either([Op::S_NOT_B32, Op::V_NOT_B32], [a]),
            ReverseBits => return self.either([Op::S_BREV_B32, Op::V_BFREV_B32], [a]),
            CountOnes if a.is_vgpr() => return self.vector(Op::V_BCNT_U32_B32, [a, Operand::ZERO]),
            CountOnes => return self.scalar(Op::S_BCNT1_I32_B32, [a]),
            LeadingZeros => return self.leading_zeros(a),
            And if known(b).is_some_and(|mask| mask.trailing_ones() >= self.values.bits(x)) => {
                return a;
            }
            And => [Op::S_AND_B32, Op::V_AND_B32],
            Or => [Op::S_OR_B32, Op::V_OR_B32],
            MulHighS => [Op::S_MUL_HI_I32, Op::V_MUL_HI_I32],
            MulHighU => return self.multiply_high(a, b),
            MinS => [Op::S_MIN_I32, Op::V_MIN_I32],
            MinU => return self.minimum(a, b),
            MaxS => [Op::S_MAX_I32, Op::V_MAX_I32],
            MaxU => [Op::S_MAX_U32, Op::V_MAX_U32],
            Xor => return self.xor(a, b),
            MulAddWide => return self.wide(op, node),
        };
        self.either(ops, [a, b])
    }

    pub(in super::super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        self.either([Op::S_ADD_I32, Op::V_ADD_U32], [a, b])
    }

    pub(super) fn subtract(&mut self, a: Operand, b: Operand) -> Operand {
        self.either([Op::S_SUB_I32, Op::V_SUB_U32], [a, b])
    }

    pub(super) fn xor(&mut self, a: Operand, b: Operand) -> Operand {
        self.either([Op::S_XOR_B32, Op::V_XOR_B32], [a, b])
    }

    /// Unsigned.
    pub(super) fn minimum(&mut self, a: Operand, b: Operand) -> Operand {
        self.either([Op::S_MIN_U32, Op::V_MIN_U32], [a, b])
    }

    pub(super) fn multiply(&mut self, a: Operand, b: Operand) -> Operand {
        self.either([Op::S_MUL_I32, Op::V_MUL_LO_U32], [a, b])
    }

    /// Unsigned.
    pub(super) fn multiply_high(&mut self, a: Operand, b: Operand) -> Operand {
        self.either([Op::S_MUL_HI_U32, Op::V_MUL_HI_U32], [a, b])
    }

    pub(in super::super) fn shift_left(&mut self, a: Operand, count: Operand) -> Operand {
        self.shift([Op::S_LSHL_B32, Op::V_LSHLREV_B32], a, count)
    }

    pub(in super::super) fn shift_right(&mut self, a: Operand, count: Operand) -> Operand {
        self.shift([Op::S_LSHR_B32, Op::V_LSHRREV_B32], a, count)
    }

    pub(super) fn shift_right_signed(&mut self, a: Operand, count: Operand) -> Operand {
        self.shift([Op::S_ASHR_I32, Op::V_ASHRREV_I32], a, count)
    }

    /// All ones if `a` is negative, or else zero.
    pub(super) fn sign(&mut self, a: Operand) -> Operand {
        self.shift_right_signed(a, Operand::constant(31))
    }

    /// Vector shifts take their count first.
    pub(super) fn shift(&mut self, ops: [Op; 2], a: Operand, count: Operand) -> Operand {
        match file_for(&[a, count]) {
            File::Scalar => self.scalar(ops[0], [a, count]),
            File::Vector => self.vector(ops[1], [count, a]),
        }
    }

    /// The hardware gives all ones for zero.
    pub(super) fn leading_zeros(&mut self, a: Operand) -> Operand {
        let count = self.either([Op::S_FLBIT_I32_B32, Op::V_FFBH_U32], [a]);
        self.minimum(count, Operand::constant(32))
    }

    /// `a × b + addend`.
    pub(super) fn multiply_values(&mut self, a: Value, b: Value, addend: Operand) -> Operand {
        let (a, b) = if self.values[a].operand.is_constant() { (b, a) } else { (a, b) };
        let factor = self.plain(b);
        self.product_sum(a, factor, self.values.bits(b), addend)
    }

    /// `a × factor + addend`, for a constant factor. The result is always a new register.
    pub(in super::super) fn multiply_add(
        &mut self,
        a: Value,
        factor: Operand,
        addend: Operand,
    ) -> Operand {
        let bits = known(factor).map_or(32, |factor| 32 - factor.leading_zeros());
        self.product_sum(a, factor, bits, addend)
    }

    /// Each ties two values to even registers, so too many would make a kernel spill. Most are
    /// kept for loops.
    fn affords_wide_sum(&self) -> bool {
        const OUTSIDE_LOOPS: u32 = 8;
        const MOST: u32 = 40;
        let outer = |it: &Value| (*it != Value::NONE).then(|| self.function[*it].region);
        let mut regions = core::iter::successors(Some(self.region), outer);
        self.wide_sums < OUTSIDE_LOOPS
            || self.wide_sums < MOST && regions.any(|it| self.function[it].opcode() == Opcode::Loop)
    }

    fn product_sum(&mut self, a: Value, b: Operand, b_bits: u32, addend: Operand) -> Operand {
        const SHIFTED_SUMS: [Op; 4] =
            [Op::S_LSHL1_ADD_U32, Op::S_LSHL2_ADD_U32, Op::S_LSHL3_ADD_U32, Op::S_LSHL4_ADD_U32];
        let is_fast = self.values.bits(a).max(b_bits) <= FAST_FACTOR_BITS;
        let (a, adds) = (self.plain(a), addend != Operand::ZERO);
        let is_vector = file_for(&[a, b]) == File::Vector;
        let product = match known(b).filter(|it| it.is_power_of_two()).map(u32::ilog2) {
            // With a second scalar source it would take a move as well.
            Some(count) if adds && (is_vector && !addend.is_literal() || addend.is_vgpr()) => {
                return self.vector(Op::V_LSHL_ADD_U32, [a, Operand::constant(count), addend]);
            }
            Some(count @ 1..=4) if adds && !is_vector => {
                return self.scalar(SHIFTED_SUMS[count as usize - 1], [a, addend]);
            }
            Some(count) => self.shift_left(a, Operand::constant(count)),
            None if is_vector && is_fast && adds => {
                return self.vector(Op::V_MAD_U32_U24, [a, b, addend]);
            }
            None if is_vector && is_fast => self.vector(Op::V_MUL_U32_U24, [a, b]),
            None if is_vector && addend.is_vgpr() && self.affords_wide_sum() => {
                self.wide_sums += 1;
                // The low half of the sum does not depend on the high half of the addend.
                let pair = self.undefined(File::Vector, 2);
                self.copy(pair.part(0, 1), addend);
                return self.vector(Op::V_MAD_U64_U32, [a, b, pair]).part(0, 1);
            }
            None => self.multiply(a, b),
        };
        if adds { self.add(product, addend) } else { product }
    }
}
