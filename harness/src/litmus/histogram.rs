//! The outcomes of a run, judged and printed.

use super::program::{Condition, Formula};
use super::run::Counts;
use super::{Stress, Test, Trial, Verdict};
use serde_json::{Value, json};
use std::fmt;

/// How often each outcome of a test was seen. It prints as a table.
#[derive(Clone, Debug)]
pub struct Histogram {
    verdict: Verdict,
    wanted: u64,
    columns: Vec<String>,
    filter: Option<Formula>,
    condition: Option<Condition>,
    counts: Counts,
    runs: Vec<Trial>,
    pub(super) search: Vec<Trial>,
    /// Whether the threads wait for each other at barriers, so that no instance may complete.
    deadlocks: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Ordinary,
    /// What the test's condition is about.
    InQuestion,
    FilteredOut,
}

impl Histogram {
    /// One without instances so far.
    pub(super) fn new(test: &Test, wanted: u64, deadlocks: bool) -> Self {
        let program = &test.program;
        Self {
            verdict: test.verdict,
            wanted,
            columns: program.observed.iter().map(|it| program.name_of(*it)).collect(),
            filter: program.filter.clone(),
            condition: program.condition.clone(),
            counts: Counts::default(),
            runs: Vec::new(),
            search: Vec::new(),
            deadlocks,
        }
    }

    pub(super) fn add(&mut self, stress: Stress, counts: Counts) -> Trial {
        let (before, instances) = (self.in_question(), counts.completed);
        self.counts.merge(counts);
        let run = Trial { stress, instances, in_question: self.in_question() - before };
        self.runs.push(run);
        run
    }

    fn kind(&self, outcome: &[i64]) -> Kind {
        if self.filter.as_ref().is_some_and(|filter| !filter.holds(outcome)) {
            Kind::FilteredOut
        } else if self.condition.as_ref().is_some_and(|it| it.singles_out(outcome)) {
            Kind::InQuestion
        } else {
            Kind::Ordinary
        }
    }

    /// Its instances, by the stress that they ran under.
    pub fn runs(&self) -> &[Trial] {
        &self.runs
    }

    /// The candidates that were tried on this test beforehand. Their instances are not in the histogram.
    pub fn search(&self) -> &[Trial] {
        &self.search
    }

    /// The values of each outcome, in the order that the file first names them, and its count.
    pub fn outcomes(&self) -> impl Iterator<Item = (&[i64], u64)> {
        self.counts.outcomes.iter().map(|(outcome, count)| (&outcome[..], *count))
    }

    /// The instances that ran to their end.
    pub const fn completed(&self) -> u64 {
        self.counts.completed
    }

    /// The instances that were discarded because a thread spun for too long, or was held at a barrier for ever.
    pub const fn timed_out(&self) -> u64 {
        self.counts.timed_out
    }

    /// The instances with the outcome in question: the one in `exists`, or one that breaks `forall`.
    pub fn in_question(&self) -> u64 {
        let rows = self.outcomes().filter(|(outcome, _)| self.kind(outcome) == Kind::InQuestion);
        rows.map(|(_, count)| count).sum()
    }

    /// Why the test has not passed. A control cannot fail: without ordering even its spins may starve.
    pub fn failure(&self) -> Option<String> {
        let (completed, wanted) = (grouped(self.completed()), grouped(self.wanted));
        match self.verdict {
            Verdict::Control => None,
            _ if self.deadlocks => (self.completed() > 0)
                .then(|| "a thread got past a barrier that the others never reach".into()),
            Verdict::Forbidden if self.in_question() > 0 => {
                Some("a forbidden outcome was seen".into())
            }
            _ if self.completed() == 0 => Some("no instance completed".into()),
            _ if self.outcomes().all(|(outcome, _)| self.kind(outcome) == Kind::FilteredOut) => {
                Some("the filter let no instance through".into())
            }
            _ => (self.completed() < self.wanted)
                .then(|| format!("only {completed} of {wanted} instances completed")),
        }
    }

    /// Its figures, for a report.
    pub fn to_json(&self) -> Value {
        let outcomes = self.outcomes().map(|(values, count)| {
            json!({ "values": values, "count": count, "kind": self.kind(values) })
        });
        json!({
            "verdict": self.verdict,
            "instances": self.completed(),
            "timed_out": self.timed_out(),
            "in_question": self.in_question(),
            "runs": self.runs,
            "search": self.search,
            "columns": self.columns,
            "outcomes": Value::from_iter(outcomes),
        })
    }

    /// The counts and the rate, in a line.
    pub fn summary(&self) -> String {
        if self.deadlocks {
            let (completed, held) = (grouped(self.completed()), grouped(self.timed_out()));
            return format!(
                "its barriers wait for each other: {held} instances were held, and {completed} were not"
            );
        }
        let rate = self.completed() as f64 / self.counts.time.as_secs_f64();
        let kind = if self.verdict == Verdict::Forbidden { "forbidden" } else { "allowed" };
        let seen = self.runs.iter().filter(|it| it.in_question > 0);
        let best = seen.max_by_key(|it| it.in_question).filter(|it| it.stress != Stress::PLAIN);
        let best = best.map_or(String::new(), |it| format!("; most with --stress {}", it.stress));
        format!(
            "{} {kind} in {} instances, {} timed out, {rate:.1e} a second{best}",
            grouped(self.in_question()),
            grouped(self.completed()),
            grouped(self.timed_out()),
        )
    }
}

impl fmt::Display for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = ["count".into()].into_iter().chain(self.columns.iter().cloned()).collect();
        let mut rows: Vec<(Vec<String>, &str)> = vec![(heading, "")];
        for (outcome, count) in self.outcomes() {
            let mark = match (self.kind(outcome), self.verdict) {
                (Kind::Ordinary, _) => "",
                (Kind::FilteredOut, _) => "  filtered out",
                (Kind::InQuestion, Verdict::Forbidden) => "  <- FORBIDDEN",
                (Kind::InQuestion, _) => "  <- allowed",
            };
            let cells = [grouped(count)].into_iter().chain(outcome.iter().map(i64::to_string));
            rows.push((cells.collect(), mark));
        }
        let width = |column: usize| rows.iter().map(|(cells, _)| cells[column].len()).max();
        let widths: Vec<usize> = (0..=self.columns.len()).filter_map(width).collect();
        for (cells, mark) in &rows {
            cells
                .iter()
                .zip(&widths)
                .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
            writeln!(f, "{mark}")?;
        }
        if self.runs.iter().any(|it| it.stress != Stress::PLAIN) {
            for Trial { stress, instances, in_question } in &self.runs {
                let (seen, instances) = (grouped(*in_question), grouped(*instances));
                writeln!(f, "  {seen} in {instances} with --stress {stress}")?;
            }
        }
        if !self.search.is_empty() {
            let sum = |of: fn(&Trial) -> u64| grouped(self.search.iter().map(of).sum());
            let (seen, instances) = (sum(|it| it.in_question), sum(|it| it.instances));
            writeln!(
                f,
                "  {seen} in {instances} during the search; candidates tried: {}",
                self.search.len()
            )?;
        }
        Ok(())
    }
}

/// With a comma between thousands.
fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
