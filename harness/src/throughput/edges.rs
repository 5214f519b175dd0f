//! The library's kernels at awkward sizes, as tests for every device.

use super::{Job, Kind, WORKLOADS, bodies, counting, inference};
use crate::bench::Error;
use crate::case::Case;
use crate::kernels::library::quantised::Quantised;
use crate::kernels::library::radix_sort::SHIFTS;
use crate::kernels::library::rows::Rope;
use crate::kernels::library::scan::Scan;

type Edge = (String, Box<dyn Fn() -> Result<Case, Error> + Send + Sync>);

/// Each test's name, and what makes its launch.
pub(crate) fn ragged_cases() -> impl Iterator<Item = Edge> {
    memory_bound().chain(language_model()).chain(n_body()).chain(histograms()).chain(sorts())
}

/// The launch with this number, of a job.
fn edge(
    name: String,
    launch: usize,
    job: impl Fn() -> Result<Job, Error> + Send + Sync + 'static,
) -> Edge {
    (format!("library::{name}"), Box::new(move || Ok(job()?.cases.swap_remove(launch))))
}

/// Every vector width, and several blocks.
fn memory_bound() -> impl Iterator<Item = Edge> {
    const SHAPES: [[u32; 2]; 5] = [[1, 1], [67, 131], [3, 1030], [2, 10260], [3, 4099]];
    let kernels = WORKLOADS.iter().filter_map(|workload| match workload.kind {
        Kind::MemoryBound(prepare, _) => Some((workload.name, prepare)),
        Kind::Scan => {
            Some((workload.name, |shape| super::memory_bound::scan(Scan::PORTABLE, shape)))
        }
        _ => None,
    });
    kernels.flat_map(|(name, prepare)| {
        SHAPES.map(|shape @ [rows, columns]| {
            edge(format!("{name}::{rows}x{columns}"), 0, move || prepare(shape))
        })
    })
}

fn language_model() -> impl Iterator<Item = Edge> {
    // Every vector width, positions that wrap, and a row too long to keep in registers.
    let norms = [[1, 2, 2], [5, 1030, 10], [3, 1236, 12], [5, 4096, 128], [2, 8206, 22]];
    let norms = norms.map(|[rows, columns, head]| {
        let job = move || inference::rms_norm_rope(rows, Rope { columns, head, positions: 3 });
        edge(format!("rms_norm_rope::{rows}x{columns}"), 0, job)
    });
    // Teams with rows to spare, and members with no pack or one fewer than the others.
    let products = [[1, 32, 32], [67, 1056, 96], [32, 2048, 128]].map(|[rows, columns, group]| {
        let job = move || inference::q4_matvec(Quantised { rows, columns, group });
        edge(format!("q4_matvec::{rows}x{columns}"), 0, job)
    });
    norms.into_iter().chain(products)
}

fn n_body() -> [Edge; 3] {
    [1, 256, 259].map(|count| edge(format!("n_body::{count}"), 0, move || bodies::n_body(count)))
}

fn histograms() -> [Edge; 6] {
    let histogram = |name: &str, length, end, bins| {
        let job = move || counting::histogram(&counting::samples(length, end), bins);
        edge(format!("histogram::{name}"), 0, job)
    };
    [
        histogram("no_samples", 0, 1, 5),
        histogram("no_bins", 100, 10, 0),
        histogram("less_than_a_vector", 7, 3, 3),
        histogram("all_in_one_bin", 8192, 1, 2),
        histogram("ragged", 2 * 8192 + 1003, 1000, 1031),
        histogram("most_past_the_bins", 8192 + 9, 1 << 16, 4099),
    ]
}

/// Every launch of a whole sort, and the first pass of others. A pass that is not stable gives keys with
/// the same digit in another order than is expected.
fn sorts() -> impl Iterator<Item = Edge> {
    let sorts = [
        ("ragged", 4096 + 1003, u32::MAX, SHIFTS.len()),
        ("no_keys", 0, u32::MAX, 1),
        ("whole_tiles", 4 * 4096, u32::MAX, 1),
        ("equal_keys", 4096 + 2, 0, 1),
        ("two_digits", 4096 + 4, 0xffff_ff01, 1),
    ];
    sorts.into_iter().flat_map(|(name, length, mask, passes)| {
        let steps = ["count", "offsets", "scatter"];
        (0..passes * steps.len()).map(move |launch| {
            let (pass, step) = (launch / steps.len(), steps[launch % steps.len()]);
            let job = move || counting::radix_sort(counting::keys(length, mask));
            edge(format!("radix_sort::{name}::pass_{pass}::{step}"), launch, job)
        })
    })
}
