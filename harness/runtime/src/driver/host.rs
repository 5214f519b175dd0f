//! The memory, streams and events of the interpreter and the simulators, which do all work at once.

use super::{Driver, Failure, Handle, Outcome};
use std::alloc::{self, Layout};
use std::ptr;
use std::time::{Duration, Instant};

/// What GPUs' drivers give.
const ALIGNMENT: usize = 256;

/// An address is a pointer, and so is an event, to the time at which it was recorded.
pub(crate) struct HostMemory;

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

fn time(event: Handle) -> *mut Instant {
    ptr::with_exposed_provenance_mut(event)
}

fn layout(size: usize) -> Outcome<Layout> {
    Layout::from_size_align(size, ALIGNMENT).map_err(|_| out_of_memory(size))
}

fn out_of_memory(size: usize) -> Failure {
    Failure { message: format!("the host has no room for {size} bytes"), is_fault: false }
}

impl Driver for HostMemory {
    fn allocate(&self, size: usize) -> Outcome<u64> {
        // SAFETY: the size is not zero.
        let memory = unsafe { alloc::alloc(layout(size.max(1))?) };
        if memory.is_null() {
            Err(out_of_memory(size))
        } else {
            Ok(memory.expose_provenance() as u64)
        }
    }

    unsafe fn free(&self, address: u64, size: usize) -> Outcome {
        // SAFETY: it was allocated with that size.
        layout(size.max(1)).map(|layout| unsafe { alloc::dealloc(pointer(address), layout) })
    }

    unsafe fn clear(&self, address: u64, size: usize, _: Handle) -> Outcome {
        // SAFETY: the caller vouches for the bytes.
        unsafe { pointer(address).write_bytes(0, size) };
        Ok(())
    }

    unsafe fn copy_in(&self, to: u64, from: &[u8], _: Handle) -> Outcome {
        // SAFETY: likewise.
        unsafe { pointer(to).copy_from(from.as_ptr(), from.len()) };
        Ok(())
    }

    unsafe fn copy_out(&self, to: &mut [u8], from: u64, _: Handle) -> Outcome {
        // SAFETY: likewise.
        unsafe { pointer(from).copy_to(to.as_mut_ptr(), to.len()) };
        Ok(())
    }

    unsafe fn copy_within(&self, to: u64, from: u64, size: usize, _: Handle) -> Outcome {
        // SAFETY: likewise.
        unsafe { pointer(from).copy_to(pointer(to), size) };
        Ok(())
    }

    fn create_stream(&self) -> Outcome<Handle> {
        Ok(0)
    }

    unsafe fn destroy_stream(&self, _: Handle) -> Outcome {
        Ok(())
    }

    unsafe fn wait_for_stream(&self, _: Handle) -> Outcome {
        Ok(())
    }

    fn wait_for_all(&self) -> Outcome {
        Ok(())
    }

    fn create_event(&self) -> Outcome<Handle> {
        Ok(Box::into_raw(Box::new(Instant::now())).expose_provenance())
    }

    unsafe fn destroy_event(&self, event: Handle) -> Outcome {
        // SAFETY: it is such a box.
        drop(unsafe { Box::from_raw(time(event)) });
        Ok(())
    }

    unsafe fn record_event(&self, event: Handle, _: Handle) -> Outcome {
        // SAFETY: the caller has the only reference to the event.
        unsafe { *time(event) = Instant::now() };
        Ok(())
    }

    unsafe fn hold_until(&self, _: Handle, _: Handle) -> Outcome {
        Ok(())
    }

    unsafe fn wait_for_event(&self, _: Handle) -> Outcome {
        Ok(())
    }

    unsafe fn time_between(&self, start: Handle, end: Handle) -> Outcome<Duration> {
        // SAFETY: both exist.
        Ok(unsafe { (*time(end)).saturating_duration_since(*time(start)) })
    }
}
