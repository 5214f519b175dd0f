//! The two measures of a kernel's size.

use crate::ir::Elem;
use core::ops;

/// The most that part of a kernel becomes, if nothing folds or is shared.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    pub(super) nodes: u64,
    /// See [`Bound::weight`](super::Bound::weight).
    pub(super) weight: u64,
}

pub(super) const FREE: Cost = cost(0, 0);

pub(super) const fn cost(nodes: u64, weight: u64) -> Cost {
    Cost { nodes, weight }
}

impl Cost {
    pub(super) const fn plus(self, other: Self) -> Self {
        cost(self.nodes + other.nodes, self.weight + other.weight)
    }

    pub(super) const fn times(self, count: u64) -> Self {
        cost(self.nodes * count, self.weight * count)
    }

    pub(super) fn at_least(self, other: Self) -> Self {
        cost(self.nodes.max(other.nodes), self.weight.max(other.weight))
    }

    pub(super) fn at_most(self, other: Self) -> Self {
        cost(self.nodes.min(other.nodes), self.weight.min(other.weight))
    }

    /// This if `condition` holds, and otherwise nothing.
    pub(super) const fn when(self, condition: bool) -> Self {
        if condition { self } else { FREE }
    }
}

impl ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.plus(other)
    }
}

impl ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = self.plus(other);
    }
}

/// The element types that cost alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Flag,
    /// Integers of 8 or 16 bits, which are extended again after each operation.
    Narrow,
    Word,
    Wide,
    F16,
    BF16,
    F32,
    F64,
}

impl Family {
    pub(super) const fn of(elem: Elem) -> Self {
        match (elem, elem.size()) {
            (Elem::Bool, _) => Self::Flag,
            (Elem::F16, _) => Self::F16,
            (Elem::BF16, _) => Self::BF16,
            (Elem::F32, _) => Self::F32,
            (Elem::F64, _) => Self::F64,
            (_, 8) => Self::Wide,
            (_, 4) => Self::Word,
            _ => Self::Narrow,
        }
    }

    /// Getting a value's plain bits into a given register. A float may still await a negation, a flag
    /// is merged with those of other lanes, and a constant of 64 bits is put together first.
    pub(super) const fn placing(self) -> Cost {
        match self {
            Self::Narrow | Self::Word => cost(0, 1),
            Self::F16 | Self::BF16 | Self::F32 => cost(0, 2),
            Self::Flag => cost(0, 3),
            Self::Wide | Self::F64 => cost(0, 5),
        }
    }
}
