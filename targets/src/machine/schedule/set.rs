//! Sets of a region's nodes.

use super::region::LONGEST_REGION;

pub(super) const WORD: usize = u64::BITS as usize;

#[derive(Clone, Copy)]
pub(super) struct Set<const WORDS: usize = { LONGEST_REGION / WORD }>(pub(super) [u64; WORDS]);

impl<const WORDS: usize> Set<WORDS> {
    pub(super) const EMPTY: Self = Self([0; WORDS]);

    #[inline]
    pub(super) const fn insert(&mut self, node: usize) {
        self.0[node / WORD % WORDS] |= 1 << (node % WORD);
    }

    #[inline]
    pub(super) const fn remove(&mut self, node: usize) {
        self.0[node / WORD % WORDS] &= !(1 << (node % WORD));
    }
}

/// The lowest member of a set, given by its words, among `words`.
#[inline(always)]
pub(super) fn lowest(
    mut words: core::ops::Range<usize>,
    set: impl Fn(usize) -> u64,
) -> Option<usize> {
    words.find_map(|word| {
        let bits = set(word);
        (bits != 0).then(|| word * WORD + bits.trailing_zeros() as usize)
    })
}

/// The highest member below `end`.
pub(super) fn highest(end: usize, set: impl Fn(usize) -> u64) -> Option<usize> {
    (0..end.div_ceil(WORD)).rev().find_map(|word| {
        let past_the_end = ((word + 1) * WORD).saturating_sub(end);
        Some(word * WORD + (set(word) & u64::MAX >> past_the_end).checked_ilog2()? as usize)
    })
}
