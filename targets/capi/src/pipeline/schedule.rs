//! The two ways to get a schedule, and what one says.

use super::description::{Tables, at_most};
use crate::call::{Call, bad};
use crate::error::write_cut;
use crate::launch::fill;
use crate::{Error, Loop, RoundEntry, Schedule, Status, target};
use core::ffi::{c_char, c_void};
use core::ptr;
use scopegen::Buffer;
use scopegen::pipeline::{Entry, MAX_STEPS, Machine};

/// Bits that change how a loop is scheduled.
pub type ScheduleOptions = u32;
/// Copies go through registers on any target, for data that is not aligned.
pub const SCOPEGEN_SCHEDULE_NO_ASYNC_COPIES: ScheduleOptions = 1;

/// The most entries that the scheduler takes in a round.
const MOST_ENTRIES: usize = 8 * MAX_STEPS;

/// The figures of a schedule.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ScheduleSummary {
    /// How many trips are under way at once.
    pub stages: u32,
    /// The cycles from one trip to the next, by the target's estimates.
    pub interval: u32,
    /// An interval that no schedule with as many stages and slots can beat.
    pub lower_bound: u32,
    /// How many entries a round has.
    pub entry_count: u32,
    /// Zero.
    pub reserved: [u32; 4],
}

/// Enough storage for the schedule of any loop.
#[unsafe(no_mangle)]
pub extern "C" fn scopegen_schedule_bound() -> usize {
    Schedule::STORAGE_BOUND
}

/// Overlaps the trips of a loop on `target`, in at most `stages` stages, from 1 to 8. The schedule is made in
/// `storage`, and needs the loop no more. Returns null on failure.
///
/// The status is `SCOPEGEN_UNSUPPORTED` if the buffers need more shared memory than the target has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_schedule_loop(
    r#loop: *const Loop,
    target: *const c_char,
    options: ScheduleOptions,
    stages: u32,
    storage: *mut c_void,
    storage_size: usize,
    error: *mut Error,
) -> *mut Schedule {
    let mut made = ptr::null_mut();
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let storage = call.buffer("storage", storage, storage_size)?;
            let (tables, machine) = (Tables::check(call, r#loop)?, machine(call, target, options)?);
            made = Schedule::make(storage, &tables, |it| {
                Ok(it.described.schedule(&machine, stages)?)
            })?;
            Ok(())
        });
    }
    made
}

/// Likewise for a round of `count` entries that you have written. `slots` has the number of slots of each of the
/// loop's buffers. It gives a schedule only if the checker proves it right for any number of trips.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_schedule_by_hand(
    r#loop: *const Loop,
    target: *const c_char,
    options: ScheduleOptions,
    round: *const RoundEntry,
    count: usize,
    slots: *const u32,
    storage: *mut c_void,
    storage_size: usize,
    error: *mut Error,
) -> *mut Schedule {
    let mut made = ptr::null_mut();
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let storage = call.buffer("storage", storage, storage_size)?;
            let (tables, machine) = (Tables::check(call, r#loop)?, machine(call, target, options)?);
            let round = call.array("round", round, count)?;
            let slots = call.array("slots", slots, tables.buffers.len())?;
            at_most(MOST_ENTRIES, count, "entries in a round")?;
            made = Schedule::make(storage, &tables, |body| {
                let mut entries = [Entry::Barrier; MOST_ENTRIES];
                for (position, (entry, given)) in entries.iter_mut().zip(round).enumerate() {
                    *entry = given.meaning(body).map_err(|(field, problem)| {
                        Error::bad_argument(format_args!("entry {position}: `{field}` {problem}"))
                    })?;
                }
                let slots = |buffer| {
                    body.buffers().zip(slots).find(|it| it.0 == buffer).map_or(0, |it| *it.1)
                };
                Ok(body.described.handwritten(&machine, &entries[..count], slots)?)
            })?;
            Ok(())
        });
    }
    made
}

/// Gives the figures of a schedule.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_schedule_summary(
    schedule: *const Schedule,
    summary: *mut ScheduleSummary,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let place = call.result("summary", summary)?;
            let schedule = &Schedule::unseal(call, schedule)?.schedule;
            place.write(ScheduleSummary {
                stages: schedule.stages(),
                interval: schedule.interval(),
                lower_bound: schedule.lower_bound(),
                entry_count: schedule.entries().len() as u32,
                reserved: [0; _],
            });
            Ok(())
        })
    }
}

/// Gives how many slots each of the loop's buffers needs. It is 0 for the registers of a copy that does without
/// them. `capacity` must be at least the number of buffers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_slots(
    schedule: *const Schedule,
    slots: *mut u32,
    capacity: usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let places = call.array_mut("slots", slots, capacity)?;
            let it = Schedule::unseal(call, schedule)?;
            fill(places, it.body.buffers().map(|buffer| Some(it.schedule.slots(buffer))))
        })
    }
}

/// Gives one round of the steady state. `capacity` must be at least the summary's `entry_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_get_round(
    schedule: *const Schedule,
    round: *mut RoundEntry,
    capacity: usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let places = call.array_mut("round", round, capacity)?;
            let it = Schedule::unseal(call, schedule)?;
            fill(places, it.schedule.entries().iter().map(|entry| RoundEntry::of(*entry, it.body)))
        })
    }
}

/// Prints one round as a timeline, followed by a NUL. It is UTF-8 for people, and its form may change.
///
/// `length` gets the text's length without the NUL, also when the output is too small.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_print_timeline(
    schedule: *const Schedule,
    output: *mut c_char,
    output_size: usize,
    length: *mut usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let output = call.buffer("output", output, output_size)?;
            let length = call.result("length", length)?;
            let schedule = &Schedule::unseal(call, schedule)?.schedule;
            let length = *length.write(write_cut(output, schedule));
            *output.get_mut(length).ok_or(Buffer::Output)? = 0;
            Ok(())
        })
    }
}

unsafe fn machine(
    call: &mut Call,
    name: *const c_char,
    options: ScheduleOptions,
) -> Result<Machine, Error> {
    // SAFETY: by the crate's contract.
    let machine = target::named(unsafe { call.string("target", name)? })?.machine();
    match options {
        0 => Ok(machine),
        SCOPEGEN_SCHEDULE_NO_ASYNC_COPIES => Ok(machine.without_async_copies()),
        _ => Err(bad("options", "has a bit that stands for no option")),
    }
}
