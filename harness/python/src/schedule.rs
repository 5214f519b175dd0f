//! The pipeline scheduler, for loops whose steps and buffers the front end has worked out.

use crate::errors::{Refused, refused, spelt};
use pyo3::prelude::*;
use scopegen::ir::{KernelBuilder, Operand, Scope};
use scopegen::pipeline::{self, Buffer, Issue, Loop, Machine, Part, Step, Work};
use scopegen::{ScheduleOps, Target, schedule::Op};
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

pub(crate) struct Steps;

impl ScheduleOps for Steps {}

/// All steps have it, so an issue's index is the number of its step.
const STEP: Op<Steps> = Op::new::<0>();

/// Its name, its bytes if it is in shared memory, and whether it must have one slot.
type BufferRow = (String, Option<u32>, bool);
/// Its name, its kind of work, its instructions, what it reads and writes, and the buffer that a copy goes via.
type StepRow = (String, String, u32, Vec<usize>, Vec<usize>, Option<usize>);
/// The number of its step, which part of that it is, and the slot of each buffer if that is in registers.
type IssueRow = (usize, &'static str, Vec<usize>);

/// One trip of a loop, scheduled for a chip.
#[pyclass(frozen, module = "scopegen._native")]
pub(crate) struct Schedule {
    body: Loop<Steps>,
    buffers: Vec<Buffer>,
    machine: Machine,
    stages: u32,
}

#[pymethods]
impl Schedule {
    #[new]
    fn new(
        chip: &str,
        stages: u32,
        copies_directly: bool,
        buffers: Vec<BufferRow>,
        steps: Vec<StepRow>,
    ) -> PyResult<Self> {
        let mut body = Loop::new();
        let mut declare = |(name, bytes, is_single): BufferRow| {
            let buffer = match bytes {
                Some(bytes) => body.shared(interned(name), bytes),
                None => body.registers(interned(name)),
            };
            if is_single {
                body.keep_single(buffer);
            }
            buffer
        };
        let buffers: Vec<_> = buffers.into_iter().map(&mut declare).collect();
        let buffer = |number: usize| {
            buffers.get(number).copied().ok_or_else(|| Refused::new_err("there is no such buffer"))
        };
        for (name, work, instructions, reads, writes, via) in steps {
            let work = match (work.as_str(), via) {
                (_, Some(via)) => Work::Copy { via: buffer(via)? },
                ("global load", _) => Work::GlobalLoad,
                ("global store", _) => Work::GlobalStore,
                ("shared load", _) => Work::SharedLoad,
                ("shared store", _) => Work::SharedStore,
                ("matrix", _) => Work::Matrix,
                _ => Work::Vector,
            };
            let mut step = Step::new(STEP, interned(name), work, instructions);
            for number in reads {
                step = step.reads(buffer(number)?);
            }
            for number in writes {
                step = step.writes(buffer(number)?);
            }
            body.add(step);
        }
        let machine = spelt::<Target>(chip)?.machine();
        let machine = if copies_directly { machine } else { machine.without_async_copies() };
        body.schedule(&machine, stages).map_err(|error| Refused::new_err(error.to_string()))?;
        Ok(Self { body, buffers, machine, stages })
    }

    /// How many slots each buffer has.
    fn slots(&self) -> Vec<u32> {
        let schedule = self.scheduled();
        self.buffers.iter().map(|buffer| schedule.slots(*buffer).max(1)).collect()
    }

    /// Each place in the expanded loop that takes a step's code, in order.
    fn issues(&self) -> PyResult<Vec<IssueRow>> {
        let mut issues = Vec::new();
        scopegen_runtime::build(|storage| {
            let scratch = KernelBuilder::new("scratch", storage);
            issues.clear();
            self.expand(&scratch, 0.into(), |issue| {
                let part = match issue.part {
                    Part::Whole => "whole",
                    Part::Load => "load",
                    Part::Store => "store",
                };
                let slots = self.buffers.iter().map(|buffer| issue.register_slot(*buffer));
                issues.push((issue.index, part, slots.collect()));
            });
            scratch.finish()
        })
        .map_err(refused)?;
        Ok(issues)
    }

    /// One round, as a chart.
    fn timeline(&self) -> String {
        self.scheduled().to_string()
    }
}

impl Schedule {
    pub(crate) fn expand(
        &self,
        scope: &Scope<'_>,
        trips: Operand,
        record: impl FnMut(&Issue<'_, Steps>),
    ) {
        self.scheduled().expand(scope, trips, record);
    }

    fn scheduled(&self) -> pipeline::Schedule<'_, Steps> {
        self.body.schedule(&self.machine, self.stages).expect("`new` has scheduled the same loop")
    }
}

/// The scheduler keeps no names of its own. Ours come from source code, so there are few.
fn interned(name: String) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name.as_str()).copied().unwrap_or_else(|| {
        let name = &*name.leak();
        names.insert(name);
        name
    })
}
