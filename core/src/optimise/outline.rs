//! Sums up each construct in one walk, so that a pass knows what is in one when it gets to its start.

use super::copier::{NONE, Room, live};
use crate::Error;
use crate::ssa::{Access, AliasSet, Class, Function, Kind, Node, Opcode, Space, Value, op};
use bytemuck::{Pod, Zeroable};
use core::ops;

bitflags::bitflags! {
    /// What a construct holds, at any depth.
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(transparent)]
    pub(super) struct Holds: u16 {
        /// Anything but arithmetic and writes of phis.
        const MORE_THAN_ARITHMETIC = 1;
        const LOOP = 1 << 1;
        /// Directions for the scheduler, which are written for the loop as it is.
        const SCHEDULING = 1 << 2;
        const PRIVATE_ACCESS = 1 << 3;
        const ORDERING = 1 << 4;
        const SHARED_ACCESS = 1 << 5;
        /// What the lanes of a warp do together.
        const COLLECTIVE = 1 << 6;
        const GLOBAL_LOAD = 1 << 7;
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

/// A row for each node. Only those of constructs mean anything.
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
    let by_width = by_opcode!(node, |opcode| -> [u8; 2] {
        match opcode.kind() {
            Kind::Leaf(_) => [0, 0],
            Kind::Division(_) => [14, 100],
            Kind::Float(op::Float::FDiv | op::Float::Recip | op::Float::Sqrt) => [16, 16],
            Kind::Float(op::Float::Rsqrt) => [8, 8],
            Kind::Integer(op::Integer::MulHighS | op::Integer::MulHighU) => [1, 16],
            _ => [1, 1],
        }
    });
    by_width[usize::from(node.ty().bits() == 64)].into()
}

/// What a construct holds if it holds `opcode`, whatever its arguments.
const fn holds(opcode: Opcode) -> Holds {
    const MORE: Holds = Holds::MORE_THAN_ARITHMETIC;
    match opcode.kind() {
        Kind::Leaf(_)
        | Kind::Integer(_)
        | Kind::Float(_)
        | Kind::Pair(_)
        | Kind::Comparison(_)
        | Kind::Choice(_)
        | Kind::Conversion(_)
        | Kind::Phi(op::Phi::Write)
        | Kind::Region(op::Region::Else | op::Region::End) => Holds::empty(),
        Kind::Region(op::Region::Loop) => MORE.union(Holds::LOOP),
        Kind::Division(_)
        | Kind::InvariantRead(_)
        | Kind::Tuple(_)
        | Kind::Phi(_)
        | Kind::Region(_)
        | Kind::Read(op::Read::Load)
        | Kind::Write(_)
        | Kind::Jump(_) => MORE,
        Kind::Read(_) | Kind::Collective(_) => MORE.union(Holds::COLLECTIVE),
        Kind::Ordering(_) => MORE.union(Holds::ORDERING),
        Kind::Schedule(_) => MORE.union(Holds::ORDERING).union(Holds::SCHEDULING),
    }
}

/// What `node` may change of memory, or let other threads change.
#[inline]
pub(super) fn changes(node: &Node) -> AliasSet {
    match node.class() {
        Class::Write => Access::from_bits(node.immediates[0]).touches(),
        // A kernel that says when to wait for its loads wants them where they are.
        Class::Ordering | Class::Schedule => AliasSet::VISIBLE_TO_OTHERS,
        Class::Leaf
        | Class::Integer
        | Class::Division
        | Class::Float
        | Class::Pair
        | Class::Comparison
        | Class::Choice
        | Class::Conversion
        | Class::InvariantRead
        | Class::Tuple
        | Class::Phi
        | Class::Region
        | Class::Read
        | Class::Collective
        | Class::Jump => AliasSet(0),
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
            // Nobody asks what the entry holds.
            if (opener == NONE) & (node.class() != Class::Region) {
                continue;
            }
            row.weight = row.weight.saturating_add(weight(node));
            row.holds |= by_opcode!(node, |opcode| -> Holds { holds(opcode) });
            if node.class() < Class::Region {
                continue;
            }
            match node.kind() {
                Kind::Region(op::Region::Entry | op::Region::Else) => {}
                Kind::Region(op::Region::Block | op::Region::If | op::Region::Loop) => {
                    this[opener] = row;
                    (opener, row) = (value, empty);
                }
                Kind::Region(op::Region::End) => {
                    row.end = value;
                    if function[opener].is(Opcode::Loop) {
                        at_loop_end(opener, &mut row);
                    }
                    this[opener] = row;
                    opener = construct_around(function, node);
                    row = this[opener].with(&row);
                }
                Kind::Jump(jump) => {
                    let target = node.arguments[0];
                    row.farthest_jump = row.farthest_jump.min(target);
                    let left = if target == opener { &mut row } else { &mut this[target] };
                    left.note_jump(jump, value);
                }
                _ => row.note_access(node),
            }
        }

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

    fn note_jump(&mut self, op: op::Jump, jump: Value) {
        if op == op::Jump::Continue {
            self.continues = self.continues.saturating_add(1);
        } else {
            self.exit = if self.breaks == 0 { jump } else { self.exit };
            self.breaks = self.breaks.saturating_add(1);
        }
    }

    #[inline]
    fn note_access(&mut self, node: &Node) {
        self.changes.0 |= changes(node).0;
        if node.is(Opcode::Load) || node.is(Opcode::Store) {
            self.holds |= match Access::from_bits(node.immediates[0]).space {
                Space::Global if node.is(Opcode::Load) => Holds::GLOBAL_LOAD,
                Space::Global => Holds::empty(),
                Space::Shared => Holds::SHARED_ACCESS,
                Space::Private => Holds::PRIVATE_ACCESS,
            };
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
