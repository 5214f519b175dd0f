//! The first stage: one walk that unrolls loops, takes the branches that are known, and asks the
//! ranges, the recent accesses and the selections about each node on the way.

use super::budget::Budget;
use super::copier::{Copier, NONE, live_between, rewrite};
use super::forward::Recent;
use super::outline::{Outline, other_arm};
use super::ranges::Ranges;
use super::{Pass, Passes, offsets, selects, unroll};
use crate::Error;
use crate::ssa::{Access, AliasSet, Class, Function, Node, Opcode, Value};

/// Says whether any loop is left.
pub(super) fn run(
    function: &mut Function<'_>,
    budget: Budget,
    passes: Passes,
) -> Result<bool, Error> {
    let mut has_loops = false;
    let is_rewritten = rewrite(function, budget, |old, mut room| {
        let mut unrolling_left = budget.unrolling;
        let outline = Outline::of(old, &mut room, |opener, row| {
            if passes.has(Pass::Unroll) {
                unroll::decide(old, opener, row, &mut unrolling_left);
            }
            has_loops |= row.tests == 0;
        })?;
        let (c, rows) =
            room.into_copier(old, old.nodes.len() + (budget.unrolling - unrolling_left) as usize)?;
        let (ranges, recent) = (Ranges::new(rows, old.block_size), Recent::new());
        let mut stage = Simplifier { c, outline, ranges, recent, passes };
        let mut next = Value(1);
        while let Some(node) = old.nodes.get(next.index() as usize) {
            next = if node.is_live() { stage.visit(next, node) } else { next.offset(1) };
            stage.c.e.check()?;
        }
        Ok(Some(stage.c))
    })?;
    Ok(has_loops || !is_rewritten)
}

struct Simplifier<'a> {
    c: Copier<'a>,
    outline: Outline<'a>,
    ranges: Ranges<'a>,
    recent: Recent,
    passes: Passes,
}

