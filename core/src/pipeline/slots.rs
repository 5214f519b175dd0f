//! How many slots each buffer has.

use super::modulo::Timing;
use super::tasks::Tasks;
use super::{Loop, MAX_BUFFERS, contains, dependences, members};

/// The slots of each buffer; 0 for one that no task touches.
pub(super) type Slots = [u8; MAX_BUFFERS];

/// The most that each may have. A buffer that carries a value from trip to trip stays in one place.
pub(super) fn allowed<K>(body: &Loop<K>, tasks: &Tasks, stages: u32) -> Slots {
    let mut slots = [0; MAX_BUFFERS];
    for buffer in members(tasks.used) {
        let is_carried =
            tasks.readers[buffer].trailing_zeros() <= tasks.writers[buffer].trailing_zeros();
        slots[buffer] = if is_carried || contains(body.single, buffer) { 1 } else { stages as u8 };
    }
    slots
}

/// The fewest with which no slot is written before its last use.
pub(super) fn needed(tasks: &Tasks, Timing { interval, starts }: &Timing) -> Slots {
    let mut slots = [0; MAX_BUFFERS];
    members(tasks.used).for_each(|buffer| slots[buffer] = 1);
    dependences::for_each(tasks, |it| {
        if let Some(buffer) = it.reused {
            let life = (starts[it.from] + it.delay - starts[it.to]).max(0) as u32;
            slots[buffer] = slots[buffer].max(life.div_ceil(*interval as u32) as u8);
        }
    });
    slots
}

/// Registers cannot be indexed, so the loop is unrolled until their slots repeat: this many times.
pub(super) fn unrolling(tasks: &Tasks, slots: &Slots) -> u8 {
    members(tasks.used & !tasks.shared).map(|buffer| slots[buffer]).fold(1, u8::max)
}

/// Rounds the slots of registers up until each count divides the [`unrolling`].
pub(super) fn fit_unrolling(tasks: &Tasks, slots: &mut Slots) {
    let rounds = unrolling(tasks, slots);
    for buffer in members(tasks.used & !tasks.shared) {
        while !rounds.is_multiple_of(slots[buffer]) {
            slots[buffer] += 1;
        }
    }
}

pub(super) fn shared_bytes<K>(body: &Loop<K>, slots: &Slots) -> u64 {
    let sizes = body.buffers.iter().zip(slots);
    sizes.map(|((_, bytes), slots)| u64::from(*bytes) * u64::from(*slots)).sum()
}
