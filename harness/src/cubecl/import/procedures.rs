//! What a scope does after its operations, and the procedures that follow a layout.

use super::values::Value;
use super::{Importer, Result};
use crate::cubecl::error::refuse;
use crate::cubecl::format::{Key, Procedure, Scope, Variable, Write};
use scopegen::ir::{self, Bounds, Builtin, Elem, Op, Operand};

/// A position in a layout, to be found in other tensors.
pub(super) struct Locator {
    pub(super) layout: ir::Variable,
    pub(super) position: Operand,
    pub(super) dimensions: [Operand; 2],
    /// The components that the position and the offsets count in: those of the first tensor.
    pub(super) width: u8,
}

pub(super) fn all_dimensions() -> [Operand; 2] {
    [0.into(), Builtin::Rank.into()]
}

pub(super) const fn is_buffer(variable: &Variable) -> bool {
    matches!(variable.key(), Some(Key::Input(_) | Key::Output(_)))
}

impl Importer<'_, '_> {
    pub(super) fn write_at_end(&self, Write { input, global, position }: &Write) -> Result {
        if !is_buffer(global) {
            return self.index_assign(global, position, input, Bounds::Default);
        }
        let (buffer, item) = self.names.array(global)?;
        let mut value = self.fit(self.operand(input, global.elem())?, item)?;
        if global.elem() != item.elem() {
            value = self.cast(value, global.elem());
        }
        self.s.write_global(value.operand, buffer, self.word(position)?);
        Ok(())
    }

    /// The procedures that are not like operators. `number` is the place in the scope's operations.
    pub(super) fn procedure(&self, procedure: &Procedure, scope: &Scope, number: usize) -> Result {
        match procedure {
            Procedure::WriteGlobal(Write { input, global, position }) => {
                self.index_assign(global, position, input, Bounds::Default)
            }
            Procedure::EarlyReturn { global, position } => self.early_return(global, position),
            Procedure::ReadGlobalWithLayout { globals, outs, layout, position } => {
                let layout = self.names.array(layout)?.0;
                let offsets = self.offsets(globals, outs, layout, position, all_dimensions())?;
                globals.iter().zip(offsets).zip(outs).try_for_each(|((global, offset), out)| {
                    self.load(self.element(global, offset.operand, Bounds::Default)?, out)
                })
            }
            Procedure::IndexOffsetGlobalWithLayout {
                tensors,
                indexes,
                layout,
                position,
                dim_start,
                dim_end,
            } => {
                let layout = if scope.index_offset_with_output_layout_position.contains(&number) {
                    self.output_layout(scope)?
                } else {
                    self.names.array(layout)?.0
                };
                let dimensions = [self.word(dim_start)?, self.word(dim_end)?];
                let offsets = self.offsets(tensors, indexes, layout, position, dimensions)?;
                let mut results = indexes.iter().zip(offsets);
                results.try_for_each(|(index, offset)| self.assign(self.local(index)?, offset))
            }
            _ => unreachable!("the other procedures are calls"),
        }
    }

    pub(super) fn early_return(&self, array: &Variable, position: &Variable) -> Result {
        self.s.early_return(self.names.array(array)?.0, self.word(position)?);
        Ok(())
    }

    pub(super) fn output_layout(&self, scope: &Scope) -> Result<ir::Variable> {
        match scope.layout_ref.or(self.root_layout) {
            Some(layout) => Ok(self.names.array(&layout)?.0),
            None => refuse!("the output's layout is needed, but `layout_ref` is null"),
        }
    }

    /// One offset for each tensor, all found before any of `results` is written.
    fn offsets(
        &self,
        tensors: &[Variable],
        results: &[Variable],
        layout: ir::Variable,
        position: &Variable,
        dimensions: [Operand; 2],
    ) -> Result<Vec<Value>> {
        if tensors.len() != results.len() {
            refuse!("it has {} tensors, but {} results", tensors.len(), results.len());
        }
        let width = tensors.first().map_or(1, |first| first.item().width());
        let locator = Locator { layout, position: self.word(position)?, dimensions, width };
        tensors.iter().map(|tensor| self.offset(tensor, &locator)).collect()
    }

    pub(super) fn offset(&self, tensor: &Variable, locator: &Locator) -> Result<Value> {
        let Locator { layout, position, dimensions: [start, end], width } = *locator;
        let (s, (tensor, item)) = (self.s, self.names.array(tensor)?);
        if item.width() == width {
            let operands = [tensor.into(), position, start, end, layout.into()];
            return Ok(Value::new(s.apply(Op::IndexOffset, &operands), Elem::U32));
        }
        // `index_offset` counts in the tensor's own components, so any other count is spelt out.
        let sum = s.create_local(Elem::U32);
        s.for_range(start, end, |dimension| {
            let steps = s.div(s.mul(position, width), s.stride(layout, dimension));
            let coordinate = s.rem(steps, s.shape(tensor, dimension));
            s.assign(sum, s.fma(coordinate, s.stride(tensor, dimension), sum));
        });
        Ok(Value::new(s.div(sum, width), Elem::U32))
    }
}
