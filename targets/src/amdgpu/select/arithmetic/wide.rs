//! 64-bit integers, mostly a word at a time.

use super::super::Selector;
use super::super::emit::{file_for, halves};
use super::super::predicates::Order;
use crate::amdgpu::cdna::choices;
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::ssa::{Node, op};

impl Selector<'_, '_> {
    pub(super) fn wide(&mut self, op: op::Integer, node: &Node) -> Operand {
        use op::Integer::*;
        let [a, b, c] = node.arguments.map(|argument| self.plain(argument));
        let [low, high] = halves(a);
        match op {
            Add => self.add64(a, b),
            Sub => self.subtract64(a, b),
            Mul => self.multiply64(a, b),
            MulAdd => {
                let product = match self.function[node.arguments[1]].constant() {
                    Some(factor) if factor.is_power_of_two() => self.shift(
                        [Op::S_LSHL_B64, Op::V_LSHLREV_B64],
                        a,
                        Operand::constant(factor.ilog2()),
                    ),
                    _ => self.multiply64(a, b),
                };
                self.add64(product, c)
            }
            MulAddWide => self.multiply_add_wide(a, b, c),
            MulHighU => self.multiply_high64(a, b),
            // Read as unsigned, a negative factor adds the other to the upper half.
            MulHighS => {
                [(a, b), (b, a)].into_iter().fold(self.multiply_high64(a, b), |sum, (x, y)| {
                    let sign = self.sign64(x);
                    let excess = self.bitwise64([Op::S_AND_B64, Op::V_AND_B32], sign, y);
                    self.subtract64(sum, excess)
                })
            }
            MinS | MinU | MaxS | MaxU => {
                let order = if matches!(op, MinS | MaxS) { Order::LtS } else { Order::LtU };
                let is_less = self.compare(order, 2, [a, b]);
                self.choose(is_less, 2, if matches!(op, MinS | MinU) { [a, b] } else { [b, a] })
            }
            And => self.bitwise64([Op::S_AND_B64, Op::V_AND_B32], a, b),
            Or => self.bitwise64([Op::S_OR_B64, Op::V_OR_B32], a, b),
            Xor => self.xor64(a, b),
            Not => self.xor64(a, Operand::constant(u32::MAX)),
            Shl => self.shift([Op::S_LSHL_B64, Op::V_LSHLREV_B64], a, b),
            ShrS => self.shift([Op::S_ASHR_I64, Op::V_ASHRREV_I64], a, b),
            ShrU => self.shift([Op::S_LSHR_B64, Op::V_LSHRREV_B64], a, b),
            ReverseBits if a.is_vgpr() => {
                let reversed = [high, low].map(|word| self.vector(Op::V_BFREV_B32, [word]));
                self.join(reversed)
            }
            ReverseBits => self.scalar(Op::S_BREV_B64, [a]),
            CountOnes if a.is_vgpr() => [low, high]
                .into_iter()
                .fold(Operand::ZERO, |sum, word| self.vector(Op::V_BCNT_U32_B32, [word, sum])),
            CountOnes => self.scalar(Op::S_BCNT1_I32_B64, [a]),
            LeadingZeros if a.is_vgpr() => {
                let (in_high, in_low) =
                    (self.vector(Op::V_FFBH_U32, [high]), self.leading_zeros(low));
                let past_high = self.add(in_low, Operand::constant(32));
                self.minimum(in_high, past_high)
            }
            LeadingZeros => {
                let count = self.scalar(Op::S_FLBIT_I32_B64, [a]);
                self.minimum(count, Operand::constant(64))
            }
        }
    }

    pub(in super::super) fn add64(&mut self, a: Operand, b: Operand) -> Operand {
        match file_for(&[a, b]) {
            File::Scalar => {
                self.scalar_chain([Op::S_ADD_U32, Op::S_ADDC_U32], halves(a), halves(b))
            }
            File::Vector => {
                let sum = self.fresh(File::Vector, 2);
                self.push_vector(choices::add_pairs(sum, [a, b]));
                sum
            }
        }
    }

