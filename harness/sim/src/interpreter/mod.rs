//! The reference interpreter, device `cpu`.
//!
//! It runs Scope IR as built and shares no code with lowering or the constant folder, so that it can
//! judge them. Loading a kernel decodes it into instructions on single numbers (`decode`). A launch
//! gives turns to blocks (`scheduler`), a block to its warps (`block`), and a warp to the groups of
//! its lanes that took the same branches (`cohort`), which run each instruction together (`execute`).
//!
//! Memory is sequentially consistent and turns come in a fixed order, so a launch always gives the
//! same result and shows no weak behaviour. What is undefined ends it with a report (`fault`), and
//! so does a pair of accesses that other turns could have swapped (`races`).

mod action;
mod arguments;
mod block;
mod cells;
mod cluster;
mod code;
mod cohort;
mod decode;
mod execute;
mod fault;
mod geometry;
mod lanes;
mod mbarrier;
mod named_barrier;
mod races;
mod reallocation;
mod scalar;
mod scheduler;

mod value;

pub use scalar::transcendental;

use crate::{Argument, Error, Races, Region};
use action::Action;
use arguments::Arguments;
use code::Code;
use execute::Machine;
use geometry::Geometry;
use scheduler::Pass;
use scopegen::ir::{Extension, Kernel};
use scopegen::{ErrorKind, Target, TargetLimits};

/// The [steps](Machine::work_left) after which a launch counts as endless if no thread has returned.
const WORK_LIMIT: u64 = 1 << 32;
/// The steps that the backward pass may take beyond twice those of the forward one.
const SECOND_PASS_GRACE: u64 = 1 << 20;

/// The reference interpreter.
#[derive(Clone, Copy, Debug)]
pub struct Interpreter {
    name: &'static str,

    warp_size: u32,
    work_limit: u64,
}

impl Interpreter {
    /// The interpreter with warps of `warp_size` lanes.
    ///
    /// # Panics
    ///
    /// Unless `warp_size` is 32 or 64.
    pub fn new(warp_size: u32) -> Self {
        assert!(matches!(warp_size, 32 | 64), "a warp has 32 or 64 lanes, not {warp_size}");
        Self {
            name: if warp_size == 32 { "cpu" } else { "cpu:64" },

            warp_size,
            work_limit: WORK_LIMIT,
        }
    }

    /// Sets the steps after which a launch counts as endless if no thread has returned.
    #[must_use]
    pub const fn with_work_limit(self, work_limit: u64) -> Self {
        Self { work_limit, ..self }
    }

    /// The name of its device.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// The lanes of a warp.
    pub const fn warp_size(&self) -> u32 {
        self.warp_size
    }

    /// Checks and decodes `kernel`.
    pub fn load(self, kernel: &Kernel<'_>) -> Result<Function, scopegen::Error> {
        // Its options may have changed since it was built.
        scopegen::verify(kernel)?;
        self.check_extensions(kernel)?;
        let code = decode::decode(kernel)?;
        self.check_named_barriers(&code)?;
        self.check_limits(kernel, &code)?;
        Ok(Function { interpreter: self, code })
    }

    /// Those that share out a matrix among lanes are defined for warps of 32 only.
    fn check_extensions(&self, kernel: &Kernel<'_>) -> Result<(), scopegen::Error> {
        use Extension::{GroupProducts, RegisterReallocation, TileLoads, TileProducts, TileStores};
        let needs_32 = [TileLoads, TileStores, TileProducts, GroupProducts, RegisterReallocation];
        match kernel.extensions().find(|it| self.warp_size != 32 && needs_32.contains(it)) {
            Some(it) => Err(ErrorKind::unsupported(it.name(), self.name).into()),
            None => Ok(()),
        }
    }

    /// A named barrier counts whole warps.
    fn check_named_barriers(&self, code: &Code) -> Result<(), scopegen::Error> {
        let splits_a_warp = |action| matches!(action, Action::NamedBarrier(it) if !it.threads.is_multiple_of(self.warp_size));
        let refusal = ErrorKind::unsupported("a named barrier for part of a warp", self.name);
        let found = code.instructions.iter().find(|it| splits_a_warp(it.action));
        found.map_or(Ok(()), |it| Err(refusal.at(it.site)))
    }

