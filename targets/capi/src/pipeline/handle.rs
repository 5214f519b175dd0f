//! A schedule with its loop, kept in the caller's storage so that their size is no part of the ABI.

use super::description::{Body, ByPosition, LONGEST_NAME, Tables};
use crate::Error;
use crate::call::{Call, addresses, bad};
use crate::handle::{overhead, split};
use core::mem::MaybeUninit;
use scopegen::Buffer;
use scopegen::pipeline::{self, MAX_BUFFERS, MAX_STEPS};

/// A scheduled loop. It lies in the storage that it was made in, and is valid until that is changed, moved
/// or freed. It never changes, so threads may share it. There is nothing to release.
#[derive(Debug)]
pub struct Schedule(Scheduled);

/// The storage outlives it, by the contract of [`Schedule`].
///
/// cbindgen:ignore
#[derive(Debug)]
#[repr(C)]
pub(super) struct Scheduled {
    /// As a kernel's, and in the same place, so that each ends the other.
    seal: usize,
    /// From here to the end of the storage.
    size: usize,
    pub(super) body: &'static Body,
    pub(super) schedule: pipeline::Schedule<'static, ByPosition>,
}

impl Schedule {
    pub(super) const STORAGE_BOUND: usize =
        overhead::<Self>(1) + overhead::<Body>(1) + (MAX_BUFFERS + MAX_STEPS) * LONGEST_NAME;

    /// Ends whatever was in `storage`, and keeps the loop there with the schedule that `find` gives it.
    pub(super) fn make(
        storage: &'static mut [u8],
        tables: &Tables<'_>,
        find: impl FnOnce(&'static Body) -> Result<pipeline::Schedule<'static, ByPosition>, Error>,
    ) -> Result<*mut Self, Error> {
        let end = storage.as_ptr_range().end.addr();
        let (places, rest) = split::<Self>(storage, 1).ok_or(Buffer::Storage)?;
        let place = &mut places[0];
        *place = MaybeUninit::zeroed();
        let (bodies, rest) = split::<Body>(rest, 1).ok_or(Buffer::Storage)?;
        let body = &*bodies[0].write(tables.describe(rest)?);
        let (seal, size) = (seal(place.as_ptr()), end - place.as_ptr().addr());
        Ok(place.write(Self(Scheduled { seal, size, body, schedule: find(body)? })))
    }

    pub(super) unsafe fn unseal<'a>(
        call: &mut Call,
        handle: *const Self,
    ) -> Result<&'a Scheduled, Error> {
        addresses("schedule", handle, 1)?;
        // SAFETY: it is aligned and not null, and any bytes make a `usize`.
        if unsafe { (*handle).0.seal } != seal(handle) {
            return Err(bad("schedule", "was never made, or its storage has changed or moved"));
        }
        // SAFETY: only `make` writes the seal.
        let scheduled = unsafe { &(*handle).0 };
        call.check("schedule", handle.cast::<u8>(), scheduled.size).and(Ok(scheduled))
    }
}

fn seal(handle: *const Schedule) -> usize {
    handle.addr() ^ u64::from_le_bytes(*b"pipeline") as usize
}
