//! Sets of lanes.

/// Some of a warp's lanes. It iterates from the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lanes(pub(super) u64);

impl Lanes {
    /// The most lanes a warp has.
    pub(super) const MAX: usize = u64::BITS as usize;

    /// The lanes below `count`, which is at least 1.
    pub(super) const fn below(count: u32) -> Self {
        Self(u64::MAX >> (u64::BITS - count))
    }

    pub(super) const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(super) const fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub(super) const fn lowest(self) -> u32 {
        self.0.trailing_zeros()
    }

    pub(super) const fn contains(self, lane: u32) -> bool {
        self.0 >> lane & 1 != 0
    }
}

impl IntoIterator for Lanes {
    type Item = u32;
    type IntoIter = Iter;

    #[inline]
    fn into_iter(self) -> Iter {
        Iter(self.0)
    }
}

pub(super) struct Iter(u64);

impl Iterator for Iter {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        if self.0 == 0 {
            return None;
        }
        let lane = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lane)
    }
}
