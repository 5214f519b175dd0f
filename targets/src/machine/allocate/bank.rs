//! The registers of a class, as strands are placed in them.

use super::lives::{Point, Strand};

/// For each register, the end of the last life that was put there. Only a later life can follow it, so
/// tuples can be placed in any order, though that of their starts wastes the least.
#[derive(Default)]
pub(super) struct Bank<'a> {
    pub(super) free_from: &'a mut [Point],
    /// One more than the highest register in use.
    pub(super) used: u32,
}

impl Bank<'_> {
    #[inline(always)]
    pub(super) fn fits(&self, tuple: &[Strand], first: u32) -> bool {
        let free_from = |part: usize| self.free_from.get(first as usize + part);
        (0..tuple.len()).all(|part| free_from(part).is_some_and(|free| *free <= tuple[part].start))
    }

    /// The lowest register that `tuple` can start at.
    #[inline(always)]
    pub(super) fn lowest(&self, tuple: &[Strand], alignment: u32) -> Option<u32> {
        if let [strand] = tuple {
            return self
                .free_from
                .iter()
                .position(|free| *free <= strand.start)
                .map(|it| it as u32);
        }
        self.starts(tuple, alignment).find(|first| self.fits(tuple, *first))
    }

    /// The registers that `tuple` could start at if all were free.
    #[inline(always)]
    pub(super) fn starts(
        &self,
        tuple: &[Strand],
        alignment: u32,
    ) -> impl Iterator<Item = u32> + use<> {
        let end = (self.free_from.len() + 1).saturating_sub(tuple.len());
        (0..).map(move |count| count * alignment).take_while(move |first| (*first as usize) < end)
    }

    #[inline(always)]
    pub(super) fn occupy(&mut self, tuple: &[Strand], first: u32) {
        for (part, strand) in tuple.iter().enumerate() {
            let free_from = &mut self.free_from[first as usize + part];
            *free_from = strand.end.max(*free_from);
        }
        self.used = self.used.max(first + tuple.len() as u32);
    }
}
