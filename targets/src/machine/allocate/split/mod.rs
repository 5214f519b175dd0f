//! Splits the lives of spilled values into pieces that have registers, while it rewrites the code.
//!
//! Between loops, the registers that no resident needs are a [`cache`] of the homes: a piece starts
//! where a value is fetched or written, and lasts until its register is wanted or control flow ends
//! it. Round an innermost loop, the registers that the loop does not mention are [`lent`](lending) to
//! the spilled values that it does. An instruction that suits neither takes a [`detour()`].

mod cache;
mod lending;

use super::assign::Plan;
use super::costs::Recipe;
use super::detour::{detour, temporaries};
use super::labels::Labels;
use super::lives::{Lives, NEVER, Point, Strand};
use super::{Frame, MOST_REGISTERS, Rewriter, Way};
use crate::machine::{Class, Instruction, Machine, Operand, RegisterSet};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use lending::Loan;
use scopegen_core::Error;
use scopegen_core::arena::Arena;

const NONE: u32 = u32::MAX;

/// For each instruction of a kernel, no more registers than this are moved on the way into loops and
/// out of them, which keeps the code linear in the kernel.
const LOAN_ALLOWANCE: u32 = 2;

/// The bytes of tables.
pub(super) const PER_INSTRUCTION: usize = size_of::<Events>();
pub(super) const PER_STRAND: usize = size_of::<Whereabouts>();

/// The first root whose life starts at an instruction, and the first that has ended before it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Events {
    starting: u32,
    ending: u32,
}

/// Of a root.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Whereabouts {
    /// The next in each list of its events.
    next: Events,
    cached_in: u32,
    /// The position of the latest loop that was seen to write it.
    written_in: u32,
}

#[derive(Clone, Copy)]
struct Register {
    /// Until when a resident needs it.
    busy_until: Point,
    /// The root that is cached in it, and since which instruction.
    holder: u32,
    since: u32,
}

/// The registers of one class.
#[derive(Clone, Copy, Default)]
struct Pool {
    /// Its first row among the [`Register`]s.
    base: usize,
    /// No resident needs these now.
    idle: RegisterSet,
    lent: RegisterSet,
    /// These cache a home, and the `dirty` ones are newer than it.
    held: RegisterSet,
    dirty: RegisterSet,
    /// When none is empty, the next one below this is taken.
    hand: u32,
}

/// What is settled before the code is rewritten.
pub(super) struct Splitter<'a, M, F> {
    pub(super) machine: M,
    pub(super) frame: &'a F,
    pub(super) plan: &'a Plan,
    pub(super) labels: &'a Labels<'a>,
    pub(super) recipes: &'a [Recipe],
}

struct Walk<'a, 'w, M: Machine, F> {
    given: Splitter<'a, M, F>,
    lives: &'a mut Lives<'w>,
    out: Rewriter<'a, M::Inst>,
    /// That of the next instruction, in the old code.
    position: u32,
    events: &'a [Events],
    /// How many instructions' starts have been seen.
    started: u32,
    whereabouts: &'a mut [Whereabouts],
    registers: [Register; MOST_REGISTERS],
    pools: [Pool; Class::MOST],
    /// Those of the loop at hand, and the position where they end.
    loans: heapless::Vec<Loan, MOST_REGISTERS>,
    loans_end: u32,
    /// How many more registers may be moved for loans.
    allowance: u32,
}

impl<'a, M: Machine, F: Frame<M::Inst>> Splitter<'a, M, F> {
    /// Rewrites the first `len` instructions of `buffer` in place, and returns how many they became.
    #[inline(never)]
    pub(super) fn rewrite(
        self,
        buffer: &'a mut [M::Inst],
        len: usize,
        lives: &'a mut Lives<'_>,
        arena: &mut Arena<'_>,
    ) -> Result<usize, Error> {
        let (events, whereabouts) = (arena.take(len + 1)?, arena.take(lives.strands.len())?);
        list_events(lives.strands, events, whereabouts);
        let mut walk = Walk {
            allowance: LOAN_ALLOWANCE * len as u32,
            given: self,
            lives,
            out: Rewriter::new(buffer, len),
            position: 0,
            events,
            started: 0,
            whereabouts,
            registers: [Register { busy_until: 0, holder: NONE, since: 0 }; MOST_REGISTERS],
            pools: Default::default(),
            loans: heapless::Vec::new(),
            loans_end: NONE,
        };
        walk.open_pools();
        while let Some(&inst) = walk.out.unread().first() {
            walk.step(&inst);
        }
        walk.out.finish()
    }

