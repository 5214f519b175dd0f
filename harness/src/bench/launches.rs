//! The times of repeated launches.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

/// Ours and the peer take turns, so that a chip that slows as it warms slows both.
pub(crate) const ROUNDS: u32 = 3;
pub(crate) const WARM_UP: u32 = 3;
pub(crate) const LAUNCHES: u32 = 20;

/// What a rate counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// 10⁹ bytes read or written.
    #[serde(rename = "GB/s")]
    GigabytesPerSecond,
    /// 10¹² multiplications or additions.
    #[serde(rename = "TFLOP/s")]
    TeraflopsPerSecond,
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::GigabytesPerSecond { "GB/s" } else { "TFLOP/s" })
    }
}

/// Repeated launches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The median launch.
    pub median_ns: u64,
    /// Half the distance from the 10th to the 90th percentile, as a fraction of the median.
    pub spread: f64,
    /// At the median.
    pub rate: f64,
}

impl Timing {
    pub(crate) fn of(mut times: Vec<Duration>, work: u64, unit: Unit) -> Self {
        times.sort_unstable();
        let at =
            |tenths: usize| (times[(times.len() - 1) * tenths / 10].as_nanos() as f64).max(1.0);
        let scale = if unit == Unit::GigabytesPerSecond { 1.0 } else { 1e-3 };
        Self {
            median_ns: at(5) as u64,
            spread: (at(9) - at(1)) / 2.0 / at(5),
            rate: work as f64 / at(5) * scale,
        }
    }

    /// How many times as long as `other` it takes.
    pub fn over(self, other: Self) -> f64 {
        self.median_ns as f64 / other.median_ns as f64
    }
}
