//! The backward walk: which values the instructions will read, and how each construct branches.
//!
//! A node that *absorbs* the operation of an argument reads that argument's operands instead, so the
//! argument is computed only if something else needs it.
//!
//! Lanes that a construct splits meet again at a *convergence barrier*. If every such construct has one,
//! the kernel is *exact*: the lanes that reach a place in the program are the ones that run there together.
//! Four things take that away: a loop in which lanes may wait for each other, a wait at an mbarrier, a block
//! barrier that only some lanes of a warp reach, and more nesting than there are barriers. Warp operations then
//! gather their lanes by themselves.

use super::groups::{self, Descriptor};
use super::{mbarriers, remake};
use crate::machine::Operand;
use crate::sass::generation::CONVERGENCE_BARRIERS;
use bytemuck::{Pod, Zeroable};
use scopegen_core::ssa::{
    Access, Class, Flow, Function, Node, Opcode, Queue, Space, Table, Type, Uniformity, Value,
    Width,
};

/// An `If` whose arms weigh no more is run under guards. An access weighs 2, and most else 1.
const HEAVIEST_GUARDED: u8 = 14;

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Marks(u16);

bitflags::bitflags! {
    impl Marks: u16 {
        const NEEDED = 1;
        /// Of a leaf: sizes are loaded from it as it stands, so it is best in general registers.
        const IS_ADDRESS = 1 << 1;

        /// What a region holds. `POLLS` is a read of what other threads may be writing, and `SPINS` a
        /// loop round one.
        const POLLS = 1 << 2;
        const SPINS = 1 << 3;
        const BLOCK_BARRIER = 1 << 4;
        const COLLECTIVE = 1 << 5;
        const CONDITIONS = 1 << 6;
        const HOLDINGS = 0b1_1111 << 2;
        /// It ends in a `Break` or a `Continue`.
        const ENDS_IN_JUMP = 1 << 7;

        /// Only the kernel's end follows the construct, so lanes that skip or leave it exit.
        const LAST = 1 << 8;
        /// The `If` has no branch: its arms are guarded, or it is one jump.
        const GUARDED = 1 << 9;
        const LONE_JUMP = 1 << 10;
        /// Lanes part within the construct, meet again at its end, and meet at the end of each trip.
        const SPLITS = 1 << 11;
        const JOINS = 1 << 12;
        const JOINS_TRIPS = 1 << 13;

        /// More than one instruction reads it.
        const NEEDED_AGAIN = 1 << 14;
        /// Nothing but copies lies between the end of the construct and that of the arm around it.
        const ENDS_ARM = 1 << 15;
    }
}

/// What is known about one node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Facts {
    /// Where it is, once selected. Before that, a leaf has the next one here, and a region the
    /// most constructs and barriers that are open within it.
    pub(super) operand: Operand,
    /// Of a value: the phi that was last preset with it. Of that phi: the value, until its next write.
    pub(super) twin: Value,
    pub(super) marks: Marks,
    /// One more than the position of the argument that it absorbs, if it does.
    absorbed: u8,
    /// Of a region: what running it under a guard would cost.
    weight: u8,
}

impl Facts {
    #[inline]
    pub(super) const fn is_needed(&self) -> bool {
        self.marks.contains(Marks::NEEDED)
    }

    #[inline]
    pub(super) fn absorbed(&self) -> Option<usize> {
        usize::from(self.absorbed).checked_sub(1)
    }
}

/// What is known about the whole kernel.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub(super) is_exact: bool,
    pub(super) needs_lane: bool,
    pub(super) has_fence: bool,
    /// Whether it makes groups of copies, and of tensor stores.
    pub(super) commits: [bool; 2],
    /// The most constructs that are open at once.
    pub(super) depth: u32,
    /// The first of the leaves that are needed, constants apart.
    pub(super) first_leaf: Value,
}

