//! Where each value is, and how to read it.

use super::plan::Marks;
use super::{Selector, width_of};
use crate::machine::Operand;
use crate::sass::description::copy_predicate;
use crate::sass::isa::choices::{TRUTHS, U32};
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Opcode, Type, Value, op};

pub(super) const SIGN_BIT: u32 = 1 << 31;

/// The words of a pair of registers, or of a word whose upper one is zero.
#[inline]
pub(super) const fn words_of(pair: Operand) -> [Operand; 2] {
    if pair.width == 2 { [pair.part(0, 1), pair.part(1, 1)] } else { [pair, ZERO] }
}

impl Selector<'_, '_> {
    /// Records that `value`, or else its parts, are in `result`. Without one they have their places already.
    #[inline]
    pub(super) fn define(&mut self, value: Value, node: &Node, result: Operand) {
        self.facts[value].operand = result;
        if node.ty() == Type::None && !result.is_none() {
            let width = width_of(self.function[value.offset(1)].ty());
            for (first, part) in (0..).step_by(width.into()).zip(self.function.parts(value)) {
                self.facts[part].operand = result.part(first, width);
            }
        }
    }

    /// The value with the modifiers that it still awaits. Of a constant, only the lower word.
    #[inline]
    pub(super) fn modified(&self, value: Value) -> Operand {
        let node = &self.function[value];
        match node.constant() {
            None => self.facts[value].operand,
            Some(bits) if node.ty() == Type::Bool => {
                if bits == 0 {
                    negated(TRUE)
                } else {
                    TRUE
                }
            }
            Some(bits) => literal(bits as u32),
        }
    }

    /// The bits of a value of one word.
    #[inline]
    pub(super) fn plain(&mut self, value: Value) -> Operand {
        let operand = self.modified(value);
        if operand.modifiers == 0 { operand } else { self.apply_modifiers(operand) }
    }

    fn apply_modifiers(&mut self, operand: Operand) -> Operand {
        let (bare, [word, sign, _]) = (operand.with_modifiers(0), TRUTHS);
        let truths = match operand.modifiers {
            HIGH_HALF => return self.shift_right(bare, literal(16), U32),
            NEGATED => word ^ sign,
            ABSOLUTE => word & !sign,
            _ => word | sign,
        };
        self.bitwise([bare, literal(SIGN_BIT), ZERO], truths)
    }

    /// The bits of a value of two words.
    #[inline]
    pub(super) fn words(&mut self, value: Value) -> [Operand; 2] {
        if let Some(bits) = self.function[value].constant() {
            return [bits, bits >> 32].map(|it| literal(it as u32));
        }
        let [low, high] = words_of(self.facts[value].operand);
        [low.with_modifiers(0), if high.modifiers == 0 { high } else { self.apply_modifiers(high) }]
    }

    /// The same in a pair of registers, or in the one that reads as zero.
    #[inline]
    pub(super) fn pair(&mut self, value: Value) -> Operand {
        let operand = self.facts[value].operand;
        match self.function[value].constant() {
            Some(bits) => self.constant_pair(bits),
            None if operand.width == 2 && operand.modifiers == 0 => operand,
            None => {
                let words = self.words(value);
                self.join(words)
            }
        }
    }

    /// The bits of any value but a predicate.
    #[inline]
    pub(super) fn whole(&mut self, value: Value) -> Operand {
        if width_of(self.function[value].ty()) == 2 { self.pair(value) } else { self.plain(value) }
    }

    /// How many registers the result takes, or all of the results.
    pub(super) fn registers_of(&self, value: Value) -> u8 {
        self.function.results(value).map(|it| width_of(self.function[it].ty())).sum()
    }