    pub(super) fn subtract64(&mut self, a: Operand, b: Operand) -> Operand {
        let (x, y) = (halves(a), halves(b));
        if file_for(&[a, b]) == File::Scalar {
            return self.scalar_chain([Op::S_SUB_U32, Op::S_SUBB_U32], x, y);
        }
        let pair = self.undefined(File::Vector, 2);
        let borrow = self.vector_into(pair.part(0, 1), Op::V_SUB_CO_U32, [x[0], y[0]]);
        self.vector_into(pair.part(1, 1), Op::V_SUBB_CO_U32, [x[1], y[1], borrow]);
        pair
    }

    /// One operation on the low words and another on the high ones, with a carry between them.
    fn scalar_chain(&mut self, ops: [Op; 2], a: [Operand; 2], b: [Operand; 2]) -> Operand {
        let pair = self.undefined(File::Scalar, 2);
        self.scalar_into(pair.part(0, 1), ops[0], [a[0], b[0]]);
        self.scalar_into(pair.part(1, 1), ops[1], [a[1], b[1]]);
        pair
    }

    /// The scalar operation takes pairs, and the vector one words.
    fn bitwise64(&mut self, ops: [Op; 2], a: Operand, b: Operand) -> Operand {
        if file_for(&[a, b]) == File::Scalar {
            return self.scalar(ops[0], [a, b]);
        }
        let pair = self.undefined(File::Vector, 2);
        for ((first, a), b) in (0..).zip(halves(a)).zip(halves(b)) {
            self.vector_into(pair.part(first, 1), ops[1], [a, b]);
        }
        pair
    }

    fn xor64(&mut self, a: Operand, b: Operand) -> Operand {
        self.bitwise64([Op::S_XOR_B64, Op::V_XOR_B32], a, b)
    }

    /// All ones if `a` is negative, or else zero.
    pub(super) fn sign64(&mut self, a: Operand) -> Operand {
        self.shift([Op::S_ASHR_I64, Op::V_ASHRREV_I64], a, Operand::constant(63))
    }

    /// `−a` where `sign` is all ones, and `a` where it is zero.
    pub(super) fn apply_sign64(&mut self, a: Operand, sign: Operand) -> Operand {
        let flipped = self.xor64(a, sign);
        self.subtract64(flipped, sign)
    }

    /// `a × b + c`, where only `c` is a pair.
    pub(in super::super) fn multiply_add_wide(
        &mut self,
        a: Operand,
        b: Operand,
        c: Operand,
    ) -> Operand {
        if file_for(&[a, b, c]) == File::Vector {
            return self.vector(Op::V_MAD_U64_U32, [a, b, c]);
        }
        let product = [self.multiply(a, b), self.multiply_high(a, b)];
        self.scalar_chain([Op::S_ADD_U32, Op::S_ADDC_U32], halves(c), product)
    }

    pub(super) fn multiply64(&mut self, a: Operand, b: Operand) -> Operand {
        let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
        let crossed = [self.multiply(a_low, b_high), self.multiply(a_high, b_low)];
        let high = self.add(crossed[0], crossed[1]);
        let upper = self.join([Operand::ZERO, high]);
        self.multiply_add_wide(a_low, b_low, upper)
    }

    /// Unsigned. No partial sum overflows, as each adds a single word to a product of two.
    pub(super) fn multiply_high64(&mut self, a: Operand, b: Operand) -> Operand {
        let ([a_low, a_high], [b_low, b_high]) = (halves(a), halves(b));
        let step = |this: &mut Self, x, y, word| {
            let addend = this.join([word, Operand::ZERO]);
            this.multiply_add_wide(x, y, addend)
        };
        let lowest = self.multiply_high(a_low, b_low);
        let [middle, first_carry] = halves(step(self, a_high, b_low, lowest));
        let [_, second_carry] = halves(step(self, a_low, b_high, middle));
        let upper = step(self, a_high, b_high, first_carry);
        let carry = self.join([second_carry, Operand::ZERO]);
        self.add64(upper, carry)
    }
}
