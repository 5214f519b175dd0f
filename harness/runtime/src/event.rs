//! Points in a stream.

use crate::driver::Handle;
use crate::{BadLaunch, Context, Error};
use std::time::Duration;

/// A point in a stream, once it has been [recorded](crate::Stream::record) there. It can be waited for, and
/// holds the device's clock as that passed it.
#[derive(Debug)]
pub struct Event {
    pub(crate) context: Context,
    pub(crate) handle: Handle,
    pub(crate) is_recorded: bool,
}

impl Context {
    /// An event that is in no stream yet.
    ///
    /// # Errors
    ///
    /// If the driver refuses.
    pub fn new_event(&self) -> Result<Event, Error> {
        let handle = self.call(|driver| driver.create_event())?;
        Ok(Event { context: self.clone(), handle, is_recorded: false })
    }
}

impl Event {
    /// Waits until the device has passed it, if it has been recorded.
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], with the kernel's name, if one has faulted.
    pub fn synchronise(&self) -> Result<(), Error> {
        // SAFETY: the event exists.
        self.context.call(|driver| unsafe { driver.wait_for_event(self.handle) })
    }

    /// Waits for both, and gives the device's time from `start` to this one, or zero if `start` came later.
    ///
    /// # Errors
    ///
    /// If one has not been recorded or is another device's, or a kernel has faulted.
    pub fn since(&self, start: &Self) -> Result<Duration, Error> {
        self.context.check_owns("the first event", &start.context)?;
        if !(self.is_recorded && start.is_recorded) {
            return Err(
                BadLaunch("an event has no time until a stream has recorded it".into()).into()
            );
        }
        start.synchronise()?;
        self.synchronise()?;
        // SAFETY: both exist, in this context.
        self.context.call(|driver| unsafe { driver.time_between(start.handle, self.handle) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: it was created once.
        self.context.release(|driver| unsafe { driver.destroy_event(self.handle) });
    }
}
