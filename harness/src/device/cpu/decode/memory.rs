//! Decodes declarations and the operations on arrays and fragments.

use super::{Decoder, View};
use crate::device::cpu::action::{Access, Action, MatrixAction, Reach};
use crate::device::cpu::code::{Array, ArrayId, Fragment, FragmentId, Source, Space, Uniform};
use scopegen::ir::{
    Bounds, Convention, Elem, Matrix, Op, Operation, Parameter, ReadingStrategy, Variable,
    VariableKind,
};

impl Decoder<'_> {
    pub(super) fn declare_buffers(&mut self) {
        for buffer in self.body.parameters().filter(Parameter::is_buffer) {
            let length = self.uniform(Uniform::Length(buffer.position));
            self.declare_array(
                buffer.variable,
                format!("`{}`", buffer.name),
                Space::Global,
                length,
            );
        }
    }

    pub(super) fn declaration(
        &mut self,
        operation: &Operation,
        operands: &[Variable],
    ) -> Option<()> {
        let variable = operation.result()?;
        match (self.body.kind(variable)?, operands) {
            (VariableKind::Local, _) => self.componentwise(variable, Action::Copy, &[]),
            (VariableKind::Shared { length, .. } | VariableKind::LocalArray { length, .. }, _) => {
                self.reserve_array(variable, length.into());
            }
            (VariableKind::Slice { .. }, &[array, start, end]) => {
                self.declare_slice(variable, self.views[&array], [start, end], operation.bounds());
            }
            (VariableKind::Matrix(matrix), _) => self.declare_fragment(variable, matrix),
            _ => return None,
        }
        Some(())
    }

    fn declare_array(
        &mut self,
        variable: Variable,
        name: String,
        space: Space,
        length: Source,
    ) -> ArrayId {
        let array = ArrayId(self.code.arrays.len() as u32);
        self.code.arrays.push(Array { name, item: self.item(variable), space });
        self.views.insert(variable, View { array, start: Source::ZERO, length });
        array
    }

    fn reserve_array(&mut self, variable: Variable, items: u64) {
        let (item, is_shared) = (self.item(variable), self.site.op == Op::Shared);
        let extent = if is_shared { &mut self.code.shared } else { &mut self.code.local };
        let (offset, length) = (extent.elements, items * u64::from(item.width()));
        extent.elements += length;
        extent.bytes += items * u64::from(item.size());

        let (name, items) = (format!("the array of {}", self.site), self.constant(items));
        if is_shared {
            self.declare_array(variable, name, Space::Shared { offset, length }, items);
        } else {
            let array = self.declare_array(variable, name, Space::Local { offset, length }, items);
            self.emit(Action::Forget(array), None, &[]);
        }
    }

    fn declare_slice(
        &mut self,
        slice: Variable,
        parent: View,
        range: [Variable; 2],
        bounds: Bounds,
    ) {
        let [start, mut end] = range.map(|it| self.source(it, 0));
        if bounds != Bounds::Unchecked {
            end = self.temporary(Action::Compute(Op::Min, Elem::U32), &[end, parent.length]);
            end = self.temporary(Action::Compute(Op::Max, Elem::U32), &[end, start]);
        }
        let view = View {
            array: parent.array,
            start: self.temporary(Action::Compute(Op::Add, Elem::U64), &[parent.start, start]),
            length: self.temporary(Action::Compute(Op::Sub, Elem::U32), &[end, start]),
        };
        self.views.insert(slice, view);
    }

    fn declare_fragment(&mut self, variable: Variable, matrix: Matrix) {
        let id = self.cleared_fragment(matrix);
        self.fragments.insert(variable, id);
    }

    pub(super) fn cleared_fragment(&mut self, matrix: Matrix) -> FragmentId {
        let id = FragmentId(self.code.fragments.len() as u32);
        let fragment = Fragment { matrix, offset: self.code.fragment_elements };
        self.code.fragment_elements = fragment.elements().end;
        self.code.fragments.push(fragment);
        self.emit(Action::Clear(id), None, &[]);
        id
    }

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
        let index = self.source(index, 0);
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
        let View { array, start, length } = self.views[&array];
        let access = Access { array, component, ordering: operation.ordering() };
        (access, vec![index, start, self.limit(operation, length)])
    }

    /// The index from which `operation` reads zero and drops writes.
    fn limit(&mut self, operation: &Operation, length: Source) -> Source {
        let is_checked = match operation.bounds() {
            Bounds::Default => self.options.checked,
            bounds => bounds == Bounds::Checked,
        };
        if is_checked { length } else { self.constant(u64::MAX) }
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
        let position = self.source(position, 0);
        let is_flat = self.options.convention == Convention::Plain
            && matches!(self.body.kind(buffer), Some(VariableKind::Parameter(it)) if it.rank == 0);
        match (operation.reading_strategy(), layout) {
            (ReadingStrategy::OutputLayout, Some(layout)) if !is_flat => {
                let sources = [position, Source::ZERO, self.uniform(Uniform::Rank)];
                self.temporary(self.index_offset(buffer, layout), &sources)
            }
            _ => position,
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
        let index = self.source(at, 0);
        for component in 0..self.item(buffer).width() {
            let (access, mut sources) = self.address(write, buffer, index, component);
            let value = self.source(value, component);
            sources.push(self.temporary(cast, &[value]));
            self.emit(Action::Store(access), None, &sources);
        }
    }

    pub(super) fn matrix(&mut self, operation: &Operation, operands: &[Variable]) -> Option<()> {
        let result = operation.result().map(|result| self.fragments[&result]);
        let (action, sources) = match (operation.op(), operands) {
            (Op::WarpBarrier, _) => (MatrixAction::Meet, Vec::new()),
            (Op::MatrixFill, _) => (MatrixAction::Fill(result?), self.sources(operands, 0)),
            (Op::MatrixMulAdd, [a, b, c]) => {
                let [a, b, c] = [a, b, c].map(|operand| self.fragments[operand]);
                (MatrixAction::MulAdd([result?, a, b, c]), Vec::new())
            }
            (Op::MatrixLoad | Op::MatrixStore, [array, stride, stored @ ..]) => {
                let View { array, start, length } = self.views[array];
                let action = match stored {
                    [stored] => MatrixAction::Store(
                        self.fragments[stored],
                        array,
                        operation.matrix_layout(),
                    ),
                    _ => MatrixAction::Load(result?, array),
                };
                (action, vec![start, self.source(*stride, 0), self.limit(operation, length)])
            }
            _ => return None,
        };
        self.emit(Action::Matrix(action), None, &sources);
        Some(())
    }
}
