//! The registers and predicates of a warp. A uniform one has the same value in every lane.

use super::LANES;
use super::inst::{File, Predicate, Source, Tuple};
use crate::value::{Word, lanes_of};

#[derive(Clone, PartialEq)]
pub(super) struct Registers {
    rows: Vec<Row>,
    /// A bit for each lane.
    predicates: [Word; 16],
}

#[derive(Clone, PartialEq)]
struct Row {
    bits: [u32; LANES],
    /// The lanes with any poison. Only in those does `undefined` mean anything.
    poisoned: u32,
    undefined: [u32; LANES],
}

const POISON: Row = Row { bits: [0; LANES], poisoned: u32::MAX, undefined: [u32::MAX; LANES] };

impl Registers {
    /// All poison.
    pub(super) fn new(vector_registers: u32) -> Self {
        let rows = vec![POISON; usize::from(File::Vector.first()) + vector_registers as usize];
        let predicate = |index| if index & 7 == 7 { Word::new(ALL) } else { Word::poison(32) };
        Self { rows, predicates: std::array::from_fn(predicate) }
    }

    /// Makes poison of the vector registers from this number on.
    pub(super) fn forget_from(&mut self, number: u32) {
        let first = usize::from(File::Vector.first()) + number as usize;
        self.rows.iter_mut().skip(first).for_each(|row| *row = POISON);
    }

    #[inline]
    pub(super) fn predicate(&self, predicate: Predicate) -> Word {
        let word = self.predicates[usize::from(predicate.index & 15)];
        Word { bits: word.bits ^ if predicate.is_negated { ALL } else { 0 }, ..word }
    }

    /// A uniform one takes the first lane's value.
    #[inline]
    pub(super) fn set_predicate(&mut self, predicate: Predicate, lanes: u32, new: Word) {
        let old = &mut self.predicates[usize::from(predicate.index & 15)];
        let lanes = u64::from(lanes);
        match predicate.index {
            7 | 15 => {}
            8.. => *old = new.moved(|bits| (bits >> lanes.trailing_zeros() & 1) * ALL),
            _ => *old = old.moved(|bits| bits & !lanes).join(new.moved(|bits| bits & lanes)),
        }
    }

    /// One lane's word at this place of a tuple.
    #[inline]
    pub(super) fn word(&self, tuple: Tuple, word: usize, lane: usize) -> Word {
        tuple.row(word).map_or(Word::new(0), |row| {
            let row = &self.rows[row];
            let undefined = if row.poisoned >> lane & 1 == 1 { row.undefined[lane] } else { 0 };
            Word { bits: row.bits[lane].into(), undefined: undefined.into() }
        })
    }

    /// One lane's first two words.
    #[inline]
    pub(super) fn pair(&self, tuple: Tuple, lane: usize) -> Word {
        self.word(tuple, 0, lane).join(self.word(tuple, 1, lane).moved(|bits| bits << 32))
    }

    /// One lane's operand.
    pub(super) fn source(&self, source: &Source, lane: usize) -> Word {
        let word = self.pair(source.tuple, lane).moved(|bits| select(source, bits));
        Word { bits: word.bits ^ source.flip, ..word }
    }

    /// Sets one lane's word at this place of a tuple, or every lane's if it is uniform.
    #[inline]
    pub(super) fn set_word(&mut self, tuple: Tuple, word: usize, lane: usize, new: Word) {
        let Some(index) = tuple.row(word) else { return };
        let (row, bits, undefined) = (&mut self.rows[index], new.bits as u32, new.undefined as u32);
        if is_uniform(index) {
            let poisoned = if undefined == 0 { 0 } else { u32::MAX };
            *row = Row { bits: [bits; LANES], poisoned, undefined: [undefined; LANES] };
        } else {
            (row.bits[lane], row.undefined[lane]) = (bits, undefined);
            row.poisoned = row.poisoned & !(1 << lane) | u32::from(undefined != 0) << lane;
        }
    }

    #[inline]
    pub(super) fn set_pair(&mut self, tuple: Tuple, lane: usize, new: Word) {
        self.set_word(tuple, 0, lane, new);
        self.set_word(tuple, 1, lane, new.moved(|bits| bits >> 32));
    }

    /// Reads an operand in every lane, and gives the lanes in which it may have poison.
    #[inline]
    pub(super) fn gather(&self, source: &Source, column: &mut [u64; LANES]) -> u32 {
        let Some(first) = source.tuple.row(0) else {
            *column = [source.flip; LANES];
            return 0;
        };
        let (low, mut poisoned) = (&self.rows[first].bits, self.rows[first].poisoned);
        (0..LANES).for_each(|lane| column[lane] = low[lane].into());
        if let Some(high) = source.tuple.row(1).map(|row| &self.rows[row]) {
            (0..LANES).for_each(|lane| column[lane] |= u64::from(high.bits[lane]) << 32);
            poisoned |= high.poisoned;
        }
        if *source != Source::of(source.tuple) {
            column.iter_mut().for_each(|bits| *bits = select(source, *bits) ^ source.flip);
        }
        poisoned
    }

    /// Writes values without poison.
    #[inline]
    pub(super) fn scatter(&mut self, tuple: Tuple, lanes: u32, column: &[u64; LANES]) {
        for word in 0..usize::from(tuple.count) {
            let (index, shift) = (usize::from(tuple.first) + word, 32 * word);
            let row = &mut self.rows[index];
            if is_uniform(index) {
                row.bits = [(column[lanes.trailing_zeros() as usize] >> shift) as u32; LANES];
                row.poisoned = 0;
            } else if lanes == u32::MAX {
                (0..LANES).for_each(|lane| row.bits[lane] = (column[lane] >> shift) as u32);
            } else {
                lanes_of(lanes.into()).for_each(|at| row.bits[at] = (column[at] >> shift) as u32);
            }
            row.poisoned &= !lanes;
        }
    }
}

/// Every lane's bit.
pub(super) const ALL: u64 = u32::MAX as u64;

fn is_uniform(row: usize) -> bool {
    row < File::Vector.first().into()
}

/// The modifiers that only move bits.
#[inline]
fn select(source: &Source, bits: u64) -> u64 {
    let low = bits >> source.shift;
    source.keep
        & source.high_shift.map_or(low, |shift| low & 0xffff | (bits >> shift & 0xffff) << 16)
}
