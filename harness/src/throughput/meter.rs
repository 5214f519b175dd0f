//! Checks a workload, and then times it beside its peer.

use super::job::STORAGE;
use super::{Job, Route, Row, Timing, Workload};
use crate::bench::{self, Error, Time};
use crate::device::{Device, Peer, Program};
use crate::heap::Compiler;
use crate::launch::{Allocation, Launch};
use crate::nvidia;
use crate::route::Via;
use std::time::{Duration, Instant};

/// Ours and the peer take turns, so that a chip that slows as it warms slows both.
pub(crate) const ROUNDS: u32 = 3;
pub(crate) const WARM_UP: u32 = 3;
pub(crate) const LAUNCHES: u32 = 20;

/// Measures workloads on one device.
#[derive(Clone, Copy)]
pub struct Meter<'a> {
    /// The device, on its route.
    pub device: &'a dyn Device,
    /// The same chip through PTX, to be measured in turns with a kernel that goes another way.
    pub ptx: Option<&'a dyn Device>,
}

impl std::fmt::Debug for Meter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Meter").field(&self.device.name()).finish()
    }
}

impl Meter<'_> {
    /// A wrong result is an error. An absent peer is a note in the row.
    ///
    /// The caller sets `CUDA_CACHE_DISABLE=1` first, or the driver loads from its cache.
    pub fn measure(self, workload: &Workload) -> Result<Row, Error> {
        let job = workload.prepare(self.device)?;
        let mut runners = vec![Runner::new(self.device, &job)?];
        let route = runners[0].route;
        if let Some(ptx) = self.ptx.filter(|_| route != Some(Via::Ptx)) {
            runners.push(Runner::new(ptx, &job)?);
        }
        let peer = self.device.peer(job.peer);
        let mut rival = peer.as_deref().ok().map(|peer| Rival::new(peer, &job)).transpose()?;
        for _ in 0..if self.device.is_hardware() { ROUNDS } else { 1 } {
            for runner in &mut runners {
                runner.times.extend(self.warm_times(&*runner.program, &mut runner.launch)?);
            }
            if let Some(rival) = &mut rival {
                rival.times.extend(self.warm_times(rival.program, &mut rival.launch)?);
            }
        }

        let routes =
            runners.into_iter().map(|it| it.finish(&job)).collect::<Result<Vec<_>, _>>()?;
        let Route { ours, build_and_compile_ns, load_ns } = routes[0];
        Ok(Row {
            name: workload.name.into(),
            unit: job.unit,
            ours,
            limit_name: job.peer.to_string(),
            limit: rival.map(|rival| Timing::of(rival.times, rival.work, job.unit)),
            note: peer.as_ref().err().cloned(),
            build_and_compile_ns,
            load_ns,
            route: route.map(|route| route.to_string()),
            ptx: routes.get(1).copied(),
            size: job.size,
        })
    }

    fn warm_times(
        self,
        program: &dyn Program,
        launch: &mut Launch,
    ) -> Result<Vec<Duration>, Error> {
        let (warm_up, timed) = if self.device.is_hardware() { (WARM_UP, LAUNCHES) } else { (0, 1) };
        Ok(program.repeat(launch, warm_up + timed)?.split_off(warm_up as usize))
    }
}

/// Our kernel, by one route.
struct Runner<'a> {
    device: &'a dyn Device,
    route: Option<Via>,
    program: Box<dyn Program + 'a>,
    load: Duration,
    launch: Launch,
    times: Vec<Duration>,
}

impl<'a> Runner<'a> {
    fn new(device: &'a dyn Device, job: &'a Job) -> Result<Self, Error> {
        let start = Instant::now();
        let program = device.load(&job.case.kernel.kernel())?;
        let route = device.take_route();
        let load = program.load_time().unwrap_or_else(|| start.elapsed());
        let mut launch = job.case.launch();
        program.run(&mut launch)?;
        job.case
            .check(&launch)
            .map_err(|failure| format!("on {}, {failure}", device.full_name()))?;
        Ok(Self { device, route, program, load, launch, times: Vec::new() })
    }

    fn finish(self, job: &Job) -> Result<Route, Error> {
        let repeated =
            |failure| format!("on {}, once repeated, {failure}", self.device.full_name());
        job.case.check(&self.launch).map_err(repeated)?;
        Ok(Route {
            build_and_compile_ns: self.build_and_compile(job)?.map(|time| time.0),
            ours: Timing::of(self.times, job.work, job.unit),
            load_ns: self.load.as_nanos() as u64,
        })
    }

    fn build_and_compile(&self, job: &Job) -> Result<Option<Time>, Error> {
        let format = nvidia::format(self.route.unwrap_or_default());
        let Some(target) = self.device.target().filter(|it| it.has_format(format)) else {
            return Ok(None);
        };
        let (mut storage, mut compiler) = (vec![0; STORAGE], Compiler::new(format));
        let both = || {
            Ok(compiler
                .compile_with(&[(job.build)(&mut storage)?], target, |it| it.code().len())?)
        };
        bench::brief_time_of::<_, Error>(both).map(Some)
    }
}

/// The vendor's own code for the same work or, for the speed of memory, a copy of the input.
struct Rival<'a> {
    program: &'a dyn Program,
    launch: Launch,
    work: u64,
    times: Vec<Duration>,
}

impl<'a> Rival<'a> {
    fn new(program: &'a dyn Program, job: &Job) -> Result<Self, Error> {
        let (mut launch, mut work) = (job.case.launch(), job.work);
        if job.peer == Peer::Copy {
            let size = launch.allocations[0].bytes().len();
            launch.allocations.splice(1.., [Allocation::zeroed("copy", size)]);
            work = 2 * size as u64;
        } else {
            program.run(&mut launch)?;
            job.case.check(&launch).map_err(|failure| format!("{}: {failure}", job.peer))?;
        }
        Ok(Self { program, launch, work, times: Vec::new() })
    }
}
