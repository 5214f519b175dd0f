//! Programs for the toy machine, and the passes over them.

use super::checker::check;
use super::toy::{Frame, GENERAL, Inst, Op, PREDICATE, Toy, UNIFORM, UNIFORM_PREDICATE};
use crate::machine::allocate::{self, Refuse};
use crate::machine::{Class, Code, Kind, Label, Machine, Operand, PerClass, schedule};
use bytemuck::Zeroable;
use fastrand::Rng;
use std::string::String;
use std::vec;
use std::vec::Vec;

#[derive(Clone, Default)]
pub(super) struct Program {
    pub(super) insts: Vec<Inst>,
    registers: u32,
    labels: u32,
}

impl Program {
    pub(super) fn register(&mut self, class: Class, width: u8) -> Operand {
        self.registers += 1;
        Operand::new(Kind::virtual_in(class), self.registers - 1, width)
    }

    /// Adds an instruction that is named by its position.
    pub(super) fn add(&mut self, op: Op, defs: &[Operand], uses: &[Operand]) -> &mut Inst {
        let position = self.insts.len();
        self.insts.push(Inst { name: position as u32, ..Inst::new(op, defs, uses) });
        &mut self.insts[position]
    }

    pub(super) fn value(&mut self, op: Op, class: Class, uses: &[Operand]) -> Operand {
        let result = self.register(class, 1);
        self.add(op, &[result], uses);
        result
    }

    pub(super) fn label(&mut self) -> Operand {
        self.labels += 1;
        Operand::label(Label(self.labels - 1))
    }

    /// A loop that is tested at its end. `body` is given the label after it.
    pub(super) fn repeat(&mut self, body: impl FnOnce(&mut Self, Operand)) {
        let (head, exit) = (self.label(), self.label());
        self.add(Op::LABEL, &[], &[head]);
        body(self, exit);
        let again = self.value(Op::COMPUTE, PREDICATE, &[]);
        self.add(Op::BRANCH, &[], &[head]).uses[4] = again;
        self.add(Op::LABEL, &[], &[exit]);
    }

    fn after(&self, pass: impl FnOnce(&mut Code<'_, Inst>)) -> Self {
        let len = self.insts.len();
        let mut buffer = self.insts.clone();
        buffer.resize(100 * len + 100, Inst { name: u32::MAX, ..Inst::zeroed() });
        let mut code = Code { buffer: &mut buffer, len, labels: self.labels };
        pass(&mut code);
        Self { insts: code.insts().into(), ..*self }
    }

    pub(super) fn scheduled(&self, spare: PerClass) -> Self {
        let moves = &mut vec![0; self.insts.len()];
        self.after(|code| {
            schedule::schedule(Toy, code, self.registers, spare.into(), moves).unwrap()
        })
    }

    /// The allocated code, once it is proved.
    pub(super) fn allocated(&self, budget: PerClass) -> Self {
        let (mut frame, mut used) = (Frame { budget, starts: [0; 5] }, [u32::MAX; 4]);
        let allocated = self.after(|code| {
            used =
                allocate::allocate(Toy, code, self.registers, budget, Refuse::Nothing, &mut frame)
                    .unwrap()
                    .used()
                    .unwrap();
        });
        assert!(used.iter().zip(budget).all(|(used, budget)| *used <= budget));
        for inst in &allocated.insts {
            for operand in inst.defs.iter().chain(&inst.uses).filter(|it| it.is_register()) {
                let (class, end) = (operand.class(), operand.value + u32::from(operand.width));
                assert!(!operand.is_virtual() && end <= budget[class.index()], "{inst:?}");
                assert_eq!(operand.value % Toy.alignment(class, operand.width), 0, "{inst:?}");
            }
            assert!(inst.op != Op::ACCUMULATE || inst.defs[0] == inst.uses[1], "{inst:?}");
        }
        self.prove(&allocated).unwrap();
        allocated
    }

    pub(super) fn prove(&self, allocated: &Self) -> Result<(), String> {
        let [ours, theirs] =
            [self, allocated].map(|it| it.insts.iter().flat_map(Inst::steps).collect::<Vec<_>>());
        check(&ours, &theirs)
    }

    pub(super) fn count(&self, op: Op) -> usize {
        self.insts.iter().filter(|inst| inst.op == op).count()
    }

    /// Of about `statements`, with guards, tuples, branches, and loops that are left at any depth.
    pub(super) fn random(seed: u64, statements: u32) -> Self {
        let mut writer = Writer {
            rng: Rng::with_seed(seed),
            left: statements,
            values: Vec::new(),
            exits: Vec::new(),
        };
        let mut program = Self::default();
        while writer.left > 0 {
            writer.statement(&mut program, 0);
        }
        for value in writer.values.into_iter().step_by(1 + seed as usize % 3) {
            program.add(Op::STORE, &[], &[value]);
        }
        program
    }
}

struct Writer {
    rng: Rng,
    left: u32,
    values: Vec<Operand>,
    /// The labels that a jump may go to: after the open loops, and at some of their heads.
    exits: Vec<Operand>,
}

impl Writer {
    fn shape(&mut self) -> (Class, u8) {
        let shapes = [
            (GENERAL, 1),
            (GENERAL, 1),
            (GENERAL, 2),
            (GENERAL, 4),
            (UNIFORM, 1),
            (UNIFORM, 2),
            (PREDICATE, 1),
            (UNIFORM_PREDICATE, 1),
        ];
        shapes[self.rng.usize(..shapes.len())]
    }

