//! The shape of a launch, and where a thread lies in it.

use crate::Error;
use scopegen::ir::{Builtin, Kernel};

#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    grid: [u32; 3],
    block_size: [u32; 3],
    cluster_size: [u32; 3],
    pub(super) blocks: u32,
    /// In a block.
    pub(super) threads: u32,
    pub(super) warp_size: u32,
}

impl Geometry {
    pub(super) fn new(grid: [u32; 3], kernel: &Kernel<'_>, warp_size: u32) -> Result<Self, Error> {
        let (block_size, cluster_size) = (kernel.block_size(), kernel.cluster_size());
        let blocks = grid.into_iter().try_fold(1, u32::checked_mul);
        let blocks = blocks
            .ok_or_else(|| Error::Launch(format!("the grid {grid:?} has 2^32 blocks or more")))?;
        Ok(Self {
            grid,
            block_size,
            cluster_size,
            blocks,
            threads: block_size.iter().product(),
            warp_size,
        })
    }

    /// The x, y and z of the block at this linear position.
    pub(super) fn block_coordinates(&self, block: u32) -> [u32; 3] {
        coordinates(block, self.grid)
    }

    pub(super) fn has_clusters(&self) -> bool {
        self.cluster_size != [1; 3]
    }

    /// The linear positions of the blocks in a block's cluster, in their order there.
    pub(super) fn cluster_of(&self, block: u32) -> Vec<u32> {
        let (first, size) = (self.first_of_cluster(block), self.cluster_size);
        let member = |rank| {
            let [x, y, z] = coordinates(rank, size);
            first + (z * self.grid[1] + y) * self.grid[0] + x
        };
        (0..size.iter().product()).map(member).collect()
    }

    /// The linear position of the first of them.
    pub(super) fn first_of_cluster(&self, block: u32) -> u32 {
        let (own, size) = (self.block_coordinates(block), self.cluster_size);
        let [x, y, z] = [0, 1, 2].map(|axis| own[axis] / size[axis] * size[axis]);
        (z * self.grid[1] + y) * self.grid[0] + x
    }

    /// The value of any built-in but [`Builtin::Rank`], given linear positions. It fits the
    /// kernel's index type, since the launch is within its limits.
    pub(super) fn builtin(&self, builtin: Builtin, block: u32, thread: u32) -> u64 {
        let in_block = || coordinates(thread, self.block_size);
        let threads = |blocks: [u32; 3], axis: usize| {
            u64::from(blocks[axis]) * u64::from(self.block_size[axis])
        };
        let absolute = || {
            let (block, thread) = (self.block_coordinates(block), in_block());
            [0, 1, 2].map(|axis| threads(block, axis) + u64::from(thread[axis]))
        };
        u64::from(match builtin {
            Builtin::ThreadPos => thread,
            Builtin::ThreadPosX => in_block()[0],
            Builtin::ThreadPosY => in_block()[1],
            Builtin::ThreadPosZ => in_block()[2],
            Builtin::BlockPos => block,
            Builtin::BlockPosX => self.block_coordinates(block)[0],
            Builtin::BlockPosY => self.block_coordinates(block)[1],
            Builtin::BlockPosZ => self.block_coordinates(block)[2],
            Builtin::BlockSize => self.threads,
            Builtin::BlockSizeX => self.block_size[0],
            Builtin::BlockSizeY => self.block_size[1],
            Builtin::BlockSizeZ => self.block_size[2],
            Builtin::GridSize => self.blocks,
            Builtin::GridSizeX => self.grid[0],
            Builtin::GridSizeY => self.grid[1],
            Builtin::GridSizeZ => self.grid[2],
            Builtin::AbsolutePos => {
                let [x, y, z] = absolute();
                return (z * threads(self.grid, 1) + y) * threads(self.grid, 0) + x;
            }
            Builtin::AbsolutePosX => return absolute()[0],
            Builtin::AbsolutePosY => return absolute()[1],
            Builtin::AbsolutePosZ => return absolute()[2],
            Builtin::WarpSize => self.warp_size,
            Builtin::LanePos => thread % self.warp_size,
            other => unreachable!("`{other}` does not follow from the geometry"),
        })
    }
}

fn coordinates(position: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [position % width, position / width % height, position / width / height]
}
