//! Views, and atomics on less than a word, are judged byte by byte.

use super::races::grid;

const ARRAYS: [&str; 3] =
    ["let words: u32 = shared 16", "let words: u32 = local_array 16", "let words = slice y, 0, 16"];

#[test]
fn a_misaligned_view_is_reported_when_it_is_used() {
    for array in ARRAYS {
        let from = |start, item| {
            format!("{array}\nlet part = slice words, {start}, 16\nlet v: {item} = view part\n")
        };
        let used = |start, item| from(start, item) + "let first = load v, 0";
        grid(1, 1).reports("starts at byte 4, which is not a multiple of 8", &used(1, "u64"));
        grid(1, 1).reports("starts at byte 8, which is not a multiple of 16", &used(2, "f32x8"));
        grid(1, 1).check(&used(4, "f32x8"));
        grid(1, 1).check(&(from(1, "u64") + "let again: u16 = view v\nstore again, 0, 1"));
    }
}

#[test]
fn an_element_is_undefined_until_all_its_bytes_are_written() {
    for array in &ARRAYS[..2] {
        let written = |bytes, read| {
            format!(
                "{array}
                let octets: u8 = view words
                let halves: u16 = view words
                for i in 0..{bytes} {{ store octets, i, 1 }}
                let value = load {read}, 0
                let word: u32 = cast value
                store y, 0, word"
            )
        };
        grid(1, 1).check(&written(4, "words"));
        grid(1, 1).check(&written(3, "halves"));
        grid(1, 1).reports("before it was written", &written(3, "words"));
        grid(1, 1).reports("the u16 view of", &written(1, "halves"));
    }
}

#[test]
fn accesses_through_views_race_only_where_their_bytes_overlap() {
    for array in [ARRAYS[0], ARRAYS[2]] {
        grid(1, 2).check(&format!(
            "{array}
            let octets: u8 = view words
            let pairs: u64 = view words
            if t0 {{
                store octets, 7, 1 // not: store octets, 8, 1 | store octets, 15, 1
            }} else {{
                store pairs, 1, 144680345676153346 // not: let pair = load pairs, 0 | let word = load words, 1
                let octet = load octets, 6
            }}"
        ));
    }
}

#[test]
fn a_narrow_atomic_does_not_race_with_its_neighbours() {
    grid(1, 2).check(
        "if t0 {
            atomic_add.relaxed.gpu bytes, 1, 1
        } else {
            store bytes, 0, 5 // not: store bytes, 1, 5 | atomic_add.relaxed.gpu y, 0, 1
            atomic_max.relaxed.gpu bytes, 1, 3
        }",
    );
}
