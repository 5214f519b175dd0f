//! Moves a warp's cohorts through the program.

use super::{Executor, Step};
use crate::interpreter::action::Action;
use crate::interpreter::code::Label;
use crate::interpreter::cohort::{Cohort, Frame, Part, State};
use crate::interpreter::fault::{Cause, Fault};
use crate::interpreter::lanes::Lanes;
use crate::interpreter::scheduler::{self, Pass};

/// The work of an instruction beside that of its lanes.
const WORK_PER_INSTRUCTION: u32 = 4;

/// What a cohort does after an instruction.
#[derive(PartialEq, Eq)]
enum Flow {
    Runs,
    /// It lines up with the others, to wait or to be merged.
    Stops,
    Ends,
}

impl Executor<'_, '_> {
    /// Runs until every lane has returned, paused, or has to wait.
    pub(in crate::interpreter) fn take_turn(&mut self) -> Result<(), Fault> {
        self.warp.cohorts.wake(State::Paused);
        while let Some(mut cohort) = self.warp.cohorts.take_runnable(self.machine.code) {
            let mut flow = Flow::Runs;
            while flow == Flow::Runs {
                match self.advance(&mut cohort) {
                    Ok(next) => flow = next,
                    Err(fault) => self.hold_back(fault)?,
                }
            }
            if flow == Flow::Stops {
                self.warp.cohorts.add(cohort);
            }
        }
        Ok(())
    }

    fn advance(&mut self, cohort: &mut Cohort) -> Result<Flow, Fault> {
        let code = self.machine.code;
        let instruction = &code.instructions[cohort.pc as usize];
        let step = Step { instruction, pc: cohort.pc, lanes: cohort.lanes };
        let work = cohort.lanes.len() + WORK_PER_INSTRUCTION;
        self.machine.work_left = self.machine.work_left.saturating_sub(work.into());
        match instruction.action {
            Action::Branch { otherwise } => return self.branch(cohort, step, otherwise),
            Action::Leave { depth, to } => return self.leave(cohort, step, depth, to),
            Action::Repeat { head } => return self.repeat(cohort, step, head),
            Action::EnterLoop => cohort.frames.push(Frame { opener: step.pc, part: Part::Trip(0) }),
            Action::Barrier(_) => {
                cohort.state = State::AtBarrier;
                return Ok(Flow::Stops);
            }
            Action::Halt => {
                self.check_exit(step)?;
                if self.machine.pass == Pass::Forward {
                    self.machine.work_done += self.machine.work_limit - self.machine.work_left;
                    self.machine.work_left = self.machine.work_limit;
                }
                return Ok(Flow::Ends);
            }
            action if action.is_collective() && self.warp.cohorts.may_join(cohort, code) => {
                return Ok(Flow::Stops);
            }
            Action::NamedBarrier(arrival) => {
                self.arrive(step, arrival)?;
                if arrival.waits {
                    cohort.state = State::AtNamedBarrier;
                    return Ok(Flow::Stops);
                }
            }
            action => {
                cohort.has_polled |= action.is_ordered();
                self.execute(step)?;
            }
        }
        cohort.pc += 1;
        Ok(Flow::Runs)
    }

    fn branch(
        &mut self,
        cohort: &mut Cohort,
        step: Step<'_>,
        otherwise: Label,
    ) -> Result<Flow, Fault> {
        let enter = |cohort: &mut Cohort, part, pc| {
            cohort.frames.push(Frame { opener: step.pc, part });
            cohort.pc = pc;
        };
        let (taken, otherwise) =
            (self.lanes_where_true(step)?, self.machine.code.target(otherwise));
        if taken.is_empty() {
            enter(cohort, Part::Else, otherwise);
            return Ok(Flow::Runs);
        }
        if taken != step.lanes {
            let mut others = cohort.split_off(Lanes(step.lanes.0 & !taken.0));
            enter(&mut others, Part::Else, otherwise);
            self.warp.cohorts.add(others);
        }
        enter(cohort, Part::Then, step.pc + 1);
        Ok(Flow::Runs)
    }

    fn leave(
        &mut self,
        cohort: &mut Cohort,
        step: Step<'_>,
        depth: u32,
        to: Label,
    ) -> Result<Flow, Fault> {
        let (leaving, to) = (self.lanes_where_true(step)?, self.machine.code.target(to));
        let jump = |cohort: &mut Cohort| {
            cohort.frames.truncate(depth as usize);
            cohort.pc = to;
        };
        if leaving == step.lanes {
            jump(cohort);
            return Ok(self.meeting_point());
        }
        if !leaving.is_empty() {
            let mut others = cohort.split_off(leaving);
            jump(&mut others);
            self.warp.cohorts.add(others);
        }
        cohort.pc += 1;
        Ok(Flow::Runs)
    }

    fn repeat(&mut self, cohort: &mut Cohort, step: Step<'_>, head: Label) -> Result<Flow, Fault> {
        if self.machine.work_left == 0 {
            return Err(self.fault(step, step.lanes.lowest(), Cause::OutOfWork));
        }
        let Some(Frame { part: Part::Trip(trip), .. }) = cohort.frames.last_mut() else {
            unreachable!("a trip ends outside the arms within it");
        };
        *trip += 1;
        let trip = *trip;
        cohort.pc = self.machine.code.target(head);
        if scheduler::pauses(cohort, trip) {
            self.machine.has_polled |= std::mem::take(&mut cohort.has_polled);
            cohort.state = State::Paused;
            return Ok(Flow::Stops);
        }
        Ok(self.meeting_point())
    }

    /// Where paths join, a cohort lets those behind it catch up.
    fn meeting_point(&self) -> Flow {
        if self.warp.cohorts.is_empty() { Flow::Runs } else { Flow::Stops }
    }

    fn lanes_where_true(&self, step: Step<'_>) -> Result<Lanes, Fault> {
        let mut lanes = Lanes::default();
        for lane in step.lanes {
            match self.read(step.instruction.operands[0], lane) {
                Ok(condition) => lanes.0 |= condition << lane,
                Err(poison) => return Err(self.fault(step, lane, Cause::PoisonInBranch(poison))),
            }
        }
        Ok(lanes)
    }
}
