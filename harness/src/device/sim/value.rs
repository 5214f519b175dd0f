//! Values whose bits may each be undefined.
//!
//! Machine code packs unrelated things into one register, such as the conditions of 64 lanes or two
//! halves, so poison is followed bit by bit.

use std::array;

/// The lanes of a wave.
pub(super) const LANES: usize = 64;

/// One number for each lane.
pub(super) type Column = [u64; LANES];

/// Up to 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    pub(super) bits: u64,
    /// Which of them are poison.
    pub(super) undefined: u64,
}

impl Word {
    pub(super) const fn new(bits: u64) -> Self {
        Self { bits, undefined: 0 }
    }

    /// `width` bits of poison.
    pub(super) const fn poison(width: u32) -> Self {
        Self { bits: 0, undefined: ones(width) }
    }

    pub(super) fn defined(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// Whether any bit is set, unless that depends on poison.
    pub(super) fn any(self) -> Option<bool> {
        let known = self.bits & !self.undefined != 0;
        (known || self.undefined == 0).then_some(known)
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline]
    pub(super) fn moved(self, f: impl Fn(u64) -> u64) -> Self {
        Self { bits: f(self.bits), undefined: f(self.undefined) }
    }

    /// Joins two words that have no bit in common.
    #[inline]
    pub(super) fn join(self, other: Self) -> Self {
        Self { bits: self.bits | other.bits, undefined: self.undefined | other.undefined }
    }
}

/// A [`Word`] for each lane.
#[derive(Clone)]
pub(super) struct Lanes {
    pub(super) bits: Column,
    /// `None` if there is no poison, which is the case to be fast in.
    pub(super) undefined: Option<Box<Column>>,
}

impl Lanes {
    pub(super) const ZERO: Self = Self { bits: [0; LANES], undefined: None };

    pub(super) fn splat(word: Word) -> Self {
        let undefined = (word.undefined != 0).then(|| Box::new([word.undefined; LANES]));
        Self { bits: [word.bits; LANES], undefined }
    }

    /// Each lane's bit of `mask`.
    pub(super) fn spread(mask: Word) -> Self {
        let spread = |mask: u64| array::from_fn(|lane| mask >> lane & 1);
        let undefined = (mask.undefined != 0).then(|| Box::new(spread(mask.undefined)));
        Self { bits: spread(mask.bits), undefined }
    }

    #[inline]
    pub(super) fn get(&self, lane: usize) -> Word {
        Word { bits: self.bits[lane], undefined: self.undefined.as_ref().map_or(0, |it| it[lane]) }
    }

    #[inline]
    pub(super) fn set(&mut self, lane: usize, word: Word) {
        self.bits[lane] = word.bits;
        if word.undefined != 0 || self.undefined.is_some() {
            self.undefined.get_or_insert_with(|| Box::new([0; LANES]))[lane] = word.undefined;
        }
    }

    /// As [`Word::moved`], in place.
    #[inline]
    pub(super) fn move_bits(&mut self, f: impl Fn(u64) -> u64) {
        self.bits.iter_mut().for_each(|bits| *bits = f(*bits));
        if let Some(undefined) = &mut self.undefined {
            undefined.iter_mut().for_each(|bits| *bits = f(*bits));
        }
    }

    /// As [`Word::join`], in place.
    pub(super) fn join(&mut self, other: &Self) {
        (0..LANES).for_each(|lane| self.set(lane, self.get(lane).join(other.get(lane))));
    }
}

/// The lanes whose bit is set in `mask`, in order.
#[inline]
pub(super) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lowest `count` bits, of at most 64.
#[inline]
pub(super) const fn ones(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The lowest `width` bits of `bits`, as a signed number.
#[inline]
pub(super) const fn signed(bits: u64, width: u32) -> i64 {
    if width == 0 { 0 } else { (bits << (64 - width)) as i64 >> (64 - width) }
}

/// `width` bits of an instruction or descriptor word, from bit `first`.
pub(super) const fn field(word: u32, first: u32, width: u32) -> u32 {
    word >> first & ones(width) as u32
}

/// Whether a word has bit `position` set.
pub(super) const fn flag(word: u32, position: u32) -> bool {
    word >> position & 1 == 1
}
