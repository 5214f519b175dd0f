//! A progress bar under libtest's lines, on a terminal.

use super::report::{Outcome, Record, Summary};
use indicatif::{ProgressBar, ProgressStyle};
use libtest_mimic::{Arguments, ColorSetting, FormatSetting};
use std::env;
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};

/// libtest-mimic prints half a line at a time, which a bar would draw over. So it writes to a log,
/// and whole lines are copied from there.
pub(super) struct Progress {
    bar: ProgressBar,
    log: tempfile::NamedTempFile<File>,
    unprinted: Vec<u8>,
}

impl Progress {
    /// Diverts libtest's output, if that is its default format on a terminal.
    pub(super) fn on_terminal(libtest: &mut Arguments, tests: usize) -> Option<Self> {
        let is_plain = libtest.quiet
            || libtest.nocapture
            || libtest.logfile.is_some()
            || libtest.format.is_some_and(|format| format != FormatSetting::Pretty);
        let bar = ProgressBar::new(tests as u64);
        if is_plain || !io::stdout().is_terminal() || bar.is_hidden() {
            return None;
        }
        let log = tempfile::NamedTempFile::with_prefix("scopegen").ok()?;
        libtest.logfile = Some(log.path().to_str()?.into());
        if libtest.color.unwrap_or_default() == ColorSetting::Auto
            && env::var_os("NO_COLOR").is_none_or(|it| it.is_empty())
        {
            libtest.color = Some(ColorSetting::Always);
        }
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {pos}/{len} {wide_msg}");
        bar.set_style(style.expect("the template is valid").progress_chars("=> "));
        Some(Self { bar, log, unprinted: Vec::new() })
    }

    pub(super) fn show(&mut self, tests: &[Record]) {
        self.print_lines();
        let Summary { failed, unfinished, .. } = Summary::of(tests);
        let oldest = tests.iter().find(|test| test.outcome == Outcome::Started);
        self.bar.set_position((tests.len() - unfinished) as u64);
        self.bar.set_message(format!("{failed} failed  {}", oldest.map_or("", |test| &test.name)));
    }

    fn print_lines(&mut self) {
        let _ = self.log.read_to_end(&mut self.unprinted);
        if let Some(end) = self.unprinted.iter().rposition(|byte| *byte == b'\n') {
            let lines = self.unprinted.drain(..=end);
            let _ = self.bar.suspend(|| io::stdout().write_all(lines.as_slice()));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.print_lines();
    }
}
