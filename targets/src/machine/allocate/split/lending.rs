//! Keeps spill code out of innermost loops.
//!
//! Each spilled tuple that a loop mentions borrows registers that it does not. Idle ones are free. A
//! resident that only passes through lends its own, and waits in memory meanwhile, which splits its
//! life too. All lanes are moved, so it does not matter which are active on the way in or out.

use super::{Frame, NONE, Strand, Walk, Way};
use crate::machine::allocate::labels::Target;
use crate::machine::{Class, Instruction, Machine, Operand, RegisterSet};

/// The most instructions between a loop and the place where its ways out meet.
const LONGEST_TAIL: u32 = 64;

#[derive(Clone, Copy)]
pub(super) struct Loan {
    registers: Operand,
    /// The borrower's first root, and its place outside the loop.
    root: u32,
    place: u32,
    /// The home in which the lender waits, if there is one.
    shelter: u32,
    fetches: bool,
    stores: bool,
}

/// The code that loans last for.
#[derive(Clone, Copy)]
struct Stretch {
    end: u32,
    /// Whether every way out that goes on is at its end, where registers can be handed back.
    is_closed: bool,
}

impl<M: Machine, F: Frame<M::Inst>> Walk<'_, '_, M, F> {
    /// The next instruction is the label of a loop, and the cache is empty.
    pub(super) fn start_loans(&mut self, head: Target) {
        let Some(stretch) = self.stretch(head).filter(|_| self.allowance > 0) else { return };
        let len = (stretch.end - self.position) as usize;
        let mut unmentioned = self.survey(len);
        let mut shelters = self.given.plan.map(|class| class.shelters[0]);
        for index in 0..len {
            let inst = self.out.unread()[index];
            if self.vanishes(&inst) {
                continue;
            }
            for operand in inst.uses().iter().chain(inst.defs()) {
                let class = operand.class().index();
                if !unmentioned[class].is_empty()
                    && let Some(roots) = self.spilled(*operand)
                {
                    self.borrow(
                        roots.start,
                        stretch,
                        &mut unmentioned[class],
                        &mut shelters[class],
                    );
                }
            }
        }
        self.loans_end = stretch.end;
        self.for_each_loan(
            |loan| loan.shelter != NONE || loan.fetches,
            |this, loan| {
                if loan.shelter != NONE {
                    this.given.frame.transfer(
                        Way::Store,
                        loan.registers,
                        loan.shelter,
                        &mut this.out,
                    );
                }
                if loan.fetches {
                    this.transfer(Way::Fetch, loan.registers, loan.root as usize, loan.place);
                }
            },
        );
    }

    pub(super) fn end_loans(&mut self) {
        self.for_each_loan(
            |loan| loan.shelter != NONE || loan.stores,
            |this, loan| {
                if loan.stores {
                    this.transfer(Way::Store, loan.registers, loan.root as usize, loan.place);
                }
                if loan.shelter != NONE {
                    this.given.frame.transfer(
                        Way::Fetch,
                        loan.registers,
                        loan.shelter,
                        &mut this.out,
                    );
                }
            },
        );
        while let Some(Loan { registers, root, place, .. }) = self.loans.pop() {
            let tuple = &mut self.lives.strands[root as usize..][..registers.width.into()];
            for (part, strand) in (0..).zip(tuple) {
                strand.place = if place == Strand::REMADE { place } else { place + part };
            }
        }
        self.pools.iter_mut().for_each(|pool| pool.lent = RegisterSet::default());
        self.loans_end = NONE;
    }

    /// Takes the loans for which `moves_any`, with all lanes awake for those in classes that are per lane.
    fn for_each_loan(&mut self, moves_any: impl Fn(&Loan) -> bool, each: impl Fn(&mut Self, Loan)) {
        let (machine, frame) = (self.given.machine, self.given.frame);
        for per_lane in [false, true] {
            let is_due =
                |it: &Loan| moves_any(it) && machine.is_per_lane(it.registers.class()) == per_lane;
            let wakes = per_lane && self.loans.iter().any(is_due);
            if wakes {
                frame.wake_lanes(&mut self.out);
            }
            for index in 0..self.loans.len() {
                if is_due(&self.loans[index]) {
                    each(self, self.loans[index]);
                }
            }
            if wakes {
                frame.restore_lanes(&mut self.out);
            }
        }
    }

