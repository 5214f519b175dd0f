//! Times the launches of users' `.sg` files. A launch that sweeps nothing is a sweep of one variant.

mod entry;
mod limits;
mod ranking;
mod rig;

pub use crate::device::gpu::Cache;
pub use limits::Limit;
pub use ranking::{Ranking, Timed, Untimed};

use super::Error;
use crate::case::{Case, Failure};
use crate::device::gpu::{Ballast, Gpu};
use crate::device::{Device, DeviceError};
use crate::sg::{Variant, Variants};
use crate::source;
use entry::Entry;
use limits::Arithmetic;
use rig::Sample;
use scopegen::ErrorKind;
use scopegen::ir::Kernel;
use scopegen_runtime::heap;
use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

/// Ranks launches on one device.
pub struct Sweeper<'a> {
    device: &'a dyn Device,
    /// That of random data.
    seed: u64,
    gpu: Option<Workshop>,
}

/// What timing on a GPU takes.
struct Workshop {
    gpu: Gpu,
    cache: Cache,
    ballast: Ballast,
    memory_limit: Limit,
    arithmetic_limits: HashMap<Arithmetic, Option<Limit>>,
}

impl std::fmt::Debug for Sweeper<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sweeper").field(&self.device.name()).finish()
    }
}

impl<'a> Sweeper<'a> {
    /// The progress that [`rank`](Self::rank) makes for each variant.
    pub const STEPS: u64 = 2;

    /// On a GPU, it measures the speed of memory.
    pub fn new(device: &'a dyn Device, cache: Cache, seed: u64) -> Result<Self, Error> {
        if device.context().is_on_host() {
            return Ok(Self { device, seed, gpu: None });
        }
        let gpu = Gpu::new(device.context().clone());
        let mut ballast = Ballast::new(&gpu)?;
        let memory_limit = Limit::of_memory(&gpu, &mut ballast)?;
        Ok(Self {
            device,
            seed,
            gpu: Some(Workshop {
                gpu,
                cache,
                ballast,
                memory_limit,
                arithmetic_limits: HashMap::new(),
            }),
        })
    }

