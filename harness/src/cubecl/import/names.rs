//! What CubeCL's variables stand for at the current point, with C++'s block scoping.

use super::Result;
use crate::cubecl::error::refuse;
use crate::cubecl::format::{Key, Variable};
use rustc_hash::FxHashMap;
use scopegen::ir::{self, Bounds, Item};

/// An IR variable, with the type it was declared with.
#[derive(Clone, Copy)]
pub(super) enum Entity {
    /// A local or a scalar parameter.
    Value(ir::Variable, Item),
    Array(ir::Variable, Item),
    Matrix(ir::Variable),
    /// A local of atomic type, which stands for a place in an array.
    Reference {
        /// The local that holds the index.
        index: ir::Variable,
        /// How many IR scopes are open around that local.
        depth: u8,
        /// The array, once the reference has been set.
        target: Option<(ir::Variable, Item, Bounds)>,
    },
}

#[derive(Default)]
pub(super) struct Names {
    visible: FxHashMap<Key, Entity>,
    /// Each binding made, with the one it hid.
    hidden: Vec<(Key, Option<Entity>)>,
}

/// A point to return to.
pub(super) struct Mark(usize);

impl Names {
    pub(super) fn enter(&self) -> Mark {
        Mark(self.hidden.len())
    }

    /// Forgets what was bound since the mark was taken.
    pub(super) fn leave(&mut self, Mark(mark): Mark) {
        for (key, hidden) in self.hidden.drain(mark..).rev() {
            match hidden {
                Some(entity) => self.visible.insert(key, entity),
                None => self.visible.remove(&key),
            };
        }
    }

    pub(super) fn bind(&mut self, key: Key, entity: Entity) {
        self.hidden.push((key, self.visible.insert(key, entity)));
    }

    pub(super) fn declare(&mut self, variable: &Variable, entity: Entity) -> Result {
        let key = match (variable.key(), entity) {
            (Some(key @ (Key::Local(..) | Key::LocalScalar(..))), Entity::Value(..))
            | (Some(key @ Key::Local(..)), Entity::Reference { .. })
            | (Some(key @ Key::Slice(..)), Entity::Array(..))
            | (Some(key @ Key::Matrix(..)), Entity::Matrix(_)) => key,
            (_, Entity::Array(..)) => refuse!("{variable} stands where a slice belongs"),
            (_, Entity::Matrix(_)) => refuse!("{variable} stands where a matrix belongs"),
            _ => refuse!("{variable} stands where a local belongs"),
        };
        self.bind(key, entity);
        Ok(())
    }

    pub(super) fn get(&self, key: Key) -> Option<Entity> {
        self.visible.get(&key).copied()
    }

    pub(super) fn get_mut(&mut self, variable: &Variable) -> Option<&mut Entity> {
        self.visible.get_mut(&variable.key()?)
    }

    /// `None` for a constant or a built-in.
    pub(super) fn resolve(&self, variable: &Variable) -> Result<Option<Entity>> {
        match variable.key().map(|key| self.get(key)) {
            Some(None) => refuse!("{variable} is not declared here"),
            found => Ok(found.flatten()),
        }
    }

    pub(super) fn array(&self, variable: &Variable) -> Result<(ir::Variable, Item)> {
        match self.resolve(variable)? {
            Some(Entity::Array(array, item)) => Ok((array, item)),
            _ => refuse!("{variable} is not an array"),
        }
    }

    pub(super) fn matrix(&self, variable: &Variable) -> Result<ir::Variable> {
        match self.resolve(variable)? {
            Some(Entity::Matrix(matrix)) => Ok(matrix),
            _ => refuse!("{variable} is not a matrix"),
        }
    }
}
