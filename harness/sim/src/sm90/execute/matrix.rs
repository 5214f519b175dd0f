//! Matrices that the lanes of a warp hold together.
//!
//! A *tile* is 8×8 halves in one register: four lanes hold a row, each two neighbours of it.

use super::Turn;
use crate::float::{Format, Rounding};
use crate::sm90::LANES;
use crate::sm90::inst::{Product, Tuple};
use crate::value::{Word, ones};
use std::array::from_fn;

pub(super) type Tile = [Word; LANES];

fn element(tile: &Tile, row: usize, column: usize) -> Word {
    tile[4 * row + column / 2].moved(|bits| bits >> (16 * (column % 2)) & 0xffff)
}

pub(super) fn transposed(tile: &Tile) -> Tile {
    from_fn(|lane| {
        let half = |place| element(tile, 2 * (lane % 4) + place, lane / 4);
        half(0).join(half(1).moved(|bits| bits << 16))
    })
}

/// A row of the left factor or a column of the right one, unless it has poison.
type Line = Option<[f64; 16]>;

fn line(tiles: [&Tile; 2], row: usize, format: Format) -> Line {
    let mut values = [0.0; 16];
    for (place, value) in values.iter_mut().enumerate() {
        *value = format.value(element(tiles[place / 8], row, place % 8).defined()?);
    }
    Some(values)
}

impl Turn<'_, '_, '_> {
    pub(super) fn tile(&self, tuple: Tuple, word: usize) -> Tile {
        from_fn(|lane| self.warp.own.registers.word(tuple, word, lane))
    }

    pub(super) fn set_tile(&mut self, tuple: Tuple, word: usize, tile: &Tile) {
        (0..LANES).for_each(|lane| self.warp.own.registers.set_word(tuple, word, lane, tile[lane]));
    }

    /// Sums in `f64`, and rounds once.
    pub(super) fn multiply_matrices(&mut self, product: &Product) {
        let Product { result, sources: [a, b, c], factors, sums } = *product;
        let a: [Tile; 4] = from_fn(|word| self.tile(a, word));
        let b: [Tile; 2] = from_fn(|word| self.tile(b, word));
        let rows: [Line; 16] =
            from_fn(|row| line([&a[row / 8], &a[row / 8 + 2]], row % 8, factors));
        let columns: [Line; 8] = from_fn(|column| line([&b[0], &b[1]], column, factors));
        let (registers, width) = (&mut self.warp.own.registers, sums.width as usize);
        for lane in 0..LANES {
            let mut words = [Word::new(0); 4];
            // A lane has two neighbours in a row of the upper half, and the two below them.
            for place in 0..4 {
                let (word, shift) = (place * width / 32, place * width % 32);
                let start =
                    registers.word(c, word, lane).moved(|it| it >> shift & ones(sums.width));
                let (row, column) =
                    (&rows[lane / 4 + 8 * (place / 2)], &columns[2 * (lane % 4) + place % 2]);
                let sum =
                    match (row, column, start.defined()) {
                        (Some(row), Some(column), Some(start)) => {
                            let products = row.iter().zip(column).map(|(a, b)| a * b);
                            Word::new(sums.round(
                                products.sum::<f64>() + sums.value(start),
                                Rounding::Nearest,
                            ))
                        }
                        _ => Word::poison(sums.width),
                    };
                words[word] = words[word].join(sum.moved(|bits| bits << shift));
            }
            (0..4).for_each(|word| registers.set_word(result, word, lane, words[word]));
        }
    }
}
