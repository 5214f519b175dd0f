//! One trip of a loop, as the caller's tables describe it.

use crate::call::{Call, bad};
use crate::{Error, SCOPEGEN_BAD_PIPELINE};
use core::ffi::c_char;
use core::mem;
use scopegen::pipeline::{self, MAX_BUFFERS, MAX_STEPS, StepId};
use scopegen::schedule::Op;
use scopegen::{Buffer, ScheduleOps};

/// The bytes of the longest name.
pub(super) const LONGEST_NAME: usize = 64;

/// Something that the steps of a loop pass data through. Buffers go by their positions, from 0.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct LoopBuffer {
    /// For timelines and errors. It has at most 64 bytes.
    pub name: *const c_char,
    /// The shared memory that one slot takes, or 0 for a buffer in each thread's registers.
    pub shared_bytes: u32,
    /// 1 to give it one slot however many stages there are, or else 0.
    pub keep_single: u32,
    /// Zero.
    pub reserved: [u32; 2],
}

/// What the instructions of a step do.
pub type Work = u32;
/// Copy from global to shared memory.
pub const SCOPEGEN_WORK_COPY: Work = 0;
/// Load from global memory into registers.
pub const SCOPEGEN_WORK_GLOBAL_LOAD: Work = 1;
/// Store to global memory.
pub const SCOPEGEN_WORK_GLOBAL_STORE: Work = 2;
/// Load from shared memory into registers.
pub const SCOPEGEN_WORK_SHARED_LOAD: Work = 3;
/// Store to shared memory.
pub const SCOPEGEN_WORK_SHARED_STORE: Work = 4;
/// Multiply on the matrix unit.
pub const SCOPEGEN_WORK_MATRIX: Work = 5;
/// Any other arithmetic.
pub const SCOPEGEN_WORK_VECTOR: Work = 6;

/// A run of like instructions that is scheduled as one. Steps go by their positions, from 0. A set of
/// buffers or of steps has the bit `1 << position` for each.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Step {
    /// For timelines and errors. It has at most 64 bytes.
    pub name: *const c_char,
    /// What it does.
    pub work: Work,
    /// How many instructions a warp issues for it, from 1 to 4096.
    pub instructions: u32,
    /// The set of buffers that it reads. It gets the last write before it, in this trip or the one before.
    pub reads: u64,
    /// The set of buffers whose whole contents it replaces.
    pub writes: u64,
    /// The set of steps that each trip must issue before it, for dependences that no buffer shows.
    pub after: u64,
    /// For a copy, the registers that it passes through where it cannot be asynchronous. Otherwise 0.
    pub via: u32,
    /// Zero.
    pub reserved: [u32; 3],
}

/// One trip of a loop, as it would run without overlap. docs/pipelines.md has the rules.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Loop {
    /// Its buffers.
    pub buffers: *const LoopBuffer,
    /// At most 32.
    pub buffer_count: usize,
    /// Its steps, in order.
    pub steps: *const Step,
    /// At most 32.
    pub step_count: usize,
}

/// Each step's operation is its position.
#[derive(Debug)]
pub(super) struct ByPosition;

impl ScheduleOps for ByPosition {}

/// A loop that no longer needs the caller's tables.
#[derive(Debug)]
pub(super) struct Body {
    pub(super) described: pipeline::Loop<ByPosition>,
    buffers: [Option<pipeline::Buffer>; MAX_BUFFERS],
    steps: [Option<StepId>; MAX_STEPS],
}

/// A description whose pointers have all been checked.
pub(super) struct Tables<'a> {
    pub(super) buffers: &'a [LoopBuffer],
    steps: &'a [Step],
    /// Those of the buffers, and then those of the steps.
    names: [&'a str; MAX_BUFFERS + MAX_STEPS],
}

impl<'a> Tables<'a> {
    pub(super) unsafe fn check(call: &mut Call, description: *const Loop) -> Result<Self, Error> {
        // SAFETY: by the crate's contract.
        unsafe {
            let it = call.array("loop", description, 1)?[0];
            let buffers = call.array("buffers", it.buffers, it.buffer_count)?;
            let steps = call.array("steps", it.steps, it.step_count)?;
            at_most(MAX_BUFFERS, buffers.len(), "buffers")?;
            at_most(MAX_STEPS, steps.len(), "steps")?;
            let mut names = [""; _];
            let pointers = buffers.iter().map(|it| it.name).chain(steps.iter().map(|it| it.name));
            for (name, pointer) in names.iter_mut().zip(pointers) {
                *name = call.string("name", pointer)?;
                if name.len() > LONGEST_NAME {
                    return Err(bad("name", "is too long"));
                }
            }
            Ok(Self { buffers, steps, names })
        }
    }