    /// A part of some value, or else a new constant.
    fn pick(&mut self, program: &mut Program, (class, width): (Class, u8)) -> Operand {
        let suited = self.values.iter().rev().filter(|it| it.is_in(class) && it.width >= width);
        let suited: Vec<_> = suited.take(1 << self.rng.u32(..6)).collect();
        if let Some(whole) = self.rng.choice(suited) {
            return whole.part(self.rng.u8(..whole.width / width) * width, width);
        }
        let constant = program.register(class, width);
        program.add(Op::COPY, &[constant], &[Operand::new(Kind::LITERAL, self.rng.u32(..4), 0)]);
        self.values.push(constant);
        constant
    }

    fn body(&mut self, program: &mut Program, depth: u32) {
        let values = self.values.len();
        (0..self.rng.u32(..12)).for_each(|_| self.statement(program, depth + 1));
        self.values.truncate(values);
    }

    fn statement(&mut self, program: &mut Program, depth: u32) {
        self.left = self.left.saturating_sub(1);
        let (shape, guard) = (self.shape(), self.pick(program, (PREDICATE, 1)));
        let [source, target] = [(); 2].map(|()| self.pick(program, shape));
        let other = self.shape();
        let (other, result) = (self.pick(program, other), program.register(shape.0, shape.1));
        match self.rng.u32(..20) {
            0 if depth < 3 => {
                let end = program.label();
                program.add(Op::BRANCH, &[], &[end]).uses[4] = guard;
                self.body(program, depth);
                _ = program.add(Op::LABEL, &[], &[end]);
            }
            1 | 2 if depth < 3 => program.repeat(|program, exit| {
                self.exits.push(exit);
                self.body(program, depth);
                self.exits.pop();
            }),
            3 => {
                if let Some(exit) = self.rng.choice(&self.exits) {
                    program.add(Op::BRANCH, &[], &[*exit]).uses[4] = guard;
                }
            }
            // What follows the loop's end is one of its ways out, and sees the values of the last trip.
            14 if depth < 3 => {
                let (exit, values) = (program.label(), self.values.len());
                self.exits.push(exit);
                program.repeat(|program, _| {
                    // `repeat` has just made its two labels.
                    self.exits.push(Operand::label(Label(program.labels - 2)));
                    (0..self.rng.u32(..8)).for_each(|_| self.statement(program, depth + 1));
                    self.exits.pop();
                    program.add(Op::COMPUTE, &[result], &[source]);
                });
                program.add(Op::COPY, &[target], &[result]);
                self.body(program, depth);
                self.exits.pop();
                self.values.truncate(values);
                program.add(Op::LABEL, &[], &[exit]);
            }
            4 | 5 => _ = program.add(Op::COPY, &[target], &[source]),
            6 | 7 => program.add(Op::COMPUTE, &[target], &[source, other]).uses[4] = guard,
            8 => program.add(Op::STORE, &[], &[source, other]).uses[4] = guard,
            choice => {
                match choice {
                    9 => _ = program.add(Op::COPY, &[result], &[source]),
                    10 => {
                        _ = program.add(Op::COPY, &[result], &[Operand::new(Kind::LITERAL, 7, 0)])
                    }
                    11 | 12 => _ = program.add(Op::LOAD, &[result], &[other]),
                    13 => _ = program.add(Op::ACCUMULATE, &[result], &[other, source]),
                    _ => {
                        let carry = program.register(PREDICATE, 1);
                        program.add(Op::COMPUTE, &[result, carry], &[source, target, other]);
                        self.values.push(carry);
                    }
                }
                self.values.push(result);
            }
        }
    }
}
