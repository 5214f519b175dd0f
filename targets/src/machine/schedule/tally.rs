//! A count of registers for each class, in one word, so that all are added and compared at once.

use crate::machine::Class;
use core::ops::{Add, Sub};

const BITS: usize = u64::BITS as usize / Class::MOST;
/// The top bit of each count.
const TOPS: u64 = 0x8000_8000_8000_8000;

/// A count that passes 2¹⁴ either way may disturb the others, which only makes for a worse order.
#[derive(Clone, Copy)]
pub(super) struct Tally(u64);

impl Tally {
    pub(super) const ZERO: Self = Self(0);

    #[inline(always)]
    pub(super) fn of(counts: [i32; Class::MOST]) -> Self {
        Self(
            counts
                .iter()
                .rev()
                .fold(0_u64, |sum, count| (sum << BITS).wrapping_add_signed((*count).into())),
        )
    }

    /// A bit for each of the first `classes` whose count is at least that of `limit`.
    #[inline(always)]
    pub(super) fn reaches(self, limit: Self, classes: usize) -> u64 {
        (self - limit).0.wrapping_add(TOPS) & TOPS >> (BITS * (Class::MOST - classes))
    }

    /// For each class, all ones if it has such a bit.
    #[inline(always)]
    pub(super) fn masks(reached: u64) -> [u64; Class::MOST] {
        core::array::from_fn(|class| (reached >> (BITS * class + BITS - 1) & 1).wrapping_neg())
    }
}

impl Add for Tally {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Sub for Tally {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0.wrapping_sub(other.0))
    }
}
