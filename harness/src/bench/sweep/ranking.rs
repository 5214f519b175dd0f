//! What was measured of a launch's variants.

use super::{Cache, Limit};
use crate::bench::{Time, Timing};
use crate::chart::Bar;
use serde::Serialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Duration;

/// A launch's variants, with the quickest first.
#[derive(Debug, Serialize)]
pub struct Ranking {
    /// Its file and its name.
    pub name: String,
    /// What the caches held. Only on a GPU is that chosen.
    pub cache: Option<Cache>,
    /// The GPU's rate of copying.
    pub memory_limit: Option<Limit>,
    /// Its rate for the quickest variant's kind of arithmetic, if the launch counts its operations.
    pub arithmetic_limit: Option<Limit>,
    /// Those that gave the right results. The finalists, which were timed in full, come before the rest.
    pub variants: Vec<Timed>,
    /// Those that the device cannot run.
    pub skipped: Vec<Untimed>,
    /// Those that could not be read, or went wrong.
    pub failed: Vec<Untimed>,
    /// Compiling, checking and timing them all.
    pub seconds: f64,
}

/// A variant that gave the right results.
#[derive(Debug, Serialize)]
pub struct Timed {
    /// Such as `TILE=16,UNROLL=2`. It is empty if nothing is swept.
    pub label: String,
    /// The same, by name.
    pub constants: BTreeMap<String, Value>,
    /// Its way to machine code.
    pub route: Option<String>,
    /// Its blocks along x, y and z.
    pub grid: [u32; 3],
    /// The size of its buffers.
    pub buffer_bytes: u64,
    /// What it reads and writes.
    pub bytes: u64,
    /// Its additions and multiplications, if the launch says.
    pub flops: Option<u64>,
    /// The rate is of `bytes`, in GB/s.
    pub time: Timing,
    /// The rate of `flops`, in TFLOP/s.
    pub teraflops: Option<f64>,
    /// Whether it was timed in full, and not only for a first look.
    pub is_finalist: bool,
    /// How many launches its time is the median of.
    pub launches: usize,
    /// A thread's. On AMD these are the vector registers.
    pub registers: Option<u32>,
    /// The share of a multiprocessor's threads that its blocks can fill.
    pub occupancy: Option<f64>,
    /// The outputs whose results nothing checks.
    pub unchecked: Vec<String>,
    /// Checking and timing it.
    #[serde(skip)]
    pub took: Duration,
}

/// A variant without a time.
#[derive(Debug, Serialize)]
pub struct Untimed {
    /// See [`Timed::label`].
    pub label: String,
    /// Why it has none.
    pub reason: String,
    /// Whether the file is at fault, and not the kernel's results.
    #[serde(skip)]
    pub is_unreadable: bool,
}

impl Untimed {
    pub(super) fn new(label: String, reason: impl ToString) -> Self {
        Self { label, reason: reason.to_string(), is_unreadable: false }
    }

    pub(super) fn unreadable(label: String, reason: impl ToString) -> Self {
        Self { is_unreadable: true, ..Self::new(label, reason) }
    }
}

impl Ranking {
    /// The name of one of its variants, as `test` gives it.
    pub fn name_of(&self, label: &str) -> String {
        crate::sg::Variant::name(&self.name, label)
    }

    /// A bar for each of the quickest variants, as long as its speed over that of the first.
    pub fn bars(&self) -> Vec<Bar> {
        const MOST: usize = 40;
        let bar = |variant: &Timed| {
            let rate = variant.teraflops.map(|it| format!(", {it:.2} TFLOP/s")).unwrap_or_default();
            Bar {
                name: self.name_of(&variant.label),
                length: self.variants[0].time.over(variant.time),
                label: format!(
                    "{}, {:.0} GB/s{rate}",
                    Time(variant.time.median_ns),
                    variant.time.rate
                ),
            }
        };
        self.variants.iter().take(MOST).map(bar).collect()
    }
}
