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
#[cfg(test)]
mod tests;
mod value;

pub(crate) use scalar::transcendental;

use super::{Device, DeviceError, Program};
use crate::launch::{self, BadLaunch, Launch, Races};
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
#[derive(Clone, Debug)]
pub struct Cpu {
    name: &'static str,
    description: String,
    warp_size: u32,
    work_limit: u64,
}

impl Cpu {
    /// The interpreter with warps of `warp_size` lanes.
    ///
    /// # Panics
    ///
    /// Unless `warp_size` is 32 or 64.
    pub fn new(warp_size: u32) -> Self {
        assert!(matches!(warp_size, 32 | 64), "a warp has 32 or 64 lanes, not {warp_size}");
        Self {
            name: if warp_size == 32 { "cpu" } else { "cpu:64" },
            description: format!("reference interpreter, {warp_size}-lane warps"),
            warp_size,
            work_limit: WORK_LIMIT,
        }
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
fn on_any_chip(limit: impl Fn(TargetLimits) -> u32) -> u32 {
    Target::ALL.iter().map(|chip| limit(chip.limits())).fold(0, u32::max)
}

impl Device for Cpu {
    fn name(&self) -> &str {
        self.name
    }

    fn description(&self) -> &str {
        &self.description
    }

    fn warp_size(&self) -> u32 {
        self.warp_size
    }

    fn target(&self) -> Option<Target> {
        None
    }

    fn reports_undefined_behaviour(&self) -> bool {
        true
    }

    fn load<'a>(&'a self, kernel: &Kernel<'a>) -> Result<Box<dyn Program + 'a>, DeviceError> {
        // Its options may have changed since it was built.
        scopegen::verify(kernel)?;
        self.check_extensions(kernel)?;
        let code = decode::decode(kernel)?;
        self.check_named_barriers(&code)?;
        self.check_limits(kernel, &code)?;
        Ok(Box::new(Loaded { cpu: self, kernel: *kernel, code }))
    }
}

struct Loaded<'a> {
    cpu: &'a Cpu,
    kernel: Kernel<'a>,
    code: Code,
}

impl Loaded<'_> {
    /// The items that `launch` asks for in shared memory, unless no chip has room for them.
    fn shared_items(&self, launch: &Launch) -> Result<u32, BadLaunch> {
        let items = launch.shared_items(&self.kernel)?;
        let size = self.kernel.launch_shared().map_or(0, |it| it.item.size());
        let bytes = self.kernel.shared_bytes() + u64::from(items) * u64::from(size);
        let (name, most) = (self.cpu.name, on_any_chip(|it| it.shared_bytes));
        if bytes > most.into() {
            return Err(BadLaunch(format!(
                "the launch has {bytes} bytes of shared memory, but {name} allows {most}"
            )));
        }
        Ok(items)
    }
}

impl Program for Loaded<'_> {
    fn run(&self, launch: &mut Launch) -> Result<(), DeviceError> {
        launch.check_against(&self.kernel, None)?;
        if launch.is_empty() {
            return Ok(());
        }
        let most = [0, 1, 2].map(|axis| on_any_chip(|it| it.grid_size[axis]));
        launch::check_grid(launch.grid, most, self.cpu.name)?;
        let geometry = Geometry::new(launch.grid, &self.kernel, self.cpu.warp_size)?;
        let code = self.code.sized(self.shared_items(launch)?);
        let run = |launch: &mut Launch, work_limit, pass| {
            let arguments = Arguments::new(&self.kernel, launch)?;
            let machine = Machine::new(&code, geometry, arguments, launch, work_limit, pass);
            scheduler::run(machine).map_err(DeviceError::Fault)
        };
        // A lone warp has no other order.
        let is_lone_warp = launch.grid == [1; 3]
            && self.kernel.block_size().iter().product::<u32>() <= self.cpu.warp_size;
        let needs_second_pass =
            launch.races != Races::Ignored && !is_lone_warp && races::has_signals(&self.code);
        let copy =
            needs_second_pass.then(|| Launch { races: Races::Noted(None), ..launch.clone() });
        let work = run(launch, self.cpu.work_limit, Pass::Forward)?;
        let Some(mut copy) = copy else { return Ok(()) };
        // A flag that happened to be raised in time, or too late to be acted on, can hide a race.
        // Only races count here: blocks may fairly wait for those before them, and so never finish.
        _ = run(&mut copy, 2 * work + SECOND_PASS_GRACE, Pass::Backward);
        match (copy.races, &mut launch.races) {
            (Races::Noted(Some(race)), Races::Fault) => return Err(DeviceError::Fault(race)),
            (Races::Noted(race), Races::Noted(first @ None)) => *first = race,
            _ => {}
        }
        Ok(())
    }
}
