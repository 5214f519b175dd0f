//! Matrices that the lanes of a warp hold together.
//!
//! A *tile* is 8×8 halves in one register: four lanes hold a row, each two neighbours of it.

use super::Turn;
use crate::sm90::LANES;
use crate::sm90::elements::{Arithmetic, Element, Line};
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

impl Turn<'_, '_, '_> {
    pub(super) fn tile(&self, tuple: Tuple, word: usize) -> Tile {
        from_fn(|lane| self.warp.own.registers.word(tuple, word, lane))
    }

    pub(super) fn set_tile(&mut self, tuple: Tuple, word: usize, tile: &Tile) {
        (0..LANES).for_each(|lane| self.warp.own.registers.set_word(tuple, word, lane, tile[lane]));
    }

    /// The line that four lanes hold in these two words of a tuple.
    fn line(&self, tuple: Tuple, words: [usize; 2], number: usize, element: Element) -> Line {
        let registers = &self.warp.own.registers;
        element.line(from_fn(|it| registers.word(tuple, words[it / 4], 4 * number + it % 4)))
    }

    /// Those of a left factor.
    pub(super) fn rows(&self, factor: Tuple, element: Element) -> [Line; 16] {
        from_fn(|row| self.line(factor, [row / 8, row / 8 + 2], row % 8, element))
    }

    pub(super) fn multiply_matrices(&mut self, product: &Product) {
        let Product { result, sources: [a, b, c], arithmetic } = *product;
        let [left, right] = arithmetic.factors;
        let columns: [Line; 8] = from_fn(|column| self.line(b, [0, 1], column, right));
        self.accumulate([result, c], &self.rows(a, left), &columns, arithmetic);
    }

    /// Of each eight columns, a lane has two neighbours in a row of the upper half, and the two below them.
    pub(super) fn accumulate(
        &mut self,
        [result, start]: [Tuple; 2],
        rows: &[Line],
        columns: &[Line],
        arithmetic: Arithmetic,
    ) {
        let (registers, width) = (&mut self.warp.own.registers, arithmetic.sum_width());
        let per_word = 32 / width as usize;
        for word in 0..result.count.into() {
            for lane in 0..LANES {
                let (before, mut after) = (registers.word(start, word, lane), Word::new(0));
                for (place, shift) in (word * per_word..).zip((0..32).step_by(width as usize)) {
                    let row = &rows[lane / 4 + 8 * (place / 2 % 2)];
                    let column = &columns[8 * (place / 4) + 2 * (lane % 4) + place % 2];
                    let before = before.moved(|bits| bits >> shift & ones(width));
                    let sum = arithmetic.multiply_add(row, column, before);
                    after = after.join(sum.moved(|bits| bits << shift));
                }
                registers.set_word(result, word, lane, after);
            }
        }
    }
}
