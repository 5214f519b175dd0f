//! A run of tests: libtest-mimic picks and prints them, and workers run them.

use super::console::Console;
use super::interrupt;
use super::worker::testing::{self, Request, Verdict};
use super::worker::{self, Loss, Pool};
use super::{RunError, Settings};
use crate::launch::Races;
use crate::report::{Environment, Files, Identity, Outcome, Record, Report, Summary};
use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::{thread, time::Instant};

/// Who asks for a run.
#[derive(Clone, Debug)]
pub enum Caller {
    /// `scopegen test`, started by this name.
    Command(OsString),
    /// A test target. Cargo gives every target the same filters, so they may be meant for another.
    Target,
}

/// Runs or lists the tests, and gives libtest's exit status. An interrupt ends the process.
///
/// Workers are this program started again with the same arguments, so it must come straight here
/// with the same `settings`.
pub fn run(settings: &Settings, caller: Caller) -> Result<ExitCode, RunError> {
    if worker::is_this_process() {
        worker::serve(&settings.terms().device, |desk| testing::answer(settings, desk));
    }
    let files = settings.clear_outputs()?;
    settings.check()?;
    interrupt::hold();
    let status = supervise(settings, caller, files);
    interrupt::deliver();
    status
}

fn supervise(settings: &Settings, caller: Caller, files: Files) -> Result<ExitCode, RunError> {
    let (pool, environment, tests) = Pool::open::<Vec<String>>(settings.terms())?;
    let device = environment.device.clone();
    let (program, needs_a_test) = match caller {
        Caller::Command(program) => {
            let names = tests.iter().map(|test| format!("{}::{test}", device.name));
            settings.check_filters(&Vec::from_iter(names))?;
            (program, true)
        }
        Caller::Target => ("scopegen".into(), !settings.libtest.narrows()),
    };
    let (settings, records) = (settings.clone(), Mutex::default());
    let run = Arc::new(Run { settings, program, needs_a_test, device, pool, records });
    let trials: Vec<_> = tests.into_iter().map(|test| run.trial(test)).collect();
    if interrupt::is_pending() {
        return Ok(ExitCode::FAILURE);
    }
    if run.settings.only_lists() {
        let listed = run.console(&trials)?.run(trials, &run.records)?;
        return Ok(listed.map_or(ExitCode::FAILURE, |it| it.exit_code()));
    }
    if needs_a_test && run.records.lock().unwrap().is_empty() {
        let cause = format!("no test ran: the filters select none of the {}", trials.len());
        return Err(RunError::BadInput(cause));
    }
    run.conduct(trials, environment, files)
}

struct Run {
    settings: Settings,
    /// What to call `scopegen` in a command that reproduces a failure.
    program: OsString,
    /// Whether it is an error that no test passes or fails.
    needs_a_test: bool,
    device: Identity,
    pool: Pool,
    /// One for each test that the filters select.
    records: Mutex<Vec<Record>>,
}

impl Run {
    /// Also gives the test a record, if it is selected.
    fn trial(self: &Arc<Self>, test: String) -> Trial {
        let libtest = &self.settings.libtest.flags;
        let name = format!("{}::{test}", self.device.name);
        let mut records = self.records.lock().unwrap();
        let (run, number, request) =
            (Arc::clone(self), records.len(), Request::Screen(test.clone()));
        let trial = Trial::ignorable_test(&name, move || run.attempt(number, &test));
        // Otherwise a test ignores itself as it runs, which prints the reason. nextest would count
        // that as a pass, but it first lists with `--ignored`.
        let trial = trial.with_ignored_flag(libtest.ignored);
        if !self.settings.libtest.selects(&name) {
            return trial;
        }
        let reason = || self.pool.with(|worker| worker.ask::<Option<String>>(&request));
        if libtest.ignored && !matches!(reason(), Ok(Some(_))) {
            return trial.with_ignored_flag(false);
        }
        records.push(Record { name, ..Record::default() });
        trial
    }

    fn console(&self, trials: &[Trial]) -> Result<Console, RunError> {
        let flags = self.settings.libtest.arguments(trials);
        // Processes take turns on a GPU, and each needs a context of its own.
        let test_threads = flags.test_threads.or(self.device.hardware.then_some(1));
        Console::open(Arguments { test_threads, ..flags })
    }

    fn conduct(
        &self,
        trials: Vec<Trial>,
        environment: Environment,
        files: Files,
    ) -> Result<ExitCode, RunError> {
        let (Identity { name, description, .. }, seed) = (&self.device, self.settings.seed);
        let _ = writeln!(io::stderr(), "testing on {name}: {description}; seed {seed}");
        let mut report = Report::new(environment, Some(seed));
        let conclusion = self.console(&trials)?.run(trials, &self.records);
        self.pool.close();

        let records = self.records.lock().unwrap();
        let was_cut_short = !matches!(conclusion, Ok(Some(_)));
        let status = conclusion.and_then(|conclusion| match conclusion {
            None => Err(RunError::BadInput("the run was interrupted".into())),
            Some(it) if self.needs_a_test && it.num_passed + it.num_failed == 0 => {
                Err(RunError::BadInput("no test ran: every one was ignored".into()))
            }
            Some(it) => Ok(it.exit_code()),
        });
        report.error = status.as_ref().err().map(RunError::to_string);
        (report.interrupted, report.tests) = (was_cut_short, records.clone());
        let written = files.write(report);
        let _ = self.print_epilogue(&records, was_cut_short);
        match written {
            Err(error) if status.is_err() => _ = writeln!(io::stderr(), "error: {error}"),
            written => written?,
        }
        status
    }

    /// Prints what libtest-mimic does not, or had no chance to.
    fn print_epilogue(&self, records: &[Record], was_cut_short: bool) -> io::Result<()> {
        let mut out = io::stderr().lock();
        for test in records {
            let is_wanted = match test.outcome {
                Outcome::Passed if test.output.contains(Races::WARNING) => true,
                Outcome::Passed => {
                    self.settings.libtest.flags.show_output && !test.output.is_empty()
                }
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
            let reply = worker.ask::<(Verdict, Option<String>)>(&Request::Run(test.into()));
            let route = reply.as_ref().ok().and_then(|(_, route)| route.clone());
            let verdict = reply.map(|(verdict, _)| verdict);
            self.update(number, |record| {
                (record.seconds, record.route) = (started.elapsed().as_secs_f64(), route);
                (record.worker, record.output) = (Some(worker.process_id()), worker.take_output());
            });
            if self.settings.stats && verdict.is_ok() {
                self.print_stats(test, worker.ask(&Request::Executed)?);
            }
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

    fn print_stats(&self, test: &str, counts: Vec<u64>) {
        let test = format!("{}::{test}", self.device.name);
        for executed in counts {
            let line = serde_json::json!({ "version": 1, "test": test, "executed": executed });
            // One write, so that it stays whole beside what other threads print.
            let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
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
