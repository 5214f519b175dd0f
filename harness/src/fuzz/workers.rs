//! Runs kernels in worker processes, so that a fault, a crash or a hang costs one kernel.

use super::Abilities;
use super::campaign::Subject;
use super::ledger::Halt;
use super::recipe::Recipe;
use super::trial::{self, STAGES, Symptom, Trouble};
use crate::report::Environment;
use crate::runner::RunError;
use crate::runner::worker::{self, Desk, Loss, Pool, Terms};
use std::time::Duration;

/// No kernel comes twice, so NVIDIA's cache of them would only cost time and disk.
const ENVIRONMENT: &[(&str, &str)] = &[("CUDA_CACHE_DISABLE", "1")];

pub(super) struct Workers {
    pool: Pool,
    pub(super) environment: Environment,
    abilities: Abilities,
}

impl Workers {
    pub(super) fn open(device: &str, timeout: Duration) -> Result<Self, RunError> {
        let terms =
            Terms { device: device.into(), timeout, echoes: false, environment: ENVIRONMENT };
        let (pool, environment, abilities) = Pool::open(terms)?;
        Ok(Self { pool, environment, abilities })
    }
}

/// Workers are this program started again with the same arguments. In one, this does not return.
pub fn serve_if_worker(device: &str) {
    if worker::is_this_process() {
        worker::serve(device, answer);
    }
}

fn answer(desk: &Desk<'_, Recipe>) -> Result<(), RunError> {
    for recipe in desk.offer(Abilities::of(desk.device)) {
        desk.reply(&trial::run(&recipe, desk.device, |stage| println!("{stage}")));
    }
    Ok(())
}

impl Subject for Workers {
    fn name(&self) -> &str {
        &self.environment.device.name
    }

    fn abilities(&self) -> Abilities {
        self.abilities.clone()
    }

    fn trial(&self, recipe: &Recipe) -> Result<Option<Trouble>, Halt> {
        let mut output = String::new();
        let reply = self.pool.with(|worker| {
            let reply = worker.ask::<Result<(), Trouble>>(recipe);
            output = worker.take_output();
            if let Ok(Err(_)) = reply {
                worker.retire_if_device_is_lost();
            }
            reply
        });
        let (symptom, loss) = match reply {
            Ok(result) => return Ok(result.err()),
            Err(Loss::Interrupted) => return Err(Halt::Interrupted),
            Err(Loss::NotStarted(error)) => return Err(Halt::NoDevice(error)),
            Err(loss @ Loss::TimedOut(_)) => (Symptom::Hang, loss),
            Err(loss) => (Symptom::Crash, loss),
        };
        let (stages, last_words): (Vec<_>, Vec<_>) =
            output.lines().partition(|line| STAGES.contains(line));
        let stage = stages.last().map_or(String::new(), |stage| format!("{stage}, "));
        let message = format!("{stage}{loss}\n{}", last_words.join("\n")).trim_end().into();
        Ok(Some(Trouble { symptom, message }))
    }
}
