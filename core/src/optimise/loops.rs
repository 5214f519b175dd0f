//! The stage for the loops that stay. One walk plans what to do before each loop, and a second
//! copies the function, with each loop [rotated](super::rotate) and that work in front of it.

use super::budget::Budget;
use super::copier::{Copier, NONE, live, rewrite};
use super::outline::Outline;
use super::{Pass, Passes, hoist, promote, reduce, rotate};
use crate::ssa::{Class, Function, Node, Opcode, Value};
use crate::{Error, Limit};
use bytemuck::{Pod, Zeroable};

/// What becomes of a node.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Fate(u8);

impl Fate {
    pub(super) const STAYS: Self = Self(0);
    /// It is computed before a loop, and not in it.
    pub(super) const HOISTED: Self = Self(1);
    /// It is a division, whose divisor is inverted before a loop.
    pub(super) const PREPARED: Self = Self(2);
    /// It becomes a counter of its loop.
    pub(super) const COUNTED: Self = Self(3);
    /// It is an access to an item that its loop keeps in a register.
    pub(super) const PROMOTED: Self = Self(4);
}

/// What is planned for one node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// The next node that the same loop has work for in front of it. Of a loop, the first.
    next: Value,
    /// What that work has made, or where the node finds it. Of a loop that is rotated, its test.
    pub(super) made: [Value; 2],
    /// How many loops its value may change in.
    pub(super) level: u8,
    pub(super) fate: Fate,
    /// If its value rises by the same on each trip: the instructions that it takes, and one more.
    pub(super) linear_cost: u8,
    /// Whether it is hoisted arithmetic whose register no later such node has been taken to inherit.
    pub(super) has_register: u8,
}

/// A loop around the node at hand.
#[derive(Clone, Copy)]
pub(super) struct Open {
    pub(super) opener: Value,
    /// The last node that it has work for.
    last: Value,
    /// How many more values it may keep in registers, besides its own variables.
    pub(super) registers_left: u8,
    /// How many of them may go to plain arithmetic, and to predicates, where the passes are frugal.
    pub(super) cheap_left: [u8; 2],
    variables: u32,
    /// Whether every thread that enters gets as far as the node at hand, if that is not nested deeper.
    pub(super) is_certain: bool,
}

/// Holding more would risk spills, which cost more than computing again.
const MOST_REGISTERS: u8 = 64;
/// A loop's variables past this many count against that.
const FREE_VARIABLES: u32 = 32;
const MOST_CHEAP: [u8; 2] = [2, 2];

pub(super) struct Plan<'a> {
    pub(super) old: &'a Function<'a>,
    pub(super) outline: Outline<'a>,
    pub(super) passes: Passes,
    rows: &'a mut [Row],
    /// Lowering adds one to the kernel's own.
    pub(super) open: heapless::Vec<Open, { Limit::Depth.max() + 2 }>,
}

pub(super) fn run(
    function: &mut Function<'_>,
    budget: Budget,
    passes: Passes,
) -> Result<(), Error> {
    rewrite(function, budget, |old, mut room| {
        let (outline, rows) =
            (Outline::of(old, &mut room, |_, _| ())?, room.take(old.nodes.len())?);
        rows.fill(Row::zeroed());
        let mut plan = Plan { old, outline, passes, rows, open: heapless::Vec::new() };
        live(old).for_each(|(value, node)| plan.visit(value, node));

        let (mut c, _) = room.into_copier::<()>(old, old.nodes.len())?;
        let mut next = Value(1);
        while let Some(node) = old.nodes.get(next.index() as usize) {
            next = if node.is_live() { plan.copy(&mut c, next, node) } else { next.offset(1) };
            c.e.check()?;
        }
        Ok(Some(c))
    })
    .map(drop)
}