    /// Checks and times each variant of a launch in the file at `path`, with its kernel as `adjust` leaves it.
    pub fn rank(
        &mut self,
        (name, path): (String, &Path),
        variants: Vec<Variant>,
        adjust: impl Fn(Kernel<'_>) -> Kernel<'_>,
        advance: &(dyn Fn() + Sync),
    ) -> Ranking {
        let (start, is_sweep) = (Instant::now(), variants.len() > 1);
        let mut ranking = Ranking {
            name,
            cache: self.gpu.as_ref().map(|it| it.cache),
            memory_limit: self.gpu.as_ref().map(|it| it.memory_limit.clone()),
            arithmetic_limit: None,
            variants: Vec::new(),
            skipped: Vec::new(),
            failed: Vec::new(),
            seconds: 0.0,
        };
        let mut right = Vec::new();
        for mut group in self.groups(path, variants, &mut ranking) {
            group
                .iter_mut()
                .for_each(|it| it.case.kernel = heap::own(&adjust(it.case.kernel.kernel())));
            let outcomes = self.run(&mut group, advance);
            for (entry, outcome) in group.into_iter().zip(outcomes) {
                match outcome {
                    Ok(sample) => right.push((
                        (!sample.is_finalist, sample.median()),
                        Arithmetic::of(&entry.case.kernel.kernel()),
                        entry.timed(sample),
                    )),
                    Err(failure) => {
                        let list = if is_beyond_device(&failure, is_sweep) {
                            &mut ranking.skipped
                        } else {
                            &mut ranking.failed
                        };
                        list.push(Untimed::new(entry.label, failure));
                    }
                }
            }
        }
        right.sort_by_key(|(place, ..)| *place);
        if let (Some((_, arithmetic, Timed { flops: Some(_), .. })), Some(workshop)) =
            (right.first(), &mut self.gpu)
        {
            match workshop.arithmetic_limit(*arithmetic) {
                Ok(limit) => ranking.arithmetic_limit = limit,
                Err(error) => ranking.failed.push(Untimed::new("its limit".into(), error)),
            }
        }
        ranking.variants = right.into_iter().map(|(.., timed)| timed).collect();
        ranking.seconds = start.elapsed().as_secs_f64();
        ranking
    }

    /// The variants that can be tried, by their inputs. The `ranking` gets the others.
    fn groups(
        &self,
        path: &Path,
        variants: Vec<Variant>,
        ranking: &mut Ranking,
    ) -> Vec<Vec<Entry>> {
        let mut groups: Vec<Vec<Entry>> = Vec::new();
        if variants.is_empty() {
            ranking.failed.push(Untimed::unreadable(String::new(), Variants::NONE));
        }
        for variant in variants {
            let label = variant.label();
            let (mut case, work) = match variant.read {
                Ok(read) => read,
                Err(cause) => {
                    let reason = source::Error::Malformed { path: path.into(), cause }.in_full();
                    ranking.failed.push(Untimed::unreadable(label, reason));
                    continue;
                }
            };
            if let Some(reason) = self.reason_to_skip(&case) {
                ranking.skipped.push(Untimed::new(label, reason));
                continue;
            }
            case.follow(self.seed);
            // There is nothing to time, but a grid that has come to 0 by mistake is still wrong.
            if case.grid.contains(&0) {
                match case.run(self.device) {
                    Ok(()) => ranking.skipped.push(Untimed::new(label, "its grid has no blocks")),
                    Err(failure) => ranking.failed.push(Untimed::new(label, failure)),
                }
                continue;
            }
            let entry = Entry { label, constants: variant.constants, case, work };
            match groups.iter_mut().find(|it| it[0].case.has_inputs_of(&entry.case)) {
                Some(group) => group.push(entry),
                None => groups.push(vec![entry]),
            }
        }
        groups
    }

    fn reason_to_skip(&self, case: &Case) -> Option<String> {
        let (name, lanes) = (self.device.name(), self.device.warp_size());
        let other_warps = case.warp_size.filter(|it| *it != lanes);
        (case.fault.as_ref().map(|_| "it is meant to fault".into()))
            .or_else(|| {
                other_warps.map(|it| format!("needs warps of {it} lanes, and {name} has {lanes}"))
            })
            .or_else(|| case.kernel.kernel().extensions().find_map(|it| self.device.lacks(it)))
    }

    /// The data and the references' results are made once for a whole group.
    fn run(
        &mut self,
        group: &mut [Entry],
        advance: &(dyn Fn() + Sync),
    ) -> Vec<Result<Sample, Failure>> {
        let mut leader = group[0].case.clone();
        leader
            .buffers
            .iter_mut()
            .filter(|it| !it.before.is_poison())
            .for_each(|it| it.before = it.before.written_out());
        let outcomes = leader.settle(self.device).and_then(|()| {
            group.iter_mut().for_each(|it| it.case.adopt(&leader));
            match &mut self.gpu {
                Some(Workshop { gpu, cache, ballast, .. }) => {
                    Ok(rig::on_gpu(gpu, (*cache, ballast), group, advance)?)
                }
                None => Ok(rig::on_host(self.device, group, advance)),
            }
        });
        outcomes.unwrap_or_else(|failure| group.iter().map(|_| Err(failure.clone())).collect())
    }
}

impl Workshop {
    fn arithmetic_limit(&mut self, arithmetic: Arithmetic) -> Result<Option<Limit>, Error> {
        if !self.arithmetic_limits.contains_key(&arithmetic) {
            self.arithmetic_limits.insert(arithmetic, arithmetic.limit(&self.gpu)?);
        }
        Ok(self.arithmetic_limits[&arithmetic].clone())
    }
}

/// Whether a variant asks for what the device lacks. A sweep may well have some that ask for too much of what it has.
fn is_beyond_device(failure: &Failure, is_sweep: bool) -> bool {
    let kind = match failure {
        Failure::Device(DeviceError::Launch(_)) => return is_sweep,
        Failure::Device(DeviceError::Compile(cause)) => cause.kind(),
        Failure::Device(DeviceError::CompileAt { cause, .. }) => cause.kind(),
        _ => return false,
    };
    matches!(kind, ErrorKind::Unsupported { .. })
        || is_sweep && matches!(kind, ErrorKind::ExceedsTarget { .. })
}