struct Planner<'a, 'w> {
    function: &'a Function<'a>,
    uniformity: &'a Uniformity<'a>,
    facts: &'a mut Table<'w, Facts>,
    plan: Plan,
    /// Whether warp operations read their masks.
    gathers: bool,
    /// Whether nothing has been met that runs after the node at hand.
    is_last: bool,
    /// The live node after it, and the first after it that is no phi's.
    next: Value,
    next_work: Value,
}

impl Plan {
    pub(super) fn of(
        function: &Function<'_>,
        uniformity: &Uniformity<'_>,
        facts: &mut Table<'_, Facts>,
    ) -> Self {
        let plan = Self::walk(function, uniformity, facts, false);
        if plan.is_exact || !facts[Value::NONE].marks.contains(Marks::COLLECTIVE) {
            return plan;
        }
        Self::walk(function, uniformity, facts, true)
    }

    fn walk(
        function: &Function<'_>,
        uniformity: &Uniformity<'_>,
        facts: &mut Table<'_, Facts>,
        gathers: bool,
    ) -> Self {
        function.iter().for_each(|(value, _)| facts[value] = Facts::zeroed());
        let first_leaf = Value::NONE;
        let plan = Self {
            is_exact: !gathers,
            needs_lane: false,
            has_fence: false,
            commits: [false; 2],
            depth: 0,
            first_leaf,
        };
        let mut planner = Planner {
            function,
            uniformity,
            facts,
            plan,
            gathers,
            is_last: true,
            next: Value::NONE,
            next_work: Value::NONE,
        };
        for (position, node) in function.nodes.iter().enumerate().skip(1).rev() {
            if node.is_live() {
                let value = Value::NONE.offset(position as u32);
                planner.visit(value, node);
                planner.next = value;
                if node.class() != Class::Phi {
                    planner.next_work = value;
                }
            }
        }
        let entry = planner.facts[Value::NONE].operand;
        let is_exact = planner.plan.is_exact && entry.width <= CONVERGENCE_BARRIERS;
        Self { depth: entry.value, is_exact, ..planner.plan }
    }
}

impl Planner<'_, '_> {
    #[inline(always)]
    fn need(&mut self, value: Value) {
        let facts = &mut self.facts[value];
        facts.marks |= if facts.is_needed() { Marks::NEEDED_AGAIN } else { Marks::NEEDED };
    }

    fn need_list(&mut self, list: Value) {
        self.function.list(list).for_each(|it| self.need(it));
    }

    #[inline(always)]
    fn note(&mut self, node: &Node, holdings: Marks, weight: u8) {
        let region = &mut self.facts[node.region];
        region.marks |= holdings;
        region.weight = region.weight.saturating_add(weight);
    }

    #[inline]
    fn visit(&mut self, value: Value, node: &Node) {
        let (is_needed, [a, ..]) = (self.facts[value].is_needed(), node.arguments);
        match node.class() {
            Class::Region | Class::Jump => return self.control(value, node),
            Class::Schedule => return,
            Class::Write | Class::Ordering => self.access(value, node),
            Class::Phi if node.opcode() == Opcode::Write => {
                self.need(node.arguments[1]);
                let is_flag = self.function[a].ty() == Type::Bool;
                self.note(node, Marks::empty(), if is_flag { u8::MAX } else { 1 });
            }
            _ if !is_needed => return,
            Class::Leaf if node.opcode() == Opcode::Const => return,
            Class::Leaf => {
                let next = core::mem::replace(&mut self.plan.first_leaf, value);
                self.facts[value].operand.value = next.index();
                return;
            }
            Class::Tuple => self.need(a),
            Class::Phi => {}
            Class::InvariantRead | Class::Read | Class::Collective => self.access(value, node),
            Class::Integer
            | Class::Division
            | Class::Float
            | Class::Pair
            | Class::Comparison
            | Class::Choice
            | Class::Conversion => self.operation(value, node),
        }
        self.is_last = false;
    }

