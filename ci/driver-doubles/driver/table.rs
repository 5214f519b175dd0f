//! Things of one kind, each of which only its own context can use.

use super::{Answer, Code, Handle};
use std::collections::BTreeMap;

/// By context, and then by handle.
pub struct Table<T>(pub BTreeMap<(Handle, Handle), T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    pub fn add(&mut self, context: Handle, handle: Handle, thing: T) -> Handle {
        self.0.insert((context, handle), thing);
        handle
    }

    pub fn get(&mut self, context: Handle, handle: Handle) -> Answer<&mut T> {
        self.0.get_mut(&(context, handle)).ok_or(Code::InvalidHandle)
    }

    pub fn remove(&mut self, context: Handle, handle: Handle) -> Answer<T> {
        self.0.remove(&(context, handle)).ok_or(Code::InvalidHandle)
    }

    pub fn of(&mut self, context: Handle) -> impl Iterator<Item = (Handle, &mut T)> {
        self.0.range_mut((context, 0)..=(context, Handle::MAX)).map(|(key, thing)| (key.1, thing))
    }

    /// Removes all of a context's, and counts them.
    pub fn clear(&mut self, context: Handle) -> usize {
        self.0.extract_if(.., |(owner, _), _| *owner == context).count()
    }
}
