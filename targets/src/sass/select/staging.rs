//! Hands operands to Hopper's units, which take them from uniform registers and act once for a warp.

use super::Selector;
use crate::machine::Operand;
use crate::sass::description::copy_predicate;
use crate::sass::generation::LANES;
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Opcode, Special, Value};

impl Selector<'_, '_> {
    /// Puts `words` in uniform registers, from the lane in which `chosen` holds, or from any if there is none.
    pub(super) fn stage(&mut self, registers: Operand, words: &[Operand], chosen: Operand) {
        for (part, &word) in (0..).zip(words) {
            let to = registers.part(part, 1);
            self.push(match word {
                _ if word.is_in(GENERAL) => {
                    Inst::new(Op::R2UR, to, [word, NONE, NONE]).with_predicate(chosen)
                }
                _ if word.is_in(UNIFORM) => Inst::new(Op::UIADD3, to, [word, ZERO, ZERO]),
                _ => Inst::new(Op::UIADD3, to, [ZERO, word, ZERO]),
            });
        }
    }

    /// Appends `inst`, and waits until it is done with its sources. Another part of the warp may then fill the stage.
    pub(super) fn push_and_await(&mut self, inst: Inst) {
        self.push(inst);
        self.push(Inst::bare(Op::AWAIT));
    }

    /// Runs `emit`'s code once for each active lane. It is given the predicate that holds in that lane.
    pub(super) fn for_each_lane(&mut self, node: &Node, emit: impl FnOnce(&mut Self, Operand)) {
        self.products.end_run();
        if self.is_alone(node) {
            return emit(self, NONE);
        }
        let ([is_due, chosen], again) =
            ([0; 2].map(|_| self.fresh(PREDICATE, 1)), self.new_label());
        self.push(copy_predicate(is_due, TRUE));
        self.push(Inst::labelled(Op::LABEL, again));
        self.push(copy_predicate(chosen, negated(TRUE)));
        self.push(Inst::new(Op::ELECT, chosen, [NONE; 3]).with_predicate(is_due));
        emit(self, chosen);
        self.push(copy_predicate(is_due, negated(TRUE)).with_predicate(chosen));
        let goes_on = self.anywhere(is_due);
        self.push(Inst::labelled(Op::BRA, again).with_predicate(goes_on));
    }

    /// Whether a branch round `node` lets in one lane of a warp at most.
    fn is_alone(&self, node: &Node) -> bool {
        const FURTHEST: usize = 8;
        let (function, [x, y, z]) = (self.function, self.function.block_size);
        let differs_in_each_lane = |value: Value| {
            let is = |it: Special| function[value].immediates[0] == it.value().into();
            function[value].is(Opcode::Special)
                && (is(Special::Lane) || is(Special::ThreadX) && (x >= LANES || y * z == 1))
        };
        let regions =
            core::iter::successors(Some(&function[node.region]), |it| Some(&function[it.region]));
        regions.take(FURTHEST).filter(|it| it.is(Opcode::If)).any(|branch| {
            let test = &function[branch.arguments[0]];
            let [a, b, _] = test.arguments;
            test.is(Opcode::Eq) && differs_in_each_lane(a) && function[b].constant().is_some()
        })
    }
}
