//! `scopegen bench --from`, on `.sg` files.

use super::files::File;
use super::{Bench, Error, Findings};
use indicatif::{ProgressBar, ProgressStyle};
use scopegen_harness::bench::sweep::{Cache, Limit, Ranking, Sweeper, Timed};
use scopegen_harness::bench::{BUILD_CAVEAT, Time};
use scopegen_harness::chart::Bar;
use scopegen_harness::device::Device;
use scopegen_harness::file::printable;
use scopegen_harness::report::Record;
use scopegen_harness::{sg, source};
use serde_json::json;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

const METHOD: &str = "\
Each variant's results are checked before it is timed. The quickest 8 of a first look, of up to 5 launches, are timed in turns \
for up to 60, and checked again; `~` marks a first look. A time is the median, between device events, and the spread is half \
the distance from the 10th to the 90th percentile. Buffers that may change are put back before each launch.
Unless a launch gives its `bytes`, each buffer counts once, or twice if it is updated in place. TFLOP/s need its `flops`.";

/// Prints a table for each launch as it goes, and gives the bars of a chart.
pub(super) fn measure(
    bench: &Bench,
    device: &dyn Device,
    files: &[File],
    findings: &mut Findings,
) -> Result<Vec<Bar>, Error> {
    let out = &mut bench.format.tables();
    let not_a_gpu =
        (!device.is_hardware()).then_some("This is not a GPU: the times say nothing of one.");
    let caveats: Vec<_> = not_a_gpu.into_iter().chain(BUILD_CAVEAT).collect();
    writeln!(out, "on {}: {}", device.name(), device.description())?;
    caveats.iter().try_for_each(|caveat| writeln!(out, "{caveat}"))?;
    let seed = *findings.report.seed.insert(bench.seed.unwrap_or(0));
    let mut sweeper =
        Sweeper::new(device, bench.cache.unwrap_or(Cache::Cold), seed).map_err(Error::failed)?;
    let mut rankings = Vec::new();
    // A filter that picks no file may be for a launch of any, even of one that cannot be read.
    let picks_files = files.iter().any(|it| it.name.contains(&bench.filter));
    for File { path, name } in
        files.iter().filter(|it| !picks_files || it.name.contains(&bench.filter))
    {
        let full_name = |launch: &str| format!("{name}::{}", printable(launch));
        let launches = match source::variants(path, &bench.definitions, &|it| {
            full_name(it).contains(&bench.filter)
        }) {
            Ok(launches) => launches,
            Err(error) => {
                findings.add_unreadable(path, error.in_full());
                continue;
            }
        };
        if picks_files && launches.is_empty() {
            writeln!(out, "\n{name}: skipped, since it has no launch")?;
            findings.add(name, Duration::ZERO, |it| it.ignored("it has no launch"));
        }
        for sg::Variants { launch, all } in launches {
            let name = full_name(&launch);
            let bar = progress(&name, Sweeper::STEPS * all.len() as u64);
            let ranking =
                sweeper.rank((name, path), all, |it| bench.options.apply(it), &|| bar.inc(1));
            bar.finish_and_clear();
            print(&ranking, out)?;
            record(&ranking, findings);
            rankings.push(ranking);
        }
    }
    writeln!(out, "\n{METHOD}")?;
    let details = json!({"launches": rankings, "launch_method": METHOD, "caveats": caveats});
    findings.describe(details);
    Ok(rankings.iter().flat_map(Ranking::bars).collect())
}

/// It is drawn on standard error, if that is a terminal.
fn progress(name: &str, steps: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {percent:>3}% {wide_msg}");
    ProgressBar::new(steps)
        .with_style(style.expect("the template is valid").progress_chars("=> "))
        .with_message(name.to_owned())
}

fn record(ranking: &Ranking, findings: &mut Findings) {
    for variant in &ranking.variants {
        let output = Time(variant.time.median_ns).to_string();
        findings.add(&ranking.name_of(&variant.label), variant.took, |it| Record {
            route: variant.route.clone(),
            output,
            details: json!(variant),
            ..it
        });
    }
    for variant in &ranking.skipped {
        findings.add(&ranking.name_of(&variant.label), Duration::ZERO, |it| {
            it.ignored(&variant.reason)
        });
    }
    for variant in &ranking.failed {
        let name = ranking.name_of(&variant.label);
        findings.unreadable += usize::from(variant.is_unreadable);
        findings.add(&name, Duration::ZERO, |it| it.failed(format!("{name}: {}", variant.reason)));
    }
}

