//! What saving and loading a scope need beyond the builder.

use super::kernel_builder::bind;
use super::operation::Link;
use super::recorder::State;
use super::{Body, Item, Operation, ParameterKind, ROOT, Scope, Variable};
use crate::ErrorKind;
use crate::serialize::ScopeView;

impl State {
    pub(super) fn view<'a>(&self, body: Body<'a>) -> ScopeView<'a> {
        let layout_ref = Variable(body.opener(self.level().opener).link(Link::Layout));
        ScopeView { body, depth: self.depth(), layout_ref, error: self.error }
    }
}

impl serde::Serialize for Scope<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let recorder = self.recorder.borrow();
        recorder.state.view(recorder.body()).serialize(serializer)
    }
}

impl Scope<'_> {
    /// Adds a parameter that belongs after all the others. An empty name leaves it unbound.
    pub(crate) fn append_parameter(
        &self,
        (kind, index): (ParameterKind, u16),
        name: &str,
        item: Item,
        rank: u8,
    ) -> Variable {
        self.record(|recorder| {
            let count = recorder.body().parameter_rows().count();
            let variable = recorder.parameter(kind, index, item)?;
            let added = recorder.body().nameless_parameter(variable);
            if added.is_none_or(|it| usize::from(it.position) != count) {
                return Err(ErrorKind::Invalid("a parameter is repeated or out of order").into());
            }
            let could_be_unbound =
                rank == 0 && (kind != ParameterKind::Scalar || item.width() == 1);
            if !(name.is_empty() && could_be_unbound) {
                bind(recorder, variable, name, rank)?;
            }
            Ok(variable)
        })
    }

    /// Passes every operand through `replace`. So go the links that share the operands' fields, some
    /// of which are indices: it must leave alone what it does not know.
    pub(crate) fn replace_operands(&self, replace: impl Fn(Variable) -> Variable) {
        let mut recorder = self.recorder.borrow_mut();
        for index in (0..recorder.state.extent.operations).chain([ROOT]) {
            recorder.edit(index, |operation| {
                for position in 0..Operation::MAX_OPERANDS {
                    operation.set_operand(position, replace(operation.operand(position)));
                }
            });
        }
    }
}
