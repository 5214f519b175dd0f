//! Kernels that reduce over a block.

use super::Bundled;
use super::library::{THREADS, across_block};
use super::sample::{Sample, noise};
use scopegen::Error;
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, ThreadPos};
use scopegen::ir::Elem::{F32, U32};
use scopegen::ir::{Kernel, KernelBuilder, Op};

/// The sum of each block's stretch of `x`.
pub(super) static BLOCK_SUM: Bundled = Bundled {
    name: "block_sum",
    build: block_sum,
    cuda: concat!(include_str!("cuda/reduce.cuh"), include_str!("cuda/block_sum.cu")),
    sample: block_sum_sample,
};

/// The softmax of each row of `x`, with a block to a row.
pub(super) static SOFTMAX: Bundled = Bundled {
    name: "softmax",
    build: softmax,
    cuda: concat!(include_str!("cuda/reduce.cuh"), include_str!("cuda/softmax.cu")),
    sample: softmax_sample,
};

fn block_sum(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("block_sum", storage).block_size([THREADS, 1, 1]);
    let (x, sums) = (s.input("x", F32), s.output("sums", F32));
    // A read past the end gives zero, so the last block needs no case of its own.
    let sum = across_block(&s, s.load(x, AbsolutePos), Op::WarpSum, Op::Add);
    s.if_then(s.eq(ThreadPos, 0), || s.store(sums, BlockPos, sum));
    s.finish()
}

fn block_sum_sample() -> Sample {
    let x = noise(1000, 1);
    let expected = x.chunks(THREADS as usize).map(|block| block.iter().sum()).collect();
    Sample { grid: [4, 1, 1], inputs: vec![x], expected, scalars: vec![] }
}

fn softmax(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = KernelBuilder::new("softmax", storage).block_size([THREADS, 1, 1]);
    let (x, out) = (s.input("x", F32), s.output("out", F32));
    let columns = s.scalar("columns", U32);
    let row = s.mul(BlockPos, columns);
    let (first, end) = (s.add(row, ThreadPos), s.add(row, columns));

    let max = s.create_with_value(f32::NEG_INFINITY, F32);
    s.for_step(first, end, THREADS, |i| s.assign(max, s.max(max, s.load(x, i))));
    let max = across_block(&s, max, Op::WarpMax, Op::Max);
    let weight = |i| s.exp(s.sub(s.load(x, i), max));

    let sum = s.zero(F32);
    s.for_step(first, end, THREADS, |i| s.assign(sum, s.add(sum, weight(i))));
    let scale = s.recip(across_block(&s, sum, Op::WarpSum, Op::Add));

    s.for_step(first, end, THREADS, |i| s.store(out, i, s.mul(weight(i), scale)));
    s.finish()
}

fn softmax_sample() -> Sample {
    let (rows, columns) = (5, 300);
    let x = noise(rows * columns, 1);
    let expected = x.chunks(columns).flat_map(|row| {
        let sum: f64 = row.iter().map(|x| x.exp()).sum();
        row.iter().map(move |x| x.exp() / sum)
    });
    let expected = expected.collect();
    Sample { grid: [rows as u32, 1, 1], inputs: vec![x], expected, scalars: vec![columns as f64] }
}