impl Simplifier<'_> {
    /// Gives the node to visit next.
    #[inline]
    fn visit(&mut self, value: Value, node: &Node) -> Value {
        match (node.class(), node.opcode()) {
            (Class::Region | Class::Jump, _) => return self.control(value, node),
            (Class::Integer | Class::Division | Class::Comparison | Class::Choice, _)
                if self.passes.has(Pass::Ranges) =>
            {
                let arguments = self.c.arguments(node);
                let copy = self.ranges.compute(&mut self.c, node, arguments);
                self.c.set(value, copy);
            }
            (
                _,
                Opcode::Load
                | Opcode::Store
                | Opcode::LoadOrdered
                | Opcode::Atomic
                | Opcode::LoadInvariant,
            ) => self.access(value, node),
            (Class::Read | Class::Ordering | Class::Schedule, _) => {
                self.recent.forget(AliasSet::VISIBLE_TO_OTHERS, self.c.e.next_value());
                self.c.copy(value);
            }
            _ => self.c.copy(value),
        }
        value.offset(1)
    }

    /// The copy of a predicate, as a constant if it is known here.
    fn condition(&mut self, old: Value) -> Value {
        let copy = self.c.get(old);
        if self.passes.has(Pass::Ranges) { self.ranges.settled(&mut self.c.e, copy) } else { copy }
    }

    /// A construct that has been taken away has no copy.
    fn is_gone(&mut self, construct: Value) -> bool {
        construct != NONE && self.c.get(construct) == NONE
    }

    fn control(&mut self, value: Value, node: &Node) -> Value {
        let target = node.arguments[0];
        match node.opcode() {
            Opcode::If => return self.branch(value, node),
            Opcode::Loop if self.outline[value].tests > 0 => {
                self.outline[value].tests_left = self.outline[value].tests;
                self.c.set(value, NONE);
            }
            Opcode::Loop => {
                self.recent.forget(self.outline[value].changes, self.c.e.next_value());
                self.c.copy(value);
            }
            Opcode::Continue if self.is_gone(target) => return target.offset(1),
            Opcode::Else | Opcode::Break | Opcode::End if self.is_gone(target) => {
                return self.outline[target].end.offset(1);
            }
            Opcode::Else => {
                self.c.copy(value);
                self.learn(target, false);
            }
            Opcode::End => {
                self.c.copy(value);
                if self.always_leaves(target, value) {
                    self.learn(target, false);
                }
            }
            _ => self.c.copy(value),
        }
        value.offset(1)
    }

    /// Whether `construct` is an `If` of one arm, which no thread that enters comes out of.
    fn always_leaves(&self, construct: Value, end: Value) -> bool {
        let (old, last) = (self.c.old, &self.c.old[Value(end.index() - 1)]);
        old[construct].opcode() == Opcode::If
            && self.outline[construct].breaks == 0
            && last.class() == Class::Jump
            && last.region == construct
    }

    fn learn(&mut self, branch: Value, outcome: bool) {
        if self.passes.has(Pass::Ranges) {
            let copy = self.c.get(branch);
            let condition = self.c.e.node(copy).arguments[0];
            self.ranges.learn(&mut self.c.e, condition, outcome);
        }
    }

    fn branch(&mut self, value: Value, node: &Node) -> Value {
        let (old, row) = (self.c.old, self.outline[value]);
        let other_arm = other_arm(old, value);
        let condition = self.condition(node.arguments[0]);
        let holds_jump = row.farthest_jump <= value;
        let taken = match (self.unrolled_test(value, node), self.c.e.bits(condition)) {
            (Some(is_last), _) => Some(is_last),
            // What comes after a jump must stay in a region of its own.
            (None, Some(known)) if !holds_jump || known == 0 && other_arm.is_none() => {
                Some(known != 0)
            }
            _ => None,
        };
        if let Some(taken) = taken {
            self.c.set(value, NONE);
            return if taken { value } else { other_arm.unwrap_or(row.end) }.offset(1);
        }
        if self.passes.has(Pass::Selects) && selects::pays(old, value, &row) {
            selects::convert(&mut self.c, condition, live_between(old, value.offset(1), row.end));
            return row.end.offset(1);
        }
        if self.passes.has(Pass::Forward) && self.always_leaves(value, row.end) {
            self.load_ahead(node.region, row.end);
        }
        let copy = self.c.open(Opcode::If, condition);
        self.c.set(value, copy);
        self.learn(value, true);
        value.offset(1)
    }

    /// Starts the loads of sizes that follow an early exit before it, so that one wait serves for them
    /// and for those that its test needs.
    fn load_ahead(&mut self, region: Value, exit: Value) {
        const LOOKAHEAD: u32 = 32;
        let old = self.c.old;
        let end = exit.offset(LOOKAHEAD).min(Value(old.nodes.len() as u32));
        for (value, node) in live_between(old, exit, end).filter(|_| region == NONE) {
            let address = node.arguments[0];
            if node.opcode() == Opcode::LoadInvariant
                && node.region == region
                && address < exit
                && Access::from_bits(node.immediates[0]).is_always_valid
                && self.c.get(address) != NONE
            {
                self.access(value, node);
            }
        }
    }

    /// If `branch` is the test of a loop that is being unrolled: whether it ends the loop this time.
    fn unrolled_test(&mut self, branch: Value, node: &Node) -> Option<bool> {
        let (old, opener) = (self.c.old, node.region);
        let row = (old[opener].opcode() == Opcode::Loop).then(|| &mut self.outline[opener])?;
        (row.tests > 0 && old[row.exit].region == branch).then(|| {
            row.tests_left -= 1;
            row.tests_left == 0
        })
    }

    fn access(&mut self, value: Value, node: &Node) {
        let ([address, guard, data], [access, offset]) = (node.arguments, node.immediates);
        let (address, data) = (self.c.get(address), self.c.get(data));
        let (address, offset) = if self.passes.has(Pass::Ranges) {
            offsets::take(
                &mut self.c.e,
                &mut self.ranges,
                Access::from_bits(access).space,
                address,
                offset,
            )
        } else {
            (address, offset)
        };
        let guard = if guard == NONE { NONE } else { self.condition(guard) };
        let guard = if self.c.e.bits(guard) == Some(1) { NONE } else { guard };
        let (arguments, immediates) = ([address, guard, data], [access, offset]);
        let (never_happens, forwards) =
            (self.c.e.bits(guard).is_some(), self.passes.has(Pass::Forward));
        match node.opcode() {
            Opcode::LoadInvariant => {
                let copy = self.c.e.number(Opcode::LoadInvariant, node.ty(), arguments, immediates);
                self.c.set(value, copy);
            }
            Opcode::Store if never_happens => {}
            Opcode::Load if never_happens => {
                for result in self.c.old.results(value) {
                    let zero = self.c.e.constant(self.c.old[result].ty(), 0);
                    self.c.set(result, zero);
                }
            }
            Opcode::Load
                if forwards && self.recent.answer(&mut self.c, value, arguments, immediates) => {}
            _ => {
                self.c.push_like(value, arguments, immediates);
                if forwards {
                    let copy = self.c.get(value);
                    self.recent.note(&mut self.c, copy);
                }
            }
        }
    }
}
