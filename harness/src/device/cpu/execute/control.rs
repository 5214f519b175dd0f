//! Moves a warp's strands through the program.

use super::{Executor, Step};
use crate::device::cpu::action::Action;
use crate::device::cpu::code::Label;
use crate::device::cpu::fault::{Cause, Fault};
use crate::device::cpu::lanes::Lanes;
use crate::device::cpu::scheduler::{self, Pass};
use crate::device::cpu::strand::{Frame, Part, State, Strand};

/// The work of an instruction beside that of its lanes.
const WORK_PER_INSTRUCTION: u32 = 4;

/// What a strand does after an instruction.
#[derive(PartialEq, Eq)]
enum Flow {
    Runs,
    /// It lines up with the others, to wait or to be merged.
    Stops,
    Ends,
}

impl Executor<'_, '_> {
    /// Runs until every lane has returned, paused, or has to wait.
    pub(in crate::device::cpu) fn take_turn(&mut self) -> Result<(), Fault> {
        self.warp.strands.wake(State::Paused);
        while let Some(mut strand) = self.warp.strands.take_runnable(self.machine.code) {
            let mut flow = Flow::Runs;
            while flow == Flow::Runs {
                match self.advance(&mut strand) {
                    Ok(next) => flow = next,
                    Err(fault) => self.hold_back(fault)?,
                }
            }
            if flow == Flow::Stops {
                self.warp.strands.add(strand);
            }
        }
        Ok(())
    }

    fn advance(&mut self, strand: &mut Strand) -> Result<Flow, Fault> {
        let code = self.machine.code;
        let instruction = &code.instructions[strand.pc as usize];
        let step = Step { instruction, pc: strand.pc, lanes: strand.lanes };
        let work = strand.lanes.len() + WORK_PER_INSTRUCTION;
        self.machine.work_left = self.machine.work_left.saturating_sub(work.into());
        match instruction.action {
            Action::Branch { otherwise } => return self.branch(strand, step, otherwise),
            Action::Leave { depth, to } => return self.leave(strand, step, depth, to),
            Action::Repeat { head } => return self.repeat(strand, step, head),
            Action::EnterLoop => strand.frames.push(Frame { opener: step.pc, part: Part::Trip(0) }),
            Action::Barrier(_) => {
                strand.state = State::AtBarrier;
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
            action if action.is_collective() && self.warp.strands.may_join(strand, code) => {
                return Ok(Flow::Stops);
            }
            Action::NamedBarrier(arrival) => {
                self.arrive(step, arrival)?;
                if arrival.waits {
                    strand.state = State::AtNamedBarrier;
                    return Ok(Flow::Stops);
                }
            }
            action => {
                strand.has_polled |= action.is_ordered();
                self.execute(step)?;
            }
        }
        strand.pc += 1;
        Ok(Flow::Runs)
    }

    fn branch(
        &mut self,
        strand: &mut Strand,
        step: Step<'_>,
        otherwise: Label,
    ) -> Result<Flow, Fault> {
        let enter = |strand: &mut Strand, part, pc| {
            strand.frames.push(Frame { opener: step.pc, part });
            strand.pc = pc;
        };
        let (taken, otherwise) =
            (self.lanes_where_true(step)?, self.machine.code.target(otherwise));
        if taken.is_empty() {
            enter(strand, Part::Else, otherwise);
            return Ok(Flow::Runs);
        }
        if taken != step.lanes {
            let mut others = strand.split_off(Lanes(step.lanes.0 & !taken.0));
            enter(&mut others, Part::Else, otherwise);
            self.warp.strands.add(others);
        }
        enter(strand, Part::Then, step.pc + 1);
        Ok(Flow::Runs)
    }

    fn leave(
        &mut self,
        strand: &mut Strand,
        step: Step<'_>,
        depth: u32,
        to: Label,
    ) -> Result<Flow, Fault> {
        let (leaving, to) = (self.lanes_where_true(step)?, self.machine.code.target(to));
        let jump = |strand: &mut Strand| {
            strand.frames.truncate(depth as usize);
            strand.pc = to;
        };
        if leaving == step.lanes {
            jump(strand);
            return Ok(self.meeting_point());
        }
        if !leaving.is_empty() {
            let mut others = strand.split_off(leaving);
            jump(&mut others);
            self.warp.strands.add(others);
        }
        strand.pc += 1;
        Ok(Flow::Runs)
    }

    fn repeat(&mut self, strand: &mut Strand, step: Step<'_>, head: Label) -> Result<Flow, Fault> {
        if self.machine.work_left == 0 {
            return Err(self.fault(step, step.lanes.lowest(), Cause::OutOfWork));
        }
        let Some(Frame { part: Part::Trip(trip), .. }) = strand.frames.last_mut() else {
            unreachable!("a trip ends outside the arms within it");
        };
        *trip += 1;
        let trip = *trip;
        strand.pc = self.machine.code.target(head);
        if scheduler::pauses(strand, trip) {
            self.machine.has_polled |= std::mem::take(&mut strand.has_polled);
            strand.state = State::Paused;
            return Ok(Flow::Stops);
        }
        Ok(self.meeting_point())
    }

    /// Where paths join, a strand lets those behind it catch up.
    fn meeting_point(&self) -> Flow {
        if self.warp.strands.is_empty() { Flow::Runs } else { Flow::Stops }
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
