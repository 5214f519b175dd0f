//! The arithmetic of matrix products.

use super::fp8::Fp8;
use crate::float::{Format, Rounding};
use crate::value::{Word, ones, signed};

/// The words along which every product sums.
pub(super) const DEPTH: usize = 8;

/// A row of the left factor or a column of the right one, unless it has poison. Elements wider
/// than a byte leave its end unused.
pub(super) type Line = Option<[f64; 4 * DEPTH]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Element {
    Float(Format),
    /// An `f32` whose lowest 13 bits do not count.
    Tf32,
    E4M3,
    E5M2,
    Byte {
        is_signed: bool,
    },
}

impl Element {
    fn width(self) -> usize {
        match self {
            Self::Float(format) => format.width as usize,
            Self::Tf32 => 32,
            Self::E4M3 | Self::E5M2 | Self::Byte { .. } => 8,
        }
    }

    pub(super) fn value(self, bits: u64) -> f64 {
        match self {
            Self::Float(format) => format.value(bits),
            Self::Tf32 => Format::F32.value(bits & !ones(13)),
            Self::E4M3 => Fp8::E4M3.value(bits),
            Self::E5M2 => Format::F16.value(bits << 8),
            Self::Byte { is_signed: true } => signed(bits, 8) as f64,
            Self::Byte { is_signed: false } => bits as f64,
        }
    }

    pub(super) fn line(self, words: [Word; DEPTH]) -> Line {
        let (mut values, width) = ([0.0; _], self.width());
        for (word, values) in words.iter().zip(values.chunks_mut(32 / width)) {
            let bits = word.defined()?;
            for (place, value) in values.iter_mut().enumerate() {
                *value = self.value(bits >> (place * width) & ones(width as u32));
            }
        }
        Some(values)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Arithmetic {
    pub(super) factors: [Element; 2],
    /// None for 32-bit integers, which wrap.
    pub(super) sums: Option<Format>,
}

impl Arithmetic {
    pub(super) fn sum_width(self) -> u32 {
        self.sums.map_or(32, |format| format.width)
    }

    /// Sums in `f64`, and rounds once.
    pub(super) fn multiply_add(self, row: &Line, column: &Line, start: Word) -> Word {
        let (Some(row), Some(column), Some(start)) = (row, column, start.defined()) else {
            return Word::poison(self.sum_width());
        };
        let row = &row[..32 * DEPTH / self.factors[0].width()];
        let total: f64 = row.iter().zip(column).map(|(a, b)| a * b).sum();
        Word::new(match self.sums {
            Some(format) => format.round(total + format.value(start), Rounding::Nearest),
            None => (start as u32).wrapping_add_signed(total as i32).into(),
        })
    }
}
