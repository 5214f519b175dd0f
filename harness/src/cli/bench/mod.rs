//! `scopegen bench --compile`.

mod table;

use super::Error;
use clap::{Args, ValueEnum};
use scopegen::Target;
use scopegen_harness::bench::{self, Row, Subject, Summary};
use scopegen_harness::source;
use std::io::{self, Write};
use std::path::PathBuf;
use table::Table;

const METHOD: &str = "\
All figures come from this one run, on one thread. Means are geometric.
build: the builder, the importer (CubeCL's IR already in memory) or the .sg parser, to verified IR.
compile: finished IR to final PTX, verification included. CubeCL: its IR to CUDA C++ text. These \
three are medians of 5 to 301 warm runs.
NVRTC: CUDA C++ to PTX for the virtual architecture, so without ptxas; default options, except that \
it fuses and approximates only where the kernel allows; its cache off and its start-up not counted.
memory: IR, the smallest workspace and the smallest output buffer.
first result: compile, load, launch and wait, with the context made, the buffers on the GPU, the \
JIT warm and the driver's cache off. Every result is checked, so CubeCL's locals are zeroed for it. \
The fraction is ours over each kernel's faster NVRTC route.
NVRTC and first results are medians of 3 runs, or the best of fewer once they pass 0.2 s.";

#[derive(Debug, Args)]
pub(super) struct Bench {
    /// Only the kernels whose names contain this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Time compilation
    #[arg(long, required = true)]
    compile: bool,
    /// The .sg and CubeCL files at PATH instead of the bundled kernels. May be repeated
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// The chip to compile for. By default the GPU's, or sm_90
    #[arg(long, short)]
    target: Option<Target>,
    /// The GPU for time to first result, or cpu for none. By default any GPU that is present
    #[arg(long)]
    device: Option<String>,
    /// How to print the results
    #[arg(long, default_value = "table")]
    format: Format,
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
        let (subjects, mut failures) = self.subjects()?;
        let bench = bench::Bench::start(self.device.as_deref(), self.target)?;
        let table = (self.format == Format::Table).then(|| Table::new(&bench, &subjects));
        table.iter().try_for_each(Table::print_heading)?;

        let mut rows = Vec::new();
        for subject in &subjects {
            match bench.measure(subject) {
                Ok(row) => {
                    table.iter().try_for_each(|table| table.print_row(&row))?;
                    rows.push(row);
                }
                Err(error) => failures.push(format!("{}: {error}", subject.name())),
            }
        }
        match table {
            Some(table) => table.print_summary(&rows)?,
            None => print_json(&bench, &rows, &failures)?,
        }
        if failures.is_empty() {
            return Ok(());
        }
        Err(Error::input(format!("not every kernel was measured:\n{}", failures.join("\n"))))
    }

    /// The kernels that the filter picks, and what is wrong with each file that cannot be read.
    fn subjects(&self) -> Result<(Vec<Subject>, Vec<String>), Error> {
        let (mut subjects, mut failures) = (Vec::new(), Vec::new());
        if self.from.is_empty() {
            subjects.extend(Subject::bundled().filter(|it| it.name().contains(&self.filter)));
        }
        for path in &self.from {
            let files = source::find(path).map_err(Error::input)?;
            if files.is_empty() {
                return Err(Error::in_file(path, "it holds no .sg or .launch.json file"));
            }
            for file in files.iter().filter(|it| Subject::name_of(it).contains(&self.filter)) {
                match Subject::read(file) {
                    Ok(subject) => subjects.push(subject),
                    Err(error) => failures.push(error.to_string()),
                }
            }
        }
        match (subjects.is_empty(), failures.is_empty()) {
            (true, true) => Err(Error::input(format!("no kernel's name has `{}`", self.filter))),
            (true, false) => Err(Error::input(failures.join("\n"))),
            (false, _) => Ok((subjects, failures)),
        }
    }
}

fn print_json(bench: &bench::Bench, rows: &[Row], failures: &[String]) -> io::Result<()> {
    let report = serde_json::json!({
        "version": 1,
        "target": bench.target().name(),
        "nvrtc": bench.nvrtc().ok(),
        "device": bench.gpu().ok(),
        "caveats": caveats(bench),
        "method": METHOD,
        "kernels": rows,
        "geometric_means": Summary::of(rows),
        "failures": failures,
    });
    writeln!(io::stdout(), "{report:#}")
}

/// What the run lacks.
fn caveats(bench: &bench::Bench) -> Vec<String> {
    let nvrtc = bench.nvrtc().err().map(|why| format!("NVRTC is absent: {why}."));
    let gpu = bench.gpu().err().map(|why| format!("No time to first result: {why}."));
    nvrtc.into_iter().chain(gpu).chain(bench::BUILD_CAVEAT.map(String::from)).collect()
}
