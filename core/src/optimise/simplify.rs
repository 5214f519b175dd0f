//! The first stage: one walk that unrolls loops, takes the branches that are known, and asks the
//! ranges, the recent accesses and the selections about each node on the way.

use super::budget::Budget;
use super::copier::{Copier, NONE, live_between, rewrite};
use super::forward::Recent;
use super::outline::{Outline, other_arm};
use super::ranges::Ranges;
use super::survey::{self, Found};
use super::{Pass, Passes, offsets, selects, unroll};
use crate::Error;
use crate::ssa::{Access, AliasSet, Class, Function, Kind, Node, Opcode, Type, Value, op};

/// The weight of a branch that holds only a jump.
const JUMP_ALONE: u32 = 2;

/// Says what is left for the later stages.
pub(super) fn run(
    function: &mut Function<'_>,
    budget: Budget,
    passes: Passes,
) -> Result<Found, Error> {
    if let Some(found) = survey::without_simplifying(function) {
        return Ok(found);
    }
    let mut found = Found::all();
    let is_rewritten = rewrite(function, budget, |old, mut room| {
        let mut unrolling_left = budget.unrolling;
        let outline = Outline::of(old, &mut room, |opener, row| {
            if passes.has(Pass::Unroll) {
                unroll::decide(old, opener, row, &mut unrolling_left);
            }
        })?;
        let (c, rows) =
            room.into_copier(old, old.nodes.len() + (budget.unrolling - unrolling_left) as usize)?;
        let (ranges, recent) = (Ranges::new(rows, old.block_size), Recent::new());
        let mut stage = Simplifier {
            c,
            outline,
            ranges,
            recent,
            passes,
            unrolling_left,
            repeating: 0,
            is_in_later_copy: false,
            found: Found::empty(),
        };
        stage.copy_between(Value(1), Value(old.nodes.len() as u32));
        found = stage.found;
        Ok(Some(stage.c))
    })?;
    Ok(if is_rewritten { found } else { Found::all() })
}

/// Whether ranges say nothing of an operation that lowering has not seen to, unless an argument changes.
const fn is_settled(opcode: Opcode) -> bool {
    use op::Integer::*;
    matches!(
        opcode.kind(),
        Kind::Float(_)
            | Kind::Conversion(_)
            | Kind::Integer(MulAdd | MulAddWide | Sub | Shl | ShrU)
    )
}

pub(super) struct Simplifier<'a> {
    pub(super) c: Copier<'a>,
    pub(super) outline: Outline<'a>,
    pub(super) ranges: Ranges<'a>,
    pub(super) recent: Recent,
    pub(super) passes: Passes,
    pub(super) unrolling_left: u32,
    /// How many loops around the node at hand are being [repeated](super::repeat).
    pub(super) repeating: u32,
    /// Whether that node is in a loop that has had a copy of it already.
    pub(super) is_in_later_copy: bool,
    pub(super) found: Found,
}

