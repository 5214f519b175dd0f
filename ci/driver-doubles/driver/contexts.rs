//! Contexts, and the one that is current on each thread. To HIP, a device is its primary context.

use super::{Answer, Code, Driver, Handle};
use std::cell::Cell;
use std::ffi::c_int;

pub const DEVICES: c_int = 2;

pub struct Context {
    device: c_int,
    references: u32,
}

thread_local!(static CURRENT: Cell<Handle> = const { Cell::new(crate::FIRST_CONTEXT) });

/// It is the same each time that the context is retained.
pub const fn primary_context(device: c_int) -> Answer<Handle> {
    if 0 <= device && device < DEVICES { Ok(0x100 << device) } else { Err(Code::InvalidDevice) }
}

impl Driver {
    pub fn retain_primary_context(&mut self, device: c_int) -> Answer<Handle> {
        let handle = primary_context(device)?;
        self.contexts.entry(handle).or_insert(Context { device, references: 0 }).references += 1;
        Ok(handle)
    }

    pub fn create_context(&mut self, device: c_int) -> Answer<Handle> {
        primary_context(device)?;
        let handle = self.new_handle();
        self.contexts.insert(handle, Context { device, references: 1 });
        self.set_context(handle).map(|()| handle)
    }

    pub fn release_context(&mut self, handle: Handle) -> Answer {
        let context = self.contexts.get_mut(&handle).ok_or(Code::InvalidContext)?;
        context.references -= 1;
        if context.references == 0 {
            self.end_context(handle);
        }
        Ok(())
    }

    /// It may be 0 for none, or one that has ended.
    pub fn thread_context(&self) -> Handle {
        CURRENT.get()
    }

    /// A primary context may be made current while nothing retains it, but not be used.
    pub fn set_context(&self, handle: Handle) -> Answer {
        let is_primary = (0..DEVICES).any(|it| primary_context(it).is_ok_and(|it| it == handle));
        let exists = handle == 0 || is_primary || self.contexts.contains_key(&handle);
        exists.then(|| CURRENT.set(handle)).ok_or(Code::InvalidContext)
    }

    pub fn device(&self) -> Answer<c_int> {
        self.contexts.get(&CURRENT.get()).map(|it| it.device).ok_or(Code::InvalidContext)
    }

    /// The context that a call works in.
    pub(super) fn context(&self) -> Answer<Handle> {
        self.device()?;
        if self.has_faulted { Err(crate::FAULT) } else { Ok(CURRENT.get()) }
    }

    pub(super) fn end_all_contexts(&mut self) {
        while let Some(&handle) = self.contexts.keys().next() {
            self.end_context(handle);
        }
    }

    fn end_context(&mut self, handle: Handle) {
        self.contexts.remove(&handle);
        self.queues.retain(|_, queue| queue.context != handle);
        self.functions.clear(handle);
        let held = [
            self.allocations.clear(handle),
            self.modules.clear(handle),
            self.streams.clear(handle),
            self.events.clear(handle),
            self.graphs.clear(handle),
        ];
        if held != [0; 5] && !self.has_faulted {
            let kinds = "allocations, modules, streams, events and graphs";
            eprintln!("{} double: leaked {held:?} {kinds}", crate::VENDOR);
        }
    }
}
