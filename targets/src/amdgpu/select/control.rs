//! Control flow: plain branches where the warp stays together, and the exec mask where it does not.
//!
//! Lanes that part from the others wait in a mask at a join of some enclosing construct. Whenever no
//! lane is left, the warp goes to the nearest such join, which lets its lanes back in. A construct that
//! no lane can escape need not track who waits at its end: all who entered it do.

use super::Selector;
use crate::amdgpu::cdna::wave;
use crate::amdgpu::machine::{Encoding, Inst, Label, Op, Operand, Type};
use bytemuck::{Pod, Zeroable};
use scopegen_core::ssa::{Flow, Node, Opcode, Value};

const EXEC: Operand = Operand::EXEC;
/// The most instructions that are cheaper to run without lanes than to branch around.
const LONGEST_UNSKIPPED: usize = 12;

/// A place in a construct that branches lead to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Start,
    /// The other arm of an `If`, or the end of a `Loop`'s trip.
    Middle,
    End,
}

/// An open construct.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Frame {
    construct: Value,
    /// The node that opened the present arm.
    arm: Value,
    flow: Flow,
    /// Whether lanes may be waiting at its [`Place::Middle`].
    waits_in_middle: u16,
    /// The depth of the nearest construct at or around it where lanes may wait.
    rendezvous: u32,
    /// The label of its first [`Place`]. The others follow.
    first_label: u32,
    /// How many branches lead to each place.
    references: [u32; 3],
    /// The position of the branch that skips the present arm if it has no lanes.
    skip: u32,
    /// The lanes that go on from its end.
    at_end: Operand,
    /// The lanes that entered an `If`, or that wait for a `Loop`'s next trip.
    at_middle: Operand,
}

impl Frame {
    fn label(&self, place: Place) -> Label {
        Label(self.first_label + place as u32)
    }

    fn next_join(&self) -> Place {
        if self.waits_in_middle != 0 { Place::Middle } else { Place::End }
    }
}

impl Selector<'_, '_> {
    pub(super) fn begin_program(&mut self) {
        self.frames[0] = Frame::zeroed();
        self.code.labels = 3;
    }

    pub(super) fn end_program(&mut self) {
        let end = self.frames[0].label(Place::End);
        while let Some(last) = self.code.insts().last() {
            if last.defs[0] != EXEC && last.target() != Some(end) {
                break;
            }
            self.frames[0].references[Place::End as usize] -= u32::from(last.target().is_some());
            (self.code.len, self.reachable) = (self.code.len - 1, true);
        }
        self.arrive(Place::End);
        if self.reachable || self.code.insts().last().is_none_or(Inst::falls_through) {
            self.push(Inst::new(Op::S_ENDPGM, [], []));
        }
    }

    fn frame(&mut self) -> &mut Frame {
        &mut self.frames[self.depth]
    }

    fn depth_of(&self, construct: Value) -> usize {
        self.frames[..=self.depth].iter().rposition(|it| it.construct == construct).unwrap_or(0)
    }

    fn branch(&mut self, op: Op, depth: usize, place: Place) {
        self.frames[depth].references[place as usize] += 1;
        self.push(Inst::branch(op, self.frames[depth].label(place)));
        self.reachable &= op != Op::S_BRANCH;
    }

    /// Branches to the nearest join where lanes may wait.
    fn branch_to_rendezvous(&mut self, op: Op) {
        let depth = self.frame().rendezvous as usize;
        self.branch(op, depth, self.frames[depth].next_join());
    }

    /// Goes on at a place of the innermost construct.
    fn arrive(&mut self, place: Place) {
        let label = self.frame().label(place);
        if self.code.insts().last().is_some_and(|last| last.target() == Some(label)) {
            self.code.len -= 1;
            self.frame().references[place as usize] -= 1;
            self.reachable = true;
        }
        if self.frame().references[place as usize] > 0 {
            self.push(Inst::label(label));
            self.reachable = true;
        }
    }

