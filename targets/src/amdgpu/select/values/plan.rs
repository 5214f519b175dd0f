//! The backward walk: which values the selected instructions will read, and until when.
//!
//! A node that absorbs the operation of an argument reads that argument's operands instead, so the
//! argument is computed only if something else needs it.

use super::super::arithmetic::fusible_argument;
use super::super::memory::Address;
use super::super::predicates::retest;

use super::{Facts, NEVER, Values};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use scopegen_core::ssa::{Class, Function, Kind, Node, Opcode, Type, Uniformity, Value, op};

/// A construct around the node at hand.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Scope {
    opener: Value,
    end: u32,
    /// The nearest jump ahead that leaves the present arm.
    next_escape: u32,
    /// The depth of the innermost loop at or around it, or 0.
    loop_depth: u32,
}

struct Planner<'a, 'w> {
    function: &'a Function<'a>,
    uniformity: &'a Uniformity<'a>,
    values: Values<'w>,
    scopes: &'w mut [Scope],
    depth: usize,
    position: u32,
}

impl<'w> Values<'w> {
    pub(in super::super) fn plan(
        function: &Function<'_>,
        uniformity: &Uniformity<'_>,
        depth: usize,
        arena: &mut Arena<'w>,
    ) -> Result<Self, Error> {
        let (rows, scopes) = (arena.take(function.nodes.len())?, arena.take(depth)?);
        rows.fill(Facts { next_write: NEVER, overwritten_at: NEVER, ..Facts::zeroed() });
        // So that a missing argument needs no test.
        rows[0].last_use = NEVER;
        scopes[0] = Scope { next_escape: NEVER, ..Scope::zeroed() };
        let mut planner =
            Planner { function, uniformity, values: Self(rows), scopes, depth: 0, position: 0 };
        let mut first_leaf = Value::NONE;
        for (position, node) in function.nodes.iter().enumerate().rev() {
            let value = Value::NONE.offset(position as u32);
            if !node.is_live() {
            } else if node.class() == Class::Leaf {
                planner.values[value].home = core::mem::replace(&mut first_leaf, value);
            } else {
                planner.position = position as u32;
                planner.visit(value, node);
            }
        }
        planner.values[Value::NONE].home = first_leaf;
        Ok(planner.values)
    }
}

impl Planner<'_, '_> {
    #[inline]
    fn visit(&mut self, value: Value, node: &Node) {
        use op::{Collective, Ordering, Phi, Region};
        let [a, b, c] = node.arguments;
        if self.values[value].home != Value::NONE {
            self.check_home(value, node);
        }
        match node.kind() {
            Kind::Region(Region::End) => self.enter(a),
            Kind::Region(Region::Block | Region::Loop) => self.depth -= 1,
            Kind::Region(Region::If) => {
                self.depth -= 1;
                self.need_condition(a);
            }
            Kind::Region(Region::Else) => {
                self.scopes[self.depth].next_escape = NEVER;
                // The other arm's lanes are worked out when it starts.
                let condition = self.function[a].arguments[0];
                if !self.uniformity.is_uniform(condition) {
                    self.need(condition);
                }
            }
            Kind::Jump(op::Jump::Break | op::Jump::Continue) => {
                let left = self.scopes[..=self.depth].iter_mut().rev();
                left.take_while(|it| it.opener >= a).for_each(|it| it.next_escape = self.position);
            }
            Kind::Phi(Phi::Write) => {
                self.values[value].next_write = self.values[a].next_write;
                self.values[a].next_write = self.position;
                self.mention(a, value);
                self.need(b);
                if self.function[b].is(Opcode::Read) {
                    self.values[b].home = value;
                }
            }
            Kind::Write(op::Write::Store)
            | Kind::Ordering(Ordering::Atomic | Ordering::LoadOrdered | Ordering::StoreOrdered) => {
                self.access(value, node)
            }
            // Selection takes no other ordering that has arguments.
            Kind::Ordering(_) | Kind::Schedule(_) | Kind::Jump(op::Jump::Return) => {}
            Kind::Leaf(_)
            | Kind::Region(Region::Entry)
            | Kind::Phi(Phi::Phi)
            | Kind::Tuple(op::Tuple::List) => {}
            _ if !self.values.is_needed(value) => {}
            Kind::Read(_) | Kind::InvariantRead(_) => self.access(value, node),
            Kind::Phi(Phi::Read) => self.read(value, a),
            Kind::Collective(Collective::Vote) | Kind::Tuple(op::Tuple::Part) => self.need(a),
            Kind::Collective(Collective::Shuffle) => {
                [a, b].into_iter().for_each(|it| self.need(it))
            }
            Kind::Collective(Collective::MatrixMulAdd | Collective::Mma) => {
                node.arguments.into_iter().for_each(|it| self.need_list(it))
            }
            Kind::Choice(op::Choice::Select) if self.uniformity.is_uniform(value) => {
                self.need_condition(a);
                [b, c].into_iter().for_each(|it| self.need(it));
            }
            Kind::Integer(_) => self.operation(value, node),
            Kind::Division(_)
            | Kind::Float(_)
            | Kind::Pair(_)
            | Kind::Comparison(_)
            | Kind::Choice(_)
            | Kind::Conversion(_) => {
                [a, b, c].into_iter().for_each(|it| self.need(it));
            }
        }
    }

