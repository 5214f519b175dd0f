//! Allocations, and copies. The host's memory is taken to be pageable.

use super::queues::Work;
use super::{Answer, Code, Driver, Handle, require};

const CAPACITY: usize = 1 << 30;
/// Allocations start at multiples of this, so that an index which strays from one finds no other.
const SPACING: u64 = 1 << 36;

impl Driver {
    /// The bytes that are free, and all of them.
    pub fn memory(&mut self) -> Answer<(usize, usize)> {
        let used: usize = self.allocations.of(self.context()?).map(|(_, bytes)| bytes.len()).sum();
        Ok((CAPACITY - used, CAPACITY))
    }

    pub fn allocate(&mut self, size: usize) -> Answer<u64> {
        let context = self.context_without_capture()?;
        require(size > 0)?;
        if size > self.memory()?.0 {
            return Err(Code::OutOfMemory);
        }
        self.addresses_issued += 1;
        Ok(self.allocations.add(context, self.addresses_issued * SPACING, vec![0xcd; size]))
    }

    /// Both drivers wait for the device first.
    pub fn free(&mut self, address: u64) -> Answer {
        self.wait_for_all()?;
        self.allocations.remove(self.context()?, address).map(drop)
    }

    pub fn fill(&mut self, to: u64, byte: u8, size: usize, stream: Handle) -> Answer {
        self.bytes(self.context()?, to, size)?;
        self.enqueue(stream, Work::Write { to, bytes: vec![byte; size] })
    }

    /// The bytes are set aside at once, and arrive in their turn.
    pub fn copy_in(&mut self, to: u64, bytes: &[u8], stream: Handle) -> Answer {
        self.bytes(self.context()?, to, bytes.len())?;
        self.enqueue(stream, Work::Write { to, bytes: bytes.into() })
    }

    /// It returns only when the copy is done.
    pub fn copy_out(&mut self, to: &mut [u8], from: u64, stream: Handle) -> Answer {
        self.wait_for_stream(stream)?;
        to.copy_from_slice(self.bytes(self.context()?, from, to.len())?);
        Ok(())
    }

    pub fn copy_within(&mut self, to: u64, from: u64, size: usize, stream: Handle) -> Answer {
        self.bytes(self.context()?, to, size)?;
        self.bytes(self.context()?, from, size)?;
        require(to.abs_diff(from) >= size as u64)?;
        self.enqueue(stream, Work::Copy { to, from, size })
    }

    /// They must lie within one allocation.
    pub(super) fn bytes(&mut self, context: Handle, at: u64, size: usize) -> Answer<&mut [u8]> {
        let allocation = self.allocations.get(context, at - at % SPACING).ok();
        let rest = allocation.and_then(|it| it.get_mut((at % SPACING) as usize..));
        rest.and_then(|it| it.get_mut(..size)).ok_or(Code::InvalidValue)
    }
}
