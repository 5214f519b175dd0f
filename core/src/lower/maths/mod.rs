//! The transcendental functions, expanded in f32.
//!
//! Each keeps subnormals and C's special cases, and its stated error holds when the chip's
//! approximations are as far off as they may be. Every instruction costs time in three places (our
//! compiler, the driver's and the kernel), so infinities and NaNs are mostly left to flow through a
//! formula rather than tested for. Comments mark the steps that this depends on.
//!
//! The polynomials are minimax fits, rounded to f32 one coefficient at a time with the rest fitted
//! again. Coefficients are listed from the constant term up.
//!
//! The `fast_*` variants are for `fast_math`. They read subnormals as zero, may flush a subnormal
//! result, and have a small absolute error where the others have a small relative one.

mod exponential;
mod logarithm;
mod power;
mod sigmoid;
mod term;
#[cfg(test)]
mod tests;
mod trigonometric;

use crate::ir::Op;
use crate::ssa::{Emitter, Value};
use core::cell::RefCell;
use term::Term;

/// The transcendental `op` of the f32 `x`. Only [`Op::Pow`] reads `y`.
pub(super) fn expand(e: &mut Emitter<'_>, op: Op, x: Value, y: Value, fast: bool) -> Value {
    let emitter = RefCell::new(e);
    let (x, y) = (Term::new(&emitter, x), Term::new(&emitter, y));
    let result = match (op, fast) {
        (Op::Exp, false) => x.exp(),
        (Op::Exp, true) => x.fast_exp(),
        (Op::Log, false) => x.log(),
        (Op::Log, true) => x.fast_log(),
        (Op::Log1p, false) => x.log1p(),
        (Op::Log1p, true) => x.fast_log1p(),
        (Op::Sin, false) => x.sin(),
        (Op::Sin, true) => x.fast_sin(),
        (Op::Cos, false) => x.cos(),
        (Op::Cos, true) => x.fast_cos(),
        (Op::Tanh, false) => x.tanh(),
        (Op::Tanh, true) => x.fast_tanh(),
        (Op::Erf, false) => x.erf(),
        (Op::Erf, true) => x.fast_erf(),
        (_, false) => x.pow(y),
        (_, true) => x.fast_pow(y),
    };
    result.value()
}

/// The most nodes, constants included, that [`expand`] adds for `op`. Zero for other operations.
///
/// The worst case is an unknown argument in an empty function, since folding and numbering only
/// take nodes away. Each bound has two more, for constants that the emitter merges with those of
/// the argument's own definition.
pub(super) const fn node_bound(op: Op) -> u32 {
    match op {
        Op::Exp => 19,
        Op::Log | Op::Log1p => 39,
        Op::Sin => 72,
        Op::Cos => 73,
        Op::Tanh => 33,
        Op::Erf => 38,
        Op::Pow => 94,
        _ => 0,
    }
}
