//! Tries a range of seeds on several threads, and watches for a device that hangs or is lost.

use super::generate::Recipe;
use super::shrink::shrink;
use super::{Finding, Symptom, check};
use crate::device::Device;
use crate::heap;
use scopegen::ir::KernelBuilder;
use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

/// What to try, and how.
#[derive(Clone, Debug)]
pub struct Campaign {
    /// One for each kernel.
    pub seeds: Range<u64>,
    /// How many kernels are tried at a time.
    pub threads: usize,
    /// How long one may take.
    pub timeout: Duration,
    /// The failures after which no more seeds are started.
    pub most_failures: u64,
}

/// What became of a seed.
#[derive(Clone, Debug)]
pub enum Event {
    /// The device agreed with the interpreter.
    Passed,
    /// It did not.
    Failed(Finding),
}

enum Message {
    /// The worker with this number is about to run a kernel, or with none, has ended.
    Running(usize, Option<Recipe>),
    Done(Event),
}

impl Campaign {
    /// Reports on each seed that is tried. Once the device has hung or is lost, no more are, and a
    /// thread that hangs is left behind.
    pub fn run(&self, device: &Arc<dyn Device>, mut report: impl FnMut(Event)) {
        let seeds = Arc::new(Mutex::new(self.seeds.clone()));
        let (sender, receiver) = mpsc::channel();
        for number in 0..self.threads {
            let worker = Worker {
                number,
                device: device.clone(),
                seeds: seeds.clone(),
                sender: sender.clone(),
            };
            thread::spawn(move || worker.run());
        }
        drop(sender);
        let mut running: Vec<Option<(Instant, Recipe)>> = vec![None; self.threads];
        let mut failures = 0;
        loop {
            let oldest = running.iter().flatten().min_by_key(|(start, _)| *start);
            let waited = oldest.map_or(Duration::ZERO, |(start, _)| start.elapsed());
            match (receiver.recv_timeout(self.timeout.saturating_sub(waited)), oldest) {
                (Ok(Message::Running(worker, recipe)), _) => {
                    running[worker] = recipe.map(|it| (Instant::now(), it));
                }
                (Ok(Message::Done(event)), _) => {
                    failures += u64::from(matches!(event, Event::Failed(_)));
                    if failures >= self.most_failures {
                        abandon(&seeds);
                    }
                    report(event);
                }
                (Err(RecvTimeoutError::Timeout), Some((_, recipe))) => {
                    abandon(&seeds);
                    let message = format!("no result in {:?}", self.timeout);
                    return report(Event::Failed(Finding::new(recipe, &**device, message)));
                }
                (Err(RecvTimeoutError::Timeout), None) => {}
                (Err(RecvTimeoutError::Disconnected), _) => return,
            }
        }
    }
}

fn abandon(seeds: &Mutex<Range<u64>>) {
    *seeds.lock().expect("nothing panics with the seeds held") = 0..0;
}

struct Worker {
    number: usize,
    device: Arc<dyn Device>,
    seeds: Arc<Mutex<Range<u64>>>,
    sender: Sender<Message>,
}

impl Worker {
    fn run(&self) {
        while let Some(seed) = self.seeds.lock().ok().and_then(|mut seeds| seeds.next()) {
            if let Some(event) = self.try_seed(seed) {
                self.send(Message::Done(event));
            }
        }
        self.send(Message::Running(self.number, None));
    }

    /// Gives nothing if another kernel's fault took the device away first.
    fn try_seed(&self, seed: u64) -> Option<Event> {
        let mut recipe = Recipe::whole(seed);
        let Err((symptom, mut message)) = self.check(&recipe) else { return Some(Event::Passed) };
        if self.device_is_lost() {
            abandon(&self.seeds);
            if symptom == Symptom::Driver {
                return None;
            }
        } else {
            recipe = shrink(recipe, |smaller| match self.check(smaller) {
                Err((same, newer)) if same == symptom => {
                    message = newer;
                    true
                }
                _ => false,
            });
        }
        Some(Event::Failed(Finding::new(&recipe, &*self.device, message)))
    }

    fn check(&self, recipe: &Recipe) -> Result<(), (Symptom, String)> {
        self.send(Message::Running(self.number, Some(recipe.clone())));
        check(recipe, &*self.device)
    }

    fn device_is_lost(&self) -> bool {
        let empty = heap::build(|storage| KernelBuilder::new("empty", storage).finish());
        empty.is_ok_and(|empty| self.device.load(&empty.kernel()).is_err())
    }

    fn send(&self, message: Message) {
        // Nobody listens after a hang.
        let _ = self.sender.send(message);
    }
}
