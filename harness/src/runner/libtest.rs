//! libtest's flags: libtest-mimic's, and those that it lacks.

use clap::{Args, Parser};
use libtest_mimic::{Arguments, Trial};
use std::process::ExitCode;

#[derive(Clone, Debug, Args)]
#[command(mut_arg("nocapture", |it| it.visible_alias("no-capture")))]
pub(super) struct Libtest {
    #[command(flatten)]
    pub(super) flags: Arguments,
    /// A test runs if it matches any one of the filters
    #[arg(value_name = "FILTER")]
    more_filters: Vec<String>,
}

impl Libtest {
    pub(super) fn filters(&self) -> impl Iterator<Item = &String> {
        self.flags.filter.iter().chain(&self.more_filters)
    }

    pub(super) fn matches(&self, name: &str, filter: &str) -> bool {
        if self.flags.exact { name == filter } else { name.contains(filter) }
    }

    /// Whether the filters and `--skip` let this test through.
    pub(super) fn selects(&self, name: &str) -> bool {
        let matches = |filter: &String| self.matches(name, filter);
        (self.flags.filter.is_none() || self.filters().any(matches))
            && !self.flags.skip.iter().any(matches)
    }

    /// Whether only some of the tests were asked for.
    pub(super) fn narrows(&self) -> bool {
        let Arguments { filter, skip, ignored, bench, .. } = &self.flags;
        filter.is_some() || !skip.is_empty() || *ignored || *bench
    }

    /// The same choice of `trials`, as libtest-mimic can be told it: it takes one filter, but any
    /// number of names to skip.
    pub(super) fn arguments(&self, trials: &[Trial]) -> Arguments {
        if self.more_filters.is_empty() {
            return self.flags.clone();
        }
        let skip = trials.iter().map(Trial::name).filter(|name| !self.selects(name));
        let skip = skip.map(String::from).collect();
        Arguments { filter: None, exact: true, skip, ..self.flags.clone() }
    }
}

/// The `main` of a test target that makes its own trials.
pub fn run_trials(trials: Vec<Trial>) -> ExitCode {
    #[derive(Parser)]
    struct CommandLine {
        #[command(flatten)]
        libtest: Libtest,
    }
    libtest_mimic::run(&CommandLine::parse().libtest.arguments(&trials), trials).exit_code()
}
