//! Works out what a program gives.

use super::{ARGUMENT, Condition, Expression, GIVEN, MIXER, Statement, TRACE, VARYING, varying};
use crate::suite::kit::{Number, reference};
use scopegen::ir::{Constant, Elem};

/// A warp that follows a program in step. A mask has a bit for each lane.
pub(super) struct Warp {
    /// By variable, then lane.
    variables: Vec<Vec<u32>>,
    /// The lanes that have left the innermost loop.
    broken: u64,
    /// The lanes that wait for its next trip.
    continued: u64,
}

impl Warp {
    /// What each of a warp's `threads` reports.
    pub(super) fn follow(threads: &[u32], program: &[Statement]) -> Vec<u32> {
        let mut variables = vec![vec![0; threads.len()]; GIVEN.len()];
        variables[VARYING] = threads.iter().copied().map(varying).collect();
        variables[VARYING + 1].fill(ARGUMENT);
        let mut warp = Self { variables, broken: 0, continued: 0 };
        warp.body(program, u64::MAX >> (64 - threads.len()));
        let report = |lane: usize| warp.variables.iter().fold(0, |sum, it| mix(sum, it[lane]));
        (0..threads.len()).map(report).collect()
    }

    /// Returns the lanes that reach its end.
    fn body(&mut self, body: &[Statement], active: u64) -> u64 {
        let outer = self.variables.len();
        let left = body.iter().fold(active, |active, statement| self.statement(statement, active));
        self.variables.truncate(outer);
        left
    }

    fn statement(&mut self, statement: &Statement, active: u64) -> u64 {
        match statement {
            Statement::Declare => self.variables.push(self.lanes(|_| 0)),
            Statement::Assign(target, source) => {
                self.assign(*target, &self.value(source, active), active)
            }
            Statement::Swap(a, b) => {
                let old = [a, b].map(|it| self.variables[*it].clone());
                self.assign(*a, &old[1], active);
                self.assign(*b, &old[0], active);
            }
            Statement::Trace(seen) => {
                let seen = self.value(seen, active);
                self.assign(
                    TRACE,
                    &self.lanes(|it| mix(self.variables[TRACE][it], seen[it])),
                    active,
                );
            }
            Statement::If(Condition(tested, limit), then, otherwise) => {
                let holds = mask(&self.value(tested, active), |it| it & 3 < *limit);
                return self.body(then, active & holds) | self.body(otherwise, active & !holds);
            }
            Statement::For(trips, body) | Statement::Loop(trips, body) => {
                return self.repeat(&self.value(trips, active), body, active);
            }
            Statement::Break => self.broken |= active,
            Statement::Continue => self.continued |= active,
            Statement::Return => {}
        }
        if matches!(statement, Statement::Break | Statement::Continue | Statement::Return) {
            0
        } else {
            active
        }
    }

    fn repeat(&mut self, trips: &[u32], body: &[Statement], mut active: u64) -> u64 {
        let outer = (std::mem::take(&mut self.broken), std::mem::take(&mut self.continued));
        for counter in 0..4 {
            let staying = mask(trips, |it| counter < it & 3);
            self.broken |= active & !staying;
            if active & staying == 0 {
                break;
            }
            self.variables.push(self.lanes(|_| counter));
            active = self.body(body, active & staying) | std::mem::take(&mut self.continued);
            self.variables.pop();
        }
        self.continued = outer.1;
        std::mem::replace(&mut self.broken, outer.0)
    }

    fn value(&self, expression: &Expression, active: u64) -> Vec<u32> {
        match expression {
            Expression::Number(number) => self.lanes(|_| *number),
            Expression::Variable(number) => self.variables[*number].clone(),
            Expression::Binary(op, operands) => {
                let operands = operands.each_ref().map(|it| self.value(it, active));
                let lane = |lane: usize| -> [Constant; 2] {
                    operands.each_ref().map(|it| it[lane].to(Elem::U32))
                };
                self.lanes(|it| reference::exact(*op, &lane(it), Elem::U32).bits() as u32)
            }
            Expression::WarpSum(operand) => {
                let values = self.value(operand, active).into_iter().enumerate();
                let taking_part = values.filter(|(lane, _)| active >> lane & 1 != 0);
                let sum = taking_part.fold(0, |sum: u32, (_, value)| sum.wrapping_add(value));
                self.lanes(|_| sum)
            }
            Expression::Ballot => self.lanes(|_| active.wrapping_add(active >> 32) as u32),
            Expression::Elect => self.lanes(|lane| (lane as u32 == active.trailing_zeros()).into()),
        }
    }

    fn lanes(&self, value: impl Fn(usize) -> u32) -> Vec<u32> {
        (0..self.variables[TRACE].len()).map(value).collect()
    }

    fn assign(&mut self, target: usize, values: &[u32], active: u64) {
        let old = &self.variables[target];
        self.variables[target] =
            self.lanes(|it| if active >> it & 1 != 0 { values[it] } else { old[it] });
    }
}

fn mix(trace: u32, seen: u32) -> u32 {
    trace.wrapping_mul(MIXER).wrapping_add(seen)
}

fn mask(values: &[u32], holds: impl Fn(u32) -> bool) -> u64 {
    values.iter().rev().fold(0, |mask, value| mask << 1 | u64::from(holds(*value)))
}
