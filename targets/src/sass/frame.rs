//! Where spilled values are kept.
//!
//! A thread's stack holds its local arrays at the top, and the homes below them. The first homes of
//! predicates are general registers instead. Code that spills keeps the lowest registers for all this.

use super::Code;
use super::generation::Generation;
use super::isa::choices::{DIFFERENT, ONE_WORD, UNSIGNED, words};
use super::isa::*;
use crate::Target;
use crate::machine::{self, Class, Operand, PerClass, Rewriter, Way};
use core::ops::Range;
use scopegen_core::{Error, ErrorKind};

/// Carries a predicate to memory and back.
const CARRIER: Operand = Operand::physical(GENERAL, 0, 1);
const STACK_POINTER: Operand = Operand::physical(GENERAL, 1, 1);
const FIRST_HOME_REGISTER: u32 = 2;
const MOST_HOME_REGISTERS: u32 = 14;
pub(super) const STACK_ALIGNMENT: u32 = 16;

pub(super) struct Frame {
    target: Target,
    budget: PerClass,
    array_bytes: u32,
    predicates: u32,
    words: u32,
}

impl Frame {
    pub(super) const fn new(target: Target, budget: PerClass, array_bytes: u32) -> Self {
        let array_bytes = array_bytes.next_multiple_of(STACK_ALIGNMENT);
        Self { target, budget, array_bytes, predicates: 0, words: 0 }
    }

    /// One more than the highest general register that it keeps, or that allocation has `used`.
    pub(super) fn registers(&self, used: PerClass) -> u32 {
        let own = if self.predicates + self.words == 0 { 0 } else { self.taken_registers() };
        own.max(used[GENERAL.index()])
    }

    fn taken_registers(&self) -> u32 {
        FIRST_HOME_REGISTER + self.predicates.min(MOST_HOME_REGISTERS)
    }

    fn predicate_bytes(&self) -> u32 {
        (4 * self.predicates.saturating_sub(MOST_HOME_REGISTERS)).next_multiple_of(STACK_ALIGNMENT)
    }

    pub(super) fn stack_bytes(&self) -> u32 {
        let words = (4 * self.words).next_multiple_of(STACK_ALIGNMENT);
        self.array_bytes + self.predicate_bytes() + words
    }

    /// What the kernel must start with, if it has homes in memory.
    pub(super) fn prologue(&self) -> Option<[Inst; 2]> {
        let (top, bytes) = (Generation::of(self.target).stack_top, self.stack_bytes());
        (bytes > self.array_bytes).then(|| {
            [
                Inst::new(Op::LDC, STACK_POINTER, [NONE; 3])
                    .choosing([ONE_WORD])
                    .with_immediate(top),
                Inst::new(
                    Op::VIADD,
                    STACK_POINTER,
                    [STACK_POINTER, literal(bytes.wrapping_neg()), NONE],
                ),
            ]
        })
    }

    pub(super) fn set_up(&self, code: &mut Code<'_>) -> Result<(), Error> {
        self.prologue().map_or(Ok(()), |prologue| {
            code.insert(prologue.len(), prologue.into_iter().map(|inst| (0, inst)))
        })
    }

    fn transfer_predicate(&self, way: Way, flag: Operand, home: u32, out: &mut Rewriter<'_, Inst>) {
        let in_memory = home.checked_sub(MOST_HOME_REGISTERS);
        let word = match in_memory {
            Some(_) => CARRIER,
            None => Operand::physical(GENERAL, FIRST_HOME_REGISTER + home, 1),
        };
        if way == Way::Store {
            out.push(
                Inst::new(Op::SEL, word, [ZERO, literal(1), NONE]).with_predicate(negated(flag)),
            );
        }
        if let Some(home) = in_memory {
            out.push(access(way, word, 4 * home));
        }
        if way == Way::Fetch {
            out.push(
                Inst::new(Op::ISETP, flag, [word, ZERO, NONE]).choosing([DIFFERENT, UNSIGNED]),
            );
        }
    }
}

fn access(way: Way, registers: Operand, offset: u32) -> Inst {
    let inst = match way {
        Way::Fetch => Inst::new(Op::LDL, registers, [STACK_POINTER, NONE, NONE]),
        Way::Store => Inst::new(Op::STL, NONE, [STACK_POINTER, registers, NONE]),
    };
    inst.choosing([words(registers.width)]).with_immediate(offset)
}

impl machine::Frame<Inst> for Frame {
    fn limit(&self, class: Class) -> u32 {
        self.budget[class.index()]
    }

    fn taken(&self, class: Class) -> Range<u32> {
        0..if class == GENERAL { self.taken_registers() } else { 0 }
    }

    fn hold(&mut self, class: Class, homes: u32) -> Result<(), Error> {
        const MOST: u32 = 1 << 24;
        match class {
            PREDICATE => self.predicates = homes.min(MOST),
            GENERAL => self.words = homes.min(MOST),
            _ => debug_assert!(homes == 0, "the uniform registers all fit"),
        }
        let (needed, most) = (self.stack_bytes().into(), self.target.limits().local_bytes);
        let resource = "bytes of local arrays and spilled values";
        Ok(ErrorKind::check_fits(resource, needed, most, self.target.name())?)
    }

    fn transfer(&self, way: Way, registers: Operand, home: u32, out: &mut Rewriter<'_, Inst>) {
        if registers.is_in(PREDICATE) {
            return self.transfer_predicate(way, registers, home, out);
        }
        let mut done = 0;
        while done < registers.width {
            let (first, home) = (registers.value + u32::from(done), home + u32::from(done));
            let aligned = 1 << (first | home | 4).trailing_zeros();
            let width = aligned.min(1 << (registers.width - done).ilog2());
            out.push(access(way, registers.part(done, width), self.predicate_bytes() + 4 * home));
            done += width;
        }
    }
}
