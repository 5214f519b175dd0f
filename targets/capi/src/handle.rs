//! A kernel's state, kept at the start of the caller's storage so that its size is no part of the ABI.

use crate::call::{Call, addresses, bad};
use crate::{Error, SCOPEGEN_NONE};
use core::cell::{Cell, OnceCell};
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use scopegen::ir::{Kernel, KernelBuilder};
use scopegen::{Buffer, Target};

/// A kernel. It lies in the storage that it was made in, and is valid until that is changed, moved
/// or freed. There is nothing to release.
#[derive(Debug)]
pub struct Handle(Sealed);

#[derive(Debug)]
#[repr(C)]
struct Sealed {
    /// Depends on the address, so that neither stray bytes nor a copy pass for a kernel.
    seal: usize,
    /// From here to the end of the storage.
    size: usize,
    /// A bit for each of `Target::ALL` that it has been compiled for. Threads may share the kernel.
    targets: AtomicU32,
    state: State,
}

const _: () = assert!(Target::ALL.len() <= u32::BITS as usize);

/// The storage outlives it, by the contract of [`Handle`].
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "each takes the place of the last")]
pub(crate) enum State {
    Building(Draft),
    /// The draft is on the stack of a call that is still running, and that has called back to C.
    Lent(*const Loan),
    Finished(Kernel<'static>),
    Failed(Error),
}

#[derive(Debug)]
pub(crate) struct Draft {
    pub(crate) builder: KernelBuilder<'static>,
    /// The position and tag of the next operation, for errors that the builder never sees.
    pub(crate) operations: Cell<u32>,
    pub(crate) tag: Cell<u32>,
}

/// A draft that several calls are building on at once, and so that none may replace.
#[derive(Debug)]
pub(crate) struct Loan {
    pub(crate) draft: Draft,
    pub(crate) failure: OnceCell<Error>,
}

impl Draft {
    /// Notes that one more has been recorded, unless that failed.
    pub(crate) fn count_operation(&self) {
        self.operations.update(|it| it.saturating_add(self.builder.error().is_none().into()));
    }

    /// For when others than the caller record operations. The count is right again once the loan has ended.
    pub(crate) fn lose_count(&self) {
        self.operations.set(SCOPEGEN_NONE);
    }

    /// Puts the failure at the next operation.
    pub(crate) fn locate(&self, error: Error) -> Error {
        let known = Some(self.operations.get()).filter(|it| *it != SCOPEGEN_NONE);
        Error { operation: known.unwrap_or(error.operation), tag: self.tag.get(), ..error }
    }
}

/// A place for a handle that does not hold one yet.
pub(crate) struct Vacancy<'a> {
    place: &'a mut MaybeUninit<Handle>,
    size: usize,
}

impl Handle {
    /// What a handle takes of its storage.
    pub(crate) const OVERHEAD: usize = overhead::<Self>(1);

    /// Ends any kernel that was in `storage`, and returns a place for the next and the rest.
    pub(crate) fn vacate(storage: &mut [u8]) -> Result<(Vacancy<'_>, &mut [u8]), Error> {
        let end = storage.as_ptr_range().end.addr();
        let (places, rest) = split::<Self>(storage, 1).ok_or(Buffer::Storage)?;
        let place = &mut places[0];
        *place = MaybeUninit::zeroed();
        Ok((Vacancy { size: end - place.as_ptr().addr(), place }, rest))
    }

    /// The finished kernel at `handle`.
    pub(crate) unsafe fn finished<'a>(
        call: &mut Call,
        handle: *const Self,
    ) -> Result<&'a Kernel<'a>, Error> {
        // SAFETY: by the crate's contract.
        let Sealed { size, state, .. } = unsafe { Self::unseal(handle)? };
        call.check("kernel", handle.cast::<u8>(), *size)?;
        match state {
            State::Finished(kernel) => Ok(kernel),
            State::Building(_) | State::Lent(_) => Err(bad("kernel", "is not finished")),
            State::Failed(error) => Err(*error),
        }
    }

    /// The state of the kernel at `handle`, unless it is finished: other threads may be reading it then.
    pub(crate) unsafe fn unfinished<'a>(
        call: &mut Call,
        handle: *mut Self,
    ) -> Result<&'a mut State, Error> {
        // SAFETY: by the crate's contract.
        let Sealed { size, state, .. } = unsafe { Self::unseal(handle)? };
        call.claim("kernel", handle.cast::<u8>(), *size)?;
        if let State::Finished(_) = state {
            return Err(bad("kernel", "is already finished"));
        }
        // SAFETY: it is a handle, and the call has claimed it.
        Ok(unsafe { &mut (*handle).0.state })
    }

    /// Notes that the kernel at `handle` has been compiled for `target`.
    pub(crate) unsafe fn note_target(handle: *const Self, target: Target) -> Result<(), Error> {
        let position = Target::ALL.iter().position(|it| *it == target).unwrap_or(0);
        // SAFETY: by the crate's contract.
        unsafe { Self::unseal(handle)? }.targets.fetch_or(1 << position, Relaxed);
        Ok(())
    }

    /// The targets that the kernel at `handle` has been compiled for.
    pub(crate) unsafe fn targets(
        handle: *const Self,
    ) -> Result<impl Iterator<Item = Target>, Error> {
        // SAFETY: by the crate's contract.
        let bits = unsafe { Self::unseal(handle)? }.targets.load(Relaxed);
        Ok(Target::ALL.iter().zip(0..).filter(move |(_, bit)| bits >> bit & 1 == 1).map(|it| *it.0))
    }

    unsafe fn unseal<'a>(handle: *const Self) -> Result<&'a Sealed, Error> {
        addresses("kernel", handle, 1)?;
        // SAFETY: it is aligned and not null, and any bytes make a `usize`.
        if unsafe { (*handle).0.seal } != seal(handle) {
            return Err(bad("kernel", "was never made, or its storage has changed or moved"));
        }
        // SAFETY: only `Vacancy::fill` writes the seal.
        Ok(unsafe { &(*handle).0 })
    }
}

impl Vacancy<'_> {
    pub(crate) fn fill(self, state: State) -> *mut Handle {
        let seal = seal(self.place.as_ptr());
        self.place.write(Handle(Sealed {
            seal,
            size: self.size,
            targets: AtomicU32::new(0),
            state,
        }))
    }
}

fn seal(handle: *const Handle) -> usize {
    handle.addr() ^ u64::from_le_bytes(*b"scopegen") as usize
}

/// The bytes that [`split`] takes. Alignment costs the same at any address, so that whether a buffer
/// suffices depends on its size alone.
pub(crate) const fn overhead<T>(count: usize) -> usize {
    count.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>() - 1)
}

/// Room for `count` values at the start of `buffer`, and the rest of it.
pub(crate) fn split<T>(
    buffer: &mut [u8],
    count: usize,
) -> Option<(&mut [MaybeUninit<T>], &mut [u8])> {
    let (front, rest) = buffer.split_at_mut_checked(overhead::<T>(count))?;
    // SAFETY: any bytes make a `MaybeUninit`, and these are not read as bytes again.
    let (_, places, _) = unsafe { front.align_to_mut() };
    Some((places.get_mut(..count)?, rest))
}