    #[inline]
    fn operation(&mut self, value: Value, node: &Node) {
        use Opcode::*;
        let absorbed = self.absorbable(value, node);
        self.facts[value].absorbed = absorbed.map_or(0, |it| it as u8 + 1);
        for (position, argument) in node.arguments.into_iter().enumerate() {
            // Two conversions are packed by one instruction.
            if absorbed == Some(position) || absorbed.is_some() && node.opcode() == PackHalves {
                self.function[argument].arguments.into_iter().for_each(|it| self.need(it));
            } else if position == 0
                && let Some(source) = remake::source(self.function, value)
            {
                self.need(source);
            } else {
                self.need(argument);
            }
        }
        let is_long =
            node.class() == Class::Division || matches!(node.opcode(), FDiv | Recip | Sqrt | Rsqrt);
        let holdings = if node.ty() == Type::Bool { Marks::CONDITIONS } else { Marks::empty() };
        self.note(node, holdings, if is_long { u8::MAX } else { 1 });
    }

    /// The argument whose operation fits into the node's instruction.
    #[inline]
    fn absorbable(&self, value: Value, node: &Node) -> Option<usize> {
        use Opcode::*;
        /// From further off, a sum's two operands would hold registers for longer than it pays.
        const NEAR: u32 = 128;
        let function = self.function;
        let spare = |position: usize| {
            let argument = &function[node.arguments[position]];
            let is_spare = !self.facts[node.arguments[position]].is_needed();
            let is_near =
                !argument.is(Add) || value.index() - node.arguments[position].index() <= NEAR;
            (is_spare && is_near && argument.region == node.region).then_some(argument)
        };
        let either = |fits: fn(&Function<'_>, &Node) -> bool| {
            [1, 0].into_iter().find(|it| spare(*it).is_some_and(|it| fits(function, it)))
        };
        match (node.opcode(), node.ty()) {
            (Add, Type::I32) => either(|function, it| match it.opcode() {
                Shl => function[it.arguments[1]].constant().is_some(),
                opcode => matches!(opcode, Mul | Add | Sub),
            }),
            (And | Or | Xor, Type::I32) => {
                either(|_, it| matches!(it.opcode(), And | Or | Xor | Not))
            }
            (And | Or | Xor, Type::Bool) => either(|_, it| it.class() == Class::Comparison),
            (Eq | Ne, _) if function[node.arguments[1]].constant() == Some(0) => {
                spare(0).filter(|it| it.opcode() == And && it.ty() == Type::I32).map(|_| 0)
            }
            (MaxS, Type::I32) => (0..2).find(|position| {
                let (negation, other) =
                    (&function[node.arguments[*position]], node.arguments[1 - position]);
                let [zero, negated, _] = negation.arguments;
                negation.opcode() == Sub && negated == other && function[zero].constant() == Some(0)
            }),
            (PackHalves, Type::I32) => {
                let is_rounded = |it: usize| function[node.arguments[it]].opcode() == FloatToFloat;
                (is_rounded(0) && is_rounded(1)).then_some(0)
            }
            _ => None,
        }
    }

