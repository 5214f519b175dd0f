//! The registers of a class, as strands are placed in them.

use super::lives::{Point, Strand};

/// For each register, the end of the last life that was put there. Only a later life can follow it, so
/// tuples can be placed in any order, though that of their starts wastes the least.
#[derive(Default)]
pub(super) struct Bank<'a> {
    pub(super) free_from: &'a mut [Point],
    /// For each register, what is left of the last [hole](Strand::hole) in a life there. Empty if holes go unused.
    pub(super) holes: &'a mut [[Point; 2]],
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

    /// The register for a narrow `tuple` whose neighbours, in their aligned four, stay taken for the most of its life.
    #[inline(never)]
    pub(super) fn snuggest(&self, tuple: &[Strand], alignment: u32) -> Option<u32> {
        let (life, mut best) = (Strand::span(tuple), (0, None));
        let in_use = self.free_from.len().min(self.used.next_multiple_of(4) as usize);
        for (first, four) in (0..).step_by(4).zip(self.free_from[..in_use].chunks(4)) {
            let company = four.iter().fold(0, |latest, until| latest.max(*until)).min(life.end);
            if company > best.0.max(life.start) && four.iter().any(|free| *free <= tuple[0].start) {
                let mut starts = (first..first + 4).step_by(alignment as usize);
                best =
                    starts.find(|it| self.fits(tuple, *it)).map_or(best, |it| (company, Some(it)));
            }
            if best.0 == life.end {
                break;
            }
        }
        best.1.or_else(|| self.lowest(tuple, alignment))
    }

    /// The lowest register from which `tuple` fits in holes, which it takes. Unless it `must`, it leaves a hole
    /// that goes on long after it for a later life.
    #[inline(never)]
    pub(super) fn fill_holes(
        &mut self,
        tuple: &[Strand],
        alignment: u32,
        must: bool,
    ) -> Option<u32> {
        if self.holes.is_empty() {
            return None;
        }
        let holds = |(&[from, until], strand): (&[Point; 2], &Strand)| {
            from <= strand.start
                && strand.end <= until
                && (must || until - strand.end <= strand.end.saturating_sub(strand.start) / 2)
        };
        let fits = |first: &u32| {
            self.holes
                .get(*first as usize..)
                .and_then(|it| it.get(..tuple.len()))
                .is_some_and(|holes| holes.iter().zip(tuple).all(holds))
        };
        let first = self.starts(tuple, alignment).find(fits)?;
        self.holes[first as usize..]
            .iter_mut()
            .zip(tuple)
            .for_each(|([from, _], strand)| *from = strand.end.max(*from));
        Some(first)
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
            if let Some(hole) = self.holes.get_mut(first as usize + part) {
                *hole = strand.hole;
            }
        }
        self.used = self.used.max(first + tuple.len() as u32);
    }
}
