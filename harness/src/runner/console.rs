//! Prints what libtest-mimic writes, with a progress bar under it on a terminal.
//!
//! libtest-mimic panics if it cannot print, and prints half a line at a time, which a bar would draw
//! over. So it is given a pipe for its log, and this passes that on.

use super::RunError;
use super::interrupt::{self, TICK};
use crate::report::{Outcome, Record, Summary};
use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use libtest_mimic::{Arguments, ColorSetting, Conclusion, FormatSetting, Trial};
use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;

pub(super) struct Console {
    flags: Arguments,
    out: Box<dyn Write>,
    bar: Option<ProgressBar>,
    unprinted: Vec<u8>,
}

impl Console {
    pub(super) fn open(mut flags: Arguments) -> Result<Self, RunError> {
        let out: Box<dyn Write> = match &flags.logfile {
            Some(log) => Box::new(File::create(log).map_err(RunError::unwritable(Path::new(log)))?),
            None => Box::new(io::stdout()),
        };
        let is_direct = flags.logfile.is_none();
        if is_direct
            && flags.color.unwrap_or_default() == ColorSetting::Auto
            && AutoStream::choice(&io::stdout()) != ColorChoice::Never
        {
            flags.color = Some(ColorSetting::Always);
        }
        let is_plain = flags.quiet
            || flags.nocapture
            || flags.list
            || flags.format.is_some_and(|format| format != FormatSetting::Pretty);
        let style = ProgressStyle::with_template("{elapsed:>4} [{bar:24}] {pos}/{len} {wide_msg}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar = (is_direct && !is_plain && io::stdout().is_terminal())
            .then(|| ProgressBar::no_length().with_style(style))
            .filter(|bar| !bar.is_hidden());
        Ok(Self { flags, out, bar, unprinted: Vec::new() })
    }

    /// Runs or lists the trials. `None` if an interrupt came first; failing to print is one too.
    pub(super) fn run(
        mut self,
        trials: Vec<Trial>,
        records: &Mutex<Vec<Record>>,
    ) -> Result<Option<Conclusion>, RunError> {
        let conclusion = self.relay(trials, records).inspect_err(|_| interrupt::abandon());
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
        conclusion.map_err(|error| match &self.flags.logfile {
            Some(log) => RunError::unwritable(Path::new(log))(error),
            None => RunError::BadInput(format!("cannot print: {error}")),
        })
    }

    /// libtest-mimic cannot be stopped, so it gets a thread, which an interrupt abandons.
    fn relay(
        &mut self,
        trials: Vec<Trial>,
        records: &Mutex<Vec<Record>>,
    ) -> io::Result<Option<Conclusion>> {
        let ((mut reader, writer), (sender, pieces)) = (io::pipe()?, mpsc::channel());
        let logfile = Some(format!("/dev/fd/{}", writer.as_raw_fd()));
        let flags = Arguments { logfile, ..self.flags.clone() };
        let libtest = thread::spawn(move || {
            let _open_until_the_end = writer;
            libtest_mimic::run(&flags, trials)
        });
        thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                // It reads on for a libtest-mimic that was abandoned, which would otherwise panic.
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        while !interrupt::is_pending() {
            match pieces.recv_timeout(TICK) {
                Ok(piece) => self.print(piece)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(libtest.join().ok()),
            }
            self.show_progress(records);
        }
        pieces.try_iter().try_for_each(|piece| self.print(piece)).map(|()| None)
    }

    fn print(&mut self, piece: Vec<u8>) -> io::Result<()> {
        let Some(bar) = &self.bar else {
            return self.out.write_all(&piece).and_then(|()| self.out.flush());
        };
        self.unprinted.extend(piece);
        let Some(end) = self.unprinted.iter().rposition(|byte| *byte == b'\n') else {
            return Ok(());
        };
        let lines = self.unprinted.drain(..=end);
        bar.suspend(|| self.out.write_all(lines.as_slice()))
    }

    fn show_progress(&self, records: &Mutex<Vec<Record>>) {
        let Some(bar) = &self.bar else { return };
        let tests = records.lock().unwrap();
        let Summary { failed, unfinished, .. } = Summary::of(&tests);
        let oldest = tests.iter().find(|test| test.outcome == Outcome::Started);
        bar.set_length(tests.len() as u64);
        bar.set_position((tests.len() - unfinished) as u64);
        bar.set_message(format!("{failed} failed  {}", oldest.map_or("", |test| &test.name)));
    }
}
