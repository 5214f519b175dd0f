//! `scopegen bench --from`, on CubeCL's recorded launches.

use super::{Findings, Format};
use scopegen_harness::bench::{BUILD_CAVEAT, Bench, Mean, RunTime, Subject, Time, Untimed};
use scopegen_harness::chart::Bar;
use scopegen_harness::report::Record;
use scopegen_harness::throughput::Timing;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};

const METHOD: &str = "\
Each recorded launch is repeated along its tensors' first dimension, to at least 128 MiB and 2^18 \
threads. A kernel takes part if, for a few copies, the interpreter gives the recorded results in each.
NVRTC compiles CubeCL's CUDA C++ with its locals zeroed; default options, except that it fuses and \
approximates only where the kernel allows. The driver's JIT finishes both compilers' PTX; cubin is our own machine code.
After the first launch all copies must be alike, and each route's within tolerance of the recorded results.
A time is the median of 60 warm launches between device events, in turns on the same buffers, and the \
spread is half the distance from the 10th to the 90th percentile. The ratio is our PTX's over NVRTC's, and \
of PTX is our cubin's over our PTX's.";

/// Prints the table as it goes, and gives the bars of a chart.
pub(super) fn measure(
    bench: &Bench,
    subjects: &[Subject],
    format: Format,
    findings: &mut Findings,
) -> io::Result<Vec<Bar>> {
    let out = &mut format.tables();
    let absent = bench.gpu().err().or(bench.nvrtc().err());
    let untimed = absent.map(|why| format!("Nothing is timed: {why}."));
    let caveats: Vec<_> = untimed.into_iter().chain(BUILD_CAVEAT.map(String::from)).collect();
    bench.gpu().iter().try_for_each(|gpu| writeln!(out, "Device: {gpu}"))?;
    bench.nvrtc().iter().try_for_each(|nvrtc| writeln!(out, "NVRTC: {nvrtc}"))?;
    caveats.iter().try_for_each(|caveat| writeln!(out, "{caveat}"))?;

    let width = subjects.iter().map(|it| it.name().chars().count()).fold(6, usize::max);
    let titles = [
        "kernel", "buffers", "grid", "our PTX", "spread", "NVRTC", "spread", "ratio", "cubin",
        "spread", "of PTX",
    ];
    writeln!(out, "\n{}", line(width, titles.map(String::from)))?;
    let (mut rows, mut left_out) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for subject in subjects {
        let (name, start) = (subject.name(), Instant::now());
        match bench.run_time(subject) {
            Ok(row) => {
                writeln!(out, "{}", line(width, cells(&row)))?;
                findings.add(name, start.elapsed(), |it| {
                    absent
                        .into_iter()
                        .fold(Record { details: serde_json::json!(row), ..it }, Record::ignored)
                });
                rows.push(row);
            }
            Err(Untimed::LeftOut(why)) => {
                findings.add(name, start.elapsed(), |it| it.ignored(&why));
                left_out.entry(why).or_default().push(name);
            }
            Err(Untimed::Failed(error)) => {
                findings.add(name, start.elapsed(), |it| it.failed(format!("{name}: {error}")))
            }
        }
    }
    writeln!(out)?;
    let mean = RunTime::mean(&rows, RunTime::ratio);
    if let Some(Mean { value, kernels }) = mean {
        writeln!(
            out,
            "Our PTX takes {value:.3} times as long as NVRTC's: the geometric mean of {kernels} kernels."
        )?;
    } else if bench.gpu().is_ok() {
        findings.add("recorded launches", Duration::ZERO, |it| {
            it.failed("there is a GPU, but no kernel was timed on it")
        });
    }
    let cubin_mean = RunTime::mean(&rows, RunTime::cubin_ratio);
    let cubin_ratios = rows.iter().filter_map(|row| Some((row.cubin_ratio()?, &row.name)));
    let worst = cubin_ratios.max_by(|a, b| a.0.total_cmp(&b.0));
    if let (Some(Mean { value, kernels }), Some((worst, name))) = (cubin_mean, worst) {
        writeln!(
            out,
            "Our cubins take {value:.3} times as long as our PTX: the geometric mean of {kernels} kernels. \
             The most is {worst:.3}, for {name}."
        )?;
    }
    for (why, names) in &left_out {
        writeln!(out, "Left out, for {}: {why}", names.join(", "))?;
    }
    writeln!(out, "\n{METHOD}")?;
    let left_out =
        left_out.iter().map(|(why, names)| serde_json::json!({"reason": why, "kernels": names}));
    let details = serde_json::json!({
        "device": bench.gpu().ok(),
        "nvrtc": bench.nvrtc().ok(),
        "caveats": caveats,
        "method": METHOD,
        "kernels": rows,
        "left_out": Vec::from_iter(left_out),
        "time_ratio_to_nvrtc": mean,
        "cubin_time_ratio_to_ptx": cubin_mean,
        "most_cubin_time_ratio_to_ptx": worst.map(|(ratio, _)| ratio),
    });
    findings.describe(details);
    Ok(rows.iter().filter_map(bar).collect())
}

/// Our speed by the usual route, over that of NVRTC's code.
fn bar(row: &RunTime) -> Option<Bar> {
    let (ours, nvrtc) = (row.cubin.or(row.ours)?, row.nvrtc?);
    let label = format!("{}, and NVRTC's {}", Time(ours.median_ns), Time(nvrtc.median_ns));
    Some(Bar { name: row.name.clone(), length: nvrtc.over(ours), label })
}

fn cells(row: &RunTime) -> [String; 11] {
    let or_dash = |cell: Option<String>| cell.unwrap_or("-".into());
    let time = |it: Option<Timing>| or_dash(it.map(|it| Time(it.median_ns).to_string()));
    let spread = |it: Option<Timing>| or_dash(it.map(|it| format!("±{:.1}%", 100.0 * it.spread)));
    let ratio = |it: Option<f64>| or_dash(it.map(|it| format!("{it:.3}")));
    [
        row.name.clone(),
        format!("{} MiB", row.bytes >> 20),
        row.grid.map(|blocks| blocks.to_string()).join("×"),
        time(row.ours),
        spread(row.ours),
        time(row.nvrtc),
        spread(row.nvrtc),
        ratio(row.ratio()),
        time(row.cubin),
        spread(row.cubin),
        ratio(row.cubin_ratio()),
    ]
}

fn line(width: usize, [name, size, grid, figures @ ..]: [String; 11]) -> String {
    let figures = figures.map(|figure| format!(" {figure:>9}")).concat();
    format!("{name:<width$} {size:>8} {grid:>12}{figures}")
}
