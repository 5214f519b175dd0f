//! Positions and sizes, on grids and blocks of up to three dimensions.

use super::Test;
use super::kit::{Draft, Geometry};
use scopegen::ir::{Builtin, Convention};

const LAUNCHES: [(&str, [u32; 3], [u32; 3]); 7] = [
    ("one_thread", [1, 1, 1], [1, 1, 1]),
    ("along_x", [5, 1, 1], [96, 1, 1]),
    ("along_y", [1, 3, 1], [1, 70, 1]),
    ("along_z", [1, 1, 3], [1, 1, 40]),
    ("flat_blocks_in_a_cube", [2, 3, 4], [7, 1, 1]),
    ("cubes", [3, 2, 4], [5, 3, 7]),
    ("largest_block", [1, 2, 1], [16, 8, 8]),
];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for (name, grid, block) in LAUNCHES {
        let geometry = Geometry { grid, block, cluster: [1; 3] };
        let test = Test::new(format!("builtins::{name}"), move |k| positions(k, geometry));
        tests.push(
            test.launched(grid, block)
                .also_wide()
                .also_with(|it| it.convention = Convention::CubeCl),
        );
    }
    let lanes = Test::per_warp_size("builtins::lanes", |k, lanes| {
        k.expect("warp_size", Builtin::WarpSize, |_| lanes);
        k.expect("lane_pos", Builtin::LanePos, |thread| thread % lanes);
    });
    tests.extend(lanes.map(|test| test.launched([1; 3], [5, 9, 3]).also_wide()));
    tests
}

fn positions(k: &Draft<'_>, Geometry { grid, block, .. }: Geometry) {
    use Builtin::*;
    let whole = [0, 1, 2].map(|axis| grid[axis] * block[axis]);
    let absolute = |t: u32| [t % whole[0], t / whole[0] % whole[1], t / whole[0] / whole[1]];
    let thread = |t| [0, 1, 2].map(|axis| absolute(t)[axis] % block[axis]);
    let block_of = |t| [0, 1, 2].map(|axis| absolute(t)[axis] / block[axis]);
    let linear = |[x, y, z]: [u32; 3], size: [u32; 3]| x + size[0] * (y + size[1] * z);
    let along_axes = |builtins: [Builtin; 3], expected: &dyn Fn(u32) -> [u32; 3]| {
        for (axis, builtin) in builtins.into_iter().enumerate() {
            k.expect(builtin.name(), builtin, |t| expected(t)[axis]);
        }
    };

    along_axes([ThreadPosX, ThreadPosY, ThreadPosZ], &thread);
    along_axes([BlockPosX, BlockPosY, BlockPosZ], &block_of);
    along_axes([AbsolutePosX, AbsolutePosY, AbsolutePosZ], &absolute);
    along_axes([BlockSizeX, BlockSizeY, BlockSizeZ], &|_| block);
    along_axes([GridSizeX, GridSizeY, GridSizeZ], &|_| grid);
    k.expect("thread_pos", ThreadPos, |t| linear(thread(t), block));
    k.expect("block_pos", BlockPos, |t| linear(block_of(t), grid));
    k.expect("absolute_pos", AbsolutePos, |t| t);
    k.expect("block_size", BlockSize, |_| block.iter().product::<u32>());
    k.expect("grid_size", GridSize, |_| grid.iter().product::<u32>());
    k.expect("rank, without tensors", Rank, |_| 0);
}
