//! Readings of the GPU's clock.

use super::driver;
use crate::device::DeviceError;
use cust::sys::CUevent;
use std::ptr;
use std::time::Duration;

/// Calls `enqueue` `count` times without a pause for the host, and gives the GPU's time for each.
pub(super) fn time_each(
    count: u32,
    enqueue: impl Fn() -> Result<(), DeviceError>,
    wait: impl FnOnce() -> Result<(), DeviceError>,
) -> Result<Vec<Duration>, DeviceError> {
    let events: Vec<Event> = (0..=count).map(|_| Event::new()).collect::<Result<_, _>>()?;
    let queued = events[0].record().and_then(|()| {
        events[1..].iter().try_for_each(|end| enqueue().and_then(|()| end.record()))
    });
    // A fault also fails the calls after it, and it is the wait that names it.
    wait().and(queued)?;
    events.array_windows().map(|[start, end]| end.since(start)).collect()
}

/// A point in the queue of launches. Its context must be current for as long as it lives.
#[derive(Debug)]
struct Event(CUevent);

impl Event {
    fn new() -> Result<Self, DeviceError> {
        let mut event = ptr::null_mut();
        // SAFETY: `event` is writable.
        unsafe { driver::create_event(&mut event, 0) }?;
        Ok(Self(event))
    }

    /// Places it after the launches so far.
    fn record(&self) -> Result<(), DeviceError> {
        // SAFETY: the event exists, and null is the default stream.
        Ok(unsafe { driver::record_event(self.0, ptr::null_mut()) }?)
    }

    /// The GPU must have passed both.
    fn since(&self, start: &Self) -> Result<Duration, DeviceError> {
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
