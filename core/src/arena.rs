//! Splits the caller's workspace into typed tables.

use crate::{Buffer, Error};
use bytemuck::Pod;

/// The part of a workspace that is not in use yet. What it hands out holds arbitrary values.
#[derive(Debug)]
pub struct Arena<'w>(&'w mut [u8]);

/// No table needs more, so after one adjustment all are aligned.
const ALIGNMENT: usize = 4;

impl<'w> Arena<'w> {
    /// The bytes that alignment may cost. They are given up whatever the address, so that whether a
    /// workspace suffices depends on its size alone.
    pub const OVERHEAD: usize = ALIGNMENT - 1;

    /// All of `workspace`, which needs no alignment.
    pub fn new(workspace: &'w mut [u8]) -> Self {
        let start = workspace.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let size = workspace.len().saturating_sub(Self::OVERHEAD);
        Self(workspace.get_mut(start..start + size).unwrap_or_default())
    }

    /// A table of `count` rows, whose type is aligned to four bytes.
    pub fn take<T: Pod>(&mut self, count: usize) -> Result<&'w mut [T], Error> {
        const { assert!(align_of::<T>() == ALIGNMENT) };
        let size = count.checked_mul(size_of::<T>()).filter(|size| *size <= self.0.len());
        let (taken, rest) =
            core::mem::take(&mut self.0).split_at_mut(size.ok_or(Buffer::Workspace)?);
        self.0 = rest;
        Ok(bytemuck::try_cast_slice_mut(taken).unwrap_or_default())
    }

    /// Everything that is left, for a table whose length is not known yet.
    pub fn take_rest<T: Pod>(&mut self) -> Result<&'w mut [T], Error> {
        self.take(self.0.len() / size_of::<T>())
    }

    /// Keeps the first `used` rows of what [`take_rest`](Self::take_rest) gave, and frees the others.
    pub fn shrink<T: Pod>(&mut self, table: &'w mut [T], used: usize) -> &'w mut [T] {
        let (kept, freed) = table.split_at_mut(used);
        self.0 = bytemuck::cast_slice_mut(freed);
        kept
    }
}
