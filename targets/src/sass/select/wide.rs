//! Arithmetic and logic on 64-bit integers, a word at a time.

use super::Selector;
use super::emit::is_general;
use super::values::words_of;
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Opcode, Value, op};

type Words = [Operand; 2];

impl Selector<'_, '_> {
    pub(super) fn wide(&mut self, opcode: op::Integer, value: Value, node: &Node) -> Operand {
        use op::Integer::*;
        let [first, second, third] = node.arguments;
        let a = self.words(first);
        let b = if second == Value::NONE { [ZERO; 2] } else { self.words(second) };
        let words = match opcode {
            MulAddWide => {
                let (index, addend) = (self.first_argument(value), self.pair(third));
                return self.widening_product([index, b[0], addend]);
            }
            Add => return self.add_wide(a, b),
            Sub => return self.subtract_wide(a, b),
            Mul => return self.multiply_wide(a, b, ZERO),
            MulAdd => {
                let addend = self.pair(third);
                return self.multiply_wide(a, b, addend);
            }
            MulHighU => return self.multiply_high_wide(a, b),
            MulHighS => {
                // A negative factor is 2⁶⁴ less than its bits say.
                let unsigned = self.multiply_high_wide(a, b);
                return [(a, b), (b, a)].into_iter().fold(unsigned, |product, (factor, other)| {
                    let sign = self.shift_right(factor[1], literal(31), S32);
                    let excess = other.map(|it| self.logic(Opcode::And, it, sign));
                    self.subtract_wide(words_of(product), excess)
                });
            }
            MinS | MinU | MaxS | MaxU => {
                let relation = if matches!(opcode, MinS | MinU) { LESS } else { GREATER };
                let sign = matches!(opcode, MinS | MaxS).into();
                let takes_a = self.compare_wide(a, b, [relation, sign, BOTH], TRUE);
                [0, 1].map(|it| self.choose(takes_a, a[it], b[it]))
            }
            Shl => match known(b[0]) {
                Some(32) => [ZERO, a[0]],
                Some(count @ 33..) => [ZERO, self.shift_left(a[0], literal(count - 32))],
                _ => [
                    self.shift_left(a[0], b[0]),
                    self.funnel([a[0], b[0], a[1]], [LEFT, U64, HIGH]),
                ],
            },
            ShrU | ShrS => {
                let [pair, word] = if opcode == ShrU { [U64, U32] } else { [S64, S32] };
                match known(b[0]) {
                    Some(32) if opcode == ShrU => [a[1], ZERO],
                    Some(count @ 33..) if opcode == ShrU => {
                        [self.shift_right(a[1], literal(count - 32), word), ZERO]
                    }
                    _ => [
                        self.funnel([a[0], b[0], a[1]], [RIGHT, pair, LOW]),
                        self.shift_right(a[1], b[0], word),
                    ],
                }
            }
            ReverseBits => [a[1], a[0]].map(|it| self.apply(Op::BREV, [NONE, it, NONE])),
            CountOnes => {
                let [low, high] = a.map(|it| self.apply(Op::POPC, [NONE, it, NONE]));
                return self.add(low, high);
            }
            LeadingZeros => {
                let is_large =
                    self.compare(Op::ISETP, a[1], ZERO, [DIFFERENT, UNSIGNED, BOTH], TRUE);
                let [low, high] = [self.leading_zeros(a[0], 63), self.leading_zeros(a[1], 31)];
                return self.choose(is_large, high, low);
            }
            And | Or | Xor | Not => [0, 1].map(|it| match (opcode, a[it], b[it]) {
                (And, ZERO, _) | (And, _, ZERO) => ZERO,
                (Or | Xor, ZERO, word) | (Or | Xor, word, ZERO) => word,
                (And, word, mask) if mask == literal(u32::MAX) => word,
                (_, a, b) => self.logic(node.opcode(), a, b),
            }),
        };
        if words[1] == ZERO && words[0].is_register() { words[0] } else { self.join(words) }
    }

    /// `a × b + c`, of two unsigned words and a pair.
    pub(super) fn widening_product(&mut self, sources: [Operand; 3]) -> Operand {
        self.compute(Inst::new(Op::IMAD_WIDE, NONE, sources), 2)
    }

    pub(super) fn add_wide(&mut self, a: Words, b: Words) -> Operand {
        let (sum, carry) = (self.undefined(GENERAL, 2), self.fresh(PREDICATE, 1));
        let ordered = |word: usize| match is_general(a[word]) {
            true => [a[word], b[word], ZERO],
            false => [b[word], a[word], ZERO],
        };
        self.arithmetic(Inst::new(Op::IADD3, sum.part(0, 1), ordered(0)).setting(carry));
        self.arithmetic(Inst::new(Op::IADD3_X, sum.part(1, 1), ordered(1)).with_predicate(carry));
        sum
    }

    /// The machine negates the lower word and inverts the upper, with the carry that is right for that.
    fn subtract_wide(&mut self, a: Words, b: Words) -> Operand {
        let [low, high] = b.map(|it| if it.is_literal() { self.general(it) } else { it });
        let high = if high == ZERO { literal(u32::MAX) } else { negated(high) };
        self.add_wide(a, [negated(low), high])
    }

    fn multiply_wide(&mut self, a: Words, b: Words, addend: Operand) -> Operand {
        let product = self.widening_product([a[0], b[0], addend]);
        let high = product.part(1, 1);
        for [x, y] in [[a[0], b[1]], [a[1], b[0]]] {
            if x != ZERO && y != ZERO {
                self.arithmetic(Inst::new(Op::IMAD, high, [x, y, high]));
            }
        }
        product
    }

    /// No partial sum overflows a pair.
    fn multiply_high_wide(&mut self, a: Words, b: Words) -> Operand {
        let mut product_plus = |x: Operand, y: Operand, word: Operand| {
            let addend = if word == ZERO { ZERO } else { self.join([word, ZERO]) };
            words_of(self.widening_product([x, y, addend]))
        };
        let [_, lowest] = product_plus(a[0], b[0], ZERO);
        let [middle, upper] = product_plus(a[1], b[0], lowest);
        let [_, carried] = product_plus(a[0], b[1], middle);
        let highest = product_plus(a[1], b[1], upper);
        self.add_wide(highest, [carried, ZERO])
    }
}
