//! Records where results are, and gathers them into tuples.

use super::super::emit::file_for;
use super::super::{Selector, width_of};
use crate::amdgpu::machine::{File, Operand};
use scopegen_core::ssa::{Node, Type, Value};

impl Selector<'_, '_> {
    /// Records that `value` is in `result`. Registers from `first_new` on were made for it.
    #[inline]
    pub(in super::super) fn define(
        &mut self,
        value: Value,
        node: &Node,
        result: Operand,
        first_new: u32,
    ) {
        if node.ty() == Type::None {
            let width = width_of(self.function[value.offset(1)].ty());
            for (first, part) in (0..).step_by(width.into()).zip(self.function.parts(value)) {
                self.values.settle(part, result.part(first, width));
            }
        } else if result.is_register() && result.value < first_new {
            self.define_alias(value, node, result);
        } else {
            self.values.settle(value, result);
            self.values[value].is_free = result.is_register().into();
        }
    }

    /// For a value that is in the register of one of its arguments, unless a phi overwrites that.
    fn define_alias(&mut self, value: Value, node: &Node, result: Operand) {
        let source =
            node.arguments.into_iter().find(|it| self.values[*it].operand.overlaps(result));
        let last_use = self.values[value].last_use;
        match source.map(|source| self.values[source].owner) {
            Some(owner) if self.values[owner].overwritten_at >= last_use => {
                (self.values[value].operand, self.values[value].owner) = (result, owner);
                self.values[owner].busy_until = self.values[owner].busy_until.max(last_use);
            }
            _ => {
                let copy =
                    self.copy_to(file_for(&[result]), result.with_modifiers(0), result.width);
                self.values.settle(value, copy.with_modifiers(result.modifiers));
                self.values[value].is_free = 1;
            }
        }
    }

    /// How many registers the result takes, or all of the results.
    pub(in super::super) fn registers_of(&self, value: Value) -> u8 {
        match self.function[value].ty() {
            Type::None => {
                self.function.parts(value).map(|it| width_of(self.function[it].ty())).sum()
            }
            ty => width_of(ty),
        }
    }

    pub(in super::super) fn registers_in(&self, list: Value) -> u8 {
        self.function.list(list).map(|it| width_of(self.function[it].ty())).sum()
    }

    /// The elements of a list, side by side in vector registers.
    pub(in super::super) fn tuple(&mut self, list: Value) -> Operand {
        let ([first, second, _], elements) =
            (self.function[list].arguments, self.function.list(list));
        let each = width_of(self.function[first].ty());
        if second == Value::NONE {
            let only = self.plain(first);
            return self.in_file(File::Vector, only, each);
        }
        let (start, width) = (self.values[first].operand, self.registers_in(list));
        let places = (0..).step_by(each.into()).zip(elements);
        let is_in_place = |(offset, it)| self.values[it].operand == start.part(offset, each);
        if start.is_vgpr()
            && start.modifiers == 0
            && start.first.is_multiple_of(2)
            && places.clone().all(is_in_place)
        {
            return start.part(0, width);
        }
        let tuple = self.undefined(File::Vector, width);
        let is_zero = |it: Value| self.function[it].constant() == Some(0);
        if width.is_multiple_of(2) && places.clone().all(|(_, it)| is_zero(it)) {
            (0..width)
                .step_by(2)
                .for_each(|offset| self.copy(tuple.part(offset, 2), Operand::ZERO));
            return tuple;
        }
        for (offset, element) in places {
            let source = self.plain(element);
            self.copy(tuple.part(offset, each), source);
        }
        tuple
    }
}
