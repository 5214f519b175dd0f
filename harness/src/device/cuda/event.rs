//! Readings of the GPU's clock.

use super::driver;
use crate::device::DeviceError;
use cust::sys::CUevent;
use std::ptr;
use std::time::Duration;

/// A point in the queue of launches. Its context must be current for as long as it lives.
#[derive(Debug)]
pub(super) struct Event(CUevent);

impl Event {
    pub(super) fn new() -> Result<Self, DeviceError> {
        let mut event = ptr::null_mut();
        // SAFETY: `event` is writable.
        unsafe { driver::create_event(&mut event, 0) }?;
        Ok(Self(event))
    }

    /// Places it after the launches so far.
    pub(super) fn record(&self) -> Result<(), DeviceError> {
        // SAFETY: the event exists, and null is the default stream.
        Ok(unsafe { driver::record_event(self.0, ptr::null_mut()) }?)
    }

    /// The GPU must have passed both.
    pub(super) fn since(&self, start: &Self) -> Result<Duration, DeviceError> {
        let mut milliseconds = 0.0;
        // SAFETY: both events exist, and `milliseconds` is writable.
        unsafe { driver::time_between(&mut milliseconds, start.0, self.0) }?;
        Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it was created once.
        let _ = unsafe { driver::destroy_event(self.0) };
    }
}
