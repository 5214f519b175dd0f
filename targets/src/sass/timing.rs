//! How many cycles must lie between two instructions. Nothing in the chip checks them.
//!
//! No distance here is shorter than those that ptxas leaves.

use super::isa::{Inst, Op, PREDICATE, Unit};

/// The longest of the distances, after which every result of a fixed latency is there.
pub(super) const MATRIX: u32 = 24;
/// Between setting a scoreboard and waiting on it.
pub(super) const SCOREBOARD: u8 = 2;
pub(super) const BEFORE_CACHE_CONTROL: u8 = 4;

/// From writing a general register to reading it, or to writing it with a fixed latency.
#[inline]
pub(super) const fn general(writer: Unit, user: Unit) -> u32 {
    use Unit::*;
    match (writer, user) {
        (Matrix, _) => MATRIX,
        (Double, Double) => 8,
        (Double, Matrix) => 11,
        (Double, _) => 10,
        (Clearer, _) | (_, Matrix) => 7,
        (_, Double) | (WideMultiplier, WideMultiplier) => 6,
        (Logic, Logic) | (Multiplier, Multiplier | WideMultiplier) | (Half, Half) => 4,
        _ => 5,
    }
}

/// From writing a general register to writing it with a latency that varies, which could land first.
pub(super) const OVERTAKING: u32 = 6;

/// From writing a predicate to using it. A guard is read early, and so are the predicates of votes
/// and of whatever is not plain arithmetic.
#[inline]
pub(super) fn predicate(writer: Unit, user: &Inst, is_guard: bool) -> u32 {
    let is_early =
        is_guard || user.row().unit != Unit::Logic || matches!(user.op, Op::VOTE | Op::VOTE_ANY);
    match (writer, is_early) {
        (Unit::Double, true) => 14,
        (_, true) => 13,
        (Unit::Double, false) => 6,
        (_, false) => 4,
    }
}

/// From writing a uniform register to reading or writing it.
#[inline]
pub(super) const fn uniform(writer: Unit, user: Unit) -> u32 {
    use Unit::*;
    match (writer, user) {
        (UniformLoad, Logic | Multiplier | WideMultiplier | Uniform) => 2,
        (UniformLoad, _) | (_, Uniform) => 4,
        (_, Logic | Multiplier | WideMultiplier) => 6,
        (_, UniformLoad) => 7,
        _ => 13,
    }
}

/// From reading a register to overwriting it, where `writer` is the unit that does that.
#[inline]
pub(super) const fn overwrite(reader: Unit, writer: Unit) -> u32 {
    match (reader, writer) {
        (Unit::Matrix, Unit::Matrix) => 6,
        (Unit::Matrix, _) => 7,
        (Unit::Uniform, Unit::UniformLoad) => 3,
        _ if writer.is_variable() || matches!(writer, Unit::Matrix) => 2,
        _ => 1,
    }
}

/// The least stall of `earlier` if `later` follows it, though they share no register.
#[inline]
pub(super) fn spacing(earlier: &Inst, later: &Inst) -> u8 {
    match (earlier.op, later.op) {
        (_, Op::CCTL) => BEFORE_CACHE_CONTROL,
        (_, Op::BSYNC | Op::CALL | Op::RET) if earlier.row().unit.is_variable() => 2,
        _ => 0,
    }
}

/// From setting up a convergence barrier to a branch.
pub(super) const CONVERGENCE: u32 = 4;

/// The distance after which any instruction may use a result of `inst`.
#[inline]
pub(super) fn settled(inst: &Inst) -> u32 {
    match inst.row().unit {
        Unit::Double if inst.defs[0].is_in(PREDICATE) => 14,
        _ if inst.defs[0].is_in(PREDICATE) || !inst.defs[1].is_none() => 13,
        Unit::Uniform | Unit::UniformLoad => uniform(inst.row().unit, Unit::Slow),
        unit => general(unit, Unit::Matrix),
    }
}

/// What the scheduler takes to be the latency, in instructions.
#[inline]
pub(super) fn expected(inst: &Inst) -> u8 {
    match inst.row().unit {
        Unit::Pseudo if inst.defs[0].kind == inst.uses[0].kind || inst.op == Op::UNDEFINED => 0,
        Unit::Logic if inst.defs[0].is_in(PREDICATE) => 8,
        Unit::Branch => 1,
        Unit::UniformLoad => 2,
        Unit::Pseudo | Unit::Logic | Unit::Multiplier | Unit::Half | Unit::Uniform => 4,
        Unit::WideMultiplier | Unit::Clearer => 5,
        Unit::Double => 8,
        Unit::Matrix => 12,
        Unit::Slow => 16,
        Unit::Shared => 24,
        Unit::Global => 200,
    }
}
