//! `c = a × b`, for row-major matrices of `m` by `k` and `k` by `n`.

use super::Bundled;
use super::sample::{Sample, noise};
use scopegen::Error;
use scopegen::ir::Builtin::{
    AbsolutePos, AbsolutePosX, AbsolutePosY, BlockSize, GridSize, ThreadPos, ThreadPosX,
    ThreadPosY, WarpSize,
};
use scopegen::ir::Elem::{F16, F32, U32};
use scopegen::ir::{Kernel, KernelBuilder, Matrix, MatrixLayout::RowMajor, MatrixRole};

const TILE: u32 = 16;

/// In f32 and of any size, through tiles in shared memory.
pub(super) static TILED: Bundled = Bundled {
    name: "matmul_tiled",
    build: tiled,
    cuda: include_str!("cuda/matmul_tiled.cu"),
    sample: || sample([3, 2, 1], 30, 40, 50),
};

/// From f16 to f32 on the matrix unit, with a warp to a tile. The sizes are multiples of 16.
pub(super) static TENSOR_CORE: Bundled = Bundled {
    name: "matmul_tensor_core",
    build: tensor_core,
    cuda: include_str!("cuda/matmul_tensor_core.cu"),
    sample: || sample([2, 1, 1], 32, 48, 64),
};

fn tiled(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("matmul_tiled", storage).block_size([TILE, TILE, 1]);
    let (a, b, c) = (s.input("a", F32), s.input("b", F32), s.output("c", F32));
    let [m, n, k] = ["m", "n", "k"].map(|name| s.scalar(name, U32));
    let (row, column) = (AbsolutePosY, AbsolutePosX);
    let [a_tile, b_tile] = [(); 2].map(|()| s.create_shared(F32, TILE * TILE));

    let sum = s.zero(F32);
    s.for_step(0, k, TILE, |start| {
        // Past `k`, a's next row must not count, and b's missing rows read as zero.
        let (a_column, b_row) = (s.add(start, ThreadPosX), s.add(start, ThreadPosY));
        let from_a = s.select(s.lt(a_column, k), s.load(a, s.fma(row, k, a_column)), 0.0);
        s.store_unchecked(a_tile, ThreadPos, from_a);
        s.store_unchecked(b_tile, ThreadPos, s.load(b, s.fma(b_row, n, column)));
        s.barrier();
        s.for_range(0, TILE, |i| {
            let left = s.load_unchecked(a_tile, s.fma(ThreadPosY, TILE, i));
            let right = s.load_unchecked(b_tile, s.fma(i, TILE, ThreadPosX));
            s.assign(sum, s.fma(left, right, sum));
        });
        s.barrier();
    });
    s.if_then(s.and(s.lt(row, m), s.lt(column, n)), || s.store(c, s.fma(row, n, column), sum));
    s.finish()
}

fn tensor_core(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("matmul_tensor_core", storage).block_size([64, 1, 1]);
    let (a, b, c) = (s.input("a", F16), s.input("b", F16), s.output("c", F32));
    let [m, n, k] = ["m", "n", "k"].map(|name| s.scalar(name, U32));
    let fragment = |role, elem| s.create_matrix(Matrix::new(role, [TILE as u8; 3], elem, RowMajor));
    let at = |array, row, stride, column| {
        s.create_slice(array, s.fma(row, stride, column), s.len(array))
    };

    // Every side is a multiple of the tile, so no matrix passes the end of its buffer.
    let across = s.div(n, TILE);
    let (warp, warps) = (s.div(AbsolutePos, WarpSize), s.mul(GridSize, s.div(BlockSize, WarpSize)));
    s.for_step(warp, s.mul(s.div(m, TILE), across), warps, |tile| {
        let (row, column) = (s.mul(s.div(tile, across), TILE), s.mul(s.rem(tile, across), TILE));
        let sum = fragment(MatrixRole::Accumulator, F32);
        s.for_step(0, k, TILE, |i| {
            let (left, right) = (fragment(MatrixRole::A, F16), fragment(MatrixRole::B, F16));
            s.matrix_load_unchecked(left, at(a, row, k, i), k);
            s.matrix_load_unchecked(right, at(b, i, n, column), n);
            s.matrix_mul_add(sum, left, right, sum);
        });
        s.matrix_store_unchecked(at(c, row, n, column), n, sum, RowMajor);
    });
    s.finish()
}

fn sample(grid: [u32; 3], m: usize, n: usize, k: usize) -> Sample {
    let (a, b) = (noise(m * k, 1), noise(k * n, 2));
    let dot = |cell: usize| (0..k).map(|i| a[cell / n * k + i] * b[i * n + cell % n]).sum();
    let expected = (0..m * n).map(dot).collect();
    Sample { grid, inputs: vec![a, b], expected, scalars: vec![m as f64, n as f64, k as f64] }
}
