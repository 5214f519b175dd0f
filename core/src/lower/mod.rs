//! Scope IR to scalar SSA.

mod maths;