    fn enter(&mut self, opener: Value) {
        let is_loop = self.function[opener].opcode() == Opcode::Loop;
        let around = self.scopes[self.depth].loop_depth;
        self.depth += 1;
        let loop_depth = if is_loop { self.depth as u32 } else { around };
        self.scopes[self.depth] =
            Scope { opener, end: self.position, next_escape: NEVER, loop_depth };
    }

    #[inline]
    fn need(&mut self, value: Value) {
        if !self.values.is_needed(value) {
            self.note_last_use(value);
        }
    }

    #[inline]
    fn note_last_use(&mut self, value: Value) {
        let (mut position, mut depth) =
            (self.position, self.scopes[self.depth].loop_depth as usize);
        while self.scopes[depth].opener > value {
            (position, depth) =
                (self.scopes[depth].end, self.scopes[depth - 1].loop_depth as usize);
        }
        self.values[value].last_use = position;
    }

    fn need_condition(&mut self, condition: Value) {
        if retest(self.function, self.uniformity, condition).is_some() {
            self.function[condition].arguments.into_iter().for_each(|it| self.need(it));
        } else {
            self.need(condition);
        }
    }

    fn mention(&mut self, phi: Value, by: Value) {
        self.need(phi);
        self.values[phi].owner = by;
    }

    /// A phi whose last act is to be copied to another may as well live there.
    fn read(&mut self, value: Value, phi: Value) {
        if !self.values.is_needed(phi) {
            self.values[phi].home = self.values[value].home;
        }
        self.mention(phi, value);
    }

    #[inline]
    fn operation(&mut self, value: Value, node: &Node) {
        let is_spare = |argument| !self.values.is_needed(argument);
        let absorbed = fusible_argument(self.function, self.uniformity, value, is_spare);
        for (position, argument) in node.arguments.into_iter().enumerate() {
            if absorbed == Some(position) {
                self.values[value].absorbed = position as u8 + 1;
                self.function[argument].arguments.into_iter().for_each(|it| self.need(it));
            } else {
                self.need(argument);
            }
        }
    }

    fn access(&mut self, value: Value, node: &Node) {
        let [address, guard, data] = node.arguments;
        // An address from further out is better kept than worked out on each trip of a loop.
        let innermost_loop = self.scopes[self.scopes[self.depth].loop_depth as usize].opener;
        let takes_apart = node.opcode() == Opcode::LoadInvariant
            || address > innermost_loop && !self.values.is_needed(address);
        self.values[value].absorbed = takes_apart.into();
        Address::of(self.function, node, takes_apart).values().for_each(|it| self.need(it));
        self.need_condition(guard);
        self.need_list(data);
    }

    fn need_list(&mut self, list: Value) {
        self.function.list(list).for_each(|it| self.need(it));
    }

    /// The outer phi is idle only if every lane goes on from here to the write, and nothing looks at
    /// it in between.
    fn check_home(&mut self, value: Value, node: &Node) {
        let home = self.values[value].home;
        let outer = self.function[home].arguments[0];
        let is_idle = outer < value
            && self.function[home].region == node.region
            && self.values[outer].owner == home
            && self.scopes[self.depth].next_escape > home.index();
        if !is_idle || node.ty() == Type::Bool {
            self.values[value].home = Value::NONE;
        }
    }
}
