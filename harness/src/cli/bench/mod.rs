//! `scopegen bench`: its arguments, which measurement they ask for, and what becomes of the findings.

mod baseline;
mod compile;
mod files;
mod findings;
mod launches;
mod run_time;
mod table;
mod throughput;

use super::output::{self, Output};
use super::{Error, KernelOptions, reports};
use baseline::Stored;
use clap::{Args, ValueEnum};
use files::Files;
use findings::Findings;
use scopegen::Target;
use scopegen_harness::baseline::{Kind, VERSION};
use scopegen_harness::bench::sweep::Cache;
use scopegen_harness::bench::{self, Subject};
use scopegen_harness::definitions::Definitions;
use scopegen_harness::device::{self, Device};
use scopegen_harness::report::{self, Environment, Outcome};
use scopegen_harness::{chart, file, source};
use scopegen_runtime::Via;
use serde_json::json;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug, Args)]
pub(super) struct Bench {
    /// Only the kernels or launches whose names contain this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Time compilation, instead of the kernels' throughput
    #[arg(long)]
    compile: bool,
    /// Time the launches in the .sg and CubeCL files at PATH, or with --compile their compilation, instead of the
    /// bundled kernels. May be repeated
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// What a GPU's caches hold when a launch in a .sg file starts [default: cold]
    #[arg(long, requires = "from", conflicts_with = "compile", ignore_case = true)]
    cache: Option<Cache>,
    /// What decides the random data of a launch in a .sg file [default: 0]
    #[arg(long, requires = "from", conflicts_with = "compile")]
    seed: Option<u64>,
    /// The one chip to compile for. By default the GPU's or sm_90, and then gfx942
    #[arg(long, short, requires = "compile")]
    target: Option<Target>,
    /// Where to run kernels. By default any GPU that is present
    #[arg(long)]
    device: Option<String>,
    /// The one route to measure. By default our cubins are measured beside our PTX
    #[arg(long, default_value = "native", hide_default_value = true, ignore_case = true)]
    via: Via,
    /// How to print the results
    #[arg(long, default_value = "table", ignore_case = true)]
    format: Format,
    /// Also draw the results, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// Compare with this report of --json or `--format json`, and fail if anything has become slower
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    reports: report::Flags,
    #[command(flatten)]
    definitions: Definitions,
    #[command(flatten)]
    options: KernelOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Json,
}

impl Format {
    /// Where the tables go.
    fn tables(self) -> Box<dyn Write> {
        if self == Self::Table { Box::new(io::stdout()) } else { Box::new(io::stderr()) }
    }
}

/// What runs the kernels or, for `--compile`, stands beside the compiler.
enum Means {
    Device(Arc<dyn Device>),
    Tools(Box<bench::Bench>),
}

impl Bench {
    pub(super) fn run(&self) -> Result<(), Error> {
        // SAFETY: there is no other thread until the driver starts one.
        unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };
        let others = [("--chart", self.chart.as_deref()), ("--baseline", self.baseline.as_deref())];
        let reports = self.reports.clear("bench", &others)?;
        self.chart.iter().try_for_each(|path| output::check(Output::Other, path, None))?;
        let kind = self.kind()?;
        let baseline = self.baseline.as_deref().map(Stored::read).transpose()?;
        let files = Files::find(&self.from, &self.definitions)?;

