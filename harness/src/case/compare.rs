//! Comparing a buffer's elements with those expected, and showing the first that is wrong.

use super::Contents;
use crate::launch::from_image;
use half::{bf16, f16};
use rayon::prelude::*;
use scopegen::ir::{Constant, Elem, Literal};
use std::fmt;

/// How far a float may be from its expected value. Integers and booleans always match exactly.
///
/// Except under [`Bits`](Self::Bits), any NaN stands for another. An infinity matches only itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    /// The same bits.
    Bits,
    /// The same value, with the same sign if it is zero.
    Exact,
    /// At most this many representable values away, on the same side of zero.
    Ulps(u32),
    /// Within the larger of two bounds.
    Within {
        /// A bound on the difference.
        absolute: f64,
        /// A bound on the difference over the expected value's magnitude.
        relative: f64,
    },
}

impl Tolerance {
    /// Within `bound` times `max(1, |expected|)`.
    pub const fn within(bound: f64) -> Self {
        Self::Within { absolute: bound, relative: bound }
    }

    /// Whether `actual` may stand for `expected`. Both are memory images of `elem`.
    pub fn accepts(self, elem: Elem, expected: u64, actual: u64) -> bool {
        let value = |bits| Constant::from_bits(elem, bits).to_literal();
        let (Literal::Float(wanted), Literal::Float(got)) = (value(expected), value(actual)) else {
            return expected == actual;
        };
        match self {
            _ if expected == actual => true,
            Self::Bits => false,
            _ if !wanted.is_finite() || !got.is_finite() => wanted.is_nan() && got.is_nan(),
            Self::Exact => false,
            Self::Ulps(most) => {
                wanted.is_sign_negative() == got.is_sign_negative()
                    && expected.abs_diff(actual) <= most.into()
            }
            Self::Within { absolute, relative } => is_within([absolute, relative], wanted, got),
        }
    }

    /// A quick way to see that it [accepts](Self::accepts) many finite floats. If this fails, it still may.
    fn plainly_accepts(self, elem: Elem, expected: &[u8], actual: &[u8]) -> bool {
        fn all<const N: usize>(
            bounds: [f64; 2],
            [expected, actual]: [&[u8]; 2],
            value: impl Fn([u8; N]) -> f32,
        ) -> bool {
            let pairs = expected.as_chunks().0.iter().zip(actual.as_chunks().0);
            pairs.fold(true, |all, (wanted, got)| {
                let (wanted, got) = (value(*wanted), value(*got));
                all & wanted.is_finite()
                    & got.is_finite()
                    & is_within(bounds, wanted.into(), got.into())
            })
        }
        let Self::Within { absolute, relative } = self else { return false };
        let (bounds, both) = ([absolute, relative], [expected, actual]);
        match elem {
            Elem::F32 => all(bounds, both, f32::from_le_bytes),
            Elem::F16 => all(bounds, both, |it| f16::from_le_bytes(it).to_f32()),
            Elem::BF16 => all(bounds, both, |it| bf16::from_le_bytes(it).to_f32()),
            _ => false,
        }
    }
}

fn is_within([absolute, relative]: [f64; 2], wanted: f64, got: f64) -> bool {
    (got - wanted).abs() <= absolute.max(relative * wanted.abs())
}

/// The first wrong element of a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mismatch {
    /// Its index, in elements.
    pub index: usize,
    /// The buffer's element type.
    pub elem: Elem,
    /// The memory image it should have.
    pub expected: u64,
    /// The one it has.
    pub actual: u64,
    /// How many elements of the buffer are wrong.
    pub count: usize,
    /// How close they had to be.
    pub tolerance: Tolerance,
}

pub(super) fn first_mismatch(
    elem: Elem,
    expected: &Contents,
    actual: &[u8],
    tolerance: Tolerance,
) -> Option<Mismatch> {
    const WINDOW: usize = 1 << 16;
    /// The windows that are worth a thread of their own.
    const PART: usize = 4;
    let size = elem.size() as usize;
    let in_window = |window: &mut Vec<u8>, (number, actual): (usize, &[u8])| {
        window.resize(actual.len(), 0);
        expected.read(number * WINDOW, window);
        if window == actual || tolerance.plainly_accepts(elem, window, actual) {
            return None;
        }
        let pairs = window.chunks(size).map(from_image).zip(actual.chunks(size).map(from_image));
        let mut wrong = (number * WINDOW / size..)
            .zip(pairs)
            .filter(|(_, it)| !tolerance.accepts(elem, it.0, it.1));
        let (index, (expected, actual)) = wrong.next()?;
        Some(Mismatch { index, elem, expected, actual, count: 1 + wrong.count(), tolerance })
    };
    let join =
        |first: Mismatch, later: Mismatch| Mismatch { count: first.count + later.count, ..first };
    if actual.len() <= PART * WINDOW {
        let mut window = Vec::new();
        return actual
            .chunks(WINDOW)
            .enumerate()
            .filter_map(|it| in_window(&mut window, it))
            .reduce(join);
    }
    let windows = actual.par_chunks(WINDOW).enumerate().with_min_len(PART);
    windows.map_init(Vec::new, in_window).flatten().reduce_with(join)
}

/// The image of an `elem` that no kernel has written.
pub(crate) fn poison(elem: Elem) -> u64 {
    from_image(&[Contents::POISON; 8][..elem.size() as usize])
}

/// An element's value, then its image.
pub(crate) fn show(elem: Elem, bits: u64) -> String {
    let value = match Constant::from_bits(elem, bits).to_literal() {
        Literal::Bool(value) => value.to_string(),
        Literal::Int(value) => value.to_string(),
        Literal::Float(value) if elem == Elem::F64 => format!("{value:?}"),
        Literal::Float(value) => format!("{:?}", value as f32),
    };
    format!("{value} ({bits:#0digits$x})", digits = 2 + 2 * elem.size() as usize)
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "index {}: expected {}", self.index, show(self.elem, self.expected))?;
        match self.tolerance {
            Tolerance::Ulps(most) if self.elem.is_float() => write!(f, " within {most} ulp")?,
            Tolerance::Within { absolute, relative } if self.elem.is_float() => {
                let bounds = [(absolute, "absolute"), (relative, "relative")].into_iter();
                for ((bound, kind), word) in bounds.filter(|it| it.0 > 0.0).zip(["within", "or"]) {
                    write!(f, " {word} {bound:e} {kind}")?;
                }
            }
            _ => {}
        }
        write!(f, ", actual {}", show(self.elem, self.actual))?;
        if self.actual == poison(self.elem) {
            f.write_str(", as if never written")?;
        }
        if self.count > 1 {
            write!(f, "; {} elements differ", self.count)?;
        }
        Ok(())
    }
}