impl Plan<'_> {
    #[inline]
    pub(super) fn row(&self, value: Value) -> &Row {
        &self.rows[value.index() as usize]
    }

    #[inline]
    pub(super) fn row_mut(&mut self, value: Value) -> &mut Row {
        &mut self.rows[value.index() as usize]
    }

    /// How many loops are around the node at hand.
    #[inline]
    pub(super) fn depth(&self) -> u8 {
        self.open.len() as u8
    }

    /// Whether `value` is the same on every trip of the innermost loop, and known before it.
    pub(super) fn is_invariant(&self, value: Value) -> bool {
        self.row(value).level < self.depth()
    }

    /// Gives `value` this fate in front of the loop that is inside `level` others, if that has a
    /// register for it.
    pub(super) fn schedule(&mut self, value: Value, fate: Fate, level: u8) -> bool {
        let open = &mut self.open[usize::from(level)];
        let Some(left) = open.registers_left.checked_sub(1) else { return false };
        open.registers_left = left;
        let last = core::mem::replace(&mut open.last, value);
        self.row_mut(last).next = value;
        self.row_mut(value).fate = fate;
        true
    }

    #[inline]
    fn visit(&mut self, value: Value, node: &Node) {
        let target = node.arguments[0];
        match (node.class(), node.opcode()) {
            (_, Opcode::Loop) => {
                let test = self
                    .passes
                    .has(Pass::Rotate)
                    .then(|| rotate::test_at_head(self.old, value, &self.outline[value]));
                self.row_mut(value).made[0] = test.flatten().unwrap_or(NONE);
                _ = self.open.push(Open {
                    opener: value,
                    last: value,
                    registers_left: MOST_REGISTERS,
                    cheap_left: MOST_CHEAP,
                    variables: 0,
                    is_certain: true,
                });
            }
            _ if self.open.is_empty() => {}
            (Class::Leaf, _) => {}
            (_, Opcode::End) if self.old[target].opcode() == Opcode::Loop => {
                if self.passes.has(Pass::Promote) {
                    promote::plan(self, target);
                }
                self.open.pop();
            }
            (Class::Jump, _) => {
                // A rotated loop is entered only by threads that pass its test.
                let is_head_test = self.old[target].opcode() == Opcode::Loop
                    && self.row(target).made[0] == node.region;
                let left = self
                    .open
                    .iter_mut()
                    .rev()
                    .take_while(|it| it.opener >= target && !is_head_test);
                left.for_each(|it| it.is_certain = false);
                // One to a construct within the loop skips nothing that is not nested in that.
            }
            _ => {
                self.row_mut(value).level = self.depth();
                if let Some(open) =
                    self.open.last_mut().filter(|it| node.is(Opcode::Read) && target < it.opener)
                {
                    open.variables += 1;
                    open.registers_left = open
                        .registers_left
                        .saturating_sub(u8::from(open.variables > FREE_VARIABLES));
                }
                let is_hoisted = self.passes.has(Pass::Hoist) && hoist::plan(self, value, node);
                if !is_hoisted && self.passes.has(Pass::Reduce) {
                    reduce::plan(self, value, node);
                }
            }
        }
    }

    /// The nodes that the loop has work for, in order.
    fn work(&self, opener: Value) -> impl Iterator<Item = Value> {
        core::iter::successors(Some(opener), |it| Some(self.row(*it).next).filter(|it| *it != NONE))
            .skip(1)
    }

    /// Gives the node to copy next.
    #[inline]
    fn copy(&mut self, c: &mut Copier<'_>, value: Value, node: &Node) -> Value {
        let target = node.arguments[0];
        c.follow(node);
        match (self.row(value).fate, node.opcode()) {
            (Fate::HOISTED, _) => {}
            (Fate::PREPARED, _) => reduce::divide(c, value, self.row(value)),
            (Fate::COUNTED, _) => {
                let count = c.read(self.row(value).made[0]);
                c.set(value, count);
            }
            (Fate::PROMOTED, _) => promote::access(self, c, value),
            (_, Opcode::Loop) => self.enter(c, value),
            (_, Opcode::If)
                if self.old[node.region].opcode() == Opcode::Loop
                    && self.row(node.region).made[0] == value =>
            {
                return self.outline[value].end.offset(1);
            }
            (_, Opcode::Continue) => {
                self.work(target)
                    .filter(|it| self.row(*it).fate == Fate::COUNTED)
                    .for_each(|it| reduce::step(c, self.row(it)));
                if self.row(target).made[0] != NONE {
                    rotate::test_at_end(c, target, self.row(target).made[0]);
                }
                c.copy(value);
            }
            (_, Opcode::End) if self.old[target].opcode() == Opcode::Loop => {
                c.copy(value);
                self.work(target)
                    .filter(|it| self.row(*it).fate == Fate::PROMOTED)
                    .for_each(|it| promote::write_back(self, c, it));
                rotate::leave(self, c, target);
            }
            _ => c.keep(value, node),
        }
        value.offset(1)
    }

    fn enter(&mut self, c: &mut Copier<'_>, opener: Value) {
        rotate::enter(self, c, opener);
        let mut next = self.row(opener).next;
        while next != NONE {
            c.follow(&self.old[next]);
            match self.row(next).fate {
                Fate::HOISTED => c.copy(next),
                Fate::PREPARED => self.row_mut(next).made[0] = reduce::invert(c, next),
                Fate::COUNTED => self.row_mut(next).made = reduce::start_counter(self, c, next),
                _ => self.row_mut(next).made[1] = promote::start(c, next),
            }
            next = self.row(next).next;
        }
        c.copy(opener);
    }
}
