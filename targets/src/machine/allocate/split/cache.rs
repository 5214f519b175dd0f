//! Keeps spilled values in idle registers, and stores them as late as it can.
//!
//! What a register caches is right for the lanes that are active, on every way to this instruction.
//! So a change of the lanes ends the pieces in the classes that are per lane, and a label ends those
//! that began after a branch to it. Before either, and before a branch, all that is dirty is stored.

use super::{Frame, NONE, Strand, Walk, Way};
use crate::machine::allocate::labels::Target;
use crate::machine::{Class, Instruction, Machine, Operand, RegisterSet};
use core::ops::Range;

/// Spilled roots that one or more operands name.
#[derive(Clone)]
struct Need {
    roots: Range<usize>,
    class: Class,
    /// Whether what they hold matters.
    is_read: bool,
    /// The first register, and whether they are there already.
    first: u32,
    is_cached: bool,
}

impl Need {
    fn registers(&self) -> Range<u32> {
        self.first..self.first + self.roots.len() as u32
    }
}

type Needs = heapless::Vec<Need, 12>;

impl<M: Machine, F: Frame<M::Inst>> Walk<'_, '_, M, F> {
    /// Rewrites the next `count` instructions with nothing between them, if the cache can hold all
    /// their spilled operands at once. Otherwise it changes nothing.
    pub(super) fn through_cache(&mut self, count: usize) -> bool {
        let mut needs = Needs::new();
        if self.list_needs(count, &mut needs).is_none() {
            return false;
        }
        if !needs.is_empty() && self.find_registers(&mut needs).is_none() {
            return false;
        }
        needs.iter().filter(|need| !need.is_cached).for_each(|need| self.bring(need));
        for index in 0..count {
            let Some(mut inst) = self.read() else { break };
            if !self.vanishes(&inst) {
                for result in inst.defs() {
                    if let Some(roots) = self.spilled(*result) {
                        let first = self.whereabouts[roots.start].cached_in;
                        self.pools[result.class().index()]
                            .dirty
                            .insert_all(first..first + roots.len() as u32);
                    }
                }
                let (defs, uses) = inst.operands_mut();
                defs.iter_mut().for_each(|operand| self.place(operand));
                uses.iter_mut().for_each(|operand| self.place(operand));
                self.out.emit(self.given.machine, inst);
            }
            if index + 1 < count {
                self.pass_ends(self.position);
            }
        }
        true
    }

    fn list_needs(&self, count: usize, needs: &mut Needs) -> Option<()> {
        let machine = self.given.machine;
        for inst in self.out.unread().get(..count)?.iter().filter(|inst| !self.vanishes(inst)) {
            for index in 0..M::Inst::USES + M::Inst::DEFS {
                let operand =
                    inst.uses().get(index).unwrap_or_else(|| &inst.defs()[index - M::Inst::USES]);
                let Some(roots) = self.spilled(*operand) else { continue };
                let (class, is_per_lane) = (operand.class(), machine.is_per_lane(operand.class()));
                if is_per_lane && machine.ignores_lane_mask(inst) {
                    return None;
                }
                // Within a bundle, some lanes are off.
                let keeps_some = (count > 1 && is_per_lane)
                    || machine.constraints(inst).is_some_and(|it| it.partial);
                let has_value = (self.lives.strands[roots.clone()].iter())
                    .any(|it| it.start <= 2 * self.position || it.place == Strand::REMADE);
                let is_read = has_value && (index < M::Inst::USES || keeps_some);
                match needs
                    .iter_mut()
                    .find(|it| it.roots.start < roots.end && roots.start < it.roots.end)
                {
                    None => needs
                        .push(Need { roots, class, is_read, first: NONE, is_cached: false })
                        .ok()?,
                    Some(need)
                        if need.roots.start <= roots.start && roots.end <= need.roots.end =>
                    {
                        need.is_read |= is_read;
                    }
                    Some(_) => return None,
                }
            }
        }
        Some(())
    }

    fn find_registers(&self, needs: &mut Needs) -> Option<()> {
        let alignment =
            |need: &Need| self.given.machine.alignment(need.class, need.roots.len() as u8);
        let mut chosen = [RegisterSet::default(); Class::MOST];
        for need in needs.iter_mut() {
            let cached = &self.whereabouts[need.roots.clone()];
            need.first = cached[0].cached_in;
            need.is_cached = need.first != NONE
                && need.first & (alignment(need) - 1) == 0
                && need.registers().zip(cached).all(|(register, it)| it.cached_in == register);
            if need.is_cached {
                chosen[need.class.index()].insert_all(need.registers());
            }
        }
        for need in needs.iter_mut().filter(|need| !need.is_cached) {
            let class = need.class.index();
            let (pool, limit) = (&self.pools[class], self.given.plan[class].limit);
            let usable = pool.idle.without(pool.lent).without(chosen[class]);
            let run = |among: RegisterSet, end| {
                among.run_below(end, need.roots.len() as u8, alignment(need))
            };
            // Residents take the lowest registers, so the highest stay idle the longest.
            need.first = run(usable.without(pool.held), limit)
                .or_else(|| run(usable, pool.hand))
                .or_else(|| run(usable, limit))?;
            chosen[class].insert_all(need.registers());
        }
        Some(())
    }