    /// The values, side by side in general registers.
    pub(super) fn tuple(&mut self, values: impl Iterator<Item = Value> + Clone) -> Operand {
        let Some(first) = values.clone().next() else { return NONE };
        let (each, start) = (width_of(self.function[first].ty()), self.modified(first));
        let width = each * values.clone().count() as u8;
        let places = (0..).step_by(each.into()).zip(values);
        if start.is_in(GENERAL)
            && start.modifiers == 0
            && start.first.is_multiple_of(width.min(4))
            && places.clone().all(|(at, it)| self.facts[it].operand == start.part(at, each))
            && start.width == each
        {
            return start.part(0, width);
        }
        if places.clone().all(|(_, it)| self.function[it].constant() == Some(0)) {
            return self.copied(ZERO, width);
        }
        let tuple = self.undefined(GENERAL, width);
        places.for_each(|(at, value)| self.assign(tuple.part(at, each), value));
        tuple
    }

    /// Puts the value's bits in `registers`.
    fn assign(&mut self, registers: Operand, value: Value) {
        let source = self.facts[value].operand;
        if registers.width == 1 {
            let word = self.plain(value);
            self.copy(registers, word);
        } else if source.width == 2 && source.modifiers == 0 {
            self.copy(registers, source);
        } else if self.function[value].constant() == Some(0) {
            self.copy(registers, ZERO);
        } else {
            let words = self.words(value);
            words_of(registers).into_iter().zip(words).for_each(|(to, from)| self.copy(to, from));
        }
    }

    /// A phi is a register. Reads and writes are copies, most of which the allocator removes.
    pub(super) fn phi(&mut self, op: op::Phi, value: Value, node: &Node) {
        let [phi, written, _] = node.arguments;
        let class = if node.ty() == Type::Bool { PREDICATE } else { GENERAL };
        match op {
            op::Phi::Phi => self.facts[value].operand = self.undefined(class, width_of(node.ty())),
            op::Phi::Write => {
                let source = self.holder_of(written);
                self.write_phi(self.facts[phi].operand, source);
                let presets = node.region == self.function[phi].region && self.guard.is_none();
                self.facts[phi].twin = if presets { written } else { Value::NONE };
                if presets {
                    self.facts[written].twin = phi;
                }
            }
            op::Phi::Read if self.is_passed_on(value) => {
                self.facts[value].operand = self.facts[phi].operand
            }
            op::Phi::Read if self.facts[value].is_needed() => {
                let copy = self.fresh(class, width_of(node.ty()));
                self.copy(copy, self.facts[phi].operand);
                self.facts[value].operand = copy;
            }
            op::Phi::Read => {}
        }
    }

    /// Whether all that needs `read` is a write that comes next. Copies from phi to phi then follow each other
    /// directly, as those of a tuple must if they are to be coalesced.
    fn is_passed_on(&self, read: Value) -> bool {
        let next = self.function.nodes.get(read.index() as usize + 1);
        next.is_some_and(|it| it.is_live() && it.is(Opcode::Write) && it.arguments[1] == read)
            && !self.facts[read].marks.contains(Marks::NEEDED_AGAIN)
    }

    /// The phi that is sure to hold `value` still, or else the value itself. Nested phis that start from
    /// one value so form a chain of copies, and can all share its register.
    fn holder_of(&self, value: Value) -> Value {
        let phi = self.facts[value].twin;
        let (region, frames) = (self.function[phi].region, &self.frames[..=self.depth]);
        let within_loop = &frames[frames[self.depth].loop_depth as usize..];
        let holds = self.facts[phi].twin == value
            && self.function[value].constant().is_none()
            && within_loop.iter().rev().skip(1).take(2).any(|it| it.region == region);
        if holds { phi } else { value }
    }

    fn write_phi(&mut self, phi: Operand, value: Value) {
        if phi.is_in(PREDICATE) {
            let flag = self.modified(value);
            let is_plain = flag.is_register() && flag.modifiers == 0;
            return if is_plain {
                self.copy(phi, flag)
            } else {
                self.push(copy_predicate(phi, flag))
            };
        }
        if self.guard.is_none() {
            return self.assign(phi, value);
        }
        let words = if phi.width == 2 { self.words(value) } else { [self.plain(value), NONE] };
        for (part, word) in (0..phi.width).zip(words) {
            self.push(Inst::unary(Op::MOV, phi.part(part, 1), word).with_predicate(self.guard));
        }
    }
}
