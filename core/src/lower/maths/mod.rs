//! The transcendental functions, expanded in f32.

use crate::ir::Op;
use crate::ssa::{Emitter, Value};

pub(super) fn expand(_e: &mut Emitter<'_>, _op: Op, x: Value, _y: Value, _fast: bool) -> Value {
    x
}

pub(super) const fn node_bound(_op: Op) -> u32 {
    0
}
