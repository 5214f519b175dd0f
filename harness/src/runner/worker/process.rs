//! The supervisor's hold on one worker.

use super::{Message, REPLY, ROLE, Terms};
use crate::report::Environment;
use crate::runner::RunError;
use crate::runner::interrupt::{self, TICK};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

/// A driver can take a long time to start, however short the tests are.
const LEAST_TIME_TO_START: Duration = Duration::from_secs(60);

/// A process cannot die while it is inside a driver that has locked up.
const MOST_TIME_TO_DIE: Duration = Duration::from_secs(10);

const MOST_LINES_KEPT: usize = 100;

/// Why a worker gave no reply. It is of no further use.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Loss {
    #[error("the worker process died ({0})")]
    Died(ExitStatus),
    #[error("timed out after {} s, so the worker process was killed", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("lost touch with the worker process: {0}")]
    Unreachable(#[from] io::Error),
    #[error("no worker process could start: {0}")]
    NotStarted(RunError),
    #[error("interrupted")]
    Interrupted,
}

/// A worker with its device open. Dropping it kills the process.
#[derive(Debug)]
pub(crate) struct Worker {
    child: Child,
    requests: PipeWriter,
    /// Held so that writing to a dead worker raises no SIGPIPE.
    _far_end: PipeReader,
    lines: Receiver<Vec<u8>>,
    output: VecDeque<String>,
    echoes: bool,
    limit: Duration,
    is_spent: bool,
}

impl Worker {
    /// Also gives its device and its offer.
    pub(super) fn start<Offer: DeserializeOwned>(
        terms: &Terms,
    ) -> Result<(Self, Environment, Offer), RunError> {
        let mut worker = Self::spawn(terms)
            .map_err(|error| RunError::BadInput(format!("cannot start a worker: {error}")))?;
        let environment = worker.greeting(|why| {
            RunError::DeviceAbsent(format!("{} is absent: while opening it, {why}", terms.device))
        })?;
        let offer =
            worker.greeting(|why| RunError::BadInput(format!("while listing the tests, {why}")))?;
        Ok((worker, environment, offer))
    }

    fn spawn(terms: &Terms) -> io::Result<Self> {
        // Linux still has the program after a rebuild has replaced its file.
        let program = env::current_exe().ok().filter(|path| path.exists());
        let mut command = Command::new(program.unwrap_or("/proc/self/exe".into()));
        let ((far_end, requests), (replies, output)) = (io::pipe()?, io::pipe()?);
        command.args(env::args_os().skip(1)).env(ROLE, "1").envs(terms.environment.iter().copied());
        command.stdin(far_end.try_clone()?).stdout(output.try_clone()?).stderr(output);
        // Ctrl-C signals a whole group, and a worker that died of it would count as a crash.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let (sender, lines) = mpsc::sync_channel(MOST_LINES_KEPT);
        thread::Builder::new().spawn(move || {
            let lines = BufReader::new(replies).split(b'\n').map_while(Result::ok);
            lines.filter(|line| !line.is_empty()).try_for_each(|line| sender.send(line))
        })?;
        Ok(Self {
            child: command.spawn()?,
            requests,
            _far_end: far_end,
            lines,
            output: VecDeque::new(),
            echoes: terms.echoes,
            limit: terms.timeout,
            is_spent: false,
        })
    }

    fn greeting<T: DeserializeOwned>(
        &mut self,
        error: impl FnOnce(&str) -> RunError,
    ) -> Result<T, RunError> {
        self.receive(self.limit.max(LEAST_TIME_TO_START))
            .map_err(|loss| error(format!("{loss}\n{}", self.take_output()).trim_end()))?
    }

    /// Waits for the reply, for as long as a job may take.
    pub(crate) fn ask<T: DeserializeOwned>(&mut self, job: &impl Serialize) -> Result<T, Loss> {
        self.exchange(&Message::Job(job))
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        message: &Message<impl Serialize>,
    ) -> Result<T, Loss> {
        let line = serde_json::to_string(message).expect("a job is plain data") + "\n";
        let sent = self.requests.write_all(line.as_bytes()).map_err(Loss::from);
        let reply = sent.and_then(|()| self.receive(self.limit));
        self.is_spent |= reply.is_err();
        reply
    }

    fn receive<T: DeserializeOwned>(&mut self, limit: Duration) -> Result<T, Loss> {
        let mut waited = Duration::ZERO;
        while !interrupt::is_pending() {
            if waited >= limit {
                return Err(Loss::TimedOut(limit));
            }
            let lap = Instant::now();
            match self.lines.recv_timeout(TICK.min(limit - waited)) {
                Ok(line) => match line.strip_prefix(&[REPLY]) {
                    Some(reply) => {
                        return Ok(serde_json::from_slice(reply).map_err(io::Error::from)?);
                    }
                    None => self.keep(&line),
                },
                Err(silence) => match self.child.try_wait()? {
                    // The signal that killed it may have been sent to every process of a job.
                    Some(_) if interrupt::is_pending() => break,
                    Some(status) => return Err(self.last_words(status)),
                    None if silence == RecvTimeoutError::Disconnected => thread::sleep(TICK / 10),
                    None => {}
                },
            }
            // A far longer lap means that this process was suspended, which is not the test's doing.
            waited += lap.elapsed().min(TICK * 10);
        }
        Err(Loss::Interrupted)
    }

    fn last_words(&mut self, status: ExitStatus) -> Loss {
        while let Ok(line) = self.lines.recv_timeout(TICK) {
            self.keep(&line);
        }
        Loss::Died(status)
    }

    fn keep(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line) + "\n";
        if self.echoes {
            let _ = io::stderr().write_all(line.as_bytes());
        }
        if self.output.len() == MOST_LINES_KEPT {
            self.output.pop_front();
        }
        self.output.push_back(line.into_owned());
    }

    /// The last lines that it has printed since the previous call.
    pub(crate) fn take_output(&mut self) -> String {
        self.output.drain(..).collect()
    }

    pub(crate) fn process_id(&self) -> u32 {
        self.child.id()
    }

    /// After a fault, a GPU's driver fails every later call in the process. After a wrong result it
    /// does not, and a new context would cost as much as many tests.
    pub(crate) fn retire_if_device_is_lost(&mut self) {
        self.is_spent = self.is_spent || !self.exchange(&Message::<()>::Probe).unwrap_or(false);
        self.output.clear();
    }

    pub(super) fn is_fit(&mut self) -> bool {
        !self.is_spent && self.is_alive()
    }

    fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }
}

impl Drop for Worker {
    /// The driver stops a process's kernels when it dies, so the next worker finds the GPU free.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let killed = Instant::now();
        while self.is_alive() && killed.elapsed() < MOST_TIME_TO_DIE {
            thread::sleep(Duration::from_millis(1));
        }
    }
}
