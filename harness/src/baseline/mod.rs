//! Compares a report of `bench` with an earlier one of the same kind.

mod figures;

pub use figures::Kind;

use crate::bench::Time;
use crate::file::printable;
use figures::{Figure, Measure};
use serde::Serialize;
use serde_json::Value;
use std::collections::HashMap;

/// The version of `bench`'s reports that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// The figures of a report.
#[derive(Debug)]
pub struct Baseline {
    kind: Kind,
    /// The description of what ran its kernels.
    device: Option<String>,
    figures: Vec<Figure>,
}

/// What two reports have in common, and what they have not.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// One for each figure that both have.
    pub changes: Vec<Change>,
    /// A line for each that only one has.
    pub not_compared: Vec<String>,
}

/// One figure, then and now.
#[derive(Debug, Serialize)]
pub struct Change {
    /// What was measured.
    pub name: String,
    /// `ns` or `instructions`.
    pub unit: &'static str,
    /// In the baseline.
    pub then: f64,
    /// In this run.
    pub now: f64,
    /// Whether either is from a sweep's first look.
    pub is_first_look: bool,
    /// The share by which it may grow before that is a regression.
    pub noise: f64,
}

impl Baseline {
    /// Reads what `--format json` or `--json` wrote.
    pub fn from_json(json: &str) -> Result<Self, String> {
        Self::of(&json.parse().map_err(malformed)?)
    }

    /// Likewise, once it is parsed.
    pub fn of(report: &Value) -> Result<Self, String> {
        match report["version"].as_u64().ok_or_else(|| malformed("it has no `version`"))? {
            version if version > VERSION.into() => {
                Err(format!("its version, {version}, is newer than this program"))
            }
            _ if report["command"] == "bench" => Self::of(&report["details"])
                .map_err(|_| "it is of a run that measured nothing".into()),
            _ => {
                let kind = Kind::of(report).ok_or_else(|| malformed("it has no measurements"))?;
                let device = report["device"]
                    .as_str()
                    .or(report["environment"]["device"]["description"].as_str());
                let figures = kind.figures(report).map_err(malformed)?;
                Ok(Self { kind, device: device.map(Into::into), figures })
            }
        }
    }

    /// Refuses, before any work is done, a run that cannot be compared with it. A driver may differ.
    pub fn check(&self, kind: Kind, device: &str) -> Result<(), String> {
        // The first release put the device's name before its description.
        let model = |description: &'_ str| {
            description.split(',').next()?.rsplit(": ").next().map(String::from)
        };
        match &self.device {
            _ if kind != self.kind => Err(format!(
                "it is a report of `{}`, not `{}`",
                self.kind.command(),
                kind.command()
            )),
            Some(then) if kind != Kind::Compile && model(then) != model(device) => {
                Err(format!("it is from {}, not {device}", printable(then)))
            }
            _ => Ok(()),
        }
    }

    /// Having no figure in common is an error. The baseline's figures are missed only if their names have `filter`.
    pub fn compare(&self, now: &Self, filter: &str) -> Result<Comparison, String> {
        let pairs: Vec<_> =
            now.figures.iter().filter_map(|it| Some((self.like(it)?, it))).collect();
        if pairs.is_empty() {
            return Err("it has none of these workloads at these sizes".into());
        }
        let mut names = HashMap::<_, usize>::new();
        pairs
            .iter()
            .filter(|(_, it)| it.pool.is_none())
            .for_each(|(_, it)| *names.entry(&it.name).or_default() += 1);
        let mut pools: Vec<(String, Vec<_>)> = Vec::new();
        for &pair @ (_, now) in &pairs {
            let name = match &now.pool {
                Some(pool) => pool.clone(),
                None if names[&now.name] > 1 => format!("{} ({})", now.name, now.size),
                None => now.name.clone(),
            };
            match now.pool.as_ref().and_then(|_| pools.iter_mut().find(|it| it.0 == name)) {
                Some((_, pool)) => pool.push(pair),
                None => pools.push((name, vec![pair])),
            }
        }
        let sides = [(now, self, "is not in the baseline"), (self, now, "did not run")];
        let alone = sides.into_iter().flat_map(|(one, other, why)| {
            let alone = one
                .figures
                .iter()
                .filter(|it| it.name.contains(filter) && other.like(it).is_none());
            alone.map(move |it| printable(format!("{} ({}) {why}", it.name, it.size)))
        });
        Ok(Comparison {
            changes: pools.iter().map(|(name, pairs)| Change::of(name, pairs)).collect(),
            not_compared: alone.collect(),
        })
    }

    fn like(&self, figure: &Figure) -> Option<&Figure> {
        self.figures.iter().find(|it| (&it.name, &it.size) == (&figure.name, &figure.size))
    }
}

fn malformed(cause: impl std::fmt::Display) -> String {
    format!("not a report of `bench`: {cause}")
}

impl Change {
    /// Of the geometric means of some figures, then and now.
    fn of(name: &str, pairs: &[(&Figure, &Figure)]) -> Self {
        let mean = |logarithms: f64| (logarithms / pairs.len() as f64).exp();
        let (then, now) = pairs[0];
        let [then_value, now_value] = match pairs {
            [_] => [then.value, now.value],
            _ => [
                mean(pairs.iter().map(|it| it.0.value.ln()).sum()),
                mean(pairs.iter().map(|it| it.1.value.ln()).sum()),
            ],
        };
        Self {
            name: printable(name),
            unit: if now.measure == Measure::Instructions { "instructions" } else { "ns" },
            is_first_look: [then, now].iter().any(|it| it.measure == Measure::FirstLook),
            then: then_value,
            now: now_value,
            noise: (then.spread + now.spread)
                .max(then.measure.least_noise())
                .max(now.measure.least_noise()),
        }
    }

