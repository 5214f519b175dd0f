//! Branches, loops, jumps and the convergence barriers round them.

use super::Selector;
use super::plan::Marks;
use crate::machine::{Label, Operand};
use crate::sass::generation::CONVERGENCE_BARRIERS;
use crate::sass::isa::*;
use bytemuck::{Pod, Zeroable};
use scopegen_core::ssa::{Node, Opcode, Value};

/// An open construct that has branches.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Frame {
    opener: Value,
    /// The opener, or the `Else` once that has been passed.
    pub(super) region: Value,
    /// The first of its labels, which follow each other in the order of [`Place`].
    labels: u32,
    /// The barriers that are taken outside it. Its own come next.
    outer_barriers: u32,
    joins: u8,
    joins_trips: u8,
    /// A bit for each [`Place`] that is jumped to.
    targets: u8,
    /// Whether lanes that reach its end wait there or straight after.
    is_joined: u8,
    /// The depth of the innermost loop at or around it, or 0.
    pub(super) loop_depth: u32,
    /// Of a loop: where it starts in the code, and how many registers and hoisted instructions came before.
    start: u32,
    pub(super) first_register: u32,
    pub(super) first_hoisted: u32,
}

#[derive(Clone, Copy)]
enum Place {
    End,
    /// After the barrier at the end.
    Joined,
    /// The other arm, or a loop's head.
    Start,
    /// The end of a trip, and after the barrier there.
    Next,
    NextJoined,
}

impl Frame {
    const fn label(&self, place: Place) -> Label {
        Label(self.labels + place as u32)
    }

    const fn trip_barrier(&self) -> u32 {
        self.outer_barriers + self.joins as u32
    }
}

impl Selector<'_, '_> {
    pub(super) fn control(&mut self, value: Value, node: &Node) {
        let construct = if matches!(node.opcode(), Opcode::Else | Opcode::End) {
            node.arguments[0]
        } else {
            value
        };
        let marks = self.facts[construct].marks;
        if !marks.contains(Marks::GUARDED) {
            self.gathered = None;
        }
        if marks.intersects(Marks::GUARDED | Marks::LONE_JUMP) {
            self.guard = match node.opcode() {
                Opcode::If => self.modified(node.arguments[0]),
                Opcode::Else => negated(self.guard),
                _ => NONE,
            };
            return;
        }
        match node.opcode() {
            Opcode::Entry => self.frames[0] = Frame::zeroed(),
            Opcode::Else => self.switch_arm(value),
            Opcode::End => self.close(marks),
            Opcode::Block | Opcode::If | Opcode::Loop => self.open(value, node, marks),
            opcode => {
                self.pass_jump(node.arguments[0]);
                self.jump(opcode, node.arguments[0], self.guard)
            }
        }
    }

    fn open(&mut self, opener: Value, node: &Node, mut marks: Marks) {
        let parent = self.frames[self.depth];
        let is_in_arm = parent.loop_depth as usize != self.depth;
        let shares_barrier = marks.contains(Marks::ENDS_ARM) && is_in_arm && parent.is_joined == 1;
        if shares_barrier {
            marks -= Marks::JOINS;
        }
        // Lanes that wait at a barrier would keep a warp operation from gathering them.
        let may_join = self.plan.is_exact || !marks.contains(Marks::COLLECTIVE);
        let outer_barriers = self.barriers;
        let [joins, joins_trips] = [Marks::JOINS, Marks::JOINS_TRIPS].map(|wish| {
            let joins =
                may_join && marks.contains(wish) && self.barriers < CONVERGENCE_BARRIERS.into();
            self.barriers += u32::from(joins);
            u8::from(joins)
        });
        let is_loop = node.opcode() == Opcode::Loop;
        let frame = Frame {
            opener,
            region: opener,
            labels: self.code.labels,
            outer_barriers,
            joins,
            joins_trips,
            targets: 0,
            is_joined: joins | u8::from(shares_barrier),
            loop_depth: if is_loop {
                self.depth as u32 + 1
            } else {
                self.frames[self.depth].loop_depth
            },
            start: self.code.len as u32,
            first_register: self.registers,
            first_hoisted: self.memo.hoisted.len() as u32,
        };
        self.code.labels +=
            1 + if joins_trips == 1 { Place::NextJoined } else { Place::Start } as u32;
        self.depth += 1;
        self.frames[self.depth] = frame;
        self.apart += u32::from(marks.contains(Marks::SPLITS));
        if joins == 1 {
            self.push(
                Inst::labelled(Op::BSSY, frame.label(Place::Joined)).with_immediate(outer_barriers),
            );
        }
        if is_loop {
            self.push(Inst::labelled(Op::LABEL, frame.label(Place::Start)));
            if marks.contains(Marks::SPINS) && !self.plan.is_exact {
                self.push(Inst::bare(Op::YIELD));
            }
            if joins_trips == 1 {
                let set = Inst::labelled(Op::BSSY, frame.label(Place::NextJoined));
                self.push(set.with_immediate(frame.trip_barrier()));
            }
        } else if node.opcode() == Opcode::If {
            let skips = negated(self.modified(node.arguments[0]));
            let other_arm = node.immediates[0];
            match other_arm != 0 && self.function[Value::NONE.offset(other_arm)].is_live() {
                true => self.branch(self.depth, Place::Start, skips),
                false => self.jump(Opcode::Break, opener, skips),
            }
        }
    }

    fn switch_arm(&mut self, arm: Value) {
        self.branch(self.depth, Place::End, NONE);
        self.place(Place::Start);
        self.frames[self.depth].region = arm;
        self.products.leave(self.depth);
    }

