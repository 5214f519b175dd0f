//! A run of tests: libtest-mimic picks and prints them, and workers run them.

use super::interrupt::{self, TICK};
use super::progress::Progress;
use super::report::{Outcome, Record, Report, Summary};
use super::worker::testing::{self, Request, Verdict};
use super::worker::{self, Identity, Loss, Pool};
use super::{RunError, Settings};
use crate::launch::Races;
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::{thread, time::Instant};

/// Runs or lists the tests, and gives libtest's exit status. An interrupt ends the process.
///
/// Workers are this program started again with the same arguments, so it must come straight here
/// with the same `settings`. `program` is what to call `scopegen` in a command that reproduces a failure.
pub fn run(settings: &Settings, program: &OsStr) -> Result<ExitCode, RunError> {
    if worker::is_this_process() {
        worker::serve(&settings.terms().device, |desk| testing::answer(settings, desk));
    }
    settings.check()?;
    interrupt::hold();
    let status = supervise(settings, program);
    interrupt::deliver();
    status
}

fn supervise(settings: &Settings, program: &OsStr) -> Result<ExitCode, RunError> {
    let (pool, device, names) = Pool::open::<Vec<String>>(settings.terms())?;
    settings.create_logfile()?;
    let (settings, program) = (settings.clone(), program.into());
    let run = Arc::new(Run { settings, program, device, pool, records: Mutex::default() });
    let trials = names.into_iter().map(|name| run.trial(name)).collect();
    if interrupt::is_pending() {
        return Ok(ExitCode::FAILURE);
    }
    if run.settings.libtest.list {
        return Ok(libtest_mimic::run(&run.settings.libtest, trials).exit_code());
    }
    run.conduct(trials)
}

struct Run {
    settings: Settings,
    program: OsString,
    device: Identity,
    pool: Pool,
    /// One for each test that the filters select.
    records: Mutex<Vec<Record>>,
}

impl Run {
    /// Also gives the test a record, if it is selected.
    fn trial(self: &Arc<Self>, test: String) -> Trial {
        let libtest = &self.settings.libtest;
        let name = format!("{}::{test}", self.device.name);
        let mut records = self.records.lock().unwrap();
        let (run, number, request) =
            (Arc::clone(self), records.len(), Request::Screen(test.clone()));
        let trial = Trial::ignorable_test(&name, move || run.attempt(number, &test));
        // Otherwise a test ignores itself as it runs, which prints the reason. nextest would count
        // that as a pass, but it first lists with `--ignored`.
        let trial = trial.with_ignored_flag(libtest.ignored);
        if libtest.is_filtered_out(&trial) {
            return trial;
        }
        let reason = || self.pool.with(|worker| worker.ask::<Option<String>>(&request));
        if libtest.ignored && !matches!(reason(), Ok(Some(_))) {
            return trial.with_ignored_flag(false);
        }
        records.push(Record { name, ..Record::default() });
        trial
    }

    fn conduct(&self, trials: Vec<Trial>) -> Result<ExitCode, RunError> {
        let (Identity { name, description, .. }, seed) = (&self.device, self.settings.seed);
        let _ = writeln!(io::stderr(), "testing on {name}: {description}; seed {seed}");
        let started = Instant::now();
        let status = self.await_libtest(trials);
        self.pool.close();

        let records = self.records.lock().unwrap();
        let seconds = started.elapsed().as_secs_f64();
        let report = Report::new(&self.device, seed, &records, seconds, interrupt::is_pending());
        let written = report.write(&self.settings);
        let _ = self.print_epilogue(&records, status.is_none());
        match written {
            Err(error) if interrupt::is_pending() => _ = writeln!(io::stderr(), "error: {error}"),
            written => written?,
        }
        Ok(status.unwrap_or(ExitCode::FAILURE))
    }

