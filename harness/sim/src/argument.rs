//! The values that a launch passes.

use scopegen::ir::Constant;

/// The value of one of a kernel's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Where the kernel finds a buffer or a table.
    Address(u64),
    /// A scalar, length, shape or stride.
    Number(Constant),
    /// What a tensor map describes.
    Matrix(Matrix),
}

/// A matrix with contiguous rows, or a tensor of them. A tensor of rank 1 is one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    /// Where it starts.
    pub address: u64,
    /// Its rows.
    pub rows: u32,
    /// Its columns.
    pub columns: u32,
    /// The elements from one row to the next.
    pub row_stride: u32,
    /// The sizes of the dimensions before the rows, outermost first, and then ones.
    pub outer_shape: [u32; 3],
    /// Their strides in elements, and then zeros.
    pub outer_strides: [u32; 3],
}

/// The number whose little-endian image is `bytes`, of which there are at most eight.
#[inline]
pub fn from_image(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
