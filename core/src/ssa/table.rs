//! Facts about values, which a pass keeps beside the function.

use super::{Function, Value};
use crate::Error;
use crate::arena::Arena;
use bytemuck::Pod;
use core::ops;

/// A row of `T` for each node.
#[derive(Debug)]
pub struct Table<'w, T>(&'w mut [T]);

impl<'w, T: Pod> Table<'w, T> {
    /// Its rows hold anything until they are written.
    ///
    /// # Errors
    ///
    /// If the workspace is full.
    pub fn new(function: &Function<'_>, arena: &mut Arena<'w>) -> Result<Self, Error> {
        arena.take(function.nodes.len()).map(Self)
    }

    /// The workspace that it takes, in an arena of its own, for so many nodes.
    pub const fn workspace_size(nodes: usize) -> usize {
        nodes.saturating_mul(size_of::<T>()).saturating_add(Arena::OVERHEAD)
    }
}

impl<T> ops::Index<Value> for Table<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        &self.0[value.0 as usize]
    }
}

impl<T> ops::IndexMut<Value> for Table<'_, T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        &mut self.0[value.0 as usize]
    }
}
