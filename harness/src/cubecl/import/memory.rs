//! Indexing, of arrays and of vectors; slices; atomics; lengths, shapes and strides.

use super::names::Entity;
use super::values::{Local, Value};
use super::{Importer, Result};
use crate::cubecl::error::refuse;
use crate::cubecl::format::{Metadata, Variable};
use scopegen::ir::{self, Bounds, Elem, Item, Op, Operand};
use scopegen::memory::Ordering;
use scopegen::{Consistency, MemoryScope};

const ATOMIC: Ordering = Consistency::Relaxed.at(MemoryScope::Gpu);

/// One item of an array.
#[derive(Clone, Copy)]
pub(super) struct Place {
    array: ir::Variable,
    item: Item,
    index: Operand,
    bounds: Bounds,
}

impl Importer<'_, '_> {
    pub(super) fn element(
        &self,
        array: &Variable,
        index: Operand,
        bounds: Bounds,
    ) -> Result<Place> {
        let bounds = match (array, bounds) {
            (Variable::SharedMemory { .. } | Variable::LocalArray { .. }, Bounds::Default) => {
                Bounds::Unchecked
            }
            _ => bounds,
        };
        let (array, item) = self.names.array(array)?;
        Ok(Place { array, item, index, bounds })
    }

    fn access(&self, op: Op, place: Place, values: &[Operand]) -> ir::Operation {
        let operands: heapless::Vec<Operand, 4> =
            [place.array.into(), place.index].into_iter().chain(values.iter().copied()).collect();
        self.s.operation(op, &operands, None).with_bounds(place.bounds)
    }

    pub(super) fn load(&self, place: Place, out: &Variable) -> Result {
        self.deliver(self.access(Op::Load, place, &[]), place.item, self.local(out)?)
    }

    fn is_array(&self, variable: &Variable) -> bool {
        matches!(self.names.resolve(variable), Ok(Some(Entity::Array(..))))
    }

    pub(super) fn index(
        &mut self,
        source: &Variable,
        index: &Variable,
        out: &Variable,
        bounds: Bounds,
    ) -> Result {
        let index = self.word(index)?;
        if !self.is_array(source) {
            return self.read_component(self.operand(source, out.elem())?, index, self.local(out)?);
        }
        let place = self.element(source, index, bounds)?;
        if out.is_reference() { self.refer(out, place) } else { self.load(place, out) }
    }

    /// A vector of indices stores to each.
    pub(super) fn index_assign(
        &self,
        target: &Variable,
        index: &Variable,
        value: &Variable,
        bounds: Bounds,
    ) -> Result {
        let value = self.operand(value, target.elem())?;
        if !self.is_array(target) {
            return self.write_component(self.local(target)?, self.word(index)?, value);
        }
        let indices = self.cast(self.operand(index, Elem::U32)?, Elem::U32);
        // A buffer of bools holds `u32`, yet what is stored in it is 0 or 1.
        let value = self.cast(value, target.elem());
        for component in 0..indices.item.width() {
            let place = self.element(target, self.component(indices, component).operand, bounds)?;
            let value =
                if indices.item.width() > 1 { self.component(value, component) } else { value };
            self.s.register(self.access(Op::Store, place, &[self.convert(value, place.item)?]));
        }
        Ok(())
    }

    fn read_component(&self, vector: Value, component: Operand, out: Local) -> Result {
        match (component, out.item.width(), vector.item.width()) {
            // CubeCL applies a constant component to both sides, so the rest of a vector `out` stays.
            (Operand::Constant(_), 2.., _) => self.write_component(out, component, vector),
            (_, _, 1) => self.assign(out, vector),
            _ => self.compute(Op::Extract, &[vector.operand, component], vector.elem(), out),
        }
    }

    /// A vector `value` gives the same component, and a scalar `out` is its own every component.
    fn write_component(&self, out: Local, component: Operand, value: Value) -> Result {
        let value = self.component(value, component);
        if out.item.width() == 1 {
            return self.assign(out, value);
        }
        let operands = [out.variable.into(), component, self.cast(value, out.item.elem()).operand];
        self.compute(Op::Insert, &operands, out.item, out)
    }

