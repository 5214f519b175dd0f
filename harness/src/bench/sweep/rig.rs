//! Checks and times the variants that have the same inputs, on a GPU or on the host.

use super::Cache;
use super::entry::Entry;
use crate::bench::{LAUNCHES, ROUNDS};
use crate::case::{Buffer, Expected, Failure};
use crate::device::gpu::{Ballast, Function, Gpu, Stage};
use crate::device::{Device, DeviceError};
use rayon::prelude::*;
use scopegen_runtime::{Via, raw};
use std::time::{Duration, Instant};

/// The quickest variants of a first look, which are then timed in full.
const FINALISTS: usize = 8;
/// The most launches of that first look.
const GLANCE: u32 = 5;

/// What a variant that gave the right results showed.
#[derive(Debug, Default)]
pub(super) struct Sample {
    pub(super) times: Vec<Duration>,
    pub(super) is_finalist: bool,
    pub(super) route: Option<Via>,
    pub(super) registers: Option<u32>,
    pub(super) occupancy: Option<f64>,
    pub(super) took: Duration,
}

impl Sample {
    pub(super) fn median(&self) -> Duration {
        let mut times = self.times.clone();
        *times.select_nth_unstable((self.times.len() - 1) / 2).1
    }

    /// As many launches as fit in `budget`, from one to `most`.
    fn launches_within(&self, budget: Duration, most: u32) -> u32 {
        (budget.div_duration_f64(self.median()) as u32).clamp(1, most)
    }
}

/// Runs variants, each of which is known by its position.
trait Rig {
    /// What the device knows of the variant's code.
    fn describe(&mut self, variant: usize) -> Result<Sample, Failure>;

    /// Gives the times of `count` launches, each on the launch's data. If it `checks`, the last must be right.
    fn run(&mut self, variant: usize, count: u32, checks: bool) -> Result<Vec<Duration>, Failure>;
}

type Outcomes = Vec<Result<Sample, Failure>>;

/// No variant is timed until it has given the right results. The finalists take turns, so that a chip that
/// slows as it warms slows them all, and are checked again afterwards.
fn compete(rig: &mut dyn Rig, variants: usize, advance: &(dyn Fn() + Sync)) -> Outcomes {
    let glance = |variant| {
        let (start, mut sample) = (Instant::now(), rig.describe(variant)?);
        sample.times = rig.run(variant, 1, true)?;
        sample.times =
            rig.run(variant, sample.launches_within(Duration::from_millis(2), GLANCE), false)?;
        Ok(Sample { took: start.elapsed(), ..sample })
    };
    let mut outcomes: Outcomes = (0..variants).map(glance).inspect(|_| advance()).collect();
    let mut finalists = Vec::from_iter(
        outcomes.iter().enumerate().filter_map(|(at, it)| Some((it.as_ref().ok()?.median(), at))),
    );
    finalists.sort_unstable();
    for round in 1..=ROUNDS {
        for &(_, variant) in finalists.iter().take(FINALISTS) {
            let Ok(sample) = &mut outcomes[variant] else { continue };
            let (start, count) =
                (Instant::now(), sample.launches_within(Duration::from_millis(100), LAUNCHES));
            match rig.run(variant, count, round == ROUNDS) {
                Ok(times) if sample.is_finalist => sample.times.extend(times),
                Ok(times) => (sample.times, sample.is_finalist) = (times, true),
                Err(failure) => outcomes[variant] = Err(failure),
            }
            outcomes[variant].iter_mut().for_each(|it| it.took += start.elapsed());
        }
    }
    outcomes
}

/// `advance` is called twice for each variant.
pub(super) fn on_gpu(
    gpu: &Gpu,
    cache: (Cache, &mut Ballast),
    entries: &[Entry],
    advance: &(dyn Fn() + Sync),
) -> Result<Outcomes, DeviceError> {
    let load = |entry: &Entry| gpu.load_checked(&entry.case.kernel.kernel(), None);
    let functions = entries.par_iter().map(load).inspect(|_| advance()).collect();
    let mut launch = entries[0].case.launch();
    let mut rig = OnGpu { stage: Stage::new(gpu, &mut launch)?, cache, entries, functions };
    Ok(compete(&mut rig, entries.len(), advance))
}

struct OnGpu<'a> {
    stage: Stage<'a>,
    cache: (Cache, &'a mut Ballast),
    entries: &'a [Entry],
    functions: Vec<Result<Function<'a>, DeviceError>>,
}

impl Rig for OnGpu<'_> {
    fn describe(&mut self, variant: usize) -> Result<Sample, Failure> {
        let module = self.functions[variant].as_ref().map_err(Clone::clone)?.module();
        let shared_items =
            self.stage.launch().shared_items(&module.kernel()).map_err(DeviceError::from)?;
        let (registers, occupancy) = (module.registers()?, module.occupancy(shared_items)?);
        Ok(Sample { route: module.route(), registers, occupancy, ..Sample::default() })
    }

    fn run(&mut self, variant: usize, count: u32, checks: bool) -> Result<Vec<Duration>, Failure> {
        let (case, function) =
            (&self.entries[variant].case, self.functions[variant].as_ref().map_err(Clone::clone)?);
        // The log is left to gather the failed asserts of all launches.
        let is_log = |buffer: &Buffer| buffer.name == raw::LOG_NAME;
        let may_change =
            |buffer: &Buffer| !matches!(buffer.after, Expected::Unchanged) && !is_log(buffer);
        let changing =
            Vec::from_iter((0..case.buffers.len()).filter(|it| may_change(&case.buffers[*it])));
        self.stage.reset(case.grid)?;
        let times = self.stage.times(function, &changing, (self.cache.0, self.cache.1), count)?;
        if checks || case.buffers.iter().any(is_log) {
            case.check(self.stage.results(function)?)?;
        }
        Ok(times)
    }
}

/// Likewise, on the interpreter or a simulator.
pub(super) fn on_host(
    device: &dyn Device,
    entries: &[Entry],
    advance: &(dyn Fn() + Sync),
) -> Outcomes {
    compete(&mut OnHost { device, entries }, entries.len(), &|| (0..2).for_each(|_| advance()))
}

struct OnHost<'a> {
    device: &'a dyn Device,
    entries: &'a [Entry],
}

impl Rig for OnHost<'_> {
    fn describe(&mut self, variant: usize) -> Result<Sample, Failure> {
        let module = self.device.context().load(&self.entries[variant].case.kernel.kernel())?;
        Ok(Sample { route: module.route(), registers: module.registers()?, ..Sample::default() })
    }

    fn run(&mut self, variant: usize, count: u32, _: bool) -> Result<Vec<Duration>, Failure> {
        let case = &self.entries[variant].case;
        let program = self.device.load(&case.kernel.kernel())?;
        let once = |_| {
            let mut launch = case.launch();
            let times = program.repeat(&mut launch, 1)?;
            case.check(&launch).map(|()| times[0])
        };
        (0..count).map(once).collect()
    }
}
