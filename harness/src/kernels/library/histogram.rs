//! How often each value occurs among 16-bit samples, of which there may be more than 2³².

use super::{THREADS, builder, leave_all_but_the_last_block, load_once, onward, peer_source};
use scopegen::Consistency::Relaxed;
use scopegen::Error;
use scopegen::MemoryScope::{Block, Gpu};
use scopegen::ir::Builtin::{AbsolutePos, BlockPos, GridSize, ThreadPos};
use scopegen::ir::Elem::{U16, U32, U64};
use scopegen::ir::Kernel;

/// The samples in a vector.
const WIDTH: u32 = 8;
/// The vectors that a thread has on their way at once.
const IN_FLIGHT: u32 = 4;
const STRETCH: u32 = THREADS * IN_FLIGHT;
/// Enough to keep a large GPU's memory busy. Each more has all its bins to add to the totals.
const MOST_BLOCKS: u64 = 512;

/// The blocks to launch for `length` samples. Each counts in 32 bits, which is enough for 2⁴⁰ in all.
pub(crate) fn blocks(length: u64) -> u32 {
    length.div_ceil((STRETCH * WIDTH).into()).clamp(1, MOST_BLOCKS) as u32
}

/// Sets `counts[v]` to the number of `samples` that equal `v`, for each `v` below the scalar `bins`.
/// Other samples are left out. It also takes as many `totals`, which are `u64` as the counts are, and a
/// counter `done`. Those two start at zero and are left so.
pub(crate) fn build(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let s = builder("histogram", storage).index_type(U64);
    let (samples, counts) = (s.input("samples", U16), s.output("counts", U64));
    let (totals, done) = (s.output("totals", U64), s.output("done", U32));
    let bins = s.scalar("bins", U32);
    let of_block = s.create_shared_at_launch(U32, bins);
    let each_bin = |body: &dyn Fn(_)| s.for_step(s.cast(ThreadPos, U32), bins, THREADS, body);
    let count = |sample| {
        s.atomic_add(of_block, sample, 1, Relaxed.at(Block));
    };
    each_bin(&|bin| s.store(of_block, bin, 0));
    s.barrier();

    let vectors = s.create_view(samples, U32.x4());
    let stretches = s.div(s.len(vectors), STRETCH);
    s.for_step(BlockPos, stretches, GridSize, |stretch| {
        let own = onward(&s, vectors, s.fma(stretch, STRETCH, ThreadPos));
        let read = |i| load_once(&s, own, i * THREADS);
        for vector in (0..IN_FLIGHT).map(read).collect::<Vec<_>>() {
            let samples = s.bitcast(vector, U16);
            (0..WIDTH).for_each(|i| count(s.extract(samples, i)));
        }
    });
    let rest = s.fma(stretches, STRETCH * WIDTH, AbsolutePos);
    s.for_step(rest, s.len(samples), s.mul(GridSize, THREADS), |i| count(s.load(samples, i)));
    s.barrier();

    each_bin(&|bin| {
        s.atomic_add(totals, bin, s.cast(s.load(of_block, bin), U64), Relaxed.at(Gpu));
    });
    s.barrier();
    leave_all_but_the_last_block(&s, done);
    each_bin(&|bin| s.store(counts, bin, s.atomic_swap(totals, bin, 0, Relaxed.at(Gpu))));
    s.finish()
}

pub(crate) fn peer(length: u32, bins: u32) -> String {
    let sizes = [("LENGTH", length), ("BINS", bins), ("IN_FLIGHT", IN_FLIGHT)];
    peer_source(include_str!("../cuda/histogram.cu"), &sizes)
}
