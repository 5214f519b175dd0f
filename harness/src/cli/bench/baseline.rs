//! `--baseline`.

use super::{Error, Findings, Format};
use scopegen_harness::baseline::{Baseline, Kind};
use scopegen_harness::file;
use scopegen_harness::report::Record;
use serde_json::json;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

/// A baseline, and its file.
#[derive(Debug)]
pub(super) struct Stored<'a> {
    path: &'a Path,
    baseline: Baseline,
}

impl<'a> Stored<'a> {
    pub(super) fn read(path: &'a Path) -> Result<Self, Error> {
        let json = file::read_text(path).map_err(|error| Error::in_file(path, error))?;
        Ok(Self {
            path,
            baseline: Baseline::from_json(&json).map_err(|error| Error::in_file(path, error))?,
        })
    }

    /// See [`Baseline::check`].
    pub(super) fn check(&self, kind: Kind, device: &str) -> Result<(), Error> {
        self.baseline.check(kind, device).map_err(|why| Error::in_file(self.path, why))
    }

    /// Prints the comparison, and adds a test for each figure.
    pub(super) fn compare(
        &self,
        filter: &str,
        format: Format,
        findings: &mut Findings,
    ) -> Result<(), Error> {
        let comparison = Baseline::of(&findings.report.details)
            .and_then(|now| self.baseline.compare(&now, filter));
        let comparison = comparison.map_err(|why| Error::in_file(self.path, why))?;
        let (out, changes) = (&mut format.tables(), &comparison.changes);
        let width = changes.iter().map(|it| it.name.chars().count()).fold(0, usize::max);
        let line = |name: &str, [then, now, change, noise]: [&str; 4]| {
            format!("{name:<width$} {then:>10} {now:>10} {change:>8} {noise:>7}")
        };
        writeln!(
            out,
            "\nBeside {}:\n{}",
            file::printable(self.path),
            line("", ["then", "now", "change", "noise"])
        )?;
        for change in changes {
            let ([then, now], regression) = (change.shown(), change.regression());
            let (growth, noise) = (
                format!("{:+.1}%", 100.0 * change.growth()),
                format!("{:.1}%", 100.0 * change.noise),
            );
            let verdict = if regression.is_some() { "WORSE" } else { "ok" };
            if regression.is_some() || !change.is_first_look {
                writeln!(out, "{}  {verdict}", line(&change.name, [&then, &now, &growth, &noise]))?;
            }
            findings.add(&format!("baseline::{}", change.name), Duration::ZERO, |it| {
                let record = Record {
                    output: format!("{then}, and now {now}: {growth}"),
                    details: json!(change),
                    ..it
                };
                regression.into_iter().fold(record, Record::failed)
            });
        }
        if let unlisted @ 1.. =
            changes.iter().filter(|it| it.is_first_look && it.regression().is_none()).count()
        {
            writeln!(out, "and {unlisted} first looks, which are ok")?;
        }
        comparison
            .not_compared
            .iter()
            .try_for_each(|it| writeln!(io::stderr(), "not compared: {it}"))?;
        findings.report.details["baseline"] = json!(comparison);
        Ok(())
    }
}
