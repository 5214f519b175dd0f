//! `scopegen bench`: its arguments, and which of its three measurements they ask for.

mod compile;
mod run_time;
mod table;
mod throughput;

use super::output::{self, Output};
use super::{Error, KernelOptions};
use clap::{Args, ValueEnum};
use scopegen::Target;
use scopegen_harness::bench::{self, Subject};
use scopegen_harness::definitions::Definitions;
use scopegen_harness::file::printable;
use scopegen_harness::source;
use scopegen_runtime::Via;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(Debug, Args)]
pub(super) struct Bench {
    /// Only the kernels whose names contain this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Time compilation, instead of the kernels' throughput
    #[arg(long)]
    compile: bool,
    /// The .sg and CubeCL files at PATH instead of the bundled kernels. Without --compile, time
    /// their recorded launches, enlarged, beside NVRTC's. May be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "baseline")]
    from: Vec<PathBuf>,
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
    #[command(flatten)]
    definitions: Definitions,
    #[command(flatten)]
    options: KernelOptions,
    #[command(flatten)]
    throughput: throughput::Throughput,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Json,
}

impl Bench {
    pub(super) fn run(&self) -> Result<(), Error> {
        // SAFETY: there is no other thread until the driver starts one.
        unsafe { std::env::set_var("CUDA_CACHE_DISABLE", "1") };
        self.chart.iter().try_for_each(|path| output::check(Output::Other, path, None))?;
        if !self.compile && self.from.is_empty() {
            let KernelOptions { unchecked, contract, fast_math } = self.options;
            if unchecked || contract || fast_math {
                return Err(Error::usage("a kernel's options need --compile or --from"));
            }
            let (device, chart) = (self.device.as_deref(), self.chart.as_deref());
            self.definitions.check(&self.from).map_err(Error::input)?;
            return self.throughput.run(&self.filter, (device, self.via), self.format, chart);
        }
        if !self.compile && self.chart.is_some() {
            return Err(Error::usage("with --from, --chart needs --compile"));
        }
        let (subjects, mut failures) = self.subjects()?;
        let unreadable = failures.len();
        let first = bench::Bench::start(self.device.as_deref(), self.target, self.via)?;
        let (mut report, summaries) = if self.compile {
            compile::measure(&first, self.target.is_none(), &subjects, self.format, &mut failures)?
        } else {
            (run_time::measure(&first, &subjects, self.format, &mut failures)?, Vec::new())
        };
        if self.format == Format::Json {
            (report["version"], report["failures"]) = (1.into(), failures.clone().into());
            writeln!(io::stdout(), "{report:#}")?;
        }
        if let Some(path) = &self.chart {
            output::write(path, bench::chart(&summaries).as_bytes())?;
        }
        if failures.is_empty() {
            return Ok(());
        }
        let error = if failures.len() > unreadable { Error::failed } else { Error::input };
        Err(error(format!("not every kernel was measured:\n{}", failures.join("\n"))))
    }

    /// The kernels that the filter picks, and what is wrong with each file that cannot be read.
    fn subjects(&self) -> Result<(Vec<Subject>, Vec<String>), Error> {
        let (mut subjects, mut failures) = (Vec::new(), Vec::new());
        if self.from.is_empty() {
            subjects.extend(Subject::bundled().filter(|it| it.name().contains(&self.filter)));
        }
        let files = self
            .from
            .iter()
            .map(|path| source::find(path))
            .collect::<Result<Vec<_>, _>>()
            .map_err(Error::input)?;
        self.definitions.check(&files.concat()).map_err(Error::input)?;
        for (path, files) in self.from.iter().zip(files) {
            if files.is_empty() {
                return Err(Error::in_file(path, "it holds no .sg or .launch.json file"));
            }
            for file in files.iter().filter(|it| Subject::name_of(it).contains(&self.filter)) {
                match Subject::read(file, &self.definitions) {
                    Ok(subject) => subjects.push(subject),
                    Err(error) => failures.push(
                        error
                            .downcast_ref()
                            .map_or_else(|| printable(error.to_string()), source::Error::in_full),
                    ),
                }
            }
        }
        for subject in &mut subjects {
            subject.set_options(self.options.apply(subject.kernel()).options());
        }
        match (subjects.is_empty(), failures.is_empty()) {
            (true, true) => Err(unmatched("kernel", &self.filter)),
            (true, false) => Err(Error::input(failures.join("\n"))),
            (false, _) => Ok((subjects, failures)),
        }
    }
}

fn unmatched(subject: &str, filter: &str) -> Error {
    let hint = Path::new(filter).exists().then(|| format!("; to time files, use --from {filter}"));
    Error::input(format!("no {subject}'s name has `{filter}`{}", hint.unwrap_or_default()))
}
