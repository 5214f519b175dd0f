//! Tensor maps. The driver's encoding of them is not published, so the simulator has its own.

use crate::Matrix;
use std::array::from_fn;

const MOST_RANK: usize = 5;
/// The first word of an encoded map.
const MARK: u32 = u32::from_le_bytes(*b"tmap");
/// The bytes that a copy moves, and a swizzle places, as one.
pub(super) const PIECE: u32 = 16;

/// Where the byte at a shared `address` lies under a swizzle of `span` bytes, or of none for 0.
pub(super) fn swizzled(address: u32, span: u32) -> u32 {
    address ^ (address / 128 % (span / PIECE).max(1) * PIECE)
}

/// Describes the boxes of a tensor. Dimensions count from the innermost, and those past the rank have size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TensorMap {
    /// Where the tensor starts.
    pub address: u64,
    /// The size of an element.
    pub element_bytes: u32,
    /// How many coordinates a copy gives.
    pub rank: u32,
    /// The tensor's, in elements.
    pub shape: [u32; MOST_RANK],
    /// In elements. That of the innermost dimension is 1.
    pub strides: [u32; MOST_RANK],
    /// A box's shape.
    pub extents: [u32; MOST_RANK],
    /// Its span in bytes, or 0.
    pub swizzle: u32,
}

impl TensorMap {
    /// The bytes of the argument.
    pub const BYTES: usize = 128;

    /// The one that a kernel's `map` of `matrix` stands for.
    pub fn new(map: scopegen::ir::TensorMap, matrix: Matrix) -> Self {
        let mut made = Self {
            address: matrix.address,
            element_bytes: map.elem.size(),
            rank: map.rank.into(),
            shape: [matrix.columns, matrix.rows, 1, 1, 1],
            strides: [1, matrix.row_stride, 0, 0, 0],
            extents: [map.columns, map.rows, 1, 1, 1],
            swizzle: map.swizzle,
        };
        for (place, outer) in (2..).zip((0..map.outer_rank()).rev()) {
            made.shape[place] = matrix.outer_shape[outer];
            made.strides[place] = matrix.outer_strides[outer];
            made.extents[place] = map.outer[outer].into();
        }
        made
    }

    /// As an argument of a launch.
    pub fn encode(&self) -> [u8; Self::BYTES] {
        let (low, high) = (self.address as u32, (self.address >> 32) as u32);
        let head = [MARK, low, high, self.element_bytes, self.rank, self.swizzle];
        let words = [&head[..], &self.shape, &self.strides, &self.extents].concat();
        from_fn(|byte| words.get(byte / 4).map_or(0, |word| word.to_le_bytes()[byte % 4]))
    }

    /// None unless these are the words of a map that the driver would make.
    pub(super) fn decode(words: &[u32; Self::BYTES / 4]) -> Option<Self> {
        let [mark, low, high, element_bytes, rank, swizzle, rest @ ..] = *words;
        let [shape, strides, extents] = from_fn(|row| from_fn(|it| rest[MOST_RANK * row + it]));
        let address = u64::from(high) << 32 | u64::from(low);
        let is_whole = |elements: u32| elements.wrapping_mul(element_bytes).is_multiple_of(PIECE);
        let is_valid = mark == MARK
            && address.is_multiple_of(PIECE.into())
            && matches!(element_bytes, 1 | 2 | 4 | 8)
            && extents.iter().all(|size| (1..=256).contains(size))
            && is_whole(extents[0])
            && strides[1..].iter().copied().all(is_whole)
            && (swizzle == 0
                || matches!(swizzle, 32 | 64 | 128) && swizzle == extents[0] * element_bytes);
        is_valid.then_some(Self { address, element_bytes, rank, shape, strides, extents, swizzle })
    }

    pub(super) fn box_bytes(&self) -> u64 {
        self.extents.into_iter().map(u64::from).product::<u64>() * u64::from(self.element_bytes)
    }

    /// The address of the piece at this byte of the box at `corner`, and its bytes that are within the tensor.
    pub(super) fn piece(&self, corner: &[i32], byte: u32) -> (u64, u32) {
        let (mut rest, mut element, mut inside) = (byte / self.element_bytes, 0_u64, 0);
        for axis in 0..MOST_RANK {
            let start = corner.get(axis).copied().unwrap_or(0);
            let position = i64::from(start) + i64::from(rest % self.extents[axis]);
            let left = i64::from(self.shape[axis]) - position;
            if position < 0 || left <= 0 {
                return (0, 0);
            }
            if axis == 0 {
                inside = (left * i64::from(self.element_bytes)).min(PIECE.into()) as u32;
            }
            element = element.wrapping_add(position as u64 * u64::from(self.strides[axis]));
            rest /= self.extents[axis];
        }
        (self.address.wrapping_add(element.wrapping_mul(self.element_bytes.into())), inside)
    }
}
