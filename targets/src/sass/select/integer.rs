//! Arithmetic and logic on words.

use super::Selector;
use super::emit::is_general;
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Opcode, Value, op};

#[inline]
pub(super) const fn minus(word: Operand) -> Operand {
    match known(word) {
        Some(bits) => literal(bits.wrapping_neg()),
        None => negated(word),
    }
}

/// What a logic operation makes of the truth tables of its operands.
pub(super) const fn truths(opcode: Opcode, a: u32, b: u32) -> u32 {
    0xff & match opcode {
        Opcode::And => a & b,
        Opcode::Or => a | b,
        Opcode::Xor => a ^ b,
        _ => !a,
    }
}

/// Puts a source that is not a general register second, where instructions take one. Gives the place
/// that each has come to.
#[inline]
fn arrange(sources: &mut [Operand; 3]) -> [usize; 3] {
    let mut places = [0, 1, 2];
    let literal = sources.iter().position(|it| it.is_literal());
    let has_general = sources.iter().any(|it| it.is_in(GENERAL));
    let uniform = || sources.iter().position(|it| !is_general(*it) && has_general);
    if let Some(odd) = literal.or_else(uniform) {
        sources.swap(odd, 1);
        places.swap(odd, 1);
    }
    places
}

impl Selector<'_, '_> {
    #[inline]
    pub(super) fn integer(&mut self, opcode: op::Integer, value: Value, node: &Node) -> Operand {
        use op::Integer::*;
        let [a, b, c] = node.arguments.map(|it| self.modified(it));
        if let Some(position) = self.facts[value].absorbed() {
            return self.fused(node, position);
        }
        match opcode {
            Add => self.add(a, b),
            Sub => self.add(a, minus(b)),
            Mul => self.multiply_add(a, b, ZERO),
            MulAdd => self.multiply_add(a, b, c),
            MulAddWide => self.wide(opcode, value, node),
            MulHighS | MulHighU => self.multiply_high([a, b, ZERO], (opcode == MulHighS).into()),
            MinS | MinU | MaxS | MaxU => {
                let is_minimum = if matches!(opcode, MinS | MinU) { TRUE } else { negated(TRUE) };
                let inst = Inst::new(Op::VIMNMX, NONE, [a, b, NONE]).with_predicate(is_minimum);
                self.compute(inst.choosing([matches!(opcode, MinS | MaxS).into()]), 1)
            }
            Shl => self.shift_left(a, b),
            ShrS => self.shift_right(a, b, S32),
            ShrU => self.shift_right(a, b, U32),
            ReverseBits => self.apply(Op::BREV, [NONE, a, NONE]),
            CountOnes => self.apply(Op::POPC, [NONE, a, NONE]),
            LeadingZeros => self.leading_zeros(a, 31),
            And | Or | Xor | Not => self.logic(node.opcode(), a, b),
        }
    }

    /// The node, together with its argument at `position`.
    fn fused(&mut self, node: &Node, position: usize) -> Operand {
        use Opcode::*;
        let (inner, other) =
            (&self.function[node.arguments[position]], self.modified(node.arguments[1 - position]));
        let [a, b, _] = inner.arguments.map(|it| self.modified(it));
        match (node.opcode(), inner.opcode()) {
            (MaxS, _) => self.apply(Op::IABS, [NONE, other, NONE]),
            (Add, Mul) => self.multiply_add(a, b, other),
            (Add, Shl) => self.scaled_sum(a, b.value, other),
            (Add, Add) => self.sum([a, b, other]),
            (Add, _) => self.sum([a, minus(b), other]),
            (outer, inner) => {
                let table = truths(outer, truths(inner, TRUTHS[0], TRUTHS[1]), TRUTHS[2]);
                self.bitwise([a, if inner == Not { ZERO } else { b }, other], table)
            }
        }
    }

    #[inline]
    pub(super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        self.sum([a, b, ZERO])
    }

