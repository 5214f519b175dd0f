//! What the families are written with.

mod answer;
mod array;
mod draft;
pub(crate) mod factors;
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
