//! Launches a test's kernel until enough instances have completed.

use super::kernel::{self, Memory, TABLE_SIZE};
use super::layout::Layout;
use super::stress::{Stress, Variant};
use super::{Histogram, Test, Trial};
use crate::device::{Device, DeviceError, Program};
use crate::launch::Races;
use scopegen::ir::Kernel;
use scopegen_runtime::heap::OwnedKernel;
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

/// A series of launches runs without the host. It is kept to about this, and within 32-bit counts.
const SERIES_TIME: Duration = Duration::from_millis(250);
const FIRST_SERIES_ROUNDS: u32 = 256;
const MAX_SERIES_ROUNDS: u32 = 2048;
/// The rounds without one completed instance after which none is expected.
const FRUITLESS_ROUNDS: u64 = 4;

/// How many instances to run.
#[derive(Clone, Copy, Debug)]
pub(super) struct Goal {
    pub(super) completed: u64,
    /// How many times that number may be started, if instances time out.
    pub(super) patience: u64,
}

/// What was seen.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts {
    pub(super) outcomes: BTreeMap<Vec<i64>, u64>,
    pub(super) completed: u64,
    pub(super) timed_out: u64,
    /// By the host's clock: launches and copies, but not compiling.
    pub(super) time: Duration,
}

/// A test's kernels, for each of the stresses that it may run under.
pub(super) struct Kernels<'a> {
    layout: Layout<'a>,
    device: &'a dyn Device,
    built: HashMap<Option<Variant>, OwnedKernel>,
}

/// Loads each of those when it is first wanted.
pub(super) struct Runner<'a> {
    kernels: &'a Kernels<'a>,
    loaded: HashMap<Option<Variant>, Box<dyn Program + 'a>>,
}

impl<'a> Kernels<'a> {
    pub(super) fn build(
        test: &'a Test,
        device: &'a dyn Device,
        stresses: impl IntoIterator<Item = Stress>,
    ) -> Result<Self, DeviceError> {
        let layout = test.layout(device)?;
        let variants =
            HashSet::<_>::from_iter(stresses.into_iter().map(|it| layout.fit(it).variant()));
        let build = |variant| kernel::build(&layout, variant).map(|kernel| (variant, kernel));
        let built = variants.into_iter().map(build).collect::<Result<_, _>>()?;
        Ok(Self { layout, device, built })
    }

    /// Whether the threads wait for each other at barriers, so that no instance may complete.
    pub(super) fn deadlock(&self) -> bool {
        self.layout.meetings.deadlock()
    }

    pub(super) fn runner(&self) -> Runner<'_> {
        Runner { kernels: self, loaded: HashMap::new() }
    }
}

impl Runner<'_> {
    /// Adds more instances to `histogram`, and says what they showed.
    pub(super) fn run(
        &mut self,
        stress: Stress,
        goal: Goal,
        seed: u64,
        histogram: &mut Histogram,
    ) -> Result<Trial, DeviceError> {
        let Kernels { layout, device, built } = self.kernels;
        let stress = layout.fit(stress);
        let kernel = built[&stress.variant()].kernel();
        let program = match self.loaded.entry(stress.variant()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(device.load(&kernel)?),
        };
        let counts = count(layout, &kernel, &**program, stress, goal, seed)?;
        Ok(histogram.add(stress, counts))
    }
}

/// The rounds and their order follow from the seed alone, however they fall into series.
fn count(
    layout: &Layout<'_>,
    kernel: &Kernel<'_>,
    program: &dyn Program,
    stress: Stress,
    goal: Goal,
    seed: u64,
) -> Result<Counts, DeviceError> {
    let first_seed = fastrand::Rng::with_seed(seed).u32(..);
    let blocks = layout.grid_size(program.resident_blocks()?, stress.thinning);
    let per_round = blocks * layout.seats;
    let rounds_for = |instances: u64| instances.div_ceil(per_round.into());

    let (mut counts, start) = (Counts::default(), Instant::now());
    // How long a round takes is known only after the first series, unless nothing in it waits.
    let (mut done, mut series) = (0, if layout.program.spins() { 1 } else { FIRST_SERIES_ROUNDS });
    loop {
        let allowed = rounds_for(goal.completed).saturating_mul(goal.patience);
        let ended =
            counts.completed + if layout.meetings.deadlock() { counts.timed_out } else { 0 };
        let is_fruitless = ended == 0 && layout.program.spins();
        let allowed = if is_fruitless { allowed.min(FRUITLESS_ROUNDS) } else { allowed };
        let wanted = rounds_for(goal.completed.saturating_sub(ended));
        let rounds = wanted.min(allowed - done).min(series.into()) as u32;
        if rounds == 0 {
            return Ok(Counts { time: start.elapsed(), ..counts });
        }
        let seed = first_seed.wrapping_add(done as u32);
        let mut memory = Memory::new(layout, kernel, stress, blocks, seed, rounds)?;
        memory.launch.races = Races::Ignored;
        let times = program.repeat(&mut memory.launch, rounds + 1)?;
        counts.add(&memory, (rounds * per_round).into())?;
        done += u64::from(rounds);

        let fitting = SERIES_TIME.div_duration_f64(times.iter().sum::<Duration>() / rounds) as u32;
        series = fitting.clamp(1, MAX_SERIES_ROUNDS.min(u32::MAX / per_round));
    }
}

impl Counts {
    pub(super) fn merge(&mut self, other: Self) {
        for (outcome, count) in other.outcomes {
            *self.outcomes.entry(outcome).or_default() += count;
        }
        self.completed += other.completed;
        self.timed_out += other.timed_out;
        self.time += other.time;
    }

    /// Checks that every instance that was started is accounted for.
    fn add(&mut self, memory: &Memory<'_>, started: u64) -> Result<(), DeviceError> {
        if let Some(buffer) =
            memory.launch.allocations.iter().find(|it| it.damaged_guard().is_some())
        {
            return Err(DeviceError::Fault(format!("the kernel wrote outside `{}`", buffer.name)));
        }
        let mut counted = 0;
        for (outcome, count) in memory.tally() {
            counted += count;
            match outcome {
                Some(outcome) => {
                    *self.outcomes.entry(outcome).or_default() += count;
                    self.completed += count;
                }
                None => self.timed_out += count,
            }
        }
        if counted != started {
            return Err(DeviceError::Fault(format!(
                "{counted} outcomes were counted for {started} instances: either there are near \
                 {TABLE_SIZE} different ones or more, or the device's atomics are wrong"
            )));
        }
        Ok(())
    }
}
