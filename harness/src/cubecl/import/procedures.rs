//! What a scope does before and after its operations, and the procedures that follow a layout.

use super::names::Entity;
use super::values::Value;
use super::{Importer, Result};
use crate::cubecl::error::refuse;
use crate::cubecl::format::{Key, Procedure, Read, Scope, Strategy, Variable, Write};
use scopegen::ir::{self, Bounds, Builtin, Elem, Op, Operand, ReadingStrategy};

/// A position in a layout, to be found in other tensors.
struct Locator {
    layout: ir::Variable,
    position: Operand,
    dimensions: [Operand; 2],
    /// The lanes that the position and the offsets count in: those of the first tensor.
    width: u8,
}

fn all_dimensions() -> [Operand; 2] {
    [0.into(), Builtin::Rank.into()]
}

const fn is_buffer(variable: &Variable) -> bool {
    matches!(variable.key(), Some(Key::Input(_) | Key::Output(_)))
}

impl Importer<'_, '_> {
    /// Declares the scope's variables, and records its guard and its reads.
    pub(super) fn start_scope(&mut self, scope: &Scope) -> Result {
        // The IR adds the guard itself, unless the position is something to compute.
        let guard = scope.writes_global.first().filter(|_| self.s.depth() == 0);
        let guard = guard.filter(|it| !is_buffer(&it.global) || !is_ready(&it.position, scope));
        let fused = guard.is_none() && scope.reads_global.iter().all(|it| self.can_fuse(it, scope));
        for local in &scope.locals {
            match scope.reads_global.iter().rfind(|read| fused && read.local.key() == local.key()) {
                Some(read) => self.fuse(read, local, scope)?,
                None if local.is_reference() => self.declare_reference(local)?,
                None => {
                    let item = local.item();
                    self.names.declare(local, Entity::Value(self.s.create_local(item), item))?;
                }
            }
        }
        scope.matrices.iter().try_for_each(|matrix| self.declare_matrix(matrix))?;
        scope
            .reads_scalar
            .iter()
            .try_for_each(|(local, scalar)| self.read_scalar(local, scalar))?;
        if let Some(write) = guard {
            self.early_return(&write.global, &write.position)?;
        }
        scope.reads_global.iter().filter(|_| !fused).try_for_each(|read| self.read(read, scope))
    }

    /// Whether [`Op::ReadArray`] does just what `read` does.
    fn can_fuse(&self, read: &Read, scope: &Scope) -> bool {
        let Ok((_, item)) = self.names.array(&read.global) else { return false };
        let declared = scope.locals.iter().find(|local| local.key() == read.local.key());
        is_buffer(&read.global)
            && is_ready(&read.position, scope)
            && declared.is_some_and(|it| it.item().width() == item.width() && !it.is_reference())
            && leading_width(read, scope) == item.width()
    }

    fn fuse(&mut self, read: &Read, local: &Variable, scope: &Scope) -> Result {
        let (buffer, position) =
            (self.names.array(&read.global)?.0.into(), self.word(&read.position)?);
        let prepare =
            |operands: &[_]| self.s.operation(Op::ReadArray, operands, Some(local.item()));
        let operation = match read.strategy {
            Strategy::Plain => {
                prepare(&[buffer, position]).with_reading_strategy(ReadingStrategy::Plain)
            }
            Strategy::OutputLayout => {
                prepare(&[buffer, position, self.output_layout(scope)?.into()])
            }
        };
        self.names.declare(local, Entity::Value(self.s.register(operation), local.item()))
    }

    fn read(&self, read: &Read, scope: &Scope) -> Result {
        let mut index = self.word(&read.position)?;
        if read.strategy == Strategy::OutputLayout {
            let (layout, width) = (self.output_layout(scope)?, leading_width(read, scope));
            let locator = Locator { layout, position: index, dimensions: all_dimensions(), width };
            index = self.offset(&read.global, &locator)?.operand;
        }
        self.load(self.element(&read.global, index, Bounds::Default)?, &read.local)
    }

    fn read_scalar(&mut self, local: &Variable, scalar: &Variable) -> Result {
        let (value, item) = (self.operand(scalar, local.elem())?, local.item());
        let is_argument = matches!(scalar.key(), Some(Key::Scalar(_, elem)) if elem != Elem::Bool);
        let op = match value.item == item {
            true if is_argument => Op::ReadScalar,
            true => Op::Copy,
            false => Op::Cast,
        };
        let read = self.s.register(self.s.operation(op, &[value.operand], Some(item)));
        self.names.declare(local, Entity::Value(read, item))
    }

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

    fn early_return(&self, array: &Variable, position: &Variable) -> Result {
        self.s.early_return(self.names.array(array)?.0, self.word(position)?);
        Ok(())
    }

    fn output_layout(&self, scope: &Scope) -> Result<ir::Variable> {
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

    fn offset(&self, tensor: &Variable, locator: &Locator) -> Result<Value> {
        let Locator { layout, position, dimensions: [start, end], width } = *locator;
        let (s, (tensor, item)) = (self.s, self.names.array(tensor)?);
        if item.width() == width {
            let operands = [tensor.into(), position, start, end, layout.into()];
            return Ok(Value::new(s.apply(Op::IndexOffset, &operands), Elem::U32));
        }
        // `index_offset` counts in the tensor's own lanes, so any other count is spelt out.
        let sum = s.create_local(Elem::U32);
        s.for_range(start, end, |dimension| {
            let steps = s.div(s.mul(position, width), s.stride(layout, dimension));
            let coordinate = s.rem(steps, s.shape(tensor, dimension));
            s.assign(sum, s.fma(coordinate, s.stride(tensor, dimension), sum));
        });
        Ok(Value::new(s.div(sum, width), Elem::U32))
    }
}

/// Whether `position` is an index as it stands when the scope starts.
fn is_ready(position: &Variable, scope: &Scope) -> bool {
    let mut own = scope.locals.iter().chain(scope.reads_scalar.iter().map(|(local, _)| local));
    match position.key() {
        None => true,
        key => position.item() == Elem::U32.into() && own.all(|local| local.key() != key),
    }
}

/// CubeCL merges a scope's reads at one position of the layout, and counts in the first one's lanes.
fn leading_width(read: &Read, scope: &Scope) -> u8 {
    let merges = |other: &&Read| {
        [read.strategy, other.strategy] == [Strategy::OutputLayout; 2]
            && other.position == read.position
    };
    scope.reads_global.iter().find(merges).unwrap_or(read).global.item().width()
}
