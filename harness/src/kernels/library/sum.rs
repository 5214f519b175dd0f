//! The sum of an array, in one launch and in a fixed order.

use super::{THREADS, block_sum, builder, leave_all_but_the_last_block, vectors};
use scopegen::Error;
use scopegen::ir::Builtin::{BlockPos, GridSize, ThreadPos};
use scopegen::ir::Elem::{F32, U32};
use scopegen::ir::Kernel;

/// The vectors that a thread has on their way at once.
const IN_FLIGHT: u32 = 4;
const STRETCH: u32 = THREADS * IN_FLIGHT;
/// About what a large GPU holds at once.
const MOST_BLOCKS: u32 = 1024;

/// The blocks to launch for `length` numbers.
pub(crate) fn blocks(length: u32) -> u32 {
    vectors(length).1.div_ceil(STRETCH).clamp(1, MOST_BLOCKS)
}

/// Takes `x`, `sum`, room for a `partial` from each block, and a counter `done` that starts at zero
/// and is left so. The last block to finish adds up the partial sums.
pub(crate) fn build(length: u32, storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let (s, (item, items)) = (builder("sum", storage), vectors(length));
    let (x, sum) = (s.input("x", item), s.output("sum", F32));
    let (partial, done) = (s.output("partial", F32), s.output("done", U32));

    let own = s.zero(item);
    s.for_range(0, items.div_ceil(STRETCH).div_ceil(blocks(length)), |round| {
        let first = s.fma(s.fma(round, GridSize, BlockPos), STRETCH, ThreadPos);
        for i in 0..IN_FLIGHT {
            s.assign(own, s.add(own, s.load(x, s.add(first, i * THREADS))));
        }
    });
    let of_block = block_sum(&s, own);
    s.if_then(s.eq(ThreadPos, 0), || s.store(partial, BlockPos, of_block));
    leave_all_but_the_last_block(&s, done);

    let share = s.zero(F32);
    s.for_step(ThreadPos, GridSize, THREADS, |i| s.assign(share, s.add(share, s.load(partial, i))));
    let total = block_sum(&s, share);
    s.if_then(s.eq(ThreadPos, 0), || s.store(sum, 0, total));
    s.finish()
}