    /// The names are copied to `storage`.
    pub(super) fn describe(&self, mut storage: &'static mut [u8]) -> Result<Body, Error> {
        let mut names = [""; MAX_BUFFERS + MAX_STEPS];
        for (kept, name) in names.iter_mut().zip(self.names) {
            let room;
            (room, storage) =
                mem::take(&mut storage).split_at_mut_checked(name.len()).ok_or(Buffer::Storage)?;
            room.copy_from_slice(name.as_bytes());
            *kept = str::from_utf8(room).unwrap_or_default();
        }
        let mut body =
            Body { described: pipeline::Loop::new(), buffers: [None; _], steps: [None; _] };
        for (position, (buffer, name)) in self.buffers.iter().zip(names).enumerate() {
            body.buffers[position] =
                Some(body.add_buffer(buffer, name).map_err(within("buffer", name))?);
        }
        let steps = (0..).zip(self.steps).zip(&names[self.buffers.len()..]);
        for ((position, step), name) in steps.clone() {
            let id = body.add_step(position, step, name).map_err(within("step", name))?;
            body.steps[usize::from(position)] = Some(id);
        }
        for ((position, step), name) in steps {
            body.order(step.after, position.into()).map_err(within("step", name))?;
        }
        Ok(body)
    }
}

/// A field, and what is wrong with it.
pub(super) type BadField = (&'static str, &'static str);

impl Body {
    pub(super) fn buffers(&self) -> impl Iterator<Item = pipeline::Buffer> {
        self.buffers.iter().flatten().copied()
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = StepId> {
        self.steps.iter().flatten().copied()
    }

    /// The one at the position that `field` gives.
    pub(super) fn buffer(
        &self,
        field: &'static str,
        position: u32,
    ) -> Result<pipeline::Buffer, BadField> {
        self.buffers().nth(position as usize).ok_or((field, "names a buffer that the loop lacks"))
    }

    /// Likewise.
    pub(super) fn step(&self, field: &'static str, position: u32) -> Result<StepId, BadField> {
        self.steps().nth(position as usize).ok_or((field, "names a step that the loop lacks"))
    }

    fn add_buffer(
        &mut self,
        buffer: &LoopBuffer,
        name: &'static str,
    ) -> Result<pipeline::Buffer, BadField> {
        is_zero("reserved", &buffer.reserved)?;
        let added = match buffer.shared_bytes {
            0 => self.described.registers(name),
            bytes => self.described.shared(name, bytes),
        };
        match buffer.keep_single {
            0 => {}
            1 => self.described.keep_single(added),
            _ => return Err(("keep_single", "is neither 0 nor 1")),
        }
        Ok(added)
    }

    fn add_step(
        &mut self,
        position: u8,
        step: &Step,
        name: &'static str,
    ) -> Result<StepId, BadField> {
        is_zero("reserved", &step.reserved)?;
        let work = match step.work {
            SCOPEGEN_WORK_COPY => pipeline::Work::Copy { via: self.buffer("via", step.via)? },
            _ if step.via != 0 => return Err(("via", "is only for a copy")),
            SCOPEGEN_WORK_GLOBAL_LOAD => pipeline::Work::GlobalLoad,
            SCOPEGEN_WORK_GLOBAL_STORE => pipeline::Work::GlobalStore,
            SCOPEGEN_WORK_SHARED_LOAD => pipeline::Work::SharedLoad,
            SCOPEGEN_WORK_SHARED_STORE => pipeline::Work::SharedStore,
            SCOPEGEN_WORK_MATRIX => pipeline::Work::Matrix,
            SCOPEGEN_WORK_VECTOR => pipeline::Work::Vector,
            _ => return Err(("work", "stands for no kind of work")),
        };
        // The scheduler refuses a step with this operation.
        let op = Op::checked(position).unwrap_or(ByPosition::NONE);
        let mut added = pipeline::Step::new(op, name, work, step.instructions);
        for buffer in members(step.reads) {
            added = added.reads(self.buffer("reads", buffer)?);
        }
        for buffer in members(step.writes) {
            added = added.writes(self.buffer("writes", buffer)?);
        }
        Ok(self.described.add(added))
    }

    fn order(&mut self, earlier: u64, then: u32) -> Result<(), BadField> {
        members(earlier).try_for_each(|first| {
            let (first, then) = (self.step("after", first)?, self.step("after", then)?);
            self.described.order(first, then);
            Ok(())
        })
    }
}

fn members(set: u64) -> impl Iterator<Item = u32> {
    (0..u64::BITS).filter(move |bit| set >> bit & 1 == 1)
}

pub(super) fn is_zero(field: &'static str, words: &[u32]) -> Result<(), BadField> {
    if words.iter().all(|it| *it == 0) { Ok(()) } else { Err((field, "is not zero")) }
}

pub(super) fn at_most(most: usize, count: usize, what: &str) -> Result<(), Error> {
    if count > most {
        return Err(Error::new(
            SCOPEGEN_BAD_PIPELINE,
            &format_args!("a pipeline has at most {most} {what}"),
        ));
    }
    Ok(())
}

fn within(kind: &str, name: &str) -> impl Fn(BadField) -> Error {
    move |(field, problem)| {
        Error::bad_argument(format_args!("{kind} `{name}`: `{field}` {problem}"))
    }
}
