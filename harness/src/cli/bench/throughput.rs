//! `scopegen bench`, without `--compile`.

use super::{Error, Format, unmatched};
use crate::cli::output;
use clap::Args;
use scopegen_harness::bench::Time;
use scopegen_harness::device::{self, Device};
use scopegen_harness::file;
use scopegen_harness::throughput::{Meter, Report, Row, WORKLOADS, Workload};
use scopegen_runtime::Via;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const METHOD: &str = "\
Each result is checked on random data, before and after it is timed. On a GPU a time is the median of \
60 warm launches between device events, taken in turns with the limit's and the other route's, and the spread is half the \
distance from the 10th to the 90th percentile. Bytes count as read plus written. A workload of several launches takes the sum of their times.
ratio: our time over that of a peer, which does the same work.
compile: building, scheduling and compiling, warm. load: the driver's first load, with its cache off.";

#[derive(Debug, Args)]
pub(super) struct Throughput {
    /// Fail if a workload is slower than in this report of `--format json`
    #[arg(long, value_name = "FILE", conflicts_with = "compile")]
    baseline: Option<PathBuf>,
}

impl Throughput {
    pub(super) fn run(
        &self,
        filter: &str,
        (name, via): (Option<&str>, Via),
        format: Format,
        chart: Option<&Path>,
    ) -> Result<(), Error> {
        if chart.zip(self.baseline.as_deref()).is_some_and(|(a, b)| file::is_same(a, b)) {
            return Err(Error::usage("--chart and --baseline must name different files"));
        }
        let device = match (name, via) {
            (None, Via::Native) => device::best(),
            (None, Via::Llvm) => device::open(&via.name("hip"))?,
            (name, _) => device::open(&via.name(name.unwrap_or("cuda")))?,
        };
        // A device that was given a route has no name with a second one.
        let has_cubins = device.is_hardware() && device.route() == Some(Via::Cubin);
        let ptx = has_cubins.then(|| device::open(&Via::Ptx.name(device.name())).ok()).flatten();
        let meter = Meter { device: &*device, ptx: ptx.as_deref() };
        let baseline =
            self.baseline.as_deref().map(|path| Ok::<_, Error>((path, read(path, &*device)?)));
        let baseline = baseline.transpose()?;
        let workloads: Vec<_> = WORKLOADS.iter().filter(|it| it.name.contains(filter)).collect();
        if workloads.is_empty() {
            return Err(unmatched("workload", filter));
        }

        let (report, mut failures) = match format {
            Format::Table => measure(meter, &workloads, &mut io::stdout())?,
            Format::Json => measure(meter, &workloads, &mut io::stderr())?,
        };
        if report.workloads.is_empty() && failures.is_empty() {
            return Err(Error::input("nothing was measured: every workload was skipped"));
        }
        if format == Format::Json {
            writeln!(io::stdout(), "{:#}", serde_json::json!(report))?;
        }
        if let Some(path) = chart {
            output::write(path, report.chart().as_bytes())?;
        }
        if let Some((path, baseline)) = baseline {
            for line in report.not_compared(&baseline, filter) {
                writeln!(io::stderr(), "not compared: {}", file::printable(line))?;
            }
            match report.regressions(&baseline) {
                Err(why) if failures.is_empty() => return Err(Error::in_file(path, why)),
                regressions => failures.extend(regressions.unwrap_or_default()),
            }
        }
        if failures.is_empty() { Ok(()) } else { Err(Error::failed(failures.join("\n"))) }
    }
}

/// A baseline, which must come from the same model of device.
fn read(path: &Path, device: &dyn Device) -> Result<Report, Error> {
    let json = file::read_text(path).map_err(|error| Error::in_file(path, error))?;
    let baseline = Report::from_json(&json).map_err(|error| Error::in_file(path, error))?;
    // What follows the model, such as the driver, is fair to compare across.
    if baseline.device.split(',').next() != device.description().split(',').next() {
        let other = format!("it is from {}, not {}", baseline.device, device.description());
        return Err(Error::in_file(path, other));
    }
    Ok(baseline)
}

/// Prints the table as it goes. Gives the report, and what went wrong.
fn measure(
    meter @ Meter { device, .. }: Meter<'_>,
    workloads: &[&Workload],
    out: &mut dyn Write,
) -> io::Result<(Report, Vec<String>)> {
    writeln!(out, "on {}: {}", device.name(), device.description())?;
    if !device.is_hardware() {
        writeln!(out, "This is not a GPU: the sizes are small, and the times say nothing of one.")?;
    }
    let titles =
        ["workload", "size", "time", "spread", "rate", "of limit", "limit", "compile", "load"];
    writeln!(out, "\n{}", line(titles.map(String::from)))?;
    let (mut report, mut failures) = (Report::new(device), Vec::new());
    for workload in workloads {
        if let Some(reason) = workload.reason_to_skip(device) {
            writeln!(out, "{:<28} skipped: {reason}", workload.name)?;
            continue;
        }
        match meter.measure(workload) {
            Ok(row) => {
                writeln!(out, "{}", line(cells(&row)))?;
                let mut others = ptx_cells(&row).into_iter().chain(peer_cells(&row));
                others.try_for_each(|it| writeln!(out, "{}", line(it).trim_end()))?;
                report.workloads.push(row);
            }
            Err(error) => failures.push(format!("{}: {error}", workload.name)),
        }
    }
    let mut notes: Vec<_> = report.workloads.iter().filter_map(|row| row.note.as_deref()).collect();
    notes.dedup();
    notes.iter().try_for_each(|note| writeln!(out, "No limit: {note}."))?;
    writeln!(out, "\n{METHOD}")?;
    Ok((report, failures))
}

fn cells(row: &Row) -> [String; 9] {
    let or_dash = |cell: Option<String>| cell.unwrap_or("-".into());
    [
        row.route.as_ref().map_or(row.name.clone(), |route| format!("{} ({route})", row.name)),
        row.size.clone(),
        Time(row.ours.median_ns).to_string(),
        format!("±{:.1}%", 100.0 * row.ours.spread),
        format!("{:.0} {}", row.ours.rate, row.unit),
        or_dash(row.percent_of_limit().map(|it| format!("{it:.1}%"))),
        or_dash(row.limit.map(|limit| format!("{} {:.0}", row.limit_name, limit.rate))),
        or_dash(row.build_and_compile_ns.map(|it| Time(it).to_string())),
        Time(row.load_ns).to_string(),
    ]
}

/// The same workload through PTX, with its time over the row's in place of the size.
fn ptx_cells(row: &Row) -> Option<[String; 9]> {
    let ptx = row.via_ptx()?;
    let size = format!("{:.3} as long", ptx.ours.over(row.ours));
    Some(cells(&Row { name: "  the same".into(), size, ..ptx }))
}

/// The peer that does the same work, with the ratio in place of the size.
fn peer_cells(row: &Row) -> Option<[String; 9]> {
    let (name, size) =
        (format!("  its peer ({})", row.limit_name), format!("ratio {:.3}", row.time_ratio?));
    let mut cells = cells(&Row { name, size, ours: row.limit?, route: None, ..row.clone() });
    cells[5..].fill(String::new());
    Some(cells)
}

fn line([name, size, time, spread, rate, share, limit, compile, load]: [String; 9]) -> String {
    format!(
        "{name:<28} {size:<15} {time:>9} {spread:>7} {rate:>12} {share:>9} {limit:>17} {compile:>9} {load:>9}"
    )
}
