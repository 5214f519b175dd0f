//! Sets of a passage's nodes.

use super::passage::LONGEST_PASSAGE;

pub(super) const WORD: usize = u64::BITS as usize;

#[derive(Clone, Copy)]
pub(super) struct Set<const WORDS: usize = { LONGEST_PASSAGE / WORD }>(pub(super) [u64; WORDS]);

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

/// A set that knows which of its words have members, so that a search passes over the others.
pub(super) struct SparseSet {
    members: Set,
    occupied: u64,
}

const _: () = assert!(LONGEST_PASSAGE <= WORD * WORD);

impl SparseSet {
    pub(super) const EMPTY: Self = Self { members: Set::EMPTY, occupied: 0 };

    #[inline]
    pub(super) const fn insert(&mut self, node: usize) {
        self.members.insert(node);
        self.occupied |= 1 << (node / WORD % WORD);
    }

    #[inline]
    pub(super) const fn remove(&mut self, node: usize) {
        let word = node / WORD % WORD;
        self.members.remove(node);
        self.occupied &= !(((self.members.0[word] == 0) as u64) << word);
    }

    /// Its highest member below `end` that is `among` another set, given by its words.
    #[inline]
    pub(super) fn highest(&self, end: usize, among: impl Fn(usize) -> u64) -> Option<usize> {
        let last = end.checked_sub(1)?;
        let up_to = |bit: usize| u64::MAX >> (WORD - 1 - bit % WORD);
        let mut words = self.occupied & up_to(last / WORD);
        loop {
            let word = words.checked_ilog2()? as usize;
            let below_end = if word == last / WORD { up_to(last) } else { u64::MAX };
            if let Some(bit) = (self.members.0[word] & among(word) & below_end).checked_ilog2() {
                return Some(word * WORD + bit as usize);
            }
            words &= !(1 << word);
        }
    }
}
