//! Readings of the GPU's clock.

use super::{Hip, runtime};
use crate::device::DeviceError;
use hip_sys::hiprt::hipEvent_t;
use std::{ptr, time::Duration};

/// Events in the queue of launches. The GPU must be current for as long as it lives.
pub(super) struct Timeline<'a> {
    device: &'a Hip,
    events: Vec<hipEvent_t>,
}

impl<'a> Timeline<'a> {
    /// Makes every event now, so that none delays a launch.
    pub(super) fn new(device: &'a Hip, intervals: u32) -> Result<Self, DeviceError> {
        let mut timeline = Self { device, events: Vec::new() };
        for _ in 0..=intervals {
            let mut event = ptr::null_mut();
            // SAFETY: `event` is writable.
            unsafe { runtime::create_event(&mut event) }?;
            timeline.events.push(event);
        }
        Ok(timeline)
    }

    /// Calls `enqueue` once in each interval.
    pub(super) fn record(
        &self,
        mut enqueue: impl FnMut() -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        for (position, event) in self.events.iter().enumerate() {
            if position > 0 {
                enqueue()?;
            }
            // SAFETY: the event exists, and null is the default stream.
            unsafe { runtime::record_event(*event, ptr::null_mut()) }?;
        }
        Ok(())
    }

    /// The GPU must have passed every event.
    pub(super) fn intervals(&self) -> Result<Vec<Duration>, DeviceError> {
        let between = |&[start, end]: &[hipEvent_t; 2]| {
            let mut milliseconds = 0.0;
            // SAFETY: both events exist, and `milliseconds` is writable.
            unsafe { runtime::time_between(&mut milliseconds, start, end) }?;
            Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
        };
        self.events.array_windows().map(between).collect()
    }
}

impl Drop for Timeline<'_> {
    fn drop(&mut self) {
        for event in &self.events {
            // SAFETY: it was created once.
            self.device.release(|| unsafe { runtime::destroy_event(*event) });
        }
    }
}