    /// `None` if the loop holds another, or is entered other than from the instruction before it.
    fn stretch(&self, head: Target) -> Option<Stretch> {
        let open = Stretch { end: head.loop_end, is_closed: false };
        let (mut end, mut is_closed) = (head.loop_end, true);
        for (position, inst) in (head.position..).zip(self.out.unread()) {
            if position == end || (position == open.end && !is_closed) {
                return Some(if is_closed { Stretch { end, is_closed } } else { open });
            }
            let Some(target) = inst.named_label().map(|it| self.given.labels.of(it)) else {
                continue;
            };
            if inst.is_label() {
                let heads_another = target.loop_end != 0 && position != head.position;
                if heads_another || target.first_branch < head.position {
                    return (position >= open.end).then_some(open);
                }
            } else if (head.position..open.end + LONGEST_TAIL).contains(&target.position) {
                end = end.max(target.position + 1);
            } else {
                let after_label = target.position.wrapping_sub(head.position) as usize + 1;
                let next = self.out.unread().get(after_label);
                is_closed &= next.is_some_and(|it| self.given.machine.ends_program(it));
            }
        }
        (head.position + self.out.unread().len() as u32 >= open.end).then_some(open)
    }

    /// Notes which spilled roots the next `len` instructions write, and returns the registers that
    /// they do not mention, apart from the temporaries.
    fn survey(&mut self, len: usize) -> [RegisterSet; Class::MOST] {
        let mut unmentioned = [RegisterSet::default(); Class::MOST];
        for class in Class::first(M::CLASSES) {
            unmentioned[class.index()] =
                RegisterSet::up_to(self.given.plan[class.index()].temporaries);
            unmentioned[class.index()].remove_all(self.given.frame.taken(class));
        }
        for inst in self.out.unread()[..len].iter().filter(|inst| !inst.is_undefined()) {
            for (index, mut operand) in inst.defs().iter().chain(inst.uses()).copied().enumerate() {
                if let Some(roots) = self.spilled(operand) {
                    if index < M::Inst::DEFS && !self.vanishes(inst) {
                        self.whereabouts[roots]
                            .iter_mut()
                            .for_each(|it| it.written_in = self.position);
                    }
                } else if operand.is_register() {
                    self.place(&mut operand);
                    let registers = operand.value..operand.value + u32::from(operand.width);
                    unmentioned[operand.class().index()].remove_all(registers);
                }
            }
        }
        unmentioned
    }

    /// Gives the tuple of `root` some of the `unmentioned` registers, if it can.
    fn borrow(
        &mut self,
        root: usize,
        stretch: Stretch,
        unmentioned: &mut RegisterSet,
        next_shelter: &mut u32,
    ) -> Option<()> {
        let roots = Strand::tuple(self.lives.strands, root);
        let (head, life) =
            (self.lives.strands[roots.start], Strand::span(&self.lives.strands[roots.clone()]));
        let (class, width) = (head.class(), u32::from(head.width));
        let is_written =
            self.whereabouts[roots.clone()].iter().any(|it| it.written_in == self.position);
        let fetches = head.place == Strand::REMADE || life.start < 2 * self.position;
        let stores = is_written && life.end > 2 * stretch.end;

        let (plan, pool) = (&self.given.plan[class.index()], &mut self.pools[class.index()]);
        let alignment = self.given.machine.alignment(class, head.width);
        let run = |among: RegisterSet| among.run_below(plan.temporaries, head.width, alignment);
        let (first, shelter) = match run(unmentioned.among(pool.idle)) {
            Some(first) => (first, NONE),
            None => {
                let shelter = next_shelter.next_multiple_of(width.next_power_of_two());
                (run(*unmentioned).filter(|_| shelter + width <= plan.shelters[1])?, shelter)
            }
        };
        if !stretch.is_closed && (stores || shelter != NONE) {
            return None;
        }
        let transfers = u32::from(fetches) + u32::from(stores) + 2 * u32::from(shelter != NONE);
        self.allowance = self.allowance.checked_sub(transfers * width)?;
        let registers = Operand::physical(class, first, head.width);
        let loan = Loan {
            registers,
            root: roots.start as u32,
            place: head.place,
            shelter,
            fetches,
            stores,
        };
        self.loans.push(loan).ok()?;
        if shelter != NONE {
            *next_shelter = shelter + width;
        }
        unmentioned.remove_all(first..first + width);
        pool.lent.insert(registers);
        (first..)
            .zip(&mut self.lives.strands[roots])
            .for_each(|(place, strand)| strand.place = place);
        Some(())
    }
}
