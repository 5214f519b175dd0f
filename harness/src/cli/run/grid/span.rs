//! The values that a variable may have in the blocks that a grid leaves out.

use scopegen::ir::{Constant, Elem, Literal};

/// A bound past this came of arithmetic on an endless one.
const ENDLESS: i128 = 1 << 80;

/// `slope × b + low` up to `slope × b + high`, where `b` is the block's position along one axis.
///
/// An integer is one of these before it wraps. Of a float, only whether it is zero is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) slope: i128,
    pub(super) low: i128,
    pub(super) high: i128,
}

impl Span {
    pub(super) const ZERO: Self = Self::exactly(0);
    pub(super) const POSITION: Self = Self { slope: 1, ..Self::ZERO };

    pub(super) const fn between(low: i128, high: i128) -> Self {
        Self { slope: 0, low, high }
    }

    pub(super) const fn exactly(value: i128) -> Self {
        Self::between(value, value)
    }

    pub(super) fn below(end: u32) -> Self {
        Self::between(0, i128::from(end) - 1)
    }

    pub(super) const fn upwards_of(low: i128) -> Self {
        Self::between(low, i128::MAX)
    }

    pub(super) fn any(elem: Elem) -> Self {
        match elem {
            Elem::Bool => Self::between(0, 1),
            _ if !elem.is_integer() => Self::between(-1, 1),
            _ if elem.is_signed() => {
                Self::between(-1 << (elem.bits() - 1), (1 << (elem.bits() - 1)) - 1)
            }
            _ => Self::between(0, (1 << elem.bits()) - 1),
        }
    }

    pub(super) fn of(constant: Constant) -> Self {
        match constant.to_literal() {
            Literal::Bool(value) => Self::exactly(value.into()),
            Literal::Int(value) => Self::exactly(value),
            Literal::Float(0.0) => Self::ZERO,
            Literal::Float(_) => Self::any(constant.elem()),
        }
    }

    pub(super) fn value(self) -> Option<i128> {
        (self.slope == 0 && self.low == self.high).then_some(self.low)
    }

    pub(super) const fn plus(self, other: Self) -> Self {
        Self {
            slope: self.slope.saturating_add(other.slope),
            low: self.low.saturating_add(other.low),
            high: self.high.saturating_add(other.high),
        }
    }

    pub(super) fn times(self, factor: i128) -> Self {
        let [slope, a, b] = [self.slope, self.low, self.high].map(|it| it.saturating_mul(factor));
        Self { slope, low: a.min(b), high: a.max(b) }
    }

    /// Both together, if they move alike from block to block.
    pub(super) fn hull(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        (self.slope == other.slope).then_some(Self { low, high, ..self })
    }

    /// Whether no two blocks have a value in common.
    pub(super) const fn is_private(self) -> bool {
        self.high.saturating_sub(self.low) < self.slope.saturating_abs()
    }
}

/// The positions of the blocks that are left out: `first` and all after it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Beyond {
    pub(super) first: i128,
    /// A value that has not wrapped by this block is taken never to, as no launch is meant to.
    pub(super) horizon: i128,
}

impl Beyond {
    /// The bounds of `span` in any of these blocks, before it wraps.
    pub(super) fn flatten(self, span: Span) -> Span {
        let moved = Span::upwards_of(self.first).times(span.slope);
        moved.plus(Span { slope: 0, ..span })
    }

    /// Its bounds as an `elem`, unless it may wrap.
    pub(super) fn bounds(self, span: Span, elem: Elem) -> Option<Span> {
        let (limits, flat) = (Span::any(elem), self.flatten(span));
        let at_horizon = span.high.saturating_add(span.slope.saturating_mul(self.horizon));
        let fits = flat.low >= limits.low
            && flat.low <= limits.high
            && (at_horizon <= limits.high || span.high > ENDLESS);
        fits.then_some(flat)
    }

    pub(super) fn wrapped(self, span: Span, elem: Elem) -> Span {
        self.bounds(span, elem).unwrap_or(Span::any(elem))
    }

    pub(super) fn join(self, a: Span, b: Span, elem: Elem) -> Span {
        let flat = || self.wrapped(a, elem).hull(self.wrapped(b, elem));
        a.hull(b).or_else(flat).unwrap_or(Span::any(elem))
    }

    /// `a < b`, as a `bool`.
    pub(super) fn less(self, a: Span, b: Span, elem: Elem) -> Span {
        let (a, b) = (self.wrapped(a, elem), self.wrapped(b, elem));
        Span::between((a.high < b.low).into(), (a.low < b.high).into())
    }
}
