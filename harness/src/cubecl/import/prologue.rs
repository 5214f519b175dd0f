//! What a scope does before its operations: its declarations, its guard and its reads.

use super::names::Entity;
use super::procedures::{Locator, all_dimensions, is_buffer};
use super::{Importer, Result};
use crate::cubecl::format::{Key, Read, Scope, Strategy, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use scopegen::ir::{Bounds, Elem, Op, ReadingStrategy};

/// A scope's lists, indexed so that no question searches them.
#[derive(Default)]
struct Prologue<'d> {
    /// The first declaration of each local.
    locals: FxHashMap<Option<Key>, &'d Variable>,
    /// The locals that scalars are read into.
    scalars: FxHashSet<Option<Key>>,
    /// The last read into each local.
    reads: FxHashMap<Option<Key>, &'d Read>,
    /// The first read at each position of the layout.
    leaders: FxHashMap<&'d Variable, &'d Read>,
}

impl<'d> Prologue<'d> {
    fn of(scope: &'d Scope) -> Self {
        let in_layout =
            scope.reads_global.iter().filter(|it| it.strategy == Strategy::OutputLayout);
        Self {
            locals: scope.locals.iter().rev().map(|local| (local.key(), local)).collect(),
            scalars: scope.reads_scalar.iter().map(|(local, _)| local.key()).collect(),
            reads: scope.reads_global.iter().map(|read| (read.local.key(), read)).collect(),
            leaders: in_layout.rev().map(|read| (&read.position, read)).collect(),
        }
    }

    /// Whether `position` is an index as it stands when the scope starts.
    fn is_ready(&self, position: &Variable) -> bool {
        let key = position.key();
        let is_own = self.locals.contains_key(&key) || self.scalars.contains(&key);
        key.is_none() || position.item() == Elem::U32.into() && !is_own
    }

    /// CubeCL merges a scope's reads at one position of the layout, and counts in the first one's components.
    fn leading_width(&self, read: &Read) -> u8 {
        let leader = match read.strategy {
            Strategy::OutputLayout => self.leaders[&read.position],
            Strategy::Plain => read,
        };
        leader.global.item().width()
    }
}

impl Importer<'_, '_> {
    /// Declares the scope's variables, and records its guard and its reads.
    pub(super) fn start_scope(&mut self, scope: &Scope) -> Result {
        // Most scopes have nothing to look up.
        let is_plain = scope.reads_global.is_empty() && scope.writes_global.is_empty();
        let prologue = if is_plain { Prologue::default() } else { Prologue::of(scope) };
        // The IR adds the guard itself, unless the position is something to compute.
        let guard = scope.writes_global.first().filter(|_| self.s.depth() == 0);
        let guard = guard.filter(|it| !is_buffer(&it.global) || !prologue.is_ready(&it.position));
        let fused =
            guard.is_none() && scope.reads_global.iter().all(|it| self.can_fuse(it, &prologue));
        for local in &scope.locals {
            match prologue.reads.get(&local.key()).filter(|_| fused) {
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
        let mut unfused = scope.reads_global.iter().filter(|_| !fused);
        unfused.try_for_each(|read| self.read(read, prologue.leading_width(read), scope))
    }

    /// Whether [`Op::ReadArray`] does just what `read` does.
    fn can_fuse(&self, read: &Read, prologue: &Prologue<'_>) -> bool {
        let Ok((_, item)) = self.names.array(&read.global) else { return false };
        let declared = prologue.locals.get(&read.local.key());
        is_buffer(&read.global)
            && prologue.is_ready(&read.position)
            && declared.is_some_and(|it| it.item().width() == item.width() && !it.is_reference())
            && prologue.leading_width(read) == item.width()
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

    fn read(&self, read: &Read, width: u8, scope: &Scope) -> Result {
        let mut index = self.word(&read.position)?;
        if read.strategy == Strategy::OutputLayout {
            let layout = self.output_layout(scope)?;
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
}
