//! A kernel's instructions.

use bytemuck::Pod;
use scopegen_core::{Buffer, Error, ErrorKind};

/// Instructions at the start of a buffer. The late passes grow them, and keep their own tables, in
/// the rest of it.
#[derive(Debug)]
pub(crate) struct Code<'w, Inst> {
    pub(crate) buffer: &'w mut [Inst],
    pub(crate) len: usize,
    /// One more than the highest label.
    pub(crate) labels: u32,
}

impl<'w, Inst: Pod> Code<'w, Inst> {
    /// Code is shorter than this, so that a distance in it fits 31 bits even if all is long branches.
    pub(crate) const MOST: usize = 80_000_000;

    pub(crate) fn check_len(len: usize) -> Result<(), Error> {
        if len >= Self::MOST {
            return Err(ErrorKind::Invalid(
                "the kernel needs 80 million machine instructions or more",
            )
            .into());
        }
        Ok(())
    }

    pub(crate) fn insts(&self) -> &[Inst] {
        &self.buffer[..self.len]
    }

    pub(crate) fn insts_mut(&mut self) -> &mut [Inst] {
        &mut self.buffer[..self.len]
    }

    /// Gives up the end of the buffer for a table of `count` copies of `value`.
    pub(crate) fn take_table<T: Pod>(
        &mut self,
        count: usize,
        value: T,
    ) -> Result<&'w mut [T], Error> {
        let size = count.saturating_mul(size_of::<T>());
        let kept = self.buffer.len().checked_sub(size.div_ceil(size_of::<Inst>()));
        let kept = kept.filter(|kept| *kept >= self.len).ok_or(Buffer::Workspace)?;
        let (buffer, taken) = core::mem::take(&mut self.buffer).split_at_mut(kept);
        self.buffer = buffer;
        let table = bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(taken)[..size]);
        table.fill(value);
        Ok(table)
    }

    /// Adds `count` instructions, which hold anything, and returns the new length.
    pub(crate) fn grow(&mut self, count: usize) -> Result<usize, Error> {
        Self::check_len(self.len + count)?;
        if self.buffer.len() - self.len < count {
            return Err(Buffer::Workspace.into());
        }
        self.len += count;
        Ok(self.len)
    }

    /// Puts each of `count` new instructions before the old one at its position. They come in program order.
    pub(crate) fn insert(
        &mut self,
        count: usize,
        insertions: impl DoubleEndedIterator<Item = (usize, Inst)>,
    ) -> Result<(), Error> {
        let (mut unmoved, mut shift) = (self.len, count);
        self.grow(count)?;
        for (position, inst) in insertions.rev().take(count) {
            self.buffer.copy_within(position..unmoved, position + shift);
            (unmoved, shift) = (position, shift - 1);
            self.buffer[position + shift] = inst;
        }
        Ok(())
    }
}
