//! Branches and loops.

use super::names::Entity;
use super::values::Local;
use super::{Importer, Result};
use crate::cubecl::format::{Branch, Scope, Variable};
use scopegen::ir::{Elem, Op, Operand};

impl Importer<'_, '_> {
    pub(super) fn branch(&mut self, branch: &Branch) -> Result {
        match branch {
            Branch::If { cond, scope } => {
                self.nested(Op::If, &[self.scalar(cond, Elem::Bool)?], scope)?;
            }
            Branch::IfElse { cond, scope_if, scope_else } => {
                self.nested(Op::If, &[self.scalar(cond, Elem::Bool)?], scope_if)?;
                self.nested(Op::Else, &[], scope_else)?;
            }
            Branch::Loop { scope } => self.nested(Op::Loop, &[], scope)?,
            Branch::RangeLoop { i, start, end, step, scope } => {
                self.range_loop(i, start, end, step.as_ref(), scope)?;
            }
            Branch::Return => self.s.exit(),
            Branch::Break => self.s.break_loop(),
        }
        if !matches!(branch, Branch::Return | Branch::Break) {
            self.s.apply(Op::End, &[]);
        }
        Ok(())
    }

    fn nested(&mut self, opener: Op, operands: &[Operand], scope: &Scope) -> Result {
        self.s.apply(opener, operands);
        self.scope(scope)
    }

    fn range_loop(
        &mut self,
        counter: &Variable,
        start: &Variable,
        end: &Variable,
        step: Option<&Variable>,
        body: &Scope,
    ) -> Result {
        let mut converted = Vec::new();
        let mut bound = |variable: &Variable| -> Result<Operand> {
            let (value, item) = (self.operand(variable, Elem::U32)?, Elem::U32.into());
            if value.item == item {
                return Ok(value.operand);
            }
            let word = Local { variable: self.s.create_local(item), item };
            self.assign(word, value)?;
            converted.push((word, value));
            Ok(word.variable.into())
        };
        let operands = [self.word(start)?, bound(end)?, step.map_or(Ok(1.into()), &mut bound)?];

        let outer = self.names.enter();
        let trip = self.s.apply(Op::For, &operands);
        self.names.declare(counter, Entity::Value(trip, Elem::U32.into()))?;
        self.scope(body)?;
        self.names.leave(outer);
        // The end and the step are read on each trip, so they are converted on each.
        converted.into_iter().try_for_each(|(word, value)| self.assign(word, value))
    }
}
