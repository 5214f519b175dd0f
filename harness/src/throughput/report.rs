//! The results of a run. As JSON they are also the baseline for a later one.

use crate::bench::{Timing, Unit};
use crate::chart::{self, Bar};
use serde::{Deserialize, Serialize};

/// Every workload that ran on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Of this format.
    pub version: u32,
    /// The device's description.
    pub device: String,
    /// The usual way to its machine code. The first release did not record it.
    pub route: Option<String>,
    /// Whether it is a real chip. If not, the times are those of an interpreter or a simulator.
    pub is_hardware: bool,
    /// In the order that they ran.
    pub workloads: Vec<Row>,
}

/// One workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Its name.
    pub name: String,
    /// Its dimensions, in words.
    pub size: String,
    /// Of both rates.
    pub unit: Unit,
    /// Our kernel.
    pub ours: Timing,
    /// What it is measured against.
    pub limit_name: String,
    /// That, if the device has it.
    pub limit: Option<Timing>,
    /// Our time over the limit's, if that does the same work. The first release did not record it.
    pub time_ratio: Option<f64>,
    /// Why there is no limit.
    pub note: Option<String>,
    /// Building, scheduling and compiling the kernel, warm.
    pub build_and_compile_ns: Option<u64>,
    /// Loading it once.
    pub load_ns: u64,
    /// What measuring it took beside loading and running code: its data, the copies and the checks. The first release did not record it.
    pub host_ns: Option<u64>,
    /// The way that the kernel took to machine code. The first release did not record it.
    pub route: Option<String>,
    /// The same through PTX, if the kernel went another way and both were measured.
    pub ptx: Option<Route>,
    /// What a search for the kernel's parameters tried, the winner first. The first release had no search.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trials: Vec<Trial>,
}

/// One candidate of a search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trial {
    /// Its parameters, in words.
    pub parameters: String,
    /// The median of a few launches.
    pub median_ns: u64,
}

/// The figures of a [`Row`] that depend on the route.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// See [`Row::ours`].
    pub ours: Timing,
    /// See [`Row::build_and_compile_ns`].
    pub build_and_compile_ns: Option<u64>,
    /// See [`Row::load_ns`].
    pub load_ns: u64,
}

impl Row {
    /// Its figures through PTX, as a row of their own.
    pub fn via_ptx(&self) -> Option<Self> {
        let (Route { ours, build_and_compile_ns, load_ns }, name) =
            (self.ptx?, format!("{} via ptx", self.name));
        Some(Self {
            name,
            ours,
            build_and_compile_ns,
            load_ns,
            route: Some("ptx".into()),
            ptx: None,
            time_ratio: self.time_ratio.and(self.limit).map(|limit| ours.over(limit)),
            ..self.clone()
        })
    }

    /// Our rate as a percentage of the limit's.
    pub fn percent_of_limit(&self) -> Option<f64> {
        self.limit.map(|limit| 100.0 * self.ours.rate / limit.rate)
    }
}

impl Report {
    /// The version that is written.
    pub const VERSION: u32 = 1;

    /// One without workloads so far.
    pub fn new(device: &dyn crate::device::Device) -> Self {
        let route = device.route().map(|route| route.to_string());
        let (device, is_hardware) = (device.description().into(), device.is_hardware());
        Self { version: Self::VERSION, device, route, is_hardware, workloads: Vec::new() }
    }

    /// How many workloads had a search and a limit, and the geometric mean of their percentages of it.
    pub fn mean_of_searched(&self) -> Option<(usize, f64)> {
        let searched = self.workloads.iter().filter(|row| !row.trials.is_empty());
        let logs: Vec<_> = searched.filter_map(Row::percent_of_limit).map(f64::ln).collect();
        (!logs.is_empty())
            .then(|| (logs.len(), (logs.iter().sum::<f64>() / logs.len() as f64).exp()))
    }

    /// An SVG image with a bar for each workload's percentage of its limit.
    pub fn chart(&self) -> String {
        let bar = |row: &Row| {
            let percent = row.percent_of_limit();
            let share = percent.map(|it| format!(", {it:.0}% of {}", row.limit_name));
            Bar {
                name: row.name.clone(),
                length: percent.unwrap_or(0.0) / 100.0,
                label: format!("{:.0} {}{}", row.ours.rate, row.unit, share.unwrap_or_default()),
            }
        };
        chart::draw(&self.device, &self.workloads.iter().map(bar).collect::<Vec<_>>(), &[1.0])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    fn report(name: &str, microseconds: impl IntoIterator<Item = u64>) -> Report {
        let (times, unit) =
            (microseconds.into_iter().map(Duration::from_micros), Unit::GigabytesPerSecond);
        let row = Row {
            name: name.into(),
            size: "1".into(),
            unit,
            ours: Timing::of(times.collect(), 1_000_000, unit),
            limit_name: "copy".into(),
            limit: Some(Timing::of(vec![Duration::from_micros(50)], 1_000_000, unit)),
            time_ratio: Some(2.0),
            note: None,
            build_and_compile_ns: None,
            load_ns: 0,
            host_ns: None,
            route: None,
            ptx: None,
            trials: Vec::new(),
        };
        Report {
            version: 1,
            device: "a <chip>".into(),
            route: None,
            is_hardware: true,
            workloads: vec![row],
        }
    }

    #[test]
    fn a_timing_is_the_median_with_its_spread() {
        let row = report("k", (95..=105).rev()).workloads.remove(0);
        assert_eq!(row.ours, Timing { median_ns: 100_000, spread: 0.04, rate: 10.0 });
        assert_eq!(row.percent_of_limit(), Some(50.0));
    }

    #[test]
    fn the_row_for_ptx_has_its_own_ratio() {
        let (mut both, ours) = (report("k", [100]), report("k", [125]).workloads[0].ours);
        both.workloads[0].ptx = Some(Route { ours, build_and_compile_ns: None, load_ns: 0 });
        assert_eq!(both.workloads[0].via_ptx().unwrap().time_ratio, Some(2.5));
    }

    #[test]
    fn the_mean_is_geometric_and_takes_only_searched_workloads() {
        let mut all = report("not searched", [10]);
        assert_eq!(all.mean_of_searched(), None);
        for microseconds in [50, 200] {
            let trials = vec![Trial { parameters: String::new(), median_ns: 1 }];
            all.workloads.push(Row { trials, ..report("k", [microseconds]).workloads.remove(0) });
        }
        let (count, mean) = all.mean_of_searched().unwrap();
        assert_eq!((count, mean.round()), (2, 50.0));
    }

    #[test]
    fn the_chart_has_a_bar_to_scale_and_escapes_its_text() {
        let svg = report("k", [100]).chart();
        assert!(svg.contains(r#"width="200.0""#) && svg.contains("a &lt;chip&gt;"), "{svg}");
    }
}