impl Simplifier<'_> {
    /// Copies whole constructs, from the node `next` up to `end`. It stops once the workspace is full.
    #[inline(never)]
    pub(super) fn copy_between(&mut self, mut next: Value, end: Value) {
        let nodes = &self.c.old.nodes[..end.index() as usize];
        while let Some(node) = nodes.get(next.index() as usize).filter(|_| self.c.e.check().is_ok())
        {
            let (value, is_settled) =
                (next, by_opcode!(node, |opcode| -> bool { is_settled(opcode) }));
            next = value.offset(1);
            if by_opcode!(node, |opcode| -> bool {
                opcode.is_leaf() || matches!(opcode, Opcode::Part)
            }) | !node.is_live()
            {
                continue;
            }
            if !(is_settled && self.c.number_if_unchanged(value, node)) {
                next = self.visit(value, node);
            }
        }
    }

    /// Gives the node to visit next.
    #[inline(always)]
    fn visit(&mut self, value: Value, node: &Node) -> Value {
        self.c.follow(node);
        match node.kind() {
            Kind::Region(_) | Kind::Jump(_) => return self.control(value, node),
            Kind::Integer(_) | Kind::Division(_) | Kind::Comparison(_) | Kind::Choice(_)
                if self.passes.has(Pass::Ranges) =>
            {
                let (arguments, fresh) = (self.c.arguments(node), self.c.e.next_value());
                let step = (node.ty() == Type::I32).then(|| {
                    offsets::from_neighbour(
                        &mut self.c.e,
                        node.opcode(),
                        arguments,
                        self.is_in_later_copy,
                    )
                });
                let copy = step
                    .flatten()
                    .unwrap_or_else(|| self.ranges.compute(&mut self.c, node, arguments));
                // Its users may be steps from their neighbours.
                let is_step = node.is(Opcode::Add) && self.c.e.bits(arguments[1]).is_some();
                self.c.note(value, copy, is_step || !self.is_like(copy, fresh, node));
            }
            Kind::Integer(_)
            | Kind::Division(_)
            | Kind::Comparison(_)
            | Kind::Choice(_)
            | Kind::Float(_)
            | Kind::Pair(_)
            | Kind::Conversion(_) => {
                let fresh = self.c.e.next_value();
                let copy = self.c.compute(node, self.c.arguments(node));
                self.c.note(value, copy, !self.is_like(copy, fresh, node));
            }
            Kind::Phi(op) => self.c.copy_phi_node(value, node, op),
            Kind::InvariantRead(op::InvariantRead::LoadInvariant)
            | Kind::Read(op::Read::Load)
            | Kind::Write(op::Write::Store)
            | Kind::Ordering(
                op::Ordering::LoadOrdered | op::Ordering::StoreOrdered | op::Ordering::Atomic,
            ) => self.access(value, node),
            Kind::Read(_) | Kind::Ordering(_) | Kind::Schedule(_) => {
                self.recent.forget(AliasSet::VISIBLE_TO_OTHERS, self.c.e.next_value());
                self.c.copy(value);
            }
            Kind::Leaf(_) | Kind::Tuple(op::Tuple::Part) => {}
            Kind::Tuple(op::Tuple::List) | Kind::Collective(_) => self.c.copy(value),
        }
        value.offset(1)
    }

    /// Whether `copy` is the new node `fresh`, and does what `node` does.
    #[inline]
    fn is_like(&self, copy: Value, fresh: Value, node: &Node) -> bool {
        copy == fresh && self.c.e.node(copy).opcode_number() == node.opcode_number()
    }

    /// The copy of a predicate, as a constant if it is known here.
    fn condition(&mut self, old: Value) -> Value {
        let copy = self.c.get(old);
        if self.passes.has(Pass::Ranges) { self.ranges.settled(&mut self.c.e, copy) } else { copy }
    }

    /// A construct that has been taken away has no copy.
    fn is_gone(&self, construct: Value) -> bool {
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
            Opcode::Loop if self.passes.has(Pass::Unroll) && self.repeat(value) => {
                return self.outline[value].end.offset(1);
            }
            Opcode::Loop => {
                self.found |= Found::LOOP;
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

        if row.weight > JUMP_ALONE {
            self.found |= Found::CONDITIONAL_WORK;
        }
        let copy = self.c.open(Opcode::If, condition);
        self.c.set(value, copy);
        self.learn(value, true);
        value.offset(1)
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

    /// Whether ranges have dropped the minimum that kept the old `address` in its array. They may have relied on a
    /// branch, outside which it is needed.
    fn has_lost_clamp(&self, address: Value) -> bool {
        let index = self.c.old[address].arguments[0];
        self.c.old[index].is(Opcode::MinU) && !self.c.e.node(self.c.get(index)).is(Opcode::MinU)
    }

    fn access(&mut self, value: Value, node: &Node) {
        let ([address, guard, data], [mut access, offset]) = (node.arguments, node.immediates);
        if node.is(Opcode::LoadInvariant) && self.has_lost_clamp(address) {
            access = Access { is_always_valid: false, ..Access::from_bits(access) }.to_bits();
        }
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
                self.c.note(value, copy, false);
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
                if node.is(Opcode::Store) && guard != NONE {
                    self.found |= Found::CONDITIONAL_WORK;
                }
                self.c.push_like(value, arguments, immediates);
                if forwards {
                    let copy = self.c.get(value);
                    self.recent.note(&mut self.c, copy);
                }
            }
        }
    }
}
