//! Records a schedule in a kernel, through the caller's function.

use super::round::number_of;
use crate::builder::{build, lend};
use crate::call::bad;
use crate::handle::Draft;
use crate::{Error, Handle, Part, SCOPEGEN_BAD_KERNEL, Schedule, Variable};
use core::ffi::c_void;
use scopegen::ir::{self, Elem, Item};
use scopegen::pipeline::MAX_BUFFERS;

/// A step that is to be recorded. It is valid until your function returns.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Issue {
    /// Its position in the loop.
    pub step: u32,
    /// Which part of it.
    pub part: Part,
    /// The trip to work on: a "u32" that is below the number of trips.
    pub trip: Variable,
    /// Zero.
    pub reserved: u32,
    /// For each buffer in registers, by its position, the slot that this trip uses.
    pub register_slots: *const u32,
}

/// Records one step in `kernel`, with the functions that build one. It must close each scope that it opens, leave the
/// kernel's and the schedule's storage alone, and return: no exception or `longjmp` may leave it. Finishing the
/// kernel there, or setting its sizes or options, is an error.
pub type Record =
    Option<unsafe extern "C" fn(user: *mut c_void, kernel: *mut Handle, issue: *const Issue)>;

/// Records a scheduled loop in a kernel, calling `record` for each step wherever it occurs. `user` is passed on to
/// that, and may be null. Errors are kept for `scopegen_finish`.
///
/// `trips` is a "u32" that is the same throughout the block, and may be 0. What `record` creates is in scope for that
/// one step, so create the buffers beforehand. Put a barrier before any later use of the shared ones.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_expand(
    kernel: *mut Handle,
    schedule: *const Schedule,
    trips: Variable,
    record: Record,
    user: *mut c_void,
) {
    // SAFETY: by the crate's contract, and that of `Record`. The draft is not in the kernel while `record` runs.
    unsafe {
        lend(kernel, |call, draft| {
            let it = Schedule::unseal(call, schedule)?;
            let (record, trips) =
                (record.ok_or_else(|| bad("record", "is null"))?, word(draft, "trips", trips)?);
            draft.lose_count();
            it.schedule.expand(&draft.builder, trips, |issue| {
                let mut slots = [0; MAX_BUFFERS];
                for (slot, buffer) in slots.iter_mut().zip(it.body.buffers()) {
                    *slot = issue.register_slot(buffer) as u32;
                }
                let (step, part, trip) =
                    (issue.op.tag().into(), number_of(issue.part), issue.trip.to_bits());
                record(
                    user,
                    kernel,
                    &Issue { step, part, trip, reserved: 0, register_slots: slots.as_ptr() },
                );
            });
            Ok(0)
        });
    }
}

/// The slot that `trip` uses of the buffer in shared memory at the position `buffer`, as a new "u32".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_shared_slot(
    kernel: *mut Handle,
    schedule: *const Schedule,
    buffer: u32,
    trip: Variable,
) -> Variable {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, draft| {
            let it = Schedule::unseal(call, schedule)?;
            let buffer =
                it.body.buffer("buffer", buffer).map_err(|(name, problem)| bad(name, problem))?;
            let slot =
                draft.builder.rem(word(draft, "trip", trip)?, it.schedule.slots(buffer).max(1));
            draft.count_operation();
            Ok(slot.to_bits())
        })
    }
}

fn word(draft: &Draft, name: &str, bits: Variable) -> Result<ir::Variable, Error> {
    let variable = ir::Variable::from_bits(bits);
    if draft.builder.item(variable) != Some(Item::scalar(Elem::U32)) {
        return Err(Error::new(
            SCOPEGEN_BAD_KERNEL,
            &format_args!("`{name}` is not a u32 that is in scope"),
        ));
    }
    Ok(variable)
}