    pub(super) fn open(&mut self, construct: Value, node: &Node) {
        let flow = self.uniformity.flow(construct);
        let has_else = self.function.nodes[node.immediates[0] as usize].is_live()
            && node.immediates[0] != Value::NONE.index();
        let (forks, escapes) = (flow.contains(Flow::FORKS), flow.contains(Flow::ESCAPES));
        let has_waiters = flow.intersects(Flow::FORKS | Flow::BREAKS);
        let mut frame = Frame {
            construct,
            arm: construct,
            flow,
            waits_in_middle: (forks && has_else || flow.contains(Flow::CONTINUES)).into(),
            rendezvous: if has_waiters { self.depth as u32 + 1 } else { self.frame().rendezvous },
            first_label: self.code.labels,
            ..Frame::zeroed()
        };
        self.code.labels += 3;
        if forks {
            let condition = self.modified(node.arguments[0]);
            frame.at_middle = self.narrow_exec(condition);
            frame.at_end = match (escapes, has_else) {
                (false, _) => frame.at_middle,
                (true, false) => self.scalar(wave::XOR, [frame.at_middle, EXEC]),
                (true, true) => self.scalar(wave::MOV, [Operand::ZERO]),
            };
        } else if has_waiters {
            frame.at_end = self.scalar(wave::MOV, [if escapes { Operand::ZERO } else { EXEC }]);
        }
        self.depth += 1;
        *self.frame() = frame;
        match node.opcode() {
            Opcode::If if forks => self.skip_if_empty(),
            Opcode::If => {
                let op = self.branch_on(node.arguments[0], false);
                self.branch(op, self.depth, if has_else { Place::Middle } else { Place::End });
            }
            Opcode::Loop => {
                self.push(Inst::label(frame.label(Place::Start)));
                if flow.contains(Flow::CONTINUES) {
                    self.frame().at_middle = self.scalar(wave::MOV, [Operand::ZERO]);
                }
            }
            _ => {}
        }
    }

    /// Keeps the active lanes of `mask`, and gives those that were active.
    pub(super) fn narrow_exec(&mut self, mask: Operand) -> Operand {
        if mask.modifiers == 0 {
            return self.scalar(wave::AND_SAVEEXEC, [mask]);
        }
        let entered = self.scalar(wave::MOV, [EXEC]);
        self.lanes_into(EXEC, EXEC, mask);
        entered
    }

    fn skip_if_empty(&mut self) {
        self.frame().skip = self.code.len as u32;
        self.branch_to_rendezvous(Op::S_CBRANCH_EXECZ);
    }

    /// Ends an arm of a fork, without the branch around it if it is short and idles safely.
    fn end_masked_arm(&mut self) {
        let (skip, join) = (self.frame().skip as usize, self.frame().next_join());
        let idles = |inst: &Inst| match inst.row().encoding {
            Encoding::Sopp | Encoding::Smem | Encoding::Mfma | Encoding::Cache => false,
            Encoding::Pseudo if inst.op == Op::COPY => {
                inst.defs[0].is_vgpr() || !inst.uses[0].is_vgpr()
            }
            _ => inst.op != Op::LABEL && inst.row().defs[0] != Type::Lane,
        };
        let arm = self.code.insts().get(skip + 1..).unwrap_or_default();
        if (1..=LONGEST_UNSKIPPED).contains(&arm.len()) && arm.iter().all(idles) {
            self.code.buffer.copy_within(skip + 1..self.code.len, skip);
            self.code.len -= 1;
            self.frame().references[join as usize] -= 1;
        }
        self.arrive(join);
    }

    pub(super) fn switch_arm(&mut self, arm: Value, node: &Node) {
        let frame = *self.frame();
        self.values[frame.arm].has_ended = 1;
        self.frame().arm = arm;
        if !frame.flow.contains(Flow::FORKS) {
            if self.reachable {
                self.branch(Op::S_BRANCH, self.depth, Place::End);
            }
            return self.arrive(Place::Middle);
        }
        self.end_masked_arm();
        self.frame().waits_in_middle = 0;
        if frame.flow.contains(Flow::ESCAPES) {
            self.scalar_into(frame.at_end, wave::OR, [frame.at_end, EXEC]);
        }
        let condition = self.modified(self.function[node.arguments[0]].arguments[0]);
        self.lanes_into(EXEC, frame.at_middle, condition.negated());
        self.skip_if_empty();
    }

    pub(super) fn close(&mut self) {
        let frame = *self.frame();
        self.values[frame.arm].has_ended = 1;
        if frame.flow.contains(Flow::CONTINUES) {
            if self.reachable {
                self.leave_masked(Opcode::Break, self.depth);
            }
            self.arrive(Place::Middle);
            self.scalar_into(EXEC, wave::OR, [EXEC, frame.at_middle]);
            self.branch(Op::S_CBRANCH_EXECNZ, self.depth, Place::Start);
        }
        if frame.flow.contains(Flow::FORKS) {
            self.end_masked_arm();
        } else {
            self.repeat_unless_done();
            self.arrive(Place::End);
        }
        self.depth -= 1;
        if frame.at_end.is_none() {
        } else if frame.flow.contains(Flow::ESCAPES) {
            self.scalar_into(EXEC, wave::OR, [EXEC, frame.at_end]);
            self.branch_to_rendezvous(Op::S_CBRANCH_EXECZ);
        } else {
            self.scalar_into(EXEC, wave::MOV, [frame.at_end]);
        }
    }

