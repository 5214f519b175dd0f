//! `c = a × bᵀ` on the tensor cores. All are row-major: `a` is `m` by `k`, `b` is `n` by
//! `k`, and `c` is `m` by `n`.

mod hopper;
pub(crate) mod portable;

pub(crate) use hopper::{Activation, EpilogueInputs, Factor, Hopper};
pub(crate) use portable::Portable;