    /// libtest-mimic cannot be stopped, so it gets a thread, which an interrupt abandons.
    fn await_libtest(&self, trials: Vec<Trial>) -> Option<ExitCode> {
        // Processes take turns on a GPU, and each needs a context of its own.
        let one_on_hardware = self.device.hardware.then_some(1);
        let test_threads = self.settings.libtest.test_threads.or(one_on_hardware);
        let mut libtest = Arguments { test_threads, ..self.settings.libtest.clone() };
        let mut progress = Progress::on_terminal(&mut libtest, self.records.lock().unwrap().len());
        let (sender, conclusion) = mpsc::channel();
        thread::spawn(move || sender.send(libtest_mimic::run(&libtest, trials)));
        while !interrupt::is_pending() {
            match (conclusion.recv_timeout(TICK), &mut progress) {
                (Err(RecvTimeoutError::Timeout), Some(bar)) => {
                    bar.show(&self.records.lock().unwrap())
                }
                (Err(RecvTimeoutError::Timeout), None) => {}
                (conclusion, _) => return conclusion.ok().map(|it| it.exit_code()),
            }
        }
        None
    }

    /// Prints what libtest-mimic does not, or had no chance to.
    fn print_epilogue(&self, records: &[Record], was_cut_short: bool) -> io::Result<()> {
        let mut out = io::stderr().lock();
        for test in records {
            let is_wanted = match test.outcome {
                Outcome::Passed if test.output.contains(Races::WARNING) => true,
                Outcome::Passed => self.settings.libtest.show_output && !test.output.is_empty(),
                Outcome::Failed => was_cut_short,
                _ => false,
            };
            if is_wanted {
                writeln!(out, "\n---- {} ----\n{}", test.name, test.account())?;
            }
        }
        if was_cut_short {
            let Summary { passed, failed, ignored, unfinished } = Summary::of(records);
            let counts = format!("{passed} passed; {failed} failed; {ignored} ignored");
            writeln!(out, "\ninterrupted: {counts}; {unfinished} unfinished")?;
        }
        Ok(())
    }

    fn update<T>(&self, number: usize, change: impl FnOnce(&mut Record) -> T) -> T {
        change(&mut self.records.lock().unwrap()[number])
    }

    fn attempt(&self, number: usize, test: &str) -> Result<Completion, Failed> {
        let verdict = self.pool.with(|worker| {
            self.update(number, |record| record.outcome = Outcome::Started);
            let started = Instant::now();
            let verdict = worker.ask(&Request::Run(test.into()));
            self.update(number, |record| {
                record.seconds = started.elapsed().as_secs_f64();
                (record.worker, record.output) = (Some(worker.process_id()), worker.take_output());
            });
            if let Ok(Verdict::Failed(_)) = verdict {
                worker.retire_if_device_is_lost();
            }
            verdict
        });
        match verdict {
            Ok(Verdict::Passed(seen)) => self.update(number, |record| {
                record.outcome = Outcome::Passed;
                record.output += &seen;
                Ok(Completion::Completed)
            }),
            Ok(Verdict::Skipped(reason)) => self.update(number, |record| {
                (record.outcome, record.message) = (Outcome::Ignored, Some(reason.clone()));
                Ok(Completion::ignored_with(reason))
            }),
            Ok(Verdict::Failed(message)) => Err(self.fail(number, test, message)),
            // Any answer would let libtest-mimic go on to the next test, and to a false summary.
            Err(Loss::Interrupted) => loop {
                thread::park();
            },
            Err(loss) => Err(self.fail(number, test, format!("on {}: {loss}", self.device.name))),
        }
    }

    fn fail(&self, number: usize, test: &str, message: String) -> Failed {
        self.update(number, |record| {
            (record.outcome, record.message) = (Outcome::Failed, Some(message));
            record.reproduce =
                Some(self.settings.reproduce(&self.program, &self.device.name, test));
        });
        let saved = self.save(test);
        self.update(number, |record| {
            match saved {
                Ok(folder) => record.saved = folder,
                Err(why) => record.output += &format!("while saving its kernels: {why}\n"),
            }
            record.account().into()
        })
    }

    fn save(&self, test: &str) -> Result<Option<String>, Box<dyn std::error::Error>> {
        if self.settings.save_failures.is_none() {
            return Ok(None);
        }
        let request = Request::Save(test.into());
        Ok(self.pool.with(|worker| worker.ask::<Result<_, RunError>>(&request))??)
    }
}
