//! Reads and writes variables as SSA values, a component at a time.

use super::Lowerer;
use super::packing::pack;
use crate::ir::{Constant, Elem, Item, Operation, Origin, Variable};
use crate::ssa::{Emitter, Type, Value};
use core::ops::Range;

/// The most registers that hold an item or a fragment, and the components of a tile.
pub(super) const MOST_REGISTERS: usize = 8;

/// A value for each of those.
pub(super) type Components = [Value; MOST_REGISTERS];

pub(super) const NO_COMPONENTS: Components = [Value::NONE; MOST_REGISTERS];

/// An operand of any width, whose components stay where they are kept.
#[derive(Clone, Copy)]
pub(super) struct View {
    first: Value,
    /// The place of the first among all components, unless it is a scalar.
    start: Option<u32>,
}

impl View {
    pub(super) const NONE: Self = Self { first: Value::NONE, start: None };

    /// A scalar gives its one value for every `index`, which broadcasts it.
    #[inline]
    pub(super) fn at(self, components: &[Value], index: usize) -> Value {
        self.start.map_or(self.first, |start| components[start as usize + index])
    }
}

/// The register type that holds an `elem`. An 8- or 16-bit integer is kept extended to 32 bits,
/// and an 8-bit float as a `u8` is.
#[inline]
pub(super) const fn register_type(elem: Elem) -> Type {
    match elem {
        Elem::Bool => Type::Bool,
        Elem::I64 | Elem::U64 => Type::I64,
        Elem::F16 => Type::F16,
        Elem::BF16 => Type::BF16,
        Elem::F32 => Type::F32,
        Elem::F64 => Type::F64,
        _ => Type::I32,
    }
}

#[inline]
fn constant(e: &mut Emitter<'_>, constant: Constant) -> Value {
    let (elem, bits) = (constant.elem(), constant.bits());
    let unused = if elem.is_signed() { 64 - elem.bits() } else { 0 };
    e.constant(register_type(elem), ((bits << unused) as i64 >> unused) as u64)
}

impl Lowerer<'_, '_> {
    /// The type of a variable, which the verifier has seen to exist.
    #[inline]
    pub(super) fn item(&self, variable: Variable) -> Item {
        self.body.item(variable).unwrap_or(Item::scalar(Elem::U32))
    }

    /// Where the components of the variable declared by operation `declaration` are kept.
    #[inline]
    pub(super) fn component_range(&self, declaration: u32) -> Range<usize> {
        let facts = &self.survey.operations[declaration as usize];
        facts.first_component as usize
            ..facts.first_component as usize + usize::from(facts.component_count)
    }

    /// The components of a declared variable, as last read or written.
    #[inline]
    pub(super) fn stored(&self, variable: Variable) -> &[Value] {
        variable
            .declaration()
            .map_or(&[], |declaration| &self.components[self.component_range(declaration)])
    }

    /// The value of a scalar, or of a vector's first component.
    #[inline(always)]
    pub(super) fn scalar(&mut self, variable: Variable) -> Value {
        match variable.declaration() {
            Some(declaration) if self.survey.is_lodger(declaration) => self.fetch(declaration),
            Some(declaration) => self.components[self.component_range(declaration).start],
            None => self.undeclared(variable),
        }
    }

    /// A built-in, a constant or a scalar parameter.
    fn undeclared(&mut self, variable: Variable) -> Value {
        match (variable.origin(), self.body.constant(variable)) {
            (_, Some(value)) => constant(&mut self.e, value),
            (Origin::Builtin(builtin), _) if self.index_type == Type::I64 => {
                self.wide_builtin(builtin)
            }
            (Origin::Builtin(builtin), _) => self.builtin(builtin),
            (Origin::Table(_), _) => self.scalar_parameter(variable),
            _ => Value::NONE,
        }
    }

    #[inline]
    pub(super) fn view(&mut self, variable: Variable) -> View {
        let (first, range) =
            (self.scalar(variable), variable.declaration().map(|it| self.component_range(it)));
        View { first, start: range.filter(|it| it.len() > 1).map(|it| it.start as u32) }
    }

    /// The registers that hold `view` as memory holds an `item`.
    pub(super) fn packed_view(&mut self, item: Item, view: View) -> Components {
        pack(&mut self.e, item, |at| view.at(self.components, at))
    }

    /// The registers of a fragment, or the components of a tile. Those of a scalar are all the same.
    #[inline]
    pub(super) fn vector(&mut self, variable: Variable) -> Components {
        let mut components = [self.scalar(variable); MOST_REGISTERS];
        for (component, value) in components.iter_mut().zip(self.stored(variable)).skip(1) {
            *component = *value;
        }
        components
    }

    /// Where the components of the operation's result are kept.
    #[inline]
    pub(super) fn result_range(&self, operation: &Operation) -> Range<usize> {
        operation.result_declaration().map_or(0..0, |it| self.component_range(it))
    }

    /// The components of the operation's result, to be written.
    #[inline]
    pub(super) fn result_components(&mut self, operation: &Operation) -> &mut [Value] {
        let range = self.result_range(operation);
        &mut self.components[range]
    }

    /// Gives each component of the result the value at its place in `values`.
    #[inline]
    pub(super) fn set_result(&mut self, operation: &Operation, values: &[Value]) {
        for (component, value) in self.result_components(operation).iter_mut().zip(values) {
            *component = *value;
        }
    }

    pub(super) fn declare_local(&mut self, operation: &Operation) {
        let zero = self.e.constant(register_type(operation.item().elem()), 0);
        self.result_components(operation).fill(zero);
    }
}
