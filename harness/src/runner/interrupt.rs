//! Holds back the signals that end a run until the workers are dead and the reports written.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::{mem, process, ptr, time::Duration};

/// How often whatever waits should look for an interrupt.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// The signal that has arrived, or 0.
static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_ABANDONED: AtomicBool = AtomicBool::new(false);

pub(crate) fn hold() {
    let hangup = (!is_under_nohup()).then_some(SIGHUP);
    for signal in [SIGINT, SIGTERM].into_iter().chain(hangup) {
        flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize)
            .expect("these signals may be caught");
    }
}

fn is_under_nohup() -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(SIGHUP, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Ends the run as a signal would, but leaves the process alive.
pub(super) fn abandon() {
    IS_ABANDONED.store(true, SeqCst);
}

pub(super) fn is_pending() -> bool {
    SIGNAL.load(SeqCst) != 0 || IS_ABANDONED.load(SeqCst)
}

/// Dies of the signal, if one has arrived, so that a calling script stops too.
pub(crate) fn deliver() {
    let signal = SIGNAL.load(SeqCst) as c_int;
    if signal != 0 {
        // The first process of a container is spared the default action.
        if process::id() != 1 {
            let _ = low_level::emulate_default_handler(signal);
        }
        process::exit(128 + signal);
    }
}
