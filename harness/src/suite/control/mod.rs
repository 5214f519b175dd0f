//! Branches, loops and the variables that they carry: the cases that building SSA form gets wrong.

mod branches;
mod counters;
mod jumps;
mod loops;
mod switches;

use super::Test;
use super::kit::Draft;
use scopegen::ir::Elem::U32;
use scopegen::ir::{Op, Operand, Variable};

pub(super) fn tests() -> Vec<Test> {
    [branches::tests(), loops::tests(), counters::tests(), jumps::tests(), switches::tests()]
        .concat()
}

fn set(k: &Draft<'_>, value: u32) -> Variable {
    k.create_with_value(value, U32)
}

fn increase(k: &Draft<'_>, local: Variable, amount: impl Into<Operand>) {
    k.apply_to(local, Op::Add, &[local.into(), amount.into()]);
}

fn is_odd(k: &Draft<'_>, value: impl Into<Variable>) -> Variable {
    k.eq(k.and(value.into(), 1), 1)
}
