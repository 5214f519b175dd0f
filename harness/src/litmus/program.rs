//! What a `.litmus` file says, with every name resolved.

use scopegen::Consistency::{Relaxed, Weak};
use scopegen::ir::Op;
use scopegen::memory::Ordering;

#[derive(Clone, Debug, Default)]
pub(super) struct Program {
    pub(super) locations: Vec<Cell>,
    pub(super) threads: Vec<Thread>,
    /// What an outcome consists of.
    pub(super) observed: Vec<Observable>,
    /// Outcomes that fail it are not judged.
    pub(super) filter: Option<Formula>,
    pub(super) condition: Option<Condition>,
    /// The first thing it asks for that Scope IR has no way to say.
    pub(super) needs: Option<&'static str>,
}

/// A location or a register.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) name: String,
    pub(super) initial: i64,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Thread {
    /// The number after `P`.
    pub(super) id: u32,
    pub(super) gpu: u32,
    /// Without one, its block is a cluster of its own.
    pub(super) cluster: Option<u32>,
    pub(super) block: u32,
    pub(super) registers: Vec<Cell>,
    pub(super) code: Vec<Instruction>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Constant(i64),
    Register(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Instruction {
    Compute {
        op: Op,
        result: usize,
        operands: Vec<Value>,
    },
    /// A load, a store or an atomic.
    Access {
        op: Op,
        ordering: Ordering,
        result: Option<usize>,
        location: usize,
        operands: Vec<Value>,
    },
    Fence(Ordering),
    /// `bar.cta.sync`, which waits, or `bar.cta.arrive`.
    Barrier {
        name: Vec<Value>,
        waits: bool,
    },
    /// To the instruction at `to`, always or if a comparison holds.
    Jump {
        comparison: Option<(Op, [Value; 2])>,
        to: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Observable {
    Location(usize),
    Register { thread: usize, register: usize },
}

#[derive(Clone, Debug)]
pub(super) struct Condition {
    pub(super) quantifier: Quantifier,
    pub(super) formula: Formula,
    /// As written, on one line.
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quantifier {
    Exists,
    NotExists,
    Forall,
}

#[derive(Clone, Debug)]
pub(super) enum Formula {
    Compare(Term, fn(&i64, &i64) -> bool, Term),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    Constant(i64),
    /// An index into [`Program::observed`].
    Observed(usize),
}

impl Program {
    pub(super) fn name_of(&self, observable: Observable) -> String {
        match observable {
            Observable::Location(location) => self.locations[location].name.clone(),
            Observable::Register { thread, register } => {
                let thread = &self.threads[thread];
                format!("P{}:{}", thread.id, thread.registers[register].name)
            }
        }
    }

    pub(super) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.threads.iter().flat_map(|thread| &thread.code)
    }

    pub(super) fn spins(&self) -> bool {
        self.threads.iter().any(Thread::spins)
    }

    /// The same with no fences, and no access above `relaxed`. If that is what it has already, its loads
    /// and stores become weak. `None` if they are that too.
    pub(super) fn weakened(&self) -> Option<Self> {
        let relax = |instruction: &mut Instruction, position: usize| match instruction {
            Instruction::Access { ordering, .. } if ordering.consistency != Weak => {
                ordering.consistency = Relaxed;
            }
            // Jumps lead to positions, so something must take its place.
            Instruction::Fence(_) => {
                *instruction = Instruction::Jump { comparison: None, to: position + 1 };
            }
            _ => {}
        };
        let make_weak = |instruction: &mut Instruction, _| {
            if let Instruction::Access { op: Op::Load | Op::Store, ordering, .. } = instruction {
                ordering.consistency = Weak;
            }
        };
        self.changed(relax).or_else(|| self.changed(make_weak))
    }

    fn changed(&self, change: impl Fn(&mut Instruction, usize)) -> Option<Self> {
        let mut changed = self.clone();
        for thread in &mut changed.threads {
            thread.code.iter_mut().enumerate().for_each(|(position, it)| change(it, position));
        }
        changed.instructions().ne(self.instructions()).then_some(changed)
    }
}

impl Thread {
    /// Whether it jumps backwards, and so may never end.
    pub(super) fn spins(&self) -> bool {
        let mut code = self.code.iter().enumerate();
        code.any(|(at, it)| matches!(it, Instruction::Jump { to, .. } if *to <= at))
    }

    /// Whether the instruction at `position` lies under a backward jump.
    pub(super) fn repeats(&self, position: usize) -> bool {
        let mut later = self.code[position..].iter();
        later.any(|it| matches!(it, Instruction::Jump { to, .. } if *to <= position))
    }

    pub(super) fn writes(&self, register: usize) -> bool {
        self.code.iter().any(|it| match *it {
            Instruction::Compute { result, .. }
            | Instruction::Access { result: Some(result), .. } => result == register,
            _ => false,
        })
    }

    pub(super) fn jumps_over_a_barrier(&self) -> bool {
        self.code.iter().enumerate().any(|(at, it)| match *it {
            Instruction::Jump { to, .. } => {
                self.code[at.min(to)..at.max(to)].iter().any(Instruction::is_barrier)
            }
            _ => false,
        })
    }
}

impl Instruction {
    pub(super) fn is_barrier(&self) -> bool {
        matches!(self, Self::Barrier { .. })
    }

    pub(super) fn is_jump(&self) -> bool {
        matches!(self, Self::Jump { .. })
    }

    pub(super) fn operands(&self) -> &[Value] {
        match self {
            Self::Compute { operands, .. }
            | Self::Access { operands, .. }
            | Self::Barrier { name: operands, .. } => operands,
            Self::Jump { comparison: Some((_, operands)), .. } => operands,
            Self::Jump { comparison: None, .. } | Self::Fence(_) => &[],
        }
    }
}

impl Condition {
    /// Whether this is the outcome in question: one that exists, or that breaks a `forall`.
    pub(super) fn singles_out(&self, outcome: &[i64]) -> bool {
        self.formula.holds(outcome) != (self.quantifier == Quantifier::Forall)
    }
}

impl Quantifier {
    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Exists => "exists",
            Self::NotExists => "~exists",
            Self::Forall => "forall",
        }
    }
}

impl Formula {
    pub(super) fn holds(&self, outcome: &[i64]) -> bool {
        let value = |term: &Term| match *term {
            Term::Constant(constant) => constant,
            Term::Observed(index) => outcome[index],
        };
        match self {
            Self::Compare(left, compare, right) => compare(&value(left), &value(right)),
            Self::Not(formula) => !formula.holds(outcome),
            Self::All(formulas) => formulas.iter().all(|it| it.holds(outcome)),
            Self::Any(formulas) => formulas.iter().any(|it| it.holds(outcome)),
        }
    }
}

/// The index of the cell with this name, which is added, as zero, if it is new.
pub(super) fn cell(cells: &mut Vec<Cell>, name: &str) -> usize {
    cells.iter().position(|cell| cell.name == name).unwrap_or_else(|| {
        cells.push(Cell { name: name.into(), initial: 0 });
        cells.len() - 1
    })
}

/// The index of `item` in `list`, to which it is added if it is new.
pub(super) fn index_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|other| *other == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
