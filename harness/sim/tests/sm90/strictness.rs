//! What would be right on a chip only by luck is an error.

use crate::assemble::*;
use crate::cubin::*;

const UNWRITTEN: u32 = 9;

#[test]
fn poison_is_an_error_where_it_has_an_effect() {
    fails(&[add(RESULT, UNWRITTEN, 1)], "stores an undefined value");
    fails(&[from_uniform(RESULT, UNWRITTEN)], "stores an undefined value");
    fails(&[load(4, 10)], "undefined value as an address");
    fails(&[exit().when(3)], "undefined value as the condition");
    fails(&[set(RESULT, 1).when(3)], "stores an undefined value");
    let fresh = [load_shared(RESULT, SHARED).until_written(0), nothing().after(0)];
    fails(&fresh, "the latest undefined read was by `LDS` at 0x50");
}

#[test]
fn poison_is_followed_bit_by_bit() {
    let high_half = [and(4, UNWRITTEN, 0xffff_0000), add(4, 4, 5)];
    assert_eq!(runs(&[&high_half[..], &[multiply(RESULT, 4, 1 << 16)]].concat()), [5 << 16; 32]);
    fails(&[&high_half[..], &[multiply(RESULT, 4, 1 << 15)]].concat(), "undefined");
}

#[test]
fn an_undefined_guard_spoils_only_the_bits_that_it_decides() {
    let masked = |mask| [set(4, 5), add(4, 4, 8).when(3), and(RESULT, 4, mask)];
    assert_eq!(runs(&masked(7)), [5; 32]);
    fails(&masked(8), "stores an undefined value");
}

#[test]
fn the_immediate_of_a_64_bit_conversion_is_its_upper_word() {
    let convert = Inst::new(0x912, &[(16, 8, RESULT), (32, 32, 5), (75, 3, 2), (84, 2, 3)]);
    let expected = ((5_u64 << 32) as f32).to_bits();
    assert_eq!(runs(&[convert.until_written(0), nothing().after(0)]), [expected; 32]);
}

#[test]
fn a_lane_that_does_not_take_part_gives_poison() {
    let from = |lane| {
        let shuffled = shuffle_from(RESULT, THREAD, lane).until_written(0);
        [is_below(0, THREAD, 8), exit().when(0), shuffled, nothing().after(0)]
    };
    assert_eq!(runs(&from(8))[8..], [8; 24]);
    fails(&from(7), "undefined read was by `SHFL`");
}

#[test]
fn an_access_is_aligned_and_in_range() {
    runs(&[store_shared(SHARED + 12, THREAD)]);
    fails(&[store_shared(SHARED + 16, THREAD)], "at byte 16 of shared memory, which has 16");
    fails(&[load_shared(4, SHARED - 4)], "at byte -4 of shared memory");
    fails(&[load_shared(4, SHARED + 2)], "not aligned to its 4 bytes");
    fails(&[add(ADDRESS, ADDRESS, 4)], "writes out of range, at byte 128 of `words`");
    fails(&[uniform_pair(4, 0x210)], "not given the memory descriptor");
}

#[test]
fn the_read_only_cache_does_not_see_stores() {
    let read = [load(4, ADDRESS).with(77, 4, 4).until_written(0), add(RESULT, 4, 1).after(0)];
    assert_eq!(runs(&read), [1; 32]);
    fails(&[&[store(ADDRESS, THREAD)], &read[..]].concat(), "undefined");
}

#[test]
fn an_approximation_is_either_neighbour_of_the_exact_result() {
    let body = [set(4, 3f32.to_bits()), reciprocal(RESULT, 4).until_written(0), nothing().after(0)];
    let mut results: Vec<_> =
        (0..16).map(|seed| Kernel { seed, ..Kernel::of(&body) }.run().unwrap()[0]).collect();
    results.sort_unstable();
    results.dedup();
    assert_eq!(results, [0x3eaa_aaaa, 0x3eaa_aaab]);
}