fn print(ranking: &Ranking, out: &mut dyn Write) -> io::Result<()> {
    let Ranking { name, variants, skipped, failed, seconds, .. } = ranking;
    let cache = match ranking.cache {
        Some(Cache::Cold) => ", with a cold cache",
        Some(Cache::Warm) => ", with a warm cache",
        None => "",
    };
    let (right, wrong) = (variants.len(), failed.len());
    writeln!(
        out,
        "\n{name}{cache}: {right} timed, {wrong} failed and {} skipped, in {seconds:.2} s",
        skipped.len()
    )?;
    let limits =
        [(&ranking.memory_limit, "GB/s", 0), (&ranking.arithmetic_limit, "TFLOP/s", 1)].into_iter();
    for (Limit { name, rate }, unit, decimals) in
        limits.filter_map(|(limit, unit, decimals)| Some((limit.as_ref()?, unit, decimals)))
    {
        writeln!(out, "limit: {rate:.decimals$} {unit}, by {name}")?;
    }
    let titles = [
        "rank",
        "variant",
        "route",
        "time",
        "spread",
        "GB/s",
        "of limit",
        "TFLOP/s",
        "of limit",
        "registers",
        "occupancy",
    ];
    let rows: Vec<_> =
        variants.iter().enumerate().map(|(place, it)| cells(ranking, place, it)).collect();
    let rows = [titles.map(String::from)]
        .into_iter()
        .filter(|_| right > 0)
        .chain(rows)
        .collect::<Vec<_>>();
    let widths: [usize; 11] = std::array::from_fn(|column| {
        rows.iter().map(|it| it[column].chars().count()).fold(0, usize::max)
    });
    for row in &rows {
        let cell = |(column, (cell, width)): (usize, (&String, usize))| {
            if column == 1 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        };
        writeln!(
            out,
            "{}",
            Vec::from_iter(row.iter().zip(widths).enumerate().map(cell)).join("  ")
        )?;
    }
    // The head of a long table has scrolled away.
    if let [quickest, _, ..] = &variants[..] {
        let flags = quickest.label.replace(',', " -D ");
        writeln!(out, "quickest, in {}: -D {flags}", Time(quickest.time.median_ns))?;
    }
    if let Some(unchecked) = variants.first().map(|it| &it.unchecked).filter(|it| !it.is_empty()) {
        writeln!(out, "not checked, since it may hold anything: {}", unchecked.join(", "))?;
    }
    let mut reasons = BTreeMap::<_, Vec<_>>::new();
    skipped.iter().for_each(|it| reasons.entry(&it.reason).or_default().push(&it.label));
    reasons.iter().try_for_each(|(reason, labels)| match &labels[..] {
        [label] => writeln!(out, "skipped {}: {reason}", ranking.name_of(label)),
        _ => writeln!(
            out,
            "skipped {} and {} more: {reason}",
            ranking.name_of(labels[0]),
            labels.len() - 1
        ),
    })
}

fn cells(ranking: &Ranking, place: usize, variant: &Timed) -> [String; 11] {
    let or_dash = |cell: Option<String>| cell.filter(|it| !it.is_empty()).unwrap_or("-".into());
    let percent = |share: Option<f64>| or_dash(share.map(|it| format!("{:.1}%", 100.0 * it)));
    let of_limit = |rate: Option<f64>, limit: &Option<Limit>| {
        percent(rate.zip(limit.as_ref()).map(|(rate, limit)| rate / limit.rate))
    };
    let Timed { time, .. } = variant;
    [
        (place + 1).to_string(),
        or_dash(Some(variant.label.clone())),
        or_dash(variant.route.clone()),
        format!("{}{}", if variant.is_finalist { "" } else { "~" }, Time(time.median_ns)),
        format!("±{:.1}%", 100.0 * time.spread),
        format!("{:.1}", time.rate),
        of_limit(Some(time.rate), &ranking.memory_limit),
        or_dash(variant.teraflops.map(|it| format!("{it:.3}"))),
        of_limit(variant.teraflops, &ranking.arithmetic_limit),
        or_dash(variant.registers.map(|it| it.to_string())),
        percent(variant.occupancy),
    ]
}
