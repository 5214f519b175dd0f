//! Sums up each construct in one walk, so that a pass knows what is in one when it gets to its start.

use super::copier::{NONE, Room, live};
use crate::Error;
use crate::ssa::{Access, AliasSet, Class, Function, Node, Opcode, Type, Value};
use bytemuck::{Pod, Zeroable};
use core::ops;

bitflags::bitflags! {
    /// What a construct holds, at any depth.
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(transparent)]
    pub(super) struct Holds: u16 {
        /// Anything but arithmetic and writes of slots.
        const MORE_THAN_ARITHMETIC = 1;
        const LOOP = 1 << 1;
        /// Directions for the scheduler, which are written for the loop as it is.
        const SCHEDULING = 1 << 2;
        const PRIVATE_ACCESS = 1 << 3;
        const ORDERING = 1 << 4;
    }
}

/// An `If` with its `Else`, a `Block` or a `Loop`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Construct {
    pub(super) end: Value,
    /// Its [weight](weight), with the loops in it that will be unrolled counted so.
    pub(super) weight: u32,
    /// What it may change of memory, or let other threads change.
    pub(super) changes: AliasSet,
    /// The outermost construct that a jump in it goes to, or later than itself if there is none.
    pub(super) farthest_jump: Value,
    /// The first `Break` from it.
    pub(super) exit: Value,
    /// The `Break`s and `Continue`s to it, up to 255 of each.
    pub(super) breaks: u8,
    pub(super) continues: u8,
    pub(super) holds: Holds,
    /// Of a loop that is to be unrolled: how often it reaches its test. Otherwise 0.
    pub(super) tests: u16,
    /// How many of those the copier has yet to make.
    pub(super) tests_left: u16,
}

/// A row for each node. Only those of constructs and of the entry mean anything.
pub(super) struct Outline<'a>(&'a mut [Construct]);

impl ops::Index<Value> for Outline<'_> {
    type Output = Construct;

    #[inline]
    fn index(&self, opener: Value) -> &Construct {
        &self.0[opener.index() as usize]
    }
}

impl ops::IndexMut<Value> for Outline<'_> {
    #[inline]
    fn index_mut(&mut self, opener: Value) -> &mut Construct {
        &mut self.0[opener.index() as usize]
    }
}

/// One for the node itself, and more if it becomes many instructions.
#[inline]
pub(super) fn weight(node: &Node) -> u32 {
    let is_wide = node.ty().bits() == 64;
    match (node.class(), node.opcode()) {
        (Class::Leaf, _) => 0,
        (Class::Division, _) => {
            if is_wide {
                100
            } else {
                14
            }
        }
        (_, Opcode::FDiv | Opcode::Recip | Opcode::Sqrt) => 16,
        (_, Opcode::MulHighS | Opcode::MulHighU) if node.ty() == Type::I64 => 16,
        _ => 1,
    }
}

/// What `node` may change of memory, or let other threads change.
#[inline]
pub(super) fn changes(node: &Node) -> AliasSet {
    match node.class() {
        Class::Write => Access::from_bits(node.immediates[0]).touches(),
        // A kernel that says when to wait for its loads wants them where they are.
        Class::Ordering | Class::Schedule => AliasSet::VISIBLE_TO_OTHERS,
        _ => AliasSet(0),
    }
}

