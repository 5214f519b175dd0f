//! The transcendental functions, expanded in f32 and f64.
//!
//! Each keeps subnormals and C's special cases, and its stated error holds when the chip's
//! approximations are as far off as they may be. Every instruction costs time in three places (our
//! compiler, the driver's and the kernel), so infinities and NaNs are mostly left to flow through a
//! formula rather than tested for. Comments mark the steps that this depends on.
//!
//! The polynomials are minimax fits, by Remez's exchange in high precision, to the error that each one's
//! comment states. They are rounded one coefficient at a time from the constant term up, which is how
//! they are listed, with the rest fitted again.
//!
//! The `fast_*` variants are for `fast_math` in f32. They read subnormals as zero, may flush a subnormal
//! result, and have a small absolute error where the others have a small relative one.

mod arcs;
mod exponential;
mod hyperbolic;
mod logarithm;
mod power;
mod roots;
mod sigmoid;
mod term;
#[cfg(test)]
mod tests;
mod trigonometric;
mod turns;

use crate::ir::Op;
use crate::ssa::{Emitter, Value};
use core::cell::RefCell;
use term::Term;

/// Each row is an operation, its formula, any other for `fast_math`, and its [`node_bound`]s in f32 and f64.
macro_rules! formulas {
    (|$x:ident, $y:ident| $($op:ident: $precise:expr, $(fast $fast:expr,)? [$single:literal, $double:literal];)*) => {
        /// The transcendental `op` of the f32 or f64 `x`, and of `y` if it has two operands.
        pub(super) fn expand(e: &mut Emitter<'_>, op: Op, x: Value, y: Value, fast: bool) -> Value {
            let emitter = RefCell::new(e);
            let ($x, $y) = (Term::new(&emitter, x), Term::new(&emitter, y));
            match op {
                $($(Op::$op if fast && !$x.is_double => $fast.value(),)? Op::$op => $precise.value(),)*
                _ => Value::NONE,
            }
        }

        /// The most nodes, constants included, that [`expand`] adds for `op`. Zero for other operations.
        ///
        /// The worst case is an unknown argument in an empty function, since folding and numbering only
        /// take nodes away. Each bound has two more, for constants that the emitter merges with those of
        /// the argument's own definition.
        #[inline]
        pub(super) const fn node_bound(op: Op, is_double: bool) -> u32 {
            match op {
                $(Op::$op => if is_double { $double } else { $single },)*
                _ => 0,
            }
        }
    };
}

formulas! { |x, y|
    Exp: x.exp(), fast x.fast_exp(), [19, 73];
    Log: x.log(), fast x.fast_log(), [39, 77];
    Log1p: x.log1p(), fast x.fast_log1p(), [39, 94];
    Sin: x.sin(), fast x.fast_sin(), [72, 181];
    Cos: x.cos(), fast x.fast_cos(), [73, 181];
    Tanh: x.tanh(), fast x.fast_tanh(), [33, 90];
    Erf: x.erf(), fast x.fast_erf(), [38, 108];
    Pow: x.pow(y), fast x.fast_pow(y), [94, 193];
    Rsqrt: x.rsqrt(), fast x.fast_rsqrt(), [11, 3];
    Exp2: x.exp2(), fast x.exp2_approx(), [11, 68];
    Log2: x.log2(), fast x.log2_approx(), [39, 75];
    Expm1: x.expm1(), [42, 53];
    Tan: x.tan(), [99, 201];
    Asin: x.asin(), [43, 50];
    Acos: x.acos(), [48, 55];
    Atan: x.atan(), [37, 70];
    Atan2: x.atan2(y), [54, 78];
    Sinh: x.sinh(), [58, 81];
    Cosh: x.cosh(), [41, 57];
    Asinh: x.asinh(), [70, 117];
    Acosh: x.acosh(), [62, 106];
    Atanh: x.atanh(), [63, 118];
    Hypot: x.hypot(y), [25, 25];
}

const _: [(); Op::ALL.len()] = table!(|number| assert!(
    Op::ALL[number].approximation_ulps().is_some() == (node_bound(Op::ALL[number], false) > 0),
    "the operations that have `ulps` in their rows are those that have formulas here"
));