    fn close(&mut self, marks: Marks) {
        let frame = self.frames[self.depth];
        if frame.joins_trips == 1 {
            self.jump(Opcode::Break, frame.opener, NONE);
            self.place(Place::Next);
            let wait = Inst::labelled(Op::BSYNC, frame.label(Place::NextJoined));
            self.push(wait.with_immediate(frame.trip_barrier()));
            self.branch(self.depth, Place::Start, NONE);
        }
        self.place(Place::End);
        if frame.joins == 1 {
            let wait = Inst::labelled(Op::BSYNC, frame.label(Place::Joined));
            self.push(wait.with_immediate(frame.outer_barriers));
        }
        if frame.loop_depth as usize == self.depth {
            self.place_hoisted(frame.start as usize, frame.first_hoisted as usize);
        }
        self.apart -= u32::from(marks.contains(Marks::SPLITS));
        self.products.leave(self.depth);
        (self.depth, self.barriers) = (self.depth - 1, frame.outer_barriers);
    }

    /// Places a label of the innermost construct, if it is needed.
    fn place(&mut self, place: Place) {
        let frame = self.frames[self.depth];
        let jump = Inst::labelled(Op::BRA, frame.label(place));
        let is_jump_here = |inst: &Inst| inst.op == Op::BRA && inst.label() == jump.label();
        match self.code.insts_mut() {
            [.., last] if is_jump_here(last) => self.code.len -= 1,
            // A jump over a jump is the opposite jump.
            [.., over, last]
                if is_jump_here(over) && last.op == Op::BRA && last.guard().is_none() =>
            {
                *over = last.with_predicate(negated(over.guard()));
                self.code.len -= 1;
            }
            _ => {}
        }
        if frame.targets >> place as u8 & 1 != 0 {
            self.push(Inst::labelled(Op::LABEL, frame.label(place)));
        }
    }

    /// Whether the last instruction can be followed by the next.
    fn is_reachable(&self) -> bool {
        let last = self.code.insts().last();
        !last.is_some_and(|it| matches!(it.op, Op::BRA | Op::EXIT) && it.guard().is_none())
    }

    fn branch(&mut self, depth: usize, place: Place, condition: Operand) {
        if self.is_reachable() {
            self.frames[depth].targets |= 1 << place as u8;
            self.push(
                Inst::labelled(Op::BRA, self.frames[depth].label(place)).with_predicate(condition),
            );
        }
    }

    pub(super) fn exit(&mut self, condition: Operand) {
        if self.is_reachable() {
            self.push(Inst::bare(Op::EXIT).with_predicate(condition));
        }
    }

    /// Takes the lanes in which `condition` holds, or all if there is none, out of the barriers on their way.
    fn jump(&mut self, opcode: Opcode, target: Value, condition: Operand) {
        let is_break = opcode == Opcode::Break;
        if opcode == Opcode::Return || is_break && self.facts[target].marks.contains(Marks::LAST) {
            return self.exit(condition);
        }
        let depth = self.depth_of(target);
        let frame = self.frames[depth];
        let (place, kept) = match frame.joins_trips {
            _ if is_break => (Place::End, frame.trip_barrier()),
            0 => (Place::Start, frame.trip_barrier()),
            _ => (Place::Next, frame.trip_barrier() + 1),
        };
        if self.is_reachable() {
            for barrier in (kept..self.barriers).rev() {
                self.push(Inst::bare(Op::BREAK).with_immediate(barrier).with_predicate(condition));
            }
        }
        self.branch(depth, place, condition);
    }

    pub(super) fn depth_of(&self, construct: Value) -> usize {
        self.frames[..=self.depth].partition_point(|it| it.opener < construct)
    }

    pub(super) fn require(&mut self, node: &Node) {
        let condition = self.modified(node.arguments[0]);
        if condition != TRUE {
            let fails = match self.guard {
                NONE => negated(condition),
                guard => self.combine(Opcode::And, negated(condition), guard),
            };
            self.fault_if(fails);
        }
    }

    /// Ends the launch with a fault, if `condition` holds in any lane or there is none.
    pub(super) fn fault_if(&mut self, condition: Operand) {
        let trap = self.trap.unwrap_or_else(|| self.new_label());
        self.trap = Some(trap);
        self.push(Inst::labelled(Op::BRA_TO_TRAP, trap).with_predicate(condition));
    }

    pub(super) fn place_trap(&mut self) {
        if let Some(trap) = self.trap {
            self.push(Inst::labelled(Op::LABEL, trap));
            self.push(Inst::bare(Op::BPT));
            self.push(Inst::bare(Op::EXIT));
        }
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.code.labels += 1;
        Label(self.code.labels - 1)
    }

    /// Whether `condition` holds in any active lane. A branch on that never splits the warp.
    pub(super) fn anywhere(&mut self, condition: Operand) -> Operand {
        let flag = self.fresh(PREDICATE, 1);
        self.push(Inst::new(Op::VOTE_ANY, flag, [condition, NONE, NONE]));
        flag
    }

    /// Runs `rare`, which is right for every lane, if `condition` holds in any.
    pub(super) fn if_anywhere(&mut self, condition: Operand, rare: impl FnOnce(&mut Self)) {
        let (is_due, end) = (self.anywhere(condition), self.new_label());
        self.push(Inst::labelled(Op::BRA, end).with_predicate(negated(is_due)));
        self.without_memo(rare);
        self.push(Inst::labelled(Op::LABEL, end));
    }
}
