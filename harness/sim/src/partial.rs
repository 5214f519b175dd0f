//! Words of which only some bytes are defined, or lie inside their buffer.
//!
//! An atomic on 8 or 16 bits is made of ordered loads and atomics on the word around it. To those the
//! word's other bytes hold something arbitrary, which stays the same. What they write back
//! unchanged is as undefined as before.

use crate::value::{Word, ones};

/// What undefined bytes read as. No likely mask or small number leaves one of them unchanged by chance.
const ARBITRARY: u64 = 0x96_a7_c9_b4;

/// Whether `word`, read as so many `bytes`, has 32 bits of which some but not all are poison.
#[inline]
pub const fn is_partial(word: Word, bytes: u32) -> bool {
    word.undefined != 0 && bytes == 4 && word.undefined != ones(32)
}

/// A [partial](is_partial) word as an ordered access sees it.
pub const fn settled(word: Word) -> Word {
    Word::new(word.bits & !word.undefined | ARBITRARY & word.undefined)
}

/// What an atomic does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    /// The value that it read.
    pub seen: Word,
    /// The value that it leaves.
    pub new: Word,
    /// How many bytes of that to write. The rest keep what they had, and may lie outside the memory.
    pub bytes: u32,
}

/// Applies an atomic's `function`, which spreads poison, to the `old` value of so many `bytes`.
#[inline]
pub fn update(old: Word, bytes: u32, function: impl Fn(Word) -> Word) -> Update {
    let new = function(old);
    if !is_partial(old, bytes) {
        return Update { seen: old, new, bytes };
    }
    let seen = settled(old);
    if new.undefined & ones(32) == 0 {
        // As in an exchange, what was there does not matter.
        return Update { seen, new, bytes };
    }
    let new = function(seen);
    let changed = new.bits ^ seen.bits | new.undefined;
    let masks = (0..4).map(|byte| 0xff << (8 * byte));
    let kept: u64 = masks.filter(|mask| old.undefined & mask != 0 && changed & mask == 0).sum();
    let new = new.moved(|bits| bits & !kept).join(old.moved(|bits| bits & kept));
    Update { seen, new, bytes: (4 - (kept as u32).leading_ones() / 8).max(1) }
}
