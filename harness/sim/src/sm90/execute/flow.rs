//! Branches and barriers.

use super::{Turn, each, whole_warp};
use crate::approximate::noise;
use crate::block::State;
use crate::fault::Cause;
use crate::sm90::cohorts::{Halt, Wait};
use crate::sm90::inst::{Action, Flow, Inst, Predicate, Source, Takers};
use crate::sm90::{INSTRUCTION_BYTES, LANES};
use crate::value::Word;

/// Each value that some of `lanes` have, with those that have it.
fn groups(
    lanes: u32,
    value: impl Fn(usize) -> Result<u64, Cause>,
) -> Result<Vec<(u64, u32)>, Cause> {
    let mut groups: Vec<(u64, u32)> = Vec::new();
    for lane in each(lanes) {
        let value = value(lane)?;
        match groups.iter_mut().find(|group| group.0 == value) {
            Some(group) => group.1 |= 1 << lane,
            None => groups.push((value, 1 << lane)),
        }
    }
    Ok(groups)
}

impl Turn<'_, '_, '_> {
    /// `lanes` are those that pass the guard.
    pub(super) fn flow(&mut self, flow: &Flow, lanes: u32) -> Result<(), Cause> {
        let (at, active) = (self.warp.at, self.warp.own.active);
        match *flow {
            Flow::BranchOnMask { target, mask, if_together } => {
                let live = self.warp.own.cohorts.live;
                let mask = self.operand(&Source::of(mask), active)? as u32;
                let is_together = lanes == active && lanes == mask & live;
                self.warp.is_on_a_copy |= !is_together;
                self.branch(if is_together == if_together { active } else { 0 }, target);
            }
            _ if lanes == 0 => self.warp.at += 1,
            Flow::Branch { target, condition, takers } => {
                let taken = self.passing(condition, lanes)?;
                if takers == Takers::Uniform && taken != 0 && taken != active {
                    return Err(Cause::Invalid("is marked as uniform, but parts its lanes".into()));
                }
                let is_for_all = takers == Takers::AllIfAny && taken != 0;
                self.branch(if is_for_all { active } else { taken }, target);
            }
            Flow::Call { target } => self.branch(lanes, target),
            Flow::Return { offset } => {
                for (offset, lanes) in self.groups(&Source::of(offset), lanes)? {
                    let target = self.return_site(offset)?;
                    self.warp.own.cohorts.park(lanes, target, Wait::Nothing);
                }
                self.switch(lanes)?;
            }
            Flow::Exit { condition } => {
                let lanes = self.passing(condition, lanes)?;
                self.warp.own.cohorts.live &= !lanes;
                self.switch(lanes)?;
            }
            Flow::Trap => return Err(Cause::Invalid("traps".into())),
            Flow::Yield => {
                self.warp.own.cohorts.park(active, at + 1, Wait::Yielded);
                self.switch(active)?;
            }
            Flow::Enter { barrier } => {
                if each(lanes).any(|lane| self.warp.own.cohorts.barriers[barrier][lane] != 0) {
                    return Err(Cause::Invalid(format!(
                        "is reached by lanes that never left B{barrier}"
                    )));
                }
                self.set_barrier(barrier, lanes, lanes);
            }
            Flow::Leave { barrier, condition } => {
                for (members, group) in self.members(barrier, self.passing(condition, lanes)?)? {
                    self.warp.own.cohorts.leave(barrier, members as u32, group);
                }
                self.warp.at += 1;
            }
            Flow::Converge { barrier } => {
                for (members, group) in self.members(barrier, lanes)? {
                    self.warp.own.cohorts.park(group, at, Wait::Barrier(members as u32, barrier));
                }
                self.switch(lanes)?;
            }
            Flow::SaveBarrier { barrier, result, clears } => {
                let own = &mut self.warp.own;
                for lane in each(lanes) {
                    own.registers.set_word(
                        result,
                        0,
                        lane,
                        Word::new(own.cohorts.barriers[barrier][lane].into()),
                    );
                }
                self.set_barrier(barrier, if clears { lanes } else { 0 }, 0);
            }
            Flow::RestoreBarrier { barrier, source } => {
                for (saved, group) in self.groups(&Source::of(source), lanes)? {
                    each(group).for_each(|lane| {
                        self.warp.own.cohorts.barriers[barrier][lane] = saved as u32
                    });
                }
                self.warp.at += 1;
            }
            Flow::Meet { ref mask, meeting } => {
                for (mask, group) in self.groups(mask, lanes)? {
                    if group & !mask as u32 != 0 {
                        return Err(Cause::Invalid(format!(
                            "has lanes outside its mask {mask:#010x}"
                        )));
                    }
                    self.warp.own.cohorts.park(group, at, Wait::Lanes(mask as u32, meeting));
                }
                self.switch(lanes)?;
            }
            Flow::Barrier { ref operand, waits } => match self.operand(operand, lanes)? as u32 {
                0 if waits => self.arrive(lanes)?,
                operand => self.arrive_at_named(operand % 16, operand >> 16, waits, lanes)?,
            },
        }
        Ok(())
    }

    fn passing(&self, condition: Predicate, lanes: u32) -> Result<u32, Cause> {
        let word = self.warp.own.registers.predicate(condition).moved(|it| it & u64::from(lanes));
        Ok(word.defined().ok_or(Cause::PoisonUsed("a branch's condition"))? as u32)
    }

    fn groups(&self, source: &Source, lanes: u32) -> Result<Vec<(u64, u32)>, Cause> {
        groups(lanes, |lane| {
            let value = self.warp.own.registers.source(source, lane).defined();
            value.ok_or(Cause::PoisonUsed("the operand of a branch or a barrier"))
        })
    }

    /// Sorts lanes by those that they wait for at a convergence barrier.
    fn members(&self, barrier: usize, lanes: u32) -> Result<Vec<(u64, u32)>, Cause> {
        groups(lanes, |lane| match self.warp.own.cohorts.barriers[barrier][lane] {
            members if members >> lane & 1 == 1 => Ok(members.into()),
            _ => Err(Cause::Invalid(format!("is reached by lanes that are not in B{barrier}"))),
        })
    }

    /// An operand that must be the same in all these lanes.
    fn operand(&self, source: &Source, lanes: u32) -> Result<u64, Cause> {
        match self.groups(source, lanes)?[..] {
            [(value, _)] => Ok(value),
            _ => Err(Cause::Invalid("has an operand that differs among its lanes".into())),
        }
    }

    /// The checker takes each return to go to just after a call.
    fn return_site(&self, offset: u64) -> Result<usize, Cause> {
        let site = offset as usize / INSTRUCTION_BYTES;
        match self.machine.function.code.get(site.wrapping_sub(1)) {
            Some(Inst { action: Action::Flow(Flow::Call { .. }), .. })
                if (site * INSTRUCTION_BYTES) as u64 == offset
                    && site < self.machine.function.code.len() =>
            {
                Ok(site)
            }
            _ => Err(Cause::Invalid(format!("goes to {offset:#x}, which follows no call"))),
        }
    }

    fn set_barrier(&mut self, barrier: usize, lanes: u32, awaited: u32) {
        each(lanes).for_each(|lane| self.warp.own.cohorts.barriers[barrier][lane] = awaited);
        self.warp.at += 1;
    }

    /// Sends `taken` to `target`. If that parts the lanes, the seed and the place decide which go first.
    fn branch(&mut self, taken: u32, target: usize) {
        let (at, own) = (self.warp.at, &mut self.warp.own);
        let (mut first, mut second) = ((taken, target), (own.active & !taken, at + 1));
        let is_parted = first.0 != 0 && second.0 != 0;
        if taken == 0 || is_parted && noise(self.machine.dispatch.seed, at as u64) >> 63 == 1 {
            (first, second) = (second, first);
        }
        own.cohorts.park(second.0, second.1, Wait::Nothing);
        (own.active, self.warp.at) = first;
        if taken != 0 && target <= at {
            self.start_trip();
        }
    }

    /// Follows a jump backwards. A warp that polls or repeats itself lets the others run.
    fn start_trip(&mut self) {
        let (warp, progress) = (&mut *self.warp, &mut self.machine.progress);
        warp.spin.observe(progress.changes, warp.at as u64, &warp.own);
        let has_polled = std::mem::take(&mut warp.has_polled);
        progress.has_polled |= has_polled;
        let yields = has_polled || warp.spin.cycle(progress.changes).is_some();
        self.trips_left = if yields { 0 } else { self.trips_left - 1 };
    }

    /// Moves on from an instruction at which the lanes that run may have slept.
    pub(super) fn let_other_lanes_run(&mut self) -> Result<(), Cause> {
        let active = self.warp.own.active;
        self.warp.own.cohorts.defer(active, self.warp.at + 1);
        self.switch(active)
    }

    /// Goes on without `gone`, which have been set aside or have ended.
    fn switch(&mut self, gone: u32) -> Result<(), Cause> {
        let own = &mut self.warp.own;
        own.active &= !gone;
        if own.active != 0 {
            self.warp.at += 1;
            return Ok(());
        }
        match own.cohorts.next() {
            Ok(cohort) => (own.active, self.warp.at) = (cohort.lanes, cohort.at),
            Err(Halt::Ended) => (self.warp.state, self.machine.progress.work) = (State::Ended, 0),
            Err(Halt::Deadlock(waiting, awaited)) => {
                self.warp.at = waiting.at;
                let other = self.machine.describe(awaited.at);
                return Err(Cause::Deadlock { lanes: awaited.lanes, other });
            }
            Err(Halt::Apart(one, other)) => {
                self.warp.at = one;
                return Err(Cause::DifferentBarriers { other: self.machine.describe(other) });
            }
        }
        Ok(())
    }

    fn arrive_at_named(
        &mut self,
        number: u32,
        threads: u32,
        waits: bool,
        lanes: u32,
    ) -> Result<(), Cause> {
        let (declared, most) = (self.machine.function.barriers, self.machine.dispatch.threads());
        if number >= declared {
            return Err(Cause::Invalid(format!(
                "names barrier {number}, but {declared} are declared"
            )));
        }
        if number == 0 || threads == 0 {
            return Err(Cause::Invalid(
                "is not simulated: barrier 0, and no other, is for the whole block".into(),
            ));
        }
        if threads > most || !threads.is_multiple_of(LANES as u32) {
            return Err(Cause::Invalid(format!(
                "counts {threads} threads, which are not whole warps of its block"
            )));
        }
        whole_warp(lanes)?;
        self.shared.barriers.arrive(number, threads, self.warp.number() as u32, waits)?;
        self.machine.progress.changes += 1;
        if waits {
            self.warp.state = State::AtNamedBarrier
        } else {
            self.warp.at += 1
        }
        // Those that it lets go on may as well be the next to run.
        self.accesses_left -= 1;
        Ok(())
    }

    fn arrive(&mut self, lanes: u32) -> Result<(), Cause> {
        if lanes != self.warp.own.cohorts.live {
            let needed = "every lane that has not ended, or threads wait at different barriers";
            return Err(Cause::PartialWarp { needed, lanes });
        }
        if let Some(other) =
            self.barrier.filter(|other| *other != self.warp.at && !self.warp.is_on_a_copy)
        {
            return Err(Cause::DifferentBarriers { other: self.machine.describe(other) });
        }
        self.warp.state = State::AtBarrier;
        Ok(())
    }
}