    pub(super) fn slice(
        &mut self,
        array: &Variable,
        start: &Variable,
        end: &Variable,
        out: &Variable,
    ) -> Result {
        let (array, item) = self.names.array(array)?;
        // CubeCL trusts a slice's bounds, and its own tests reach past a buffer's length through one.
        let slice = self.s.create_slice_unchecked(array, self.word(start)?, self.word(end)?);
        self.names.declare(out, Entity::Array(slice, item))
    }

    pub(super) fn metadata(&self, metadata: &Metadata) -> Result {
        let (op, array, dimension, out) = match metadata {
            Metadata::Stride { dim, var, out } => (Op::Stride, var, Some(self.word(dim)?), out),
            Metadata::Shape { dim, var, out } => (Op::Shape, var, Some(self.word(dim)?), out),
            Metadata::Length { var, out } => (Op::Len, var, None, out),
        };
        let operands: heapless::Vec<Operand, 2> =
            [self.names.array(array)?.0.into()].into_iter().chain(dimension).collect();
        self.compute(op, &operands, Elem::U32, self.local(out)?)
    }
}

/// Atomics.
impl Importer<'_, '_> {
    pub(super) fn declare_reference(&mut self, reference: &Variable) -> Result {
        let (index, depth) = (self.s.create_local(Elem::U32), self.s.depth());
        self.names.declare(reference, Entity::Reference { index, depth, target: None })
    }

    /// Makes `reference` stand for `place`. The index is copied, since its local is soon reused.
    pub(super) fn refer(&mut self, reference: &Variable, place: Place) -> Result {
        if self.names.get_mut(reference).is_none() {
            self.declare_reference(reference)?;
        }
        let Some(Entity::Reference { index, depth, target }) = self.names.get_mut(reference) else {
            refuse!("{reference} is not declared as an atomic");
        };
        let new = (place.array, place.item, place.bounds);
        if *depth < self.s.depth() && target.is_some_and(|old| old != new) {
            refuse!("{reference} would refer to one array or another, depending on a branch");
        }
        *target = Some(new);
        self.s.assign(*index, place.index);
        Ok(())
    }

    /// What an atomic operation acts on. As in C++, an array stands for its first item.
    pub(super) fn place(&self, pointer: &Variable) -> Result<Place> {
        match self.names.resolve(pointer)? {
            Some(Entity::Reference { index, target: Some((array, item, bounds)), .. }) => {
                Ok(Place { array, item, index: index.into(), bounds })
            }
            Some(Entity::Array(..)) => self.element(pointer, 0.into(), Bounds::Unchecked),
            _ => refuse!("{pointer} does not refer to an item of an array"),
        }
    }

    pub(super) fn atomic(
        &self,
        op: Op,
        pointer: &Variable,
        operands: &[&Variable],
        out: &Variable,
    ) -> Result {
        let place = self.place(pointer)?;
        let values = operands
            .iter()
            .map(|operand| self.convert(self.operand(operand, out.elem())?, place.item));
        let values: heapless::Vec<Operand, 2> = values.collect::<Result<_>>()?;
        let operation = self.access(op, place, &values).with_ordering(ATOMIC);
        self.deliver(operation, place.item, self.local(out)?)
    }

    pub(super) fn atomic_load(&self, pointer: &Variable) -> Result<Value> {
        let place = self.place(pointer)?;
        let load = self.access(Op::Load, place, &[]).with_ordering(ATOMIC);
        Ok(Value::new(self.s.register(load), place.item))
    }

    pub(super) fn atomic_store(&self, pointer: &Variable, value: &Variable) -> Result {
        let place = self.place(pointer)?;
        let value = self.convert(self.value(value)?, place.item)?;
        self.s.register(self.access(Op::Store, place, &[value]).with_ordering(ATOMIC));
        Ok(())
    }
}
