//! Records operations with the builder, and ties its errors to the text.

use super::MOST_EXPANDED_OPERATIONS;
use super::error::Cause;
use super::reader::{Read, Reader, check};
use super::setting::Setting;
use super::term::{Call, Meaning, Target, Term};
use crate::ir::{self, Class, Effect, Elem, Item, Op, Operand, Operation, Scope, Variable};

pub(super) const NOT_CONSTANT: &str = "a constant is made of numbers and constants without types, by operators, `min`, `max` and functions of those";

impl<'s> Reader<'s, '_, '_, '_> {
    /// Gives the result. A number that nothing else gives a type takes the `likely` one.
    pub(super) fn record(
        &mut self,
        call: &Call<'s>,
        target: Target<'s>,
        likely: Option<Elem>,
    ) -> Read<'s, Variable> {
        let scope = self.scope.ok_or(Cause::Invalid(NOT_CONSTANT).at(call.text))?;
        let index = scope.inspect(|body| body.len());
        if let Some(error) =
            self.culprit.filter(|it| it.site().is_some_and(|site| site.index == index))
        {
            return Err(Cause::Kernel(error).at(call.text_for(error.kind(), target)));
        }
        if self.expanded.is_some() && index as usize >= MOST_EXPANDED_OPERATIONS {
            return Err(Cause::Invalid(
                "unrolled and inlined, the kernel has more than 250,000 operations",
            )
            .at(call.text));
        }
        self.note_position(index + 1, call.text);
        let item = match target {
            Target::None => None,
            Target::New(_, item) => item.or(call.item),
            Target::Existing(_, variable) => scope.item(variable),
        };
        check_target(call, target, item)?;
        let operation = scope.operation(call.op, &operands(scope, call, item, likely)?, item);
        let operation = Setting::apply_all(&call.settings, operation)
            .map_err(|it| Cause::kernel(it).at(call.text))?;
        let result = scope.register(match target {
            Target::Existing(_, variable) => operation.writing(variable),
            _ => operation,
        });
        check(scope, call.text)?;
        self.symbols.returning.clear();
        Ok(result)
    }

    /// Records an operation that has no result.
    pub(super) fn emit(&mut self, op: Op, text: &'s str, operands: &[Term<'s>]) -> Read<'s> {
        self.record(&Call::new(op, text, operands), Target::None, None).map(drop)
    }

    /// Leaves an operation to be recorded when it is known where its result goes.
    #[inline(never)]
    pub(super) fn defer(&mut self, op: Op, text: &'s str, operands: &[Term<'s>]) -> Term<'s> {
        self.pending = Some(Call::new(op, text, operands));
        Term::new(text, Meaning::Pending)
    }

    /// `term` as an operand, with its operation recorded if that is pending. It is to be used `beside` another.
    pub(super) fn settle(
        &mut self,
        term: Term<'s>,
        beside: Option<Term<'s>>,
    ) -> Read<'s, Term<'s>> {
        if let Meaning::Nothing = term.meaning {
            return Err(Cause::Invalid("the function returns nothing").at(term.text));
        }
        let Some(call) = self.pending.take() else { return Ok(term) };
        let likely = beside.and_then(|it| self.class_and_item(it)).map(|(_, item)| item.elem());
        let result = self.record(&call, Target::New(term.text, None), likely)?;
        Ok(Term::new(term.text, Meaning::Variable(result)))
    }

    /// The operation that puts `value` into a place of type `item`.
    pub(super) fn producer(&mut self, value: Term<'s>, item: Option<Item>) -> Read<'s, Call<'s>> {
        match self
            .pending
            .take_if(|call| call.item.zip(item).is_none_or(|(own, wanted)| own == wanted))
        {
            Some(call) => Ok(call),
            None => Ok(Call::new(Op::Copy, value.text, &[self.settle(value, None)?])),
        }
    }

    /// Those of a term that has a type.
    pub(super) fn class_and_item(&self, term: Term<'s>) -> Option<(Class, Item)> {
        match term.meaning {
            Meaning::Variable(variable) => self.scope?.inspect(|body| body.classify(variable)),
            Meaning::Constant(constant) => Some((Class::Constant, constant.elem().into())),
            _ => None,
        }
    }
}

/// Refuses an operation whose result would be lost, or whose result's type would be a guess.
fn check_target<'s>(call: &Call<'s>, target: Target<'s>, item: Option<Item>) -> Read<'s> {
    let signature = call.op.signature();
    let (problem, text) = match (target, signature.result) {
        (Target::New(..) | Target::Existing(..), None) => {
            ("the operation has no result", call.text)
        }
        (Target::None, Some(_)) if signature.effect != Effect::Memory => (NO_PLACE, call.text),
        (Target::New(name, _), _) if item.is_none() && call.op.needs_result_type() => (
            "the operands do not give the type: write it, as in `let name: f32 =`, or in version 2 `cast.f32(a)`",
            name,
        ),
        _ => return Ok(()),
    };
    Err(Cause::Invalid(problem).at(text))
}

pub(super) const NO_PLACE: &str = "the result needs a place: put `let name =` or `name =` first";

type Operands = heapless::Vec<Operand, { Operation::MAX_OPERANDS }>;

fn operands<'s>(
    scope: &Scope<'_>,
    call: &Call<'s>,
    result: Option<Item>,
    likely: Option<Elem>,
) -> Read<'s, Operands> {
    let mut operands: Operands = call.operands.iter().map(Term::stand_in).collect();
    let elem = scope.inspect(|body| {
        ir::operation_elem(body, call.op, &operands, result.or(likely.map(Item::from)))
    });
    let written = call.operands.iter().zip(call.op.signature().operands);
    for (operand, (term, role)) in operands.iter_mut().zip(written) {
        if let Operand::Literal(literal) = *operand {
            let holds = |elem| term.typed(elem).is_ok();
            let source = ir::source_elem(call.op, literal, result, holds);
            *operand =
                term.typed(source.unwrap_or_else(|| ir::literal_elem(*role, elem, holds)))?.into();
        }
    }
    Ok(operands)
}
