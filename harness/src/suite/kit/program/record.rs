//! Turns a program into Scope IR.

use super::{Condition, Expression, GIVEN, MIXER, Statement, TRACE};
use crate::suite::kit::{Draft, Number};
use scopegen::ir::Builtin::AbsolutePos;
use scopegen::ir::{Elem, Variable};

pub(super) struct Recorder<'a, 'storage> {
    pub(super) k: &'a Draft<'storage>,
    pub(super) output: Variable,
}

impl Recorder<'_, '_> {
    pub(super) fn body(&self, body: &[Statement], variables: &mut Vec<Variable>) {
        body.iter().for_each(|statement| self.statement(statement, variables));
    }

    fn statement(&self, statement: &Statement, variables: &mut Vec<Variable>) {
        let k = self.k;
        let value = |expression| self.expression(expression, variables);
        let nested = |body, counter: Option<Variable>| {
            self.body(body, &mut variables.iter().copied().chain(counter).collect());
        };
        match statement {
            Statement::Declare => variables.push(k.create_local(Elem::U32)),
            Statement::Assign(target, source) => k.assign(variables[*target], value(source)),
            Statement::Swap(a, b) => {
                let old = k.copy(variables[*a]);
                k.assign(variables[*a], variables[*b]);
                k.assign(variables[*b], old);
            }
            Statement::Trace(seen) => {
                k.assign(variables[TRACE], k.fma(variables[TRACE], MIXER, value(seen)))
            }
            Statement::If(Condition(tested, limit), then, otherwise) => {
                let holds = k.lt(k.and(value(tested), 3), *limit);
                match otherwise.is_empty() {
                    true => k.if_then(holds, || nested(then, None)),
                    false => k.if_else(holds, || nested(then, None), || nested(otherwise, None)),
                }
            }
            Statement::For(trips, body) => {
                k.for_range(0, k.and(value(trips), 3), |counter| nested(body, Some(counter)));
            }
            Statement::Loop(trips, body) => {
                let (trips, next) = (k.and(value(trips), 3), k.create_local(Elem::U32));
                k.repeat(|| {
                    let counter = k.copy(next);
                    k.assign(next, k.add(next, 1));
                    k.break_if(k.ge(counter, trips));
                    nested(body, Some(counter));
                });
            }
            Statement::Break => k.break_loop(),
            Statement::Continue => k.continue_loop(),
            Statement::Return => {
                self.report(variables);
                k.exit();
            }
        }
    }

    fn expression(&self, expression: &Expression, variables: &[Variable]) -> Variable {
        let (k, value) = (self.k, |it| self.expression(it, variables));
        match expression {
            Expression::Number(number) => k.constant(number.to(Elem::U32)),
            Expression::Variable(number) => variables[*number],
            Expression::Binary(op, operands) => {
                k.apply(*op, &operands.each_ref().map(|it| value(it).into()))
            }
            Expression::WarpSum(operand) => k.warp_sum(value(operand)),
            Expression::Ballot => {
                let ballot = k.ballot(true);
                k.cast(k.add(ballot, k.shr(ballot, 32)), Elem::U32)
            }
            Expression::Elect => k.cast(k.warp_elect(), Elem::U32),
        }
    }

    /// Stores the given variables, mixed into one.
    pub(super) fn report(&self, variables: &[Variable]) {
        let all = variables[GIVEN].iter().copied().reduce(|sum, it| self.k.fma(sum, MIXER, it));
        self.k.store(self.output, AbsolutePos, all.expect("some variables are given"));
    }
}