    /// Starts a piece in the registers that were found for it.
    fn bring(&mut self, need: &Need) {
        let Need { class, first, .. } = *need;
        self.evict_roots(class, need.roots.clone());
        if self.pools[class.index()].held.contains(first as usize) {
            self.pools[class.index()].hand = first;
        }
        need.registers().for_each(|register| self.evict(class, register));
        self.pools[class.index()].held.insert_all(need.registers());
        for (register, root) in need.registers().zip(need.roots.clone()) {
            let position = self.position;
            self.whereabouts[root].cached_in = register;
            let register = self.register(class, register);
            (register.holder, register.since) = (root as u32, position);
        }
        if need.is_read {
            let registers = Operand::physical(class, first, need.roots.len() as u8);
            self.transfer(
                Way::Fetch,
                registers,
                need.roots.start,
                self.lives.strands[need.roots.start].place,
            );
        }
    }

    /// Makes one transfer of a copy between a resident and a value that is not cached, if `inst` is one.
    pub(super) fn copy_directly(&mut self, inst: &M::Inst) -> bool {
        let (to, from) = (inst.defs()[0], inst.uses()[0]);
        if !inst.is_copy() || !to.is_virtual() || to.kind != from.kind {
            return false;
        }
        let (way, mut resident, roots) = match (self.spilled(to), self.spilled(from)) {
            (None, Some(roots)) => (Way::Fetch, to, roots),
            (Some(roots), None) => (Way::Store, from, roots),
            _ => return false,
        };
        if self.whereabouts[roots.clone()].iter().any(|it| it.cached_in != NONE) {
            return false;
        }
        self.read();
        self.place(&mut resident);
        self.transfer(way, resident, roots.start, self.lives.strands[roots.start].place);
        true
    }

    /// Ends the pieces that some way to a label lacks. Nothing is dirty.
    pub(super) fn arrive(&mut self, label: Target) {
        let since = if label.loop_end == 0 { label.first_branch } else { 0 };
        Class::first(M::CLASSES).for_each(|class| self.forget_since(class, since));
        if label.loop_end != 0 {
            self.start_loans(label);
        }
    }

    /// Ends the pieces that began at `position` or later, without storing them.
    pub(super) fn forget_since(&mut self, class: Class, position: u32) {
        for register in self.pools[class.index()].held.members() {
            if self.register(class, register).since >= position {
                self.forget(class, register);
            }
        }
    }

    /// Empties a register, if it is one that holds anything, without storing it.
    #[inline]
    pub(super) fn forget(&mut self, class: Class, register: u32) {
        let pool = &mut self.pools[class.index()];
        if pool.held.contains(register as usize) {
            pool.held.remove_all(register..register + 1);
            pool.dirty.remove_all(register..register + 1);
            let holder = self.register(class, register).holder;
            self.whereabouts[holder as usize].cached_in = NONE;
        }
    }

    #[inline]
    pub(super) fn evict(&mut self, class: Class, register: u32) {
        if self.pools[class.index()].dirty.contains(register as usize) {
            self.clean(class, register);
        }
        self.forget(class, register);
    }

    pub(super) fn evict_roots(&mut self, class: Class, roots: Range<usize>) {
        roots.for_each(|root| self.evict(class, self.whereabouts[root].cached_in));
    }

    #[inline]
    pub(super) fn clean_all(&mut self, class: Class) {
        while !self.pools[class.index()].dirty.is_empty() {
            let highest = self.pools[class.index()].dirty.members().next();
            self.clean(class, highest.unwrap_or(0));
        }
    }

    /// Stores a dirty register with its dirty neighbours in the tuple, so that no write costs more
    /// than one transfer.
    fn clean(&mut self, class: Class, register: u32) {
        let root = self.register(class, register).holder as usize;
        let (tuple, dirty) =
            (Strand::tuple(self.lives.strands, root), self.pools[class.index()].dirty);
        let is_beside = |other: &usize| {
            let there = self.whereabouts[*other].cached_in as usize;
            dirty.contains(there) && there + root == register as usize + other
        };
        let start = (tuple.start..root).rev().take_while(is_beside).last().unwrap_or(root);
        let width = (start..tuple.end).take_while(is_beside).count();
        let first = self.whereabouts[start].cached_in;
        self.pools[class.index()].dirty.remove_all(first..first + width as u32);
        let registers = Operand::physical(class, first, width as u8);
        self.transfer(Way::Store, registers, start, self.lives.strands[start].place);
    }
}
