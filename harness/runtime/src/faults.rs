//! Which kernel a GPU's fault belongs to. The driver reports one to whichever call comes next.

use crate::Error;
use crate::driver::{Failure, Handle};
use scopegen::Vendor;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

const MOST_SUSPECTS: usize = 16;

/// The kernels that may be running, and the first fault.
#[derive(Debug, Default)]
pub(crate) struct Faults {
    running: Mutex<Running>,
    /// After it a driver fails every call, or cannot be trusted.
    first: OnceLock<String>,
}

#[derive(Debug, Default)]
struct Running {
    launches: u64,
    /// The latest launch of each kernel on each stream.
    suspects: heapless::Vec<Suspect, MOST_SUSPECTS>,
    /// The latest launch for which there was no more room, or 0.
    forgotten: u64,
}

#[derive(Debug)]
struct Suspect {
    kernel: Arc<str>,
    stream: Handle,
    launch: u64,
}

impl Faults {
    /// Those of the GPU with this [identity](crate::driver::Gpu::identity), however often it has been opened.
    pub(crate) fn of_gpu(vendor: Vendor, identity: Handle) -> Arc<Self> {
        type Open = ((Vendor, Handle), Weak<Faults>);
        static OPEN: Mutex<Vec<Open>> = Mutex::new(Vec::new());
        let (mut open, gpu) =
            (OPEN.lock().unwrap_or_else(PoisonError::into_inner), (vendor, identity));
        open.retain(|(_, faults)| faults.strong_count() > 0);
        let known = open.iter().filter(|it| it.0 == gpu).find_map(|(_, faults)| faults.upgrade());
        known.unwrap_or_else(|| {
            let faults = Arc::default();
            open.push((gpu, Arc::downgrade(&faults)));
            faults
        })
    }

    fn running(&self) -> MutexGuard<'_, Running> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails once the GPU with this name has had a fault.
    #[inline]
    pub(crate) fn check(&self, device: &str) -> Result<(), Error> {
        self.first
            .get()
            .map_or(Ok(()), |fault| Err(Error::Fault(format!("{device} is lost since {fault}"))))
    }

    /// Call it once the kernel is queued, so that a wait which starts later covers it.
    pub(crate) fn note_launch(&self, kernel: &Arc<str>, stream: Handle) {
        let Running { launches, suspects, forgotten } = &mut *self.running();
        *launches += 1;
        let known =
            suspects.iter().rposition(|it| it.stream == stream && Arc::ptr_eq(&it.kernel, kernel));
        if let Some(known) = known {
            suspects[known].launch = *launches;
            return;
        }
        if suspects.is_full() {
            let oldest = (0..suspects.len()).min_by_key(|it| suspects[*it].launch).unwrap_or(0);
            *forgotten = suspects.remove(oldest).launch;
        }
        _ = suspects.push(Suspect { kernel: kernel.clone(), stream, launch: *launches });
    }

    /// Calls `wait`, which waits for one stream or for all. What that has seen end is no longer a suspect.
    pub(crate) fn clear_by(
        &self,
        stream: Option<Handle>,
        wait: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        let launches = self.running().launches;
        wait()?;
        let running = &mut *self.running();
        running
            .suspects
            .retain(|it| it.launch > launches || stream.is_some_and(|stream| stream != it.stream));
        if stream.is_none() && running.forgotten <= launches {
            running.forgotten = 0;
        }
        Ok(())
    }

    #[cold]
    pub(crate) fn explain(&self, failure: Failure) -> Error {
        if !failure.is_fault {
            return Error::Driver(failure.message);
        }
        Error::Fault(
            self.first
                .get_or_init(|| {
                    format!("{} faulted: {}", self.running().culprit(), failure.message)
                })
                .clone(),
        )
    }
}

impl Running {
    fn culprit(&self) -> String {
        let mut names = Vec::new();
        for name in self.suspects.iter().map(|it| format!("`{}`", it.kernel)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if self.forgotten > 0 {
            names.push("an earlier kernel".into());
        }
        if names.is_empty() { "work that was not launched here".into() } else { names.join(" or ") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blamed(faults: &Faults) -> String {
        faults.explain(Failure { message: "illegal address".into(), is_fault: true }).to_string()
    }

    fn after(launches: &[(&str, Handle)]) -> Faults {
        let faults = Faults::default();
        launches.iter().for_each(|(name, stream)| faults.note_launch(&Arc::from(*name), *stream));
        faults
    }

    #[test]
    fn a_fault_names_the_kernels_that_no_wait_has_cleared() {
        assert_eq!(
            blamed(&after(&[("a", 1), ("b", 2), ("a", 2)])),
            "`a` or `b` faulted: illegal address"
        );
        let faults = after(&[("a", 1), ("b", 2)]);
        faults.clear_by(Some(1), || Ok(())).unwrap();
        assert!(blamed(&faults).starts_with("`b` faulted"));
        assert!(
            faults
                .check("gpu")
                .unwrap_err()
                .to_string()
                .starts_with("gpu is lost since `b` faulted")
        );
    }

    #[test]
    fn a_wait_does_not_clear_what_is_launched_meanwhile() {
        let faults = after(&[("early", 1)]);
        let wait = || {
            faults.note_launch(&"late".into(), 1);
            Ok(())
        };
        faults.clear_by(None, wait).unwrap();
        assert!(blamed(&faults).starts_with("`late` faulted"));
    }

    #[test]
    fn kernels_that_are_forgotten_stay_suspects_until_all_have_ended() {
        let many = [("k", 1); MOST_SUSPECTS + 1];
        assert!(blamed(&after(&many)).starts_with("`k` or an earlier kernel faulted"));
        let faults = after(&many);
        faults.clear_by(None, || Ok(())).unwrap();
        assert!(blamed(&faults).starts_with("work that was not launched here faulted"));
    }

    #[test]
    fn a_refusal_does_not_lose_the_gpu() {
        let faults = after(&[("k", 1)]);
        let error = faults.explain(Failure { message: "out of memory".into(), is_fault: false });
        assert!(matches!(error, Error::Driver(_)) && faults.check("gpu").is_ok());
    }
}
