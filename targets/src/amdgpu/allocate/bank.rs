//! A row of places for cells: a register file, or spill slots.

use super::lives::{Cell, Point};

/// What the first register of a cell's tuple is a multiple of.
#[inline]
pub(super) const fn alignment(cell: &Cell) -> u32 {
    match cell.width {
        1 => 1,
        3.. if !cell.is_vector() => 4,
        _ => 2,
    }
}

/// For each place, the end of the last life that was put there. Only a later life can follow it, so
/// tuples can be placed in any order, though that of their starts wastes the least.
pub(super) struct Bank<'a> {
    pub(super) free_from: &'a mut [Point],
    /// One more than the highest place in use.
    pub(super) used: u32,
}

impl Bank<'_> {
    #[inline]
    pub(super) fn fits(&self, tuple: &[Cell], first: u32) -> bool {
        let places = self.free_from.get(first as usize..first as usize + tuple.len());
        places
            .is_some_and(|places| places.iter().zip(tuple).all(|(free, cell)| *free <= cell.start))
    }

    /// The lowest register that `tuple` can start at.
    #[inline]
    pub(super) fn lowest(&self, tuple: &[Cell]) -> Option<u32> {
        if let [cell] = tuple {
            return self.free_from.iter().position(|free| *free <= cell.start).map(|it| it as u32);
        }
        self.starts(tuple).find(|first| self.fits(tuple, *first))
    }

    /// The registers that `tuple` could start at if all were free.
    pub(super) fn starts(&self, tuple: &[Cell]) -> impl Iterator<Item = u32> + use<> {
        let count = (self.free_from.len() + 1).saturating_sub(tuple.len()) as u32;
        (0..count).step_by(alignment(&tuple[0]) as usize)
    }

    #[inline]
    pub(super) fn occupy(&mut self, tuple: &[Cell], first: u32) {
        for (free, cell) in self.free_from[first as usize..].iter_mut().zip(tuple) {
            *free = cell.end.max(*free);
        }
        self.used = self.used.max(first + tuple.len() as u32);
    }
}
