//! Atomics on a word of which only some bytes are defined, or lie inside their memory.

use crate::assemble::*;
use crate::cubin::*;

/// The word that holds the last byte of shared memory, which has 17.
const LAST: u32 = SHARED + 16;

fn byte(access: Inst) -> Inst {
    access.with(73, 3, 0)
}

/// One thread, after it has set the first byte of the word at `offset` to 5.
fn with_a_byte_at(offset: u32, body: &[Inst]) -> Kernel {
    let body = [&[set(8, 5), byte(store_shared(offset, 8))], body, &[nothing().after(0)]].concat();
    Kernel { threads: 1, dynamic_shared_bytes: 1, ..Kernel::of(&body) }
}

#[test]
fn an_atomic_may_not_change_a_byte_outside() {
    let adding = |value| {
        let read = byte(load_shared(RESULT, LAST)).until_written(0);
        with_a_byte_at(LAST, &[set(4, value), add_shared(RZ, LAST, 4), read])
    };
    assert_eq!(adding(2).run().unwrap(), [7]);
    adding(0x102).fails("writes out of range, at byte 16 of shared memory, which has 17");
    with_a_byte_at(LAST, &[load_shared(4, LAST)]).fails("out of range");
}

#[test]
fn undefined_bytes_that_a_swap_writes_back_stay_undefined() {
    let reading = |offset| {
        with_a_byte_at(
            SHARED,
            &[
                load_shared(4, SHARED).until_written(0),
                add(5, 4, 0x01_0002).after(0),
                swap_shared(RZ, SHARED, 4),
                byte(load_shared(RESULT, SHARED + offset)).until_written(0),
            ],
        )
    };
    assert_eq!(reading(0).run().unwrap(), [7]);
    reading(1).fails("stores an undefined value");
    reading(2).run().unwrap();
    reading(3).fails("stores an undefined value");
}

#[test]
fn without_a_swap_a_load_of_such_a_word_is_poison() {
    with_a_byte_at(SHARED, &[load_shared(RESULT, SHARED).until_written(0)])
        .fails("stores an undefined value");
}
