//! Small structured programs on `u32`, which can be both recorded and followed lane by lane.
//!
//! A program mixes what it sees into a trace. Each thread's trace is checked when the thread ends.

mod follow;
mod record;

use super::{Array, Draft};
use follow::Warp;
use record::Recorder;
use scopegen::ir::{Elem, Op};
use std::ops::Range;

/// The variable that is mixed into. Variables are numbered in order of declaration, among those in
/// scope.
pub(crate) const TRACE: usize = 0;
/// A variable that starts out different in each thread.
pub(crate) const VARYING: usize = 1;
/// The variables that a program starts with: those two, one from a scalar argument, and two zeros.
pub(crate) const GIVEN: Range<usize> = 0..5;

const ARGUMENT: u32 = 0x1234_5679;
const MIXER: u32 = 0x0100_0193;

/// A `u32`.
#[derive(Clone, Debug)]
pub(crate) enum Expression {
    Number(u32),
    Variable(usize),
    /// A component-wise operation on two operands.
    Binary(Op, Box<[Expression; 2]>),
    /// The sum over the active lanes.
    WarpSum(Box<Expression>),
    /// The two halves of a ballot of the active lanes, added up.
    Ballot,
    /// 1 in the lowest active lane, and else 0.
    Elect,
}

/// Whether the low two bits of an expression are below a limit.
#[derive(Clone, Debug)]
pub(crate) struct Condition(pub(crate) Expression, pub(crate) u32);

/// One step. Each body is a scope.
#[derive(Clone, Debug)]
pub(crate) enum Statement {
    /// Declares the next variable.
    Declare,
    Assign(usize, Expression),
    Swap(usize, usize),
    Trace(Expression),
    If(Condition, Vec<Statement>, Vec<Statement>),
    /// Makes as many trips as the low two bits say. Its counter is the next variable.
    For(Expression, Vec<Statement>),
    /// The same, as a plain loop that breaks at its top.
    Loop(Expression, Vec<Statement>),
    Break,
    Continue,
    Return,
}

fn varying(thread: u32) -> u32 {
    thread.wrapping_mul(0x9E37_79B1).rotate_left(13) ^ thread
}

impl Draft<'_> {
    /// Records `program`, and expects of it what warps of `lanes` would give.
    pub(crate) fn program(&self, program: &[Statement], lanes: u32) {
        let threads: Vec<_> = (0..self.threads()).collect();
        let traces = threads.chunks(lanes as usize).flat_map(|warp| Warp::follow(warp, program));
        let output = self.bind(Array::output("traces", Elem::U32, traces));
        let zero = || self.create_local(Elem::U32);
        let argument = self.copy(self.scalar(Elem::U32, ARGUMENT));
        let mut variables = vec![zero(), self.loaded(Elem::U32, varying), argument, zero(), zero()];
        let recorder = Recorder { k: self, output };
        recorder.body(program, &mut variables);
        recorder.report(&variables);
    }
}
