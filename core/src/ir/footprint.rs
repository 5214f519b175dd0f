//! Where shared and local arrays lie.

use super::{Body, Item, Kernel, Op, Operation};

/// What matrix operations ask for, and more than any item does.
const ARRAY_ALIGNMENT: u64 = 32;
/// The period of the widest swizzle.
const TILE_ALIGNMENT: u64 = 1024;

/// How many barriers a block has. Number 0 is that of [`Op::Barrier`].
pub(crate) const NAMED_BARRIERS: u32 = 16;

/// Places the array that `declaration` declares at or after `end`, moves `end` past it, and returns
/// its offset. One that is sized at launch counts as empty.
pub(crate) fn allocate(body: &Body<'_>, declaration: &Operation, end: &mut u64) -> u64 {
    let length = body.constant(declaration.operand(0)).map_or(0, |length| length.bits());
    let alignment = if declaration.is_aligned() { TILE_ALIGNMENT } else { ARRAY_ALIGNMENT };
    let offset = end.next_multiple_of(alignment);
    *end = offset + length * u64::from(declaration.item().size());
    offset
}

/// A shared array that is sized at launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LaunchShared {
    /// The [position](super::Parameter::position) of the `u32` scalar that is its length.
    pub parameter: u16,
    /// The type of its items.
    pub item: Item,
}

/// A block's shared memory: the arrays of fixed size, then the counters of named barriers if it needs any,
/// and last the array that is sized at launch.
#[derive(Default)]
pub(crate) struct SharedLayout {
    pub(crate) end: u64,
    pub(crate) needs_counters: bool,
    /// The declaration of the last array.
    pub(crate) sized_at_launch: Option<u32>,
}

impl SharedLayout {
    /// Gives the array's offset, unless it is the last.
    pub(crate) fn add(
        &mut self,
        body: &Body<'_>,
        index: u32,
        declaration: &Operation,
    ) -> Option<u64> {
        if body.constant(declaration.operand(0)).is_none() {
            self.sized_at_launch = Some(index);
            return None;
        }
        Some(allocate(body, declaration, &mut self.end))
    }

    /// Gives the offset of the counters, and moves `end` to that of the last array.
    pub(crate) fn finish(&mut self, body: &Body<'_>) -> Option<u64> {
        let counters = self.needs_counters.then(|| self.end.next_multiple_of(ARRAY_ALIGNMENT));
        self.end = counters.map_or(self.end, |start| start + u64::from(4 * NAMED_BARRIERS));
        if let Some(index) = self.sized_at_launch {
            allocate(body, &body.opener(index), &mut self.end);
        }
        counters
    }
}

impl Kernel<'_> {
    /// The shared memory that each block takes, up to the start of an array that is
    /// [sized at launch](Self::launch_shared). Each array starts at a multiple of 32 bytes, or of 1,024 if it is
    /// [aligned](Operation::aligned).
    pub fn shared_bytes(&self) -> u64 {
        self.shared_bytes_on(true)
    }

    /// The same on a chip that has named barriers, or else counts their arrivals in shared memory.
    #[doc(hidden)]
    pub fn shared_bytes_on(&self, has_named_barriers: bool) -> u64 {
        let mut layout = SharedLayout::default();
        for (index, operation) in (0..).zip(self.body.operations()) {
            match operation.op() {
                Op::Shared => _ = layout.add(&self.body, index, &operation),
                Op::BarrierArrive | Op::BarrierWait => layout.needs_counters = !has_named_barriers,
                _ => {}
            }
        }
        layout.finish(&self.body);
        layout.end
    }

    /// Whether it declares any shared array.
    #[doc(hidden)]
    pub const fn has_shared_arrays(&self) -> bool {
        self.body.extent.has_shared_arrays
    }

    /// Its shared array that is sized at launch, if it has one.
    pub fn launch_shared(&self) -> Option<LaunchShared> {
        self.body.operations().filter(|it| it.op() == Op::Shared).find_map(|declaration| {
            let parameter = self.body.nameless_parameter(declaration.operand(0))?.position;
            Some(LaunchShared { parameter, item: declaration.item() })
        })
    }
}
