//! An index is never cut short, and neither is a launch's size.

use super::races::grid;
use crate::device::Host;
use crate::sg;

#[test]
fn an_unchecked_index_that_would_wrap_into_range_is_reported() {
    for index in ["-1:i8", "-1:i64", "18446744073709551615:u64", "4611686018427387904:u64"] {
        let body = format!("let i = copy {index}\nstore.unchecked y, i, 1");
        grid(1, 1).reports("at a negative or huge index of `y`", &body);
    }
    grid(1, 1).reports("at index 4294967296 of `y`", "store.unchecked y, 4294967296, 1");
}

#[test]
fn a_launch_sizes_its_shared_array_up_to_what_a_chip_allows() {
    let outcome = |convention: &str, items: u32| {
        let source = format!(
            "scopegen 1
            kernel k(output y: u32, scalar last: u32, scalar n: u32) block 1 {convention} {{
                let sized: u32x4 = shared n
                let fixed: u8 = shared 32
                let words: u32 = view sized
                store.unchecked words, last, 7
                store fixed, 0, 1
                let value = load words, last
                store y, 0, value
            }}
            launch k {{
                last = 7
                n = {items}
                expect y = [7]
            }}"
        );
        let file = sg::read(&source).unwrap();
        file.launches[0].1.run(&Host::cpu(32)).map_err(|it| it.to_string())
    };
    for convention in ["", "convention cubecl"] {
        assert_eq!(outcome(convention, 2), Ok(()));
        assert!(outcome(convention, 1).unwrap_err().contains("which holds 4 items"));
        assert!(outcome(convention, 0).unwrap_err().contains("which holds 0 items"));
        assert!(outcome(convention, u32::MAX).unwrap_err().contains("bytes of shared memory"));
    }
}
