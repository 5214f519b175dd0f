//! Checks a workload, and then times it beside its peer.

use super::job::STORAGE;
use super::{Job, Limit, Route, Row, Timing, Workload};
use crate::bench::{self, CudaPeer, Error, LAUNCHES, ROUNDS, Time, WARM_UP};
use crate::case::Case;
use crate::device::{Device, Kept, Peer, Program};
use crate::launch::Launch;
use scopegen_runtime::Via;
use scopegen_runtime::heap::Compiler;

use std::time::{Duration, Instant};

const COPY: Limit = Limit::Vendor(Peer::Copy);

type Programs<'a> = Vec<Box<dyn Program + 'a>>;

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
        let start = Instant::now();
        let job = workload.prepare(self.device)?;
        let limit = workload.limit();
        let compiled;
        let mut runners = vec![Runner::new(self.device, &job)?];
        let route = runners[0].route;
        if let Some(ptx) = self.ptx.filter(|_| route != Some(Via::Ptx)) {
            runners.push(Runner::new(ptx, &job)?);
        }
        let peer_start = Instant::now();
        let peer = match &limit {
            Limit::Vendor(peer) => self.device.peer(*peer).map(|program| vec![program]),
            Limit::None => Err("`bench` has no peer for it".into()),
            Limit::Nvrtc(source) => {
                compiled = CudaPeer::compile(self.device, source)?;
                match &compiled {
                    Ok(peer) => {
                        Ok(job.kernels().map(|it| peer.load(it)).collect::<Result<_, _>>()?)
                    }
                    Err(absent) => Err(absent.clone()),
                }
            }
        };
        let loads = peer_start.elapsed() + runners.iter().map(|it| it.load).sum();
        let note = peer.as_ref().err().cloned();
        let mut rival = peer.ok().map(|it| Series::of_limit(&limit, it, &job)).transpose()?;
        let is_hardware = self.device.is_hardware();
        for _ in 0..if is_hardware { ROUNDS } else { 1 } {
            let mut all = runners.iter_mut().map(|it| &mut it.series).chain(&mut rival);
            all.try_for_each(|series| series.time(is_hardware))?;
        }

        let runs: Duration =
            runners.iter().map(|it| &it.series).chain(&rival).map(|it| it.running).sum();
        let routes =
            runners.into_iter().map(|it| it.finish(&job)).collect::<Result<Vec<_>, _>>()?;
        let Route { ours, build_and_compile_ns, load_ns } = routes[0];
        let theirs = rival.map(|rival| rival.finish(&job)).transpose()?;
        Ok(Row {
            name: workload.name.into(),
            unit: job.unit,
            ours,
            limit_name: limit.to_string(),
            limit: theirs,
            time_ratio: theirs.filter(|_| limit != COPY).map(|theirs| ours.over(theirs)),
            note,
            build_and_compile_ns,
            load_ns,
            host_ns: Some(start.elapsed().saturating_sub(loads + runs).as_nanos() as u64),
            route: route.map(|route| route.to_string()),
            ptx: routes.get(1).copied(),
            size: job.size,
            trials: job.trials,
        })
    }
}

/// One side's launches, and the times of all of them together.
struct Series<'a> {
    /// Whose results they are, for messages. A copy has none to check.
    checked_as: Option<String>,
    /// The launches take them in turn.
    programs: Programs<'a>,
    launches: Vec<Launch>,
    /// Their memory on a GPU. Copying it there and back for each round would take longer than all else.
    kept: Vec<Kept>,
    work: u64,
    times: Vec<Duration>,
    /// The device's time for all of them, timed or not.
    running: Duration,
}

impl<'a> Series<'a> {
    fn new(programs: Programs<'a>, cases: &[Case], work: u64) -> Self {
        let (launches, kept) = cases.iter().map(|case| (case.launch(), Kept::default())).unzip();
        Self {
            checked_as: None,
            programs,
            launches,
            kept,
            work,
            times: Vec::new(),
            running: Duration::ZERO,
        }
    }

