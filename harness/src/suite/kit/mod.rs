//! What the families are written with.

mod answer;
mod array;
mod draft;
mod formula;
pub(super) mod number;
mod probe;
pub(super) mod program;
pub(super) mod reference;
pub(crate) mod samples;
mod space;
mod term;
#[cfg(test)]
mod tests;

pub(super) use answer::Answer;
pub(super) use array::Array;
pub(super) use draft::{Draft, Geometry};
pub(super) use formula::literal;
pub(super) use number::Number;
pub(super) use space::Space;
pub(super) use term::Term;

use scopegen::ir::{Elem, Item};

/// Every width of `elem`, from a scalar up.
pub(super) fn items(elem: Elem) -> [Item; 4] {
    [elem.into(), elem.x2(), elem.x4(), elem.x8()]
}