impl<'a> Outline<'a> {
    /// `at_loop_end` may change a loop's row before that is added to the one around it.
    pub(super) fn of(
        function: &Function<'_>,
        room: &mut Room<'a>,
        mut at_loop_end: impl FnMut(Value, &mut Construct),
    ) -> Result<Self, Error> {
        let empty = Construct { farthest_jump: Value(u32::MAX), ..Construct::zeroed() };
        let mut this = Self(room.take(function.nodes.len())?);
        // The row of the innermost construct is kept here, and goes to the table when another opens.
        let (mut opener, mut row) = (NONE, empty);
        for (value, node) in live(function) {
            let target = node.arguments[0];
            row.weight = row.weight.saturating_add(weight(node));
            match (node.class(), node.opcode()) {
                (
                    Class::Leaf
                    | Class::Integer
                    | Class::Float
                    | Class::Comparison
                    | Class::Choice
                    | Class::Conversion,
                    _,
                )
                | (_, Opcode::Write | Opcode::Else) => {}
                (_, Opcode::Block | Opcode::If | Opcode::Loop) => {
                    row.holds |= Holds::MORE_THAN_ARITHMETIC;
                    this[opener] = row;
                    (opener, row) = (value, empty);
                }
                (_, Opcode::End) => {
                    row.end = value;
                    let is_loop = function[opener].opcode() == Opcode::Loop;
                    if is_loop {
                        at_loop_end(opener, &mut row);
                    }
                    this[opener] = row;
                    opener = construct_around(function, node);
                    row = this[opener].with(&row);
                    row.holds.set(Holds::LOOP, row.holds.contains(Holds::LOOP) || is_loop);
                }
                (Class::Jump, opcode) => {
                    row.holds |= Holds::MORE_THAN_ARITHMETIC;
                    row.farthest_jump = row.farthest_jump.min(target);
                    let left = if target == opener { &mut row } else { &mut this[target] };
                    left.note_jump(opcode, value);
                }
                _ => row.note_access(node),
            }
        }
        this[NONE] = row;
        Ok(this)
    }
}

impl Construct {
    fn with(self, inner: &Self) -> Self {
        Self {
            weight: self.weight.saturating_add(inner.weight),
            changes: AliasSet(self.changes.0 | inner.changes.0),
            farthest_jump: self.farthest_jump.min(inner.farthest_jump),
            holds: self.holds | inner.holds,
            ..self
        }
    }

    fn note_jump(&mut self, opcode: Opcode, jump: Value) {
        if opcode == Opcode::Continue {
            self.continues = self.continues.saturating_add(1);
        } else {
            self.exit = if self.breaks == 0 { jump } else { self.exit };
            self.breaks = self.breaks.saturating_add(1);
        }
    }

    #[inline]
    fn note_access(&mut self, node: &Node) {
        self.changes.0 |= changes(node).0;
        self.holds |= Holds::MORE_THAN_ARITHMETIC;
        match (node.class(), node.opcode()) {
            (Class::Schedule, _) => self.holds |= Holds::SCHEDULING | Holds::ORDERING,
            (Class::Ordering, _) => self.holds |= Holds::ORDERING,
            (_, Opcode::Load | Opcode::Store)
                if Access::from_bits(node.immediates[0])
                    .touches()
                    .intersects(AliasSet::PRIVATE) =>
            {
                self.holds |= Holds::PRIVATE_ACCESS;
            }
            _ => {}
        }
    }

    /// Of a loop: its last node, if that is its only `Continue`.
    pub(super) fn lone_continue(&self, function: &Function<'_>, opener: Value) -> Option<Value> {
        let last = Value(self.end.index() - 1);
        let node = &function[last];
        (self.continues == 1 && node.opcode() == Opcode::Continue && node.arguments[0] == opener)
            .then_some(last)
    }

    /// Of a loop: the `If` of its first `Break`, if every trip gets to that and it has one arm, which
    /// ends with the `Break`.
    pub(super) fn test(&self, function: &Function<'_>, opener: Value) -> Option<Value> {
        let test = function[self.exit].region;
        let is_plain = self.breaks > 0
            && function[test].opcode() == Opcode::If
            && function[test].region == opener
            && function[self.exit.offset(1)].opcode() == Opcode::End;
        is_plain.then_some(test)
    }
}

/// The `If`, `Block` or `Loop` that holds `node`, or the entry.
#[inline]
fn construct_around(function: &Function<'_>, node: &Node) -> Value {
    let region = &function[node.region];
    if region.opcode() == Opcode::Else { region.arguments[0] } else { node.region }
}

/// The live `Else` of an `If`.
pub(super) fn other_arm(function: &Function<'_>, branch: Value) -> Option<Value> {
    Some(Value(function[branch].immediates[0]))
        .filter(|arm| *arm != NONE && function[*arm].is_live())
}
