//! Runs the instructions of one warp.

mod asynchronous;
mod control;
mod elements;
mod log;
mod matrix;
mod memory;
mod named_barrier;
mod products;
mod tensors;
mod tiles;
mod unwritten;
mod warp;

pub(super) use asynchronous::Pending;

use super::action::Action;
use super::arguments::Arguments;
use super::block::{Units, Warp};
use super::cluster::Clusters;
use super::code::{Code, Instruction, Source};
use super::fault::{Cause, Fault, Thread};
use super::geometry::Geometry;
use super::lanes::Lanes;
use super::races::{Detector, Race};
use super::scalar;
use super::scheduler::Pass;
use super::value::Value;
use crate::Races;
use scopegen::ir;

/// What the blocks of a launch have in common.
pub(super) struct Machine<'a> {
    pub(super) code: &'a Code,
    pub(super) source: Option<ir::Source<'a>>,
    pub(super) geometry: Geometry,
    pub(super) arguments: Arguments,
    /// The value of each of [`Code::uniforms`].
    uniforms: Vec<Value>,
    allocations: Vec<&'a mut [u8]>,
    pub(super) clusters: Clusters,
    pub(super) detector: Detector<'a>,
    races: &'a mut Races,
    /// A fault that is [held back](unwritten) while its block runs on.
    pub(super) held_fault: Option<Fault>,
    /// How many writes have changed an element of any array.
    pub(super) changes: u64,
    /// Whether a cohort has paused after an ordered access since this was cleared.
    pub(super) has_polled: bool,
    /// The steps that may be taken before the next thread returns. An instruction takes one for each
    /// active lane, and a few for itself.
    work_left: u64,
    pub(super) work_limit: u64,
    /// The steps taken up to the last return.
    pub(super) work_done: u64,
    pub(super) pass: Pass,
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        (code, source): (&'a Code, Option<ir::Source<'a>>),
        geometry: Geometry,
        arguments: Arguments,
        (allocations, races): (Vec<&'a mut [u8]>, &'a mut Races),
        work_limit: u64,
        pass: Pass,
    ) -> Self {
        let mut detector = Detector::new(code, geometry, &arguments, &allocations);
        if *races == Races::Ignored {
            detector.stop();
        }
        Self {
            code,
            source,
            geometry,
            uniforms: code.uniforms.iter().map(|&uniform| arguments.uniform(uniform)).collect(),
            arguments,
            allocations,
            clusters: Clusters::default(),
            detector,
            races,
            held_fault: None,
            changes: 0,
            has_polled: false,
            work_left: work_limit,
            work_limit,
            work_done: 0,
            pass,
        }
    }

    /// Ends the launch, unless it only wants a note of its first race.
    #[cold]
    pub(super) fn found(&mut self, race: Race) -> Result<(), Fault> {
        let fault = race.touch.thread.fault(Cause::Race(race));
        if *self.races == Races::Fault {
            return Err(fault);
        }
        *self.races = Races::Noted(Some(fault.report(self)));
        self.detector.stop();
        Ok(())
    }
}

/// A warp, with everything it can reach.
pub(super) struct Executor<'a, 'launch> {
    pub(super) machine: &'a mut Machine<'launch>,
    /// The linear position of its block.
    pub(super) block: u32,
    /// The block's shared and local arrays.
    pub(super) cells: &'a mut [Value],
    pub(super) units: &'a mut Units,
    pub(super) warp: &'a mut Warp,
}

/// An instruction, and the lanes that run it.
#[derive(Clone, Copy)]
struct Step<'a> {
    instruction: &'a Instruction,
    pc: u32,
    lanes: Lanes,
}

impl Executor<'_, '_> {
    /// Runs an instruction that leaves control flow alone.
    fn execute(&mut self, step: Step<'_>) -> Result<(), Fault> {
        let [a, b, c, ..] = step.instruction.operands;
        match step.instruction.action {
            Action::Builtin(builtin) => self.map(step, |it, lane| {
                let thread = it.warp.first_thread + lane;
                Ok(it.machine.geometry.builtin(builtin, it.block, thread))
            }),
            Action::Copy => self.map(step, |it, lane| it.read(a, lane)),
            Action::Select => {
                self.map(step, |it, lane| {
                    it.read(if it.read(a, lane)? != 0 { b } else { c }, lane)
                });
            }
            Action::Compute(op, elem) => self.map(step, |it, lane| {
                let operands = [it.read(a, lane)?, it.read(b, lane)?, it.read(c, lane)?];
                Ok(scalar::evaluate(op, elem, operands))
            }),
            Action::Cast { from, to } => {
                self.map(step, |it, lane| Ok(scalar::cast(from, to, it.read(a, lane)?)));
            }
            Action::Shape(tensor) => {
                self.map(step, |it, lane| it.machine.arguments.shape(tensor, it.read(a, lane)?));
            }
            Action::Stride(tensor) => {
                self.map(step, |it, lane| it.machine.arguments.stride(tensor, it.read(a, lane)?));
            }
            Action::IndexOffset { tensor, layout, index_type } => self.map(step, |it, lane| {
                let dimensions = it.read(b, lane)?..it.read(c, lane)?;
                it.machine.arguments.index_offset(
                    [tensor, layout],
                    index_type,
                    it.read(a, lane)?,
                    dimensions,
                )
            }),
            Action::Forget(array) => self.forget(step, array),
            Action::RequireAligned(view) => return self.require_aligned(step, view),
            Action::Load(access) => return self.load(step, access),
            Action::Store(access) => return self.store(step, access),
            Action::Atomic(op, access) => return self.atomic(step, op, access),
            Action::Fence(ordering) => {
                for position in step.lanes.into_iter().map(|lane| self.warp.first_thread + lane) {
                    let order = &mut self.machine.detector.order;
                    order.fence(&mut self.units.races.order, position, ordering);
                }
            }
            Action::Warp(op, elem) => self.warp_operation(step, op, elem),
            Action::Clear(fragment) => {
                self.require_settled(step, fragment)?;
                self.fill(fragment, Ok(0));
            }
            Action::Matrix(action) => return self.matrix_operation(step, action),
            Action::Async(action) => return self.async_operation(step, action),
            Action::Log(action) => return self.log_operation(step, action),
            control => unreachable!("{control:?} changes control flow"),
        }
        Ok(())
    }

    /// Gives each lane a result that depends on no other lane's.
    #[inline]
    fn map(&mut self, step: Step<'_>, result: impl Fn(&Self, u32) -> Value) {
        for lane in step.lanes {
            self.write(step, lane, result(self, lane));
        }
    }

    #[inline]
    fn read(&self, source: Source, lane: u32) -> Value {
        match source {
            Source::Register(register) => self.warp.registers[self.place(register.index(), lane)],
            Source::Uniform(index) => self.machine.uniforms[index as usize],
        }
    }

    #[inline]
    fn write(&mut self, step: Step<'_>, lane: u32, result: Value) {
        if let Some(register) = step.instruction.result {
            let place = self.place(register.index(), lane);
            self.warp.registers[place] = result;
        }
    }

    #[inline]
    fn place(&self, register: usize, lane: u32) -> usize {
        register * self.machine.geometry.warp_size as usize + lane as usize
    }

    fn fault(&self, step: Step<'_>, lane: u32, cause: Cause) -> Fault {
        self.thread(step, lane).fault(cause)
    }

    fn thread(&self, step: Step<'_>, lane: u32) -> Thread {
        Thread { block: self.block, position: self.warp.first_thread + lane, pc: step.pc }
    }
}