    /// Moves `registers` from or to wherever the roots from `root` on are kept, which is `place`.
    fn transfer(
        &self,
        way: Way,
        registers: Operand,
        (root, place): (usize, u32),
        out: &mut Rewriter<'_, M::Inst>,
    ) {
        if place != Strand::REMADE {
            return self.frame.transfer(way, registers, place - Strand::SPILLED, out);
        }
        for (part, recipe) in (0..registers.width).zip(&self.recipes[root..]) {
            if way == Way::Fetch && !recipe.constant.is_none() {
                out.copy(self.machine, registers.part(part, 1), recipe.constant);
            }
        }
    }
}

/// Lists when each resident starts and ends, and when the last of each spilled tuple ends.
fn list_events(strands: &[Strand], events: &mut [Events], whereabouts: &mut [Whereabouts]) {
    let none = Events { starting: NONE, ending: NONE };
    events.fill(none);
    whereabouts.fill(Whereabouts { next: none, cached_in: NONE, written_in: NONE });
    for (root, strand) in (0..).zip(strands).filter(|(index, strand)| strand.parent == *index) {
        let next = &mut whereabouts[root as usize].next;
        let end = match strand.is_spilled() {
            true if strand.index == 0 => {
                Strand::span(&strands[Strand::tuple(strands, root as usize)]).end
            }
            false if strand.start != NEVER => {
                next.starting =
                    core::mem::replace(&mut events[strand.start as usize / 2].starting, root);
                strand.end
            }
            _ => continue,
        };
        next.ending = core::mem::replace(&mut events[end.div_ceil(2) as usize].ending, root);
    }
}

impl<M: Machine, F: Frame<M::Inst>> Walk<'_, '_, M, F> {
    fn open_pools(&mut self) {
        let mut base = 0;
        for class in Class::first(M::CLASSES) {
            let (pool, limit) =
                (&mut self.pools[class.index()], self.given.plan[class.index()].limit);
            pool.base = base;
            pool.idle = RegisterSet::up_to(limit);
            pool.idle.remove_all(self.given.frame.taken(class));
            for (input, until) in (0..limit).zip(self.lives.inputs[class.index()]) {
                self.registers[base + input as usize].busy_until = until;
                pool.idle.remove_all(input..input + u32::from(until > 0));
            }
            base += limit as usize;
        }
    }

    /// Rewrites `inst`, which is the next, and any that are a bundle with it.
    fn step(&mut self, inst: &M::Inst) {
        let machine = self.given.machine;
        let bundle = machine.bundle_len(inst, &self.out.unread()[1..]);
        self.pass_ends(self.position);
        if self.position >= self.loans_end {
            self.end_loans();
        }
        self.pass_starts(bundle as u32);
        if bundle > 1 && self.through_cache(bundle) {
            return;
        }
        if let Some(label) = inst.named_label() {
            Class::first(M::CLASSES).for_each(|class| self.clean_all(class));
            if inst.is_label() {
                self.arrive(self.given.labels.of(label));
            }
        }
        let sets_lanes = machine.constraints(inst).is_some_and(|it| it.sets_lanes)
            || inst.defs().iter().any(|result| result.overlaps(machine.lane_mask()));
        let per_lane = || Class::first(M::CLASSES).filter(|it| machine.is_per_lane(*it));
        if sets_lanes {
            per_lane().for_each(|class| self.clean_all(class));
        }
        if !self.among_residents(inst) && !self.copy_directly(inst) && !self.through_cache(1) {
            self.take_detour();
        }
        if sets_lanes {
            per_lane().for_each(|class| self.forget_since(class, 0));
        }
    }

    /// Rewrites the next instruction, if it has no spilled operand. Most have none.
    #[inline]
    fn among_residents(&mut self, inst: &M::Inst) -> bool {
        let mut placed = *inst;
        let (defs, uses) = placed.operands_mut();
        let place = |operand: &mut Operand| {
            if operand.is_virtual() {
                let root = &self.lives.strands[self.lives.roots(*operand).start];
                operand.assign(root.place);
                return !root.is_spilled();
            }
            true
        };
        if !defs.iter_mut().all(place) || !uses.iter_mut().all(place) {
            return false;
        }
        self.read();
        if !inst.is_undefined() {
            match placed.is_copy() || self.given.machine.constraints(&placed).is_some() {
                true => self.out.emit(self.given.machine, placed),
                false => self.out.push(placed),
            }
        }
        true
    }

