//! Exact integer division, which the hardware lacks.
//!
//! A float reciprocal, made a little too small, estimates 2ⁿ ÷ d. Newton's steps in integers bring it
//! within 2 of that from below, so the quotient from it is at most 2 short, which the remainder shows.
//! A signed division is that of the magnitudes.

use super::super::Selector;
use super::super::emit::{Shared, halves, known};
use super::super::predicates::{Order, Test};
use crate::amdgpu::machine::{File, Op, Operand};
use scopegen_core::ssa::{Node, Type, Value, op};

/// Outweighs the reciprocal's error of 1 ulp and the roundings around it, with room to spare.
const UNDERESTIMATE: f32 = 1.0 - 4.0 * f32::EPSILON;
const WORD: f32 = (1_u64 << 32) as f32;

fn float(value: f32) -> Operand {
    Operand::constant(value.to_bits())
}

impl Selector<'_, '_> {
    pub(in super::super) fn divide(&mut self, op: op::Division, node: &Node) -> Operand {
        use op::Division::*;
        let [dividend, divisor, inverse] = node.arguments;
        let (is_signed, wants_remainder) = match op {
            DivS => (true, false),
            DivU => (false, false),
            RemS => (true, true),
            RemU => (false, true),
            InverseS | InverseU => {
                let d = self.plain(dividend);
                let d = if op == InverseS { self.magnitude(d) } else { d };
                return self.reciprocal(d);
            }
        };
        let (n, d) = (self.plain(dividend), self.plain(divisor));
        if node.ty() == Type::I64 {
            return self.divide64(n, d, is_signed, wants_remainder);
        }
        if !is_signed {
            let largest = (1 << self.values.bits(dividend)) - 1;
            return self.divide_words([n, d], (divisor, false, inverse), largest, wants_remainder);
        }
        let magnitudes = [self.magnitude(n), self.magnitude(d)];
        let result =
            self.divide_words(magnitudes, (divisor, true, inverse), 1 << 31, wants_remainder);
        let is_positive = known(d).is_some_and(|d| d.cast_signed() > 0);
        let signed = if wants_remainder || is_positive { n } else { self.xor(n, d) };
        let sign = self.sign(signed);
        let flipped = self.xor(result, sign);
        self.subtract(flipped, sign)
    }

    fn magnitude(&mut self, a: Operand) -> Operand {
        match known(a) {
            Some(bits) => Operand::constant(bits.cast_signed().unsigned_abs()),
            None if a.is_vgpr() => {
                let negated = self.subtract(Operand::ZERO, a);
                self.vector(Op::V_MAX_I32, [a, negated])
            }
            None => self.scalar(Op::S_ABS_I32, [a]),
        }
    }

    /// Unsigned, for `n` up to `largest`. `d` is `divisor`, or its magnitude if that is signed.
    fn divide_words(
        &mut self,
        [n, d]: [Operand; 2],
        (divisor, is_signed, inverse): (Value, bool, Value),
        largest: u64,
        wants_remainder: bool,
    ) -> Operand {
        let mut quotient = match known(d) {
            Some(d) => self.divide_by_constant(n, d.max(1), largest),
            None => {
                let key = Shared::Reciprocal { divisor, is_signed };
                let reciprocal = match inverse {
                    Value::NONE => self.shared(key, |this| this.reciprocal(d)),
                    _ => self.plain(inverse),
                };
                self.multiply_high(n, reciprocal)
            }
        };
        if d.is_constant() && !wants_remainder {
            return quotient;
        }
        let multiple = self.multiply(quotient, d);
        let mut remainder = self.subtract(n, multiple);
        for is_last in [false, true].into_iter().filter(|_| !d.is_constant()) {
            if !wants_remainder {
                let is_short = self.compare(Order::LeU, 1, [d, remainder]);
                quotient = self.increment_if(is_short, quotient);
            }
            if wants_remainder || !is_last {
                // Taking `d` from less than `d` wraps to more than there was.
                let reduced = self.subtract(remainder, d);
                remainder = self.minimum(remainder, reduced);
            }
        }
        if wants_remainder { remainder } else { quotient }
    }

    fn increment_if(&mut self, test: Test, a: Operand) -> Operand {
        if let (Test::Scalar, false) = (test, a.is_vgpr()) {
            return self.scalar(Op::S_ADDC_U32, [a, Operand::ZERO]);
        }
        let carry = self.mask(test);
        self.vector(Op::V_ADDC_CO_U32, [Operand::ZERO, a, carry])
    }

