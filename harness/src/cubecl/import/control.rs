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
        let (start, end) = (self.word(start)?, bound(end)?);
        // CubeCL's counter wraps, and the IR's does not. Where it might, the body steps it.
        let wrapping_step = match step {
            Some(step) => Some(bound(step)?),
            None => body.any(&|operation| operation.assigns(counter)).then_some(1.into()),
        };

        let outer = self.names.enter();
        let trip = self.s.apply(Op::For, &[start, end, u32::from(wrapping_step.is_none()).into()]);
        self.names.declare(counter, Entity::Value(trip, Elem::U32.into()))?;
        self.scope(body)?;
        self.names.leave(outer);
        // The end and the step are read on each trip, so they are converted on each.
        converted.into_iter().try_for_each(|(word, value)| self.assign(word, value))?;
        if let Some(step) = wrapping_step {
            self.s.apply_to(trip, Op::Add, &[trip.into(), step]);
        }
        Ok(())
    }
}
