//! The outcomes of a run, judged and printed.

use super::run::Counts;
use super::{Test, Verdict};
use serde_json::{Value, json};
use std::fmt;

/// How often each outcome of a test was seen. It prints as a table.
#[derive(Clone, Debug)]
pub struct Histogram {
    verdict: Verdict,
    wanted: u64,
    columns: Vec<String>,
    kinds: Vec<Kind>,
    counts: Counts,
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
    pub(super) fn new(test: &Test, wanted: u64, counts: Counts, deadlocks: bool) -> Self {
        let program = &test.program;
        let kind = |outcome: &Vec<i64>| {
            if program.filter.as_ref().is_some_and(|filter| !filter.holds(outcome)) {
                Kind::FilteredOut
            } else if program.condition.as_ref().is_some_and(|it| it.singles_out(outcome)) {
                Kind::InQuestion
            } else {
                Kind::Ordinary
            }
        };
        Self {
            verdict: test.verdict,
            wanted,
            columns: program.observed.iter().map(|it| program.name_of(*it)).collect(),
            kinds: counts.outcomes.keys().map(kind).collect(),
            counts,
            deadlocks,
        }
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
        let rows = self.outcomes().zip(&self.kinds).filter(|(_, kind)| **kind == Kind::InQuestion);
        rows.map(|((_, count), _)| count).sum()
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
            _ if self.kinds.iter().all(|kind| *kind == Kind::FilteredOut) => {
                Some("the filter let no instance through".into())
            }
            _ => (self.completed() < self.wanted)
                .then(|| format!("only {completed} of {wanted} instances completed")),
        }
    }

    /// Its figures, for a report.
    pub fn to_json(&self) -> Value {
        let outcomes = self.outcomes().zip(&self.kinds).map(
            |((values, count), kind)| json!({ "values": values, "count": count, "kind": kind }),
        );
        json!({
            "verdict": self.verdict,
            "instances": self.completed(),
            "timed_out": self.timed_out(),
            "in_question": self.in_question(),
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
        format!(
            "{} {kind} in {} instances, {} timed out, {rate:.1e} a second",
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
        for ((outcome, count), kind) in self.outcomes().zip(&self.kinds) {
            let mark = match (kind, self.verdict) {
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
