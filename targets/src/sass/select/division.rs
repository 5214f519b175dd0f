//! Exact integer division, which the hardware lacks.
//!
//! A float reciprocal, made a little too small, estimates 2³² ÷ d. One of Newton's steps in integers
//! brings it within 2 of that from below, so the quotient from it is at most 2 short, which the remainder
//! shows. A signed division is that of the magnitudes. One of 64 bits is a subroutine.

use super::Selector;
use super::emit::{Shared, name};
use super::integer::minus;
use super::values::words_of;
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use crate::sass::subroutines::{self, PROVISIONAL_WINDOW, Subroutine};
use scopegen_core::ssa::{Node, Opcode, Type, Value, op};

/// Outweighs the reciprocal's error of 1 ulp and the roundings around it, with room to spare.
const UNDERESTIMATE: f32 = 1.0 - 4.0 * f32::EPSILON;
const WORD_RANGE: f32 = (1_u64 << 32) as f32;

impl Selector<'_, '_> {
    pub(super) fn divide(&mut self, opcode: op::Division, node: &Node) -> Operand {
        use op::Division::*;
        let [dividend, divisor, inverse] = node.arguments;
        let (is_signed, wants_remainder) = match opcode {
            DivS | InverseS => (true, false),
            DivU | InverseU => (false, false),
            RemS => (true, true),
            RemU => (false, true),
        };
        if node.ty() == Type::I64 {
            let subroutine = if is_signed { Subroutine::Signed } else { Subroutine::Unsigned };
            let wanted =
                if wants_remainder { subroutines::REMAINDER } else { subroutines::QUOTIENT };
            let (operands, result) =
                ([dividend, divisor].map(|it| self.words(it)), self.undefined(GENERAL, 2));
            self.call(subroutine, operands, wanted, result);
            return result;
        }
        let n = self.modified(dividend);
        let size = if is_signed { self.magnitude(n) } else { n };
        if matches!(opcode, InverseS | InverseU) {
            return self.invert(size);
        }
        let d = self.modified(divisor);
        let by = if is_signed { self.magnitude(d) } else { d };
        let result = match known(by) {
            Some(by) => {
                let quotient = self.divide_by_constant(size, by.max(1), is_signed);
                if wants_remainder {
                    self.multiply_add(quotient, literal(by.wrapping_neg()), size)
                } else {
                    quotient
                }
            }
            None => self.divide_words(size, by, inverse, wants_remainder),
        };
        if !is_signed {
            return result;
        }
        let is_positive = known(d).is_some_and(|d| d.cast_signed() > 0);
        let signed = if wants_remainder || is_positive { n } else { self.logic(Opcode::Xor, n, d) };
        let is_negative = self.compare(Op::ISETP, signed, ZERO, [LESS, SIGNED, BOTH], TRUE);
        let opposite = self.add(minus(result), ZERO);
        self.choose(is_negative, opposite, result)
    }

    fn magnitude(&mut self, a: Operand) -> Operand {
        match known(a) {
            Some(bits) => literal(bits.cast_signed().unsigned_abs()),
            None => self.shared(Shared::Magnitude(name(a)), Some(&[a]), |this| {
                this.apply(Op::IABS, [NONE, a, NONE])
            }),
        }
    }

    fn negation(&mut self, d: Operand) -> Operand {
        let negate = Inst::new(Op::IADD3, NONE, [ZERO, minus(d), ZERO]);
        match known(d) {
            Some(_) => minus(d),
            None => {
                self.shared(Shared::Negation(name(d)), Some(&[d]), |this| this.compute(negate, 1))
            }
        }
    }

    fn invert(&mut self, d: Operand) -> Operand {
        let (real, negation) = (self.apply(Op::I2F_32_32, [NONE, d, NONE]), self.negation(d));
        let inverse = self.estimate(RECIPROCAL, real);
        let scaled = self.apply(Op::FMUL, [inverse, single(UNDERESTIMATE * WORD_RANGE), NONE]);
        let estimate = self.apply(Op::F2I_32_32, [NONE, scaled, NONE]);
        let error = self.multiply_add(estimate, negation, ZERO);
        let correction = self.multiply_high([estimate, error, ZERO], UNSIGNED);
        self.add(estimate, correction)
    }

    fn divide_words(
        &mut self,
        n: Operand,
        d: Operand,
        inverse: Value,
        wants_remainder: bool,
    ) -> Operand {
        let inverse = match inverse {
            Value::NONE => self.shared(Shared::Inverse(name(d)), None, |this| this.invert(d)),
            given => self.modified(given),
        };
        let (negation, mut quotient) =
            (self.negation(d), self.multiply_high([inverse, n, ZERO], UNSIGNED));
        let mut remainder = self.multiply_add(quotient, negation, n);
        for is_last in [false, true] {
            if !wants_remainder {
                let is_short =
                    self.compare(Op::ISETP, remainder, d, [AT_LEAST, UNSIGNED, BOTH], TRUE);
                let increment = Inst::new(Op::IADD3_X, NONE, [quotient, ZERO, ZERO]);
                quotient = self.compute(increment.with_predicate(is_short), 1);
            }
            if wants_remainder || !is_last {
                // Taking `d` from less than `d` wraps to more than there was.
                remainder = self.apply(Op::VIADDMNMX, [remainder, negation, remainder]);
            }
        }
        if wants_remainder { remainder } else { quotient }
    }

    /// Multiplies by 2³² ⁺ ˢ ÷ d, rounded up if that is near enough, and else rounded down and with
    /// one more for `n`. `is_small` says that `n` is at most 2³¹, for which the first always serves.
    fn divide_by_constant(&mut self, n: Operand, d: u32, is_small: bool) -> Operand {
        let shift = d.ilog2();
        let scaled = if d.is_power_of_two() {
            n
        } else {
            let (below, excess) =
                ((1_u64 << (32 + shift)) / u64::from(d), (1_u64 << (32 + shift)) % u64::from(d));
            let (factor, addend) = match is_small || u64::from(d) - excess <= 1 << shift {
                true => (below + 1, ZERO),
                false => (below, self.constant_pair(below)),
            };
            self.multiply_high([n, literal(factor as u32), addend], UNSIGNED)
        };
        if shift == 0 { scaled } else { self.shift_right(scaled, literal(shift), U32) }
    }

    /// Calls a subroutine, and moves the pair of its window at `wanted` to `result`.
    pub(super) fn call(
        &mut self,
        subroutine: Subroutine,
        operands: [[Operand; 2]; 2],
        wanted: u32,
        result: Operand,
    ) {
        let window =
            |first: u32| words_of(Operand::physical(GENERAL, PROVISIONAL_WINDOW + first, 2));
        for (first, words) in
            [subroutines::DIVIDEND, subroutines::DIVISOR].into_iter().zip(operands)
        {
            for (register, word) in window(first).into_iter().zip(words) {
                self.push(Inst::unary(Op::MOV, register, word));
            }
        }
        let (back, [address, _]) =
            (Operand::label(self.new_label()), window(subroutines::RETURN_ADDRESS));
        self.push(Inst::new(Op::MOV_LOCATION, address, [back, NONE, NONE]));
        self.push(Inst::new(Op::CALL, NONE, [Operand::label(subroutine.label()), back, NONE]));
        for (word, register) in words_of(result).into_iter().zip(window(wanted)) {
            self.push(Inst::unary(Op::MOV, word, register));
        }
        self.called |= 1 << subroutine as u8;
    }
}
