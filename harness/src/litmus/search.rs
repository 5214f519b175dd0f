//! Finds the stress that best exposes each control, and runs tests under it.
//!
//! A sound chip never shows a forbidden outcome, so nothing can be tuned on that. A control is the same
//! program with its guarantee taken away: what exposes it would also expose the test, if that were broken.

use super::run::{Goal, Kernels};
use super::{Histogram, Stress, Test, Verdict};
use crate::device::{Device, DeviceError};
use serde::{Serialize, Serializer};
use std::collections::HashMap;

const CANDIDATES_ON_HARDWARE: u32 = 64;
/// A candidate gets this share of the test's instances, up to a limit.
const TRIAL_SHARE: u64 = 4;
const MOST_TRIAL_INSTANCES: u64 = 1 << 22;
/// An outcome that is as common as this needs no better stress.
const AMPLE_RATE: f64 = 0.001;

/// How the stress of each test is chosen.
#[derive(Clone, Copy, Debug)]
pub enum Choice {
    /// The best of so many candidates. By default there are some on hardware, and none elsewhere.
    Search(Option<u32>),
    /// This one, as when a finding is replayed.
    Fixed(Stress),
}

/// What some instances under one stress showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Trial {
    /// As far as it applies to the test.
    #[serde(serialize_with = "as_text")]
    pub stress: Stress,
    /// Those that completed.
    pub instances: u64,
    /// Those of them with the outcome in question.
    pub in_question: u64,
}

fn as_text<S: Serializer>(stress: &Stress, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(stress)
}

impl Trial {
    fn rate(&self) -> f64 {
        self.in_question as f64 / self.instances.max(1) as f64
    }
}

/// Runs tests on one device, and searches only once for each control.
pub struct Tuner<'a> {
    device: &'a dyn Device,
    choice: Choice,
    /// For each test. By default millions or more on hardware, and hundreds elsewhere.
    instances: Option<u64>,
    seed: u64,
    /// By the name of the test that was searched.
    searches: HashMap<String, Vec<Trial>>,
}

impl<'a> Tuner<'a> {
    /// The seed decides the candidates, and what each round draws.
    pub fn new(device: &'a dyn Device, choice: Choice, instances: Option<u64>, seed: u64) -> Self {
        Self { device, choice, instances, seed, searches: HashMap::new() }
    }

    /// Runs a test until enough instances have completed, or too many have timed out. They are shared
    /// equally between the stresses that were found for it and the plain one.
    pub fn observe(&mut self, test: &Test) -> Result<Histogram, DeviceError> {
        let (goal, found) = (test.goal(self.device, self.instances), self.best_stresses(test)?);
        let last = if let Choice::Fixed(stress) = self.choice { stress } else { Stress::PLAIN };
        let kernels = Kernels::build(test, self.device, found.iter().copied().chain([last]))?;
        let mut runner = kernels.runner();
        let mut histogram = Histogram::new(test, goal.completed, kernels.deadlock());
        let share = goal.completed.div_ceil(found.len() as u64 + 1);
        for stress in found {
            let goal = Goal { completed: share, patience: 1 };
            runner.run(stress, goal, self.seed, &mut histogram)?;
        }
        // Stress may starve a spin, so the last run makes up for the instances that timed out.
        let completed = goal.completed.saturating_sub(histogram.completed()).max(share);
        runner.run(last, Goal { completed, ..goal }, self.seed, &mut histogram)?;
        if test.verdict != Verdict::Forbidden {
            histogram.search = self.searches.get(&test.name).cloned().unwrap_or_default();
        }
        Ok(histogram)
    }

    /// Those that are not plain, for each control of the test, or for the test itself if it forbids nothing.
    fn best_stresses(&mut self, test: &Test) -> Result<Vec<Stress>, DeviceError> {
        let Choice::Search(candidates) = self.choice else { return Ok(Vec::new()) };
        let default = if self.device.is_hardware() { CANDIDATES_ON_HARDWARE } else { 0 };
        let (candidates, mut found) = (candidates.unwrap_or(default), Vec::new());
        for subject in test.to_tune() {
            if !self.searches.contains_key(&subject.name) {
                let trials = self.search(&subject, candidates)?;
                self.searches.insert(subject.name.clone(), trials);
            }
            let exposing = self.searches[&subject.name].iter().filter(|it| it.in_question > 0);
            let best = exposing.max_by(|a, b| a.rate().total_cmp(&b.rate())).map(|it| it.stress);
            found.extend(best.filter(|it| *it != Stress::PLAIN && !found.contains(it)));
        }
        Ok(found)
    }

    fn search(&self, test: &Test, count: u32) -> Result<Vec<Trial>, DeviceError> {
        let locations = test.program.locations.len();
        let candidates = || Stress::candidates(self.seed, locations).take(count as usize);
        let kernels = Kernels::build(test, self.device, candidates())?;
        let mut runner = kernels.runner();
        let wanted = test.goal(self.device, self.instances).completed.div_ceil(TRIAL_SHARE);
        let goal = Goal { completed: wanted.min(MOST_TRIAL_INSTANCES), patience: 1 };
        let mut histogram = Histogram::new(test, goal.completed, kernels.deadlock());
        for stress in candidates().filter(|_| !kernels.deadlock()) {
            // Its rounds are not those of the run that follows, which thus confirms what it finds.
            if runner.run(stress, goal, !self.seed, &mut histogram)?.rate() >= AMPLE_RATE {
                break;
            }
        }
        Ok(histogram.runs().to_vec())
    }
}

impl std::fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Tuner({}, {:?})", self.device.name(), self.choice)
    }
}