    /// Whatever touches memory or other lanes.
    fn access(&mut self, value: Value, node: &Node) {
        use Opcode::*;
        let (function, [a, b, c]) = (self.function, node.arguments);
        let (mut holdings, mut weight) = (Marks::empty(), u8::MAX);
        match node.opcode() {
            Load | LoadInvariant | LoadOrdered | Store | StoreOrdered | Atomic | CopyAsync => {
                let access = Access::from_bits(node.immediates[0]);
                self.need(a);
                self.need(b);
                let [first, second, _] = function[c].arguments;
                match node.opcode() {
                    // A store of 16 bits ignores the rest of its register.
                    Store
                        if access.width == Width::U16 && function[first].opcode() == PackHalves =>
                    {
                        let half = function[first].arguments[0];
                        // Neighbours in shared memory are then rounded together.
                        let rounds = access.space == Space::Shared
                            && function[half].opcode() == FloatToFloat
                            && !self.facts[half].is_needed()
                            && function[half].region == node.region;
                        self.facts[value].absorbed = 1 + u8::from(rounds);
                        self.need(if rounds { function[half].arguments[0] } else { half });
                    }
                    CopyAsync => [first, super::memory::presence(function, second)]
                        .into_iter()
                        .for_each(|it| self.need(it)),
                    _ => self.need_list(c),
                }
                if node.opcode() == LoadInvariant && function[a].opcode() == Pointer {
                    self.facts[a].marks |= Marks::IS_ADDRESS;
                }
                match node.opcode() {
                    LoadOrdered | Atomic if self.facts[value].is_needed() => {
                        holdings = Marks::POLLS
                    }
                    Load | LoadInvariant | Store => weight = 2,
                    _ => {}
                }
                if b != Value::NONE {
                    holdings |= Marks::CONDITIONS;
                }
            }
            Fence => self.plan.has_fence = true,
            Barrier | ClusterBarrier => holdings = Marks::BLOCK_BARRIER | Marks::COLLECTIVE,
            Commit | Await => match Queue::from_value(node.immediates[0] as u8) {
                Some(Queue::Products) => holdings = Marks::COLLECTIVE,
                queue => self.plan.commits[usize::from(queue == Some(Queue::Stores))] = true,
            },
            BarrierArrive | BarrierWait => (holdings, weight) = (Marks::COLLECTIVE, 2),
            Require | MbarrierArrive => {
                node.arguments.into_iter().for_each(|it| self.need(it));
                weight = 2;
            }
            MbarrierWait => {
                [a, mbarriers::phase(function, b)].into_iter().for_each(|it| self.need(it));
                self.plan.is_exact = false;
            }
            MbarrierInit | AsyncFence | Accumulator | ReadAccumulator | WriteAccumulator => {
                node.arguments.into_iter().for_each(|it| self.need(it))
            }
            TensorLoad | TensorStore => {
                [a, b].into_iter().for_each(|it| self.need(it));
                self.need_list(c);
            }
            GroupMma => {
                self.group_product(node);
                holdings = Marks::COLLECTIVE;
            }
            Vote | Shuffle => {
                let (sources, lanes) =
                    if node.opcode() == Vote { ([a, a], b) } else { ([a, b], c) };
                sources
                    .into_iter()
                    .chain(self.gathers.then_some(lanes))
                    .for_each(|it| self.need(it));
                holdings = Marks::COLLECTIVE;
            }
            MatrixMulAdd | Mma => {
                node.arguments.into_iter().for_each(|it| self.need_list(it));
                holdings = Marks::COLLECTIVE;
            }
            _ => {
                let is_fragment = matches!(node.opcode(), MatrixLoad | MatrixStore);
                self.plan.needs_lane |= is_fragment;
                // A constant part of a shared address goes into the instruction.
                let [start, step, _] = function[a].arguments;
                let has_step = function[a].opcode() == Add && function[step].constant().is_some();
                if is_fragment && node.immediates[1] == Space::Shared.value().into() && has_step {
                    self.facts[value].absorbed = 1;
                    self.need(start);
                } else {
                    self.need(a);
                }
                self.need(b);
                self.need_list(c);
                holdings = Marks::COLLECTIVE;
            }
        }
        self.note(node, holdings, weight);
    }

    #[cold]
    fn group_product(&mut self, node: &Node) {
        let (function, [sums, held, _]) = (self.function, node.arguments);
        let (descriptors, accumulates) = groups::sources(function, node);
        descriptors.into_iter().for_each(|it| self.need(Descriptor::of(function, it).source()));
        self.need_list(held);
        self.need(accumulates);
        // Of an accumulator, the mark says that its first zeros are needed.
        let discards =
            function[accumulates].constant() == Some(0) && function[sums].region == node.region;
        self.facts[sums].marks.set(Marks::NEEDED, !discards);
    }

