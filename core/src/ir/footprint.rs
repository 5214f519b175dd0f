//! Where shared and local arrays lie.

use super::{Body, Kernel, Op, Operation};

/// What matrix operations ask for, and more than any item does.
const ARRAY_ALIGNMENT: u64 = 32;
/// The period of the widest swizzle.
const TILE_ALIGNMENT: u64 = 1024;

/// Places the array that `declaration` declares at or after `end`, moves `end` past it, and returns
/// its offset.
pub(crate) fn allocate(body: &Body<'_>, declaration: &Operation, end: &mut u64) -> u64 {
    let length = body.constant(declaration.operand(0)).map_or(0, |length| length.bits());
    let alignment = if declaration.is_aligned() { TILE_ALIGNMENT } else { ARRAY_ALIGNMENT };
    let offset = end.next_multiple_of(alignment);
    *end = offset + length * u64::from(declaration.item().size());
    offset
}

impl Kernel<'_> {
    /// The shared memory that each block takes. Each array starts at a multiple of 32 bytes, or
    /// of 1,024 if it is [aligned](Operation::aligned).
    pub fn shared_bytes(&self) -> u64 {
        let mut end = 0;
        for declaration in self.body.operations().filter(|operation| operation.op() == Op::Shared) {
            allocate(&self.body, &declaration, &mut end);
        }
        end
    }
}