        let means = self.means(kind)?;
        let environment = match &means {
            Means::Device(device) => Environment::of(&**device),
            Means::Tools(tools) => tools.environment(),
        };
        baseline.iter().try_for_each(|it| it.check(kind, &environment.device.description))?;
        let mut findings = Findings::new(environment);
        match &means {
            Means::Device(device) if kind == Kind::Library => {
                throughput::measure(&**device, &self.filter, self.format, &mut findings)
            }
            Means::Device(device) => self.time_files(&**device, &files, &mut findings),
            Means::Tools(tools) => self.time_compiling(tools, &files, &mut findings),
        }?;
        let result = self.publish(&mut findings, baseline.as_ref());
        reports::conclude(reports, findings.report, result)?
    }

    fn kind(&self) -> Result<Kind, Error> {
        let KernelOptions { unchecked, contract, fast_math } = self.options;
        match (self.compile, self.from.is_empty()) {
            (true, _) => Ok(Kind::Compile),
            (false, false) => Ok(Kind::Launches),
            _ if unchecked || contract || fast_math => {
                Err(Error::usage("a kernel's options need --compile or --from"))
            }
            _ => Ok(Kind::Library),
        }
    }

    fn means(&self, kind: Kind) -> Result<Means, Error> {
        let (name, via) = (self.device.as_deref(), self.via);
        Ok(match (name, via) {
            _ if kind == Kind::Compile => {
                Means::Tools(bench::Bench::start(name, self.target, via)?.into())
            }
            (None, Via::Native) => Means::Device(device::best()),
            (None, Via::Llvm) => Means::Device(device::open(&via.name("hip"))?),
            _ => Means::Device(device::open(&via.name(name.unwrap_or("cuda")))?),
        })
    }

    fn time_compiling(
        &self,
        tools: &bench::Bench,
        files: &Files,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let mut subjects = self.subjects(files.all(), findings);
        if self.from.is_empty() {
            subjects.extend(Subject::bundled().filter(|it| it.name().contains(&self.filter)));
        }
        if subjects.is_empty() {
            return findings.verdict().and(Err(unmatched("kernel", &self.filter)));
        }
        self.set_options(&mut subjects);
        compile::measure(tools, self.target.is_none(), &subjects, self.format, findings)
    }

    /// The launches in `.sg` files as they are written, and then the recorded ones of CubeCL beside NVRTC.
    fn time_files(
        &self,
        device: &dyn Device,
        files: &Files,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        findings.report.details = json!({"kernels": [], "left_out": [], "launches": [], "caveats": [], "device": null, "nvrtc": null});
        let mut bars = Vec::new();
        if !files.texts.is_empty() {
            bars = launches::measure(self, device, &files.texts, findings)?;
        }
        let mut subjects = self.subjects(files.recorded.iter(), findings);
        if !subjects.is_empty() {
            self.set_options(&mut subjects);
            let tools = bench::Bench::start(self.device.as_deref(), None, self.via)?;
            bars.extend(run_time::measure(&tools, &subjects, self.format, findings)?);
        } else if findings.report.tests.is_empty() {
            return Err(unmatched("kernel", &self.filter));
        } else if findings.report.tests.iter().all(|it| it.outcome != Outcome::Passed)
            && findings.unreadable == findings.failures().len()
        {
            return findings
                .verdict()
                .and(Err(Error::input("nothing was measured: no launch can be timed")));
        }
        let title =
            format!("Speed beside the quickest variant or NVRTC, on {}", device.description());
        findings.chart = chart::draw(&title, &bars, &[1.0]);
        Ok(())
    }

    /// The kernels in those of the files that can be read.
    fn subjects<'a>(
        &self,
        files: impl Iterator<Item = &'a files::File>,
        findings: &mut Findings,
    ) -> Vec<Subject> {
        let read = |file: &files::File| {
            Subject::read(&file.path, &self.definitions).map_err(|error| {
                let in_full = error.downcast_ref().map(source::Error::in_full);
                findings.add_unreadable(
                    &file.path,
                    in_full.unwrap_or_else(|| file::printable(error.to_string())),
                );
            })
        };
        files.filter(|it| it.name.contains(&self.filter)).flat_map(read).collect()
    }

    fn set_options(&self, subjects: &mut [Subject]) {
        subjects
            .iter_mut()
            .for_each(|it| it.set_options(self.options.apply(it.kernel()).options()));
    }

    /// Prints, draws and compares what was measured. The inner result is the verdict on it.
    fn publish(
        &self,
        findings: &mut Findings,
        baseline: Option<&Stored<'_>>,
    ) -> Result<Result<(), Error>, Error> {
        findings.report.environment.read_clocks();
        let details = json!({"version": VERSION, "environment": findings.report.environment, "failures": findings.failures()});
        findings.describe(details);
        let compared =
            baseline.map_or(Ok(()), |it| it.compare(&self.filter, self.format, findings));
        if self.format == Format::Json {
            writeln!(io::stdout(), "{:#}", findings.report.details)?;
        }
        self.chart.iter().try_for_each(|path| output::write(path, findings.chart.as_bytes()))?;
        // A wrong result matters more than a baseline that has nothing in common with the rest.
        let verdict = findings.verdict();
        if verdict.is_ok() { compared.map(Ok) } else { Ok(verdict) }
    }
}

fn unmatched(subject: &str, filter: &str) -> Error {
    let hint = Path::new(filter).exists().then(|| format!("; to time files, use --from {filter}"));
    Error::input(format!("no {subject}'s name has `{filter}`{}", hint.unwrap_or_default()))
}
