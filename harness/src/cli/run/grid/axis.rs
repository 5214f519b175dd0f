//! One axis of a grid on trial, and what the built-ins are in the blocks past its end.

use super::Subject;
use super::span::{Beyond, Span};
use scopegen::ir::Builtin::{self, *};

const THREAD: [Builtin; 3] = [ThreadPosX, ThreadPosY, ThreadPosZ];
const BLOCK: [Builtin; 3] = [BlockPosX, BlockPosY, BlockPosZ];
const ABSOLUTE: [Builtin; 3] = [AbsolutePosX, AbsolutePosY, AbsolutePosZ];
const BLOCK_SIZE: [Builtin; 3] = [BlockSizeX, BlockSizeY, BlockSizeZ];

/// The axes along which a kernel tells blocks apart. A linear position counts as x.
///
/// `None` if it mixes positions whose relation depends on the grid.
pub(super) fn axes_in_use(subject: &Subject<'_>) -> Option<[bool; 3]> {
    let reads = |builtin: Builtin| subject.used.contains(&builtin.into());
    let [x, y, z] = [0, 1, 2].map(|axis| reads(BLOCK[axis]) || reads(ABSOLUTE[axis]));
    let is_linear = reads(AbsolutePos) || reads(BlockPos);
    let is_flat = subject.kernel.block_size()[1..] == [1, 1];
    let is_mixed =
        is_linear && (y || z) || reads(AbsolutePos) && !is_flat && (x || reads(BlockPos));
    (!is_mixed).then_some([x || is_linear, y, z])
}

pub(super) struct Axis {
    pub(super) number: usize,
    /// Decided before this axis, and on trial along it.
    pub(super) grid: [u32; 3],
}

impl Axis {
    pub(super) fn beyond(&self, subject: &Subject<'_>) -> Beyond {
        let first = self.grid[self.number];
        let horizon =
            u64::from(first).max(subject.longest_buffer().div_ceil(subject.threads().into()));
        Beyond { first: first.into(), horizon: horizon.into() }
    }

    /// The grid's own size is left unknown: a kernel that takes its problem's size from that would
    /// find any grid enough.
    pub(super) fn builtin(&self, builtin: Builtin, subject: &Subject<'_>) -> Option<Span> {
        let (sizes, threads) = (subject.kernel.block_size(), subject.threads());
        let exactly = |value: u32| Span::exactly(value.into());
        let absolute =
            |axis, size: u32| self.block(axis).times(size.into()).plus(Span::below(size));
        let along = |set: [Builtin; 3]| set.iter().position(|it| *it == builtin);
        match builtin {
            ThreadPos => Some(Span::below(threads)),
            BlockSize => Some(exactly(threads)),
            BlockPos => Some(self.block(0)),
            AbsolutePos => Some(absolute(0, threads)),
            WarpSize => Some(exactly(subject.warp_size)),
            LanePos => Some(Span::below(subject.warp_size)),
            Rank => Some(exactly(subject.rank())),
            _ => (along(THREAD).map(|axis| Span::below(sizes[axis])))
                .or(along(BLOCK).map(|axis| self.block(axis)))
                .or(along(ABSOLUTE).map(|axis| absolute(axis, sizes[axis])))
                .or(along(BLOCK_SIZE).map(|axis| exactly(sizes[axis]))),
        }
    }

    fn block(&self, axis: usize) -> Span {
        match axis.cmp(&self.number) {
            std::cmp::Ordering::Less => Span::below(self.grid[axis]),
            std::cmp::Ordering::Equal => Span::POSITION,
            std::cmp::Ordering::Greater => Span::upwards_of(0),
        }
    }
}