    /// Runs the job once, and checks that.
    fn checked(name: String, programs: Programs<'a>, job: &Job) -> Result<Self, Error> {
        let mut series = Self::new(programs, &job.cases, job.work);
        series.repeat(1)?;
        job.check(series.results()?).map_err(|failure| format!("{name}, {failure}"))?;
        Ok(Self { checked_as: Some(name), ..series })
    }

    /// The peer's code for the same work or, for the speed of memory, a copy of the input.
    fn of_limit(limit: &Limit, programs: Programs<'a>, job: &Job) -> Result<Self, Error> {
        if *limit != COPY {
            return Self::checked(format!("by {limit}"), programs, job);
        }
        let input = &job.cases[0].buffers[0];
        let copy = Case { buffers: vec![input.clone(); 2], ..job.cases[0].clone() };
        Ok(Self::new(programs, &[copy], 2 * input.before.size() as u64))
    }

    /// Runs each launch `count` times, and gives the sum of their first times, of their second, and so on.
    fn repeat(&mut self, count: u32) -> Result<Vec<Duration>, Error> {
        let mut sums = vec![Duration::ZERO; count as usize];
        let launches = self.launches.iter_mut().zip(&mut self.kept);
        for (program, (launch, kept)) in self.programs.iter().cycle().zip(launches) {
            let times = program.repeat_kept(launch, kept, count)?;
            sums.iter_mut().zip(times).for_each(|(sum, time)| *sum += time);
        }
        self.running += sums.iter().sum();
        Ok(sums)
    }

    fn results(&mut self) -> Result<&[Launch], Error> {
        self.kept
            .iter()
            .zip(&mut self.launches)
            .try_for_each(|(kept, launch)| kept.fetch(launch))?;
        Ok(&self.launches)
    }

    fn time(&mut self, is_hardware: bool) -> Result<(), Error> {
        let (warm_up, timed) = if is_hardware { (WARM_UP, LAUNCHES) } else { (0, 1) };
        let sums = self.repeat(warm_up + timed)?;
        self.times.extend(&sums[warm_up as usize..]);
        Ok(())
    }

    fn finish(mut self, job: &Job) -> Result<Timing, Error> {
        if let Some(name) = self.checked_as.take() {
            job.check(self.results()?).map_err(|it| format!("{name}, once repeated, {it}"))?;
        }
        Ok(Timing::of(self.times, self.work, job.unit))
    }
}

/// Our kernels, by one route.
struct Runner<'a> {
    device: &'a dyn Device,
    route: Option<Via>,
    load: Duration,
    series: Series<'a>,
}

impl<'a> Runner<'a> {
    fn new(device: &'a dyn Device, job: &'a Job) -> Result<Self, Error> {
        let (mut programs, mut load) = (Vec::new(), Duration::ZERO);
        for kernel in job.kernels() {
            let start = Instant::now();
            let program = device.load(&kernel)?;
            load += program.load_time().unwrap_or_else(|| start.elapsed());
            programs.push(program);
        }
        let route = device.take_route();
        let series = Series::checked(format!("on {}", device.full_name()), programs, job)?;
        Ok(Self { device, route, load, series })
    }

    fn finish(self, job: &Job) -> Result<Route, Error> {
        Ok(Route {
            build_and_compile_ns: self.build_and_compile(job)?.map(|time| time.0),
            ours: self.series.finish(job)?,
            load_ns: self.load.as_nanos() as u64,
        })
    }

    fn build_and_compile(&self, job: &Job) -> Result<Option<Time>, Error> {
        let format = self.route.unwrap_or_default().format();
        let Some(target) = self.device.target().filter(|it| it.has_format(format)) else {
            return Ok(None);
        };
        let (mut storage, mut compiler) = (vec![0; STORAGE], Compiler::new(format));
        let both = || {
            job.builds.iter().try_fold(0, |bytes, build| {
                let kernels = [build(&mut storage)?];
                Ok(bytes + compiler.compile_with(&kernels, target, |it| it.code().len())?)
            })
        };
        bench::brief_time_of::<_, Error>(both).map(Some)
    }
}
