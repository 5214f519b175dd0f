//! `scopegen bench`, without `--compile` or `--from`.

use super::{Error, Findings, Format, unmatched};
use scopegen_harness::bench::Time;
use scopegen_harness::device::{self, Device};
use scopegen_harness::report::Record;
use scopegen_harness::throughput::{Meter, Report, Row, WORKLOADS};
use scopegen_runtime::Via;
use serde_json::json;
use std::io::Write;
use std::time::Instant;

const METHOD: &str = "\
Each result is checked on random data, before and after it is timed. On a GPU a time is the median of \
60 warm launches between device events, taken in turns with the limit's and the other route's, and the spread is half the \
distance from the 10th to the 90th percentile. Bytes count as read plus written. A workload of several launches takes the sum of their times.
ratio: our time over that of a peer, which does the same work.
compile: building, scheduling and compiling, warm. load: the driver's first load, with its cache off.";

/// Prints the table as it goes.
pub(super) fn measure(
    device: &dyn Device,
    filter: &str,
    format: Format,
    findings: &mut Findings,
) -> Result<(), Error> {
    let workloads: Vec<_> = WORKLOADS.iter().filter(|it| it.name.contains(filter)).collect();
    if workloads.is_empty() {
        return Err(unmatched("workload", filter));
    }
    // A device that was given a route has no name with a second one.
    let has_cubins = device.is_hardware() && device.route() == Some(Via::Cubin);
    let ptx = has_cubins.then(|| device::open(&Via::Ptx.name(device.name())).ok()).flatten();
    let (meter, out) = (Meter { device, ptx: ptx.as_deref() }, &mut format.tables());
    writeln!(out, "on {}: {}", device.name(), device.description())?;
    if !device.is_hardware() {
        writeln!(out, "This is not a GPU: the sizes are small, and the times say nothing of one.")?;
    }
    let titles =
        ["workload", "size", "time", "spread", "rate", "of limit", "limit", "compile", "load"];
    writeln!(out, "\n{}", line(titles.map(String::from)))?;
    let mut report = Report::new(device);
    for workload in workloads {
        let (name, start) = (workload.name, Instant::now());
        if let Some(reason) = workload.reason_to_skip(device) {
            writeln!(out, "{name:<28} skipped: {reason}")?;
            findings.add(name, start.elapsed(), |it| it.ignored(reason));
            continue;
        }
        match meter.measure(workload) {
            Ok(row) => {
                writeln!(out, "{}", line(cells(&row)))?;
                let mut others = ptx_cells(&row).into_iter().chain(peer_cells(&row));
                others.try_for_each(|it| writeln!(out, "{}", line(it).trim_end()))?;
                if let Some(winner) = row.trials.first() {
                    writeln!(out, "  fastest of {}: {}", row.trials.len(), winner.parameters)?;
                }
                let (route, output) = (row.route.clone(), Time(row.ours.median_ns).to_string());
                findings.add(name, start.elapsed(), |it| Record {
                    route,
                    output,
                    details: json!(row),
                    ..it
                });
                report.workloads.push(row);
            }
            Err(error) => {
                findings.add(name, start.elapsed(), |it| it.failed(format!("{name}: {error}")))
            }
        }
    }
    if let Some((count, mean)) = report.mean_of_searched() {
        writeln!(out, "The geometric mean of {count} shapes is {mean:.1}% of the limit.")?;
    }
    let mut notes: Vec<_> = report.workloads.iter().filter_map(|row| row.note.as_deref()).collect();
    notes.dedup();
    notes.iter().try_for_each(|note| writeln!(out, "No limit: {note}."))?;
    writeln!(out, "\n{METHOD}")?;
    if report.workloads.is_empty() && findings.failures().is_empty() {
        return Err(Error::input("nothing was measured: every workload was skipped"));
    }
    (findings.report.details, findings.chart) = (json!(report), report.chart());
    Ok(())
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
        "{name:<28} {size:<16} {time:>9} {spread:>7} {rate:>12} {share:>9} {limit:>17} {compile:>9} {load:>9}"
    )
}