    /// The share by which it has grown.
    pub fn growth(&self) -> f64 {
        self.now / self.then - 1.0
    }

    /// What is wrong, if it has grown by more than noise explains.
    pub fn regression(&self) -> Option<String> {
        let [growth, noise] = [self.growth(), self.noise].map(|it| 100.0 * it);
        let more = if self.unit == "ns" { "longer" } else { "more instructions" };
        (growth > noise)
            .then(|| format!("{} takes {growth:.1}% {more}; noise is {noise:.1}%", self.name))
    }

    /// Its values then and now, in a unit that suits them.
    pub fn shown(&self) -> [String; 2] {
        [self.then, self.now]
            .map(|it| if self.unit == "ns" { Time(it as u64).to_string() } else { it.to_string() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn regressions(now: &Value, then: &Value) -> Result<Vec<String>, String> {
        let comparison = Baseline::of(then)?.compare(&Baseline::of(now)?, "")?;
        Ok(comparison.changes.iter().filter_map(Change::regression).collect())
    }

    fn time(median_ns: u64, spread: f64) -> Value {
        json!({"median_ns": median_ns, "spread": spread, "rate": 1.0})
    }

    fn launch(time: &Value, cache: Option<&str>) -> Value {
        let launch = json!({"name": "k::l", "cache": cache, "variants": [{"label": "", "is_finalist": true, "buffer_bytes": 8, "time": time, "launches": 36}]});
        json!({"version": 1, "left_out": [], "kernels": [], "launches": [launch]})
    }

    #[test]
    fn only_a_slowdown_beyond_the_noise_is_a_regression() {
        let count = |now, spread, cache| {
            let [now, then] = [now, 100].map(|it| launch(&time(it, spread), cache));
            regressions(&now, &then).unwrap().len()
        };
        assert_eq!([50, 102, 104].map(|now| count(now, 0.0, Some("cold"))), [0, 0, 1]);
        assert_eq!([107, 109].map(|now| count(now, 0.08, Some("cold"))), [0, 1]);
        assert_eq!(
            [120, 130].map(|now| count(now, 0.0, None)),
            [0, 1],
            "the host's clock is noisier"
        );
    }

    #[test]
    fn each_variant_is_compared_and_sizes_are_told_apart() {
        let report = |finalist, first_look| {
            let variants = [("N=1", 8, 100, true), ("N=2", 8, finalist, true), ("N=3", 16, first_look, false)].map(|(label, bytes, median, is_finalist)| {
                json!({"label": label, "is_finalist": is_finalist, "buffer_bytes": bytes, "time": time(median, 0.0), "launches": 5})
            });
            json!({"version": 1, "left_out": [], "kernels": [], "launches": [{"name": "l", "cache": "cold", "variants": variants}]})
        };
        let names = |now| {
            Vec::from_iter(
                regressions(&now, &report(200, 300))
                    .unwrap()
                    .iter()
                    .map(|it| it.split(" takes").next().unwrap().to_owned()),
            )
        };
        assert_eq!(names(report(220, 330)), ["l[N=2]"]);
        assert_eq!(names(report(200, 400)), ["l (16 bytes, cold)", "l[N=3]"]);
    }

    #[test]
    fn a_cold_time_is_not_compared_with_a_warm_one() {
        let [cold, warm] = ["cold", "warm"].map(|it| launch(&time(100, 0.0), Some(it)));
        assert!(regressions(&cold, &warm).unwrap_err().contains("none of these"));
    }

    #[test]
    fn each_route_of_a_recorded_launch_is_compared() {
        let report = |cubin| json!({"version": 1, "left_out": [], "kernels": [{"name": "k", "bytes": 8, "ours": time(100, 0.0), "cubin": time(cubin, 0.0)}]});
        assert_eq!(
            regressions(&report(110), &report(100)).unwrap(),
            ["k via cubin takes 10.0% longer; noise is 3.0%"]
        );
    }

    #[test]
    fn compile_times_are_pooled_and_instructions_are_not() {
        let report = |times: [u64; 2], instructions: u32| {
            let kernel = |(name, time)| json!({"name": name, "compile_ns": time, "code": {"instructions": instructions}});
            json!({"version": 1, "target": "gfx942", "geometric_means": {}, "kernels": Vec::from_iter(["a", "b"].into_iter().zip(times).map(kernel))})
        };
        let then = report([100, 100], 50);
        assert_eq!(regressions(&report([150, 90], 50), &then), Ok(Vec::new()));
        assert_eq!(
            regressions(&report([130, 130], 50), &then).unwrap(),
            ["compiling for gfx942 takes 30.0% longer; noise is 25.0%"]
        );
        assert_eq!(regressions(&report([100, 100], 55), &then).unwrap().len(), 2);
    }

    #[test]
    fn a_time_of_zero_is_refused() {
        assert!(Baseline::of(&launch(&time(0, 0.0), None)).unwrap_err().contains("not a report"));
    }
}
