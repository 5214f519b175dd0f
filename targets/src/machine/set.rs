//! A set of physical registers.

use super::Operand;
use core::ops::Range;

/// Registers of one class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RegisterSet([u64; 4]);

impl RegisterSet {
    /// No class has more registers.
    pub(crate) const CAPACITY: usize = 256;

    #[inline]
    pub(crate) fn insert(&mut self, registers: Operand) {
        self.insert_all(registers.value..registers.value + u32::from(registers.width));
    }

    /// The registers below `end`.
    #[inline]
    pub(super) fn up_to(end: u32) -> Self {
        let ones = |count: u32| u64::MAX.unbounded_shr(64 - count.min(64));
        Self(core::array::from_fn(|word| ones(end.saturating_sub(64 * word as u32))))
    }

    #[inline]
    pub(super) fn insert_all(&mut self, registers: Range<u32>) {
        for register in registers {
            self.0[register as usize / 64 % 4] |= 1 << (register % 64);
        }
    }

    #[inline]
    pub(super) fn remove_all(&mut self, registers: Range<u32>) {
        for register in registers {
            self.0[register as usize / 64 % 4] &= !(1 << (register % 64));
        }
    }

    #[inline]
    pub(crate) fn contains(&self, register: usize) -> bool {
        self.0.get(register / 64).is_some_and(|word| word >> (register % 64) & 1 != 0)
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    #[inline]
    pub(crate) fn intersects(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(a, b)| a & b != 0)
    }

    #[inline]
    pub(super) fn without(self, other: Self) -> Self {
        Self(core::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline]
    pub(super) fn among(self, other: Self) -> Self {
        Self(core::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    /// The highest member below `end`.
    #[inline]
    pub(super) fn highest_below(&self, end: u32) -> Option<u32> {
        (0..end.div_ceil(64)).rev().find_map(|word| {
            let past_the_end = (64 * (word + 1)).saturating_sub(end);
            Some(
                64 * word
                    + (self.0[word as usize % 4] & u64::MAX >> past_the_end).checked_ilog2()?,
            )
        })
    }

    /// Its members below `end`, from the highest.
    #[inline]
    pub(super) fn below(self, end: u32) -> impl Iterator<Item = u32> {
        core::iter::successors(self.highest_below(end), move |last| self.highest_below(*last))
    }

    #[inline]
    pub(super) fn members(self) -> impl Iterator<Item = u32> {
        self.below(Self::CAPACITY as u32)
    }

    /// The highest multiple of `alignment` below `end` that starts a run of `width` members.
    pub(super) fn run_below(self, end: u32, width: u8, alignment: u32) -> Option<u32> {
        self.below(end).find(|first| {
            first & (alignment - 1) == 0
                && (1..usize::from(width)).all(|part| self.contains(*first as usize + part))
        })
    }
}
