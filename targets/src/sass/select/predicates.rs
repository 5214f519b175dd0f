//! Comparisons, logic on their results, and choices between values.

use super::emit::is_general;
use super::integer::{bitwise, truths};
use super::{Selector, width_of};
use crate::machine::Operand;
use crate::sass::isa::choices::*;
use crate::sass::isa::*;
use scopegen_core::ssa::{Kind, Node, Opcode, Type, Value, op};

/// The relation that holds when the operands change places.
const fn mirrored(relation: u8) -> u8 {
    relation & !(LESS | GREATER) | (relation & LESS) << 2 | (relation & GREATER) >> 2
}

impl Selector<'_, '_> {
    /// A comparison. One of masked bits with zero is a single instruction.
    pub(super) fn test_of(&mut self, value: Value, node: &Node) -> Operand {
        if self.facts[value].absorbed().is_none() {
            let first = self.first_argument(value);
            return self.comparison(node, first, BOTH, TRUE);
        }
        let [x, y, _] = self.function[node.arguments[0]].arguments.map(|it| self.modified(it));
        let has_bits = self.test(bitwise(Op::LOP3_TEST, [x, y, ZERO], TRUTHS[0] & TRUTHS[1]));
        if node.is(Opcode::Ne) { has_bits } else { negated(has_bits) }
    }

    pub(super) fn logic_of_predicates(&mut self, value: Value, node: &Node) -> Operand {
        let (opcode, [a, b, _]) = (node.opcode(), node.arguments.map(|it| self.modified(it)));
        let combination = match opcode {
            Opcode::Not => return negated(a),
            Opcode::And => BOTH,
            Opcode::Or => EITHER,
            _ => ONE_OF,
        };
        match self.facts[value].absorbed() {
            None => self.combine(opcode, a, b),
            Some(position) => {
                let inner = &self.function[node.arguments[position]];
                self.comparison(
                    inner,
                    self.modified(inner.arguments[0]),
                    combination,
                    [b, a][position],
                )
            }
        }
    }

    pub(super) fn combine(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        let table = truths(opcode, TRUTHS[0], TRUTHS[1]) & TRUTHS[2];
        self.test(Inst::new(Op::PLOP3, NONE, [a, b, NONE]).with_immediate(table))
    }

    /// The comparison, combined with `other`. If it is of words, `first` is the first.
    pub(super) fn comparison(
        &mut self,
        node: &Node,
        first: Operand,
        combination: u8,
        other: Operand,
    ) -> Operand {
        use op::Comparison::*;
        let (Kind::Comparison(opcode), [a, b, _]) = (node.kind(), node.arguments) else {
            return other;
        };
        let relation = match opcode {
            Eq | FEq => EQUAL,
            Ne => DIFFERENT,
            FNe => DIFFERENT | OR_UNORDERED,
            LtS | LtU | FLt => LESS,
            LeS | LeU | FLe => AT_MOST,
        };
        let of_integers = [relation, (!matches!(opcode, LtU | LeU)).into(), combination];
        match self.function[a].ty() {
            Type::I32 => self.compare(Op::ISETP, first, self.modified(b), of_integers, other),
            Type::I64 => {
                let [a, b] = [a, b].map(|it| self.words(it));
                self.compare_wide(a, b, of_integers, other)
            }
            ty => {
                let op = if ty == Type::F64 { Op::DSETP } else { Op::FSETP };
                let [a, b] = [a, b].map(|it| self.float_source(it));
                self.compare(op, a, b, [relation, combination, 0], other)
            }
        }
    }

    pub(super) fn compare(
        &mut self,
        op: Op,
        a: Operand,
        b: Operand,
        choices: [u8; 3],
        other: Operand,
    ) -> Operand {
        let mut inst = Inst::new(op, NONE, [a, b, NONE]).choosing(choices).with_predicate(other);
        if !is_general(a) && (is_general(b) || a.is_literal()) {
            inst.uses.swap(0, 1);
            inst.choices[0] = mirrored(choices[0]);
        }
        self.test(inst)
    }

    pub(super) fn compare_wide(
        &mut self,
        mut a: [Operand; 2],
        mut b: [Operand; 2],
        mut choices: [u8; 3],
        other: Operand,
    ) -> Operand {
        if !a[0].is_in(GENERAL) && b[0].is_in(GENERAL) {
            (a, b, choices[0]) = (b, a, mirrored(choices[0]));
        }
        let low = self
            .test(Inst::new(Op::ISETP, NONE, [a[0], b[0], NONE]).choosing([choices[0], UNSIGNED]));
        self.test(
            Inst::new(Op::ISETP_EX, NONE, [a[1], b[1], low])
                .choosing(choices)
                .with_predicate(other),
        )
    }

    pub(super) fn choice(&mut self, value: Value, node: &Node) -> Operand {
        let ([_, a, b], condition) = (node.arguments, self.first_argument(value));
        if width_of(node.ty()) == 1 {
            let [a, b] = [a, b].map(|it| self.plain(it));
            return self.choose(condition, a, b);
        }
        let [a, b] = [a, b].map(|it| self.words(it));
        let words = [0, 1].map(|it| self.choose(condition, a[it], b[it]));
        self.join(words)
    }

    /// `a` where `condition` holds, and `b` elsewhere.
    pub(super) fn choose(&mut self, condition: Operand, a: Operand, b: Operand) -> Operand {
        let (sources, condition) = match () {
            () if a == b => return a,
            () if is_general(a) => ([a, b, NONE], condition),
            () => ([b, a, NONE], negated(condition)),
        };
        self.compute(Inst::new(Op::SEL, NONE, sources).with_predicate(condition), 1)
    }
}
