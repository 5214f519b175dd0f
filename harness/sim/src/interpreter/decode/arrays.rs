//! Decodes declarations: of locals, of arrays, and of their slices and views.

use super::{Decoder, View};
use crate::interpreter::action::Action;
use crate::interpreter::code::{Array, ArrayId, Source, Space, Uniform};
use scopegen::ir::{Body, Bounds, Elem, Op, Operation, Parameter, Variable, VariableKind};
use std::collections::HashMap;

pub(super) fn finest_views(body: &Body<'_>) -> HashMap<Variable, u32> {
    let mut sizes = HashMap::new();
    for view in body.operations().filter(|it| it.op() == Op::View).filter_map(|it| it.result()) {
        if let (Some(VariableKind::Slice { root, .. }), Some(item)) =
            (body.kind(view), body.item(view))
        {
            let size = sizes.entry(root).or_insert(u32::MAX);
            *size = item.elem().size().min(*size);
        }
    }
    sizes
}

impl Decoder<'_> {
    pub(super) fn declare_buffers(&mut self) {
        for buffer in self.body.parameters().filter(Parameter::is_buffer) {
            let length = self.uniform(Uniform::Length(buffer.position));
            let array =
                Array { name: format!("`{}`", buffer.name), ..self.next_array(buffer.variable) };
            self.declare_array(buffer.variable, array, Source::ZERO, length);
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
            (VariableKind::LaunchShared { parameter, .. }, _) => {
                let length = self.uniform(Uniform::Scalar(parameter));
                let array = Array {
                    space: Space::Shared { offset: 0, length: 0 },
                    ..self.next_array(variable)
                };
                self.code.launch_shared =
                    Some(self.declare_array(variable, array, Source::ZERO, length));
            }
            (VariableKind::Slice { .. }, &[array, start, end]) => {
                self.declare_slice(variable, self.views[&array], [start, end], operation.bounds());
            }
            (VariableKind::Slice { .. }, &[array]) => self.declare_view(variable, array),
            (VariableKind::Matrix(matrix), _) => self.declare_fragment(variable, matrix),
            _ => return None,
        }
        Some(())
    }

    /// An array with memory of its own, to be declared next.
    fn next_array(&self, variable: Variable) -> Array {
        let (item, finest) = (self.item(variable), self.finest_views.get(&variable));
        Array {
            name: format!(
                "the array of {}",
                scopegen::text::describe(self.site, self.body.source())
            ),
            item,
            space: Space::Global,
            root: ArrayId(self.code.arrays.len() as u32),
            cell_size: item.elem().size().min(finest.copied().unwrap_or(u32::MAX)),
        }
    }

    fn declare_array(
        &mut self,
        variable: Variable,
        array: Array,
        start: Source,
        length: Source,
    ) -> ArrayId {
        let id = ArrayId(self.code.arrays.len() as u32);
        self.code.arrays.push(array);
        self.views.insert(variable, View { array: id, start, length });
        id
    }

    fn reserve_array(&mut self, variable: Variable, items: u64) {
        let mut array = self.next_array(variable);
        if self.site.op == Op::Shared {
            let (offset, length) = self.code.shared.reserve(&array, items);
            array.space = Space::Shared { offset, length };
        } else {
            let (offset, length) = self.code.local.reserve(&array, items);
            array.space = Space::Local { offset, length };
            self.emit(Action::Forget(array.root), None, &[]);
        }
        let length = self.constant(items);
        self.declare_array(variable, array, Source::ZERO, length);
    }

    fn declare_slice(
        &mut self,
        slice: Variable,
        parent: View,
        range: [Variable; 2],
        bounds: Bounds,
    ) {
        let [start, mut end] = range.map(|it| self.index(it));
        if bounds != Bounds::Unchecked {
            if self.item(range[1]).elem().is_signed() {
                end = self.compute(Op::Max, Elem::I64, &[end, Source::ZERO]);
            }
            end = self.compute(Op::Min, Elem::U64, &[end, parent.length]);
            end = self.compute(Op::Max, Elem::U64, &[end, start]);
        }
        let size = self.constant(self.item(slice).size().into());
        let view = View {
            array: parent.array,
            start: self.compute(Op::Fma, Elem::U64, &[start, size, parent.start]),
            length: self.compute(Op::Sub, self.index_type, &[end, start]),
        };
        self.views.insert(slice, view);
    }

    fn declare_view(&mut self, view: Variable, parent: Variable) {
        let View { array, start, length } = self.views[&parent];
        let (item, [from, to]) = (self.item(view), [parent, view].map(|it| self.item(it).size()));
        let (op, ratio) = if from > to { (Op::Mul, from / to) } else { (Op::Div, to / from) };
        let ratio = self.constant(ratio.into());
        let length = self.compute(op, self.index_type, &[length, ratio]);
        let root = &self.code.arrays[self.code.arrays[array.index()].root.index()];
        let array = Array { name: format!("the {item} view of {}", root.name), item, ..*root };
        self.declare_array(view, array, start, length);
    }

    /// Where an array lies, for an operation that accesses it. A checked one never touches an empty array, whose
    /// start may have been clamped to anywhere.
    pub(super) fn accessed(&mut self, array: Variable, is_checked: bool) -> View {
        let view = self.views[&array];
        if self.code.arrays[view.array.index()].root != view.array && view.start != Source::ZERO {
            let items = if is_checked { view.length } else { self.constant(1) };
            self.emit(Action::RequireAligned(view.array), None, &[view.start, items]);
        }
        view
    }
}
