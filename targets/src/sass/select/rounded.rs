//! Correctly rounded division and square root, and the inverse root in f64, from the machine's estimates.
//!
//! Newton's steps bring a reciprocal to the nearest float. The quotient from it has an exact remainder,
//! and by Markstein's theorem one correction with that rounds it right. A root is corrected likewise.
//! All this fails at the ends of the exponent's range, so those are scaled or take another way.

use super::Selector;
use super::float::opposite;
use super::values::{SIGN_BIT, words_of};
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use crate::sass::subroutines::{QUOTIENT, Subroutine};
use scopegen_core::ssa::{Opcode, Type};

const fn magnitude(source: Operand) -> Operand {
    if source.is_literal() {
        literal(source.value & !SIGN_BIT)
    } else {
        source.with_modifiers(ABSOLUTE)
    }
}

/// The literal for 2 to this power.
const fn power_of_two(ty: Type, exponent: i32) -> Operand {
    literal(if matches!(ty, Type::F64) { (1023 + exponent) << 20 } else { (127 + exponent) << 23 }
        as u32)
}

impl Selector<'_, '_> {
    fn fma(&mut self, ty: Type, sources: [Operand; 3]) -> Operand {
        self.basic(Opcode::Fma, ty, sources)
    }

    fn times(&mut self, ty: Type, a: Operand, b: Operand) -> Operand {
        self.basic(Opcode::FMul, ty, [a, b, NONE])
    }

    /// One of Newton's steps towards 1 ÷ `b`.
    fn refine(&mut self, ty: Type, b: Operand, inverse: Operand) -> Operand {
        let error = self.fma(ty, [opposite(b), inverse, power_of_two(ty, 0)]);
        self.fma(ty, [inverse, error, inverse])
    }

    /// A step of the third order, from the estimate of an f64.
    fn refine_estimate(&mut self, b: Operand, estimate: Operand) -> Operand {
        let error = self.fma(Type::F64, [opposite(b), estimate, double(1.0)]);
        let error = self.fma(Type::F64, [error; 3]);
        self.fma(Type::F64, [estimate, error, estimate])
    }

    fn quotient(&mut self, ty: Type, a: Operand, b: Operand, inverse: Operand) -> Operand {
        let near = self.times(ty, a, inverse);
        let remainder = self.fma(ty, [near, opposite(b), a]);
        self.fma(ty, [remainder, inverse, near])
    }

    /// The f64 whose upper word is the estimate of `function`.
    pub(super) fn estimate_wide(&mut self, function: u8, a: Operand, low: Operand) -> Operand {
        let high = self.estimate(function, Self::upper_word(a));
        self.join([low, high])
    }

    pub(super) fn divide_floats(&mut self, ty: Type, a: Operand, b: Operand) -> Operand {
        if ty == Type::F64 {
            return self.divide_doubles(a, b);
        }
        if self.is_brief {
            let quotient = self.fresh(GENERAL, 1);
            self.divide_through_doubles(quotient, a, b);
            return quotient;
        }
        let inverse = match known(b) {
            Some(bits) => single(1.0 / f32::from_bits(bits)),
            None => {
                let estimate = self.estimate(RECIPROCAL, b);
                self.refine(ty, b, estimate)
            }
        };
        let is_hard = self.test(Inst::new(Op::FCHK, NONE, [a, b, NONE]));
        let is_reciprocal = a == single(1.0) && inverse.is_register();
        let quotient = if is_reciprocal { inverse } else { self.quotient(ty, a, b, inverse) };
        self.if_anywhere(is_hard, |this| this.divide_through_doubles(quotient, a, b));
        quotient
    }

    /// In f64 every f32 is ordinary, and a quotient is either exact or far from where rounding turns.
    fn divide_through_doubles(&mut self, result: Operand, a: Operand, b: Operand) {
        let [a, b] = [a, b].map(|it| self.compute(Inst::unary(Op::F2F_64_32, NONE, it), 2));
        // With a zero, an infinity or a NaN, the estimate gives the answer and the steps spoil it.
        let estimate = self.estimate_wide(RECIPROCAL_64, b, ZERO);
        let rough = self.times(Type::F64, a, estimate);
        self.push(Inst::unary(Op::F2F_32_64, result, rough));
        let inverse = self.refine_estimate(b, estimate);
        let quotient = self.quotient(Type::F64, a, b, inverse);
        let is_ordinary = self.compare(Op::DSETP, quotient, ZERO, [DIFFERENT, BOTH, 0], TRUE);
        self.push(Inst::unary(Op::F2F_32_64, result, quotient).with_predicate(is_ordinary));
    }

