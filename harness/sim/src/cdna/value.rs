//! The values of all the lanes of a wave, and fields of words.

pub(super) use crate::value::{Word, lanes_of, ones, signed};
use std::array;

/// The lanes of a wave.
pub(super) const LANES: usize = 64;

/// One number for each lane.
pub(super) type Column = [u64; LANES];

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

/// `width` bits of an instruction or descriptor word, from bit `first`.
pub(super) const fn field(word: u32, first: u32, width: u32) -> u32 {
    word >> first & ones(width) as u32
}

/// Whether a word has bit `position` set.
pub(super) const fn flag(word: u32, position: u32) -> bool {
    word >> position & 1 == 1
}
