//! What a buffer starts with, or must end with.

use super::{Random, prefer_large_pages};
use crate::launch::Allocation;
use bytemuck::NoUninit;
use rayon::prelude::*;
use scopegen::ir::{Constant, Elem};
use scopegen_runtime::raw::Table;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The bytes that are worth a thread of their own.
const PART: usize = 4 << 20;

/// The bytes of a buffer: one byte repeated, with runs laid over it, so a huge one stays cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contents {
    size: usize,
    fill: u8,
    runs: Vec<(Range<usize>, Pattern)>,
}

/// What a run of [`Contents`] repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Pattern {
    Bytes(Vec<u8>),
    /// Rising whole numbers.
    Counting(Elem, Range<i64>),
    Shared(Shared),
    /// It is never repeated.
    Random(Random),
}

/// The bytes of numbers of any type, which clones share.
#[derive(Clone)]
pub(crate) struct Shared(Arc<dyn Numbers>);

trait Numbers: Send + Sync {
    fn bytes(&self) -> &[u8];
}

impl<T: NoUninit + Send + Sync> Numbers for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl<T: NoUninit + Send + Sync> From<Arc<Vec<T>>> for Shared {
    fn from(numbers: Arc<Vec<T>>) -> Self {
        Self(numbers)
    }
}

impl From<Vec<u8>> for Shared {
    fn from(bytes: Vec<u8>) -> Self {
        Arc::new(bytes).into()
    }
}

impl PartialEq for Shared {
    fn eq(&self, other: &Self) -> bool {
        self.0.bytes() == other.0.bytes()
    }
}

impl Eq for Shared {}

impl fmt::Debug for Shared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.bytes().fmt(f)
    }
}

impl Pattern {
    pub(crate) fn size(&self) -> u64 {
        match self {
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Shared(shared) => shared.0.bytes().len() as u64,
            Self::Random(random) => random.size(),
            Self::Counting(elem, numbers) => {
                numbers.end.abs_diff(numbers.start).saturating_mul(elem.size().into())
            }
        }
    }

    /// Fills `window` with its repetitions, from byte `start` of them on.
    fn read(&self, start: usize, window: &mut [u8]) {
        let (period, mut done) = (self.size() as usize, 0);
        while done < window.len().min(period) {
            let (at, image) = ((start + done) % period, &mut [0; 8]);
            let piece = match self {
                Self::Bytes(bytes) => &bytes[at..],
                Self::Shared(shared) => &shared.0.bytes()[at..],
                Self::Random(random) => return random.read(start, window),
                Self::Counting(elem, numbers) => {
                    let size = elem.size() as usize;
                    let number = Constant::converted(*elem, numbers.start + (at / size) as i64);
                    *image = number.bits().to_le_bytes();
                    &image[at % size..size]
                }
            };
            let length = piece.len().min(window.len().min(period) - done);
            window[done..done + length].copy_from_slice(&piece[..length]);
            done += length;
        }
        // Whole periods are done, so the rest repeats them.
        while done < window.len() {
            let length = done.min(window.len() - done);
            window.copy_within(..length, done);
            done += length;
        }
    }
}

impl Contents {
    /// The byte that outputs start with, so that a result never written shows.
    pub const POISON: u8 = 0x5A;

    /// The bytes that a launch in a file may ask for without spelling them out. More is taken for a
    /// slip of the finger, which must not exhaust memory.
    pub(crate) const MOST_IMPLIED: u64 = 1 << 30;

    /// `size` copies of `fill`.
    pub const fn filled(size: usize, fill: u8) -> Self {
        Self { size, fill, runs: Vec::new() }
    }

    /// `size` bytes that no kernel has written.
    pub const fn poison(size: usize) -> Self {
        Self::filled(size, Self::POISON)
    }

    /// The same, with `bytes` at `offset`. It grows to hold them.
    #[must_use]
    pub fn with(mut self, offset: usize, bytes: Vec<u8>) -> Self {
        self.size = self.size.max(offset + bytes.len());
        self.runs.push((offset..offset + bytes.len(), Pattern::Bytes(bytes)));
        self
    }