    fn divide_doubles(&mut self, a: Operand, b: Operand) -> Operand {
        /// Upper words: of the least dividend whose remainder is exact, of a quotient that is well
        /// within the normal numbers, and of what is too large to be compared as an f32.
        const LEAST_DIVIDEND: u32 = 54 << 20;
        const LEAST_QUOTIENT: u32 = 2 << 20;
        const HUGE: u32 = 0x7f80_0000;
        let [a, b] = [a, b].map(|it| self.float_register(it, Type::F64));
        // Starting above a power of two keeps the inverse of a number of all ones from a tie.
        let estimate = self.estimate_wide(RECIPROCAL_64, b, literal(1));
        let inverse = self.refine_estimate(b, estimate);
        let inverse = self.refine(Type::F64, b, inverse);
        let quotient = self.quotient(Type::F64, a, b, inverse);
        let limits =
            [(a, AT_LEAST, LEAST_DIVIDEND), (b, LESS, HUGE), (quotient, AT_LEAST, LEAST_QUOTIENT)];
        let is_easy = limits.into_iter().fold(TRUE, |so_far, (number, relation, limit)| {
            let size = magnitude(Self::upper_word(number));
            self.compare(Op::FSETP, size, literal(limit), [relation, BOTH, 0], so_far)
        });
        self.if_anywhere(negated(is_easy), |this| {
            let operands = [a, b].map(|it| match it.modifiers {
                0 => words_of(it),
                _ => words_of(this.times(Type::F64, it, double(1.0))),
            });
            this.call(Subroutine::Float, operands, QUOTIENT, quotient);
        });
        quotient
    }

    /// The estimate of an f64's inverse root, and that within 0.7 ulp if the estimate is a normal number.
    fn refined_inverse_root(&mut self, a: Operand) -> [Operand; 2] {
        // (1 − e)^−½ is 1 + e/2 + 3e²/8 and less than 2⁻⁵⁸ more.
        let (ty, estimate) = (Type::F64, self.estimate_wide(INVERSE_ROOT_64, a, ZERO));
        let square = self.times(ty, estimate, estimate);
        let error = self.fma(ty, [a, negated(square), double(1.0)]);
        let (series, step) =
            (self.fma(ty, [error, double(0.375), double(0.5)]), self.times(ty, estimate, error));
        [estimate, self.fma(ty, [series, step, estimate])]
    }

    /// Whether that estimate is normal. If not, its upper word as an f32 is zero or a NaN.
    fn is_normal(&mut self, estimate: Operand) -> Operand {
        self.compare(Op::FSETP, Self::upper_word(estimate), ZERO, [GREATER, BOTH, 0], TRUE)
    }

    pub(super) fn inverse_root(&mut self, a: Operand) -> Operand {
        const RAISE: i32 = 32;
        let (ty, one, a) = (Type::F64, double(1.0), self.float_register(a, Type::F64));
        let [estimate, result] = self.refined_inverse_root(a);
        let is_usual = self.is_normal(estimate);
        self.if_anywhere(negated(is_usual), |this| {
            let product =
                |to, factors: [Operand; 2]| Inst::new(Op::DMUL, to, [factors[0], factors[1], NONE]);
            let is_small =
                this.compare(Op::DSETP, a, power_of_two(ty, -1022), [LESS, BOTH, 0], TRUE);
            let scaled = this.times(ty, a, one);
            this.push(
                product(scaled, [scaled, power_of_two(ty, 2 * RAISE)]).with_predicate(is_small),
            );
            // With a zero, an infinity or a NaN, the estimate is the answer and the step spoils it.
            let [estimate, better] = this.refined_inverse_root(scaled);
            let is_usual = this.is_normal(estimate);
            this.push(product(result, [estimate, one]));
            this.push(product(result, [better, one]).with_predicate(is_usual));
            this.push(product(result, [result, power_of_two(ty, RAISE)]).with_predicate(is_small));
        });
        result
    }

    pub(super) fn square_root(&mut self, ty: Type, a: Operand) -> Operand {
        let (is_wide, a) = (ty == Type::F64, self.float_register(a, ty));
        let (test, small, raise) =
            if is_wide { (Op::DSETP, -900, 128) } else { (Op::FSETP, -100, 32) };
        let is_small = self.compare(test, a, power_of_two(ty, small), [LESS, BOTH, 0], TRUE);
        let scaled = self.basic(Opcode::FMul, ty, [a, power_of_two(ty, 0), NONE]);
        let multiply = if is_wide { Op::DMUL } else { Op::FMUL };
        self.push(
            Inst::new(multiply, scaled, [scaled, power_of_two(ty, 2 * raise), NONE])
                .with_predicate(is_small),
        );

        let inverse = match is_wide {
            false => self.estimate(INVERSE_ROOT, scaled),
            true => self.refined_inverse_root(scaled)[1],
        };
        let (near, half) =
            (self.times(ty, scaled, inverse), self.times(ty, inverse, power_of_two(ty, -1)));
        let remainder = self.fma(ty, [negated(near), near, scaled]);
        let root = self.fma(ty, [remainder, half, near]);
        self.push(
            Inst::new(multiply, root, [root, power_of_two(ty, -raise), NONE])
                .with_predicate(is_small),
        );

        // A zero and the positive infinity are their own roots, and alone stay as they are in this sum.
        let twice = self.basic(Opcode::FAdd, ty, [magnitude(scaled), scaled, NONE]);
        let is_own_root = self.compare(test, twice, scaled, [EQUAL, BOTH, 0], TRUE);
        if !is_wide {
            return self.choose(is_own_root, scaled, root);
        }
        let words = [0, 1].map(|it| self.choose(is_own_root, scaled.part(it, 1), root.part(it, 1)));
        self.join(words)
    }
}