    /// Two of them may be negated.
    pub(super) fn sum(&mut self, mut terms: [Operand; 3]) -> Operand {
        arrange(&mut terms);
        match terms {
            [a, b, ZERO] if a.is_constant() && b.is_constant() => {
                literal(a.value.wrapping_add(b.value))
            }
            // It runs on the unit that has less to do.
            [a, b, ZERO]
                if a.is_in(GENERAL) && !is_general(b) && a.modifiers | b.modifiers == 0 =>
            {
                self.compute(Inst::new(Op::VIADD, NONE, [a, b, NONE]), 1)
            }
            _ => self.apply(Op::IADD3, terms),
        }
    }

    pub(super) fn multiply_add(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        let (a, b) = if a.is_literal() { (b, a) } else { (a, b) };
        match known(b) {
            Some(factor) if factor.is_power_of_two() && !is_general(c) => {
                self.scaled_sum(a, factor.ilog2(), c)
            }
            _ => self.apply(Op::IMAD, [a, b, c]),
        }
    }

    /// `(a << count) + b`.
    pub(super) fn scaled_sum(&mut self, a: Operand, count: u32, b: Operand) -> Operand {
        if a.is_in(UNIFORM) && b.is_in(GENERAL) {
            return self.apply(Op::IMAD, [literal(1 << count), a, b]);
        }
        self.word(Inst::new(Op::LEA, NONE, [a, b, NONE]).with_immediate(count))
    }

    /// The upper word of `a × b + c`, where `c` is a pair.
    pub(super) fn multiply_high(&mut self, sources: [Operand; 3], sign: u8) -> Operand {
        self.compute(Inst::new(Op::IMAD_HI, NONE, sources).choosing([sign]), 1)
    }

    pub(super) fn logic(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let b = if opcode == Opcode::Not { ZERO } else { b };
        self.bitwise([a, b, ZERO], truths(opcode, TRUTHS[0], TRUTHS[1]))
    }

    pub(super) fn bitwise(&mut self, sources: [Operand; 3], table: u32) -> Operand {
        self.word(bitwise(Op::LOP3, sources, table))
    }

    pub(super) fn shift_left(&mut self, a: Operand, count: Operand) -> Operand {
        match known(count) {
            Some(count @ ..32) if a.is_in(GENERAL) => {
                self.apply(Op::IMAD, [a, literal(1 << count), ZERO])
            }
            _ => self.funnel([a, count, ZERO], [LEFT, U32, LOW]),
        }
    }

    /// `kind` is `S32` or `U32`. A count of 32 or more leaves only the sign.
    pub(super) fn shift_right(&mut self, a: Operand, count: Operand, kind: u8) -> Operand {
        self.funnel([ZERO, count, a], [RIGHT, kind, HIGH])
    }

    /// The sources are the lower word, the count and the upper word.
    pub(super) fn funnel(&mut self, sources: [Operand; 3], choices: [u8; 3]) -> Operand {
        self.word(Inst::new(Op::SHF, NONE, sources).choosing(choices))
    }

    /// As if the word's highest bit had the position `top`.
    pub(super) fn leading_zeros(&mut self, a: Operand, top: u32) -> Operand {
        let highest = self.apply(Op::FLO, [NONE, a, NONE]);
        self.add(negated(highest), literal(top))
    }
}

/// A logic operation with this truth `table`, whose sources are in an order that it can take.
pub(super) fn bitwise(op: Op, mut sources: [Operand; 3], table: u32) -> Inst {
    let [a, b, c] = arrange(&mut sources).map(|place| TRUTHS[place]);
    let row = |bit: u32| (a >> bit & 1) << 2 | (b >> bit & 1) << 1 | c >> bit & 1;
    let arranged = if [a, b, c] == TRUTHS {
        table & 0xff
    } else {
        (0..8).fold(0, |it, bit| it | (table >> row(bit) & 1) << bit)
    };
    Inst::new(op, NONE, sources).with_immediate(arranged)
}
