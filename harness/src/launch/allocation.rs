//! The global memory of a launch.

/// The bytes on either side of each [`Allocation`]. A multiple of every alignment a kernel needs.
pub const GUARD_SIZE: usize = 4096;
const GUARD_BYTE: u8 = 0xA5;

/// A buffer in global memory, between guard bytes that show a stray write.
#[derive(Clone, Debug)]
pub struct Allocation {
    /// What messages call it.
    pub name: String,
    guarded: Vec<u8>,
}

impl Allocation {
    /// `size` bytes of zeros. Pages that stay untouched take no memory.
    pub fn zeroed(name: impl Into<String>, size: usize) -> Self {
        let mut guarded = vec![0; size + 2 * GUARD_SIZE];
        guarded[..GUARD_SIZE].fill(GUARD_BYTE);
        guarded[GUARD_SIZE + size..].fill(GUARD_BYTE);
        Self { name: name.into(), guarded }
    }

    /// A copy of `bytes`.
    pub fn new(name: impl Into<String>, bytes: &[u8]) -> Self {
        let mut allocation = Self::zeroed(name, bytes.len());
        allocation.bytes_mut().copy_from_slice(bytes);
        allocation
    }

    /// The contents.
    pub fn bytes(&self) -> &[u8] {
        &self.guarded[GUARD_SIZE..self.guarded.len() - GUARD_SIZE]
    }

    /// The contents, to change.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let end = self.guarded.len() - GUARD_SIZE;
        &mut self.guarded[GUARD_SIZE..end]
    }

    /// The contents with [`GUARD_SIZE`] bytes on either side, which a device copies in and out.
    pub fn guarded_mut(&mut self) -> &mut [u8] {
        &mut self.guarded
    }

    /// The offset from the contents' start of the first guard byte that was overwritten.
    pub fn damaged_guard(&self) -> Option<isize> {
        let guards = (0..GUARD_SIZE).chain(self.guarded.len() - GUARD_SIZE..self.guarded.len());
        let mut damaged = guards.filter(|&offset| self.guarded[offset] != GUARD_BYTE);
        damaged.next().map(|offset| offset as isize - GUARD_SIZE as isize)
    }
}