    fn reciprocal(&mut self, d: Operand) -> Operand {
        let real = self.vector(Op::V_CVT_F32_U32, [d]);
        let inverse = self.vector(Op::V_RCP_IFLAG_F32, [real]);
        let scaled = self.vector(Op::V_MUL_F32, [float(UNDERESTIMATE * WORD), inverse]);
        let mut estimate = self.vector(Op::V_CVT_U32_F32, [scaled]);
        if !d.is_vgpr() {
            estimate = self.copy_to(File::Scalar, estimate, 1);
        }
        let negated = self.subtract(Operand::ZERO, d);
        let error = self.multiply(negated, estimate);
        let correction = self.multiply_high(estimate, error);
        self.add(estimate, correction)
    }

    /// Multiplies by a power of two over `d`, rounded up: by 32 bits of it if the excess never adds up
    /// to a unit, and else by 33.
    fn divide_by_constant(&mut self, n: Operand, d: u32, largest: u64) -> Operand {
        let (shift, d) = (d.ilog2(), u64::from(d));
        let power = 1_u64 << (32 + shift);
        let factor = power / d + 1;
        let upper = if d.is_power_of_two() {
            n
        } else if (factor * d - power) * largest < power {
            self.multiply_high(n, Operand::constant(factor as u32))
        } else {
            let low_bits = (2 * u128::from(power) / u128::from(d) + 1) as u32;
            let part = self.multiply_high(n, Operand::constant(low_bits));
            let gap = self.subtract(n, part);
            let half_gap = self.shift_right(gap, Operand::constant(1));
            self.add(half_gap, part)
        };
        self.shift_right(upper, Operand::constant(shift))
    }

    /// Always on the vector unit, where it takes half the instructions.
    fn divide64(
        &mut self,
        n: Operand,
        d: Operand,
        is_signed: bool,
        wants_remainder: bool,
    ) -> Operand {
        let [n, d] = [n, d].map(|it| self.in_file(File::Vector, it, 2));
        if !is_signed {
            return self.divide_pairs(n, d, wants_remainder);
        }
        let signs = [self.sign64(n), self.sign64(d)];
        let (n, d) = (self.apply_sign64(n, signs[0]), self.apply_sign64(d, signs[1]));
        let result = self.divide_pairs(n, d, wants_remainder);
        let signs = &signs[..if wants_remainder { 1 } else { 2 }];
        signs.iter().fold(result, |result, sign| self.apply_sign64(result, *sign))
    }

    fn divide_pairs(&mut self, n: Operand, d: Operand, wants_remainder: bool) -> Operand {
        let [low, high] = halves(d).map(|word| self.vector(Op::V_CVT_F32_U32, [word]));
        let real = self.vector(Op::V_FMA_F32, [high, float(WORD), low]);
        let inverse = self.vector(Op::V_RCP_F32, [real]);
        let scaled = self.vector(Op::V_MUL_F32, [float(UNDERESTIMATE * WORD * WORD), inverse]);
        let words = self.vector(Op::V_MUL_F32, [float(1.0 / WORD), scaled]);
        let high = self.vector(Op::V_TRUNC_F32, [words]);
        let low = self.vector(Op::V_FMA_F32, [high, float(-WORD), scaled]);
        let estimate = [low, high].map(|word| self.vector(Op::V_CVT_U32_F32, [word]));

        let (mut reciprocal, negated) = (self.join(estimate), self.subtract64(Operand::ZERO, d));
        for _ in 0..2 {
            let error = self.multiply64(negated, reciprocal);
            let correction = self.multiply_high64(reciprocal, error);
            reciprocal = self.add64(reciprocal, correction);
        }
        let mut quotient = self.multiply_high64(n, reciprocal);
        let multiple = self.multiply64(quotient, d);
        let mut remainder = self.subtract64(n, multiple);
        for is_last in [false, true] {
            let is_short = self.compare(Order::LeU, 2, [d, remainder]);
            if !wants_remainder {
                let next = self.add64(quotient, Operand::constant(1));
                quotient = self.choose(is_short, 2, [next, quotient]);
            }
            if wants_remainder || !is_last {
                let reduced = self.subtract64(remainder, d);
                remainder = self.choose(is_short, 2, [reduced, remainder]);
            }
        }
        if wants_remainder { remainder } else { quotient }
    }
}