    /// Adds `times` repetitions of `pattern` at the end.
    pub(crate) fn append(&mut self, pattern: Pattern, times: usize) {
        let start = self.size;
        self.size += pattern.size() as usize * times;
        match (self.runs.last_mut(), pattern) {
            (Some((run, Pattern::Bytes(last))), Pattern::Bytes(bytes))
                if times == 1 && run.end == start && run.len() == last.len() =>
            {
                last.extend(bytes);
                run.end = self.size;
            }
            (_, pattern) => self.runs.push((start..self.size, pattern)),
        }
    }

    /// Has its random elements follow the seed of a run. They start with that of 0.
    pub(super) fn follow(&mut self, seed: u64) {
        for (_, pattern) in &mut self.runs {
            if let Pattern::Random(random) = pattern {
                random.follow(seed);
            }
        }
    }

    /// The same bytes, written out so that they are quick to read again.
    pub(crate) fn written_out(&self) -> Self {
        Pattern::Shared(self.to_vec().into()).into()
    }

    /// Whether no kernel has written any of it.
    pub(crate) fn is_poison(&self) -> bool {
        self.is_all(Self::POISON)
    }

    /// Whether it is all poison or all zeros, and so holds no data.
    pub(crate) fn is_blank(&self) -> bool {
        self.is_all(0) || self.is_poison()
    }

    /// A fresh allocation that holds it.
    pub(crate) fn allocated(&self, name: &str) -> Allocation {
        let mut allocation = Allocation::zeroed(name, self.size);
        self.write_over_zeros(allocation.bytes_mut());
        allocation
    }

    fn is_all(&self, byte: u8) -> bool {
        let repeats = |pattern: &Pattern| matches!(pattern, Pattern::Bytes(it) if it.iter().all(|it| *it == byte));
        (self.fill == byte || self.is_laid_over()) && self.runs.iter().all(|(_, it)| repeats(it))
    }

    /// Whether its runs leave none of the fill.
    fn is_laid_over(&self) -> bool {
        self.runs.iter().map(|(run, _)| run.len()).sum::<usize>() == self.size
    }

    /// Its length in bytes.
    pub const fn size(&self) -> usize {
        self.size
    }

    /// All of it.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.size];
        self.write_over_zeros(&mut bytes);
        bytes
    }

    /// Leaves zeros alone, so that their pages are never touched.
    fn write_over_zeros(&self, bytes: &mut [u8]) {
        let write = |(number, part): (usize, &mut [u8])| {
            if self.fill != 0 {
                part.fill(self.fill);
            }
            self.overlay(number * PART, part);
        };
        if bytes.len() > PART {
            if self.fill != 0 || self.is_laid_over() {
                prefer_large_pages(bytes);
            }
            bytes.par_chunks_mut(PART).enumerate().for_each(write)
        } else {
            write((0, bytes))
        }
    }

    /// Fills `window` with the bytes from `start` on.
    pub(super) fn read(&self, start: usize, window: &mut [u8]) {
        window.fill(self.fill);
        self.overlay(start, window);
    }

    fn overlay(&self, start: usize, window: &mut [u8]) {
        for (run, pattern) in &self.runs {
            let (from, to) = (start.max(run.start), (start + window.len()).min(run.end));
            if from < to {
                pattern.read(from - run.start, &mut window[from - start..to - start]);
            }
        }
    }
}

impl From<Pattern> for Contents {
    fn from(pattern: Pattern) -> Self {
        let size = pattern.size() as usize;
        Self { size, fill: 0, runs: vec![(0..size, pattern)] }
    }
}

impl From<Table> for Contents {
    fn from(table: Table) -> Self {
        Self::filled(table.size, 0).with(0, table.start)
    }
}

impl From<Vec<u8>> for Contents {
    fn from(bytes: Vec<u8>) -> Self {
        Self::filled(0, 0).with(0, bytes)
    }
}

impl FromIterator<Constant> for Contents {
    fn from_iter<I: IntoIterator<Item = Constant>>(values: I) -> Self {
        let image = |value: Constant| {
            value.bits().to_le_bytes().into_iter().take(value.elem().size() as usize)
        };
        values.into_iter().flat_map(image).collect::<Vec<u8>>().into()
    }
}
