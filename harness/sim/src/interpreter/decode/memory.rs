//! Decodes the operations that read and write arrays.

use super::{Decoder, View};
use crate::interpreter::action::{Access, Action, Reach};
use crate::interpreter::code::Source;
use scopegen::ir::{Bounds, Convention, Op, Operation, ReadingStrategy, Variable, VariableKind};

impl Decoder<'_> {
    pub(super) fn access(&mut self, operation: &Operation, operands: &[Variable]) -> Option<()> {
        let &[array, index, ref values @ ..] = operands else {
            let action = if operation.op() == Op::Barrier {
                Action::Barrier(Reach::Block)
            } else {
                Action::Fence(operation.ordering())
            };
            self.emit(action, None, &[]);
            return Some(());
        };
        let index = self.index(index);
        for component in 0..self.item(array).width() {
            let (access, mut sources) = self.address(operation, array, index, component);
            sources.extend(self.sources(values, component));
            let action = match operation.op() {
                Op::Load => Action::Load(access),
                Op::Store => Action::Store(access),
                atomic => Action::Atomic(atomic, access),
            };
            let result = operation.result().map(|result| self.register(result, component));
            self.emit(action, result, &sources);
        }
        Some(())
    }

    pub(super) fn address(
        &mut self,
        operation: &Operation,
        array: Variable,
        index: Source,
        component: u8,
    ) -> (Access, Vec<Source>) {
        let (is_checked, ordering) = (self.is_checked(operation), operation.ordering());
        let View { array, start, length } =
            if component == 0 { self.accessed(array, is_checked) } else { self.views[&array] };
        (Access { array, component, is_checked, ordering }, vec![index, start, length])
    }

    pub(super) fn is_checked(&self, operation: &Operation) -> bool {
        match operation.bounds() {
            Bounds::Default => self.options.checked,
            bounds => bounds == Bounds::Checked,
        }
    }

    pub(super) fn deferred(&mut self, operation: &Operation, operands: &[Variable]) -> Option<()> {
        match (operation.op(), operands) {
            (Op::ReadScalar, _) => self.componentwise(operation.result()?, Action::Copy, operands),
            (Op::ReadArray, &[buffer, position, ..]) => {
                let index = self.read_index(operation, buffer, position, operands.get(2).copied());
                self.read_array(operation, operation.result()?, buffer, index);
            }
            (Op::WriteGlobal, &[buffer, position, value]) => {
                self.write_global(operation, buffer, position, value);
            }
            _ => return None,
        }
        Some(())
    }

    fn read_index(
        &mut self,
        operation: &Operation,
        buffer: Variable,
        position: Variable,
        layout: Option<Variable>,
    ) -> Source {
        let is_flat = self.options.convention == Convention::Plain
            && matches!(self.body.kind(buffer), Some(VariableKind::Parameter(it)) if it.rank == 0);
        match (operation.reading_strategy(), layout) {
            (ReadingStrategy::OutputLayout, Some(layout)) if !is_flat => {
                self.index_offset([buffer, layout], position, None)
            }
            _ => self.index(position),
        }
    }

    fn read_array(&mut self, read: &Operation, result: Variable, buffer: Variable, index: Source) {
        let cast = Action::Cast { from: self.item(buffer).elem(), to: self.item(result).elem() };
        for component in 0..self.item(buffer).width() {
            let (access, address) = self.address(read, buffer, index, component);
            let stored = self.temporary(Action::Load(access), &address);
            self.assign(result, component, cast, &[stored]);
        }
    }

    fn write_global(&mut self, write: &Operation, buffer: Variable, at: Variable, value: Variable) {
        let cast = Action::Cast { from: self.item(value).elem(), to: self.item(buffer).elem() };
        let index = self.index(at);
        for component in 0..self.item(buffer).width() {
            let (access, mut sources) = self.address(write, buffer, index, component);
            let value = self.source(value, component);
            sources.push(self.temporary(cast, &[value]));
            self.emit(Action::Store(access), None, &sources);
        }
    }
}
