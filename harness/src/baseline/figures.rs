//! The figures in each kind of report that a later run is held to.

use crate::{sg, throughput};
use serde::Deserialize;
use serde_json::Value;
use std::num::NonZero;

/// Which of `bench`'s measurements a report has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The kernel library's throughput.
    Library,
    /// The launches in files.
    Launches,
    /// Compile times and code sizes.
    Compile,
}

#[derive(Debug)]
pub(super) struct Figure {
    pub(super) name: String,
    /// What else must be the same for two to be compared.
    pub(super) size: String,
    pub(super) measure: Measure,
    pub(super) value: f64,
    pub(super) spread: f64,
    /// One that is too noisy alone is compared as part of the mean that has this name.
    pub(super) pool: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    DeviceTime,
    /// The same, from the few launches of a first look.
    FirstLook,
    HostTime,
    Instructions,
}

impl Measure {
    /// Growth below this is never a regression. A host's speed varies from one run to the next.
    pub(super) const fn least_noise(self) -> f64 {
        match self {
            Self::DeviceTime | Self::Instructions => 0.03,
            Self::FirstLook | Self::HostTime => 0.25,
        }
    }
}

impl Kind {
    /// The field by which a report of each kind is known.
    pub(crate) const MARKS: [(&str, Self); 3] = [
        ("workloads", Self::Library),
        ("left_out", Self::Launches),
        ("geometric_means", Self::Compile),
    ];

    pub(super) fn of(report: &Value) -> Option<Self> {
        Self::MARKS.into_iter().find(|(key, _)| report.get(key).is_some()).map(|(_, kind)| kind)
    }

    pub(super) const fn command(self) -> &'static str {
        match self {
            Self::Library => "bench",
            Self::Launches => "bench --from",
            Self::Compile => "bench --compile",
        }
    }

    pub(super) fn figures(self, report: &Value) -> serde_json::Result<Vec<Figure>> {
        Ok(match self {
            Self::Library => of_library(&Deserialize::deserialize(report)?),
            Self::Launches => Launches::deserialize(report)?.figures(),
            Self::Compile => Compiled::deserialize(report)?.figures(),
        })
    }
}

impl Figure {
    fn new(name: String, size: String, measure: Measure, value: f64) -> Self {
        Self { name, size, measure, value, spread: 0.0, pool: None }
    }
}

fn of_library(report: &throughput::Report) -> Vec<Figure> {
    let measure = if report.is_hardware { Measure::DeviceTime } else { Measure::HostTime };
    let rows = report.workloads.iter().flat_map(|row| [Some(row.clone()), row.via_ptx()]).flatten();
    let figure = |throughput::Row { name, size, ours, .. }| Figure {
        spread: ours.spread,
        ..Figure::new(name, size, measure, ours.median_ns as f64)
    };
    rows.map(figure).collect()
}

#[derive(Deserialize)]
struct Launches {
    kernels: Vec<Recorded>,
    /// The first release had none.
    #[serde(default)]
    launches: Vec<Launch>,
}

#[derive(Deserialize)]
struct Recorded {
    name: String,
    bytes: u64,
    ours: Option<Times>,
    cubin: Option<Times>,
}

#[derive(Deserialize)]
struct Launch {
    name: String,
    cache: Option<String>,
    variants: Vec<Variant>,
}

#[derive(Deserialize)]
struct Variant {
    label: String,
    is_finalist: bool,
    buffer_bytes: u64,
    time: Times,
    launches: NonZero<u32>,
}

#[derive(Clone, Copy, Deserialize)]
struct Times {
    median_ns: NonZero<u64>,
    spread: f64,
}

impl Times {
    fn figure(self, name: String, size: String, measure: Measure) -> Figure {
        Figure {
            spread: self.spread,
            ..Figure::new(name, size, measure, self.median_ns.get() as f64)
        }
    }
}

impl Launches {
    fn figures(self) -> Vec<Figure> {
        let recorded = self.kernels.iter().flat_map(|Recorded { name, bytes, ours, cubin }| {
            let routes = [("ptx", ours), ("cubin", cubin)].into_iter();
            routes.filter_map(move |(route, times)| {
                Some(times.as_ref()?.figure(
                    format!("{name} via {route}"),
                    format!("{bytes} bytes"),
                    Measure::DeviceTime,
                ))
            })
        });
        recorded.chain(self.launches.iter().flat_map(Launch::figures)).collect()
    }
}

impl Launch {
    /// That of the quickest variant of each size, which holds when the sweep changes. Then that of each variant, since
    /// those may do different work.
    fn figures(&self) -> Vec<Figure> {
        let mut quickest: Vec<Figure> = Vec::new();
        for figure in self.variants.iter().map(|it| self.figure(it, self.name.clone())) {
            if quickest.iter().all(|it| it.size != figure.size) {
                quickest.push(figure);
            }
        }
        let swept = self.variants.iter().filter(|it| !it.label.is_empty());
        quickest
            .into_iter()
            .chain(swept.map(|it| self.figure(it, sg::Variant::name(&self.name, &it.label))))
            .collect()
    }

    fn figure(&self, variant: &Variant, name: String) -> Figure {
        let Variant { buffer_bytes, time, launches, .. } = *variant;
        let Some(cache) = &self.cache else {
            return time.figure(name, format!("{buffer_bytes} bytes"), Measure::HostTime);
        };
        // A GPU's launches vary apart from each other, so their median varies far less than each does. Its
        // standard error is about the spread over the root of their number, and this allows three.
        let spread = time.spread * (3.0 / f64::from(launches.get()).sqrt()).min(1.0);
        let measure = if variant.is_finalist { Measure::DeviceTime } else { Measure::FirstLook };
        Times { spread, ..time }.figure(name, format!("{buffer_bytes} bytes, {cache}"), measure)
    }
}

#[derive(Deserialize)]
struct Compiled {
    target: String,
    kernels: Vec<Kernel>,
    amd: Option<Box<Self>>,
}

#[derive(Deserialize)]
struct Kernel {
    name: String,
    compile_ns: NonZero<u64>,
    cubin: Option<Cubin>,
    /// What ptxas makes of our PTX.
    sass: Option<Code>,
    /// Our AMD machine code.
    code: Option<Code>,
}

#[derive(Deserialize)]
struct Cubin {
    compile_ns: NonZero<u64>,
    sass: Code,
}

#[derive(Deserialize)]
struct Code {
    instructions: NonZero<u32>,
}

impl Compiled {
    fn figures(self) -> Vec<Figure> {
        let mut figures = self.amd.map_or(Vec::new(), |amd| amd.figures());
        for Kernel { name, compile_ns, cubin, sass, code } in self.kernels {
            let usual = (self.target.clone(), compile_ns, sass.or(code).map(|it| it.instructions));
            let cubin = cubin.map(|it| {
                (format!("{} via cubin", self.target), it.compile_ns, Some(it.sass.instructions))
            });
            for (target, time, instructions) in [Some(usual), cubin].into_iter().flatten() {
                let name = format!("{name} for {target}");
                figures.extend(instructions.map(|it| {
                    Figure::new(
                        name.clone(),
                        "instructions".into(),
                        Measure::Instructions,
                        it.get().into(),
                    )
                }));
                figures.push(Figure {
                    pool: Some(format!("compiling for {target}")),
                    ..Figure::new(name, "compile time".into(), Measure::HostTime, time.get() as f64)
                });
            }
        }
        figures
    }
}
