//! A second machine, shaped like NVIDIA's: predicates that guard any instruction, uniform registers,
//! more operands, and threads that branch by themselves. It has no lane mask, flag or favourite.

use super::checker::{At, Lanes, Step, Word};
use crate::machine::{
    self, Access, Class, Constraints, Instruction, Kind, Label, Machine, Operand, PerClass,
    Rewriter, Space, Way,
};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use scopegen_core::Error;
use std::vec::Vec;
use std::{format, vec};

pub(super) const PREDICATE: Class = Class(0);
pub(super) const UNIFORM_PREDICATE: Class = Class(1);
pub(super) const UNIFORM: Class = Class(2);
pub(super) const GENERAL: Class = Class(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Op(u32);

impl Op {
    pub(super) const LABEL: Self = Self(0);
    pub(super) const BRANCH: Self = Self(1);
    pub(super) const COPY: Self = Self(2);
    pub(super) const UNDEFINED: Self = Self(3);
    pub(super) const COMPUTE: Self = Self(4);
    pub(super) const LOAD: Self = Self(5);
    pub(super) const STORE: Self = Self(6);
    /// Its result is in the registers of its second source.
    pub(super) const ACCUMULATE: Self = Self(7);
    /// These three take one register, and the last two the home in their name.
    pub(super) const MOVE: Self = Self(8);
    pub(super) const FILL: Self = Self(9);
    pub(super) const SPILL: Self = Self(10);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Inst {
    pub(super) op: Op,
    pub(super) name: u32,
    pub(super) defs: [Operand; 3],
    /// The last is the guard.
    pub(super) uses: [Operand; 5],
}

impl Inst {
    pub(super) fn new(op: Op, defs: &[Operand], uses: &[Operand]) -> Self {
        let mut inst = Self { op, ..Self::zeroed() };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.uses[..uses.len()].copy_from_slice(uses);
        inst
    }

    fn is_guarded(&self) -> bool {
        !self.uses[4].is_none()
    }

    pub(super) fn steps(&self) -> Vec<Step> {
        let words = |operands: &[Operand]| -> Vec<_> {
            operands.iter().flat_map(|it| Word::of(*it, false)).collect()
        };
        let (mut reads, writes) = (words(&self.uses), words(&self.defs));
        let home = Word { at: At::Home(0, self.name), is_masked: false };
        let source =
            |part: usize| reads.get(part).map_or(At::Constant(self.uses[0].value), |it| it.at);
        let step = match self.op {
            Op::LABEL => Step::Label(Label(self.uses[0].value)),
            Op::UNDEFINED => Step::Forget(writes.iter().map(|it| it.at).collect()),
            Op::COPY | Op::MOVE => {
                Step::Move((0..writes.len()).map(|it| (writes[it], source(it))).collect())
            }
            Op::FILL => Step::Move(vec![(writes[0], home.at)]),
            Op::SPILL => Step::Move(vec![(home, source(0))]),
            _ => {
                reads.extend(writes.iter().filter(|_| self.is_guarded()));
                Step::Compute {
                    name: format!("{:?} {}", self.op, self.name),
                    reads,
                    writes,
                    lanes: Lanes::Stay,
                }
            }
        };
        let target = self.named_label().filter(|_| self.op == Op::BRANCH);
        let branch = target.map(|target| Step::Branch { target, falls_through: self.is_guarded() });
        [step].into_iter().chain(branch).collect()
    }
}

impl Instruction for Inst {
    const DEFS: usize = 3;
    const USES: usize = 5;

    fn defs(&self) -> &[Operand] {
        &self.defs
    }

    fn uses(&self) -> &[Operand] {
        &self.uses
    }

    fn operands_mut(&mut self) -> (&mut [Operand], &mut [Operand]) {
        (&mut self.defs, &mut self.uses)
    }

    fn named_label(&self) -> Option<Label> {
        (self.uses[0].kind == Kind::LABEL).then_some(Label(self.uses[0].value))
    }

    fn is_label(&self) -> bool {
        self.op == Op::LABEL
    }

    fn is_copy(&self) -> bool {
        self.op == Op::COPY
    }

    fn is_undefined(&self) -> bool {
        self.op == Op::UNDEFINED
    }
}

#[derive(Clone, Copy)]
pub(super) struct Toy;

impl Machine for Toy {
    type Inst = Inst;

    const CLASSES: usize = 4;

    fn alignment(self, class: Class, width: u8) -> u32 {
        if matches!(class, UNIFORM | GENERAL) {
            u32::from(width).next_power_of_two().min(4)
        } else {
            1
        }
    }

    fn is_per_lane(self, class: Class) -> bool {
        matches!(class, PREDICATE | GENERAL)
    }

    fn constraints(self, inst: &Inst) -> Option<Constraints> {
        let (tied, partial) = ((inst.op == Op::ACCUMULATE).then_some(1), inst.is_guarded());
        (tied.is_some() || partial).then_some(Constraints {
            tied,
            partial,
            ..Constraints::default()
        })
    }

    fn copy(self, to: Operand, from: Operand, out: &mut Rewriter<'_, Inst>) {
        for count in 0..to.width {
            let part = if to.value > from.value { to.width - 1 - count } else { count };
            let source = if from.is_register() { from.part(part, 1) } else { from };
            out.push(Inst::new(Op::MOVE, &[to.part(part, 1)], &[source]));
        }
    }

    fn constant_part(self, constant: Operand, _: u8, _: u8) -> Operand {
        constant
    }

    fn most_added(self, _: PerClass, _: PerClass) -> PerClass {
        [2, 2, 16, 32]
    }

    fn latency(self, inst: &Inst) -> u16 {
        if inst.op == Op::LOAD { 100 } else { 4 }
    }

    fn ends_passage(self, inst: &Inst) -> bool {
        inst.named_label().is_some()
    }

    fn access(self, inst: &Inst) -> Option<Access> {
        match inst.op {
            Op::LOAD => Some(Access::Reads(Space::Global)),
            Op::STORE => Some(Access::Writes(Space::Global)),
            _ => None,
        }
    }
}

/// The first homes of the other classes are general registers. The rest are in memory, which only
/// general registers reach, so the last of those carries the others.
pub(super) struct Frame {
    pub(super) budget: PerClass,
    /// Where the homes of each class start, and where the last end.
    pub(super) starts: [u32; Class::MOST + 1],
}

impl Frame {
    const IN_REGISTERS: u32 = 3;
}

impl machine::Frame<Inst> for Frame {
    fn limit(&self, class: Class) -> u32 {
        self.budget[class.index()] - u32::from(class == GENERAL)
    }

    fn taken(&self, class: Class) -> Range<u32> {
        0..if class == GENERAL { self.starts[GENERAL.index()].min(Self::IN_REGISTERS) } else { 0 }
    }

    fn hold(&mut self, class: Class, homes: u32) -> Result<(), Error> {
        self.starts[class.index() + 1] = self.starts[class.index()] + homes;
        Ok(())
    }

    fn transfer(&self, way: Way, registers: Operand, home: u32, out: &mut Rewriter<'_, Inst>) {
        let class = registers.class();
        for (part, name) in (0..registers.width).zip(self.starts[class.index()] + home..) {
            assert!(name < self.starts[class.index() + 1], "a home that was not asked for");
            let (register, in_memory) =
                (registers.part(part, 1), !self.taken(GENERAL).contains(&name));
            let general = match class {
                GENERAL => register,
                _ => Operand::physical(
                    GENERAL,
                    if in_memory { self.limit(GENERAL) } else { name },
                    1,
                ),
            };
            if way == Way::Store && general != register {
                Toy.copy(general, register, out);
            }
            match way {
                Way::Store if in_memory => {
                    out.push(Inst { name, ..Inst::new(Op::SPILL, &[], &[general]) })
                }
                Way::Fetch if in_memory => {
                    out.push(Inst { name, ..Inst::new(Op::FILL, &[general], &[]) })
                }
                _ => {}
            }
            if way == Way::Fetch && general != register {
                Toy.copy(register, general, out);
            }
        }
    }
}