    fn control(&mut self, value: Value, node: &Node) {
        let (function, [a, ..]) = (self.function, node.arguments);
        match node.opcode() {
            Opcode::End => {
                let has_else = self.other_arm(a).is_some();
                if matches!(function[self.next_work].opcode(), Opcode::End | Opcode::Else) {
                    self.facts[a].marks |= Marks::ENDS_ARM;
                }
                if self.is_last && !has_else {
                    self.facts[a].marks |= Marks::LAST;
                }
                self.is_last &= !has_else && function[a].opcode() != Opcode::Loop;
            }
            Opcode::Else => {
                let arm = self.facts[value];
                let branch = &mut self.facts[a];
                branch.marks |= arm.marks & Marks::HOLDINGS;
                (branch.weight, branch.operand) = (arm.weight, arm.operand);
            }
            Opcode::Block | Opcode::If | Opcode::Loop => self.construct(value, node),
            opcode => {
                let ends_region =
                    matches!(function[self.next].opcode(), Opcode::End | Opcode::Else);
                let exits = opcode == Opcode::Return
                    || opcode == Opcode::Break && self.facts[a].marks.contains(Marks::LAST);
                let holdings =
                    if ends_region && !exits { Marks::ENDS_IN_JUMP } else { Marks::empty() };
                self.note(node, holdings, u8::MAX);
                self.is_last &= exits;
            }
        }
    }

    fn other_arm(&self, construct: Value) -> Option<Value> {
        let node = &self.function[construct];
        let arm =
            Value::NONE.offset(if node.opcode() == Opcode::If { node.immediates[0] } else { 0 });
        (arm != Value::NONE && self.function[arm].is_live()).then_some(arm)
    }

    /// Whether all that the `If` holds is a jump out of it.
    fn is_lone_jump(&self, branch: Value) -> bool {
        let jump = &self.function[self.next];
        let mut following = self.function.nodes.iter().skip(self.next.index() as usize + 1);
        jump.class() == Class::Jump
            && jump.arguments[0] != branch
            && following.find(|it| it.is_live()).is_some_and(|it| it.opcode() == Opcode::End)
    }

    fn construct(&mut self, value: Value, node: &Node) {
        let (facts, flow) = (self.facts[value], self.uniformity.flow(value));
        let (is_if, mut marks) = (node.opcode() == Opcode::If, facts.marks);
        self.need(node.arguments[0]);
        let is_last = marks.contains(Marks::LAST);
        // Lanes that a guard leaves out would still be there, where a warp acts as one.
        let may_guard = !(marks.contains(Marks::COLLECTIVE) && flow.contains(Flow::FORKS));
        if is_if && self.is_lone_jump(value) {
            marks = Marks::LONE_JUMP;
        } else if is_if && !is_last && may_guard && facts.weight <= HEAVIEST_GUARDED {
            marks |= Marks::GUARDED;
        } else if flow.intersects(Flow::FORKS | Flow::BREAKS) && !is_last {
            // Lanes that go on to another barrier need none here, unless they must not meet others.
            let meets_elsewhere = is_if
                && !flow.contains(Flow::BREAKS)
                && self.other_arm(value).is_none()
                && marks & (Marks::ENDS_IN_JUMP | Marks::COLLECTIVE) == Marks::ENDS_IN_JUMP;
            marks |= if meets_elsewhere { Marks::SPLITS } else { Marks::SPLITS | Marks::JOINS };
        }
        if flow.contains(Flow::CONTINUES) {
            marks |= Marks::SPLITS | Marks::JOINS_TRIPS;
        }
        if node.opcode() == Opcode::Loop && marks.contains(Marks::POLLS) {
            marks |= Marks::SPINS;
        }
        if marks.contains(Marks::SPLITS) && marks.intersects(Marks::SPINS | Marks::BLOCK_BARRIER) {
            self.plan.is_exact = false;
        }
        self.facts[value].marks = marks;
        self.note(node, marks & Marks::HOLDINGS, u8::MAX);
        let barriers = (marks & (Marks::JOINS | Marks::JOINS_TRIPS)).bits().count_ones() as u8;
        let around = &mut self.facts[node.region].operand;
        around.value = around.value.max(facts.operand.value + 1);
        around.width = around.width.max(facts.operand.width.saturating_add(barriers));
        self.is_last = false;
    }
}
