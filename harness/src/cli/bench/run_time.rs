//! `scopegen bench --from PATH`, without `--compile`.

use super::Format;
use scopegen_harness::bench::{BUILD_CAVEAT, Bench, Mean, RunTime, Subject, Time, Untimed};
use scopegen_harness::throughput::Timing;
use std::collections::BTreeMap;
use std::io::{self, Write};

const METHOD: &str = "\
Each recorded launch is repeated along its tensors' first dimension, to at least 128 MiB and 2^18 \
threads. A kernel takes part if, for a few copies, the interpreter gives the recorded results in each.
NVRTC compiles CubeCL's CUDA C++ with its locals zeroed; default options, except that it fuses and \
approximates only where the kernel allows. The driver's JIT finishes both compilers' PTX; cubin is our own machine code.
After the first launch all copies must be alike, and each route's within tolerance of the recorded results.
A time is the median of 60 warm launches between device events, in turns on the same buffers, and the \
spread is half the distance from the 10th to the 90th percentile. The ratio is our PTX's over NVRTC's, and \
of PTX is our cubin's over our PTX's.";

/// Prints the table as it goes, adds to `failures`, and gives the JSON.
pub(super) fn measure(
    bench: &Bench,
    subjects: &[Subject],
    format: Format,
    failures: &mut Vec<String>,
) -> io::Result<serde_json::Value> {
    let out: &mut dyn Write =
        if format == Format::Table { &mut io::stdout() } else { &mut io::stderr() };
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
        match bench.run_time(subject) {
            Ok(row) => {
                writeln!(out, "{}", line(width, cells(&row)))?;
                rows.push(row);
            }
            Err(Untimed::LeftOut(why)) => left_out.entry(why).or_default().push(subject.name()),
            Err(Untimed::Failed(error)) => failures.push(format!("{}: {error}", subject.name())),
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
        failures.push("there is a GPU, but no kernel was timed on it".into());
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
    Ok(serde_json::json!({
        "device": bench.gpu().ok(),
        "nvrtc": bench.nvrtc().ok(),
        "caveats": caveats,
        "method": METHOD,
        "kernels": rows,
        "left_out": Vec::from_iter(left_out),
        "time_ratio_to_nvrtc": mean,
        "cubin_time_ratio_to_ptx": cubin_mean,
        "most_cubin_time_ratio_to_ptx": worst.map(|(ratio, _)| ratio),
    }))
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
