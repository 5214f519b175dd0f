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

/// Each row is an operation, its formulas without and with `fast_math`, and its [`node_bound`].
macro_rules! formulas {
    (|$x:ident, $y:ident| $($op:ident: $precise:expr, $fast:expr, $nodes:literal;)*) => {
        /// The transcendental `op` of the f32 `x`, and of `y` if it has two operands.
        pub(super) fn expand(e: &mut Emitter<'_>, op: Op, x: Value, y: Value, fast: bool) -> Value {
            let emitter = RefCell::new(e);
            let ($x, $y) = (Term::new(&emitter, x), Term::new(&emitter, y));
            match op {
                $(Op::$op => if fast { $fast } else { $precise }.value(),)*
                _ => Value::NONE,
            }
        }

        /// The most nodes, constants included, that [`expand`] adds for `op`. Zero for other operations.
        ///
        /// The worst case is an unknown argument in an empty function, since folding and numbering only
        /// take nodes away. Each bound has two more, for constants that the emitter merges with those of
        /// the argument's own definition.
        #[inline]
        pub(super) const fn node_bound(op: Op) -> u32 {
            match op {
                $(Op::$op => $nodes,)*
                _ => 0,
            }
        }
    };
}

formulas! { |x, y|
    Exp: x.exp(), x.fast_exp(), 19;
    Log: x.log(), x.fast_log(), 39;
    Log1p: x.log1p(), x.fast_log1p(), 39;
    Sin: x.sin(), x.fast_sin(), 72;
    Cos: x.cos(), x.fast_cos(), 73;
    Tanh: x.tanh(), x.fast_tanh(), 33;
    Erf: x.erf(), x.fast_erf(), 38;
    Pow: x.pow(y), x.fast_pow(y), 94;
}

const _: [(); Op::ALL.len()] = table!(|number| assert!(
    Op::ALL[number].approximation_ulps().is_some() == (node_bound(Op::ALL[number]) > 0),
    "the operations that have `ulps` in their rows are those that have formulas here"
));
