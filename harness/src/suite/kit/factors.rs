//! The factors of matrix products. Their elements are whole numbers whose sums every chip gets exactly.

use super::{Number, samples};
use scopegen::ir::Elem::{self, BF16, F8E4M3, F8E5M2, F16, F32, I8, U8};
use scopegen::ir::{Constant, Extension, Item};

/// The types that two factors may have.
pub(crate) const PAIRS: [[Elem; 2]; 11] = [
    [F16, F16],
    [BF16, BF16],
    [F32, F32],
    [I8, I8],
    [I8, U8],
    [U8, I8],
    [U8, U8],
    [F8E4M3, F8E4M3],
    [F8E4M3, F8E5M2],
    [F8E5M2, F8E4M3],
    [F8E5M2, F8E5M2],
];

/// One type, or both if they differ.
pub(crate) fn name([a, b]: [Elem; 2]) -> String {
    if a == b { a.to_string() } else { format!("{a}_{b}") }
}

/// What `mma` and `matrix_mul_add` need for them.
pub(crate) fn extension(elem: Elem) -> Option<Extension> {
    match elem {
        I8 | U8 => Some(Extension::IntegerProducts),
        F8E4M3 | F8E5M2 => Some(Extension::Fp8Products),
        F32 => Some(Extension::Tf32Products),
        _ => None,
    }
}

/// The terms of each sum in one product.
pub(crate) const fn depth(elem: Elem) -> u32 {
    32 / elem.size()
}

/// An element of test matrix `seed`. Bytes span their range, so that a wrong sign shows.
pub(crate) fn value(elem: Elem, seed: u32, row: u32, column: u32) -> i32 {
    let small = samples::element(seed, row, column);
    match elem {
        I8 => small * 41 - 5,
        U8 => small * 41 + 132,
        _ => small,
    }
}

/// An `f32` gets all the bits that a tf32 lacks, which would show if they counted or were rounded.
pub(crate) fn stored(elem: Elem, value: i32) -> Constant {
    Constant::from_bits(elem, value.to(elem).bits() | if elem == F32 { 0x1fff } else { 0 })
}

/// The vector of 16 bytes.
pub(crate) fn row_of(elem: Elem) -> Item {
    Item::new(elem, (16 / elem.size()) as u8).expect("16 bytes are a vector")
}