    /// Makes one branch of a loop's last two, if they are a test that leaves it and a jump to its start.
    fn repeat_unless_done(&mut self) {
        let [start, end] = [Place::Start, Place::End].map(|place| Some(self.frame().label(place)));
        let [.., leave, repeat] = self.code.insts_mut() else { return };
        let opposite = match leave.op {
            Op::S_CBRANCH_SCC0 => Op::S_CBRANCH_SCC1,
            Op::S_CBRANCH_SCC1 => Op::S_CBRANCH_SCC0,
            Op::S_CBRANCH_EXECZ => Op::S_CBRANCH_EXECNZ,
            _ => return,
        };
        if repeat.op == Op::S_BRANCH && (leave.target(), repeat.target()) == (end, start) {
            *leave = Inst { op: opposite, ..*repeat };
            self.code.len -= 1;
            self.frame().references[Place::End as usize] -= 1;
            self.reachable = true;
        }
    }

    /// A return is a break from the entry.
    pub(super) fn jump(&mut self, jump: Value, node: &Node) {
        let (opcode, depth) = (node.opcode(), self.depth_of(node.arguments[0]));
        let target = self.frames[depth];
        // Lanes that get to a join awake pass it just as those that waited there.
        let is_next_join = self.frame().rendezvous as usize == depth
            && (opcode == Opcode::Continue) == target.flow.contains(Flow::CONTINUES);
        if self.uniformity.is_uniform(jump) {
            self.branch(Op::S_BRANCH, depth, place_of(opcode));
        } else if is_next_join {
            self.branch_to_rendezvous(Op::S_BRANCH);
        } else {
            self.leave_masked(opcode, depth);
        }
    }

    fn leave_masked(&mut self, opcode: Opcode, depth: usize) {
        if let Some(waiting) = self.waiting_list(opcode, depth) {
            self.scalar_into(waiting, wave::OR, [waiting, EXEC]);
        }
        self.scalar_into(EXEC, wave::MOV, [Operand::ZERO]);
        self.branch_to_rendezvous(Op::S_BRANCH);
    }

    /// The mask in which lanes that take a jump must sign, if they must.
    fn waiting_list(&self, opcode: Opcode, depth: usize) -> Option<Operand> {
        let target = &self.frames[depth];
        match opcode {
            Opcode::Continue => Some(target.at_middle),
            Opcode::Break if target.flow.contains(Flow::ESCAPES) => Some(target.at_end),
            _ => None,
        }
    }

    /// Selects an `If` that holds nothing but a jump, given the live nodes after it.
    #[inline]
    pub(super) fn conditional_jump<'f>(
        &mut self,
        branch: Value,
        node: &Node,
        mut following: impl Iterator<Item = (Value, &'f Node)>,
    ) -> bool {
        let Some((jump, jump_node)) = following.next() else { return false };
        let (opcode, target) = (jump_node.opcode(), jump_node.arguments[0]);
        let is_alone = matches!(opcode, Opcode::Break | Opcode::Continue | Opcode::Return)
            && target != branch
            && following.next().is_some_and(|(_, next)| next.opcode() == Opcode::End);
        if !is_alone {
            return false;
        }
        let (condition, depth) = (node.arguments[0], self.depth_of(target));
        if self.uniformity.is_uniform(jump) {
            let op = self.branch_on(condition, true);
            self.branch(op, depth, place_of(opcode));
            return true;
        }
        let leavers = self.condition_mask(condition);
        if let Some(waiting) = self.waiting_list(opcode, depth) {
            let lanes = self.lanes_of(EXEC, leavers);
            self.scalar_into(waiting, wave::OR, [waiting, lanes]);
        }
        self.lanes_into(EXEC, EXEC, leavers.negated());
        self.branch_to_rendezvous(Op::S_CBRANCH_EXECZ);
        true
    }

    /// Emits `inst` for the lanes in which `guard`, if given, holds. Its result is zero in the others.
    pub(super) fn push_guarded(&mut self, inst: Inst, guard: Value) {
        if guard == Value::NONE {
            return self.push(inst);
        }
        let result = inst.defs[0];
        if result.width > 2 {
            self.push(Inst::new(Op::UNDEFINED, [result], []));
        }
        for first in (0..result.width).step_by(2) {
            self.copy(result.part(first, (result.width - first).min(2)), Operand::ZERO);
        }
        if self.uniformity.is_uniform(guard) {
            let (op, end) = (self.branch_on(guard, false), Label(self.code.labels));
            self.code.labels += 1;
            [Inst::branch(op, end), inst, Inst::label(end)]
                .into_iter()
                .for_each(|it| self.push(it));
        } else {
            let mask = self.modified(guard);
            let entered = self.narrow_exec(mask);
            self.push(inst);
            self.scalar_into(EXEC, wave::MOV, [entered]);
        }
    }
}

/// Where a jump leads if all lanes take it.
fn place_of(jump: Opcode) -> Place {
    if jump == Opcode::Continue { Place::Start } else { Place::End }
}