    /// Takes the next instruction out of the old code.
    fn read(&mut self) -> Option<M::Inst> {
        let inst = self.out.read()?;
        self.position += 1;
        Some(inst)
    }

    /// Frees the registers of the lives that have just ended before `position`.
    fn pass_ends(&mut self, position: u32) {
        let mut root = self.events[position as usize].ending;
        while let Some(&strand) = self.lives.strands.get(root as usize) {
            let class = strand.class();
            if strand.is_spilled() {
                for part in Strand::tuple(self.lives.strands, root as usize) {
                    self.forget(class, self.whereabouts[part].cached_in);
                }
            } else if strand.place < self.given.plan[class.index()].limit
                && self.register(class, strand.place).busy_until <= 2 * position
            {
                self.pools[class.index()].idle.insert_all(strand.place..strand.place + 1);
            }
            root = self.whereabouts[root as usize].next.ending;
        }
    }

    /// Hands their registers to the residents whose lives start in the next `count` instructions.
    fn pass_starts(&mut self, count: u32) {
        while self.started < self.position + count {
            let mut root = self.events[self.started as usize].starting;
            while let Some(&strand) = self.lives.strands.get(root as usize) {
                let class = strand.class();
                if strand.place < self.given.plan[class.index()].limit {
                    self.evict(class, strand.place);
                    self.pools[class.index()].idle.remove_all(strand.place..strand.place + 1);
                    let register = self.register(class, strand.place);
                    register.busy_until = register.busy_until.max(strand.end);
                }
                root = self.whereabouts[root as usize].next.starting;
            }
            self.started += 1;
        }
    }

    fn register(&mut self, class: Class, register: u32) -> &mut Register {
        &mut self.registers[self.pools[class.index()].base + register as usize]
    }

    /// The roots of an operand that has no register of its own.
    #[inline]
    fn spilled(&self, operand: Operand) -> Option<Range<usize>> {
        let roots = operand.is_virtual().then(|| self.lives.roots(operand))?;
        self.lives.strands[roots.start].is_spilled().then_some(roots)
    }

    /// Whether an instruction comes to nothing.
    fn vanishes(&self, inst: &M::Inst) -> bool {
        let is_remade =
            |roots: Range<usize>| self.lives.strands[roots.start].place == Strand::REMADE;
        inst.is_undefined()
            || self.lives.is_coalesced(inst)
            || inst.is_copy() && self.spilled(inst.defs()[0]).is_some_and(is_remade)
    }

    /// Gives a virtual operand the registers that it is in.
    #[inline]
    fn place(&self, operand: &mut Operand) {
        if operand.is_virtual() {
            let root = self.lives.roots(*operand).start;
            let strand = &self.lives.strands[root];
            operand.assign(if strand.is_spilled() {
                self.whereabouts[root].cached_in
            } else {
                strand.place
            });
        }
    }

    fn transfer(&mut self, way: Way, registers: Operand, root: usize, place: u32) {
        self.given.transfer(way, registers, (root, place), &mut self.out);
    }

    /// Rewrites the next instruction without the cache.
    #[cold]
    fn take_detour(&mut self) {
        let Some(mut inst) = self.read() else { return };
        let (defs, uses) = inst.operands_mut();
        for operand in uses.iter_mut().chain(defs) {
            match self.spilled(*operand) {
                Some(roots) => {
                    (operand.value, operand.first) = (roots.start as u32, 0);
                    self.evict_roots(operand.class(), roots);
                }
                None => self.place(operand),
            }
        }
        let Splitter { machine, frame, plan, .. } = self.given;
        let (free, taken) = (plan.map(|it| it.temporaries), temporaries(machine, &[inst]));
        for class in Class::first(M::CLASSES) {
            (0..taken[class.index()]).for_each(|it| self.evict(class, free[class.index()] + it));
        }
        let (given, strands) = (&self.given, &*self.lives.strands);
        detour(machine, frame, &inst, free, &mut self.out, &|way, registers, root, out| {
            given.transfer(way, registers, (root as usize, strands[root as usize].place), out);
        });
    }
}
