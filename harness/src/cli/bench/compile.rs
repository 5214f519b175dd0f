//! `scopegen bench --compile`.

use super::table::Table;
use super::{Error, Findings, Format};
use scopegen_harness::bench::{self, BUILD_CAVEAT, Bench, Subject, Summary};
use scopegen_harness::report::Record;
use scopegen_runtime::Via;
use std::io::{self, Write};
use std::time::Instant;

const METHOD: &str = "\
All figures come from this one run, on one thread. Means are geometric.
build: the builder, the importer (CubeCL's IR already in memory) or the .sg parser, to verified IR.
compile: finished IR to final PTX, verification included, when each kernel is compiled once, in turn. \
It is the median of 5 to 51 such rounds.
warm: the same when one kernel is compiled again and again. CubeCL: its IR to CUDA C++ text. These two \
and build are medians of 5 to 301 such runs, and are compared with each other.
NVRTC: CUDA C++ to PTX for the virtual architecture, so without ptxas; default options, except that \
it fuses and approximates only where the kernel allows; its cache off and its start-up not counted.
instrs, registers: what ptxas makes of each one's PTX, not counting NOPs; the ratio is ours over NVRTC's.
memory: IR, the smallest workspace and the smallest output buffer.
first result: compile, load, launch and wait, with the context made, the buffers on the GPU, the \
JIT warm and the driver's cache off. Every result is checked, so CubeCL's locals are zeroed for it. \
The fraction is ours over each kernel's faster NVRTC route.
In the table of cubins, compile and NVRTC end at machine code, and ptxas's is what it makes of our PTX. \
Fastest is the best of NVRTC's four routes for each kernel: to PTX or a cubin, with and without --Ofast-compile=max.
A first result leaves out making the context, a warm driver cache, and loading behind running kernels.
NVRTC and first results are medians of 3 runs, or the best of fewer once they pass 0.2 s.";

const AMD_METHOD: &str = "\
All figures come from this one run, on one thread. Means are geometric. No code is run.
build: the builder, the importer (CubeCL's IR already in memory) or the .sg parser, to verified IR.
compile: finished IR to a code object that is ready to load, verification included, when each \
kernel is compiled once, in turn. It is the median of 5 to 51 such rounds.
warm: the same when one kernel is compiled again and again. It and build are medians of 5 to 301 such runs.
LLVM: its optimiser and code generator at -O2, in this process and warm, on our LLVM IR for the same \
kernel. Parsing that IR, making the target machine and linking are not counted. It is processor \
time, the median of 3 runs, or the best of fewer once they pass 0.2 s.
instrs: every instruction in the listing, waits and padding included; the ratio is ours over LLVM's.
VGPRs: the vector registers of a lane, accumulation registers included.
memory: IR, the smallest workspace and the smallest output buffer.";

const AMD_TARGET: &str = "gfx942";

/// Measures for the first target and, if `adds_amd`, for an AMD chip too.
pub(super) fn measure(
    first: &Bench,
    adds_amd: bool,
    subjects: &[Subject],
    format: Format,
    findings: &mut Findings,
) -> Result<(), Error> {
    if !first.target().has_format(scopegen::Format::Native) {
        return Err(Error::usage(format!("only LLVM writes machine code for {}", first.target())));
    }
    let (mut report, summary) = measure_for_target(first, subjects, format, findings)?;
    let mut summaries = vec![(first.target(), summary)];
    if adds_amd && !first.is_amd() {
        let amd = Bench::start(None, AMD_TARGET.parse().ok(), Via::Native)?;
        if format == Format::Table {
            writeln!(io::stdout())?;
        }
        let (amd_report, summary) = measure_for_target(&amd, subjects, format, findings)?;
        report["amd"] = amd_report;
        summaries.push((amd.target(), summary));
    }
    (findings.report.details, findings.chart) = (report, bench::chart(&summaries));
    Ok(())
}

/// Measures every kernel for one target, prints the table if one is wanted, and gives the JSON
/// and the means.
fn measure_for_target(
    bench: &Bench,
    subjects: &[Subject],
    format: Format,
    findings: &mut Findings,
) -> io::Result<(serde_json::Value, Summary)> {
    let table = (format == Format::Table).then(|| Table::new(bench, subjects));
    table.iter().try_for_each(Table::print_heading)?;
    let (mut rows, mut start) = (Vec::new(), Instant::now());
    for (subject, row) in subjects.iter().zip(bench.measure(subjects)) {
        let name = format!("{} for {}", subject.name(), bench.target());
        let time = std::mem::replace(&mut start, Instant::now()).elapsed();
        match row {
            Ok(row) => {
                table.iter().try_for_each(|table| table.print_row(&row))?;
                let (output, details) = (row.compile.to_string(), serde_json::json!(row));
                findings.add(&name, time, |it| Record { output, details, ..it });
                rows.push(row);
            }
            Err(error) => findings.add(&name, time, |it| it.failed(format!("{name}: {error}"))),
        }
    }
    table.iter().try_for_each(|table| table.print_summary(&rows))?;
    let summary = Summary::of(&rows);
    let report = serde_json::json!({
        "target": bench.target().name(),
        "nvrtc": bench.nvrtc().ok(),
        "ptxas": bench.ptxas().ok(),
        "llvm": bench.llvm().ok(),
        "device": bench.gpu().ok(),
        "caveats": caveats(bench),
        "method": method(bench),
        "kernels": rows,
        "geometric_means": summary,
    });
    Ok((report, summary))
}

pub(super) fn method(bench: &Bench) -> &'static str {
    if bench.is_amd() { AMD_METHOD } else { METHOD }
}

/// What the run lacks, and what has so far made its times unfit to quote.
pub(super) fn caveats(bench: &Bench) -> Vec<String> {
    let lacking = if bench.is_amd() {
        [bench.llvm().err().map(|why| format!("LLVM is absent: {why}.")), None, None]
    } else {
        [
            bench.nvrtc().err().map(|why| format!("NVRTC is absent: {why}.")),
            bench.ptxas().err().map(|why| format!("ptxas is absent: {why}.")),
            bench.gpu().err().map(|why| format!("No time to first result: {why}.")),
        ]
    };
    let unfit = [BUILD_CAVEAT.map(String::from), bench.interference()];
    lacking.into_iter().chain(unfit).flatten().collect()
}
