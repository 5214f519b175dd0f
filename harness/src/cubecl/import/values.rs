//! Reading operands, converting them and writing results.

use super::names::Entity;
use super::{Importer, Result};
use crate::cubecl::error::refuse;
use crate::cubecl::format::{Key, Variable};
use scopegen::ir::{self, Constant, Elem, Item, Op, Operand};

/// An operand and its type, which is known even after the builder has failed.
#[derive(Clone, Copy)]
pub(super) struct Value {
    pub(super) operand: Operand,
    pub(super) item: Item,
}

/// Where a result goes.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub(super) variable: ir::Variable,
    pub(super) item: Item,
}

impl Value {
    pub(super) fn new(variable: impl Into<Operand>, item: impl Into<Item>) -> Self {
        Self { operand: variable.into(), item: item.into() }
    }

    pub(super) const fn elem(self) -> Elem {
        self.item.elem()
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self::new(constant, constant.elem())
    }
}

impl Importer<'_, '_> {
    /// A variable's value, in the type it was declared with.
    pub(super) fn value(&self, variable: &Variable) -> Result<Value> {
        if let Variable::ConstantScalar(number) = variable {
            return Ok(number.retyped(variable.elem()).into());
        }
        if let Some(builtin) = variable.builtin() {
            return Ok(Value::new(builtin, Elem::U32));
        }
        if let Some(Key::Scalar(id, Elem::Bool)) = variable.key()
            && let Some(Entity::Value(word, item)) = self.names.get(Key::Scalar(id, Elem::U32))
        {
            return Ok(self.cast(Value::new(word, item), Elem::Bool));
        }
        match self.names.resolve(variable)? {
            Some(Entity::Value(value, item)) => Ok(Value::new(value, item)),
            Some(Entity::Reference { .. }) => self.atomic_load(variable),
            _ => refuse!("{variable} stands where a value belongs"),
        }
    }

    /// Like [`value`](Self::value), but a constant takes the type `elem`.
    pub(super) fn operand(&self, variable: &Variable, elem: Elem) -> Result<Value> {
        match variable {
            Variable::ConstantScalar(number) => Ok(number.retyped(elem).into()),
            _ => self.value(variable),
        }
    }

    /// One number of type `elem`.
    pub(super) fn scalar(&self, variable: &Variable, elem: Elem) -> Result<Operand> {
        self.convert(self.operand(variable, elem)?, elem.into())
    }

    /// An index, bound or dimension.
    pub(super) fn word(&self, variable: &Variable) -> Result<Operand> {
        self.scalar(variable, Elem::U32)
    }

    pub(super) fn local(&self, variable: &Variable) -> Result<Local> {
        match (variable.key(), self.names.resolve(variable)?) {
            (Some(Key::Local(..) | Key::LocalScalar(..)), Some(Entity::Value(variable, item))) => {
                Ok(Local { variable, item })
            }
            _ => refuse!("{variable} cannot be assigned a value"),
        }
    }

    pub(super) fn cast(&self, value: Value, elem: Elem) -> Value {
        match value.operand {
            _ if value.elem() == elem => value,
            Operand::Constant(constant) => Constant::converted(elem, constant.to_literal()).into(),
            operand => Value::new(self.s.cast(operand, elem), value.item.with_elem(elem)),
        }
    }

    /// One component of a vector; a scalar has the same value in all.
    pub(super) fn component(&self, value: Value, component: impl Into<Operand>) -> Value {
        match value.item.width() {
            1 => value,
            _ => Value::new(self.s.extract(value.operand, component), value.elem()),
        }
    }

    /// The components that a result as wide as `like` takes: a wider vector gives its first ones.
    pub(super) fn fit(&self, value: Value, like: Item) -> Result<Value> {
        match (value.item.width(), like.width()) {
            (have, need) if have == 1 || have == need => Ok(value),
            (have, need) if have < need => {
                refuse!("an operand has {have} components of {need} needed")
            }
            (_, 1) => Ok(self.component(value, 0)),
            (_, need) => {
                let item = like.with_elem(value.elem());
                let narrow = self.s.create_local(item);
                for component in 0..need {
                    let operands =
                        [narrow.into(), component.into(), self.component(value, component).operand];
                    self.s.apply_to(narrow, Op::Insert, &operands);
                }
                Ok(Value::new(narrow, item))
            }
        }
    }

    /// An operand that can stand for an `item`.
    pub(super) fn convert(&self, value: Value, item: Item) -> Result<Operand> {
        Ok(self.cast(self.fit(value, item)?, item.elem()).operand)
    }

    pub(super) fn assign(&self, out: Local, value: Value) -> Result {
        let op = if value.elem() == out.item.elem() { Op::Copy } else { Op::Cast };
        self.s.apply_to(out.variable, op, &[self.fit(value, out.item)?.operand]);
        Ok(())
    }

    /// Records an operation that gives an `item`, and leaves that in `out`, converted.
    pub(super) fn deliver(&self, operation: ir::Operation, item: Item, out: Local) -> Result {
        if item == out.item {
            self.s.register(operation.writing(out.variable));
            return Ok(());
        }
        self.assign(out, Value::new(self.s.register(operation), item))
    }

    /// [`deliver`](Self::deliver) for an operation without settings.
    pub(super) fn compute(
        &self,
        op: Op,
        operands: &[Operand],
        item: impl Into<Item>,
        out: Local,
    ) -> Result {
        let item = item.into();
        self.deliver(self.s.operation(op, operands, Some(item)), item, out)
    }
}