    /// Refuses what no chip allows, before memory is set aside for it.
    fn check_limits(&self, kernel: &Kernel<'_>, code: &Code) -> Result<(), scopegen::Error> {
        let check = |resource, needed, available| {
            ErrorKind::check_fits(resource, needed, available, self.name)
        };
        let volume = |size: [u32; 3]| size.map(u64::from).into_iter().fold(1, u64::saturating_mul);
        let (threads, blocks) = (volume(kernel.block_size()), volume(kernel.cluster_size()));
        let arguments = kernel.arguments().last().map_or(0, |last| last.offset + last.size);
        check("threads in a block", threads, on_any_chip(|it| it.block_threads))?;
        check("blocks in a cluster", blocks, on_any_chip(|it| it.cluster_blocks))?;
        check("bytes of arguments", arguments.into(), on_any_chip(|it| it.argument_bytes))?;
        check("bytes of shared memory", kernel.shared_bytes(), on_any_chip(|it| it.shared_bytes))?;
        check(
            "bytes of local arrays in a thread",
            code.local.bytes,
            on_any_chip(|it| it.local_bytes),
        )?;
        let state = block::state_size(code, threads as u32, self.warp_size);
        Ok(check("bytes of interpreter state for a block", state, 1 << 30)?)
    }
}

/// The most of something that any chip allows.
pub fn on_any_chip(limit: impl Fn(TargetLimits) -> u32) -> u32 {
    Target::ALL.iter().map(|chip| limit(chip.limits())).fold(0, u32::max)
}

/// A kernel that is ready to be interpreted.
#[derive(Debug)]
pub struct Function {
    interpreter: Interpreter,
    code: Code,
}

/// One launch of a [`Function`], which has blocks, and is within the kernel's limits.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    /// The kernel that was loaded.
    pub kernel: Kernel<'a>,
    /// Blocks along x, y and z.
    pub grid: [u32; 3],
    /// One for each of [`Kernel::arguments`].
    pub arguments: &'a [Argument],
    /// The length of the shared array that is sized at launch.
    pub shared_items: u32,
}

impl Function {
    /// Runs it to the end. `memory` holds every address that it is given.
    pub fn run(
        &self,
        launch: &Launch<'_>,
        memory: &mut [Region<'_>],
        races: &mut Races,
    ) -> Result<(), Error> {
        let Interpreter { warp_size, work_limit, .. } = self.interpreter;
        let geometry = Geometry::new(launch.grid, &launch.kernel, warp_size)?;
        let code = self.code.sized(launch.shared_items);
        let arguments = Arguments::new(launch, memory)?;
        let source = launch.kernel.body().source();
        let run = |memory: Vec<&mut [u8]>, races: &mut Races, work_limit, pass| {
            let memory = memory.into_iter().map(|bytes| &mut *bytes).collect();
            let machine = Machine::new(
                (&code, source),
                geometry,
                arguments.clone(),
                (memory, races),
                work_limit,
                pass,
            );
            scheduler::run(machine).map_err(Error::Fault)
        };
        // A lone warp has no other order.
        let is_lone_warp = launch.grid == [1; 3] && geometry.threads <= warp_size;
        let needs_second_pass =
            *races != Races::Ignored && !is_lone_warp && races::has_signals(&self.code);
        let copy =
            needs_second_pass.then(|| Vec::from_iter(memory.iter().map(|it| it.bytes.to_vec())));
        let work = run(
            memory.iter_mut().map(|it| &mut *it.bytes).collect(),
            races,
            work_limit,
            Pass::Forward,
        )?;
        let Some(mut copy) = copy else { return Ok(()) };

        // A flag that happened to be raised in time, or too late to be acted on, can hide a race.
        // Only races count here: blocks may fairly wait for those before them, and so never finish.
        let (memory, mut found) =
            (copy.iter_mut().map(Vec::as_mut_slice).collect(), Races::Noted(None));
        _ = run(memory, &mut found, 2 * work + SECOND_PASS_GRACE, Pass::Backward);
        match (found, races) {
            (Races::Noted(Some(race)), Races::Fault) => return Err(Error::Fault(race)),
            (Races::Noted(race), Races::Noted(first @ None)) => *first = race,
            _ => {}
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use scopegen::ir::{Builtin::ThreadPos, Elem, KernelBuilder};

    #[test]
    fn a_long_kernel_needs_few_registers() {
        let mut storage = vec![0; 4 << 20];
        let s = KernelBuilder::new("long", &mut storage);
        let sum = (0..100_000).fold(ThreadPos.into(), |sum, _| s.add(sum, ThreadPos));
        s.store(s.output("out", Elem::U32), 0, sum);
        assert_eq!(super::decode::decode(&s.finish().unwrap()).unwrap().registers, 3);
    }
}
